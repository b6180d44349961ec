//! A source that changes at random, beside a simple model of what the record must then hold.

use std::fmt::Write;

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;
use txlens::internals::data::Label;

use crate::support::Sandbox;

const START: i64 = 1_735_689_600;
const HOUR: i64 = 3600;
pub const DELAY: i64 = 48 * HOUR;
/// A rule raises every amount above this.
pub const LARGE: u32 = 9000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Csv,
    /// Labels also come in a file of chargebacks, and customers have a table of their own.
    CsvWithSideTables,
    Sqlite,
    Accounts,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Standing {
    InSource,
    History,
    Removed,
}

#[derive(Clone, Debug)]
pub struct Row {
    pub id: String,
    pub time: i64,
    pub sender: u32,
    receiver: u32,
    pub amount: u32,
    pub has_failed: bool,
    /// What the source's cell says, and what the record must say.
    written: Label,
    pub label: Label,
    has_chargeback: bool,
    pub standing: Standing,
    /// What the table of accounts must say about its sender, unless the row has come into a time that was closed.
    pub sender_age: Option<u32>,
}

#[derive(Clone, Copy, Debug)]
pub enum Event {
    Append,
    Late,
    NewAccount,
    Label,
    Blank,
    Status,
    Amount,
    Time,
    Remove,
    Return,
    Rotate,
    /// A customer's row in the table of accounts changes.
    Birthday,
}

pub struct World {
    pub sandbox: Sandbox,
    pub kind: Kind,
    pub random: Pcg64Mcg,
    /// In the order of the source.
    pub rows: Vec<Row>,
    customers: u32,
    /// The ledger's present at each change of a customer's age.
    birthdays: Vec<(u32, i64)>,
    writes: i64,
    /// Whether a fresh reading of the source must still give the same scores.
    pub is_as_fresh: bool,
}

fn shown(time: i64) -> String {
    chrono::DateTime::from_timestamp(time, 0).unwrap().naive_utc().to_string()
}

impl Row {
    fn cells(&self) -> [String; 7] {
        [
            self.id.clone(),
            shown(self.time),
            format!("C{}", self.sender),
            format!("S{}", self.receiver),
            self.amount.to_string(),
            if self.has_failed { "failed" } else { "completed" }.to_owned(),
            ["", "0", "1"][self.written.index()].to_owned(),
        ]
    }
}

impl World {
    pub fn new(kind: Kind, seed: u64) -> Self {
        let random = Pcg64Mcg::seed_from_u64(seed);
        let mut world = Self {
            sandbox: Sandbox::new(),
            kind,
            random,
            rows: Vec::new(),
            customers: 40,
            birthdays: Vec::new(),
            writes: 0,
            is_as_fresh: true,
        };
        for place in 0..400 {
            let mut row = world.new_row(START + place * HOUR);
            let is_fraud = row.amount > 700 || row.sender.is_multiple_of(13);
            row.written = [Label::HONEST, Label::FRAUD][usize::from(is_fraud)];
            row.written = if place < 370 { row.written } else { Label::UNKNOWN };
            row.has_chargeback = kind == Kind::CsvWithSideTables && row.written.is_fraud() && place % 2 == 0;
            row.label = row.written;
            world.rows.push(row);
        }
        if kind == Kind::Sqlite {
            world.sql(
                "CREATE TABLE payments (transaction_id TEXT PRIMARY KEY, time TEXT, customer TEXT, merchant TEXT,
                amount REAL, status TEXT, is_fraud INTEGER, updated_at TEXT)",
            );
        }
        world.write(&Vec::from_iter(0..400));
        world
    }

    /// How a command names the data.
    pub fn data(&self) -> String {
        match self.kind {
            Kind::Sqlite => format!("sqlite://{}", self.sandbox.path("bank.db").display()),
            _ => self.sandbox.path("data").display().to_string(),
        }
    }

    fn sql(&self, statements: &str) {
        let database = rusqlite::Connection::open(self.sandbox.path("bank.db")).unwrap();
        database.execute_batch(&format!("PRAGMA synchronous = OFF; BEGIN; {statements}; COMMIT")).unwrap();
    }

    fn new_row(&mut self, time: i64) -> Row {
        let random = &mut self.random;
        let most = [100, 1000, 2 * LARGE][[0, 0, 0, 0, 0, 0, 1, 1, 2][random.random_range(0..9)]];
        let row = Row {
            id: format!("T{:05}", self.rows.len()),
            time,
            sender: random.random_range(0..self.customers),
            receiver: random.random_range(0..12),
            amount: random.random_range(1..most),
            has_failed: random.random_range(0..20) == 0,
            written: Label::UNKNOWN,
            label: Label::UNKNOWN,
            has_chargeback: false,
            standing: Standing::InSource,
            sender_age: None,
        };
        let is_open = self.birthdays.iter().all(|&(customer, until)| customer != row.sender || until < time);
        let has_table = self.kind == Kind::CsvWithSideTables;
        Row { sender_age: (has_table && is_open).then(|| self.age(row.sender)), ..row }
    }

    fn age(&self, customer: u32) -> u32 {
        20 + customer * 7 % 50 + self.birthdays.iter().filter(|(own, _)| *own == customer).count() as u32
    }

    fn in_source(&self) -> impl Iterator<Item = &Row> {
        self.rows.iter().filter(|row| row.standing == Standing::InSource)
    }

    /// The earliest and the latest time in the source.
    fn covered(&self) -> (i64, i64) {
        let times = || self.in_source().map(|row| row.time);
        (times().min().unwrap(), times().max().unwrap())
    }

    /// Mostly a recent one. None lies at either end of the covered time.
    fn pick(&mut self, standing: Standing) -> Option<usize> {
        let (first, last) = self.covered();
        let since = if self.random.random_bool(0.7) { first.max(last - 30 * HOUR) } else { first };
        let fits = |row: &Row| row.standing == standing && since < row.time && row.time < last;
        let candidates = Vec::from_iter((0..self.rows.len()).filter(|&place| fits(&self.rows[place])));
        candidates.choose(&mut self.random).copied()
    }

    fn add(&mut self, time: i64) -> usize {
        let mut row = self.new_row(time);
        if self.random.random_range(0..4) == 0 {
            row.written = *[Label::HONEST, Label::HONEST, Label::FRAUD].choose(&mut self.random).unwrap();
            row.label = row.written;
        }
        self.rows.push(row);
        self.rows.len() - 1
    }

    /// Gives the places of the rows that it has changed.
    pub fn change(&mut self, event: Event) -> Vec<usize> {
        let (first, last) = self.covered();
        let step = self.random.random_range(0..3) * HOUR;
        let changed = match event {
            Event::Append => (0..self.random.random_range(1..4)).map(|_| self.add(last + step)).collect(),
            Event::Late => {
                Vec::from_iter(self.pick(Standing::InSource).map(|place| self.add(self.rows[place].time)))
            }
            Event::NewAccount => {
                let place = self.add(last + step);
                self.rows[place].sender = self.customers;
                self.rows[place].sender_age = None;
                self.customers += 1;
                vec![place]
            }
            Event::Rotate => {
                let until = first + 20 * HOUR;
                let is_old = |row: &Row| row.standing == Standing::InSource && row.time < until;
                let old = Vec::from_iter((0..self.rows.len()).filter(|&place| is_old(&self.rows[place])));
                let old = if self.in_source().count() - old.len() > 150 { old } else { Vec::new() };
                old.iter().for_each(|&place| self.rows[place].standing = Standing::History);
                self.is_as_fresh &= old.is_empty();
                old
            }
            Event::Birthday => {
                self.birthdays.push((self.random.random_range(0..self.customers), last));
                self.is_as_fresh &= self.kind != Kind::CsvWithSideTables;
                Vec::new()
            }
            Event::Return => {
                Vec::from_iter(self.pick(Standing::Removed).inspect(|&place| self.edit(place, event)))
            }
            _ => Vec::from_iter(self.pick(Standing::InSource).inspect(|&place| self.edit(place, event))),
        };
        self.write(&changed);
        changed
    }

    fn edit(&mut self, place: usize, event: Event) {
        let (first, last) = self.covered();
        let Self { rows, random, kind, is_as_fresh, .. } = self;
        let row = &mut rows[place];
        row.sender_age.take_if(|_| matches!(event, Event::Time | Event::Return));
        match event {
            Event::Label if *kind == Kind::CsvWithSideTables => {
                *is_as_fresh &= row.time + DELAY > last;
                (row.has_chargeback, row.label) = (true, Label::FRAUD);
            }
            Event::Label => {
                *is_as_fresh &= row.time + DELAY > last;
                row.written = *[Label::HONEST, Label::FRAUD].choose(random).unwrap();
                row.label = row.written;
            }
            Event::Blank => {
                *is_as_fresh &= !row.label.is_known();
                row.written = Label::UNKNOWN;
            }
            Event::Status => row.has_failed = !row.has_failed,
            Event::Amount => row.amount = random.random_range(1..2 * LARGE),
            Event::Time => row.time = (row.time + random.random_range(-3..4) * HOUR).clamp(first + 1, last),
            Event::Remove => row.standing = Standing::Removed,
            _ => {
                row.standing = Standing::InSource;
                row.label = if row.has_chargeback { Label::FRAUD } else { row.written };
            }
        }
    }

    fn write(&mut self, changed: &[usize]) {
        self.writes += 1;
        if self.kind == Kind::Sqlite {
            let statement = |&place: &usize| match &self.rows[place] {
                row if row.standing == Standing::InSource => {
                    let cells = row.cells().map(|cell| format!("nullif('{cell}', '')")).join(", ");
                    format!(
                        "INSERT OR REPLACE INTO payments VALUES ({cells}, '{}');",
                        shown(START + self.writes)
                    )
                }
                row => format!("DELETE FROM payments WHERE transaction_id = '{}';", row.id),
            };
            return self.sql(&changed.iter().map(statement).collect::<String>());
        }
        let width = if self.kind == Kind::Accounts { 6 } else { 7 };
        let header = ["transaction_id", "time", "customer", "merchant", "amount", "status", "is_fraud"];
        let mut text = header[..width].join(",") + "\n";
        self.in_source().for_each(|row| writeln!(text, "{}", row.cells()[..width].join(",")).unwrap());
        self.update("data/payments.csv", &text);

        let customers = |cell: &dyn Fn(u32) -> u32| {
            String::from_iter((0..self.customers).map(|own| format!("C{own},{}\n", cell(own))))
        };
        if self.kind == Kind::Accounts && self.writes == 1 {
            let known: String =
                customers(&|own| u32::from(own % 2 == 0)).split_inclusive('\n').take(32).collect();
            self.update("data/labels.csv", &format!("id,label\n{known}"));
        } else if self.kind == Kind::CsvWithSideTables {
            self.update("data/accounts.csv", &format!("id,age\n{}", customers(&|own| self.age(own))));
            let disputed =
                self.rows.iter().filter(|row| row.has_chargeback && row.standing != Standing::Removed);
            let lines: String = disputed.map(|row| format!("{},1\n", row.id)).collect();
            self.update("data/labels.csv", &format!("transaction_id,is_fraud\n{lines}"));
        }
    }

    /// Appends where that gives this text, and leaves a file alone that has it.
    fn update(&self, name: &str, text: &str) {
        let old = std::fs::read_to_string(self.sandbox.path(name)).ok();
        match old.as_ref().and_then(|old| text.strip_prefix(old)) {
            Some("") => {}
            Some(more) => self.sandbox.append(name, more),
            None => self.sandbox.write(name, text),
        }
    }
}
