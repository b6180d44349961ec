//! Elliptic's files and MATLAB's.

use txlens::internals::data::Label;

use super::{ELLIPTIC, essence, feature, fixture, notes, read_files, zip};
use crate::support::assert_has;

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
