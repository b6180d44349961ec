//! Lists and rules.

use crate::cards::Cards;
use crate::support::{Sandbox, assert_has, rows};

const ADDRESS: &str = "0x52908400098527886e0f7030069857d2e4169ee7";

fn wallets() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(
        "d/transfers.csv",
        format!("from,to,amount,time\n{ADDRESS},mule,30,1\nshop,mule,10,2\nmule,us,40,3\n"),
    );
    sandbox.write("d/labels.csv", "id,label\nshop,0\n");
    sandbox
}

#[test]
fn lists_are_read_as_published_even_from_the_datas_folder() {
    let sandbox = wallets();
    let mixed_case = ADDRESS.replace('e', "E");
    let blanks = "-0- ,".repeat(8);
    for (file, content, name) in [
        (
            "a.tagpack.yaml",
            format!("creator: Us\nlabel: Evil Corp\ntags:\n- address: '{mixed_case}'\n- address: other\n"),
            "Evil Corp",
        ),
        (
            "sdn.csv",
            format!(
                "1,\"EVIL, Inc\",-0- ,{blanks}\"Digital Currency Address - ETH {mixed_case}; alt. Digital Currency Address - ETH 0x52\"\r\n\x1a"
            ),
            "EVIL, Inc",
        ),
        (
            "darklist.json",
            format!("[{{\"address\":\"{mixed_case}\",\"comment\":\"Fake site\"}}]"),
            "Fake site",
        ),
        ("targets.simple.csv", format!("id,name,identifiers\nx-1,Evil,other;{ADDRESS}\n"), "Evil"),
        ("sanctioned.txt", format!("\u{feff}# From the regulator\r\n{mixed_case}\r\n\r\nother\r\n"), ""),
    ] {
        sandbox.write(&format!("d/{file}"), content);
        sandbox.run(&format!("lists d --add d/{file} --as risk --name ours"));
        let hits = rows(&sandbox.run("flagged d --where 'list ~ ours' --columns id,listed_as,raised_by"));
        assert_eq!(
            (hits.len(), hits[0]["id"].as_str(), hits[0]["listed_as"].as_str()),
            (1, ADDRESS, name),
            "{file}"
        );
        assert_has(&hits[0]["raised_by"], &["list ours"]);
        assert_eq!(rows(&sandbox.run("flagged d --all")).len(), 4);
    }
}

#[test]
fn a_risk_hit_leads_the_queue_counts_in_exposure_and_stays_cleared() {
    let sandbox = wallets();
    sandbox.write("scores.csv", format!("id,score\n{ADDRESS},0.01\nmule,0.99\nshop,0\nus,0\n"));
    sandbox.write("risks.txt", ADDRESS);
    sandbox.run("lists d --add risks.txt --as risk");
    let open = || sandbox.run("flagged d --scores scores.csv --columns id");
    assert_eq!(open(), format!("id\n{ADDRESS}\nmule\n"));
    assert_has(&sandbox.run("trace d us"), &["75% indirect"]);
    assert_eq!(
        rows(&sandbox.run(&format!("flagged d --all --where 'id = {ADDRESS}' --columns label")))[0]["label"],
        "unknown"
    );

    sandbox.run(&format!("verdict d {ADDRESS} clear"));
    sandbox.write("risks.txt", format!("{ADDRESS}\nus\n"));
    sandbox.run("lists d --add risks.txt --as risk");
    assert_eq!(open(), "id\nus\nmule\n");
    sandbox.run("lists d --remove risks");
    assert_eq!(open(), "id\nmule\n");
    assert_has(&sandbox.fail("lists d --remove risks"), &["risks"]);
}

#[test]
fn a_rule_counts_over_a_partys_window() {
    let sandbox = Sandbox::new();
    let deposit = |(row, (day, to, amount)): (usize, &(u32, &str, u32))| {
        format!("t{row},2024-03-{day:02} 12:00,cash{row},{to},{amount},{}\n", u8::from(*to == "fast"))
    };
    let deposits = [
        (1, "fast", 9500),
        (1, "slow", 9500),
        (3, "fast", 200),
        (4, "fast", 9100),
        (6, "slow", 9600),
        (7, "fast", 9999),
        (12, "slow", 9700),
        (20, "fast", 9500),
    ];
    sandbox.write(
        "t.csv",
        format!(
            "id,time,from,to,amount,label\n{}",
            deposits.iter().enumerate().map(deposit).collect::<String>()
        ),
    );
    let rule = "'count(received in 7d where amount >= 9000 and amount < 10000) >= 3'";
    // Of the five frauds, the last is younger than the label delay.
    let replay = sandbox.json(&format!("rules t.csv --test {rule}"));
    assert_eq!(
        (&replay["alerts"], &replay["precision"], &replay["recall"]),
        (&1.into(), &1.0.into(), &0.25.into())
    );
    assert!(rows(&sandbox.run("rules t.csv")).is_empty());
    sandbox.run(&format!("rules t.csv --add smurfing {rule}"));
    assert_eq!(sandbox.run("flagged t.csv --known --where 'raised_by ~ smurfing' --columns id"), "id\nt5\n");
    assert_eq!(
        sandbox.run("flagged t.csv --all --where 'sum(received in 7d) > 28000' --columns id"),
        "id\nt5\n"
    );
    assert!(!sandbox.output("rules t.csv --add bad 'amont > 3'").status.success());
}

#[test]
fn a_rule_raises_alerts_on_arrival_and_says_so() {
    let cards = Cards::trained("trees");
    cards.sandbox.run("rules cards --add odd 'amount = 12.34 and sender = C1'");
    cards.sandbox.run("watch cards --once");
    cards.sandbox.append(crate::cards::FILE, "late,2025-03-30 00:00:00,C1,S1,12.34,\n");
    assert_has(&cards.sandbox.run("watch cards --once"), &["\"late\"", "rule odd"]);
}

#[test]
fn a_bank_ledger_is_screened_in_every_currency_and_by_printed_ibans() {
    let sandbox = Sandbox::new();
    let euros: String = (0..9).map(|row| format!("a{row},Ann,b{row},10,EUR,2024-03-01\n")).collect();
    let dollars: String =
        (1..4).map(|day| format!("cash,Till,DE89370400440532013000,9{day}00,USD,2024-03-0{day}\n")).collect();
    sandbox.write("t.csv", format!("from,sender_name,to,amount,currency,time\n{euros}{dollars}"));
    let alerts = |rule: &str, flags: &str| {
        sandbox.json(&format!("rules t.csv --test '{rule}' {flags}"))["alerts"].clone()
    };
    assert_eq!(alerts("count(received in 7d where currency = USD and amount >= 9000) >= 3", ""), 1);
    assert_eq!(alerts("sum(received where currency = USD) > 27000", ""), 1);
    assert_eq!(alerts("count(received where written_amount >= 9000) >= 3", "--rates EUR=1,USD=0.5"), 1);
    assert_has(
        &String::from_utf8(sandbox.output("rules t.csv --test 'amount > 5'").stderr).unwrap(),
        &["count(sent where amount"],
    );

    sandbox.write("risks.txt", "de89 3704 0044 0532 0130 00\n");
    assert_eq!(rows(&sandbox.run("lists t.csv --add risks.txt --as risk"))[0]["hits"], "1");
    assert_has(&sandbox.fail("lists t.csv --add risks.txt --as service"), &["other kind"]);
    sandbox.run("cases t.csv --new Cash DE89370400440532013000");
    sandbox.run("report t.csv --case 1 --out case.html");
    assert_has(&sandbox.read("case.html"), &["Till"]);
}
