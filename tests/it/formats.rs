//! What users have stored must open in every later version. Each folder in `fixtures/formats` was written by
//! the version that introduced its format, together with what that version printed. Never regenerate one.

use crate::support::{Sandbox, copy_folder, project, rows};

#[test]
fn stored_workspaces_and_models_open_whole() {
    let mut versions = std::fs::read_dir(project("tests/fixtures/formats")).unwrap().peekable();
    assert!(versions.peek().is_some());
    for version in versions {
        let sandbox = Sandbox::new();
        copy_folder(&version.unwrap().path().join("."), &sandbox.path(""));
        let run = |arguments: &str| sandbox.run(&format!("{arguments} --workspace workspace"));
        assert_eq!(run("verdicts data --history"), sandbox.read("expected/verdicts.csv"));

        let runs: Vec<serde_json::Value> = serde_json::from_str(&sandbox.read("expected/runs.json")).unwrap();
        for (then, now) in
            runs.iter().zip(sandbox.json("runs data --workspace workspace").as_array().unwrap())
        {
            assert!(
                ["state", "model", "threshold"].iter().all(|&key| then[key] == now[key])
                    && then["test"]["auprc"] == now["test"]["auprc"]
            );
            let id = then["run"].as_str().unwrap();
            run(&format!("export data --run {id} --out again"));
            let mut sources = vec![format!("--run {id}"), "--from again".to_owned()];
            sources.extend((id == "1").then(|| "--from exported.txlens".to_owned()));
            for source in sources {
                let (expected, found) = (
                    rows(&sandbox.read(&format!("expected/scores-{id}.csv"))),
                    rows(&run(&format!("score data {source}"))),
                );
                let score =
                    |row: &std::collections::BTreeMap<String, String>| row["score"].parse::<f32>().unwrap();
                assert!(
                    expected.len() == found.len()
                        && expected.iter().zip(&found).all(|(a, b)| (score(a) - score(b)).abs() < 1e-4),
                    "run {id}, {source}"
                );
            }
        }
    }
}
