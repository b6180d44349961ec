use proptest::prelude::*;
use txlens::internals::features::Inputs;
use txlens::internals::graph::Node;
use txlens::internals::investigate::Query;
use txlens::internals::investigate::{Column, Investigation};
use txlens::internals::investigate::{ColumnType, filter};
use txlens::internals::investigate::{Histogram, Rows};
use txlens::internals::progress::Progress;
use txlens::internals::read::demo;
use txlens::internals::session::{VerdictChange, VerdictRecorder};
use txlens::internals::workspace::RowSet;
use txlens::internals::workspace::{Target, Verdict};

use crate::support::{Sandbox, assert_has, rows};

fn logit(score: f32) -> f32 {
    (score / (1.0 - score)).ln().min(16.0)
}

/// The score when the cells that `is_removed` picks, by row and feature, hold the usual value instead.
fn score_without(
    investigation: &Investigation,
    node: Node,
    usual: &[f32],
    is_removed: impl Fn(Node, usize) -> bool,
) -> f32 {
    let mut data = investigation.data().clone();
    let width = usual.len();
    let cell = |(index, &value): (usize, &f32)| {
        if is_removed(Node::new(index / width), index % width) { usual[index % width] } else { value }
    };
    data.features.values = data.features.values.iter().enumerate().map(cell).collect();
    let model = investigation.opened.workspace.run_in_use().unwrap().unwrap().model().unwrap();
    let quiet = Progress::hidden();
    data.labels = model.own_labels.as_ref().and_then(|own| own.on(&data)).unwrap_or(data.labels.clone());
    let inputs = Inputs::new(&data, &model.spec, &quiet).unwrap();
    model.score(&inputs, &[node], investigation.compute, &quiet).unwrap()[0]
}

#[test]
fn reasons_are_faithful_and_point_at_the_planted_pattern() {
    let sandbox = Sandbox::with_data(5000);
    for model in ["auto", "trees", "gcn", "gat --subscores branch", "hybrid", "er-gnn", "mlp", "svm", "bayes"]
    {
        sandbox.run(&format!("train data --model {model} --epochs 40 --split random"));
        let investigation = sandbox.investigation("data");
        let names = &investigation.data().features.names;
        let usual: Vec<f32> = (0..names.len())
            .map(|feature| {
                Histogram::new(&investigation, Column::Feature(feature), Rows::All, 4, Some(false)).classes[1]
                    .median as f32
            })
            .collect();
        // Validation rows are scored by the first fit, and `score_without` takes the second.
        let flagged = Query { rows: RowSet::Flagged, ..Query::default() }
            .nodes(&investigation)
            .unwrap()
            .into_iter()
            .filter(|&node| {
                !["auto", "trees"].contains(&model) || investigation.scoring().role(node).name() != "val"
            });
        let cases: Vec<Node> = flagged.step_by(12).take(12).collect();
        let ([mut top, mut random, mut top_neighbour, mut any_neighbour], mut planted) = ([0.0; 4], 0);
        for (case, &node) in cases.iter().enumerate() {
            let found = investigation.explain(node).unwrap();
            let stored = investigation.scoring().score(node);
            assert!(
                (investigation.score_without(node, &[]).unwrap() - stored).abs() < 1e-5,
                "{model}: what-if with nothing hidden"
            );
            let source = |name: &str| names.iter().position(|own| name.rsplit(' ').next() == Some(own));
            let strongest: Vec<usize> = found
                .reasons
                .iter()
                .filter(|reason| reason.effect > 0.0)
                .filter_map(|reason| source(&reason.name))
                .take(2)
                .collect();
            planted += usize::from(demo::PLANTED.contains(&names[strongest[0]].as_str()));
            let fall_without = |features: &[usize]| {
                logit(stored)
                    - logit(score_without(&investigation, node, &usual, |_, own| features.contains(&own)))
            };
            top += fall_without(&strongest);
            random += fall_without(&[case % names.len(), (5 * case + 7) % names.len()]);

            let fall = |other: Node| {
                logit(stored) - logit(score_without(&investigation, node, &usual, |row, _| row == other))
            };
            let around = investigation.data().graph.either().of(node);
            if let Some(&(strongest, _)) = found
                .neighbours
                .iter()
                .filter(|(other, _)| around.contains(other))
                .max_by(|a, b| a.1.total_cmp(&b.1))
            {
                top_neighbour += fall(strongest);
                any_neighbour += around.iter().map(|&other| fall(other)).sum::<f32>() / around.len() as f32;
            }
        }
        assert!(top > 2.0 * random.max(0.0), "{model}: features {top} against {random}");
        assert!(
            top_neighbour > any_neighbour || ["mlp", "svm", "bayes"].contains(&model),
            "{model}: neighbours {top_neighbour} against {any_neighbour}"
        );
        assert!(3 * planted >= 2 * cases.len(), "{model}: {planted} of {} planted", cases.len());
    }
}

#[test]
fn traces_respect_time_and_weigh_by_amount() {
    let sandbox = Sandbox::new();
    // `late` pays `mule` only after `mule` has paid us, so none of its money can be ours.
    sandbox.write("data/transfers.csv", "from,to,amount,time\nthief,mule,30,1\nshop,mule,10,1\nmule,us,40,2\nlate,mule,99,3\nthief,us,10,4\nshop,us,50,4\nus,cash,5,5\ncash,mule,1,6\n");
    sandbox.write("data/labels.csv", "id,label\nthief,1\nlate,1\nshop,0\n");
    let trace = sandbox.json("trace data us");
    for (name, expected) in [("direct", 0.1), ("indirect", 0.4 * 30.0 / 40.0), ("total_amount", 100.0)] {
        assert!((trace["upstream"]["exposure"][name].as_f64().unwrap() - expected).abs() < 1e-12, "{name}");
    }
    assert_eq!(trace["upstream"]["paths"].as_array().unwrap().len(), 1);
    assert_eq!(sandbox.json("trace data late --to us")["path"], serde_json::Value::Null);
    let path = sandbox.json("trace data cash --to shop");
    assert_eq!(
        (&path["direction"], &path["path"][0]["id"], &path["path"][1]["id"]),
        (&"upstream".into(), &"us".into(), &"shop".into())
    );
    assert_has(&sandbox.run("trace data mule"), &["cycle of 3"]);
}

#[test]
fn a_failed_transfer_moves_no_money() {
    for (column, [passed, failed]) in [
        ("isError", ["0", "1"]),
        ("txreceipt_status", ["1", "0"]),
        ("Status", ["Settled", "Declined - no funds"]),
        ("Status", ["", "Error(0)"]),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(
            "data/transfers.csv",
            format!("from,to,amount,{column}\nthief,us,90,{failed}\nshop,us,10,{passed}\n"),
        );
        sandbox.write("data/labels.csv", "id,label\nthief,1\n");
        let upstream = &sandbox.json("trace data us")["upstream"];
        assert_eq!(
            (&upstream["exposure"]["total_amount"], &upstream["paths"]),
            (&10.0.into(), &serde_json::json!([]))
        );
        let listed =
            sandbox.run("flagged data --all --where 'id = us' --columns received_total,received_count");
        assert_eq!(listed.lines().last(), Some("10,2"), "{column}");
        assert_has(&sandbox.run(&format!("trace data us --undirected --drop {column}")), &["no known fraud"]);
        assert_has(&sandbox.run("trace data us --status none"), &["90% direct"]);
    }
}

#[test]
fn exposure_follows_money_that_was_split_finely_and_counts_links_where_an_amount_is_unknown() {
    let sandbox = Sandbox::new();
    let mules: String = (0..4000).map(|mule| format!("thief,m{mule},1\nm{mule},us,1\n")).collect();
    sandbox.write(
        "data/transfers.csv",
        format!("from,to,amount\n{mules}thief,other,\nshop,other,5\nother,next,5\n"),
    );
    sandbox.write("data/labels.csv", "id,label\nthief,1\n");
    assert_has(
        &sandbox.run("trace data us"),
        &["0% direct and 100% indirect, as a share of the amount 4,000"],
    );
    assert_has(&sandbox.run("trace data other"), &["50% direct and 0% indirect, as a share of the links"]);
    assert_has(&sandbox.run("trace data next"), &["≥0% indirect, as a share of the amount 5"]);
}

#[test]
fn an_undo_leaves_what_someone_else_has_changed_since() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", "from,to\na,b\n");
    let investigation = sandbox.investigation("t.csv");
    let mut recorder = VerdictRecorder::default();
    recorder
        .record(
            &investigation,
            &Target::rows([Node(0), Node(1)]),
            &VerdictChange { verdict: Some(Verdict::Unsure), ..VerdictChange::default() },
        )
        .unwrap();
    recorder
        .record(
            &investigation,
            &Target::rows([Node(1)]),
            &VerdictChange { verdict: Some(Verdict::Fraud), ..VerdictChange::default() },
        )
        .unwrap();
    sandbox.run("verdict t.csv a clear --note checked");
    assert_eq!(recorder.undo(&investigation).unwrap().unwrap().targets, [Target::Row(Node(1))]);
    assert_has(&recorder.undo(&investigation).unwrap_err().to_string(), &["tester has changed a"]);
    assert_has(&sandbox.run("verdicts t.csv"), &["a,clear,checked", "b,unsure"]);
}

#[test]
fn an_id_is_found_however_it_is_typed() {
    let sandbox = Sandbox::new();
    let address = "0x5aAeb6053F3E94C9b9A09f33669435E7Ef1BeAed";
    sandbox.write("t.csv", format!("from,to\n{address},Café\n"));
    for id in [address, "Cafe\u{301}"] {
        sandbox.run(&format!("verdict t.csv {id} fraud"));
        assert_eq!(
            rows(&sandbox.run(&format!("flagged t.csv --all --where 'id = {id}'")))[0]["verdict"],
            "fraud"
        );
    }
}

#[test]
fn filters_select_rows_and_point_at_mistakes() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "data/nodes.csv",
        "id,label,age,home town\n007,1,30,Bern\n7,0,,Bern\nab7,,50,Graz\nzz,,70,Graz\n",
    );
    sandbox.write("data/edges.csv", "src,dst\n007,7\n7,ab7\n");
    sandbox.run("verdict data zz clear");
    let investigation = sandbox.investigation("data");
    let ids = |text: &str| {
        let filter = filter::parse(text, &investigation).unwrap();
        investigation
            .data()
            .nodes()
            .filter(|&node| filter.accepts(&investigation, node))
            .map(|node| investigation.data().id(node))
            .collect::<Vec<_>>()
            .join(" ")
    };
    let cases = [
        ("age >= 50 and verdict = none", "ab7"),
        ("label = illicit or age>60 and not bfs_size > 1", "007 zz"),
        ("(label = fraud or age > 60) and bfs_size = 1", "zz"),
        ("id = 7", "7"),
        ("B7", "ab7"),
        ("age = none", "7"),
        ("age != 30", "7 ab7 zz"),
        ("'home town' = bern && receivers = 1 AND senders < 1", "007"),
    ];
    cases.into_iter().for_each(|(filter, expected)| assert_eq!(ids(filter), expected, "{filter}"));
    let mistake = |text: &str| filter::parse(text, &investigation).unwrap_err().to_string();
    assert_has(&mistake("age > 3 and bfs_sze > 2"), &["did you mean bfs_size", "\n              ^^^^^^^"]);
    assert_has(&mistake("verdict = guilty"), &["one of fraud, clear"]);
    assert_has(&mistake(&"(".repeat(500)), &["nested deeper"]);
    assert_eq!(filter::completions("age > 3 and bf", &investigation), (12, vec!["bfs_size".to_owned()]));

    let words = prop::sample::select(vec![
        "age", "id", "口", " ", "(", ")", "not ", " and ", " or ", "<", "=", "~", "!", "'", "\"", "1e9",
        "none", "&", "label", "\n",
    ]);
    let config = ProptestConfig {
        cases: crate::support::cases(3000),
        rng_seed: prop::test_runner::RngSeed::Fixed(3),
        failure_persistence: None,
        ..ProptestConfig::default()
    };
    proptest!(config, |(parts in prop::collection::vec(words, 1..9))| {
        let text = parts.concat();
        prop_assert!(filter::completions(&text, &investigation).0 <= text.len());
        match filter::parse(&text, &investigation) {
            Ok(filter) if !text.trim().is_empty() => prop_assert_ne!(filter.accepts(&investigation, Node(0)), filter::parse(&format!("not ({text})"), &investigation).unwrap().accepts(&investigation, Node(0))),
            Ok(_) => {}
            Err(mistake) => prop_assert!(mistake.pointer().contains('^')),
        }
    });
}

#[test]
fn each_bins_filter_lists_exactly_its_rows() {
    let investigation = Sandbox::with_data(1500).investigation("data");
    for (column, logarithmic) in Column::all(&investigation)
        .into_iter()
        .filter(|column| column.kind(&investigation) == ColumnType::Number)
        .flat_map(|column| [(column, true), (column, false)])
    {
        let histogram = Histogram::new(&investigation, column, Rows::All, 40, Some(logarithmic));
        for bin in 0..histogram.bins.count() {
            let query = Query {
                rows: RowSet::All,
                filter: filter::parse(&histogram.filter_for(&investigation, bin), &investigation).unwrap(),
                ..Query::default()
            };
            assert_eq!(
                query.nodes(&investigation).unwrap().len(),
                histogram.classes.iter().map(|class| class.counts[bin]).sum::<usize>(),
                "{column:?}"
            );
        }
    }
}

#[test]
fn verdicts_teach_the_next_run_but_never_its_test_figures() {
    let sandbox = Sandbox::with_data(4000);
    let train = || sandbox.json("train data --model trees --epochs 40");
    let before = train();
    let scores = sandbox.run("score data");
    let late = |filter: &str| rows(&sandbox.run(&format!("flagged data --all --limit 4 --where '{filter}'")));
    let judged = [late("split = test and label = fraud"), late("step >= 8 and label = unknown")].concat();
    judged.iter().for_each(|row| _ = sandbox.run(&format!("verdict data {} fraud", row["id"])));
    let after = train();
    assert_eq!((&after["verdicts"], &after["test"]), (&8.into(), &before["test"]));
    assert_ne!(sandbox.run("score data"), scores);
    assert_eq!(late("verdict = fraud and split != train"), []);
}

#[test]
fn verdicts_alone_are_enough_to_train() {
    let sandbox = Sandbox::with_data(1500);
    let truth = demo::generate(1500, 0);
    sandbox.run("info data --label none --drop label");
    for class in [txlens::internals::data::Label::FRAUD, txlens::internals::data::Label::HONEST] {
        for node in truth.nodes().filter(|&node| truth.label(node) == class).take(3) {
            sandbox.run(&format!(
                "verdict data {} {}",
                truth.id(node),
                if class.is_fraud() { "fraud" } else { "clear" }
            ));
        }
    }
    let run = sandbox.json("train data");
    assert_eq!((&run["verdicts"], &run["test"]), (&6.into(), &serde_json::Value::Null));
    assert!(
        rows(&sandbox.run("flagged data --all --sort useful --limit 5"))
            .iter()
            .all(|row| row["verdict"] == "none")
    );
}

#[test]
fn users_text_stays_text_everywhere() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", "from,to,amount,<i>memo\n<script>x</script>,=cmd|calc,1,\x1b[2J\n=cmd|calc,\x1b]0;x\x07\u{9b}b,2,<img src=x>\n");
    sandbox.run("verdict t.csv '=cmd|calc' fraud --note '@SUM(1) </td><b>\x1b[31m'");
    sandbox.run("report t.csv '=cmd|calc' --out case.html");
    let outputs = [
        "flagged t.csv --all",
        "flagged t.csv --all --json",
        "subscores t.csv",
        "verdicts t.csv --history",
        "trace t.csv '<script>x</script>'",
        "info t.csv",
    ];
    for output in outputs.map(|arguments| sandbox.run(arguments)) {
        assert!(!output.contains(|c: char| c.is_control() && c != '\n'), "{output:?}");
        assert!(
            !output.lines().flat_map(|line| line.split(',')).any(|cell| cell.starts_with(['=', '@'])),
            "{output}"
        );
    }
    for markup in [sandbox.read("case.html"), sandbox.run("neighbourhood t.csv '=cmd|calc'")] {
        assert!(
            markup.contains("script")
                && ["<script", "<img", "<b>", "<i>"].iter().all(|tag| !markup.contains(tag)),
            "{markup}"
        );
    }
}

#[test]
fn unlabelled_data_is_ranked_by_subscores_or_by_outside_scores() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", crate::readers::LEDGER);
    assert_has(
        &String::from_utf8(sandbox.output("flagged t.csv").stderr).unwrap(),
        &["not a fraud probability"],
    );
    assert_has(&sandbox.fail("train t.csv"), &["no labels"]);
    sandbox.write("risk.csv", "account;risk\n7;0,9\n007;0,2\n");
    let by_model =
        sandbox.run("flagged t.csv --scores risk.csv --columns id,score --where 'raised_by ~ model'");
    assert_eq!(by_model, "id,score\n7,0.9\n");
}
