//! The flags that say how to read the data. All but a few are edits of its mapping.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::output;
use crate::data::TimeSpan;
use crate::read::database::Database;
use crate::read::mapping::{CellFormat, Document};
use crate::read::{Edits, ReadOptions, Setting, parse_word};
use crate::workspace::{DataSource, Workspace, WorkspaceSettings};

#[derive(clap::Args)]
#[command(next_help_heading = "Reading the data (remembered)")]
pub struct ReadingArgs {
    /// Keep the record, runs and verdicts here, and not in the user's data directory
    #[arg(long, value_name = "DIR")]
    workspace: Option<PathBuf>,
    /// Read by this mapping, which `txlens mapping` prints, instead of the remembered one
    #[arg(long, value_name = "FILE")]
    mapping: Option<PathBuf>,
    /// The table of a database; or the file or sheet that holds the transfers, or `all`
    #[arg(long, value_name = "NAME")]
    table: Option<String>,
    /// The rows of a database, as a SELECT
    #[arg(long, value_name = "SQL", conflicts_with = "table")]
    query: Option<String>,
    /// Leave a file of the data's folder out
    #[arg(long, value_name = "FILE")]
    skip: Vec<String>,
    /// The encoding of text files, such as utf-8 or windows-1252
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
    /// The character between cells, or `tab`
    #[arg(long, value_name = "CHARACTER")]
    separator: Option<String>,
    /// The line of the header, or 0 if there is none
    #[arg(long, value_name = "LINE")]
    header_line: Option<usize>,
    /// Edges have no direction
    #[arg(long, overrides_with = "directed")]
    undirected: bool,
    /// Edges have a direction again, after --undirected was remembered
    #[arg(long)]
    directed: bool,
    /// Leave a column out
    #[arg(long, value_name = "COLUMN")]
    drop: Vec<String>,
    /// Learn from a column that was dropped, looks like an identifier, or is left out as hindsight or as protected
    #[arg(long, value_name = "COLUMN")]
    keep: Vec<String>,
    /// This column is filled in after its transfer: show it, but let no new model learn from it
    #[arg(long, value_name = "COLUMN")]
    later: Vec<String>,
    /// Keep histories of the things that this column names, or several joined by +; `none` takes all back
    #[arg(long, value_name = "COLUMN[+COLUMN…]")]
    entity: Vec<String>,
    /// Take labels from this id,label file, of accounts or of transfers, instead of the data's own
    #[arg(long, value_name = "FILE")]
    labels: Option<PathBuf>,
    /// The column of ids
    #[arg(long = "id", value_name = "COLUMN")]
    id_column: Option<String>,
    // An answer may name both parties anew, after the flags that have led to its question.
    /// The column of senders; `own` for the export's owner, or `none` for a table without parties
    #[arg(long, value_name = "COLUMN", overrides_with = "sender")]
    sender: Option<String>,
    /// The column of receivers, or `own` for the export's owner
    #[arg(long, value_name = "COLUMN", overrides_with = "receiver")]
    receiver: Option<String>,
    /// Whether a sender and a receiver with the same id are one party
    #[arg(long, value_name = "KINDS", value_parser = ["same", "separate"])]
    parties: Option<String>,
    /// Whether statements that do not name their account are all of one, or each file of another
    #[arg(long, value_name = "RULE", value_parser = ["one", "per-file"])]
    accounts: Option<String>,
    /// Whether the counterparties of a payment that seems to stand in two statements are those statements' accounts
    #[arg(long, value_name = "KINDS", value_parser = ["same", "separate"])]
    aliases: Option<String>,
    /// Which way the money went. For a statement: `positive-in`, `positive-out`, or the column that says so. For rows with a sender and a receiver: under `as-written` a negative amount went back, and `unsigned` ignores the sign
    #[arg(long, value_name = "RULE")]
    direction: Option<String>,
    /// The values of that column which mean money in, separated by commas
    #[arg(long, value_name = "VALUES", allow_hyphen_values = true)]
    money_in: Vec<String>,
    /// The values of that column which mean money out
    #[arg(long, value_name = "VALUES", allow_hyphen_values = true)]
    money_out: Vec<String>,
    /// The column of amounts, or `none`
    #[arg(long, value_name = "COLUMN")]
    amount: Option<String>,
    /// A statement's column of money in, in the place of --amount
    #[arg(long, value_name = "COLUMN", requires = "amount_out", conflicts_with = "amount")]
    amount_in: Option<String>,
    /// A statement's column of money out
    #[arg(long, value_name = "COLUMN", requires = "amount_in")]
    amount_out: Option<String>,
    /// Amounts count the smallest unit, with so many decimals, or with those in this column
    #[arg(long, value_name = "PLACES")]
    decimals: Option<String>,
    /// The column of fees that were paid on top of the amount, or `none`
    #[arg(long, value_name = "COLUMN")]
    fee: Option<String>,
    /// A statement's running balance, to which the amounts are held, or `none`
    #[arg(long, value_name = "COLUMN")]
    balance: Option<String>,
    /// In double entry, the column whose value the legs of one transfer share, or `none`
    #[arg(long, value_name = "COLUMN")]
    legs: Option<String>,
    /// Whether a payment that stands in both its parties' statements counts once
    #[arg(long, value_name = "RULE", value_parser = ["once", "none"])]
    mirrors: Option<String>,
    /// The column of times, or `none`
    #[arg(long, value_name = "COLUMN")]
    time: Option<String>,
    /// How the times are written: a pattern such as '%d%m%Y %H.%M', or a name such as unix-seconds
    #[arg(long, value_name = "FORMAT", value_parser = time_format)]
    time_format: Option<String>,
    /// The zone of the times that name none, such as Europe/Berlin or +02:00 [default: UTC]
    #[arg(long, value_name = "ZONE", allow_hyphen_values = true)]
    zone: Option<String>,
    /// Which way the file runs, which orders rows with one time
    #[arg(long, value_name = "ORDER", value_parser = ["oldest-first", "newest-first"])]
    order: Option<String>,
    /// Columns of numbers that order rows with one time, separated by commas, or `none`
    #[arg(long, value_name = "COLUMNS")]
    sequence: Option<String>,
    /// The column of the amounts' currencies, the code of all of them, or `none`
    #[arg(long, value_name = "COLUMN")]
    currency: Option<String>,
    /// What each currency is worth, as in USD=1,EUR=1.08,JPY=0.0067
    #[arg(long, value_name = "RATES")]
    rates: Option<String>,
    /// The column that says which transfers failed, or `none`
    #[arg(long, value_name = "COLUMN")]
    status: Option<String>,
    /// The values of that column which mean a failure, separated by commas
    #[arg(long, value_name = "VALUES", allow_hyphen_values = true)]
    failed: Vec<String>,
    /// The values of that column which mean that the money moved
    #[arg(long, value_name = "VALUES", allow_hyphen_values = true)]
    moved: Vec<String>,
    /// The values of any column which mean that the money went the other way, as a refund's does
    #[arg(long, value_name = "VALUES", allow_hyphen_values = true)]
    back: Vec<String>,
    /// The values of any column which mean that the row is no transfer
    #[arg(long, value_name = "VALUES", allow_hyphen_values = true)]
    skipped: Vec<String>,
    /// Read on although this check fails
    #[arg(long, value_name = "CHECK", value_parser = ["balance", "legs", "sums"])]
    accept: Vec<String>,
    /// The column of labels, or `none`
    #[arg(long, value_name = "COLUMN")]
    label: Option<String>,
    /// How long after a transfer its label is known: 7d, 12h, or a number of ticks [default: a guess of 7d, or a twentieth of a short ledger]
    #[arg(long, value_name = "SPAN")]
    label_delay: Option<TimeSpan>,
    /// The column that says when each label became known, or `none`
    #[arg(long, value_name = "COLUMN")]
    label_time: Option<String>,
    /// Show a ledger as it stood at this time, such as '2024-03-25 14:05'. This is not remembered
    #[arg(long, value_name = "TIME", allow_negative_numbers = true)]
    pub(super) as_of: Option<String>,
    /// The label values that mean fraud, separated by commas
    #[arg(long, value_name = "VALUES", allow_hyphen_values = true)]
    fraud: Option<String>,
    /// The label values that mean honest; all others are unknown
    #[arg(long, value_name = "VALUES", allow_hyphen_values = true)]
    honest: Option<String>,
    /// What a transfer without a label counts as once the label delay has passed; use `honest` if only frauds are labelled
    #[arg(long, value_name = "CLASS", value_parser = ["honest", "unknown"])]
    unlabelled: Option<String>,
    /// How to read a date such as 01/02/2024
    #[arg(long, value_name = "ORDER", value_parser = ["day-first", "month-first", "year-first"])]
    dates: Option<String>,
    /// How to read a number such as 1,234
    #[arg(long, value_name = "MARK", value_parser = ["point", "comma"])]
    decimal: Option<String>,
    /// What is scored in a ledger [default: whatever has the labels, or else the accounts]
    #[arg(long, value_name = "KIND", value_parser = ["transfers", "accounts"])]
    rows: Option<String>,
    /// A database's column of the times at which rows were last written, or `none`
    #[arg(long, value_name = "COLUMN")]
    updated: Option<String>,
    /// What becomes of the rows that the source lacks within the time that it covers. This is not remembered
    #[arg(long, value_name = "FATE", value_parser = ["keep", "remove"])]
    missing: Option<String>,
    /// Delete the rows and labels that the source no longer has. This is not remembered
    #[arg(long)]
    drop_history: bool,
    /// Forget the remembered mapping, and propose a new one
    #[arg(long)]
    forget: bool,
}

impl ReadingArgs {
    pub fn has_workspace(&self) -> bool {
        self.workspace.is_some()
    }

    /// A database that has one workspace needs no `--table` or `--query` again.
    pub fn origin(&self, name: &Path) -> Result<DataSource> {
        let Some(mut database) =
            Database::parse(&name.to_string_lossy(), self.table.clone(), self.query.clone())
        else {
            ensure!(
                self.query.is_none(),
                "--query needs a database's URL, such as postgresql://host/name or sqlite:///path"
            );
            let has_password = name.to_string_lossy().to_lowercase().contains("password=") && !name.exists();
            ensure!(!has_password, "a database is named by a URL, such as postgresql://user@host/name");
            return DataSource::resolve(name);
        };
        if database.is_whole() {
            let all = match &self.workspace {
                Some(root) => vec![Workspace { root: root.clone() }.settings()?],
                None => {
                    crate::workspace::all_workspaces()?.into_iter().map(|(_, settings)| settings).collect()
                }
            };

            let mut own: Vec<&WorkspaceSettings> = all
                .iter()
                .filter(|settings| {
                    settings.data.as_ref().is_some_and(|data| database.holds(&data.to_string_lossy()))
                })
                .collect();
            if own.iter().any(|settings| settings.table.is_none() && settings.query.is_none()) {
                own.clear();
            }
            let names: Vec<String> = own
                .iter()
                .filter_map(|settings| Some(format!("\n  {}", settings.data.as_ref()?.display())))
                .collect();
            ensure!(
                own.len() < 2,
                "several tables or queries of this database have been opened; name one with --table or --query:{}",
                names.concat()
            );
            if let [only] = own[..] {
                database.table = only.table.clone();
                database.query = only.query.clone();
            }
        }
        Ok(DataSource::Database(database))
    }

    /// The data's workspace, and its remembered options with these flags on top.
    pub fn resolve(&self, origin: &DataSource) -> Result<(Workspace, ReadOptions)> {
        let workspace = Workspace::find(origin, self.workspace.as_deref())?;
        let remembered = if self.forget || self.mapping.is_some() {
            ReadOptions::default()
        } else {
            workspace
                .options(origin)
                .context("the workspace's settings cannot be used (--forget resets them)")?
        };
        let mut options = self.on_top_of(remembered)?;
        if let Some(table) = self.table.as_ref().filter(|_| !matches!(origin, DataSource::Database(_))) {
            options.edits.set(Setting::Table, table);
        }
        Ok((workspace, options))
    }

    pub fn on_top_of(&self, mut options: ReadOptions) -> Result<ReadOptions> {
        if let Some(path) = &self.mapping {
            let document = Document::open(path)?;
            options.mapping = document.mapping()?;
            options.document = Some(document);
        }
        options.transient.as_of = self.as_of.clone();
        options.transient.drops_history = self.drop_history;
        options.edits.extend(&self.edits());
        let mapping = &mut options.mapping;
        mapping.undirected = (mapping.undirected || self.undirected) && !self.directed;
        let labels = &mut mapping.labels;
        labels.delay = self.label_delay.or(labels.delay);
        labels.unlabelled = self.unlabelled.as_deref().and_then(parse_word).or(labels.unlabelled);
        if let Some(file) = &self.labels {
            labels.file =
                Some(file.canonicalize().with_context(|| format!("cannot open {}", file.display()))?);
        }
        if let Some(file) = labels.file.as_ref().filter(|file| !file.exists() && self.mapping.is_none()) {
            output::notice(&format!(
                "{} was named with --labels earlier, and no longer exists; give its new path with --labels, or clear all remembered flags with --forget",
                file.display()
            ));
        }
        Ok(options)
    }

    fn edits(&self) -> Edits {
        let header_line = self.header_line.map(|line| line.to_string());
        let flags: [(Setting, &[String]); _] = [
            (Setting::Encoding, self.encoding.as_slice()),
            (Setting::Separator, self.separator.as_slice()),
            (Setting::HeaderLine, header_line.as_slice()),
            (Setting::Id, self.id_column.as_slice()),
            (Setting::Sender, self.sender.as_slice()),
            (Setting::Receiver, self.receiver.as_slice()),
            (Setting::Parties, self.parties.as_slice()),
            (Setting::Accounts, self.accounts.as_slice()),
            (Setting::Aliases, self.aliases.as_slice()),
            (Setting::Direction, self.direction.as_slice()),
            (Setting::Amount, self.amount.as_slice()),
            (Setting::AmountIn, self.amount_in.as_slice()),
            (Setting::AmountOut, self.amount_out.as_slice()),
            (Setting::Decimal, self.decimal.as_slice()),
            (Setting::Decimals, self.decimals.as_slice()),
            (Setting::Fee, self.fee.as_slice()),
            (Setting::Currency, self.currency.as_slice()),
            (Setting::Rates, self.rates.as_slice()),
            (Setting::Balance, self.balance.as_slice()),
            (Setting::Legs, self.legs.as_slice()),
            (Setting::Mirrors, self.mirrors.as_slice()),
            (Setting::Time, self.time.as_slice()),
            (Setting::TimeFormat, self.time_format.as_slice()),
            (Setting::Dates, self.dates.as_slice()),
            (Setting::Zone, self.zone.as_slice()),
            (Setting::Order, self.order.as_slice()),
            (Setting::Sequence, self.sequence.as_slice()),
            (Setting::Status, self.status.as_slice()),
            (Setting::Label, self.label.as_slice()),
            (Setting::LabelTime, self.label_time.as_slice()),
            (Setting::Fraud, self.fraud.as_slice()),
            (Setting::Honest, self.honest.as_slice()),
            (Setting::Rows, self.rows.as_slice()),
            (Setting::Updated, self.updated.as_slice()),
            (Setting::Missing, self.missing.as_slice()),
            (Setting::MoneyIn, &self.money_in),
            (Setting::MoneyOut, &self.money_out),
            (Setting::Moved, &self.moved),
            (Setting::Failed, &self.failed),
            (Setting::Back, &self.back),
            (Setting::Skipped, &self.skipped),
            (Setting::Accept, &self.accept),
            (Setting::Skip, &self.skip),
            (Setting::Keep, &self.keep),
            (Setting::Entity, &self.entity),
            (Setting::Later, &self.later),
            (Setting::Drop, &self.drop),
        ];
        let mut edits = Edits::default();
        for (setting, values) in flags {
            values.iter().for_each(|value| edits.set(setting, value));
        }
        edits
    }
}

fn time_format(name: &str) -> Result<String, String> {
    let is_time = CellFormat::try_from(name.to_owned())?.is_time();
    is_time.then(|| name.to_owned()).ok_or_else(|| format!("{name:?} is no format of times"))
}
