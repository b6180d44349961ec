//! Names in the ledger's own columns, and their screening.

use txlens::data::AccountId;
use txlens::investigate::search::{SearchHit, search};

use crate::support::Sandbox;

/// Each account's id, with its holder's name and the name that it is shown by.
fn names_in(sandbox: &Sandbox, data: &str) -> Vec<String> {
    let investigation = sandbox.investigation(data);
    let ledger = investigation.data().ledger().unwrap();
    let line = |(place, id): (usize, &str)| {
        let account = AccountId::new(place);
        let holder = investigation.holder_name(account).unwrap_or("-");
        format!("{id}: {holder}, {}", investigation.account_name(ledger, account))
    };
    let mut lines = Vec::from_iter(ledger.accounts.iter().enumerate().map(line));
    lines.sort();
    lines
}

#[test]
fn accounts_go_by_the_names_on_their_transfers_or_in_their_table() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "d/transfers.csv",
        "time,From,From_label,To,To_label,amount\n1,a1,Old Name,a2,Big Exchange,5\n2,a1,Thief,a3,Big Exchange,5\n\
         3,a1,,a4,,5\n4,a4,,a5,Alias,5\n",
    );
    sandbox.write("d/accounts.csv", "id,first_name,last_name\na5,Ann,Stone\n");
    assert_eq!(
        names_in(&sandbox, "d"),
        [
            "a1: Thief, Thief",
            "a2: Big Exchange, Big Exchange (a2)",
            "a3: Big Exchange, Big Exchange (a3)",
            "a4: -, a4",
            "a5: Ann Stone, Ann Stone"
        ]
    );
    let investigation = sandbox.investigation("d");
    let found = |text: &str| match search(&investigation, text, 5)[..] {
        [SearchHit::Account(account), ..] => investigation.data().ledger().unwrap().written_id(account),
        _ => "",
    };
    assert_eq!(["old name", "thie", "ann stone"].map(found), ["a1", "a1", "a5"]);
}

#[test]
fn a_statements_names_are_the_counterparties_whichever_way_the_money_went() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "konto.csv",
        "Buchungstag;Partner IBAN;Empfänger;Betrag\n15.03.2024;DE89370400440532013000;Birch AG;900,00\n\
         16.03.2024;DE02120300000000202051;Alder KG;-20,00\n17.03.2024;DE02120300000000202051;Alder KG;-30,00\n",
    );
    sandbox
        .run("info konto.csv --sender own --receiver 'Partner IBAN' --direction positive-in --status none");
    assert_eq!(
        names_in(&sandbox, "konto.csv"),
        [
            "DE02120300000000202051: Alder KG, Alder KG",
            "DE89370400440532013000: Birch AG, Birch AG",
            "own account: -, own account"
        ]
    );
}
