//! Devices, cards and mailboxes in rules, lists, rings, the search and `txlens entities`.

use std::collections::{BTreeMap, BTreeSet};

use txlens::internals::investigate::filter;
use txlens::internals::progress::Progress;
use txlens::internals::read::ReadOptions;
use txlens::internals::session::LiveSession;

use crate::explorer::driver::Driver;
use crate::explorer::driver::actions::*;
use crate::support::{Sandbox, assert_has, rows};

/// No word here says what `k1` (a device), `k2` (a mail address), `k3` (an IP address) or `k4` (a code) holds.
const HEADER: &str =
    "payment_id,created_at,customer_id,merchant_id,amount,status,k1,k2,k3,k4,land,is_fraud\n";
const CARRIER: &str = "10.9.9.9";

fn time(minute: usize) -> String {
    format!("2026-01-{:02} {:02}:{:02}:00", 1 + minute / 1440, minute / 60 % 24, minute % 60)
}

/// A payment by one of 200 ordinary customers, each with things of its own. Every fourth comes through the carrier.
fn ordinary(row: usize) -> String {
    let customer = row * 7 % 200;
    let address = if row.is_multiple_of(4) { CARRIER.to_owned() } else { format!("10.1.{customer}.5") };
    format!(
        "p{row},{},c{customer},m{},{},captured,dev_{customer:03},u{customer}@mail.example,{address},{},{},{}\n",
        time(row * 20),
        row % 9,
        10 + row % 50,
        5000 + customer,
        ["DE", "FR", "NL"][customer % 3],
        u8::from(row % 40 == 1),
    )
}

/// A payment to `m3` through the carrier, without a label.
pub fn suspect(id: &str, minute: usize, status: &str, device: &str, mail: &str) -> String {
    format!("{id},{},x{id},m3,100,{status},{device},{mail},{CARRIER},,NG,\n", time(minute))
}

/// The gang `a` shares a device, the gang `b` a mailbox, and `z` only the shop and the carrier.
pub fn shop() -> Sandbox {
    let sandbox = Sandbox::new();
    let mut text = HEADER.to_owned() + &String::from_iter((0..600).map(ordinary));
    for n in 0..4 {
        let status = if n < 2 { "declined" } else { "captured" };
        text += &suspect(&format!("a{n}"), 12_000 + 5 * n, status, "dev_gang", &format!("a{n}@mail.example"));
        text += &suspect(
            &format!("b{n}"),
            12_001 + 5 * n,
            "captured",
            &format!("dev_b{n}"),
            &format!("Bo+{n}@temp.example"),
        );
    }
    text += &suspect("z", 12_030, "captured", "", "z@mail.example");
    sandbox.write("t.csv", &text);
    let score = |row: &BTreeMap<String, String>| {
        format!("{},{}\n", row["payment_id"], if row["is_fraud"].is_empty() { 0.9 } else { 0.1 })
    };
    sandbox.write("scores.csv", format!("id,score\n{}", String::from_iter(rows(&text).iter().map(score))));
    sandbox
}

fn passing(sandbox: &Sandbox, filter: &str) -> String {
    let listed = rows(&sandbox.run(&format!("flagged t.csv --all --where '{filter}' --columns id")));
    Vec::from_iter(BTreeSet::from_iter(listed.iter().map(|row| row["id"].as_str()))).join(" ")
}

fn mistake(sandbox: &Sandbox, filter: &str) -> String {
    let output = sandbox.output(&format!("flagged t.csv --all --where '{filter}'"));
    assert_eq!(output.status.code(), Some(2), "{filter}");
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn windows_go_over_any_entity_and_count_declines_but_do_not_sum_them() {
    let sandbox = shop();
    for (filter, expected) in [
        ("distinct(sender, same k1 in 1d) >= 3", "a2 a3"),
        ("distinct(customer_id,same k2_mailbox in 10m) = 2", "b1 b2 b3"),
        ("count(same k1 in 1h) >= 3", "a2 a3"),
        ("count(same k1 in 1h where status = declined) >= 2", "a1 a2 a3"),
        ("sum(same k1 in 1h) > 100", "a3"),
        ("distinct(k1, same k3+land in 1h) >= 5", "b3 z"),
        // A transfer without a device is in no device's window.
        ("land = NG and not count(same k1) >= 0", "z"),
    ] {
        assert_eq!(passing(&sandbox, filter), expected, "{filter}");
    }
    assert_has(&mistake(&sandbox, "count(same k2_mailbx) > 1"), &["did you mean k2_mailbox?"]);
    assert_has(&mistake(&sandbox, "distinct(sender same k1) > 1"), &["a comma is expected"]);
    assert_has(&mistake(&sandbox, "count(same k1 in 5) > 1"), &["a span such as"]);
}

#[test]
fn a_filter_takes_several_values_and_derived_columns() {
    let sandbox = shop();
    assert_eq!(passing(&sandbox, "k1 in (dev_b1,\"dev_b2\", unseen)"), "b1 b2");
    assert_eq!(passing(&sandbox, "land not in (de, FR, NL) and k2_domain != temp.example"), "a0 a1 a2 a3 z");
    assert_eq!(passing(&sandbox, "k2_mailbox = bo+9@temp.example and amount in (5,100)"), "b0 b1 b2 b3");
    assert_eq!(passing(&sandbox, "k3_subnet = 10.1.7.0/24 and amount < 1,000"), "p1 p201 p401");
    assert_has(&mistake(&sandbox, "land in (XX, YY)"), &["no row has the land \"XX\", nor any"]);
    assert_has(&mistake(&sandbox, "land in (DE FR)"), &["a comma or `)`"]);

    let investigation = sandbox.investigation("t.csv");
    let offered = |text: &str| filter::completions(text, &investigation).1;
    assert_eq!(offered("k2_d"), ["k2_domain"]);
    assert_eq!(offered("count(same k2_m"), ["k2_mailbox"]);
    assert_eq!(offered("distinct(sender,sa"), ["same"]);
}

/// Rows arrive one by one, and then one comes late.
#[test]
fn rules_and_lists_that_are_followed_raise_what_a_fresh_reading_does() {
    let sandbox = shop();
    sandbox.run("rules t.csv --add crowd 'distinct(sender, same k1 in 30m) >= 2 and sum(same k3 in 1d) > 0'");
    sandbox.write("bad.txt", "dev_never_seen7\n");
    sandbox.run("lists t.csv --add bad.txt --as risk");
    let mut live =
        LiveSession::new(sandbox.investigation_with("t.csv", ReadOptions::default().followed(true)));
    let causes = |investigation: &txlens::internals::investigate::Investigation| {
        let is_own = |(_, text): &(String, String)| text.contains("rule") || text.contains("list");
        let of = |node| {
            (investigation.data().id(node).to_owned(), investigation.raised_by(node).text().to_owned())
        };
        BTreeMap::from_iter(investigation.signals.raised().map(of).filter(is_own))
    };
    let arrivals = [
        ("n1", 13_000, "dev_never_seen7"),
        ("n2", 13_040, "dev_never_seen7"),
        ("late", 13_020, "dev_never_seen7"),
    ];
    for (id, minute, device) in arrivals {
        sandbox.append("t.csv", &suspect(id, minute, "captured", device, "n@mail.example"));
        let followed = causes(&live.poll(&Progress::hidden()).unwrap().unwrap().investigation);
        assert_has(&followed[id], &["list bad (k1)"]);
        assert_eq!(followed.get("n2").is_some_and(|text| text.contains("rule crowd")), id == "late");
        assert_eq!(followed, causes(&sandbox.investigation("t.csv")));
    }
}

#[test]
fn a_rules_precision_leaves_out_young_frauds_with_their_young_siblings() {
    let sandbox = Sandbox::new();
    let payment = |row: usize| format!("p{row},{},c{row},m{},600\n", time(row * 144), row % 7);
    sandbox.write(
        "t.csv",
        format!(
            "payment_id,created_at,customer_id,merchant_id,amount\n{}",
            String::from_iter((0..300).map(payment))
        ),
    );
    let chargeback = |day: usize| format!("p{},{}\n", 10 * day, time(day * 1440 + 60));
    sandbox.write(
        "back.csv",
        format!("payment_id,chargeback_date\n{}", String::from_iter((0..30).map(chargeback))),
    );
    let replay = sandbox
        .json("rules t.csv --labels back.csv --unlabelled honest --label-delay 20d --test 'amount > 500'");
    assert_eq!(
        (&replay["labelled"], &replay["young"], &replay["precision"]),
        (&100.into(), &200.into(), &0.1.into())
    );
}

pub fn rings(sandbox: &Sandbox) -> BTreeSet<String> {
    let mut members: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    let command = "flagged t.csv --scores scores.csv --threshold 0.5 --columns id,ring";
    for row in rows(&sandbox.run(command)).into_iter().filter(|row| !row["ring"].is_empty()) {
        members.entry(row["ring"].clone()).or_default().insert(row["id"].clone());
    }
    members.into_values().map(|ring| Vec::from_iter(ring).join(" ")).collect()
}

#[test]
fn rings_follow_devices_and_mailboxes_but_no_shop_carrier_or_category() {
    let sandbox = shop();
    assert_eq!(rings(&sandbox), ["a0 a1 a2 a3", "b0 b1 b2 b3"].map(String::from).into());
    sandbox.write("ours.txt", "dev_gang\n");
    sandbox.run("lists t.csv --add ours.txt --as service");
    assert_eq!(rings(&sandbox), ["b0 b1 b2 b3".to_owned()].into());
}

#[test]
fn a_ring_is_found_where_no_customer_comes_back() {
    let sandbox = Sandbox::new();
    let once = |row: usize| {
        format!("p{row},{},c{row},m{},20,dev_{row},{}\n", time(row * 10), row % 9, u8::from(row % 40 == 1))
    };
    let gang = |row: usize| format!("g{row},{},x{row},m{row},20,dev_x1,\n", time(20_000 + row));
    let payments = String::from_iter((0..1000).map(once).chain((0..3).map(gang)));
    sandbox.write(
        "t.csv",
        format!("payment_id,created_at,customer_id,merchant_id,amount,k1,is_fraud\n{payments}"),
    );
    sandbox.write("scores.csv", "id,score\ng0,0.9\ng1,0.9\ng2,0.9\np5,0.1\n");
    assert_eq!(rings(&sandbox), ["g0 g1 g2".to_owned()].into());
}

#[test]
fn rings_follow_money_through_a_mule_but_not_through_a_busy_account() {
    let sandbox = Sandbox::new();
    let mut transfers = Vec::from_iter(
        (0..400).map(|row| (format!("p{row}"), format!("u{row}"), format!("shop{}", row % 20))),
    );
    let flagged = [
        ("in1", "ann", "mule"),
        ("in2", "bob", "mule"),
        ("out", "mule", "boss"),
        ("s1", "cy", "shop1"),
        ("s2", "di", "shop1"),
    ];
    transfers.extend(flagged.map(|(id, from, to)| (id.to_owned(), from.to_owned(), to.to_owned())));
    let (mut ledger, mut scores) = ("id,time,from,to,amount,label\n".to_owned(), "id,score\n".to_owned());
    for (row, (id, from, to)) in transfers.iter().enumerate() {
        let label = if row < 400 { u8::from(row % 50 == 7).to_string() } else { String::new() };
        ledger += &format!("{id},{},{from},{to},{},{label}\n", time(row * 100), 20 + row % 13);
        scores += &format!("{id},{}\n", if row < 400 { 0.1 } else { 0.9 });
    }
    sandbox.write("t.csv", ledger);
    sandbox.write("scores.csv", scores);
    assert_eq!(rings(&sandbox), ["in1 in2 out".to_owned()].into());
}

#[test]
fn a_list_raises_the_transfers_that_name_its_entities_and_none_by_chance() {
    let sandbox = shop();
    let add = |content: &str, flags: &str| {
        sandbox.write("bad.txt", content);
        let output = sandbox.output(&format!("lists t.csv --add bad.txt --as risk {flags}"));
        let raised =
            rows(&sandbox.run("flagged t.csv --all --where 'raised_by = bad' --columns id,raised_by"));
        let shown = |row: &BTreeMap<String, String>| {
            let cause = row["raised_by"].split("; ").find(|cause| cause.starts_with("list")).unwrap();
            format!("{} {cause}", row["id"])
        };
        (BTreeSet::from_iter(raised.iter().map(shown)), String::from_utf8(output.stderr).unwrap())
    };
    let expected = |ids: &str, column: &str| {
        BTreeSet::from_iter(ids.split(' ').map(|id| format!("{id} list bad ({column})")))
    };
    assert_eq!(add("dev_gang\n", "").0, expected("a0 a1 a2 a3", "k1"));
    assert_eq!(add("BO@temp.example\n", "").0.len(), 4);
    assert_eq!(add("Temp.example\n", "").0, expected("b0 b1 b2 b3", "k2_domain"));
    assert_eq!(add("10.1.7.0/24\n", "").0, expected("p1 p201 p401", "k3_subnet"));
    assert_eq!(rows(&sandbox.run("lists t.csv"))[0]["hits"], "1");

    let (raised, said) = add("5007\n5014\nNG\ncaptured\n10.1.0.0/16\n", "");
    assert!(raised.is_empty(), "{raised:?}");
    assert_has(&said, &["The column k4 has 2 of them", "--of k4", "Ranges such as 10.1.0.0/16"]);
    assert_eq!(add("5007\nc1\n", "--of k4").0, expected("p1 p201 p401", "k4"));
    assert_eq!(add("k4\n5007\n", "").0, expected("p1 p201 p401", "k4"));
    assert_has(&sandbox.fail("lists t.csv --add bad.txt --as risk --of k9"), &["--of \"k9\""]);
}

#[test]
fn where_accounts_are_scored_those_that_used_an_entity_are_meant() {
    let sandbox = shop();
    sandbox.write("bad.txt", "dev_b2\n");
    sandbox.run("lists t.csv --rows accounts --add bad.txt --as risk");
    assert_eq!(passing(&sandbox, "list = bad"), "xb2");
    assert_eq!(passing(&sandbox, "distinct(sender, same k1) >= 4"), "xa3");
    assert_eq!(passing(&sandbox, "count(sent where k2_domain in (temp.example)) >= 1").split(' ').count(), 4);
}

#[test]
fn the_command_lists_the_kinds_and_shows_one_entity() {
    let sandbox = shop();
    let kinds = rows(&sandbox.run("entities t.csv"));
    let about = |kind: &str| {
        let row = kinds.iter().find(|row| row["kind"] == kind).unwrap();
        ["values", "filled", "shared", "most_senders", "role"].map(|column| row[column].as_str()).join(" ")
    };
    assert_eq!(about("k1"), "205 0.998 1 4 personal");
    assert_eq!(about("land"), "4 1.000 4 67 category");
    assert_has(&sandbox.run("info t.csv"), &["k1, k2, k2_mailbox, k3, k4; `txlens entities`"]);

    let mailbox = sandbox.json("entities t.csv bo@temp.example");
    assert_eq!((&mailbox["kind"], mailbox["transfers"].as_array().unwrap().len()), (&"k2_mailbox".into(), 4));
    assert_has(
        &sandbox.run("entities t.csv dev_gang"),
        &["k1 dev_gang: 4 transfers, 2 of them failed", "xa0 (1)", "a3 "],
    );
    assert_has(&sandbox.fail("entities t.csv nobody"), &["no transfer of", "\"nobody\""]);
    sandbox.append("t.csv", &suspect("twin", 13_000, "captured", "5007", "t@mail.example"));
    assert_has(&sandbox.fail("entities t.csv 5007"), &["k1=5007, k4=5007"]);
    assert_eq!(sandbox.json("entities t.csv k4=5007")["shares"][0]["values"][0]["value"], "c7");
}

#[test]
fn the_search_opens_an_entity_from_which_one_goes_on_and_back() {
    let sandbox = shop();
    let mut driver = Driver::with_scores(&sandbox, "t.csv", "scores.csv");
    assert_has(&act!(driver, GoTo, "bo@te"), &["k2_mailbox", "bo@temp.example", "4 transfers"]);
    let sheet = ["╭ k2 mailbox bo@temp.example ", "Used by 4 ", "4 open alerts", "400 in 4 ", "dev_b3"];
    assert_has(&act!(driver, Open), &sheet);
    // Its four payments lie within a quarter of an hour.
    assert_has(&driver.settle(), &["2026-01-09 08:01", "┴08:10", "2026-01-09 08:16"]);
    assert_has(
        &act!(driver, NextPane, NextPane, Move(Motion::Down), Open),
        &["╭ xb1 ", "Counterparties", "dev_b1"],
    );
    assert_has(&act!(driver, NextPane, NextPane, NextPane, Open), &["╭ k2 mailbox bo@temp.example "]);
    assert_has(&act!(driver, Back, Back), &sheet);
    assert_has(&act!(driver, Forward), &["╭ xb1 "]);
    assert_has(&act!(driver, ListInQueue), &["1 rows", "sender = xb1"]);
    assert_has(&act!(driver, GoTo, "k1 gang", Open, ListInQueue), &["4 rows", "k1 = dev_gang"]);
    assert!(driver.subject().starts_with('a'));
    assert_has(&act!(driver, GoTo, "land=NG", Open), &["╭ land NG ", "Used by 9 "]);
    for steps in [steps![], steps![NextPane, NextPane], steps![NextPane]] {
        driver.act(steps);
        let sizes = (1..170).step_by(7).flat_map(|width| [1, 3, 8, 24, 45].map(|own| (width, own)));
        driver.assert_shows_at_sizes("land NG", sizes);
    }
}

#[test]
fn a_node_without_neighbours_has_its_own_features_as_reasons() {
    let sandbox = Sandbox::new();
    // Linked nodes share their class, so the mean over two hops tells more than a node's own noisy value.
    let is_fraud = |node: usize| node.is_multiple_of(8);
    let noise = |node: usize| (node * 7919 % 101) as f64 / 25.0 - 2.0;
    let node = |node: usize| {
        format!(
            "n{node},{},{}\n",
            u8::from(is_fraud(node)),
            noise(node) + if is_fraud(node) { 1.5 } else { 0.0 }
        )
    };
    sandbox
        .write("g/nodes.csv", format!("id,label,f\n{}alone,,4.5\n", String::from_iter((0..800).map(node))));
    sandbox.write(
        "g/edges.csv",
        format!(
            "src,dst\n{}",
            String::from_iter((0..800).map(|node| format!("n{node},n{}\n", (node + 8) % 800)))
        ),
    );
    sandbox.run("train g --model trees");
    let names = |id: &str| {
        let explained = sandbox.json(&format!("explain g {id}"));
        Vec::from_iter(
            explained["reasons"]
                .as_array()
                .unwrap()
                .iter()
                .map(|reason| reason["name"].as_str().unwrap().to_owned()),
        )
    };
    assert!(names("n8").contains(&"two hops' mean f".to_owned()));
    let alone = names("alone");
    assert!(
        alone.contains(&"f".to_owned())
            && alone.iter().all(|name| name == "f" || name == "number of neighbours"),
        "{alone:?}"
    );
}
