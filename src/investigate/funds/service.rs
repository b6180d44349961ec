//! Which service an account belongs to, by its lists and by its holder's name.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use hashbrown::HashMap;
use serde::Deserialize;

use crate::data::AccountId;
use crate::investigate::Investigation;
use crate::workspace::screening::ListKind;
use crate::workspace::verdicts::Verdict;

/// An id of this length is an address on a chain. Nearly all IBANs are shorter.
const LEAST_ADDRESS_LENGTH: usize = 32;

#[derive(Clone, Debug, PartialEq)]
pub struct Service {
    /// All its wallets have the same. One without a name has its id.
    pub name: String,
    /// Never [`ListKind::Risk`].
    pub kind: ListKind,
}

/// `assets/services.toml`.
#[derive(Default, Deserialize)]
struct KnownServices {
    wallet_words: Vec<String>,
    suspect_words: Vec<String>,
    kind_words: BTreeMap<String, ListKind>,
    names: BTreeMap<ListKind, Vec<String>>,
}

static KNOWN: LazyLock<KnownServices> =
    LazyLock::new(|| toml::from_str(include_str!("../../../assets/services.toml")).unwrap_or_default());

static BY_NAME: LazyLock<HashMap<String, Service>> = LazyLock::new(|| {
    let mut by_name = HashMap::new();
    for (&kind, lines) in &KNOWN.names {
        for line in lines {
            let name = line.split(" | ").next().unwrap_or_default();
            let service = || Service { name: name.to_owned(), kind };
            by_name.extend(line.split(" | ").map(|other| (comparable(other), service())));
        }
    }
    by_name
});

fn comparable(name: &str) -> String {
    deunicode::deunicode(name)
        .chars()
        .filter(|letter| letter.is_alphanumeric())
        .flat_map(char::to_lowercase)
        .collect()
}

/// `Binance` for `Binance 14`, `Binance: Hot Wallet` and `Binance_Deposit_0x67ec`.
fn without_wallet(name: &str) -> String {
    let is_about_wallet = |word: &str| {
        word.starts_with("0x")
            || word.chars().all(|letter| letter.is_ascii_digit())
            || KNOWN.wallet_words.contains(&word.to_lowercase())
    };
    let holder = name.split([':', '(']).find(|part| !part.trim().is_empty()).unwrap_or(name);
    let words = holder.split([' ', '_']).filter(|word| !word.is_empty()).enumerate();
    let own = words.take_while(|&(place, word)| place == 0 || !is_about_wallet(word));
    Vec::from_iter(own.map(|(_, word)| word)).join(" ")
}

impl Service {
    /// `listed` is what the user's lists and verdicts say. A name alone makes a service only of an address on a chain,
    /// where it is an explorer's label. At a bank, it is whatever the customer has typed.
    fn of(id: &str, name: Option<&str>, listed: Option<ListKind>) -> Option<Self> {
        let is_address = id.starts_with("0x") || id.len() >= LEAST_ADDRESS_LENGTH;
        let Some(name) = name.filter(|_| is_address || listed.is_some()) else {
            return Some(Self { name: id.to_owned(), kind: listed? });
        };
        let words = Vec::from_iter(name.split(|letter: char| !letter.is_alphabetic()).map(str::to_lowercase));
        if is_address && words.iter().any(|word| KNOWN.suspect_words.contains(word)) {
            return None;
        }
        let name = without_wallet(name);
        let known = BY_NAME.get(&comparable(&name));
        let by_word = words.iter().filter(|_| is_address).filter_map(|word| KNOWN.kind_words.get(word));
        let by_name = known.map(|known| known.kind).or(by_word.max().copied());
        Some(Self { kind: listed.max(by_name)?, name: known.map_or(name, |known| known.name.clone()) })
    }

    /// Whether a user means it by this name, or by the name of one of its wallets.
    pub fn is_called(&self, name: &str) -> bool {
        let known = BY_NAME.get(&comparable(name)).map_or(name, |known| &known.name);
        comparable(known) == comparable(&self.name)
    }
}

impl Investigation {
    pub fn service_of(&self, account: AccountId) -> Option<Service> {
        let verdict = self.account_verdict(account);
        let by_verdict = (verdict == Verdict::Service).then_some(ListKind::Service);
        let listed = self.hit_of(account).and_then(|hit| hit.service).or(by_verdict);
        // The verdict `fraud` is how an analyst overrules a name.
        let name = self.holder_name(account).filter(|_| listed.is_some() || verdict != Verdict::Fraud);
        if listed.is_none() && name.is_none() {
            return None;
        }
        Service::of(self.data().any_ledger()?.accounts.get(account.index()), name, listed)
    }

    /// `on the list sanctions`, or `named like Acme on the list sanctions` until that is cleared.
    pub fn risk_of(&self, account: AccountId) -> Option<String> {
        let by_id = self.hit_of(account).filter(|hit| hit.is_risk());
        let by_id = by_id.map(|hit| format!("on the list {}", hit.risk_lists.join(", ")));
        let by_name = self.signals.lists.names.at(account.index()).iter().find(|hit| !hit.is_cleared);
        by_id.or(by_name.map(|hit| format!("named like {} on the list {}", hit.listed.name, hit.list)))
    }

    /// Its kind of service, its lists of risks, and its label or verdict. None of them hides another.
    pub fn known_as(&self, account: AccountId) -> String {
        let kind = match self.service_of(account) {
            Some(service) => service.kind.name(),
            None if self.is_service(account) => "on a list of services",
            None => "",
        };
        let risk = self.risk_of(account).unwrap_or_default();
        let standing = self.account_standing(account);
        let is_new = ![kind, &risk, "service"].contains(&standing.as_str());
        let parts = [kind, &risk, if is_new { &standing } else { "" }];
        Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join(", ")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn service(id: &str, name: &str, listed: Option<ListKind>) -> String {
        let found = Service::of(id, Some(name), listed);
        found.map(|service| format!("{} {}", service.kind.name(), service.name)).unwrap_or_default()
    }

    #[test]
    fn a_wallets_label_gives_its_service() {
        for (label, expected) in [
            ("Binance 14", "service Binance"),
            ("Binance_Deposit_0x12ab", "service Binance"),
            ("Huobi: Hot Wallet", "service HTX"),
            ("Smallex_Deposit_0x12ab", "service Smallex"),
            ("Tornado.Cash: Router", "mixer Tornado Cash"),
            ("THORChain_vault_12ab_34cd", "bridge THORChain"),
            ("Somechain: Bridge", "bridge Somechain"),
            ("Somechain Bridge Hacker 3", ""),
            ("Binance Charity", ""),
        ] {
            assert_eq!(service("0x1", label, None), expected);
        }
    }

    #[test]
    fn at_a_bank_only_a_list_makes_a_service() {
        assert_eq!(service("DE89", "Binance", None), "");
        assert_eq!(service("DE89", "Bridge Bank 2", Some(ListKind::Service)), "service Bridge Bank");
    }
}
