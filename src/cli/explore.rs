use std::path::{Path, PathBuf};

use anyhow::Result;

use super::shared::{ReadingArgs, ScoreArgs};
use crate::tui::{self, LaunchOptions, Palette, Target, Theme};

#[derive(clap::Args)]
pub struct ExploreCommand {
    /// A folder, a file, an archive or a database's URL to explore; without it, a list to choose from
    #[arg(value_name = "DATA")]
    path: Option<PathBuf>,
    /// The colour theme
    #[arg(long, env = "TXLENS_THEME")]
    theme: Option<Palette>,
    /// Draw with ASCII alone, for fonts without Braille or box characters
    #[arg(long, env = "TXLENS_ASCII", value_parser = clap::builder::FalseyValueParser::new())]
    ascii: bool,
    /// Leave the mouse to the terminal, for selecting text
    #[arg(long, env = "TXLENS_NO_MOUSE", value_parser = clap::builder::FalseyValueParser::new())]
    no_mouse: bool,
    #[command(flatten)]
    scores: ScoreArgs,
    #[command(flatten)]
    reading: ReadingArgs,
}

impl ExploreCommand {
    pub fn run(self) -> Result<()> {
        let target = |path: &Path| {
            let origin = self.reading.origin(path)?;
            let (workspace, options) = self.reading.resolve(&origin)?;
            anyhow::Ok(Target { origin, workspace, options })
        };
        // A workspace of its own can only be meant for some data, and the demo is the one that needs no name.
        let path = self.path.as_deref().or(self.reading.has_workspace().then_some("demo".as_ref()));
        let target = path.map(target).transpose()?;
        let no_colour = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
        let theme = Theme {
            palette: self.theme.unwrap_or(if no_colour { Palette::Mono } else { Palette::Default }),
            ascii: self.ascii,
        };
        // The palette has settled it. Left to itself, crossterm would swap colours for a code that also ends reverse video.
        crossterm::style::force_color_output(true);
        let device = self.scores.device.device;
        let memory = self.scores.device.memory();
        let scores = self.scores.request();
        let mouse = !self.no_mouse;
        let program = std::env::current_exe()?;
        let policy = self.scores.policy.overrides();
        let result =
            tui::run(target, LaunchOptions { scores, policy, device, memory, theme, mouse, program });
        crate::read::database::stop_calls();
        result?;
        // Background work may still be inside libtorch, which the usual clean-up would pull from under it.
        signal_hook::low_level::exit(0)
    }
}
