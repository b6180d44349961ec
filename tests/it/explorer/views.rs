//! The views on graphs, and the screens before them.

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use ratatui::style::{Color, Modifier};
use txlens::internals::tui::{Palette, Theme};
use txlens::internals::workspace::{DataSource, Workspace};
use unicode_width::UnicodeWidthStr;

use super::driver::Driver;
use crate::support::{Sandbox, assert_has, eventually, rows};

fn trained() -> Sandbox {
    let sandbox = Sandbox::with_data(4000);
    sandbox.run("train data --model trees --epochs 60");
    sandbox
}

#[test]
fn from_first_run_to_a_closed_case_by_keyboard() {
    let sandbox = Sandbox::new();
    let mut driver = Driver::open(DataSource::Demo, sandbox.workspace("demo"), Theme::default());
    assert_has(&driver.wait_for("ranked by auto (run 1)"), &["synthetic", " open "]);
    assert_has(&driver.press("4"), &["cpu", "· loss"]);
    driver.press("1");

    driver.press("/lab\t= unknown and bfs_size > 4\n");
    let case = driver.subject();
    assert_eq!(
        case,
        rows(&sandbox.run("flagged demo --where 'label = unknown and bfs_size > 4' --limit 1"))[0]["id"]
    );
    assert_has(&driver.press("l"), &["The main reasons", "typical", "fee_rate"]);
    assert_has(&driver.press("t"), &["to known fraud", "▲"]);
    driver.press("\n");
    assert_ne!(driver.subject(), case);
    assert_has(&driver.press("[nPeel chain <b>\n"), &["Saved: a note"]);
    assert_has(&driver.press("f"), &[&format!("Saved: fraud for {case}"), "1 judged"]);
    assert_ne!(driver.subject(), case, "a verdict moves on");
    assert_has(&driver.settle(), &["Exposure to known fraud"]);

    let being_read = driver.subject();
    driver.press("R");
    driver.wait_for("ranked by auto (run 2)");
    assert_eq!(driver.subject(), being_read, "a new model leaves the selection alone");
    assert_eq!(sandbox.json("runs demo")[1]["verdicts"], 1);
    driver.press(&format!(":{case}\nw\x15{}\n", sandbox.path("case.html").display()));
    assert_has(
        &sandbox.read("case.html"),
        &[&case, "Peel chain &#60;b&#62;", "<svg", "fee_rate", "auto (run 2)", "synthetic"],
    );
}

#[test]
fn the_queue_sorts_filters_marks_and_undoes() {
    let sandbox = trained();
    let mut driver = Driver::on(&sandbox, "data");
    let first =
        |arguments: &str| rows(&sandbox.run(&format!("flagged data --limit 1 {arguments}")))[0]["id"].clone();
    assert_eq!(driver.subject(), first(""));
    assert_has(&driver.press("asfee\n"), &["4,000 rows", "fee_rate↓"]);
    assert_eq!(driver.subject(), first("--all --sort fee_rate"));

    driver.press("jjj");
    let chosen = driver.subject();
    driver.press("/fee_rate < 5\n");
    assert_ne!(driver.subject(), chosen);
    driver.press("\x1b");
    assert_eq!(driver.subject(), chosen, "the selection survives a filter");
    assert_has(&driver.press("/scor > 1\n"), &["^^^^", "did you mean score"]);

    assert_has(&driver.press("\x1b   c"), &["Give the verdict clear to 3 nodes?"]);
    assert_has(&driver.press("y"), &["Saved: clear for 3 nodes"]);
    assert_eq!(rows(&sandbox.run("verdicts data")).len(), 3);
    driver.press("u");
    assert_eq!(
        (rows(&sandbox.run("verdicts data")).len(), rows(&sandbox.run("verdicts data --history")).len()),
        (0, 6)
    );
    // A verdict that is typed before the new order has come waits for it.
    "Sf".chars().for_each(|key| driver.send(key));
    let lowest = first("--all --sort fee_rate --reverse");
    driver.wait_for(&format!("Saved: fraud for {lowest}"));
    driver.press(&format!("uS:{chosen}\n"));
    sandbox.run(&format!("verdict data {chosen} unsure"));
    driver.wait_for("UNSURE");

    driver.press(&format!("aE\x15{}\n", sandbox.path("queue.csv").display()));
    assert_eq!(sandbox.read("queue.csv"), sandbox.run("flagged data --sort fee_rate"));
}

#[test]
fn scores_list_their_bins_and_models_move_the_threshold() {
    let sandbox = trained();
    let mut driver = Driver::on(&sandbox, "data");
    assert_has(&driver.click("3 Scores"), &["▲ fraud", "■ honest", "mean", "median", "◆"]);
    assert_has(&driver.press("a"), &["○ unknown"]);
    assert_has(&driver.press("/inputs\ny"), &["inputs · ", "log counts"]);
    assert_has(&driver.press("\n"), &["rows · inputs >= "]);

    sandbox.run("train data --model bayes");
    assert_has(&driver.wait_for("Run 2 (bayes) has finished"), &["trees (run 1)"]);
    assert_has(
        &driver.press("\x1ba5"),
        &["Run 1 on its test part", "Precision by recall", "over seeds", "on the same rows", "by time"],
    );
    assert_has(&driver.press("\t"), &["By period"]);
    let screen = driver.press("k\nHHHHHHHHHHl");
    let flagged =
        txlens::internals::text::count(rows(&sandbox.run("flagged data --known --threshold 0.01")).len());
    assert_has(&screen, &["bayes (run 2)", "‹ 0.010 ›", &format!("{flagged} flags in all 4,000 rows")]);
    assert_has(&driver.press("1K"), &[&format!("{flagged} flagged")]);
}

#[test]
fn training_starts_from_the_form_and_stops_with_the_best_so_far() {
    let sandbox = trained();
    let mut driver = Driver::on(&sandbox, "data");
    assert_has(&driver.press("4lllljjjh"), &["gat", "‹ 3000 ›"]);
    driver.press("\n");
    assert_has(&driver.wait_for(" left"), &["Run 2 · gat on cpu", "/3000", "AUPRC", "F1"]);
    assert_has(&driver.press("1"), &["trees (run 1)", "training"]);
    driver.press("4x");
    driver.wait_for("ranked by gat (run 2)");
    assert_eq!(sandbox.json("runs data")[1]["state"], "stopped");
}

#[test]
fn two_explorers_and_a_trainer_share_a_workspace() {
    let sandbox = trained();
    let mut first = Driver::on(&sandbox, "data");
    let mut second = Driver::on(&sandbox, "data");
    let mut trainer = sandbox
        .command("train data --model gcn --epochs 1000000")
        .stdout(std::process::Stdio::null())
        .spawn()
        .unwrap();
    first.press("4");
    assert_has(&first.wait_for(" left"), &["Run 2 · gcn on cpu", "/1000000"]);
    first.press("1");
    // Each alert gets its own row, since a verdict on a ring shows its members first.
    first.press("F");
    second.press("Fjjjjj");
    for _ in 0..5 {
        first.send('f');
        second.send('c');
    }
    assert!(eventually(|| first.draw().contains("10 judged") & second.draw().contains("10 judged")));
    second.press("4");
    second.wait_for("Run 2 · gcn on cpu");
    second.press("x");
    let has_stopped = eventually(|| trainer.try_wait().unwrap().is_some());
    trainer.kill().unwrap();
    assert!(has_stopped && trainer.wait().unwrap().success());
    assert_has(&first.wait_for("Run 2 (gcn) has finished"), &["trees (run 1)"]);
}

#[test]
fn the_explorer_asks_what_a_file_leaves_open() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", "from,to,date\na,b,01/02/2024\n");
    let mut driver = Driver::open(
        DataSource::resolve(&sandbox.path("t.csv")).unwrap(),
        Workspace { root: sandbox.path("w") },
        Theme::default(),
    );
    assert_has(&driver.settle(), &["needs to know: dates", "day-first", "2024-02-01"]);
    assert_has(&driver.press("j\n\n"), &["not a fraud probability"]);
    assert_has(&driver.press("i"), &["What was read", "2024-01-02"]);
    assert_has(&sandbox.run("info t.csv --workspace w"), &["2024-01-02"]);
}

#[test]
fn plain_looks_keep_the_selection_and_wide_ids_keep_the_columns() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", format!("from,to\n{0}一,{0}二\nplain,{0}一\n", "口座".repeat(20)));
    let theme = Theme { palette: Palette::Mono, ascii: true };
    let mut driver =
        Driver::open(DataSource::resolve(&sandbox.path("t.csv")).unwrap(), sandbox.workspace("t.csv"), theme);
    for view in ["2", "3", "4", "5", "?", "\x1b1"] {
        assert!(
            driver.press(view).chars().all(|c| c.is_ascii() || "口座一二".contains(c)),
            "{}",
            driver.draw()
        );
    }
    let cells = &driver.terminal.backend().buffer().content;
    assert!(cells.iter().all(|cell| (cell.fg, cell.bg) == (Color::Reset, Color::Reset)));
    assert!(cells[160..].iter().filter(|cell| cell.modifier.contains(Modifier::REVERSED)).count() > 30);
    let screen =
        driver.draw().replace("口 ", "口").replace("座 ", "座").replace("一 ", "一").replace("二 ", "二");
    let label_columns: Vec<usize> =
        screen.lines().skip(4).take(3).map(|line| line[..line.find(" o ").unwrap()].width()).collect();
    assert_eq!(label_columns, [label_columns[0]; 3], "{screen}");
}

#[test]
fn every_view_and_popup_draws_at_every_size() {
    let sandbox = trained();
    let mut driver = Driver::on(&sandbox, "data");
    let sizes = || {
        (1..45).flat_map(|width| (1..14).map(move |height| (width, height))).chain(
            (45..170).step_by(4).flat_map(|width| (1..52).step_by(5).map(move |height| (width, height))),
        )
    };
    for keys in [
        "1",
        "l\t",
        "l",
        "l",
        "l",
        "l",
        "2",
        "\t++",
        "3",
        "\t lk",
        "\t",
        "\t",
        "c",
        "4",
        "5",
        "\t",
        "\t",
        "\t",
        "?",
        "\x1bi",
        "\x1b1/score >> 口",
        "\x1bs",
        "\x1bn",
    ] {
        driver.resize(160, 50);
        driver.press(keys);
        for (width, height) in sizes() {
            driver.resize(width, height);
            assert_eq!(driver.draw().lines().count(), usize::from(height));
        }
    }
}

#[test]
fn random_keys_and_clicks_never_break_the_screen() {
    let sandbox = trained();
    let mut driver = Driver::on(&sandbox, "data");
    // All but those that quit, write files or train.
    let keys: Vec<char> =
        "jjjkkhhllgG\n\n\t\t\x1b\x1b\x1b 11223355/sSaLoOde+-rfcxnutpHXy[]:i?口(=TKF$<>vbzC".chars().collect();
    let mut random = rand_pcg::Pcg64Mcg::seed_from_u64(4);
    for _ in 0..4000 {
        match random.random_range(0..30) {
            0 => driver.resize(random.random_range(1..200), random.random_range(1..60)),
            1 | 2 if driver.terminal.backend().buffer().area.height > 30 => {
                driver.settle();
                driver.click_at(random.random_range(0..200), random.random_range(1..29))
            }
            3 => _ = driver.settle(),
            _ => driver.send(*keys.choose(&mut random).unwrap()),
        }
        assert!(!driver.draw().contains("internal error"));
    }
    driver.resize(160, 50);
    assert_has(&driver.press("\x1b\x1b5"), &["Runs", "trees"]);
}

#[test]
fn the_first_screen_says_what_is_left_out_and_asks_for_the_label_delay() {
    let sandbox = Sandbox::new();
    let line = |row: usize| {
        let day = 1 + row / 10;
        format!(
            "a{},b{},5,2024-03-{day:02},{},{},{}\n",
            row % 9,
            row % 7,
            u8::from(row.is_multiple_of(6)),
            ["M", "F"][row % 2],
            row % 5
        )
    };
    sandbox.write(
        "t.csv",
        format!("from,to,amount,date,label,who,x\n{}", String::from_iter((0..200).map(line))),
    );
    let origin = DataSource::resolve(&sandbox.path("t.csv")).unwrap();
    let mut driver = Driver::open(origin, Workspace { root: sandbox.path("workspace") }, Theme::default());
    assert_has(&driver.draw(), &["who     left out   it is a protected attribute", "x       feature"]);
    assert_has(&driver.press("G j\n"), &["x       entity"]);
    assert_has(&driver.press(" j\n"), &["x       later      it was not known at the time"]);
    assert_has(&driver.press("\n"), &["is its label known?", "I do not know", "30d"]);
    assert!(!driver.press("\x1b").contains("is its label known?"));
    assert_has(&driver.press("\n2\n"), &["Give a number with a unit"]);
    assert_has(&driver.press("d\n"), &["Queue"]);
    assert_has(&sandbox.run("mapping t.csv --workspace workspace"), &["delay = \"2d\"", "x = \"later\""]);
}

#[test]
fn a_new_ledger_shows_its_roles_first_and_any_can_be_changed() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", "from,to,amount,net,date\na,b,10.5,7,2024-03-01\nb,c,20,9,2024-03-02\n");
    let workspace = Workspace { root: sandbox.path("workspace") };
    let open = || {
        Driver::open(
            DataSource::resolve(&sandbox.path("t.csv")).unwrap(),
            workspace.clone(),
            Theme::default(),
        )
    };
    let mut driver = open();
    assert_has(
        &driver.draw(),
        &[
            "Is this ledger read right?",
            "from    sender",
            "net     feature",
            "30.50",
            "2024-03-01 00:00 to 2024-03-02 00:00",
            "a → b, 10.50",
        ],
    );
    driver.press("q");
    assert!(driver.explorer.has_quit().unwrap() && !workspace.root.exists());

    let mut driver = open();
    assert_has(&driver.press(" G\n"), &["First make another column the sender"]);
    assert_has(&driver.press(" j\n"), &["to      sender", "from    receiver", "b → a, 10.50"]);
    assert_has(&driver.press("G gjj\n"), &["not changed", "is not a number", "amount  amount"]);
    assert_has(&driver.press("k gjj\n"), &["net     amount", "amount  feature", "b → a, 7"]);
    assert_has(&driver.press("\n"), &["Queue", "3 accounts"]);
    assert_has(&sandbox.run("transfers t.csv --workspace workspace"), &["b,a,7,"]);
    assert!(!open().draw().contains("read right"));

    sandbox.run("verdict t.csv a fraud --workspace workspace");
    sandbox.write("t.csv", "from,to,amount,net,date\nx,y,1,1,2025-01-01\n");
    let mut driver = open();
    assert_has(&driver.draw(), &["1 verdict unmatched"]);
    assert_has(&driver.press("i"), &["fraud by tester on account a of t"]);
}
