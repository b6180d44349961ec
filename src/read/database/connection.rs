//! A connection that can only read.

use adbc_core::options::OptionStatement;
use adbc_core::{Connection as _, NoOpCancellationHandle, Optionable, Statement};
use adbc_driver_manager::{ManagedConnection, ManagedStatement};
use anyhow::{Context, Result, bail, ensure};
use arrow_array::RecordBatch;
use arrow_schema::{DataType, Field, Fields};

use super::driver::{self, plain};
use super::query::{Query, Wanted};
use super::wait::Waiter;
use super::{Database, postgres_types};
use crate::progress::Progress;
use crate::read::column::RawColumn;

/// Only a whole batch shows that a fetch is getting on, so PostgreSQL's are kept small.
const POSTGRES_BATCH_BYTES: usize = 16 << 10;

pub struct Connection {
    connection: ManagedConnection,
    scheme: String,
    waiter: Waiter,
}

impl Connection {
    pub fn open(database: &Database, progress: &Progress) -> Result<Self> {
        let mut waiter = Waiter::new(database, progress)?;
        let address = database.clone();
        let connection = waiter.call(Box::new(NoOpCancellationHandle), move |_| driver::connect(&address))?;
        Ok(Self { connection, scheme: database.scheme().to_owned(), waiter })
    }

    pub fn can_digest_rows(&self) -> bool {
        self.scheme == "postgresql"
    }

    pub fn quote(&self, name: &str) -> String {
        let mark =
            if ["mysql", "bigquery", "databricks"].contains(&self.scheme.as_str()) { "`" } else { "\"" };
        format!("{mark}{}{mark}", name.replace(mark, &mark.repeat(2)))
    }

    /// What stands after FROM. A query stands there as a subquery, so it cannot be any other statement.
    pub fn relation(&mut self, database: &Database) -> Result<String> {
        let relation = self.find_relation(database);
        // A database that is silent has found no fault with the table or the query.
        self.waiter.ensure_usable()?;
        relation
    }

    fn find_relation(&mut self, database: &Database) -> Result<String> {
        if let Some(query) = &database.query {
            let query = query.trim().trim_end_matches(';');
            ensure!(!has_several_statements(query), "--query takes one SELECT, and this has a `;` within it");
            let relation = format!("(\n{query}\n) AS ledger");
            self.check_query(&relation)?;
            return Ok(relation);
        }
        let Some(table) = &database.table else {
            bail!("name the rows with --table NAME or --query SQL{}", self.list_tables())
        };
        // A dot usually follows a schema's name, but may be part of the table's.
        let in_schema = table.split('.').map(|name| self.quote(name)).collect::<Vec<_>>().join(".");
        let Err(error) = self.fields(&in_schema) else {
            return Ok(in_schema);
        };
        let whole = self.quote(table);
        match self.fields(&whole) {
            Ok(_) => Ok(whole),
            Err(_) => bail!("cannot read the table {table:?} ({error}){}", self.list_tables()),
        }
    }

    /// Names a query's own faults before they can show up in one that is built around it.
    fn check_query(&mut self, relation: &str) -> Result<()> {
        let fields = self.fields(relation).context("--query must be one SELECT that the database can run")?;
        let mut seen = hashbrown::HashSet::new();
        match fields.iter().find(|field| !seen.insert(field.name())) {
            Some(field) => bail!(
                "--query gives two columns called {:?}; rename one with AS, or leave it out",
                field.name()
            ),
            None => Ok(()),
        }
    }

    pub fn ensure_usable(&self) -> Result<()> {
        self.waiter.ensure_usable()
    }

    /// The tables and views of the schema in use, in the order of their names.
    pub fn own_tables(&mut self) -> Result<Vec<String>> {
        let listing = match self.scheme.as_str() {
            "sqlite" => {
                "SELECT name FROM sqlite_master WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite_%'"
            }
            // A partition's rows are also its parent's.
            "postgresql" => {
                "SELECT CAST(relname AS text) FROM pg_class WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT relispartition AND pg_table_is_visible(oid) AND CAST(CAST(relnamespace AS regnamespace) AS text) NOT IN ('pg_catalog', 'information_schema') AND has_table_privilege(oid, 'SELECT')"
            }
            "duckdb" => {
                "SELECT table_name FROM information_schema.tables WHERE table_schema = current_schema()"
            }
            // A warehouse may charge for every table that is tried.
            _ => return Ok(Vec::new()),
        };
        let mut names = Vec::from_iter(self.columns(listing)?[0].texts().iter().map(str::to_owned));
        names.sort();
        Ok(names)
    }

    pub fn header(&mut self, table: &str) -> Result<Vec<String>> {
        Ok(self.fields(&self.quote(table))?.iter().map(|field| field.name().clone()).collect())
    }

    /// The end of a message.
    pub fn list_tables(&mut self) -> String {
        let listing = match self.scheme.as_str() {
            "sqlite" => "SELECT name FROM sqlite_master WHERE type IN ('table', 'view') ORDER BY 1",
            _ => {
                "SELECT table_name FROM information_schema.tables WHERE lower(table_schema) NOT IN ('pg_catalog', 'information_schema') ORDER BY 1"
            }
        };
        let names = self
            .columns(listing)
            .unwrap_or_default()
            .first()
            .map(|names| Vec::from_iter(names.texts().iter()).join(", "));
        names
            .filter(|names| !names.is_empty())
            .map(|names| format!("; the tables are {}", crate::text::cut(&names, 400)))
            .unwrap_or_default()
    }

    /// The rows of a relation. `condition` is empty, or begins with WHERE.
    pub fn rows(&mut self, relation: &str, condition: &str, progress: &Progress) -> Result<Vec<RecordBatch>> {
        progress.stage("Fetching rows", 1);
        let fields = self.fields(relation)?;
        let rows = format!("{relation} {condition}");
        let selected: Vec<String> = match self.scheme.as_str() {
            "sqlite" => return self.sqlite_rows(&fields, &rows),
            "postgresql" => fields.iter().map(|field| postgres_types::select(field)).collect(),
            "duckdb" => fields.iter().map(|field| self.duckdb_column(field)).collect(),
            _ => vec!["*".to_owned()],
        };
        self.query(&format!("SELECT {} FROM {rows}", selected.join(", ")))
    }

    /// SQLite's columns have no types. Its driver takes them from the first batch, and rounds numbers that share
    /// a column with text. So there is one batch, and such a column is asked for as text.
    fn sqlite_rows(&mut self, fields: &Fields, rows: &str) -> Result<Vec<RecordBatch>> {
        let names: Vec<String> = fields.iter().map(|field| self.quote(field.name())).collect();
        let has_text: String = names.iter().map(|name| format!(", max(typeof({name}) = 'text')")).collect();
        let answers = self.columns(&format!("SELECT count(*){has_text} FROM {rows}"))?;
        let count: usize = answers[0].cell(0).parse()?;
        let select = |(name, has_text): (&String, &RawColumn)| {
            if has_text.cell(0) == "1" { format!("CAST({name} AS TEXT) AS {name}") } else { name.clone() }
        };
        let selected = Vec::from_iter(names.iter().zip(&answers[1..]).map(select)).join(", ");
        let mut statement = self.statement(&format!("SELECT {selected} FROM {rows}"))?;
        set_number(&mut statement, "adbc.sqlite.query.batch_rows", count + 1024)?;
        self.run(statement, Wanted::Rows)
    }

    /// DuckDB's `infinity` would come as some far year, and its own types as bytes.
    fn duckdb_column(&self, field: &Field) -> String {
        let name = self.quote(field.name());
        match field.data_type() {
            DataType::Timestamp(..) | DataType::Date32 => {
                format!("CASE WHEN isfinite({name}) THEN {name} END AS {name}")
            }
            DataType::Interval(_) => format!("epoch({name}) AS {name}"),
            DataType::Binary => format!(
                "CASE typeof({name}) WHEN 'BLOB' THEN CAST({name} AS BLOB) ELSE encode(CAST({name} AS text)) END AS {name}"
            ),
            _ => name,
        }
    }

    fn fields(&mut self, relation: &str) -> Result<Fields> {
        let statement = self.statement(&format!("SELECT * FROM {relation} WHERE 1 = 0"))?;
        // PostgreSQL refuses to send even no rows of a type that has no binary form.
        let wanted = if self.scheme == "postgresql" { Wanted::Schema } else { Wanted::Rows };
        Ok(self.run(statement, wanted)?[0].schema_ref().fields().clone())
    }

    /// The result of a small query.
    pub fn columns(&mut self, sql: &str) -> Result<Vec<RawColumn>> {
        let batches = self.query(sql)?;
        let column = |index: usize| {
            let mut column = RawColumn::new("", 0);
            batches.iter().for_each(|batch| column.push(batch.column(index).clone()));
            column
        };
        Ok((0..batches[0].num_columns()).map(column).collect())
    }

    /// At least one batch, which may be empty.
    fn query(&mut self, sql: &str) -> Result<Vec<RecordBatch>> {
        let mut statement = self.statement(sql)?;
        if self.scheme != "postgresql" {
            return self.run(statement, Wanted::Rows);
        }
        set_number(&mut statement, "adbc.postgresql.batch_size_hint_bytes", POSTGRES_BATCH_BYTES)?;
        postgres_types::with_numbers(self.run(statement, Wanted::Rows)?)
    }

    fn statement(&mut self, sql: &str) -> Result<ManagedStatement> {
        self.waiter.ensure_usable()?;
        let mut statement = self.connection.new_statement().map_err(plain)?;
        statement.set_sql_query(sql).map_err(plain)?;
        Ok(statement)
    }

    fn run(&mut self, statement: ManagedStatement, wanted: Wanted) -> Result<Vec<RecordBatch>> {
        let cancel = statement.get_cancel_handle();
        let query = Query {
            connection: self.connection.clone(),
            statement,
            scheme: self.scheme.clone(),
            limit: self.waiter.limit,
            wanted,
        };
        self.waiter.call(cancel, |heartbeats| query.run(heartbeats))
    }
}

fn set_number(statement: &mut ManagedStatement, option: &str, number: usize) -> Result<()> {
    statement.set_option(OptionStatement::Other(option.to_owned()), number.to_string().into()).map_err(plain)
}

/// Whether there is a `;` outside quotes and comments. Dialects differ on what a backslash does to a quote, so
/// beside one any `;` counts.
fn has_several_statements(mut sql: &str) -> bool {
    if sql.contains('\\') {
        return sql.contains(';');
    }
    let spans = [("'", "'"), ("\"", "\""), ("`", "`"), ("--", "\n"), ("/*", "*/")];
    while let Some(next) = sql.chars().next() {
        match spans.iter().find_map(|(start, end)| Some((sql.strip_prefix(start)?, end))) {
            Some((inside, end)) => sql = inside.split_once(end).map_or("", |(_, after)| after),
            None if next == ';' => return true,
            None => sql = &sql[next.len_utf8()..],
        }
    }
    false
}
