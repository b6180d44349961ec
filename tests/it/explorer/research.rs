//! The pages of the Scores view, and the rows on which two runs disagree.

use crossterm::event::{Event, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use txlens::internals::investigate::Column;
use txlens::internals::investigate::filter;
use txlens::internals::investigate::{Rows, Scatter};

use super::driver::Driver;
use super::driver::actions::*;
use super::snapshots::small_ledger;
use crate::support::{Sandbox, assert_has, rows};

/// Of ten frauds, six lead nowhere, and four pay three nodes each, of which one is a fraud. Twenty honest nodes are a
/// chain. `low` is lower in every fraud, `half` is higher in half of them, and `flat` says nothing.
fn forest(sandbox: &Sandbox) -> Driver {
    let mut nodes = "id,label,flat,half,low\n".to_owned();
    let mut edges = "src,dst\n".to_owned();
    let mut scores = "id,score\n".to_owned();
    for n in 0..10 {
        nodes += &format!("f{n},1,{},{},{n}.5\n", n % 2, 7 * (n % 2));
        scores += &format!("f{n},{}\n", if n < 7 { 0.9 } else { 0.2 });
    }
    for n in 0..20 {
        nodes += &format!("h{n},0,{},0,{}.5\n", n % 2, 30 + n);
        scores += &format!("h{n},{}\n", if n < 1 { 0.5 } else { 0.1 });
    }
    edges.extend((1..20).map(|n| format!("h{},h{n}\n", n - 1)));
    edges.extend((0..4).map(|n| format!("f{n},f9\nf{n},h19\nf{n},u\n")));
    sandbox.write("data/nodes.csv", nodes + "u,,0,0,20\n");
    sandbox.write("data/edges.csv", edges);
    sandbox.write("scores.csv", scores + "u,0.3\n");
    Driver::with_scores(sandbox, "data", "scores.csv")
}

/// With each run of spaces as one.
fn squeezed(screen: &str) -> String {
    screen.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn columns_are_ranked_by_their_folded_auroc_and_the_threshold_is_drawn() {
    let sandbox = Sandbox::new();
    let mut driver = forest(&sandbox);
    let screen = squeezed(&act!(driver, Show(View::Scores)));
    assert_has(
        &screen,
        &["score · all rows", "threshold .500", "▏", "10 flagged 7 (70%)", "20 flagged 1 (5%)"],
    );
    let places =
        |screen: &str| ["│ low 1↓", "│ half .75↑", "│ flat .50"].map(|line| screen.find(line).unwrap());
    assert!(places(&screen).is_sorted(), "{screen}");
    assert_has(&act!(driver, Move(Motion::Down)), &["low · all rows"]);
    let screen = squeezed(&act!(driver, Sort));
    assert!(places(&screen).iter().rev().is_sorted() && screen.contains("low · all rows"), "{screen}");
    assert_has(&act!(driver, ToggleAll), &["no run that has held rows out"]);
}

#[test]
fn a_runs_scores_are_shown_on_its_held_out_rows_first() {
    let sandbox = Sandbox::with_data(3000);
    sandbox.run("train data --model trees --epochs 30");
    let frauds = |more: &str| {
        let count = |flags: &str| {
            rows(&sandbox.run(&format!("flagged data {flags} --where 'label = fraud {more}'"))).len()
        };
        format!("▲ fraud {} flagged {} (", count("--all"), count("--known"))
    };
    let mut driver = Driver::on(&sandbox, "data");
    let screen = squeezed(&act!(driver, Show(View::Scores)));
    assert_has(&screen, &["score · held-out rows", &frauds("and split != train")]);
    assert!(!screen.contains("○ unknown"));
    assert_has(&squeezed(&act!(driver, ToggleAll)), &["score · all rows", &frauds(""), "○ unknown"]);
    assert_has(&act!(driver, ToggleAll, Open), &["split in (val, test)"]);
}

#[test]
fn a_region_of_the_scatter_plot_opens_in_the_queue() {
    let sandbox = Sandbox::new();
    let mut driver = forest(&sandbox);
    assert_has(
        &act!(driver, Show(View::Scores), NextPane),
        &["↑ low", "→ score", "the line is the threshold"],
    );
    // From the bottom right corner to the threshold, and up to just over the frauds.
    let screen = squeezed(&act!(
        driver,
        Move(Motion::Last),
        Leap(1),
        Leap(1),
        Leap(1),
        Leap(1),
        Leap(1),
        Leap(1),
        Leap(1),
        Leap(1),
        Mark,
        Leap(-1),
        Leap(-1),
        Leap(-1),
        Leap(-1),
        Move(Motion::PageUp),
        Move(Motion::PageUp),
        Move(Motion::PageUp)
    ));
    assert_has(&screen, &["▲ fraud 7 (70%) ■ honest 0 (0%)"]);
    assert_has(&act!(driver, Open), &["7 rows · score >= 0.4", "f6"]);

    let screen = act!(
        driver,
        Show(View::Scores),
        ChooseColumn(Axis::X),
        "flat",
        Open,
        ChooseColumn(Axis::Y),
        "half",
        Open
    );
    assert_has(&screen, &["▲5 ■10 ○1", "↑ half linear  → flat linear"]);
    let place = |text: &str| {
        let (row, before) = screen
            .lines()
            .enumerate()
            .find_map(|(row, line)| Some((row, &line[..line.find(text)?])))
            .unwrap();
        (before.chars().count() as u16, row as u16)
    };
    let (column, row) = place("▲5 ■10");
    driver.click_at(column, row);
    let kind = MouseEventKind::Up(MouseButton::Left);
    driver.explorer.handle(Event::Mouse(MouseEvent {
        kind,
        column: 150,
        row,
        modifiers: KeyModifiers::NONE,
    }));
    assert_has(&squeezed(&driver.settle()), &["↑ 0 → 0 to 1", "▲ fraud 5 (50%) ■ honest 20 (100%)"]);
    assert_has(&act!(driver, Open), &["26 rows"]);
}

#[test]
fn each_regions_filter_lists_exactly_its_rows_where_amounts_lack_a_rate() {
    let sandbox = Sandbox::new();
    let line = |n: usize| {
        let currency = if n.is_multiple_of(5) { "JPY" } else { "EUR" };
        let amount = 1.07f64.powi((n * 37 % 150) as i32);
        format!(
            "a{},b{},{amount:.2},{currency},2024-03-{:02},{}\n",
            n % 9,
            n % 7,
            1 + n / 10,
            u8::from(n % 6 == 1)
        )
    };
    sandbox.write(
        "t.csv",
        format!("from,to,amount,currency,date,label\n{}", String::from_iter((0..250).map(line))),
    );
    let investigation = sandbox.investigation("t.csv");
    let columns = [Column::Amount, Column::named(&investigation, "sender_sent_count").unwrap()];
    for logarithmic in [true, false] {
        let scatter = Scatter::new(&investigation, columns, Rows::All, [20, 8], [Some(logarithmic); 2]);
        assert_eq!(scatter.missing, 50);
        let [width, height] = scatter.axes.each_ref().map(|bins| bins.count());
        for (x, y) in (0..width).flat_map(|x| (0..height).map(move |y| (x, y))) {
            let region = [x / 2..=x, y..=height - 1];
            let filter = filter::parse(&scatter.filter_for(&investigation, &region), &investigation).unwrap();
            let listed = investigation.data().nodes().filter(|&node| filter.accepts(&investigation, node));
            let counted: usize = scatter.classes.iter().map(|class| class.count_in(&region)).sum();
            assert_eq!(listed.count(), counted, "{}", filter.text);
        }
    }
}

#[test]
fn the_shapes_of_trees_are_given_by_class() {
    let sandbox = Sandbox::new();
    let mut driver = forest(&sandbox);
    driver.resize(80, 24);
    assert_has(
        &squeezed(&act!(driver, Show(View::Scores), NextPane, NextPane)),
        &[
            "Downstream trees ▲ fraud 10 ■ honest 20 ○ unknown 1",
            "Over 15 nodes ▲ fraud 0% ■ honest 25%",
            "│ median 1 10 1 ││ median 0 9 0 ││ median 3 1 – │",
            "│ max 4 20 1 ││ max 1 19 0 │",
            "│ 1 60% 5% 100% │",
            "│ 4–7 40% 20% – │",
        ],
    );
    assert_has(&squeezed(&act!(driver, TurnAround)), &["Upstream trees", "│ max 5 24 5 │"]);
}

#[test]
fn the_gallery_counts_single_nodes_and_marks_inner_ones() {
    let sandbox = Sandbox::new();
    let mut driver = forest(&sandbox);
    driver.resize(80, 24);
    let screen = act!(driver, ShowPage(ScoresPage::Trees));
    assert_has(&screen, &["3 Scores", "6 of 10 (60%) are single nodes", "1 of 20 (5%) are single nodes"]);
    assert_eq!(screen.matches("4 nodes, 1 deep").count(), 3);
    assert!(["─ 1 node", "─ 2 nodes", "─ 3 nodes"].iter().all(|small| !screen.contains(small)), "{screen}");
    let leaves = screen.lines().take_while(|line| !line.contains("4 nodes, 1 deep")).last().unwrap();
    assert_eq!(["▲", "■", "○"].map(|mark| leaves.matches(mark).count()), [3; 3], "{screen}");
    assert_has(&act!(driver, Compare), &["branching 3.0", "▲ fraud 1  ■ honest 1  ○ unknown 1"]);
    assert_has(&act!(driver, Open), &["2 Graph"]);
}

#[test]
fn trees_of_transfers_follow_only_money() {
    let sandbox = small_ledger();
    let screen = act!(Driver::with_scores(&sandbox, "t.csv", "scores.csv"), ShowPage(ScoresPage::Trees));
    assert_has(&screen, &["No trees: no money that came in is paid on", "▸Histogram"]);
    assert!(!screen.contains("Shapes"));

    // One payer pays ten accounts in turn, and the first of them pays on once.
    let payments = String::from_iter((0..10).map(|n| format!("t{n},a,b{n},5,2024-03-{},0\n", 10 + n)));
    sandbox.write("u.csv", format!("id,from,to,amount,date,label\n{payments}t10,b0,c,4,2024-03-25,1\n"));
    sandbox.write(
        "u-scores.csv",
        format!("id,score\n{}", String::from_iter((0..11).map(|n| format!("t{n},0.1\n")))),
    );
    let screen = act!(Driver::with_scores(&sandbox, "u.csv", "u-scores.csv"), ShowPage(ScoresPage::Trees));
    assert_has(&screen, &["9 of 10 (90%) are single nodes", "2 nodes, 1 deep"]);
}

#[test]
fn the_models_view_lists_where_two_runs_disagree_most() {
    let sandbox = Sandbox::with_data(3000);
    let train = |model: &str| {
        sandbox.run(&format!("train data --model {model} --epochs 20"));
        rows(&sandbox.run("flagged data --all --sort id --columns id,score,split,label"))
    };
    let first = train("bayes");
    assert_has(&act!(Driver::on(&sandbox, "data"), Show(View::Models), Compare), &["no other finished run"]);
    train("mlp");
    let third = train("trees");
    let widest = |splits: &[&str]| {
        let pairs = first.iter().zip(&third).filter(|(row, _)| splits.contains(&row["split"].as_str()));
        let gaps = pairs.map(|(one, other)| {
            let [a, b] = [one, other].map(|row| row["score"].parse::<f32>().unwrap());
            ((a - b).abs(), one, [b, a].map(|score| txlens::internals::text::score_text(score, 3)))
        });
        let (_, row, scores) = gaps.rev().max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
        [row["id"].clone(), row["label"].clone(), scores[0].clone(), scores[1].clone()]
    };
    let assert_on_top = |screen: &str, parts: &[String; 4]| {
        let top = screen.lines().find(|line| line.contains("run 3 alone")).unwrap();
        assert_has(top, &parts.each_ref().map(String::as_str));
    };

    let mut driver = Driver::on(&sandbox, "data");
    assert_has(&act!(driver, Show(View::Models), Compare), &["Where run 3 (trees) and run 2 (mlp) disagree"]);
    let screen = act!(driver, Cancel, Move(Motion::Last), Mark, Move(Motion::First), Compare);
    assert_has(&screen, &["Where run 3 (trees) and run 1 (bayes) disagree · held-out rows"]);
    assert_on_top(&screen, &widest(&["val", "test"]));
    let of_all = widest(&["val", "test", "train", "none"]);
    assert_on_top(&act!(driver, ToggleAll), &of_all);
    for (width, height) in
        (1..170).step_by(7).flat_map(|width| [1, 4, 9, 14, 24].map(|height| (width, height)))
    {
        driver.resize(width, height);
        driver.draw();
    }
    driver.resize(160, 50);
    act!(driver, Open);
    assert_eq!(driver.subject(), of_all[0]);
}
