use txlens::internals::data::Label;
use txlens::internals::graph::Node;
use txlens::internals::read::demo;

use crate::support::{Sandbox, assert_has, rows};

const MODELS: [&str; 10] = [
    "auto",
    "trees",
    "sage",
    "gcn --subscores clique",
    "gat --subscores branch",
    "hybrid",
    "er-gnn",
    "mlp",
    "svm",
    "bayes",
];

fn flipped(label: Label) -> Label {
    [Label::UNKNOWN, Label::FRAUD, Label::HONEST][label.index()]
}

/// Splits the demo's rows by their number, so that every part has neighbours in the others.
fn write_split(sandbox: &Sandbox, data: &txlens::internals::data::Dataset) {
    let line =
        |node: Node| format!("{},{}\n", data.id(node), ["train", "train", "val", "test"][node.index() % 4]);
    sandbox.write(
        "split.csv",
        "id,split\n".to_owned()
            + &data.nodes().filter(|&node| data.label(node).is_known()).map(line).collect::<String>(),
    );
}

#[test]
fn every_model_learns_is_saved_and_travels() {
    let sandbox = Sandbox::with_data(4000);
    sandbox.write_plain(
        "next-day",
        &txlens::internals::data::Dataset {
            labels: vec![Label::UNKNOWN; 1500].into(),
            ..demo::generate(1500, 7)
        },
    );
    let truth = demo::generate(1500, 7);
    for model in MODELS {
        let run = sandbox.json(&format!("train data --model {model} --epochs 40"));
        assert!(run["val"]["auroc"].as_f64().unwrap() > 0.75, "{model}: {run}");
        assert_eq!(run["epochs"], if ["svm", "bayes"].contains(&model) { 1 } else { 40 });
        sandbox.run("export data --out model.txlens");
        let unseen = |flags: &str| {
            sandbox.run(&format!("flagged data --all --where 'label = unknown' --columns id,score {flags}"))
        };
        assert!(unseen("--from model.txlens") == unseen(""), "{model}");

        let scores = rows(&sandbox.run("score next-day --from model.txlens"))
            .into_iter()
            .map(|row| row["score"].parse::<f32>().unwrap());
        let judged = scores
            .zip(&*truth.labels)
            .filter(|(_, label)| label.is_known())
            .map(|(score, label)| (score, label.is_fraud()));
        assert!(
            txlens::internals::train::Ranking::new(judged).auroc().unwrap() > 0.75,
            "{model} on unlabelled data"
        );
    }
    assert_has(
        &sandbox.fail("score next-day --from model.txlens --drop fee_rate"),
        &["does not fit", "fee_rate"],
    );
    assert_eq!(sandbox.json("runs data").as_array().unwrap().len(), MODELS.len());
}

/// Which also shows that one seed gives one result.
#[test]
fn flipping_the_test_labels_changes_no_score_or_flag() {
    let sandbox = Sandbox::with_data(2500);
    let data = demo::generate(2500, 0);
    let labels = data
        .nodes()
        .map(|node| if node.index() % 4 == 3 { flipped(data.label(node)) } else { data.label(node) })
        .collect();
    sandbox.write_plain("flipped", &txlens::internals::data::Dataset { labels, ..data.clone() });
    write_split(&sandbox, &data);
    for model in MODELS {
        let [(honest_auroc, honest), (flipped_auroc, flipped)] = ["data", "flipped"].map(|data| {
            let run = sandbox.json(&format!("train {data} --model {model} --epochs 6 --split split.csv"));
            (run["test"]["auroc"].as_f64().unwrap(), sandbox.run(&format!("score {data}")))
        });
        assert!(honest == flipped && (honest_auroc + flipped_auroc - 1.0).abs() < 1e-9, "{model}");
    }
    sandbox.run("train data --model bayes --split random --seed 1");
    assert_ne!(sandbox.run("score data"), sandbox.run("score flipped"));
}

#[test]
fn under_a_split_by_time_later_periods_change_no_weight() {
    let sandbox = Sandbox::with_data(4000);
    let data = demo::generate(4000, 0);
    let is_late = |node: Node| data.timeline.as_ref().unwrap().steps[node.index()] >= 7;
    let mut changed = data.clone();
    changed.labels = data
        .nodes()
        .map(|node| if is_late(node) { flipped(data.label(node)) } else { data.label(node) })
        .collect();
    changed.features.values = data
        .nodes()
        .flat_map(|node| {
            data.features
                .row(node.index())
                .iter()
                .map(move |value| if is_late(node) { 3.0 - 9.0 * value } else { *value })
        })
        .collect();
    let into_the_past = data
        .nodes()
        .filter(|&node| is_late(node))
        .flat_map(|node| [(node, Node::new(node.index() % 2000)), (Node::new(node.index() % 1999), node)]);
    changed.graph = txlens::internals::graph::Graph::new(
        4000,
        &data.graph.outgoing().pairs().chain(into_the_past).collect::<Vec<_>>(),
        false,
    );
    sandbox.write_plain("changed", &changed);
    for model in MODELS {
        let [before, after] = ["data", "changed"].map(|data| {
            assert_eq!(
                sandbox.json(&format!("train {data} --model {model} --epochs 4 --split temporal"))["split"],
                "by time: val from 6, test from 8"
            );
            let path = sandbox.workspace(data).run_in_use().unwrap().unwrap().model_path();
            let model: txlens::internals::model::Model =
                txlens::internals::model::ModelContainer::load(&path).unwrap();
            let tensors = safetensors::SafeTensors::deserialize(&std::fs::read(path).unwrap())
                .unwrap()
                .tensors()
                .into_iter()
                .filter(|(name, _)| name != "description")
                .map(|(name, view)| (name, view.data().to_vec()))
                .collect::<std::collections::BTreeMap<_, _>>();
            (tensors, serde_json::json!([model.members, model.calibration, model.threshold]))
        });
        assert!(before == after, "{model}");
    }
}

#[test]
fn later_periods_do_not_choose_which_values_of_a_category_are_learned_from() {
    let sandbox = Sandbox::new();
    // Thirty busy shops open in the test periods, and would push the early ones out of the commonest values.
    let row = |node: usize| {
        let (step, shop) = if node < 700 {
            (node / 100, format!("early{}", node % 20))
        } else {
            (7 + node % 3, format!("late{}", node % 30))
        };
        format!(
            "{node},{},{step},{shop}\n",
            if node < 1000 { u8::from(node.is_multiple_of(7)).to_string() } else { String::new() }
        )
    };
    sandbox
        .write("data/nodes.csv", "id,label,step,shop\n".to_owned() + &(0..4000).map(row).collect::<String>());
    sandbox.write("data/edges.csv", "src,dst\n0,1\n");
    sandbox.run("train data --model bayes");
    let features = sandbox.workspace("data").run(1).unwrap().model().unwrap().spec.features;
    let features: Vec<String> = features.iter().map(txlens::internals::features::Feature::name).collect();
    assert!(
        features.len() == 20 && features.iter().all(|name| name.starts_with("shop=early")),
        "{features:?}"
    );
    sandbox.run("export data --out model");
    assert_eq!(sandbox.run("score data --from model"), sandbox.run("score data"));
}

#[test]
fn a_column_that_gives_the_label_away_is_left_out_and_a_strong_one_stays() {
    let sandbox = Sandbox::new();
    let mut data = demo::generate(4000, 0);
    let fraud = |node: Node| data.label(node).is_fraud();
    let column = |name: &str, value: &dyn Fn(Node) -> f32| {
        (name.to_owned(), data.nodes().map(value).collect::<Vec<_>>())
    };
    let columns = vec![
        column("closed_on", &|node| {
            if fraud(node) && node.index() % 3 > 0 { node.index() as f32 } else { -1.0 }
        }),
        column("cleared_on", &|node| if fraud(node) { f32::NAN } else { (node.index() % 97) as f32 }),
        column("strong", &|node| (node.index() * 7 % 100) as f32 + if fraud(node) { 80.0 } else { 0.0 }),
        column("test_only", &|node| f32::from(fraud(node) && node.index() % 4 == 3)),
    ];
    data.features = txlens::internals::data::Matrix::from_columns(columns);
    sandbox.write_plain("data", &data);
    write_split(&sandbox, &data);
    let left_out = |flags: &str| {
        sandbox.json(&format!("train data --model bayes --split split.csv {flags}"))["left_out"].to_string()
    };
    assert_has(&sandbox.run("info data"), &["\"closed_on\" gives the label away", "--keep closed_on"]);
    assert_eq!(
        [left_out(""), left_out("--keep closed_on")],
        [r#"["closed_on","cleared_on"]"#, r#"["cleared_on"]"#]
    );
}

#[test]
fn little_memory_means_mini_batches_and_the_same_way_of_scoring() {
    let sandbox = Sandbox::with_data(4000);
    let output = sandbox.output("train data --model gat --epochs 5 --memory 0.02 --json");
    assert_has(&String::from_utf8(output.stderr).unwrap(), &["samples neighbours in batches"]);
    assert!(
        serde_json::from_slice::<serde_json::Value>(&output.stdout).unwrap()["val"]["auroc"]
            .as_f64()
            .unwrap()
            > 0.75
    );
    sandbox.run("export data --out model");
    for (pieces, whole) in
        rows(&sandbox.run("score data")).iter().zip(rows(&sandbox.run("score data --from model")))
    {
        assert!(
            (pieces["score"].parse::<f32>().unwrap() - whole["score"].parse::<f32>().unwrap()).abs() < 1e-4
        );
    }
    assert_has(&sandbox.fail("train data --model gat --memory 0.0001"), &["even for its smallest batches"]);
}

#[test]
fn networks_use_relations_and_edge_attributes() {
    // Only who pays whom tells the classes apart: fraud is paid by the first ten nodes, in one relation and in large sums.
    let sandbox = Sandbox::new();
    let nodes: String = (0..600)
        .map(|node| {
            format!(
                "{node},{},{}\n",
                if node < 20 { String::new() } else { (node % 2).to_string() },
                u8::from(node < 10)
            )
        })
        .collect();
    sandbox.write("data/nodes.csv", format!("id,label,marked\n{nodes}"));
    for (relation, swapped) in [("pays", 0), ("knows", 1)] {
        let edges: String = (20..600)
            .map(|node| {
                format!("{},{node},{}\n", node / 2 % 10 + 10 * ((node + swapped + 1) % 2), 100 - 99 * swapped)
            })
            .collect();
        sandbox.write(&format!("data/edges_{relation}.csv"), format!("src,dst,amount\n{edges}"));
    }
    let auroc = |model: &str| {
        sandbox.json(&format!("train data --model {model} --epochs 40"))["test"]["auroc"].as_f64().unwrap()
    };
    assert!(auroc("hybrid") > 0.95 && auroc("mlp") == 0.5);
    sandbox.run("train data --model er-gnn --epochs 3");
    let model = std::fs::read(sandbox.workspace("data").run_in_use().unwrap().unwrap().model_path()).unwrap();
    let shares: Vec<f32> = bytemuck::pod_collect_to_vec(
        safetensors::SafeTensors::deserialize(&model).unwrap().tensor("0.kept_share").unwrap().data(),
    );
    assert!(shares.len() == 2 && shares.iter().all(|share| (0.43..0.57).contains(share)), "{shares:?}");
}

#[test]
fn a_ledgers_model_fits_a_day_without_one_of_its_categories() {
    let sandbox = Sandbox::new();
    let day = |kinds: [&str; 2]| {
        (0..400).fold("from,to,kind\n".to_owned(), |all, row| {
            format!("{all}a{},b{row},{}\n", row % 80, kinds[usize::from(row % 7 < 3)])
        })
    };
    sandbox.write("monday/transfers.csv", day(["sale", "refund"]));
    sandbox.write(
        "monday/labels.csv",
        (0..80).fold("id,label\n".to_owned(), |all, row| format!("{all}a{row},{}\n", row % 2)),
    );
    sandbox.write("tuesday.csv", day(["sale", "sale"]));
    sandbox.run("train monday --model bayes");
    sandbox.run("export monday --out model");
    assert_eq!(rows(&sandbox.run("score tuesday.csv --from model")).len(), 480);
}

#[test]
fn a_model_takes_another_day_only_in_its_own_currency() {
    let sandbox = Sandbox::new();
    let day = |in_yen: fn(usize) -> bool| {
        let row = |row: usize| {
            let euros = 1 + row % 50;
            let label = u8::from(row % 50 > 40);
            let amount = if in_yen(row) { format!("¥{}", euros * 128) } else { format!("€{euros}") };
            format!("{row},a{},b{row},{amount},{label}\n", row % 80)
        };
        "id,from,to,amount,label\n".to_owned() + &(0..400).map(row).collect::<String>()
    };
    sandbox.write("monday.csv", day(|row| row % 3 == 0));
    sandbox.write("tuesday.csv", day(|_| true));
    sandbox.run("train monday.csv --model bayes --rates JPY=0.0078125 --drop amount_is_round");
    sandbox.run("export monday.csv --out model");
    sandbox.write("wednesday.csv", day(|_| true).replace('¥', "£"));
    assert_has(
        &sandbox.fail("score wednesday.csv --from model"),
        &["amounts in EUR", "--rates 'EUR=1,GBP=RATE'"],
    );
    let flags = |arguments: &str| {
        rows(&sandbox.run(arguments)).into_iter().map(|row| row["flagged"].clone()).collect::<Vec<_>>()
    };
    assert_eq!(
        flags("score wednesday.csv --from model --rates EUR=1,GBP=0.0078125"),
        flags("score monday.csv")
    );
    assert_eq!(flags("score tuesday.csv --from model"), flags("score monday.csv"));
}

#[test]
fn thresholds_follow_a_budget_or_a_precision() {
    let sandbox = Sandbox::with_data(4000);
    sandbox.run("train data --model mlp --epochs 20 --top 25");
    assert_eq!(rows(&sandbox.run("flagged data --where 'label = unknown'")).len(), 25);
    assert_eq!(rows(&sandbox.run("flagged data --top 7 --where 'label = unknown'")).len(), 7);
    assert!(
        sandbox.json("train data --model trees --epochs 60 --precision 0.9")["val"]["precision"]
            .as_f64()
            .unwrap()
            >= 0.9
    );
}

#[test]
fn compare_and_sweep_print_pictures_and_write_json() {
    let sandbox = Sandbox::with_data(2500);
    assert_has(
        &sandbox.run("compare data --models gcn+clique,bayes --seeds 2 --epochs 5 --out c.json"),
        &["gcn+clique", "±", "┃", "by time"],
    );
    let compared: serde_json::Value = serde_json::from_str(&sandbox.read("c.json")).unwrap();
    let runs = compared["results"][0]["runs"]
        .as_array()
        .unwrap()
        .iter()
        .map(|run| run["test"]["auprc"].as_f64().unwrap());
    assert!(
        (compared["results"][0]["auprc"]["mean"].as_f64().unwrap() - runs.sum::<f64>() / 2.0).abs() < 1e-12
    );
    assert_has(
        &sandbox.run("sweep data --values 0.1,0.9 --seeds 1 --epochs 5 --out s.json"),
        &["R recall", "┤"],
    );
    let swept: serde_json::Value = serde_json::from_str(&sandbox.read("s.json")).unwrap();
    assert_ne!(swept["results"][0]["auprc"], swept["results"][1]["auprc"]);
}

#[test]
fn wrong_usage_and_a_missing_gpu_have_their_statuses() {
    let sandbox = Sandbox::with_data(1000);
    for arguments in
        ["train", "train data --model forest", "train data --epochs 0", "flagged data --where 'score >'"]
    {
        assert_eq!(sandbox.output(arguments).status.code(), Some(2), "{arguments}");
    }
    if sandbox.run("doctor").contains("not usable") {
        assert_has(&sandbox.fail("train data --device cuda"), &["--device cuda cannot be used: "]);
        assert_eq!(sandbox.json("train data --model bayes")["device"], "cpu");
    }
}

/// Without a GPU this has nothing to compare.
#[test]
fn a_model_trained_on_one_device_scores_alike_on_the_other() {
    let sandbox = Sandbox::with_data(2500);
    if sandbox.run("doctor").contains("not usable") {
        return crate::support::skip("there is no GPU");
    }
    for (model, [trained, scored]) in
        MODELS.into_iter().flat_map(|model| [(model, ["cuda", "cpu"]), (model, ["cpu", "cuda"])])
    {
        sandbox.run(&format!("train data --model {model} --epochs 5 --device {trained}"));
        sandbox.run("export data --out model");
        for (own, other) in rows(&sandbox.run("score data"))
            .iter()
            .zip(rows(&sandbox.run(&format!("score data --from model --device {scored}"))))
        {
            assert!(
                (own["score"].parse::<f32>().unwrap() - other["score"].parse::<f32>().unwrap()).abs() < 1e-2,
                "{model}"
            );
        }
    }
}

#[test]
fn networks_keep_to_the_threads_that_the_process_may_use() {
    let sandbox = Sandbox::new();
    let output = sandbox.command("doctor").env("RAYON_NUM_THREADS", "1").output().unwrap();
    assert_has(&String::from_utf8_lossy(&output.stdout), &["1 thread (1 for networks)"]);
}

#[test]
fn the_log_times_each_step() {
    let sandbox = Sandbox::with_data(1500);
    let mut train = sandbox.command("train data --model trees --epochs 3");
    assert!(train.env("TXLENS_LOG", sandbox.path("log")).output().unwrap().status.success());
    assert_has(&sandbox.read("log"), &["started", "open_data:read_files", "first_fit", "time.busy"]);
}
