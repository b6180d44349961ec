use anyhow::Result;

use super::shared::output::{self, row};
use super::shared::study::{MEASURES, RunGroup, Study, model_and_subscores};
use crate::features::SubscoreSet;
use crate::model::ModelKind;
use crate::text::box_plot::Axis;

const PLOT_WIDTH: usize = 50;

/// Train several models over several seeds, and print mean and spread
#[derive(clap::Args)]
pub struct CompareCommand {
    /// The models, separated by commas, each with optional subscores, as in gcn,gat+branch
    #[arg(long, value_delimiter = ',', value_parser = model_and_subscores, default_value = "auto,trees,gcn,gat")]
    models: Vec<(ModelKind, SubscoreSet)>,
    #[command(flatten)]
    study: Study,
}

impl CompareCommand {
    pub fn run(self) -> Result<()> {
        let jobs = self.models.iter().map(|&model| self.study.job(model)).map(|job| (job.recipe.name(), job));
        self.study.conduct(jobs.collect(), box_plots)
    }
}

fn box_plots(groups: &[RunGroup]) -> String {
    let axis = Axis::around(groups.iter().flat_map(|group| group.values(MEASURES[0])));
    let plots =
        groups.iter().map(|group| row![group.name, axis.plot(&group.values(MEASURES[0]), PLOT_WIDTH)]);
    output::table(&[row!["AUPRC", axis.labels(PLOT_WIDTH)]].into_iter().chain(plots).collect::<Vec<_>>())
}
