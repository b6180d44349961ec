use std::fs;

use crate::support::{Sandbox, project, rows};

const GENERATED: &str =
    "<!-- From the explorer's own table. UPDATE_DOCS=1 make test rewrites what follows. -->\n";

#[test]
fn the_keys_and_the_glossary_come_from_the_explorers_tables() {
    let pages = [
        ("docs/keys.md", txlens::internals::tui::keys::markdown()),
        ("docs/glossary.md", txlens::internals::tui::glossary_markdown()),
    ];
    for (path, table) in pages {
        let page = fs::read_to_string(project(path)).unwrap();
        let current = format!("{}{GENERATED}{table}", page.split_once(GENERATED).unwrap().0);
        if std::env::var_os("UPDATE_DOCS").is_some() {
            fs::write(project(path), current).unwrap();
        } else {
            assert_eq!(page, current);
        }
    }
}

/// `ID` stands for the top of the queue.
#[test]
fn the_readmes_commands_run() {
    let sandbox = Sandbox::new();
    let readme = fs::read_to_string(project("README.md")).unwrap();
    let commands: Vec<&str> = readme
        .split("```")
        .skip(1)
        .step_by(2)
        .flat_map(str::lines)
        .filter_map(|line| line.strip_prefix("txlens "))
        .collect();
    assert!(commands.len() > 5);
    for command in commands {
        let top = || rows(&sandbox.run("flagged sample --limit 1"))[0]["id"].clone();
        sandbox.run(&if command.contains(" ID") {
            command.replace(" ID", &format!(" {}", top()))
        } else {
            command.to_owned()
        });
    }
}

#[test]
fn the_manual_names_each_field_of_each_json_output() {
    let sandbox = crate::formats::stored("2-transfers");
    let page = fs::read_to_string(project("docs/json.md")).unwrap();
    let run = |arguments: &str| sandbox.run(&format!("{arguments} --workspace workspace"));
    let id = rows(&run("flagged data --all --limit 1 --columns id"))[0]["id"].clone();
    let commands = [
        "info data",
        "transfers data",
        "entities data",
        "runs data",
        "explain data ID",
        "trace data ID",
        "funds data ID",
        "patterns data",
        "lists data",
        "rules data",
        "rules data --test 'amount > 100'",
        "cases data",
        "policy data --review-cost 5",
        "sample data 5",
        "verdict data ID fraud",
        "verdicts data",
        "log data",
        "report data ID --out report.html",
        "train data --model bayes",
        "compare data --models bayes --seeds 1",
    ];
    for command in commands {
        let output: serde_json::Value =
            serde_json::from_str(&run(&(command.replace("ID", &id) + " --json"))).unwrap();
        let object = output.get(0).unwrap_or(&output).as_object().unwrap();
        let name = format!("`{}", command.split(' ').next().unwrap());
        let is_about = |line: &&str| line.split('|').nth(1).is_some_and(|first| first.contains(&name));
        let described: String = page.lines().filter(is_about).collect();
        for field in object.keys().filter(|field| *field != "notices") {
            let is_of_run = described.contains("a run") && page.contains(&format!("`{field}`"));
            assert!(is_of_run || described.contains(&format!("`{field}`")), "{command}: {field}");
        }
    }
}

#[test]
fn each_link_in_the_manual_leads_to_a_page_and_a_heading() {
    let link = regex::Regex::new(r"\]\(([^)#:]*)(?:#([^)]+))?\)").unwrap();
    let anchor = |heading: &str| {
        let kept = heading.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-");
        kept.replace(|letter: char| !letter.is_alphanumeric() && !"-_".contains(letter), "")
    };
    let pages = fs::read_dir(project("docs")).unwrap().map(|entry| entry.unwrap().path());
    let mut broken = Vec::new();
    for page in pages.chain(["README.md", "CHANGELOG.md"].map(project)) {
        for found in link.captures_iter(&fs::read_to_string(&page).unwrap()) {
            let target = if found[1].is_empty() { page.clone() } else { page.with_file_name(&found[1]) };
            let has_heading = |wanted: regex::Match| {
                let text = fs::read_to_string(&target).unwrap();
                text.lines().any(|line| line.starts_with('#') && anchor(line) == wanted.as_str())
            };
            if !target.exists() || !found.get(2).is_none_or(has_heading) {
                broken.push(format!("{}: {}", page.display(), &found[0]));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn json_has_one_format_for_times_and_one_for_what_is_missing() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", "from,to,amount,time\na,b,5,2024-03-01 10:00\nb,c,5,2024-03-02 10:00\n");
    sandbox.run("cases t.csv --new Theft --trace a --since 2024-03-01");
    let period = serde_json::json!({"since": "2024-03-01T00:00:00Z", "before": null});

    let case = &sandbox.json("cases t.csv")[0];
    assert_eq!(case["period"], period);
    assert!(case["history"].as_array().unwrap().iter().any(|event| event["change"]["period"] == period));
    assert_eq!(case.get("narrative"), Some(&serde_json::Value::Null));
    assert_eq!(sandbox.json("funds t.csv --case 1")["period"], period);

    let first_change = &sandbox.json("log t.csv")[0];
    assert_eq!(first_change.get("from"), Some(&serde_json::Value::Null));
    assert!(chrono::DateTime::parse_from_rfc3339(first_change["time"].as_str().unwrap()).is_ok());
}
