//! What a ledger's rows become.

use txlens::internals::data::{Label, RowKind};
use txlens::internals::graph::Node;

use super::{LEDGER, feature, notes, read_files};
use crate::support::{Sandbox, assert_has, rows};

#[test]
fn a_ledger_gives_accounts_with_named_features() {
    let data = read_files(&[("export.csv", LEDGER.as_bytes())]).unwrap();
    assert_eq!((data.row_kind(), data.node_count(), data.graph.edge_count()), (RowKind::Account, 3, 3));
    let expected = [
        ("sent_total", 2400.0),
        ("sent_repeated_share", 0.5),
        ("received_count", 1.0),
        ("fan_out", 1.0),
        ("cycles_of_3", 1.0),
        ("forwarded_share", 1.0),
        ("first_in_to_first_out", 2.0),
    ];
    for (name, value) in expected {
        assert_eq!(feature(&data, "007", name), value, "{name}");
    }
    assert_has(&notes(&data), &["self-transfers: 1", "repeated edges: 1"]);
}

#[test]
fn labels_on_transfers_make_transfers_the_nodes() {
    let amlworld = "Timestamp,From Bank,Account,To Bank,Account,Amount Received,Receiving Currency,Amount Paid,Payment Currency,Payment Format,Is Laundering\n\
        2022/09/01 00:20,010,80A,020,80A,5,Euro,5,Euro,ACH,0\n2022/09/02 00:20,020,80A,030,80C,4,Euro,4,Euro,ACH,1\n\
        2022/08/30 00:20,020,80A,10,80A,9,Euro,9,Euro,Wire,0\n";
    let data = read_files(&[("HI-Small_Trans.csv", amlworld.as_bytes())]).unwrap();
    let row = |node: Node| data.text("row").unwrap().get(node.index());
    let edges: Vec<_> =
        data.relations[0].graph.outgoing().pairs().map(|(from, to)| (row(from), row(to))).collect();
    assert_eq!(
        (data.row_kind(), edges),
        (RowKind::Transfer, vec![("1", "2")]),
        "money cannot move on before it has come"
    );
    assert_eq!(
        (
            feature(&data, data.id(Node(2)), "amount_to_last_receipt"),
            feature(&data, data.id(Node(2)), "Payment Format=ACH")
        ),
        (0.8, 1.0)
    );
    let ledger = data.ledger().unwrap();
    assert_eq!(ledger.accounts.get(ledger.senders[1].index()), "010/80A");
    let without_first: Vec<&str> =
        amlworld.lines().enumerate().filter(|(line, _)| *line != 1).map(|(_, line)| line).collect();
    let exported_again = read_files(&[("t.csv", without_first.join("\n").as_bytes())]).unwrap();
    assert_eq!(exported_again.id(Node(1)), data.id(Node(2)), "an id stays with its transfer");

    let hub: String =
        (0..300)
            .map(|row| {
                if row < 150 { format!("C{row},HUB,{row},1,0\n") } else { format!("HUB,C{row},{row},1,1\n") }
            })
            .collect();
    let paysim =
        read_files(&[("paysim.csv", format!("nameOrig,nameDest,step,amount,isFraud\n{hub}").as_bytes())])
            .unwrap();
    assert!((1..=32).contains(&paysim.relations[0].graph.edge_count()));
    assert_eq!(paysim.relations[1].graph.edge_count(), 2 * 149, "rows are linked through their shared party");
}

#[test]
fn amounts_in_several_currencies_are_converted_or_kept_out_of_totals() {
    let in_column = "from,to,amount,currency\na,b,100,USD\na,b,200,usd\na,b,30000,JPY\n";
    for ledger in [in_column, "from,to,amount\na,b,$100\na,b,200 USD\na,b,¥30000\n"] {
        let sandbox = Sandbox::new();
        sandbox.write("t.csv", ledger);
        let total = |flags: &str| {
            rows(&sandbox.run(&format!("flagged t.csv --all --where 'id = a' --columns sent_total {flags}")))
                [0]["sent_total"]
                .clone()
        };
        assert_has(&sandbox.run("info t.csv"), &["features are in USD", "300 USD + 30,000 JPY", "--rates"]);
        assert_has(
            &sandbox.run("flagged t.csv --all --columns id,sent_total"),
            &["a,300,\"300 USD + 30,000 JPY\""],
        );
        assert_has(&sandbox.run("trace t.csv b"), &["300 USD + 30,000 JPY"]);
        assert_eq!(sandbox.json("trace t.csv b")["notices"][0]["subject"], "no rate");
        sandbox.run("report t.csv b --out report.html");
        assert_has(&sandbox.read("report.html"), &["summed apart: 30,000 JPY"]);
        assert_eq!([total(""), total("--rates jpy=0.01"), total("--currency none")], ["300", "600", "30300"]);
        assert_has(&sandbox.fail("info t.csv --forget --rates JPY=0,01"), &["--rates", "numbers above 0"]);
        assert_has(&sandbox.fail("info t.csv --forget --rates USD=2,JPY=3"), &["add the currency"]);
        assert_eq!(total("--forget --rates USD=100,JPY=1"), "60000");
    }

    let total =
        |ledger: &str| feature(&read_files(&[("t.csv", ledger.as_bytes())]).unwrap(), "a", "sent_total");
    for header in ["source_currency", "Währung", "Token", "CCY"] {
        assert_eq!(total(&in_column.replace("currency", header)), 300.0, "{header}");
    }
    assert_eq!(total(&in_column.replace("amount", "amount_usd")), 30300.0);

    let exchanges = "Timestamp,From Bank,Account,To Bank,Account,Amount Received,Receiving Currency,Amount Paid,Payment Currency,Is Laundering\n\
        2022/09/01,1,a,1,b,5,Euro,5,Euro,0\n2022/09/02,1,b,1,b,800,Yen,5,Euro,0\n\
        2022/09/03,1,b,1,c,320,Yen,320,Yen,1\n";
    let (data, alone) = [exchanges.to_owned(), exchanges.replace("800,Yen", "5,Euro")]
        .map(|ledger| read_files(&[("t.csv", ledger.as_bytes())]).unwrap())
        .into();
    assert_eq!(feature(&data, data.id(Node(2)), "amount"), 2.0);
    assert_eq!(data.id(Node(2)), alone.id(Node(2)), "an id does not depend on the rates");
}

#[test]
fn a_card_export_is_ordered_by_its_only_dates_and_linked_by_its_parties() {
    let export = "trans_date_trans_time,cc_num,merchant,amt,is_fraud\n2024-01-02 10:00,41,b,9,1\n2024-01-01 10:00,41,a,3,0\n";
    let data = read_files(&[("cards.csv", export.as_bytes())]).unwrap();
    assert_eq!(
        (feature(&data, data.id(Node(1)), "since_sender_paid"), data.label(Node(1)), data.graph.edge_count()),
        (24.0, Label::FRAUD, 1)
    );
}
