use std::cell::RefCell;

use anyhow::Result;

use super::shared::signals::stop_flag;
use super::shared::values::{at_least_one, positive};
use super::shared::{DataArgs, DeviceArgs, output};
use crate::data::TimeSpan;
use crate::progress::Progress;
use crate::session::{self, BacktestRequest};
use crate::train::Observer;
use crate::workspace::run_files::Event;

/// Retrain period by period over the history, as use would have, and give each period's alerts, precision and money
#[derive(clap::Args)]
pub struct BacktestCommand {
    /// The length of a period, such as 7d, or a number of ticks [default: one that gives up to ten periods]
    #[arg(long, value_name = "SPAN")]
    every: Option<TimeSpan>,
    /// Test the latest N periods [default: about the later half of the history]
    #[arg(long, value_name = "N", value_parser = at_least_one)]
    periods: Option<usize>,
    /// Try this cost of a review, in place of the policy's
    #[arg(long, value_name = "AMOUNT", value_parser = positive)]
    review_cost: Option<f64>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    device: DeviceArgs,
    #[command(flatten)]
    data: DataArgs,
}

impl BacktestCommand {
    pub fn run(self) -> Result<()> {
        self.device.compute()?;
        let progress = output::progress();
        let opened = self.data.open_for_experiment(&progress)?;
        let request = BacktestRequest {
            every: self.every,
            periods: self.periods,
            review_cost: self.review_cost,
            device: self.device.device,
            memory: self.device.memory(),
        };

        // One bar spans all periods, so the stages of each training only give it their names.
        let period = RefCell::new(String::new());
        let on_period = |number: usize, periods: usize| {
            period.replace(format!("Period {number} of {periods}"));
            if number == 1 {
                progress.stage(&*period.borrow(), periods as u64);
            } else {
                progress.advance(1);
            }
        };
        let on_event = |event: &Event| {
            if let Event::Member { name: text, .. } | Event::Working { text } = event {
                progress.say(format!("{}: {text}", period.borrow()));
            }
        };
        let observer = Observer { progress: &Progress::hidden(), stop: &*stop_flag()?, on_event: &on_event };
        let backtest = session::backtest(&opened, &request, &observer, &on_period);
        progress.clear();
        let backtest = backtest?;

        if opened.data.synthetic {
            output::notice("the data is synthetic, so these figures say nothing about real fraud");
        }
        if self.json {
            return output::json_about(&opened.data, &backtest);
        }
        let (header, mut rows) = backtest.table();
        rows.insert(0, header.into_iter().map(str::to_owned).collect());
        let remarks = backtest.remarks().join("\n");
        output::print(&format!("{}\n\n{}\n{remarks}", backtest.describe(), output::table(&rows)))
    }
}
