//! The views on graphs, and the screens before them.

use crossterm::event::Event;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use ratatui::style::{Color, Modifier};
use txlens::internals::tui::{Palette, Theme};
use txlens::internals::workspace::{DataSource, Workspace};
use unicode_width::UnicodeWidthStr;

use super::driver::actions::*;
use super::driver::{Driver, key_called};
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
    assert_has(&act!(driver, Show(View::Training)), &["cpu", "· loss"]);
    act!(driver, Show(View::Queue));

    act!(driver, Filter, "lab", Complete, "= unknown and bfs_size > 4", Open);
    let case = driver.subject();
    assert_eq!(
        case,
        rows(&sandbox.run("flagged demo --where 'label = unknown and bfs_size > 4' --limit 1"))[0]["id"]
    );
    assert_has(&act!(driver, Right), &["The main reasons", "typical", "fee_rate"]);
    assert_has(&act!(driver, Trace), &["to known fraud", "▲"]);
    act!(driver, Open);
    assert_ne!(driver.subject(), case);
    assert_has(&act!(driver, Back, Note, "Peel chain <b>", Open), &["Saved: a note"]);
    assert_has(&act!(driver, Judge(Verdict::Fraud)), &[&format!("Saved: fraud for {case}"), "1 judged"]);
    assert_ne!(driver.subject(), case, "a verdict moves on");
    assert_has(&driver.settle(), &["Exposure to known fraud"]);

    let being_read = driver.subject();
    act!(driver, Retrain);
    driver.wait_for("ranked by auto (run 2)");
    assert_eq!(driver.subject(), being_read, "a new model leaves the selection alone");
    assert_eq!(sandbox.json("runs demo")[1]["verdicts"], 1);
    act!(driver, GoTo, case.as_str(), Open, Report, ClearLine, sandbox.path("case.html"), Open);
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
    assert_has(&act!(driver, ToggleAll, Sort, "fee", Open), &["4,000 rows", "fee_rate↓"]);
    assert_eq!(driver.subject(), first("--all --sort fee_rate"));

    act!(driver, Move(Motion::Down), Move(Motion::Down), Move(Motion::Down));
    let chosen = driver.subject();
    act!(driver, Filter, "fee_rate < 5", Open);
    assert_ne!(driver.subject(), chosen);
    act!(driver, Cancel);
    assert_eq!(driver.subject(), chosen, "the selection survives a filter");
    assert_has(&act!(driver, Filter, "scor > 1", Open), &["^^^^", "did you mean score"]);

    assert_has(
        &act!(driver, Cancel, Mark, Mark, Mark, Judge(Verdict::Clear)),
        &["Give the verdict clear to 3 nodes?"],
    );
    assert_has(&act!(driver, Open), &["Saved: clear for 3 nodes"]);
    assert_eq!(rows(&sandbox.run("verdicts data")).len(), 3);
    act!(driver, Undo);
    assert_eq!(
        (rows(&sandbox.run("verdicts data")).len(), rows(&sandbox.run("verdicts data --history")).len()),
        (0, 6)
    );
    // A verdict that is typed before the new order has come waits for it.
    driver.send(Reverse);
    driver.send(Judge(Verdict::Fraud));
    let lowest = first("--all --sort fee_rate --reverse");
    driver.wait_for(&format!("Saved: fraud for {lowest}"));
    act!(driver, Undo, Reverse, GoTo, chosen.as_str(), Open);
    sandbox.run(&format!("verdict data {chosen} unsure"));
    driver.wait_for("UNSURE");

    act!(driver, ToggleAll, Export, ClearLine, sandbox.path("queue.csv"), Open);
    assert_eq!(sandbox.read("queue.csv"), sandbox.run("flagged data --sort fee_rate"));
}

#[test]
fn scores_list_their_bins_and_models_move_the_threshold() {
    let sandbox = trained();
    let mut driver = Driver::on(&sandbox, "data");
    assert_has(&driver.click("3 Scores"), &["▲ fraud", "■ honest", "mean", "median", "◆"]);
    assert_has(&act!(driver, ToggleAll), &["○ unknown"]);
    assert_has(
        &act!(driver, ChooseColumn(Axis::X), "inputs", Open, Log(Axis::Y)),
        &["inputs · ", "log counts"],
    );
    assert_has(&act!(driver, Open), &["rows · inputs >= "]);

    sandbox.run("train data --model bayes");
    assert_has(&driver.wait_for("Run 2 (bayes) has finished"), &["trees (run 1)"]);
    assert_has(
        &act!(driver, Cancel, ToggleAll, Show(View::Models)),
        &["Run 1 on its test part", "Precision by recall", "over seeds", "on the same rows", "by time"],
    );
    assert_has(&act!(driver, NextPane), &["By period"]);
    let screen = act!(
        driver,
        Move(Motion::Up),
        Open,
        Leap(-1),
        Leap(-1),
        Leap(-1),
        Leap(-1),
        Leap(-1),
        Leap(-1),
        Leap(-1),
        Leap(-1),
        Leap(-1),
        Leap(-1),
        Right
    );
    let flagged =
        txlens::internals::text::count(rows(&sandbox.run("flagged data --known --threshold 0.01")).len());
    assert_has(&screen, &["bayes (run 2)", "‹ 0.010 ›", &format!("{flagged} flags in all 4,000 rows")]);
    assert_has(&act!(driver, Show(View::Queue), ToggleKnown), &[&format!("{flagged} flagged")]);
}

#[test]
fn training_starts_from_the_form_and_stops_with_the_best_so_far() {
    let sandbox = trained();
    let mut driver = Driver::on(&sandbox, "data");
    assert_has(
        &act!(
            driver,
            Show(View::Training),
            Right,
            Right,
            Right,
            Right,
            Move(Motion::Down),
            Move(Motion::Down),
            Move(Motion::Down),
            Left
        ),
        &["gat", "‹ 3000 ›"],
    );
    act!(driver, Open);
    assert_has(&driver.wait_for(" left"), &["Run 2 · gat on cpu", "/3000", "AUPRC", "F1"]);
    assert_has(&act!(driver, Show(View::Queue)), &["trees (run 1)", "training"]);
    act!(driver, Show(View::Training), Stop);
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
    act!(first, Show(View::Training));
    assert_has(&first.wait_for(" left"), &["Run 2 · gcn on cpu", "/1000000"]);
    act!(first, Show(View::Queue));
    // Each alert gets its own row, since a verdict on a ring shows its members first.
    act!(first, NextFolding);
    act!(
        second,
        NextFolding,
        Move(Motion::Down),
        Move(Motion::Down),
        Move(Motion::Down),
        Move(Motion::Down),
        Move(Motion::Down)
    );
    for _ in 0..5 {
        first.send(Judge(Verdict::Fraud));
        second.send(Judge(Verdict::Clear));
    }
    assert!(eventually(|| first.draw().contains("10 judged") & second.draw().contains("10 judged")));
    act!(second, Show(View::Training));
    second.wait_for("Run 2 · gcn on cpu");
    act!(second, Stop);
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
    assert_has(&act!(driver, Move(Motion::Down), Open, Open), &["not a fraud probability"]);
    assert_has(&act!(driver, About), &["What was read", "2024-01-02"]);
    assert_has(&sandbox.run("info t.csv --workspace w"), &["2024-01-02"]);
}

#[test]
fn plain_looks_keep_the_selection_and_wide_ids_keep_the_columns() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", format!("from,to\n{0}一,{0}二\nplain,{0}一\n", "口座".repeat(20)));
    let theme = Theme { palette: Palette::Mono, ascii: true };
    let mut driver =
        Driver::open(DataSource::resolve(&sandbox.path("t.csv")).unwrap(), sandbox.workspace("t.csv"), theme);
    let views = [View::Graph, View::Scores, View::Training, View::Models].map(|view| steps![Show(view)]);
    for steps in views.into_iter().chain([steps![Help], steps![Cancel, Show(View::Queue)]]) {
        let screen = driver.act(steps);
        assert!(screen.chars().all(|c| c.is_ascii() || "口座一二".contains(c)), "{screen}");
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
    let screens = [
        (steps![Show(View::Queue)], " open"),
        (steps![Right, NextPane], "The main reasons"),
        (steps![Right], "receiver"),
        (steps![Right], "step"),
        (steps![Right], "Upstream to known fraud"),
        (steps![Right], "No verdict yet"),
        (steps![Show(View::Graph)], "Downstream tree"),
        (steps![NextPane, Hops(1), Hops(1)], "4 hops"),
        (steps![Show(View::Scores)], "score · held-out rows"),
        (steps![NextPane, Mark, Right, Move(Motion::Up)], "→ score linear"),
        (steps![NextPane], "Branching"),
        (steps![NextPane], "╭ ▲"),
        (steps![Compare], "deep, branching"),
        (steps![Show(View::Training)], "Next run"),
        (steps![Show(View::Models)], "Precision by recall"),
        (steps![NextPane], "Validation AUPRC"),
        (steps![NextPane], "AUPRC over seeds"),
        (steps![NextPane], "By period"),
        (steps![Help], "Terms and keys"),
        (steps![Cancel, About], "What was read"),
        (steps![Cancel, Show(View::Queue), Filter, "score >> 口"], "score >>"),
        (steps![Cancel, Sort], "Sort by"),
        (steps![Cancel, Note], "Note on"),
    ];
    for (steps, text) in screens {
        driver.act(steps);
        driver.assert_shows_at_sizes(text, sizes());
    }
}

#[test]
fn random_keys_and_clicks_never_break_the_screen() {
    let sandbox = trained();
    let mut driver = Driver::on(&sandbox, "data");
    // All but those that quit, write files or train.
    let names = "j j j k k h h l l g G enter enter tab tab esc esc esc space 1 1 2 2 3 3 5 5 / s S a L o O d e + - r f c x n u t p H X y [ ] : i ? 口 ( = T K F $ < > v b z C";
    let keys = Vec::from_iter(names.split(' ').filter_map(key_called));
    let mut random = rand_pcg::Pcg64Mcg::seed_from_u64(4);
    for _ in 0..4000 {
        match random.random_range(0..30) {
            0 => driver.resize(random.random_range(1..200), random.random_range(1..60)),
            1 | 2 if driver.terminal.backend().buffer().area.height > 30 => {
                driver.settle();
                driver.click_at(random.random_range(0..200), random.random_range(1..29))
            }
            3 => _ = driver.settle(),
            _ => driver.explorer.handle(Event::Key(*keys.choose(&mut random).unwrap())),
        }
        assert!(!driver.draw().contains("internal error"));
    }
    driver.resize(160, 50);
    assert_has(&act!(driver, Cancel, Cancel, Show(View::Models)), &["Runs", "trees"]);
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
    assert_has(&act!(driver, Move(Motion::Last), Mark, Move(Motion::Down), Open), &["x       entity"]);
    assert_has(
        &act!(driver, Mark, Move(Motion::Down), Open),
        &["x       later      it was not known at the time"],
    );
    assert_has(&act!(driver, Open), &["is its label known?", "I do not know", "30d"]);
    assert!(!act!(driver, Cancel).contains("is its label known?"));
    assert_has(&act!(driver, Open, "2", Open), &["Give a number with a unit"]);
    assert_has(&act!(driver, "d", Open), &["Queue"]);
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
    act!(driver, Cancel);
    assert!(driver.explorer.has_quit().unwrap() && !workspace.root.exists());

    let mut driver = open();
    assert_has(&act!(driver, Mark, Move(Motion::Last), Open), &["First make another column the sender"]);
    assert_has(
        &act!(driver, Mark, Move(Motion::Down), Open),
        &["to      sender", "from    receiver", "b → a, 10.50"],
    );
    assert_has(
        &act!(
            driver,
            Move(Motion::Last),
            Mark,
            Move(Motion::First),
            Move(Motion::Down),
            Move(Motion::Down),
            Open
        ),
        &["not changed", "is not a number", "amount  amount"],
    );
    assert_has(
        &act!(
            driver,
            Move(Motion::Up),
            Mark,
            Move(Motion::First),
            Move(Motion::Down),
            Move(Motion::Down),
            Open
        ),
        &["net     amount", "amount  feature", "b → a, 7"],
    );
    assert_has(&act!(driver, Open), &["Queue", "3 accounts"]);
    assert_has(&sandbox.run("transfers t.csv --workspace workspace"), &["b,a,7,"]);
    assert!(!open().draw().contains("read right"));

    sandbox.run("verdict t.csv a fraud --workspace workspace");
    sandbox.write("t.csv", "from,to,amount,net,date\nx,y,1,1,2025-01-01\n");
    let mut driver = open();
    assert_has(&driver.draw(), &["1 verdict unmatched"]);
    assert_has(&act!(driver, About), &["fraud by tester on account a of t"]);
}
