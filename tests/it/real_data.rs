//! Tests on real data, which cannot be part of this repository. They run where `../shared` is present.

use std::io::Read;

use crate::support::{Sandbox, assert_has, project, rows};

fn shared() -> Option<String> {
    let folder = project("../shared").canonicalize().ok().filter(|folder| folder.join("data").exists());
    folder.map(|folder| folder.display().to_string()).or_else(|| {
        crate::support::skip("there is no ../shared");
        None
    })
}

fn gunzip(path: String) -> String {
    let mut text = String::new();
    flate2::read::GzDecoder::new(std::fs::File::open(path).unwrap()).read_to_string(&mut text).unwrap();
    text
}

fn assert_subscores(found: &str, expected: &str) {
    let found: std::collections::HashMap<_, _> =
        rows(found).into_iter().map(|row| (row["id"].clone(), row)).collect();
    let expected = rows(expected);
    assert_eq!(found.len(), expected.len());
    for (row, (column, value)) in expected.iter().flat_map(|row| row.iter().map(move |cell| (row, cell))) {
        let [found, value] = [&found[&row["id"]][column], value].map(|cell| cell.parse::<f64>().unwrap());
        assert!(
            (found - value).abs() <= if column == "distance" { 1e-5 * value } else { 0.0 },
            "{column} of {row:?} is {found}"
        );
    }
}

#[test]
fn subscores_equal_networkx() {
    let (Some(shared), sandbox) = (shared(), Sandbox::new()) else { return };
    let expected =
        std::fs::read_to_string(format!("{shared}/expected/elliptic-step30-subscores.csv")).unwrap();
    assert_subscores(&sandbox.run(&format!("subscores {shared}/data/elliptic-step30")), &expected);

    sandbox.write(
        "whole/nodes.csv",
        gunzip(format!("{shared}/data/elliptic-graph/elliptic_txs_timesteps.csv.gz")),
    );
    sandbox.write(
        "whole/edges.csv",
        gunzip(format!("{shared}/data/elliptic-graph/elliptic_txs_edgelist.csv.gz")),
    );
    assert_subscores(
        &sandbox.run("subscores whole"),
        &gunzip(format!("{shared}/expected/elliptic-graph-subscores.csv.gz")),
    );
}

#[test]
fn every_set_opens_with_no_flags_and_its_published_counts() {
    let (Some(shared), sandbox) = (shared(), Sandbox::new()) else { return };
    let sets = [
        ("elliptic-step30", "edges", [2483, 2561, 83, 441]),
        ("ethereum-phishing", "transfers", [100_803, 221_181, 1660, 1700]),
        ("amlsim", "transfers", [20_000, 120_558, 1804, 18_196]),
        ("tolokers", "edges", [11_758, 519_000, 2566, 9192]),
        ("amazon-upu", "edges", [10_224, 175_608, 693, 9531]),
        ("amazon-upu-mat", "edges", [10_224, 175_608, 693, 9531]),
        ("yelpchi", "edges", [45_954, 3_846_979, 6677, 39_277]),
    ];
    for (set, links, counts) in sets {
        let info = sandbox.json(&format!("info {shared}/data/{set}"));
        assert_eq!(
            ["nodes", links, "fraud", "honest"].map(|key| info[key].as_u64().unwrap()),
            counts,
            "{set}"
        );
        assert_eq!(info["notes"].to_string().contains("gives the label away"), set == "amlsim", "{set}");
    }
    assert_has(&sandbox.run(&format!("info {shared}/data/amlsim")), &["\"fraudStep\" gives"]);
}

/// The floors are those of the recipes in PyTorch Geometric less 0.05, and of XGB-Graph.
#[test]
#[ignore = "takes a minute; `make test-accuracy` runs it"]
fn models_keep_their_accuracy_on_elliptic() {
    let (Some(shared), sandbox) = (shared(), Sandbox::new()) else { return };
    let splits: String =
        (0..5).map(|split| format!(" {shared}/splits/elliptic-step30/{split}.csv")).collect();
    let compared = sandbox
        .json(&format!("compare {shared}/data/elliptic-step30 --models gcn,gat,auto --split {splits}"));
    for (result, floor) in compared["results"].as_array().unwrap().iter().zip([0.717, 0.774, 0.952]) {
        assert!(
            result["auprc"]["mean"].as_f64().unwrap() >= floor,
            "{} has {}",
            result["name"],
            result["auprc"]
        );
    }
}

#[test]
fn the_default_queue_on_ethereum_holds_few_accounts_and_hardly_an_exchange() {
    let (Some(shared), sandbox) = (shared(), Sandbox::new()) else { return };
    let data = format!("{shared}/data/ethereum-phishing");
    sandbox.run(&format!("train {data} --model trees"));
    let queue = rows(&sandbox.run(&format!("flagged {data} --columns id")));
    let exchanges =
        std::fs::read_to_string(format!("{shared}/data/watchlists/exchanges.tagpack.yaml")).unwrap();
    let exchanges = exchanges.to_lowercase();
    assert!((20..=2000).contains(&queue.len()), "{}", queue.len());
    assert!(queue.iter().filter(|row| exchanges.contains(&row["id"])).count() <= 2);
}
