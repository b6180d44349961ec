//! Files that cannot be read.

use proptest::prelude::*;

use super::{ELLIPTIC, LEDGER, error_of, fixture, gzip, read, read_files};
use crate::support::{Sandbox, assert_has};

#[test]
fn faults_name_the_file_the_line_and_the_cause() {
    assert_has(&error_of(&ELLIPTIC[..2]), &["elliptic_txs_edgelist.csv is missing"]);
    let pointer = b"version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 690\n";
    let cut_download = gzip(&ELLIPTIC[0].1.repeat(50));
    let broken: [(&[u8], &[&str]); 6] = [
        (b"11,1,0.5,1,3\n\n22,1,1.5,2,4\n33,2,2.5", &["line 4", "cut short", "3 of 5"]),
        (b"11,1,0.5,1,3\r\n22,1,1.5x,2,4\r\n", &["line 2", "field 3", "1.5x", "not a number"]),
        (b"11,1,0.5,1,3\n11,1,1.5,2,4\n", &["line 2", "already appears", "line 1"]),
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
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
    std::io::Write::write_all(&mut packer, &vec![b'0'; 8 << 20]).unwrap();
    let member = packer.finish().unwrap();
    assert_has(
        &error_of(&[("transfers.csv.gz", &member.repeat(200))]),
        &["transfers.csv.gz", "unpack to more than the limit"],
    );
}

#[test]
fn any_damaged_byte_of_a_parquet_file_is_read_or_named() {
    let sandbox = Sandbox::new();
    let whole = fixture("ledger.parquet");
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
