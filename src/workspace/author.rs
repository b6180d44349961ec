//! Who is at work.

use std::fmt;

use serde::Serialize;

use crate::config::config;

/// Anyone can choose a name, so the operating system's login stands beside it.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Signature {
    pub author: String,
    /// Empty where an earlier release did not keep it.
    #[serde(serialize_with = "crate::text::null_if_empty")]
    pub login: String,
}

impl Signature {
    pub fn of_user() -> Self {
        let login =
            whoami::username().unwrap_or_else(|_| format!("user {}", rustix::process::getuid().as_raw()));
        Self { author: config().author.clone().unwrap_or_else(|| login.clone()), login }
    }
}

/// `Kim Lee (klee)`, or one name where both are the same.
impl fmt::Display for Signature {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.login.is_empty() || self.login == self.author {
            true => write!(out, "{}", self.author),
            false => write!(out, "{} ({})", self.author, self.login),
        }
    }
}
