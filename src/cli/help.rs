//! Groups the commands in `--help` by task, which clap does for flags only.

use std::fmt::Write;

use clap::Command;
use clap::builder::StyledStr;

const TASKS: &[(&str, &[&str])] = &[
    ("Open data", &["info", "mapping", "formats", "transfers", "entities", "fetch", "demo"]),
    (
        "Train and judge models",
        &["train", "runs", "backtest", "compare", "sweep", "export", "features", "subscores"],
    ),
    ("Score and alert", &["score", "flagged", "watch", "serve", "spark", "policy", "rules", "lists"]),
    ("Investigate", &["explain", "patterns", "funds", "trace", "neighbourhood"]),
    ("Decide and report", &["verdict", "verdicts", "sample", "cases", "report", "log"]),
    ("Set up", &["workspaces", "doctor", "completions", "man"]),
];

/// A command that lists only one task's subcommands is rendered for each task, so that clap still wraps the lines.
pub fn grouped_by_task(command: Command) -> Command {
    let header = *command.get_styles().get_header();
    let mut groups = StyledStr::new();
    for (task, names) in TASKS {
        let members = names.iter().enumerate().filter_map(|(place, name)| {
            let about = command.find_subcommand(name)?.get_about()?.clone();
            Some(Command::new(name).about(about).display_order(place))
        });
        let mut group = Command::new("txlens")
            .subcommands(members)
            .disable_help_subcommand(true)
            .help_template("{subcommands}");
        let _ = writeln!(groups, "{header}{task}:{header:#}\n{}", group.render_help().ansi());
    }
    let template = format!("{{about}}\n\n{{usage-heading}} {{usage}}\n\n{}{{all-args}}", groups.ansi());
    command
        .mut_subcommands(|subcommand| subcommand.hide(true))
        .override_usage("txlens [OPTIONS] [DATA]\n       txlens <COMMAND>")
        .help_template(template)
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;

    #[test]
    fn each_command_belongs_to_one_task() {
        let command = super::super::Cli::command();
        let visible = command.get_subcommands().filter(|subcommand| !subcommand.is_hide_set());
        let mut commands = Vec::from_iter(visible.map(Command::get_name));
        let mut grouped = Vec::from_iter(TASKS.iter().flat_map(|(_, names)| names.iter().copied()));
        commands.sort();
        grouped.sort();
        assert_eq!(grouped, commands);
    }
}
