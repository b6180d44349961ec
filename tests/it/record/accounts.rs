//! Accounts that a change touches, and tables of accounts that change beside a ledger.

use std::collections::BTreeMap;

use txlens::internals::progress::Progress;
use txlens::internals::session::LiveSession;
use txlens::internals::workspace::{DataSource, Workspace};

use super::cases::is_stored;
use super::simulation::open;
use crate::support::{Sandbox, assert_has, eventually, rows};

const LEDGER: &str = "data/transfers.csv";

fn payment(day: u32, sender: &str) -> String {
    format!("T{day},2024-01-{day:02} 10:00,{sender},shop,{day},{}\n", day % 2)
}

/// Ann and Bob have each paid once, and Cy never has.
fn opened() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(
        LEDGER,
        format!("id,time,from,to,amount,is_fraud\n{}{}", payment(1, "ann"), payment(2, "bob")),
    );
    sandbox.write("data/accounts.csv", "id,limit,town\nann,100,Oldtown\nbob,200,Bobtown\ncy,300,Cytown\n");
    sandbox.run("info data --workspace w");
    sandbox
}

/// A column of numbers for each transfer, as a model sees it.
fn column(sandbox: &Sandbox, name: &str) -> String {
    let origin = DataSource::resolve(&sandbox.path("data")).unwrap();
    let workspace = Workspace { root: sandbox.path("w") };
    let options = workspace.options(&origin).unwrap();
    let data = workspace.open(origin, options, &Progress::hidden()).unwrap().data;
    let place = data.features.position(name).unwrap();
    Vec::from_iter(data.nodes().map(|node| data.features.row(node.index())[place].to_string())).join(" ")
}

#[test]
fn a_transfer_keeps_the_row_that_its_account_had_then() {
    let sandbox = opened();
    sandbox.write("data/accounts.csv", "id,limit,town\nann,150,Newtown\ncy,350,Farville\n");
    sandbox.append(LEDGER, &(payment(3, "ann") + &payment(4, "bob") + &payment(5, "cy")));
    assert_has(&sandbox.run("info data --workspace w"), &["2 accounts' rows have changed"]);
    assert_eq!(column(&sandbox, "sender_limit"), "100 200 150 200 350");
    assert!(is_stored(&sandbox, "Oldtown") && !is_stored(&sandbox, "Cytown"));

    sandbox.write(
        "data/accounts.csv",
        "id,limit,town,rank\nann,170,Newtown,1\nbob,200,Bobtown,2\ncy,350,Farville,3\n",
    );
    sandbox.append(LEDGER, &payment(6, "ann"));
    assert_eq!(column(&sandbox, "sender_limit"), "100 200 150 200 350 170");
    sandbox.workspace("data --workspace w").clear_cache().unwrap();
    assert_eq!(column(&sandbox, "sender_limit"), "100 200 150 200 350 170");
    assert_eq!(column(&sandbox, "sender_rank"), "NaN 2 NaN 2 3 1");

    sandbox.run("info data --workspace w --drop-history");
    assert_eq!(column(&sandbox, "sender_limit"), "170 200 170 200 350 170");
    assert!(!is_stored(&sandbox, "Oldtown"));
}

#[test]
fn two_tables_change_apart_and_an_ignored_column_leaves_their_history() {
    let sandbox = opened();
    sandbox.write("data/accounts_risk.csv", "id,risk\nann,1\nbob,5\n");
    sandbox.run("info data --workspace w");
    sandbox.write("data/accounts.csv", "id,limit,town\nann,150,Newtown\nbob,200,Bobtown\n");
    sandbox.append(LEDGER, &payment(3, "ann"));
    sandbox.run("info data --workspace w");
    sandbox.write("data/accounts_risk.csv", "id,risk\nann,2\nbob,5\n");
    sandbox.append(LEDGER, &payment(4, "ann"));
    assert_eq!(column(&sandbox, "sender_limit"), "100 200 150 150");
    assert_eq!(column(&sandbox, "sender_risk"), "1 5 1 2");

    let mapping = sandbox.run("mapping data --workspace w");
    sandbox.write("m.toml", mapping.replace(r#"town = "feature""#, r#"town = "ignored""#));
    sandbox.run("info data --workspace w --mapping m.toml");
    assert!(!is_stored(&sandbox, "Oldtown") && !is_stored(&sandbox, "Newtown"));
    assert_eq!(column(&sandbox, "sender_limit"), "100 200 150 150");
}

#[test]
fn a_faulty_export_of_accounts_loses_no_value_and_no_column() {
    let sandbox = opened();
    let export = |rows: &str, payments: &[(u32, &str)]| {
        sandbox.write("data/accounts.csv", format!("id,limit,town\n{rows}"));
        payments.iter().for_each(|&(day, sender)| sandbox.append(LEDGER, &payment(day, sender)));
        column(&sandbox, "sender_limit")
    };
    assert_eq!(export("ann,1.5,A\nbob,2.5,B\n", &[(3, "ann")]), "100 200 1.5");
    // Bob has not paid since his row changed.
    assert_eq!(export("ann,1.25,A\n", &[(4, "ann")]), "100 200 1.5 1.25");
    assert_eq!(export("ann,\"1,75\",A\n", &[(5, "ann"), (6, "bob")]), "100 200 1.5 1.25 1.75 2.5");
    assert_eq!(export("ann,L9,A\nbob,L8,B\n", &[(7, "ann")]), "100 200 1.5 1.25 1.75 2.5 NaN");
    assert_eq!(export("ann,9,A\nbob,8,B\n", &[(8, "ann")]), "100 200 1.5 1.25 1.75 2.5 NaN 9");
    sandbox.write("data/accounts.csv", "id,town\nann,A\nbob,B\n");
    sandbox.append(LEDGER, &payment(9, "ann"));
    assert_has(&sandbox.run("info data --workspace w"), &["no longer has \"limit\""]);
    assert_eq!(export("ann,9,A\nbob,8,B\n", &[(10, "ann")]), "100 200 1.5 1.25 1.75 2.5 NaN 9 NaN 9");
    sandbox.write("data/accounts.csv", "account,limit,town\nann,7,A\nbob,8,B\n");
    assert_eq!(column(&sandbox, "sender_limit"), "100 200 1.5 1.25 1.75 2.5 NaN 9 NaN 9");
}

/// On a ring, each hop that a model hears reaches further accounts, so one that is left out shows.
#[test]
fn scoring_only_the_accounts_near_a_change_gives_the_scores_of_all_in_any_order() {
    const ACCOUNTS: usize = 400;
    let sandbox = Sandbox::new();
    let is_fraud = |account: usize| account % 11 < 2;
    let transfer = |row: usize| {
        let sender = row % ACCOUNTS;
        let amount = 10 + row * 37 % 50 + 20 * usize::from(is_fraud((sender + 1) % ACCOUNTS));
        format!("{row},{row},a{sender},a{},{amount}\n", (sender + 1 + row / ACCOUNTS % 2) % ACCOUNTS)
    };
    let label = |account: usize| format!("a{account},{}\n", u8::from(is_fraud(account)));
    sandbox
        .write(LEDGER, "id,step,from,to,amount\n".to_owned() + &String::from_iter((0..1100).map(transfer)));
    sandbox.write("data/labels.csv", "id,label\n".to_owned() + &String::from_iter((0..ACCOUNTS).map(label)));
    let (data, workspace) = (sandbox.path("data").display().to_string(), sandbox.path("w"));

    for (round, model) in ["trees", "sage", "gcn", "hybrid"].into_iter().enumerate() {
        sandbox.run(&format!("train data --workspace w --model {model} --epochs 10"));
        let mut live = LiveSession::new(open(&data, &workspace));
        let (row, account) = (1100 + 3 * round, 80 * round + 9);
        // A repeated edge, one that closes triangles, and one to a new account.
        for (place, receiver) in [account + 1, account + 3, 900 + round].into_iter().enumerate() {
            let before = live.investigation().scoring().values.clone();
            sandbox.append(LEDGER, &format!("{0},{0},a{account},a{receiver},500\n", row + place));
            eventually(|| {
                live.poll(&Progress::hidden()).unwrap().is_some_and(|_| {
                    live.investigation().data().ledger().unwrap().transfer_count() == row + place + 1
                })
            });
            let (followed, whole) = (&live.investigation().scoring().values, open(&data, &workspace));
            assert_eq!(followed.len(), whole.scoring().values.len());
            let mut pairs = followed.iter().zip(&*whole.scoring().values);
            assert_eq!(
                pairs.position(|(own, other)| (own - other).abs() > 1e-6),
                None,
                "{model}, {receiver}"
            );
            assert!(model == "trees" || before[..] != followed[..before.len()]);
        }
    }

    sandbox.run("train data --workspace w --model sage --epochs 10");
    let scores = || {
        let listed = rows(&sandbox.run("score data --workspace w")).into_iter();
        BTreeMap::from_iter(listed.map(|row| (row["id"].clone(), row["score"].parse::<f32>().unwrap())))
    };
    let before = scores();
    sandbox.write(
        "data/labels.csv",
        "id,label\n".to_owned() + &String::from_iter((0..ACCOUNTS).rev().map(label)),
    );
    assert!(scores().iter().all(|(id, score)| (score - before[id]).abs() < 1e-4));
}
