//! The commands. Results go to standard output; progress and notices to standard error.
//!
//! [`Cli`] is the whole command line. Each command has a file with a struct of its flags, whose `run` calls into
//! `session` and prints the result. [`main`] turns an error into a message and an exit status.

mod backtest;
mod cases;
mod compare;
mod completions;
mod demo;
mod doctor;
mod entities;
mod explain;
mod explore;
mod export;
mod features;
mod fetch;
mod flagged;
mod formats;
mod funds;
mod help;
mod info;
mod lists;
mod log;
mod man;
mod mapping;
mod neighbourhood;
mod patterns;
mod policy;
mod report;
mod rules;
mod runs;
mod sample;
mod score;
mod serve;
mod shared;
mod spark;
mod spark_step;
mod subscores;
mod sweep;
mod trace;
mod train;
mod trainer;
mod transfers;
mod verdict;
mod verdicts;
mod watch;
mod workspaces;

use std::io::ErrorKind;
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use self::shared::{WrongUsage, diagnostics, environment, output, signals};
use crate::read::database::Database;
use crate::{cluster, memory, tui};

#[derive(Parser)]
#[command(name = "txlens", version, about, long_about = None, args_conflicts_with_subcommands = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    explore: explore::ExploreCommand,
}

#[derive(Subcommand)]
enum Command {
    Info(info::InfoCommand),
    Mapping(mapping::MappingCommand),
    Formats(formats::FormatsCommand),
    Transfers(transfers::TransfersCommand),
    Entities(entities::EntitiesCommand),
    Train(train::TrainCommand),
    Score(score::ScoreCommand),
    Flagged(flagged::FlaggedCommand),
    Watch(watch::WatchCommand),
    Serve(serve::ServeCommand),
    Spark(spark::SparkCommand),
    Subscores(subscores::SubscoresCommand),
    Runs(runs::RunsCommand),
    Compare(compare::CompareCommand),
    Backtest(backtest::BacktestCommand),
    Sweep(sweep::SweepCommand),
    Export(export::ExportCommand),
    Features(features::FeaturesCommand),
    Explain(explain::ExplainCommand),
    Trace(trace::TraceCommand),
    Funds(funds::FundsCommand),
    Patterns(patterns::PatternsCommand),
    Lists(lists::ListsCommand),
    Rules(rules::RulesCommand),
    Policy(policy::PolicyCommand),
    Sample(sample::SampleCommand),
    Cases(cases::CasesCommand),
    Verdict(verdict::VerdictCommand),
    Verdicts(verdicts::VerdictsCommand),
    Log(log::LogCommand),
    Report(report::ReportCommand),
    Neighbourhood(neighbourhood::NeighbourhoodCommand),
    Fetch(fetch::FetchCommand),
    Demo(demo::DemoCommand),
    Workspaces(workspaces::WorkspacesCommand),
    Doctor(doctor::DoctorCommand),
    Completions(completions::CompletionsCommand),
    Man(man::ManCommand),
    #[command(name = crate::session::TRAINER_COMMAND, hide = true)]
    Trainer(trainer::TrainerCommand),
    #[command(name = cluster::steps::STEP_COMMAND, hide = true, subcommand)]
    SparkStep(spark_step::SparkStep),
}

impl Cli {
    fn run(self) -> Result<()> {
        environment::config()?.install();
        let may_train_network = match &self.command {
            Some(Command::Train(train)) => train.may_train_network(),
            command => {
                matches!(command, Some(Command::Compare(_) | Command::Sweep(_) | Command::Backtest(_)))
            }
        };
        if may_train_network {
            environment::restart_with_short_spin();
        }
        diagnostics::start()?;
        let _whole_command = tracing::info_span!("command").entered();
        let Some(command) = self.command else { return self.explore.run() };
        match command {
            Command::Info(args) => args.run(),
            Command::Mapping(args) => args.run(),
            Command::Formats(args) => args.run(),
            Command::Transfers(args) => args.run(),
            Command::Entities(args) => args.run(),
            Command::Train(args) => args.run(),
            Command::Score(args) => args.run(),
            Command::Flagged(args) => args.run(),
            Command::Subscores(args) => args.run(),
            Command::Runs(args) => args.run(),
            Command::Compare(args) => args.run(),
            Command::Backtest(args) => args.run(),
            Command::Sweep(args) => args.run(),
            Command::Export(args) => args.run(),
            Command::Features(args) => args.run(),
            Command::Explain(args) => args.run(),
            Command::Trace(args) => args.run(),
            Command::Verdict(args) => args.run(),
            Command::Funds(args) => args.run(),
            Command::Patterns(args) => args.run(),
            Command::Lists(args) => args.run(),
            Command::Rules(args) => args.run(),
            Command::Policy(args) => args.run(),
            Command::Sample(args) => args.run(),
            Command::Cases(args) => args.run(),
            Command::Spark(args) => args.run(),
            Command::SparkStep(step) => step.run(),
            Command::Verdicts(args) => args.run(),
            Command::Log(args) => args.run(),
            Command::Report(args) => args.run(),
            Command::Neighbourhood(args) => args.run(),
            Command::Fetch(args) => args.run(),
            Command::Demo(args) => args.run(),
            Command::Workspaces(args) => args.run(),
            Command::Doctor(args) => args.run(),
            Command::Completions(args) => args.run(),
            Command::Man(args) => args.run(),
            Command::Watch(args) => args.run(),
            Command::Serve(args) => args.run(),
            Command::Trainer(args) => args.run(),
        }
    }
}

/// Runs the `txlens` program on this process's arguments.
pub fn main() -> ExitCode {
    let matches = help::grouped_by_task(Cli::command()).try_get_matches();
    let cli = match matches.and_then(|matches| Cli::from_arg_matches(&matches)) {
        Ok(cli) => cli,
        Err(error) if !error.use_stderr() => error.exit(),
        Err(error) => {
            // clap quotes the argument that it rejects, which may be a URL with a password.
            let urls = std::env::args_os().filter_map(|word| {
                Some((word.to_str()?.to_owned(), Database::parse(word.to_str()?, None, None)?))
            });
            output::tell(&urls.fold(error.to_string(), |message, (given, database)| {
                message.replace(&given, &database.shown_url())
            }));
            return ExitCode::from(2);
        }
    };
    std::thread::spawn(end_when_memory_runs_out);
    let result = cli.run();
    signals::end_if_signalled();
    let Err(error) = result else { return ExitCode::SUCCESS };
    // Whoever reads our output, such as `head`, has seen enough.
    if error.chain().any(|cause| io_kind(cause) == Some(ErrorKind::BrokenPipe)) {
        return ExitCode::SUCCESS;
    }
    output::tell(&format!("txlens: {error:#}"));
    ExitCode::from(if error.is::<WrongUsage>() { 2 } else { 1 })
}

fn end_when_memory_runs_out() {
    let Some(held) = memory::wait_for_exhaustion() else { return };
    let _no_more_frames = tui::abandon_screen();
    output::tell(&format!(
        "txlens: memory has run out, with {} in use. Saved verdicts and finished runs are safe. \
        Free some memory, read less (--drop COLUMN), or train within less (--memory GB)",
        memory::show(held)
    ));
    signal_hook::low_level::exit(1)
}

fn io_kind(cause: &(dyn std::error::Error + 'static)) -> Option<ErrorKind> {
    match cause.downcast_ref::<csv::Error>().map(csv::Error::kind) {
        Some(csv::ErrorKind::Io(error)) => Some(error.kind()),
        _ => cause
            .downcast_ref::<std::io::Error>()
            .map(std::io::Error::kind)
            .or_else(|| cause.downcast_ref::<serde_json::Error>()?.io_error_kind()),
    }
}
