use anyhow::{Context, Result, anyhow};
use serde::Serialize;

use super::shared::{DataArgs, output};
use crate::data::{AccountId, Dataset, Label, Ledger, TransferId, find_id};
use crate::text::inert_cell;

/// Print the ledger as it was understood, as CSV: id,time,sender,receiver,amount,currency,failed,label
#[derive(clap::Args)]
pub struct TransfersCommand {
    /// Print a JSON array
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    data: DataArgs,
    /// Only the transfers that this account sent or received
    #[arg(help_heading = None)]
    account: Option<String>,
}

#[derive(Serialize)]
pub(super) struct PrintedTransfer<'a> {
    id: &'a str,
    time: Option<String>,
    sender: &'a str,
    receiver: &'a str,
    amount: Option<f64>,
    currency: &'a str,
    failed: u8,
    label: &'static str,
}

impl TransfersCommand {
    pub fn run(self) -> Result<()> {
        let data = self.data.open(&output::progress())?.data;
        let ledger = data
            .any_ledger()
            .with_context(|| format!("{} is not a ledger, so it has no transfers", data.name))?;
        let transfers: Vec<TransferId> = match &self.account {
            Some(id) => {
                let found = find_id(&ledger.accounts, ledger.accounts_have_kinds, id);
                let place = found
                    .map_err(|alike| anyhow!("{} has no account with the id {id:?}{alike}", data.name))?;
                ledger.all_transfers_of(AccountId::new(place)).into_owned()
            }
            None => ledger.transfers().collect(),
        };

        let rows = transfers.into_iter().map(|transfer| PrintedTransfer::of(&data, ledger, transfer));
        if self.json {
            return output::json(&Vec::from_iter(rows));
        }
        let mut csv = csv::Writer::from_writer(output::stdout());
        csv.write_record(["id", "time", "sender", "receiver", "amount", "currency", "failed", "label"])?;
        for PrintedTransfer { id, time, sender, receiver, amount, currency, failed, label } in rows {
            let amount = amount.map(|amount| amount.to_string()).unwrap_or_default();
            let cells = [
                id,
                &time.unwrap_or_default(),
                sender,
                receiver,
                &amount,
                currency,
                &failed.to_string(),
                label,
            ];
            csv.write_record(cells.map(inert_cell).iter().map(|cell| cell.as_bytes()))?;
        }
        Ok(csv.flush()?)
    }
}

impl<'a> PrintedTransfer<'a> {
    pub fn of(data: &Dataset, ledger: &'a Ledger, transfer: TransferId) -> Self {
        let (sender, receiver) = ledger.parties(transfer);
        let spell = |time: f64| ledger.clock().show_exactly(time);
        let label = data.transfer_ledger().map_or(Label::UNKNOWN, |_| data.labels.stated(transfer.node()));
        Self {
            id: ledger.ids.get(transfer.index()),
            time: ledger.time(transfer).map(spell),
            sender: ledger.accounts.get(sender.index()),
            receiver: ledger.accounts.get(receiver.index()),
            amount: ledger.written_amount(transfer),
            currency: ledger.unit(transfer),
            failed: ledger.has_failed(transfer).into(),
            label: label.name(),
        }
    }
}
