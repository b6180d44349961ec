use anyhow::{Context, Result};

use super::shared::output;
use crate::read::fetch::fetch;
use crate::read::fetch::{PublicSet, SETS};
use crate::workspace::home;

/// Download a public data set, which then opens by its name
#[derive(clap::Args)]
pub struct FetchCommand {
    /// The set to download
    #[arg(value_parser = SETS.map(|set| set.name))]
    name: String,
    /// Download the same archives from the folder at this address instead
    #[arg(long, value_name = "URL", value_parser = web_address)]
    mirror: Option<String>,
}

fn web_address(text: &str) -> Result<String, &'static str> {
    let is_one = url::Url::parse(text).is_ok_and(|url| ["http", "https"].contains(&url.scheme()));
    is_one.then(|| text.to_owned()).ok_or("an address that begins with https:// or http:// is expected")
}

impl FetchCommand {
    pub fn run(self) -> Result<()> {
        let set = SETS.iter().find(|set| set.name == self.name).context("there is no such set")?;
        let set = PublicSet { address: self.mirror.as_deref().unwrap_or(set.address), ..*set };
        output::tell(&format!("{}\nSource:  {}\nLicence: {}", set.credit, set.address, set.licence));
        let folder = home::fetched()?;
        fetch(&set, &folder, &output::progress())?;
        output::tell(&format!("Verified. `txlens {}` opens it.", set.name));
        output::print(&folder.join(set.name).to_string_lossy())
    }
}
