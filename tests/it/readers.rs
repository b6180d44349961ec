use std::io::{Cursor, Write};

use flate2::Compression;
use flate2::write::GzEncoder;
use proptest::prelude::*;
use txlens::data::{self, Dataset, Entity, Label, ReadOptions};
use txlens::progress::Progress;
use zip::write::SimpleFileOptions;

use crate::support::{Sandbox, assert_has, project, rows};

const LEDGER: &str = "sender,receiver,amount,date\n\
    Müller,007,1250.5,2024-03-25 14:05\n007,7,1200,2024-03-25 16:05\n7,Müller,12.75,2024-04-02 18:00\n\
    007,7,1200,2024-04-13 08:15\n7,7,5,2024-04-20 11:45\n";

fn read(sandbox: &Sandbox, path: &str) -> anyhow::Result<Dataset> {
    data::read(&sandbox.path(path), &ReadOptions::default(), &Progress::hidden())
}

fn read_files(files: &[(&str, &[u8])]) -> anyhow::Result<Dataset> {
    let sandbox = Sandbox::new();
    files.iter().for_each(|(name, content)| sandbox.write(&format!("data/{name}"), content));
    read(&sandbox, "data")
}

fn error_of(files: &[(&str, &[u8])]) -> String {
    format!("{:#}", read_files(files).unwrap_err())
}

fn feature(data: &Dataset, id: &str, name: &str) -> f32 {
    data.features.row(data.find(id).unwrap() as usize)[data.features.position(name).unwrap()]
}

fn notes(data: &Dataset) -> String {
    data.notes.iter().map(|note| format!("{}: {}\n", note.subject, note.text)).collect()
}

/// All that matters of a data set, in a form that can be compared.
fn essence(data: &Dataset) -> String {
    format!(
        "{:?}",
        (
            data.ids.iter().collect::<Vec<_>>(),
            &data.labels,
            &data.features.values,
            &data.graph.outgoing(),
            &data.timeline
        )
    )
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packer = GzEncoder::new(Vec::new(), Compression::fast());
    packer.write_all(bytes).unwrap();
    packer.finish().unwrap()
}

pub fn zip(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut packer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in files {
        packer.start_file(*name, SimpleFileOptions::default()).unwrap();
        packer.write_all(content).unwrap();
    }
    packer.finish().unwrap().into_inner()
}

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(project("tests/fixtures/readers").join(name)).unwrap()
}

const ELLIPTIC: [(&str, &[u8]); 3] = [
    ("elliptic_txs_features.csv", b"11,1,0.5,-1.25,3\n22,1,1.5,2.5,4\n33,2,2.5,3.5,5\n"),
    ("elliptic_txs_classes.csv", b"txId,class\n33,1\n11,2\n22,unknown\n"),
    ("elliptic_txs_edgelist.csv", b"txId1,txId2\n11,22\n"),
];

#[test]
fn elliptic_is_joined_by_id_however_it_was_saved() {
    let clean = read_files(&ELLIPTIC).unwrap();
    assert_eq!(*clean.labels, [Label::HONEST, Label::UNKNOWN, Label::FRAUD]);
    assert_eq!((feature(&clean, "11", "local_2"), clean.graph.edge_count()), (-1.25, 1));
    let saved: [&[u8]; 4] = [
        b"11;1;0,5;-1,25;3\r\n22;1;1,5;2,5;4\r\n33;2;2,5;3,5;5\r\n",
        b",0,1,2,3,4\n0,11,1,0.5,-1.25,3\n1,22,1,1.5,2.5,4\n2,33,2,2.5,3.5,5\n",
        b"sep=,\n11,1,0.5,-1.25,3\n   \n22,1,1.5,2.5,4\n33,2,2.5,3.5,5",
        b"txId,Time step,a,b,c\n11.0,1,0.5,-1.25,3\n22.0,1,1.5,2.5,4\n33.0,2,2.5,3.5,5\n",
    ];
    for features in saved {
        let data = read_files(&[(ELLIPTIC[0].0, features), ELLIPTIC[1], ELLIPTIC[2]]).unwrap();
        assert_eq!(essence(&data), essence(&clean), "{}", String::from_utf8_lossy(features));
    }
    let names = ELLIPTIC.map(|(name, _)| format!("elliptic_bitcoin_dataset/{name}"));
    let mut entries: Vec<(&str, &[u8])> =
        names.iter().zip(ELLIPTIC).map(|(name, (_, content))| (name.as_str(), content)).collect();
    entries.push(("__MACOSX/._elliptic_txs_features.csv", b"\0\x05"));
    assert_eq!(essence(&read_files(&[("archive.zip", &zip(&entries))]).unwrap()), essence(&clean));
}

#[test]
fn elliptic_plus_plus_has_a_header_gaps_and_a_third_class() {
    let data = read_files(&[
        ("txs_features.csv", b"txId,Time step,Local_feature_1,total_BTC\n11,1,0.5,\n22,1,1.5,2.5\n"),
        ("txs_classes.csv", b"txId,class\n11,3\n22,1\n"),
        ("txs_edgelist.csv", ELLIPTIC[2].1),
    ])
    .unwrap();
    assert_eq!(*data.labels, [Label::UNKNOWN, Label::FRAUD]);
    assert!(feature(&data, "11", "total_BTC").is_nan());
    assert_has(&notes(&data), &["Elliptic++", "missing values: 1"]);
}

#[test]
fn faults_name_the_file_the_line_and_the_cause() {
    assert_has(&error_of(&ELLIPTIC[..2]), &["elliptic_txs_edgelist.csv is missing"]);
    let pointer = b"version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 690\n";
    let cut_download = gzip(&ELLIPTIC[0].1.repeat(50));
    let broken: [(&[u8], &[&str]); 6] = [
        (b"11,1,0.5,1,3\n\n22,1,1.5,2,4\n33,2,2.5", &["line 4", "cut short", "3 of 5"]),
        (b"11,1,0.5,1,3\r\n22,1,1.5x,2,4\r\n", &["line 2", "field 3", "1.5x", "not a number"]),
        (b"11,1,0.5,1,3\n11,1,1.5,2,4\n", &["line 2", "already stands", "line 1"]),
        (pointer, &["Git LFS pointer"]),
        (b"<!DOCTYPE html>\n<title>404</title>", &["HTML"]),
        (&cut_download[..cut_download.len() / 2], &["cut short"]),
    ];
    for (features, parts) in broken {
        let error = error_of(&[(ELLIPTIC[0].0, features), ELLIPTIC[1], ELLIPTIC[2]]);
        assert_has(&error, &[&["elliptic_txs_features.csv"], parts].concat());
    }
}

#[test]
fn an_archive_that_unpacks_without_end_is_refused() {
    let member = gzip(&vec![b'0'; 8 << 20]);
    assert_has(
        &error_of(&[("transfers.csv.gz", &member.repeat(200))]),
        &["transfers.csv.gz", "unpack to more than the limit"],
    );
}

#[test]
fn a_ledger_gives_accounts_with_named_features() {
    let data = read_files(&[("export.csv", LEDGER.as_bytes())]).unwrap();
    assert_eq!((data.entity, data.node_count(), data.graph.edge_count()), (Entity::Account, 3, 3));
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
fn a_ledger_reads_the_same_however_it_was_saved() {
    let clean = essence(&read_files(&[("export.csv", LEDGER.as_bytes())]).unwrap());
    let german = "Umsätze\n\n Sender ;RECEIVER;Amount;Date;\nMüller;007;1.250,50 €;25.03.2024 14:05;\n007;7;1.200,00 €;25.03.2024 16:05;\n\
        ;;;;\n7;Müller;12,75 €;02.04.2024 18:00;\n007;7;1.200,00 €;13.04.2024 08:15;\n7;7;5,00 €;20.04.2024 11:45;\nTotal;;3.668,25 €;;\n";
    let utf16: Vec<u8> = format!("\u{feff}{}", LEDGER.replace(',', "\t").replace('\n', "\r\n"))
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let indexed: String = LEDGER
        .lines()
        .enumerate()
        .map(|(row, line)| {
            format!("{},{line}\n", row.checked_sub(1).map_or(String::new(), |row| row.to_string()))
        })
        .collect();
    let (first, second) = LEDGER.split_at(LEDGER.find("7,Müller").unwrap());
    let second = format!("sender,receiver,amount,date\n{second}");
    let tagged: String = LEDGER
        .lines()
        .enumerate()
        .map(|(row, line)| {
            format!("{line},{}\n", if row == 0 { "tags".to_owned() } else { format!("a|b{row}") })
        })
        .collect();
    let saved: [&[(&str, &[u8])]; 8] = [
        &[("export.csv", tagged.as_bytes())],
        &[("export.csv", LEDGER.as_bytes()), ("export.zip", &zip(&[("export.csv", LEDGER.as_bytes())]))],
        &[("export.csv", &encoding_rs::WINDOWS_1252.encode(german).0)],
        &[("export.txt", &utf16)],
        &[("export.csv", indexed.as_bytes())],
        &[("export.csv.gz", &gzip(LEDGER.as_bytes()))],
        &[("export.zip", &zip(&[("inner/export.csv", LEDGER.as_bytes())]))],
        &[
            ("transfers/part-00000.csv", first.as_bytes()),
            ("transfers/part-00001.csv", second.as_bytes()),
            ("transfers/_SUCCESS", b""),
        ],
    ];
    for files in saved {
        assert_eq!(essence(&read_files(files).unwrap()), clean, "{}", files[0].0);
    }
}

#[test]
fn no_row_or_label_goes_astray_in_silence() {
    let ledger = |text: &'static str| [("t.csv", text.as_bytes())];
    assert_has(
        &error_of(&ledger("from,to,memo\na,b,\"rent\nb,c,x\nc,d,y\n")),
        &["line 2", "quote is never closed"],
    );
    assert_has(&error_of(&ledger("from,to,date\na,b,24-03-25\n")), &["--dates year-first"]);
    assert_has(&error_of(&ledger("1001,1002,5\n1002,1003,7\n")), &["--sender column_1    (1001, 1002"]);
    assert_has(
        &error_of(&[("transfers.csv", LEDGER.as_bytes()), ("labels.csv", b"id,label\n0007,1\n")]),
        &["labels.csv, line 2", "in no transfer"],
    );
    assert_eq!(
        read_files(&ledger("from,to\n7,8.0\n8,NA\n9,7.0\n")).unwrap().ids.iter().collect::<Vec<_>>(),
        ["7", "8", "9"]
    );
    assert_eq!(
        read_files(&ledger("from,to\nCafé Noir,a\na,Cafe\u{301}\u{a0}Noir\n")).unwrap().node_count(),
        2
    );
    let parts = read_files(&[
        ("t/date=2024-03-25/part-0.csv", b"from,to\na,b\n"),
        ("t/date=2024-03-26/part-0.csv", b"from,to\nb,c\n"),
    ])
    .unwrap();
    assert_eq!(feature(&parts, "b", "median_hold"), 24.0);
}

#[test]
fn parquet_keeps_ids_decimals_and_times() {
    let part = fixture("ledger.parquet");
    let data = read_files(&[
        ("out.parquet/part-0.snappy.parquet", &part),
        ("out.parquet/part-1.snappy.parquet", &part),
    ])
    .unwrap();
    assert_eq!((data.node_count(), feature(&data, "007", "sent_total")), (3, 2501.0));
    assert_eq!(data.transfers.unwrap().show_time(0).unwrap(), "2024-03-25 14:05");
    assert_has(&error_of(&[("t.parquet", &part[..part.len() - 20])]), &["t.parquet", "cut short"]);
}

#[test]
fn any_damaged_byte_of_a_parquet_file_is_read_or_named() {
    let (sandbox, whole) = (Sandbox::new(), fixture("ledger.parquet"));
    for place in 4..400 {
        sandbox.write("t.parquet", [&whole[..place], &[8], &whole[place + 1..]].concat());
        assert!(
            read(&sandbox, "t.parquet").map_or_else(
                |error| format!("{error:#}").contains("t.parquet"),
                |data| data.node_count() > 0
            )
        );
    }
}

#[test]
fn matlab_files_open_in_both_namings() {
    for (file, relations) in [("relations.mat", 2), ("packed.mat", 0)] {
        let data = read_files(&[(file, &fixture(file))]).unwrap();
        assert_eq!(
            (data.graph.edge_count(), data.graph.is_undirected(), data.relations.len()),
            (2, true, relations)
        );
        assert_eq!(*data.features.values, [0.5, 0.0, 0.0, 2.0, 3.0, 4.0, 0.0, 0.0]);
        assert_eq!(*data.labels, [Label::HONEST, Label::FRAUD, Label::HONEST, Label::FRAUD]);
    }
}

#[test]
fn labels_on_transfers_make_transfers_the_nodes() {
    let amlworld = "Timestamp,From Bank,Account,To Bank,Account,Amount Received,Receiving Currency,Amount Paid,Payment Currency,Payment Format,Is Laundering\n\
        2022/09/01 00:20,010,80A,020,80A,5,Euro,5,Euro,ACH,0\n2022/09/02 00:20,020,80A,030,80C,4,Euro,4,Euro,ACH,1\n\
        2022/08/30 00:20,020,80A,10,80A,9,Euro,9,Euro,Wire,0\n";
    let data = read_files(&[("HI-Small_Trans.csv", amlworld.as_bytes())]).unwrap();
    let row = |node: u32| data.texts[3].values.get(node as usize);
    let edges: Vec<_> = data.graph.outgoing().pairs().map(|(from, to)| (row(from), row(to))).collect();
    assert_eq!(
        (data.entity, edges),
        (Entity::Transfer, vec![("1", "2")]),
        "money cannot move on before it has come"
    );
    assert_eq!(
        (
            feature(&data, data.id(2), "amount_to_last_receipt"),
            feature(&data, data.id(2), "Payment Format=ACH")
        ),
        (0.8, 1.0)
    );
    assert_eq!(data.texts[0].values.get(1), "010/80A");
    let without_first: Vec<&str> =
        amlworld.lines().enumerate().filter(|(line, _)| *line != 1).map(|(_, line)| line).collect();
    let exported_again = read_files(&[("t.csv", without_first.join("\n").as_bytes())]).unwrap();
    assert_eq!(exported_again.id(1), data.id(2), "an id stays with its transfer");

    let hub: String =
        (0..300)
            .map(|row| {
                if row < 150 { format!("C{row},HUB,{row},1,0\n") } else { format!("HUB,C{row},{row},1,1\n") }
            })
            .collect();
    let paysim =
        read_files(&[("paysim.csv", format!("nameOrig,nameDest,step,amount,isFraud\n{hub}").as_bytes())])
            .unwrap();
    assert!((1..=32).contains(&paysim.graph.edge_count()));
    assert_has(&notes(&paysim), &["bound at hubs"]);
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
        assert_has(
            &sandbox.run("info t.csv"),
            &["totals are in USD", "1 transfers in JPY add to no total", "--rates"],
        );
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

    let exchanges = "from,to,Amount Received,Receiving Currency,Amount Paid,Payment Currency,label\n\
        a,b,5,Euro,5,Euro,0\nb,b,800,Yen,5,Euro,0\nb,c,320,Yen,320,Yen,1\n";
    let (data, alone) = [exchanges.to_owned(), exchanges.replace("b,b,800,Yen", "b,b,5,Euro")]
        .map(|ledger| read_files(&[("t.csv", ledger.as_bytes())]).unwrap())
        .into();
    assert_eq!(feature(&data, data.id(2), "amount"), 2.0);
    assert_eq!(data.id(2), alone.id(2), "an id does not depend on the rates");
}

#[test]
fn either_answer_about_two_labels_settles_both() {
    let sandbox = Sandbox::new();
    sandbox.write("data/transfers.csv", LEDGER);
    sandbox.write("data/labels.csv", "account,label\n7,1\n007,-0.0\nMüller,1\n");
    let frauds = |flags: &str| sandbox.json(&format!("info data --forget {flags}"))["fraud"].clone();
    assert_eq!([frauds(""), frauds("--fraud 0"), frauds("--honest 1")], [2, 1, 1]);
    assert_has(&sandbox.fail("info data --forget --fraud 1 --honest 1"), &["the same value"]);
    assert_has(&sandbox.fail("info data --forget --fraud 1 --honest 2"), &["labels.csv", "--honest 0"]);
    for (labels, flags) in [("7,mule\n007,mule", "--fraud mul"), ("7,scam\n007,phishing", "--fraud scam")] {
        sandbox.write("data/labels.csv", format!("account,label\n{labels}\n"));
        assert_has(
            &sandbox.fail(&format!("info data --forget {flags}")),
            &["cannot tell what", "add it to --fraud"],
        );
    }
    sandbox.write("t.mat", fixture("packed.mat"));
    assert_has(&sandbox.run("info t.mat --honest 1"), &["0 is fraud, 1 is honest"]);
}

#[test]
fn a_card_export_is_ordered_by_its_only_dates_and_linked_by_its_parties() {
    let export = "trans_date_trans_time,cc_num,merchant,amt,is_fraud\n2024-01-02 10:00,41,b,9,1\n2024-01-01 10:00,41,a,3,0\n";
    let data = read_files(&[("cards.csv", export.as_bytes())]).unwrap();
    assert_eq!(
        (feature(&data, data.id(1), "since_sender_paid"), data.label(1), data.graph.edge_count()),
        (24.0, Label::FRAUD, 1)
    );
}

#[test]
fn tables_count_what_they_merge_and_leave_out() {
    let nodes = b"id,label,age,country,device_hash\na,1.0,30,DE,x1\nb,0.0,,DE,x2\nc,,50,FR,x3\nc,,50,FR,x3\n";
    let data = read_files(&[
        ("nodes.csv", nodes),
        ("edges_pays.csv", b"src,dst,weight\na,b,1\na,b,3\nc,c,1\na,zz,1\n"),
        ("edges_knows.csv", b"src,dst\nb,c\n"),
    ])
    .unwrap();
    assert_eq!(data.features.names, ["age", "country=DE", "country=FR"]);
    assert_eq!((data.relations.len(), data.edge_attributes.row(0)), (2, &[2.0][..]));
    assert_has(
        &notes(&data),
        &[
            "repeated rows: 1",
            "repeated edges: 1",
            "self-loops: 1",
            "unlisted nodes: 1",
            "missing values: 1",
            "identifiers: device_hash",
        ],
    );

    let conflict = error_of(&[
        ("transfers.csv", LEDGER.as_bytes()),
        ("labels.csv", b"account,label\n7,1\n007,0\n7,0\n"),
    ]);
    assert_has(&conflict, &["labels.csv, line 4", "conflicting labels", "line 2"]);
}

#[test]
fn doubts_name_their_flag_and_answers_are_remembered() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", "a;b;amount;date;class\nx;y;1.250;01/02/2024;-1\ny;z;2.500;03/02/2024;2\n");
    let steps =
        [("", "--sender a"), ("--sender a", "--receiver b"), ("--sender a --receiver b", "--decimal comma")];
    for (flags, wanted) in steps {
        assert_has(&sandbox.fail(&format!("info t.csv {flags}")), &["t.csv", wanted]);
    }
    let flags = "--sender a --receiver b --decimal comma";
    assert_has(&sandbox.fail(&format!("info t.csv {flags}")), &["line 2", "--dates day-first"]);
    assert_has(&sandbox.fail(&format!("info t.csv {flags} --dates day-first")), &["--fraud -1", "--fraud 2"]);
    sandbox.run(&format!("info t.csv {flags} --dates day-first --fraud -1"));
    let listed = rows(&sandbox.run("flagged t.csv --all --sort row --columns label,amount,time"));
    assert_eq!(
        [&listed[0]["label"], &listed[0]["amount"], &listed[0]["time"]],
        ["fraud", "1250", "2024-02-01 00:00"]
    );
    assert_has(&sandbox.fail("info t.csv --drop amonut"), &["amonut", "no such column"]);
}

#[test]
fn unlabelled_data_is_ranked_by_subscores_or_by_outside_scores() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", LEDGER);
    assert_has(
        &String::from_utf8(sandbox.output("flagged t.csv").stderr).unwrap(),
        &["no fraud probability"],
    );
    assert_has(&sandbox.fail("train t.csv"), &["no labels"]);
    sandbox.write("risk.csv", "account;risk\n7;0,9\n007;0,2\n");
    assert_eq!(sandbox.run("flagged t.csv --scores risk.csv --columns id,score"), "id,score\n7,0.9\n");
}

proptest! {
    #![proptest_config(ProptestConfig { cases: crate::support::cases(600), rng_seed: prop::test_runner::RngSeed::Fixed(2), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn damaged_files_give_an_error_or_a_whole_data_set(which in 0..5usize, edits in prop::collection::vec(any::<(usize, u8, bool)>(), 1..5)) {
        let (name, mut bytes) = match which {
            0 => ("t.csv", LEDGER.as_bytes().to_vec()),
            1 => (ELLIPTIC[0].0, ELLIPTIC[0].1.to_vec()),
            _ => [("t.mat", "relations.mat"), ("t.mat", "packed.mat"), ("t.parquet", "ledger.parquet")].map(|(name, file)| (name, fixture(file)))[which - 2].clone(),
        };
        for (place, byte, remove) in edits {
            let place = place % bytes.len();
            if remove && which < 2 { bytes.remove(place); } else { bytes[place] = if which < 2 { b",;\n\"-.0e \xff"[usize::from(byte) % 10] } else { byte }; }
        }
        let others = if which == 1 { &ELLIPTIC[1..] } else { &[] };
        match read_files(&[&[(name, &bytes[..])], others].concat()) {
            Ok(data) => prop_assert_eq!(data.features.values.len(), data.labels.len() * data.features.width()),
            Err(error) => prop_assert!(format!("{error:#}").contains("data"), "{error:#} names no file"),
        }
    }
}
