//! What holds for the whole process. The command line fills it in from the environment.

use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::Duration;

static INSTALLED: OnceLock<Config> = OnceLock::new();

pub struct Config {
    /// The folder for workspaces, fetched data and the user's known exports.
    pub home: Option<PathBuf>,
    /// The name that signs verdicts and changes, in place of the login.
    pub author: Option<String>,
    /// A database's URL with its password, which stands in for the same URL without one.
    pub database_url: Option<String>,
    /// How long a database may send nothing. `None` is no limit.
    pub database_timeout: Option<Duration>,
    /// From this many transfers on, a ledger counts as large.
    pub large_ledger: usize,
    pub seconds_between_checkpoints: f64,
    /// Whether the user has said how OpenMP's threads are to wait.
    pub has_openmp_settings: bool,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            home: None,
            author: None,
            database_url: None,
            database_timeout: Some(Duration::from_secs(60)),
            large_ledger: 12_000_000,
            seconds_between_checkpoints: 10.0,
            has_openmp_settings: false,
        }
    }
}

impl Config {
    /// It has no effect once anything has read the configuration.
    pub fn install(self) {
        let _ = INSTALLED.set(self);
    }
}

pub fn config() -> &'static Config {
    INSTALLED.get_or_init(Config::default)
}
