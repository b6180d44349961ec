//! Applies the user's edits to a mapping. What depended on a changed role is left open, to be proposed again.
//! An edit that says what the mapping says already changes nothing.

use anyhow::{Result, anyhow, ensure};

use super::{
    Amount, Balance, CellFormat, Check, ColumnUse, Currency, Decimals, Direction, FileAccounts, LabelColumn,
    Mapping, Mirrors, Party, Role, Status, TableKind, TableMapping, Time,
};
use crate::read::cells::{currencies, zones};
use crate::read::names::same_name;
use crate::read::setting::{Edits, NONE, OWN, Setting, parse_word};

impl Mapping {
    /// Applies the edits that hold for all files and tables.
    pub fn edit(&mut self, edits: &Edits) -> Result<()> {
        self.ledger = edits.get(Setting::Table).map(str::to_owned).or(self.ledger.take());
        self.rows = edits.choice(Setting::Rows).or(self.rows);
        self.parties = edits.choice(Setting::Parties).or(self.parties);
        if let Some(accounts) = edits.choice(Setting::Accounts) {
            if accounts == FileAccounts::One {
                for file in self.files.values_mut() {
                    file.account = None;
                    file.aliases.clear();
                }
            }
            self.accounts = Some(accounts);
        }
        for file in edits.all(Setting::Skip) {
            self.files.entry(file.clone()).or_default().skip = true;
        }
        if let Some(file) = edits.get(Setting::Table).and_then(|name| self.files.get_mut(name)) {
            file.skip = false;
        }
        if let Some(name) = edits.get(Setting::Encoding) {
            ensure!(
                encoding_rs::Encoding::for_label_no_replacement(name.as_bytes()).is_some(),
                "--encoding {name:?} is not known; examples are utf-8, windows-1252, utf-16le and shift_jis"
            );
            self.encoding = Some(name.to_owned());
            self.files.values_mut().for_each(|file| file.encoding = None);
        }
        if let Some(zone) = edits.get(Setting::Zone) {
            ensure!(
                zones::is_known(zone),
                "--zone {zone:?} is not known; examples are UTC, Europe/Berlin and +02:00"
            );
            self.zone = Some(zone.to_owned());
        }
        if edits.get(Setting::Order).is_some() {
            self.files.values_mut().for_each(|file| file.order = None);
        }
        if let Some(order) = edits.choice(Setting::Dates).filter(|&order| self.dates != Some(order)) {
            self.dates = Some(order);
            self.reopen_formats(|format| matches!(format, CellFormat::Date(Some(own)) if *own != order));
        }
        if let Some(mark) = edits.choice(Setting::Decimal).filter(|&mark| self.decimal != Some(mark)) {
            self.decimal = Some(mark);
            self.reopen_formats(|format| matches!(format, CellFormat::Number(Some(own)) if *own != mark));
        }
        for entity in edits.all(Setting::Entity) {
            match entity.as_str() {
                NONE => self.entities.clear(),
                _ => _ = self.entities.insert(entity.clone()),
            }
        }
        for name in edits.all(Setting::Keep) {
            self.features.drop.retain(|dropped| !same_name(dropped, name));
        }
        for name in edits.all(Setting::Drop) {
            self.features.keep.retain(|kept| !same_name(kept, name));
        }
        Ok(())
    }

    fn reopen_formats(&mut self, is_overruled: impl Fn(&CellFormat) -> bool) {
        let of_tables = self.tables.iter_mut().map(|table| &mut table.formats);
        for formats in of_tables.chain(self.files.values_mut().map(|file| &mut file.formats)) {
            formats.retain(|_, format| !is_overruled(format));
        }
    }
}

/// The edits, as they concern one table.
struct TableEdits<'a> {
    edits: &'a Edits,
    header: Vec<String>,
}

impl TableEdits<'_> {
    fn column(&self, name: &str) -> Option<String> {
        let exact = self.header.iter().find(|own| *own == name);
        exact.or_else(|| self.header.iter().find(|own| same_name(own, name))).cloned()
    }

    /// `None` if there is no such edit, or it names a column of another table.
    fn role(&self, setting: Setting) -> Option<Role<String>> {
        let name = self.edits.get(setting)?;
        self.column(name).map(Role::Is).or((name == NONE).then_some(Role::Absent))
    }

    /// Gives a role its column, unless it has that one already.
    fn apply<T>(
        &self,
        setting: Setting,
        role: &mut Role<T>,
        has: impl Fn(&T, &str) -> bool,
        new: impl Fn(&str) -> T,
    ) {
        match self.role(setting) {
            Some(Role::Is(name)) if !role.get().is_some_and(|old| has(old, &name)) => {
                *role = Role::Is(new(&name))
            }
            Some(Role::Absent) => *role = Role::Absent,
            _ => {}
        }
    }

    fn apply_to_column(&self, setting: Setting, role: &mut Role<String>) {
        self.apply(setting, role, |old, name| old == name, str::to_owned);
    }

    fn names_a_party(&self, setting: Setting) -> bool {
        let name = self.edits.get(setting).filter(|name| *name != NONE);
        name.is_some()
            && [Setting::Sender, Setting::Receiver].iter().any(|&side| self.edits.get(side) == name)
    }

    fn party(&self, setting: Setting) -> Option<Role<Party>> {
        match self.role(setting) {
            Some(Role::Is(name)) => Some(Role::Is(Party::of([name]))),
            Some(_) => Some(Role::Absent),
            None => (self.edits.get(setting) == Some(OWN)).then(|| Role::Is(Party::default())),
        }
    }
}

impl TableMapping {
    /// Applies the edits that name this table's columns, or none. `header` must hold them.
    pub fn edit(&mut self, edits: &Edits) -> Result<()> {
        let own = TableEdits { edits, header: self.header.clone() };
        self.edit_uses(&own);
        self.release_columns(&own);
        if matches!(self.holds, TableKind::Transfers | TableKind::Edges) {
            self.edit_parties(&own);
        }
        if self.holds == TableKind::Edges {
            return Ok(());
        }
        // A table of labels may call its columns as the ledger calls its parties, as where neither has a header.
        let mut edits = edits.clone();
        for role in [Setting::Id, Setting::Label].into_iter().filter(|_| self.holds == TableKind::Transfers) {
            if own.names_a_party(role) {
                edits.remove(role);
            }
        }
        let own = TableEdits { edits: &edits, ..own };
        // Other tables cannot do without an id.
        if self.holds == TableKind::Transfers || own.role(Setting::Id) != Some(Role::Absent) {
            own.apply_to_column(Setting::Id, &mut self.id);
        }
        own.apply_to_column(Setting::LabelTime, &mut self.label_time);
        own.apply(Setting::Label, &mut self.label, |old, name| old.column == name, LabelColumn::of);
        own.apply(Setting::Time, &mut self.time, |old, name| old.columns().any(|own| own == name), Time::of);
        if self.holds == TableKind::Transfers {
            own.apply_to_column(Setting::Updated, &mut self.updated);
            self.edit_amount(&own)?;
            self.edit_rows(&own)?;
        }
        Ok(())
    }

    fn edit_uses(&mut self, own: &TableEdits) {
        let uses = [
            (Setting::Keep, ColumnUse::Kept),
            (Setting::Later, ColumnUse::Later),
            (Setting::Drop, ColumnUse::Dropped),
        ];
        for (setting, chosen) in uses {
            for name in own.edits.all(setting).iter().filter_map(|name| own.column(name)) {
                // Dropping it would have it stored.
                if chosen == ColumnUse::Dropped && self.use_of(&name) == Some(ColumnUse::Ignored) {
                    continue;
                }
                // Taking back a `--drop` may give the column a role as well.
                self.columns.retain(|listed, _| !same_name(listed, &name));
                self.columns.insert(name, chosen);
            }
        }
    }

    /// A column that is given one role loses any other, and is no longer left out.
    fn release_columns(&mut self, own: &TableEdits) {
        use Setting::*;
        for setting in [Sender, Receiver, Amount, Time, Label, Id] {
            let Some(Role::Is(name)) = own.role(setting) else { continue };
            if setting == Label && own.names_a_party(setting) {
                continue;
            }
            let is_party = |role: Setting| matches!(role, Sender | Receiver);
            let clashes = |old: Setting| {
                old != setting && old != Id && setting != Id && !(is_party(old) && is_party(setting))
            };
            if self.role_of(&name).is_some_and(clashes) {
                self.retain_columns(&mut |held| *held != name);
            }
            if self.ignores(&name) && own.edits.all(Drop).iter().all(|dropped| !same_name(dropped, &name)) {
                self.columns.remove(&name);
            }
        }
    }

    fn edit_parties(&mut self, own: &TableEdits) {
        let direction = own.edits.get(Setting::Direction).and_then(|word| match parse_word(word) {
            Some(rule) => Some(Direction::Sign(rule)),
            None => own.column(word).map(|name| Direction::Flag(super::DirectionFlag::of(&name))),
        });
        let [mut first, mut second] = [Setting::Sender, Setting::Receiver].map(|side| own.party(side));
        let is_own =
            |side: &Option<Role<Party>>| side.as_ref().and_then(Role::get).is_some_and(Party::is_own);
        let had_own_account = self.account.get().is_some_and(Party::is_own);
        // The owner of a statement stays its account, on whichever side the user names it.
        if had_own_account && is_own(&second) && !self.counterparty.is_open() {
            let is_same = |party: &Role<Party>| {
                party.get().map(|party| &party.column) == self.counterparty.get().map(|party| &party.column)
            };
            if first.as_ref().is_none_or(is_same) {
                (first, second) = (None, None);
            }
        }
        let old = self.parties().map(|party| party.cloned());
        let is_change = |new: &Option<Role<Party>>, old: &Option<Party>| {
            new.as_ref().is_some_and(|new| match (new.get(), old) {
                (Some(new), Some(old)) => new.column != old.column,
                _ => true,
            })
        };
        let changes = [is_change(&first, &old[0]), is_change(&second, &old[1])];
        let leaves_statement = self.is_statement()
            && (direction.as_ref().is_some_and(|direction| !direction.is_of_statement())
                || (changes[1] && is_own(&second))
                || changes == [true, true]);
        if leaves_statement {
            self.sender = if had_own_account { Role::Open } else { self.account.take() };
            self.receiver = self.counterparty.take();
            self.account = Role::Open;
            self.direction = Role::Open;
        }
        let sides = match self.is_statement() {
            true => [&mut self.account, &mut self.counterparty],
            false => [&mut self.sender, &mut self.receiver],
        };
        for ((side, new), has_changed) in sides.into_iter().zip([first, second]).zip(changes) {
            if let Some(new) = new.filter(|_| has_changed || side.is_open()) {
                *side = new;
            }
        }
        // One column cannot be both parties, so the one that was not named is proposed again.
        if self.sender.get().zip(self.receiver.get()).is_some_and(|(a, b)| a.column == b.column) {
            *(if changes[0] { &mut self.receiver } else { &mut self.sender }) = Role::Open;
        }
        let is_same_flag = |new: &Direction| match (new, self.direction.get()) {
            (Direction::Flag(new), Some(Direction::Flag(old))) => new.column == old.column,
            _ => false,
        };
        if let Some(direction) = direction.filter(|new| !is_same_flag(new)) {
            self.direction = Role::Is(direction);
        }
    }

    fn edit_amount(&mut self, own: &TableEdits) -> Result<()> {
        // One half of a pair would lose the other's money, so naming it keeps the pair.
        own.apply(
            Setting::Amount,
            &mut self.amount,
            |old, name| old.columns().any(|own| own == name),
            Amount::of,
        );
        if let (Some(Role::Is(money_in)), Some(Role::Is(money_out))) =
            (own.role(Setting::AmountIn), own.role(Setting::AmountOut))
            && !self.amount.get().is_some_and(|old| old.columns().eq([&money_in, &money_out]))
        {
            self.amount = Role::Is(Amount::of_pair(&money_in, &money_out));
        }
        self.edit_amount_parts(own.edits)
    }

    /// Applies the edits of an amount's currency, decimals and fee. They wait while the amount itself is open.
    pub fn edit_amount_parts(&mut self, edits: &Edits) -> Result<()> {
        let own = TableEdits { edits, header: self.header.clone() };
        let Some(amount) = self.amount.get_mut() else { return Ok(()) };
        own.apply_to_column(Setting::Fee, &mut amount.fee);
        let has_column =
            |old: &Currency, name: &str| old.column.iter().chain(&old.contract).any(|own| own == name);
        own.apply(Setting::Currency, &mut amount.currency, has_column, Currency::of_column);
        if let Some(code) = edits.get(Setting::Currency).filter(|code| currencies::is_code(code))
            && own.column(code).is_none()
        {
            amount.currency = Role::Is(Currency::of_code(&code.to_uppercase()));
        }
        if let Some(given) = edits.get(Setting::Decimals) {
            let column = own.column(given).map(|column| Decimals::Column { column });
            amount.decimals = column.or(given.parse().ok().map(Decimals::Places)).or(amount.decimals.take());
        }
        Ok(())
    }

    /// Applies the edits of how rows count, and in which order.
    fn edit_rows(&mut self, own: &TableEdits) -> Result<()> {
        own.apply(Setting::Balance, &mut self.balance, |old, name| old.column == name, Balance::of);
        let had_legs = self.legs.clone();
        own.apply_to_column(Setting::Legs, &mut self.legs);
        if had_legs.get().is_some() && self.legs.is_absent() {
            self.direction = Role::Open;
        }
        match own.role(Setting::Status) {
            Some(Role::Is(name)) if self.statuses().iter().all(|status| status.column != name) => {
                self.status = Some(vec![Status::of(&name)]);
            }
            Some(Role::Absent) => self.status = Some(Vec::new()),
            _ => {}
        }
        if let Some(word) = own.edits.get(Setting::Mirrors) {
            let stated =
                Role::<Mirrors>::of_word(word).map_err(|cause| anyhow!("--mirrors {word:?}: {cause}"))?;
            if stated.is_absent() || self.mirrors.get().is_none() {
                self.mirrors = stated;
            }
        }
        if let Some(order) = own.edits.choice(Setting::Order) {
            self.order = Some(order);
            self.accepted.insert(Check::Order);
        }
        match own.edits.get(Setting::Sequence) {
            Some(NONE) => self.sequence = Some(Vec::new()),
            Some(names) => {
                let columns = names.split(',').map(|name| own.column(name.trim())).collect::<Option<_>>();
                self.sequence = columns.or(self.sequence.take());
            }
            None => {}
        }
        self.accepted
            .extend(own.edits.all(Setting::Accept).iter().filter_map(|word| parse_word::<Check>(word)));
        Ok(())
    }
}
