//! A case's report is about the money in question.

use crate::explorer::driver::Driver;
use crate::explorer::driver::actions::*;
use crate::support::{Sandbox, assert_has, copy_folder, project, rows};

fn casework(name: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    copy_folder(&project("tests/fixtures/casework").join(name).join("."), &sandbox.path(""));
    sandbox
}

fn report(sandbox: &Sandbox, flags: &str) -> String {
    sandbox.run(&format!("report t.csv --case 1 --out r.html {flags}"));
    sandbox.read("r.html")
}

#[track_caller]
fn assert_lacks(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(!text.contains(part), "{part:?} is in:\n{text}"));
}

/// Two wallets of one thief, of which the first also pays the second.
fn hack() -> Sandbox {
    let sandbox = Sandbox::new();
    let transfers = "id,time,from,from_label,to,to_label,amount\n\
        t1,2025-01-01,0xa1,Hack 1,0xa2,Hack 2,100\n\
        t2,2025-01-02,0xa2,Hack 2,0xb1,,300\n\
        t3,2025-01-03,0xb1,,0xc1,Binance 14,120\n\
        t4,2025-01-04,0xb1,,0xc2,Binance_Deposit_0x77,80\n\
        t5,2025-01-05,0xb1,,0xd1,Tornado.Cash: Router,60\n\
        t6,2025-02-06,0xb1,,0xe1,THORChain_vault_99,50\n\
        t7,2025-02-07,0xd1,Tornado.Cash: Router,0xf1,,60\n\
        t8,2025-03-01,0xa1,Hack 1,0xf2,,7\n";
    sandbox.write("t.csv", transfers);
    sandbox
}

fn holders(sandbox: &Sandbox, arguments: &str) -> String {
    let all = rows(&sandbox.run(&format!("funds t.csv {arguments} --by-service")));
    Vec::from_iter(all.iter().map(|row| format!("{} {}", row["holder"], row["amount"]))).join(", ")
}

#[test]
fn a_traced_theft_is_summed_up_without_the_mules_wage_and_rent() {
    let sandbox = casework("case-total");
    sandbox.run("lists t.csv --add s.txt --as service");
    sandbox.run("cases t.csv --new Theft Thief Mule --trace Thief");
    let page = report(&sandbox, "");
    assert_has(&page, &["<th>Total</th><td class=\"text\">100<", "100, or 100%, reached 1 service"]);
    assert_has(&page, &["Thief\nMule", "2025-01-01 to 2025-01-03"]);
    assert_lacks(&page, &["5,100", "5,000", "Landlord", "Employer"]);
    assert_eq!(sandbox.run("funds t.csv --case 1"), sandbox.run("funds t.csv Thief"));
}

#[test]
fn routes_merge_in_the_flow_and_its_links_have_dates() {
    let sandbox = casework("flow-tree");
    sandbox.run("cases t.csv --new T Thief");
    let page = report(&sandbox, "");
    let flow = page.split("<svg").nth(1).unwrap().split("</svg>").next().unwrap();
    assert_eq!(flow.matches("<title>Hub<").count(), 1);
    assert_has(
        flow,
        &["2025-01-02<", "2025-01-20<", "2025-01-03 to 01-21", "85 starts here", "85 ends here"],
    );
}

#[test]
fn nobody_is_advised_to_freeze_money_at_a_sanctioned_service() {
    let sandbox = casework("mixer-freeze");
    sandbox.run("lists t.csv --add l.txt --as service --name services");
    sandbox.run("lists t.csv --add l.txt --as risk --name sanctions");
    sandbox.run("cases t.csv --new T Thief");
    let page = report(&sandbox, "");
    assert_has(&page, &["100 went to Mixer, which is on the list sanctions"]);
    assert_lacks(&(page + &report(&sandbox, "--for Mixer")), &["freeze", "may be frozen"]);
    sandbox.run("cases t.csv --case 1 --narrative 'It is gone.'");
    assert_has(&report(&sandbox, ""), &["Mixer is on the list sanctions"]);
}

#[test]
fn a_risk_on_the_route_is_said_even_if_only_a_name_matches() {
    let sandbox = Sandbox::new();
    let transfers = "time,from,to,to_name,amount\n2025-01-01,Thief,DE1,Acme Trading Ltd,5\n2025-01-02,DE1,DE2,Ann Lee,5\n";
    sandbox.write("t.csv", transfers);
    sandbox.write("sanctions.csv", "name\nACME TRADING LIMITED\n");
    sandbox.run("lists t.csv --add sanctions.csv --as risk");
    sandbox.run("cases t.csv --new T --trace Thief");
    assert_has(&report(&sandbox, ""), &["(DE1) is named like ACME TRADING LIMITED on the list sanctions"]);
}

#[test]
fn a_finding_brings_its_known_fraud_and_names_whom_it_leaves_out() {
    let sandbox = casework("finding-drops-collector");
    let told = String::from_utf8(sandbox.output("cases t.csv --new SG --finding 1").stderr).unwrap();
    assert_has(&told, &["leaves out 1 account that dealt with many others: Collector"]);
    assert_has(&report(&sandbox, ""), &["are not in the case: Collector"]);

    sandbox.run("verdict t.csv Collector fraud");
    let case = sandbox.json("cases t.csv --new Again --finding 1");
    assert!(case["items"].as_array().unwrap().iter().any(|item| item["id"] == "Collector"));

    // The money makes two hops, and counts once.
    let moved = sandbox.json("patterns t.csv")[0]["amount"].as_f64().unwrap();
    let total = sandbox.json("funds t.csv --case 2")["funds"][0]["total"].as_f64().unwrap();
    assert!((0.5..0.53).contains(&(total / moved)), "{total} of {moved}");
}

#[test]
fn a_standing_order_is_no_structuring() {
    let sandbox = casework("standing-order");
    assert!(rows(&sandbox.run("patterns t.csv --kind structuring --with Payer")).is_empty());

    let uneven = sandbox.read("t.csv").replace("02-11 00:00:00,Payer", "02-10 03:00:00,Payer");
    sandbox.write("u.csv", uneven.replace("02-14 00:00:00,Payer", "02-13 05:00:00,Payer"));
    assert_eq!(rows(&sandbox.run("patterns u.csv --kind structuring --with Payer")).len(), 1);
}

#[test]
fn reporting_limits_and_kinds_that_are_turned_off_are_kept() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", super::patterns::ledger());
    let structuring = |flags: &str| sandbox.run(&format!("patterns t.csv --kind structuring --json {flags}"));
    assert_lacks(&structuring("--reporting-limits 2000,3000"), &["smurf"]);
    assert_lacks(&structuring(""), &["smurf"]);
    assert_has(&structuring("--reporting-limits 9950"), &["smurf", "just under 9,950"]);
    assert_has(&sandbox.fail("patterns t.csv --reporting-limits 10,000"), &["\"000\" is no limit"]);

    let raised = || sandbox.run("flagged t.csv --columns id,raised_by");
    assert_has(&raised(), &["pattern structuring"]);
    assert_eq!(structuring("--turn-off structuring,cycle").trim(), "[]");
    assert_lacks(&raised(), &["pattern structuring", "pattern cycle"]);
    assert_has(&structuring("--turn-on structuring --reporting-limits none"), &["just under 10,000"]);

    let mut driver = Driver::on(&sandbox, "t.csv");
    assert_has(&act!(driver, Show(View::Patterns)), &["1 kind off"]);
    act!(driver, SetLimits, "3000", Open);
    assert_lacks(&structuring(""), &["smurf"]);
    assert_has(&act!(driver, Right, ToggleKind), &["Turn fan-in off"]);
    act!(driver, Open);
    assert!(rows(&sandbox.run("patterns t.csv --kind fan-in")).is_empty());
}

#[test]
fn several_sources_count_their_money_once_and_wallets_are_totalled_by_service() {
    let sandbox = hack();
    sandbox.write("ids.txt", "0xa1\n0xa2\n0xnone\n");
    for sources in ["0xa1 0xa2", "'hack *'", "@ids.txt"] {
        assert_eq!(holders(&sandbox, sources), "Binance 200, Tornado Cash 60, THORChain 40, 0xf2 7");
    }
    assert_eq!(holders(&sandbox, "'hack *' --until 2025-01"), "Binance 200, Tornado Cash 60, 0xb1 40");
    assert_eq!(holders(&sandbox, "'hack *' --since 2025-03-01"), "0xf2 7");
    assert_eq!(holders(&sandbox, "0xb1 0xc1 --back"), "0xa2 200, 0xa1 100");
    assert_eq!(holders(&sandbox, "0xc1 --back --since 2025-01-03"), "0xb1 120");
    assert_has(&sandbox.fail("funds t.csv 'Nobody*'"), &["no account has that name"]);
    assert_has(&sandbox.fail("funds t.csv 0xa1 --since soon"), &["--since", "a date such as"]);
    assert_has(&sandbox.fail("funds t.csv 0xa1 --since 2025-02 --until 2025-01"), &["ends before"]);
}

#[test]
fn a_case_has_a_period_and_a_narrative_that_can_be_edited() {
    let sandbox = hack();
    sandbox.run("cases t.csv --new Hack --trace 'Hack *' --until 2025-02");
    assert_eq!(holders(&sandbox, "--case 1"), "Binance 200, Tornado Cash 60, THORChain 40");
    let drafted = ["2 accounts sent 300", "went into 1 mixer, where nothing can be frozen", "by 1 bridge"];
    assert_has(&report(&sandbox, ""), &[&drafted[..], &[">t6<", "of 50", "to 2025-02-28"]].concat());

    let mut edit = sandbox.command("cases t.csv --case 1 --edit-narrative");
    assert!(edit.env("EDITOR", "/bin/sed -i s/concerns/regards/").status().unwrap().success());
    assert_has(&report(&sandbox, ""), &["This case regards", "sent 300", ") wrote this"]);
    sandbox.run("cases t.csv --case 1 --until none");
    assert_has(&report(&sandbox, ""), &["has changed since", "<th>Total</th><td class=\"text\">307<"]);
    sandbox.run("cases t.csv --case 1 --narrative ''");
    assert_has(&report(&sandbox, ""), &["This case concerns", "sent 307"]);
}

#[test]
fn an_exchange_gets_its_own_deposits_and_nothing_else() {
    let sandbox = hack();
    sandbox.run("cases t.csv --new Hack --trace 'Hack *' --note Secret");
    let page = report(&sandbox, "--for binance");
    assert_has(&page, &["200, in 2 deposits to 2 accounts", ">t3<", ">0xa1 → 0xa2 → 0xb1<", ">0xa2 → 0xb1<"]);
    assert_lacks(&page, &["Secret", "Tornado", ">t5<"]);
    assert_has(&report(&sandbox, "--for 0xd1"), &["Tornado Cash is a mixer"]);
    let refusal = sandbox.fail("report t.csv --case 1 --for Kraken --out k.html");
    assert_has(&refusal, &["it reached Binance, Tornado Cash and THORChain"]);
    assert!(!sandbox.path("k.html").exists());
}

#[test]
fn by_keyboard_from_several_sources_to_an_exchanges_pages() {
    let sandbox = hack();
    let mut driver = Driver::on(&sandbox, "t.csv");
    assert_has(
        &act!(driver, GoTo, "0xa1", Open, FollowFunds, AddSources, "Hack 2", Open),
        &["307 from 2 sources", "2 wallets", "mixer"],
    );
    assert_has(&act!(driver, ChoosePeriod, "to 2025-01", Open), &["300 from 2 sources", "to 2025-01-31"]);
    assert_has(&act!(driver, NextPane, Open), &["└ Binance 14"]);
    assert_has(
        &act!(driver, AddToCase, "Hack", Open, Show(View::Cases)),
        &["to 2025-01-31", "drafted from the facts", "sent 300"],
    );
    act!(driver, ReportForService, Open, ClearLine, sandbox.path("b.html"), Open);
    assert_has(&sandbox.read("b.html"), &["For Binance", "200, in 2 deposits"]);
}

#[test]
fn a_report_holds_no_byte_that_a_terminal_would_obey() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "t.csv",
        "id,time,sender,receiver,amount\na,2025-01-01,\x1b]0;TITLE\x07A,B,5\nb,2025-01-02,B,C,5\n",
    );
    sandbox.run("report t.csv B --out row.html");
    sandbox.run("cases t.csv --new 'Red\x1b[31m' B --note 'One\ttwo\nthree'");
    let pages = report(&sandbox, "") + &sandbox.read("row.html");
    assert_has(&pages, &["TITLE", "One\ttwo\nthree"]);
    assert_lacks(&pages, &["\x1b", "\x07"]);
}

#[test]
fn only_those_who_paid_within_the_cases_period_become_its_victims() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", "date,from,to,amount\n2025-01-05,early,mule,10\n2025-03-05,late,mule,20\n");
    sandbox.run("cases t.csv --new Scam mule --since 2025-03");
    sandbox.run("cases t.csv --case 1 --victims-of mule");
    let log = sandbox.run("log t.csv --only case");
    assert_has(&log, &["victim late"]);
    assert_lacks(&log, &["early"]);
}
