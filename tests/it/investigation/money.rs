//! Every command gives a row the same meaning: a refund, a failure, or an amount without a rate.

use serde_json::Value;

use crate::support::{Sandbox, assert_has};

const HEADER: &str = "id,time,sender,receiver,amount,status\n";
/// The sender, the receiver, the amount and the status, on one day after another.
const ROWS: [(&str, &str, i32, &str); 7] = [
    ("Thief", "Shop", 1000, "success"),
    ("Thief", "Shop", -400, "success"),
    ("Thief", "Mule", 400, "success"),
    ("Other", "Shop", 1000, "success"),
    ("Thief", "Victim", -700, "success"),
    ("Victim", "Thief", -900, "failed"),
    ("Thief", "Other", 0, "success"),
];

/// With `swaps`, each negative amount is written as a positive one that goes the other way.
fn refunds(swaps: bool) -> Sandbox {
    let sandbox = Sandbox::new();
    let line = |(day, (sender, receiver, amount, status)): (usize, (&str, &str, i32, &str))| {
        let (sender, receiver, amount) =
            if swaps && amount < 0 { (receiver, sender, -amount) } else { (sender, receiver, amount) };
        format!("t{day},2025-01-0{day} 10:00,{sender},{receiver},{amount},{status}\n")
    };
    sandbox.write("t.csv", HEADER.to_owned() + &(1..).zip(ROWS).map(line).collect::<String>());
    sandbox.write("labels.csv", "account,label\nThief,1\nOther,0\n");
    sandbox.run("info t.csv --labels labels.csv --direction as-written");
    sandbox
}

fn passing(sandbox: &Sandbox, filter: &str) -> Vec<String> {
    let listed = sandbox.run(&format!("flagged t.csv --all --columns id --where '{filter}'"));
    let mut ids = Vec::from_iter(listed.lines().skip(1).map(str::to_owned));
    ids.sort();
    ids
}

#[test]
fn a_negative_amount_moves_money_back() {
    let sandbox = refunds(false);
    assert_has(&sandbox.run("funds t.csv Victim"), &["\nThief,700,"]);
    let exposure = |id: &str, side: &str| {
        let trace = sandbox.run(&format!("trace t.csv {id}"));
        trace.lines().find(|line| line.starts_with(side)).unwrap().to_owned()
    };
    assert_has(&exposure("Victim", "Upstream"), &[" 0% direct"]);
    assert_has(&exposure("Victim", "Downstream"), &["100% direct", "amount 700"]);
    assert_has(&exposure("Other", "Upstream"), &[" 0% direct"]);
    let totals = sandbox.run("flagged t.csv --all --columns id,sent_total,received_total,at_stake");
    assert_has(&totals, &["Victim,700,0,700\n", "Shop,400,2000,2000\n", "Thief,1400,1100,1400\n"]);
    assert_eq!(sandbox.json("info t.csv")["totals"][""], 1300.0);
    assert_eq!(passing(&sandbox, "sum(sent in 7d) = 700"), ["Victim"]);
    assert_eq!(passing(&sandbox, "sum(received) = 1100"), ["Thief"]);
}

#[test]
fn a_negative_amount_gives_what_a_payment_the_other_way_gives() {
    let [negative, swapped] = [false, true].map(refunds);
    for id in ["Thief", "Shop", "Victim"] {
        for command in ["funds", "funds --back", "trace"] {
            let command = format!("{command} t.csv {id}");
            assert_eq!(negative.run(&command), swapped.run(&command), "{command}");
        }
    }
    for sandbox in [negative, swapped] {
        sandbox.run("cases t.csv --new Theft Thief");
        sandbox.run("cases t.csv --case 1 --victims-of Thief");
        sandbox.run("report t.csv --case 1 --out case.html");
        let sentences = ["2 accounts paid in 1,100, in 2 transfers", "The most, 700, came from Victim"];
        assert_has(&sandbox.read("case.html"), &sentences);
    }
}

#[test]
fn a_cycle_is_found_with_a_leg_that_is_written_as_a_negative_amount() {
    let sandbox = Sandbox::new();
    let usual = |row: usize| {
        let time = format!("2025-01-{:02} {:02}:00", 1 + row % 28, row % 24);
        format!("u{row},{time},c{},m{},{},success\n", row % 97, row % 13, 5 + row * 37 % 200)
    };
    let cycle = "z0,2025-02-01 10:00,P,Q,9500,success\nz1,2025-02-01 11:00,R,Q,-9400,success\n\
        z2,2025-02-01 12:00,R,P,9300,success\n";
    sandbox.write("t.csv", HEADER.to_owned() + &(0..1500).map(usual).collect::<String>() + cycle);
    assert_has(&sandbox.run("patterns t.csv --direction as-written --with P"), &["cycle", "28,200"]);
}

#[test]
fn an_amount_without_a_rate_is_in_no_sum_and_its_alert_says_what_it_was() {
    let sandbox = Sandbox::new();
    let euros: String =
        (1..=9).map(|day| format!("e{day},2025-03-0{day} 09:00,A{day},Shop,800,EUR,{}\n", day % 2)).collect();
    let others = "y1,2025-03-10 10:00,B,Sushi,15000,JPY,\ny2,2025-03-10 11:00,C,Sushi,15000,JPY,\n\
        paris,2025-03-10 12:00,D,Sushi,20,EUR,\nlondon,2025-03-10 13:00,E,Sushi,800,GBP,\n";
    sandbox.write("t.csv", format!("id,time,sender,receiver,amount,currency,is_fraud\n{euros}{others}"));
    assert_eq!(passing(&sandbox, "sum(received in 7d) > 25000"), [""; 0]);
    assert_eq!(passing(&sandbox, "sum(received in 7d) = 20"), ["london", "paris"]);
    assert_eq!(passing(&sandbox, "sum(received where currency = JPY) = 30000"), ["london", "paris", "y2"]);
    assert_eq!(passing(&sandbox, "count(received in 1d) = 4"), ["london"]);

    sandbox.run("rules t.csv --add sushi 'receiver ~ Sushi'");
    let lines = sandbox.run("watch t.csv --once");
    let alerts: Vec<Value> = lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let money = |id: &str| {
        let alert = alerts.iter().find(|alert| alert["id"] == id).unwrap();
        format!("{} {} {}", alert["amount"], alert["currency"], alert["at_stake"])
    };
    assert_eq!(money("london"), r#"800 "GBP" null"#);
    assert_eq!(money("paris"), r#"20 "EUR" 20"#);
}
