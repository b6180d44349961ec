//! The graph view: a ledger's entities, a hub of accounts, and a plain graph.

use super::driver::Driver;
use super::driver::actions::*;
use crate::support::{Sandbox, assert_has};

/// 300 customers have a device each and pay one of two shops, many from one carrier's address. In March, the
/// customers G0 to G3 share the device `gang-1`, and G3 shares a card with G4. The payment `g0` has the top score.
fn shop(sandbox: &Sandbox) -> Driver {
    let mut ledger = String::from("id,time,customer,merchant,amount,is_fraud,device,card,ip\n");
    let mut scores = String::from("id,score\n");
    for row in 0..900 {
        let (customer, shop) = (row % 300, row % 2);
        let ip = if customer < 40 {
            "10.0.0.1".to_owned()
        } else {
            format!("10.{}.{}.2", 1 + customer / 200, customer % 200)
        };
        let time = format!("2025-02-{:02} 10:{:02}:00", 1 + row / 40, row % 40);
        ledger += &format!("p{row},{time},C{customer},S{shop},20,0,dev-{customer},card-{customer},{ip}\n");
        scores += &format!("p{row},0.01\n");
    }
    for member in 0..5 {
        let device = if member < 4 { "gang-1" } else { "lone-4" };
        let (card, label) = (member.min(3), if member == 1 { "1" } else { "" });
        let time = format!("2025-03-0{} 10:00:00", member + 1);
        ledger += &format!(
            "g{member},{time},G{member},S0,{},{label},{device},stolen-{card},10.0.0.1\n",
            100 + member
        );
        scores += &format!("g{member},{}\n", if member == 0 { 0.99 } else { 0.02 });
    }
    sandbox.write("t.csv", ledger);
    sandbox.write("scores.csv", scores);
    sandbox.run("info t.csv --sender customer --receiver merchant");
    Driver::with_scores(sandbox, "t.csv", "scores.csv")
}

/// Moves the tree's cursor down to the row that has this name.
fn point_at(driver: &mut Driver, name: &str) -> String {
    let caption = |screen: &str| screen.lines().nth_back(2).unwrap().to_owned();
    act!(driver, Move(Motion::First));
    let found =
        (0..40).map(|_| act!(driver, Move(Motion::Down))).find(|screen| caption(screen).contains(name));
    found.unwrap_or_else(|| panic!("no row has {name}:\n{}", driver.draw()))
}

#[test]
fn on_a_ledger_the_graph_leads_from_a_payment_to_its_gang_and_folds_what_everyone_shares() {
    let sandbox = Sandbox::new();
    let mut driver = shop(&sandbox);
    let screen = act!(driver, Show(View::Graph));
    assert_has(
        &screen,
        &["Around g0", "all history", "gang-1 4● ▲1 !1", "G1 ▲1", "stolen-3", "G4", "10.0.0.1 +45"],
    );
    assert!(!screen.contains("C1") && !screen.contains("p8"), "strangers are shown:\n{screen}");
    assert_has(&point_at(&mut driver, "G1"), &["gang-1: together on 1 payment, on 2025-03-02"]);

    point_at(&mut driver, "10.0.0.1");
    assert_has(&act!(driver, Right), &["C39", "+21 more"]);
    point_at(&mut driver, "gang-1");
    assert_has(
        &act!(driver, Open),
        &["Around gang-1", "4 customers · 4 payments · 1 known fraud · 1 open alert"],
    );
    assert_has(&act!(driver, Back), &["Around g0"]);
    assert_has(&act!(driver, Forward), &["Around gang-1"]);
    assert_has(&act!(driver, Open), &["Used by 4 customers"]);
    assert_has(&act!(driver, Cancel), &["Around gang-1"]);
    assert_has(&act!(driver, ShowInQueue), &["device = gang-1", "G3"]);
    assert_has(&act!(driver, Show(View::Graph)), &["Around g0"]);
}

#[test]
fn the_graph_hides_kinds_narrows_its_period_and_connects_two_marks() {
    let sandbox = Sandbox::new();
    let mut driver = shop(&sandbox);
    act!(driver, Show(View::Graph));
    let without_cards = act!(driver, ChooseKinds, "Hide card", Open);
    assert!(without_cards.contains("without card") && !without_cards.contains("G4"), "{without_cards}");
    assert_has(&act!(driver, ChooseKinds, "Show card", Open), &["G4"]);
    let narrowed = act!(driver, ChoosePeriod, "2025-03-01 to 2025-03-02", Open);
    assert!(
        narrowed.contains("gang-1 2●") && narrowed.contains("S0 +2") && !narrowed.contains("G2"),
        "{narrowed}"
    );
    assert_has(&act!(driver, ChoosePeriod, ClearLine, "soon", Open), &["a date such as"]);
    act!(driver, ClearLine, Open);

    point_at(&mut driver, "G1");
    act!(driver, Mark);
    point_at(&mut driver, "G4");
    let routes = act!(driver, Mark);
    assert_has(&routes, &["From G1 to G4 · 4 hops", "The shortest routes"]);
    assert_has(
        &act!(driver, Cancel, Show(View::Queue), PathTo, "p7", Open),
        &["From g0 to p7", "only in what many share"],
    );
}

#[test]
fn no_screen_or_report_of_a_card_payment_has_a_chain_of_strangers_but_the_command_does() {
    let sandbox = Sandbox::new();
    let mut driver = shop(&sandbox);
    assert!(!driver.settle().contains("Exposure"));
    let trace = act!(driver, Trace);
    assert_has(&trace, &["Known fraud through its entities", "through device gang-1"]);
    assert!(!trace.contains("Downstream"));
    act!(driver, Report, ClearLine, sandbox.path("report.html"), Open);
    let report = sandbox.read("report.html");
    assert!(report.contains("gang-1: 4 customers") && !report.contains("Paths to known fraud"));
    assert_eq!(sandbox.json("trace t.csv g0")["downstream"]["paths"][0][0]["id"], "g1");
}

#[test]
fn a_hub_of_accounts_leads_with_its_largest_sums_and_answers_what_if() {
    let sandbox = Sandbox::new();
    let leaves: String = (0..3000).map(|leaf| format!("hub,leaf{leaf},{}\n", 1 + leaf % 9)).collect();
    let large = "source,hub,77.5\nhub,a,60\nhub,b,50\na,end,59\nb,end,49\n";
    sandbox.write("data/transfers.csv", format!("from,to,amount\n{large}{leaves}"));
    let labels = (0..200).map(|leaf| format!("leaf{leaf},{}\n", u8::from(leaf % 9 > 6)));
    sandbox.write("data/labels.csv", format!("id,label\n{}", String::from_iter(labels)));
    sandbox.run("train data --model trees --epochs 30");
    let mut driver = Driver::on(&sandbox, "data");
    let screen = act!(driver, GoTo, "hub", Open, Show(View::Graph));
    assert_has(&screen, &["Around hub", "← 77.5", "→ 60", "+2,974 more"]);
    assert_eq!(
        screen.matches(" end ").count(),
        3,
        "under each of its payers in the tree, and once where both routes meet:\n{screen}"
    );
    assert_has(&act!(driver, Move(Motion::Last), Right, Move(Motion::Last)), &["+2,954 more"]);
    assert!(!act!(driver, TurnAround, TurnAround).contains("leaf"));
    assert_has(&act!(driver, Move(Motion::First), Move(Motion::Down), Open), &["Around source"]);
    assert_has(&act!(driver, TurnAround, Back), &["Around hub"]);

    let what_if = sandbox.json("explain data leaf7 --hide-link hub leaf7")["what_if_score"].as_f64().unwrap();
    let hidden = act!(driver, GoTo, "leaf7", Open, Show(View::Graph), Move(Motion::Down), HideLink);
    assert_has(&hidden, &["What if, 1 hidden", &format!("→ {}", &format!("{what_if:.3}")[1..])]);
    assert!(!act!(driver, Cancel).contains("What if"));
    driver.click("hub ");
    assert_has(&driver.settle(), &["Around hub"]);
}

#[test]
fn a_cycle_closes_in_the_tree_and_in_the_report() {
    let sandbox = Sandbox::new();
    let hop = |hop: usize| format!("2025-01-0{},N{hop},N{},{}\n", hop + 1, (hop + 1) % 6, 906 - hop);
    sandbox.write("t.csv", "time,sender,receiver,amount\n".to_owned() + &String::from_iter((0..6).map(hop)));
    let mut driver = Driver::on(&sandbox, "t.csv");
    driver.resize(80, 24);
    let sums = ["906", "905", "904", "903", "902", "901"];
    let screen = act!(driver, GoTo, "N0", Open, Show(View::Graph));
    assert_has(&screen, &sums);
    assert_eq!(screen.matches('↩').count(), 1, "{screen}");

    sandbox.run("report t.csv N0 --out r.html");
    let page = sandbox.read("r.html");
    let picture = &page[page.find("<svg").unwrap()..page.rfind("</svg>").unwrap()];
    sums.iter().for_each(|sum| assert_has(picture, &[&format!(">{sum}<")]));
}

#[test]
fn a_graph_has_its_whole_tree_in_the_direction_that_has_links() {
    let sandbox = Sandbox::new();
    let leaves = || (0..300).map(|leaf| format!("leaf{leaf}"));
    sandbox.write(
        "g/edges.csv",
        format!("source,target\n{}", String::from_iter(leaves().map(|leaf| format!("{leaf},hub\n")))),
    );
    sandbox.write(
        "g/nodes.csv",
        format!("id,size\nhub,2\n{}", String::from_iter(leaves().map(|leaf| leaf + ",1\n"))),
    );
    sandbox.write(
        "scores.csv",
        format!("id,score\nhub,0.9\n{}", String::from_iter(leaves().map(|leaf| leaf + ",0.1\n"))),
    );
    let mut driver = Driver::with_scores(&sandbox, "g", "scores.csv");
    assert_has(
        &act!(driver, Show(View::Graph)),
        &["Upstream tree · 301 nodes", "×300.0", "more", "─▶ ○ hub"],
    );
    assert_has(&act!(driver, Move(Motion::Last)), &["301/301"]);
    assert_has(&act!(driver, TurnAround), &["Downstream tree · 1 node", "no links in this direction"]);
}
