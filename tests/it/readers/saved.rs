//! Files as people save them, and what is counted or asked about them.

use super::{LEDGER, error_of, essence, feature, fixture, gzip, notes, read_files, zip};
use crate::support::{Sandbox, assert_has, rows};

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
    assert_has(
        &error_of(&ledger("1001,1002,5\n1002,1003,7\n")),
        &["--sender column_1 --receiver column_2    (1001, 1002"],
    );
    assert_has(
        &error_of(&[("transfers.csv", LEDGER.as_bytes()), ("labels.csv", b"id,label\n0007,1\n")]),
        &["labels.csv, line 2", "not a sender or receiver"],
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
    assert_eq!(
        (data.node_count(), feature(&data, "007", "sent_total")),
        (3, 1250.5),
        "a part that repeats another counts once"
    );
    assert_eq!(
        data.ledger().unwrap().show_time(txlens::internals::data::TransferId(0)).unwrap(),
        "2024-03-25 14:05"
    );
    assert_has(&error_of(&[("t.parquet", &part[..part.len() - 20])]), &["t.parquet", "cut short"]);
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
    assert_eq!(*data.features.names, ["age", "country=DE", "country=FR"]);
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
