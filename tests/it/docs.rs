use std::fs;

use crate::support::{Sandbox, project, rows};

const KEYS_BEGIN: &str = "<!-- From the key table. UPDATE_DOCS=1 make test rewrites what follows. -->\n";

#[test]
fn the_key_reference_comes_from_the_key_table() {
    let page = fs::read_to_string(project("docs/keys.md")).unwrap();
    let current =
        format!("{}{KEYS_BEGIN}{}", page.split_once(KEYS_BEGIN).unwrap().0, txlens::tui::keys::markdown());
    if std::env::var_os("UPDATE_DOCS").is_some() {
        return fs::write(project("docs/keys.md"), current).unwrap();
    }
    assert_eq!(page, current);
}

/// `ID` stands for the top of the queue.
#[test]
fn the_readmes_commands_run() {
    let (sandbox, readme) = (Sandbox::new(), fs::read_to_string(project("README.md")).unwrap());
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
