use anyhow::Result;

use super::shared::{DataArgs, output};
use crate::read::Questions;
use crate::text::printable;

const HEADING: &str =
    "# How txlens reads this data. To change that, save this text, edit it, and give it with --mapping FILE.";

/// Print how the data is read, as a TOML document that --mapping takes back
#[derive(clap::Args)]
pub struct MappingCommand {
    #[command(flatten)]
    data: DataArgs,
}

impl MappingCommand {
    pub fn run(self) -> Result<()> {
        match self.data.open_quietly(&Default::default(), &output::progress()) {
            Ok(opened) => output::document(&format!("{HEADING}\n\n{}", opened.options.mapping.to_toml()?)),
            Err(error) => {
                let questions = error.downcast::<Questions>()?;
                output::notice("this is a draft, since there are questions; they stand at its top");
                output::document(&draft(&questions))
            }
        }
    }
}

fn draft(questions: &Questions) -> String {
    let mut text =
        format!("{HEADING}\n# It is a draft, which takes the first answer to each of these questions.\n");
    for question in &questions.all {
        text += "#\n";
        text.extend(question.to_string().lines().map(|line| format!("# {}\n", printable(line))));
    }
    format!("{text}\n{}", questions.draft)
}
