//! Names in the ledger's own columns, and their screening.

use txlens::internals::data::{AccountId, TransferId};
use txlens::internals::investigate::{SearchHit, search};

use crate::explorer::driver::Driver;
use crate::explorer::driver::actions::*;
use crate::support::{Sandbox, assert_has, copy_folder, project, rows};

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
    let on_first_row = investigation.party_names(investigation.data().ledger().unwrap(), TransferId(0));
    assert_eq!(on_first_row, ["Old Name", "Big Exchange (a2)"]);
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
        "date,counterparty_iban,counterparty_name,amount\n2024-03-15,DE89370400440532013000,Birch AG,900\n\
         2024-03-16,DE02120300000000202051,Alder KG,-20\n2024-03-17,DE02120300000000202051,Alder KG,-30\n",
    );
    assert_eq!(
        names_in(&sandbox, "konto.csv"),
        [
            "DE02120300000000202051: Alder KG, Alder KG",
            "DE89370400440532013000: Birch AG, Birch AG",
            "own account: -, own account"
        ]
    );
}

const BLANKS: &str = "-0- ,-0- ,-0- ,-0- ,-0- ,-0- ,-0- ,-0- ,-0- ";

/// What adding a list of risks says, and its number of hits.
fn add(sandbox: &Sandbox, data: &str, list: &str) -> (String, String) {
    let output = sandbox.output(&format!("lists {data} --as risk --add {list}"));
    let said = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{said}");
    (said, rows(&String::from_utf8(output.stdout).unwrap())[0]["hits"].clone())
}

fn fixture(case: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    copy_folder(&project(&format!("tests/fixtures/lists/{case}")), &sandbox.path("d"));
    sandbox
}

fn listed_rows(sandbox: &Sandbox, data: &str) -> Vec<String> {
    let open = sandbox.run(&format!("flagged {data} --where 'raised_by = list' --columns id"));
    let mut ids = Vec::from_iter(open.lines().skip(1).map(str::to_owned));
    ids.sort();
    ids
}

#[test]
fn every_id_of_a_published_list_is_found_and_adding_says_where() {
    for (case, file, hits, said) in [
        ("list-opensanctions-json", "entities.ftm.json", "2", "ids were taken from \"publicKey\""),
        ("list-postal-address", "mules.csv", "1", "ids were taken from \"iban\""),
        ("ofac-overflow", "sdn.csv", "20", "sdn_comments.csv was read with it"),
        ("tagpack-head-address", "head.yaml", "1", "with 1 id."),
    ] {
        let added = add(&fixture(case), "d/ledger.csv", &format!("d/{file}"));
        assert_eq!(added.1, hits, "{case}");
        assert_has(&added.0, &[said]);
    }
    let sandbox = fixture("ofac-overflow");
    assert_has(&sandbox.fail("lists d/ledger.csv --as risk --add d/sdn_comments.csv"), &["add sdn.csv"]);
    std::fs::remove_file(sandbox.path("d/sdn_comments.csv")).unwrap();
    let (said, hits) = add(&sandbox, "d/ledger.csv", "d/sdn.csv");
    assert_eq!(hits, "12");
    assert_has(&said, &["cut short on 1 of its entries", "No names were found in the data"]);
}

#[test]
fn parties_that_are_names_are_screened_against_each_kind_of_list_with_its_aliases() {
    let sandbox = fixture("sanction-names");
    let airline = format!("36,\"AEROCARIBBEAN AIRLINES\",{BLANKS},-0- \r\n");
    sandbox.write("plain/sdn.csv", format!("{airline}306,\"BANCO NACIONAL DE CUBA\",{BLANKS},-0- \r\n\x1a"));
    sandbox.write(
        "remarks/sdn.csv",
        format!("{airline}7,\"BNC\",{BLANKS},\"a.k.a. 'Banco Nacional de Cuba'.\"\r\n"),
    );
    sandbox.write("beside/sdn.csv", format!("{airline}7,\"BNC\",{BLANKS},-0- \r\n"));
    sandbox.write("beside/ALT.CSV", "7,1,\"aka\",\"BANCO NACIONAL DE CUBA\",-0- \r\n\x1a");
    sandbox.write(
        "targets.csv",
        "id,schema,name,aliases,identifiers\nk1,Company,BNC,Other;Banco Nacional de Cuba,\n\
         k2,Company,Aerocaribbean Airlines S.A.,,\nk3,CryptoWallet,0x12,Alice Smith,0x12\n",
    );
    sandbox.write(
        "entities.json",
        r#"{"id":"k1","schema":"Company","properties":{"name":["BNC"],"alias":["Banco Nacional de Cuba"]}}
           {"id":"k2","schema":"Company","properties":{"name":["Aero Caribbean Airlines"]}}
           {"id":"k3","schema":"Person","target":false,"properties":{"name":["Bob Jones"]}}"#,
    );
    sandbox.write(
        "resaved/sdn.csv",
        format!("Title\n{airline}7.0,Banco Nacional de Cuba,{BLANKS},\n").replace(',', ";"),
    );
    sandbox.write("lines.txt", "Airlines, Aerocaribbean\nBanco Nacional de Cuba\n");
    for list in [
        "plain/sdn.csv",
        "remarks/sdn.csv",
        "beside/sdn.csv",
        "resaved/sdn.csv",
        "targets.csv",
        "entities.json",
        "lines.txt",
    ] {
        let (said, hits) = add(&sandbox, "d/t.csv", &format!("{list} --name ours"));
        assert_eq!((hits.as_str(), listed_rows(&sandbox, "d/t.csv").len()), ("2", 2), "{list}");
        assert_has(&said, &["screened against the ids that are names"]);
    }
    assert_has(&sandbox.fail("lists d/t.csv --add plain/sdn.csv --as service"), &["only names"]);
}

/// A payment service stands for several payees.
fn payees() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(
        "t.csv",
        "id,time,sender,receiver,payee_name,bank_name,amount\nt1,1,a1,pay1,Aldrewood Shipping,Birch Bank,5\n\
         t2,2,a2,pay1,Corner Shop,Birch Bank,5\nt3,3,a3,pay1,Aldrewood Shipping,Birch Bank,5\n",
    );
    sandbox.write("sdn.csv", "name,aliases\nOak Holding,ALDERWOOD SHIPPING LTD\nZheltovsky Yuriy,3DATA\n");
    sandbox
}

#[test]
fn a_name_is_screened_on_each_row_and_once_cleared_stays_so_for_its_account() {
    let sandbox = payees();
    assert_has(
        &add(&sandbox, "t.csv --rows transfers", "sdn.csv").0,
        &["against \"payee_name\"", "not screened against \"bank_name\""],
    );
    assert_eq!(listed_rows(&sandbox, "t.csv"), ["t1", "t3"]);
    assert_has(
        &sandbox.run("watch t.csv --once --reasons"),
        &[
            r#""listed_as":"Oak Holding","screened_name":"Aldrewood Shipping","name_closeness":0.92"#,
            r#"is a 92% match for \"ALDERWOOD SHIPPING LTD\", an alias of \"Oak Holding\", on the list"#,
            "list sdn (payee_name)",
        ],
    );
    sandbox.run("verdict t.csv t1 clear");
    sandbox.append(
        "t.csv",
        "t4,4,a4,pay1,Aldrewood Shipping,,5\nt5,5,a4,pay2,Aldrewood Shipping,,5\nt6,6,a4,pay1,Юрий Желтовский,,5\n",
    );
    add(&sandbox, "t.csv", "sdn.csv");
    assert_eq!(listed_rows(&sandbox, "t.csv"), ["t5", "t6"]);
    let hits = rows(&sandbox.run("lists t.csv --name-hits"));
    assert_eq!((hits.len(), &*hits[2]["account"], &*hits[2]["cleared"]), (3, "pay1", "true"));
    sandbox.run("verdict t.csv t1 none");
    assert_eq!(listed_rows(&sandbox, "t.csv"), ["t1", "t3", "t4", "t5", "t6"]);
}

#[test]
fn an_account_is_raised_by_each_new_name_but_not_by_a_cleared_one() {
    let sandbox = payees();
    add(&sandbox, "t.csv --rows accounts", "sdn.csv");
    assert_eq!(listed_rows(&sandbox, "t.csv"), ["pay1"]);
    let mut driver = Driver::on(&sandbox, "t.csv");
    assert_has(&act!(driver, Show(View::Screening)), &["Aldrewood Shipping", "92%  ALDERWOOD SHIPPING LTD"]);
    driver.quit();
    sandbox.run("verdict t.csv pay1 clear");
    sandbox.append("t.csv", "t4,4,a4,pay1,Aldrewood Shipping,,5\n");
    assert_eq!(listed_rows(&sandbox, "t.csv"), [""; 0]);
    sandbox.append("t.csv", "t5,5,a4,pay1,3Data,,5\n");
    assert_eq!(listed_rows(&sandbox, "t.csv"), ["pay1"]);
}

#[test]
fn a_clearing_from_before_the_listing_does_not_answer_it() {
    let sandbox = payees();
    sandbox.run("rules t.csv --rows accounts --add first 'id = a1'");
    let raised = || sandbox.run("watch t.csv --once").matches("\"id\":\"a1\"").count();
    assert_eq!(raised(), 1);
    for list in ["one", "two"] {
        sandbox.run("verdict t.csv a1 clear");
        sandbox.write("risks.txt", "a1\n");
        assert_eq!(raised(), 0);
        add(&sandbox, "t.csv", &format!("risks.txt --name {list}"));
        assert_eq!((raised(), raised()), (1, 0), "{list}");
        assert_has(&sandbox.run("explain t.csv a1"), &["before it was listed"]);
    }
    // Neither a note nor an undone verdict renews the old clearing.
    let mut driver = Driver::on(&sandbox, "t.csv");
    assert_eq!(driver.subject(), "a1");
    act!(driver, Note, "looking", Open);
    act!(driver, Judge(Verdict::Clear), Undo);
    driver.quit();
    assert_eq!(listed_rows(&sandbox, "t.csv"), ["a1"]);
    sandbox.run("verdict t.csv a1 clear");
    sandbox.write("risks.txt", "a2\na1\n");
    add(&sandbox, "t.csv", "risks.txt --name two");
    assert_eq!(listed_rows(&sandbox, "t.csv"), ["a2"]);
}

#[test]
fn names_under_an_unknown_heading_are_found_by_their_values() {
    let sandbox = Sandbox::new();
    let payee = |number: u8| format!("Zoë {0}{0}sen", char::from(b'a' + number));
    let row = |row: u8| format!("{row},a{},b{},5,{},paid in full\n", row % 7, row % 25, payee(row % 25));
    sandbox.write(
        "t.csv",
        "time,from,to,amount,saajan nimi,viesti\n".to_owned() + &String::from_iter((0..75).map(row)),
    );
    sandbox.write("l.txt", "Zoe Ccsen\n");
    let (said, _) = add(&sandbox, "t.csv", "l.txt");
    assert_has(&said, &["screened against \"saajan nimi\"", "not screened against \"viesti\""]);
    assert!(listed_rows(&sandbox, "t.csv").contains(&"b2".to_owned()));
    let investigation = sandbox.investigation("t.csv");
    let b2 = investigation.data().ledger().unwrap().accounts.iter().position(|id| id == "b2").unwrap();
    assert_eq!(search(&investigation, "zoe ccsen", 1), [SearchHit::Account(AccountId::new(b2))]);
}

#[test]
fn a_stated_column_of_names_belongs_to_the_side_that_it_goes_with() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "t.csv",
        "time,from,to,amount,saaja\n1,a,m,5,Alder Shipping\n2,a,n,5,Birch Foods\n3,b,m,5,Alder Shipping\n",
    );
    sandbox.write("l.txt", "Alder Shipping\n");
    add(&sandbox, "t.csv", "l.txt --of saaja");
    assert_eq!(listed_rows(&sandbox, "t.csv"), ["m"]);
}

#[test]
fn the_other_partys_name_is_the_receivers_where_each_row_is_written_from_its_senders_side() {
    let sandbox = Sandbox::new();
    let payees = ["Bakkerij Smit", "Garage Visser", "Viktor Tarasenko"];
    let row = |row: usize| {
        format!("2025-01-01 10:{row:02},S{},R{},{},{}\n", row, row % 3, payees[row % 3], row + 5)
    };
    sandbox.write(
        "t.csv",
        "time,from,to,Naam tegenpartij,amount\n".to_owned() + &String::from_iter((0..60).map(row)),
    );
    sandbox.write("listed.csv", "name\nViktor Tarasenko\n");
    sandbox.run("lists t.csv --add listed.csv --as risk");
    let hits = rows(&sandbox.run("lists t.csv --name-hits"));
    assert_eq!(Vec::from_iter(hits.iter().map(|hit| hit["account"].as_str())), ["R2"]);
}
