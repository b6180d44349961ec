use std::collections::{BTreeMap, VecDeque};

use proptest::prelude::*;
use proptest::test_runner::{Config, TestRunner};
use txlens::internals::data::{AccountId, TransferId};
use txlens::internals::investigate::LedgerItem;
use txlens::internals::investigate::funds::{self, FundsRequest};
use txlens::internals::workspace::FundsMethod;

use crate::support::{Sandbox, assert_has, rows};

const LEDGER: &str = "id,from,to,amount,time,isError\n\
    t1,shop,mule,60,1,0\nt2,thief,mule,40,2,0\nt3,mule,exchange,70,3,0\nt4,exchange,far,500,4,0\n\
    t5,thief,far,9,5,1\nt6,mule,mule,5,6,0\nt7,mule,cash,50,7,0\nt8,cash,thief,25,8,0\n";

fn places(sandbox: &Sandbox, arguments: &str) -> String {
    let all = rows(&sandbox.run(&format!("funds t.csv {arguments}")));
    Vec::from_iter(all.iter().map(|row| format!("{} {}", row["account"], row["amount"]))).join(", ")
}

#[test]
fn marked_money_stops_at_services_and_at_its_origin() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", LEDGER);
    assert_eq!(places(&sandbox, "thief"), "thief 25, far 10, cash 5");
    sandbox.write("exchanges.csv", "address,name\nexchange,Big Exchange\n");
    sandbox.run("lists t.csv --add exchanges.csv --as service");
    assert_eq!(places(&sandbox, "thief"), "thief 25, exchange 10, cash 5");
    assert_eq!(places(&sandbox, "thief --method proportional").split(", ").next(), Some("exchange 28"));
    assert_eq!(places(&sandbox, "t1"), "exchange 60");
    assert_eq!(places(&sandbox, "cash --back"), "thief 30, mule 20");
    assert_eq!(places(&sandbox, "far --back"), "exchange 500");
    assert_has(&sandbox.run("funds t.csv thief"), &["Big Exchange", "thief > mule > ", "fifo"]);
    assert_has(&sandbox.fail("funds t.csv nobody"), &["nobody"]);
}

/// The definition, going forwards with every lot's source: what the receipts of account 0 were made of.
fn sources_by_definition(transfers: &[(usize, usize, u32)], method: FundsMethod) -> BTreeMap<usize, f64> {
    let mut held: Vec<VecDeque<(usize, f64)>> = vec![VecDeque::new(); 6];
    let mut sources = BTreeMap::new();
    for &(sender, receiver, amount) in transfers.iter().filter(|(sender, receiver, _)| sender != receiver) {
        let mut wanted = f64::from(amount);
        let mut lots = Vec::new();
        let share = (wanted / held[sender].iter().map(|lot| lot.1).sum::<f64>()).min(1.0);
        for (source, size) in held[sender].iter_mut().filter(|lot| lot.1 > 0.0) {
            let taken = if method == FundsMethod::Fifo { size.min(wanted) } else { *size * share };
            lots.push((*source, taken));
            *size -= taken;
            wanted -= taken;
        }
        lots.push((sender, wanted.max(0.0)));
        if receiver == 0 {
            lots.iter().for_each(|(source, size)| *sources.entry(*source).or_default() += size);
        }
        held[receiver].extend(lots);
    }
    sources.retain(|_, size: &mut f64| *size > 1e-6);
    sources
}

#[test]
fn backwards_agrees_with_the_definition_and_all_traces_add_up() {
    // Account 0 only receives, since money that it sent and got back has two sources that are equally right.
    let ledgers = prop::collection::vec((1..6usize, 0..6usize, 1..50u32), 3..25);
    let check = |mut transfers: Vec<(usize, usize, u32)>| {
        transfers.push((1, 0, 7));
        let sandbox = Sandbox::new();
        let lines = transfers
            .iter()
            .enumerate()
            .map(|(time, (from, to, sum))| format!("a{from},a{to},{sum},{}\n", time + 1));
        sandbox.write("t.csv", format!("from,to,amount,time\n{}", lines.collect::<String>()));
        let investigation = sandbox.investigation("t.csv");
        let ledger = investigation.data().any_ledger().unwrap();
        let start = |id: &str| {
            FundsRequest::new([LedgerItem::Account(AccountId::of_node(
                investigation.data().find(id).unwrap(),
            ))])
        };
        for method in [FundsMethod::Fifo, FundsMethod::Proportional] {
            let back =
                &funds::follow(ledger, &FundsRequest { method, is_backward: true, ..start("a0") }, |_| false)
                    [0];
            let expected = sources_by_definition(&transfers, method);
            prop_assert_eq!(back.places.len(), expected.len());
            for place in &back.places {
                let number = ledger.accounts.get(place.account.index())[1..].parse().unwrap();
                prop_assert!((place.amount - expected[&number]).abs() < 1e-6);
            }
            let on = &funds::follow(ledger, &FundsRequest { method, ..start("a1") }, |_| false)[0];
            prop_assert!((on.places.iter().map(|place| place.amount).sum::<f64>() - on.total).abs() < 1e-4);
            for is_backward in [false, true] {
                let others =
                    [0, transfers.len() / 2].map(|place| LedgerItem::Transfer(TransferId::new(place)));
                let several = FundsRequest { method, is_backward, ..start("a1").with_sources(others) };
                for all in funds::follow(ledger, &several, |_| false) {
                    prop_assert!(
                        (all.places.iter().map(|place| place.amount).sum::<f64>() - all.total).abs() < 1e-4
                    );
                }
            }
        }
        Ok(())
    };
    let config = Config { cases: crate::support::cases(12), failure_persistence: None, ..Config::default() };
    TestRunner::new(config).run(&ledgers, check).unwrap();
}

#[test]
fn traces_sum_each_hop_and_keep_their_direction() {
    let sandbox = Sandbox::new();
    sandbox.write("d/transfers.csv", "from,to,amount,time\nb,a,3,1\na,m,1,2\na,m,7205,3\nm,b,7000,4\n");
    sandbox.write("d/labels.csv", "id,label\nb,1\n");
    assert_has(&sandbox.run("trace d a --to b"), &["7,206", "7,000"]);
    assert_eq!(sandbox.json("trace d a --to b")["direction"], "downstream");
    assert_eq!(sandbox.json("trace d a --to b --back")["direction"], "upstream");

    sandbox.write("g/nodes.csv", "id,label\nF,1\nH,0\nX,\n");
    sandbox.write("g/edges.csv", format!("src,dst,amount\n{}H,X,1000\n", "F,X,100\n".repeat(10)));
    assert_has(&sandbox.run("trace g X"), &["50% direct", "of the amount 2,000"]);

    sandbox.write("t.csv", "id,from,to,amount,time,label\nF,thief,mule,9000,1,1\nA,x,mule,1,2,0\nB,y,mule,1,3,0\nOUT,mule,z,9000,4,\n");
    assert_has(&sandbox.run("trace t.csv OUT"), &["hop 1  ← 9,000"]);
}

#[test]
fn a_route_is_printed_the_way_the_money_moved() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", "from,to,amount,time\nvictim,mule,5,1\nmule,thief,5,2\n");
    for request in ["victim", "thief --back"] {
        assert_eq!(
            rows(&sandbox.run(&format!("funds t.csv {request}")))[0]["route"],
            "victim > mule > thief"
        );
    }
}

const TWO_MULES: &str = "sender,receiver,amount,time\nV,M1,100,1\nV,M2,200,2\nM1,BOSS,100,3\nBOSS,EARLY,100,4\nM2,BOSS,200,5\nBOSS,LATE,200,6\n";

#[test]
fn a_route_is_one_that_the_money_took() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", TWO_MULES);
    for method in ["fifo", "proportional"] {
        let found = sandbox.json(&format!("funds t.csv V --method {method}"));
        let routes = Vec::from_iter(
            found["funds"][0]["places"].as_array().unwrap().iter().map(|place| place["route"].to_string()),
        );
        assert_eq!(routes, [r#"["V","M2","BOSS","LATE"]"#, r#"["V","M1","BOSS","EARLY"]"#]);
    }
}

#[test]
fn a_report_tells_returning_money_from_new_money() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", TWO_MULES.to_owned() + "OTHER,BOSS,50,7\n");
    sandbox.run("cases t.csv --new x V BOSS");
    sandbox.run("report t.csv --case 1 --out r.html");
    assert_has(
        &sandbox.read("r.html"),
        &["Of that, 300", "came back through 2 accounts", "came from OTHER", "V → M1 → BOSS"],
    );
}

#[test]
fn the_main_route_is_that_of_most_money_even_in_small_parts() {
    let sandbox = Sandbox::new();
    let through_y = "S,Y,30\nY,M,30\n".repeat(20);
    sandbox.write("t.csv", format!("sender,receiver,amount\nS,X,100\nX,M,100\n{through_y}M,END,700\n"));
    for method in ["fifo", "proportional"] {
        let found = sandbox.json(&format!("funds t.csv S --method {method}"));
        assert_eq!(found["funds"][0]["places"][0]["route"].to_string(), r#"["S","Y","M","END"]"#);
    }
}
