//! A database's URL, and which of its rows are wanted.

use std::fmt;

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

/// May hold the URL with its password, so that a command line, which other users can see, need not.
pub const URL_VARIABLE: &str = "TXLENS_DATABASE_URL";
const RESERVED: &AsciiSet = &CONTROLS.add(b'@').add(b'/').add(b'?').add(b'#');
/// Databases that are one file, whose path follows the scheme.
const FILE_SCHEMES: [&str; 2] = ["sqlite", "duckdb"];
/// A parameter whose name holds one of these is a secret.
const SECRET_WORDS: [&str; 6] = ["pass", "pwd", "token", "secret", "key", "credential"];

/// Its serialised form has the password, and is only for the pipe to a trainer.
#[derive(Clone, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Database {
    /// With any password.
    url: String,
    pub table: Option<String>,
    pub query: Option<String>,
}

impl fmt::Debug for Database {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.identity())
    }
}

impl Database {
    /// `None` if the text is no URL of a database.
    pub fn parse(text: &str, table: Option<String>, query: Option<String>) -> Option<Self> {
        let (scheme, rest) = text.strip_prefix("jdbc:").unwrap_or(text).split_once("://")?;
        if scheme.is_empty()
            || !scheme.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+_-".contains(&byte))
        {
            return None;
        }
        // SQLAlchemy writes its own driver after a plus.
        let url = match scheme.split('+').next().unwrap_or_default().to_lowercase().as_str() {
            "file" => return None,
            scheme if FILE_SCHEMES.contains(&scheme) => {
                let path =
                    std::fs::canonicalize(rest).or_else(|_| std::path::absolute(rest)).unwrap_or_default();
                format!("{scheme}://{}", path.display())
            }
            "postgres" => format!("postgresql://{rest}"),
            scheme => format!("{scheme}://{rest}"),
        };
        let mut given = Self { url, table, query };
        // A driver would take a password's bare `/` for the end of a port, and quote that in its error.
        if let Some(password) =
            given.split_secrets().1.first().filter(|password| password.contains(['@', '/', '?', '#']))
        {
            let encoded = utf8_percent_encode(password, RESERVED).to_string();
            given.url = given.url.replacen(password, &encoded, 1);
        }
        let private = crate::config::config().database_url.as_ref().filter(|&private| private != text);
        let private =
            private.and_then(|private| Self::parse(private, given.table.clone(), given.query.clone()));
        Some(private.filter(|private| private.shown_url() == given.url).unwrap_or(given))
    }

    pub fn scheme(&self) -> &str {
        self.url.split("://").next().unwrap_or_default()
    }

    /// For the driver, and for nothing that is stored or shown.
    pub fn private_url(&self) -> &str {
        &self.url
    }

    pub fn shown_url(&self) -> String {
        self.split_secrets().0
    }

    /// The URL without its secrets, and the table or the query: what a workspace belongs to.
    pub fn identity(&self) -> String {
        self.shown_url() + &Self::after_url(&self.table, &self.query)
    }

    /// Whether an identity is that of some table or query of this database.
    pub fn holds(&self, identity: &str) -> bool {
        identity.starts_with(&format!("{} ", self.shown_url()))
    }

    /// The file of a SQLite or DuckDB database.
    pub fn file(&self) -> Option<&std::path::Path> {
        let (scheme, path) = self.url.split_once("://")?;
        FILE_SCHEMES.contains(&scheme).then_some(path.as_ref())
    }

    /// The database that has this identity, given its table or query.
    pub fn of_identity(identity: &str, table: Option<String>, query: Option<String>) -> Option<Self> {
        Self::parse(identity.strip_suffix(&Self::after_url(&table, &query))?, table, query)
    }

    fn after_url(table: &Option<String>, query: &Option<String>) -> String {
        let words = table.iter().chain(query).flat_map(|text| text.split_whitespace());
        format!(" {}", words.collect::<Vec<_>>().join(" "))
    }

    /// Whether it stands for all tables, among which the ledger is to be found.
    pub fn is_whole(&self) -> bool {
        self.table.is_none() && self.query.is_none()
    }

    /// Just the ledger's rows. `chosen` is their table, where the database is opened as a whole.
    pub fn ledger(&self, chosen: Option<&String>) -> Self {
        let table = if self.is_whole() { chosen } else { self.table.as_ref() };
        Self { table: table.cloned(), ..self.clone() }
    }

    pub fn name(&self) -> String {
        self.table.as_deref().unwrap_or("query").replace('/', " ")
    }

    /// A driver's message may quote the URL, or a piece of a password that it took for a host or a port.
    pub fn without_secrets(&self, message: &str) -> String {
        let (shown, secrets) = self.split_secrets();
        let mut message = message.replace(&self.url, &shown);
        for secret in secrets {
            let decoded = percent_encoding::percent_decode_str(secret).decode_utf8_lossy();
            let pieces = secret.split(['@', '/', ':', '?', '#', '&', ',']).filter(|piece| piece.len() >= 3);
            for piece in [secret, &decoded]
                .into_iter()
                .chain(pieces)
                .filter(|piece| !piece.is_empty() && !shown.contains(piece))
            {
                message = message.replace(piece, "…");
            }
        }
        message
    }

    /// By hand, since a password with a bare `@`, `/` or `#` is no valid URL, and must stay hidden all the same.
    fn split_secrets(&self) -> (String, Vec<&str>) {
        let rest = &self.url[self.scheme().len() + 3..];
        if self.file().is_some() {
            return (self.url.clone(), Vec::new());
        }
        // Parameters follow the host and the path. What follows `user:` without being a port is still a password.
        let begins_parameters = |&(place, _): &(usize, &str)| {
            let host = rest[..place].split('/').next().unwrap_or_default();
            let is_in_password = !rest[..place].contains('@')
                && host.split_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_err());
            let name = rest[place + 1..].split_once('=').map(|(name, _)| name);
            let is_name =
                |name: &str| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.- ".contains(&byte));
            name.is_some_and(is_name) && !(is_in_password && rest[place..].contains('@'))
        };
        let parameters_at =
            rest.match_indices(['?', ';']).find(begins_parameters).map_or(rest.len(), |(place, _)| place);
        let (place, parameters) = rest.split_at(parameters_at);
        let mut secrets = Vec::new();
        let mut shown = format!("{}://", self.scheme());
        match place.rsplit_once('@') {
            Some((login, host)) => {
                let (user, password) = login.split_once(':').unwrap_or((login, ""));
                secrets.push(password);
                shown += &format!("{user}@{host}");
            }
            None => shown += place,
        }
        let mut separator = '?';
        for parameter in
            parameters.trim_start_matches('?').split(['&', ';']).filter(|parameter| !parameter.is_empty())
        {
            let (name, value) = parameter.split_once('=').unwrap_or(("password", parameter));
            // `sslkey` and `passfile` only name files.
            if SECRET_WORDS.iter().any(|word| name.to_lowercase().contains(word))
                && !["sslkey", "passfile"].contains(&name)
            {
                secrets.push(value);
            } else {
                shown += &format!("{}{parameter}", std::mem::replace(&mut separator, '&'));
            }
        }
        (shown, secrets)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_spelling_of_a_password_is_shown() {
        let urls = [
            ("postgres://ann:hunter2@db:5432/bank", "postgresql://ann@db:5432/bank"),
            ("x://ann:Zq9?ab=hunter2@db/bank", "x://ann@db/bank"),
            ("jdbc:x+my_driver://db/bank?log-level=1&password=hunter2", "x://db/bank?log-level=1"),
            ("x://db;uid=ann;pwd=hunter2", "x://db?uid=ann"),
            ("postgresql://ann:hun@t/er#2?@db/bank", "postgresql://ann@db/bank"),
            (
                "postgresql://db/bank?user=ann@corp&password=hunter2&sslmode=require",
                "postgresql://db/bank?user=ann@corp&sslmode=require",
            ),
        ];
        for (url, shown) in urls {
            let database = Database::parse(url, None, None).unwrap();
            assert_eq!(database.shown_url(), shown);
            assert!(
                !database.without_secrets(&format!("cannot use {}", database.private_url())).contains("hun")
            );
        }
        assert_eq!(Database::parse("exports/a://b", None, None), None);
    }
}
