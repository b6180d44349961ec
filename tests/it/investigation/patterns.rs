use std::collections::BTreeSet;

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;
use txlens::internals::features::RowMeaning;
use txlens::internals::features::{PatternFeature, PatternMeasure};

use crate::support::{Sandbox, assert_has, rows};

const HOUR: i64 = 3600;

/// Half a year of shopping and monthly wages, with one scheme of each kind. A scheme's ids begin with its kind.
pub fn ledger() -> String {
    let mut random = Pcg64Mcg::seed_from_u64(0);
    let mut all: Vec<(i64, String, String, String, f64)> = Vec::new();
    for row in 0..12_000 {
        let person = random.random_range(0..600);
        let amount = random.random_range(1.0..6.5f64).exp();
        let shop = format!("shop{}", (person + random.random_range(0..4) * 7) % 30);
        all.push((
            random.random_range(0..180 * 24 * HOUR),
            format!("h{row}"),
            format!("p{person}"),
            shop,
            amount,
        ));
    }
    for (month, person) in (0..6).flat_map(|month| (0..200).map(move |person| (month, person))) {
        let wage = 1800.0 + f64::from(person * 7);
        all.push((
            month * 720 * HOUR,
            format!("w{month}-{person}"),
            "employer".into(),
            format!("p{person}"),
            wage,
        ));
    }
    let mut add = |kind: &str, hour: i64, from: String, to: String, amount: f64| {
        all.push((hour * HOUR, format!("{kind}/{}", all.len()), from, to, amount))
    };
    let mut rest = 50_000.0;
    for step in 0..8 {
        let name = |prefix: &str| format!("{prefix}{step}");
        let size = 300.0 * 1.4f64.powi(step as i32);
        add("fan-in", 400 + 9 * step, name("fi"), "collector".into(), size);
        add("fan-out", 800 + 9 * step, "spreader".into(), name("fo"), size);
        add("gather-scatter", 1200 + 5 * step, name("gi"), "middle".into(), size);
        add("gather-scatter", 1260 + 5 * step, "middle".into(), name("go"), size * 0.8);
        add("scatter-gather", 1600 + 5 * step, "source".into(), name("sg"), size);
        add("scatter-gather", 1670 + 5 * step, name("sg"), "sink".into(), size * 0.97);
        add(
            "cycle",
            2000 + 26 * step,
            name("c"),
            format!("c{}", (step + 1) % 8),
            7000.0 - 50.0 * step as f64,
        );
        add("peel-chain", 2400 + 26 * step, name("peel"), name("aside"), 0.05 * rest);
        rest *= 0.95;
        add("peel-chain", 2401 + 26 * step, name("peel"), format!("peel{}", step + 1), rest);
        add("structuring", 3200 + 20 * step, "smurf".into(), "bank".into(), 9400.0 + 70.0 * step as f64);
    }
    for step in 0..3 {
        add(
            "pass-through",
            2800 + step,
            format!("pt{step}"),
            format!("pt{}", step + 1),
            22_000.0 - step as f64,
        );
    }
    all.sort_by_key(|row| row.0);
    let line = |(time, id, from, to, amount): &(i64, String, String, String, f64)| {
        format!("{id},{},{from},{to},{amount:.2}\n", 1_704_067_200 + time)
    };
    format!("id,time,from,to,amount\n{}", all.iter().map(line).collect::<String>())
}

#[test]
fn each_scheme_is_one_finding_and_wages_and_shops_raise_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", ledger());
    let found = sandbox.json("patterns t.csv");
    let alerting =
        Vec::from_iter(found.as_array().unwrap().iter().filter(|own| own["raises_alerts"] == true));
    let kinds = BTreeSet::from_iter(alerting.iter().map(|own| own["kind"].as_str().unwrap()));
    assert_eq!((kinds.len(), alerting.len()), (8, 8), "{}", sandbox.run("patterns t.csv --limit 12"));
    for finding in alerting {
        let prefix = format!("{}/", finding["kind"].as_str().unwrap());
        let transfers = finding["transfers"].as_array().unwrap();
        assert!(transfers.iter().all(|id| id.as_str().unwrap().starts_with(&prefix)), "{finding}");
        let planted = sandbox.read("t.csv").lines().filter(|line| line.starts_with(&prefix)).count();
        assert!(5 * transfers.len() >= 4 * planted, "{finding}");
    }
    let cycle = rows(&sandbox.run("flagged t.csv --where 'pattern ~ cycle' --columns id,raised_by"));
    assert_eq!(cycle.len(), 8);
    assert_has(&cycle[0]["raised_by"], &["pattern cycle"]);
    let raised = rows(&sandbox.run("flagged t.csv --all --where 'raised_by ~ pattern' --columns raised_by"));
    assert!(!raised.is_empty() && raised.iter().all(|row| row["raised_by"].contains("pattern")));
    assert!(sandbox.json("patterns t.csv --kind cycle --window 2d").as_array().unwrap().is_empty());
    assert_has(&sandbox.run("trace t.csv c3"), &["cycle of 8 hops"]);

    sandbox.write("services.txt", "collector\n");
    sandbox.run("lists t.csv --add services.txt --as service");
    assert!(!sandbox.run("patterns t.csv").contains("collector"));
}

#[test]
fn a_pattern_is_a_feature_only_once_it_is_complete() {
    let sandbox = Sandbox::new();
    // With a label on each row, the transfers are what is scored.
    let line = |(row, line): (usize, &str)| {
        format!("{line},{}\n", if row == 0 { "label" } else { ["0", "1"][row % 2] })
    };
    let whole: String = ledger().lines().enumerate().map(line).collect();
    let closing = whole.lines().position(|line| line.contains(",c7,c0,")).unwrap();
    sandbox.write("whole.csv", &whole);
    sandbox.write(
        "part.csv",
        whole.lines().take(closing + 1).map(|line| format!("{line}\n")).collect::<String>(),
    );
    let investigations = ["whole.csv", "part.csv"].map(|name| sandbox.investigation(name));
    let features =
        PatternFeature::all_for(investigations[0].data().any_ledger().unwrap(), 240.0 * HOUR as f64);
    assert_eq!(features.len(), 3);
    let [whole, part] = investigations.map(|investigation| {
        PatternFeature::columns(
            &features,
            investigation.data(),
            0..investigation.data().node_count(),
            RowMeaning::AsMoved,
        )
    });
    for ((feature, whole), part) in features.iter().zip(whole).zip(part) {
        assert_eq!(whole[..closing], part[..], "{feature:?}");
        if feature.measure == PatternMeasure::CycleHops {
            assert_eq!(whole.iter().position(|&hops| hops == 8.0), Some(closing - 1));
        }
    }
}
