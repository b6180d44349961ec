//! The exports that are known by their header.

use txlens::internals::read::{KnownExports, Sample};

use super::exports::{brief, exports};
use crate::support::{Sandbox, assert_has, rows};

/// As a sample lists them.
fn transfers(sandbox: &Sandbox) -> Vec<String> {
    let line = |row: std::collections::BTreeMap<String, String>| {
        let time = row["time"].replace('T', " ");
        let time = time.trim_end_matches('Z').trim_end_matches(" 00:00:00");
        let time = time.strip_suffix(":00").unwrap_or(time);
        let failed = if row["failed"] == "1" { "failed" } else { "" };
        let words = [time, &row["sender"], ">", &row["receiver"], &row["amount"], &row["currency"], failed];
        Vec::from_iter(words.into_iter().filter(|word| !word.is_empty())).join(" ")
    };
    rows(&sandbox.run("transfers data")).into_iter().map(line).collect()
}

#[test]
fn each_known_export_reads_its_samples_without_a_question() {
    let KnownExports(known) = KnownExports::load(None).unwrap();
    for export in &known {
        let mut unread = export.titles();
        for Sample { files, transfers: expected, total } in &export.mapping.samples {
            let sandbox = Sandbox::new();
            files.iter().for_each(|(name, text)| sandbox.write(&format!("data/{name}"), text));
            assert_eq!(transfers(&sandbox), *expected, "{}", export.name());
            let info = sandbox.run("info data");
            let found = info.lines().find_map(|line| line.strip_prefix("total")).unwrap();
            assert_eq!(found.trim(), total, "{}", export.name());

            let mapping = sandbox.run("mapping data");
            unread.retain(|title| !mapping.contains(&format!("export = {title:?}")));
            sandbox.write("mapping.toml", &mapping);
            assert_eq!(sandbox.run("mapping data --mapping mapping.toml"), mapping);
            assert_eq!(transfers(&sandbox), *expected, "{} by its printed mapping", export.name());
        }
        assert!(unread.is_empty(), "{unread:?} has no sample");
    }
}

#[test]
fn public_layouts_need_no_flags() {
    let sandbox = exports();
    let cases: &[(&str, &[&str])] = &[
        ("adyen-settlement", &["599 USD", "2021-01-05 09:00 to"]),
        ("bank-formats/camt053.xml", &["1,150 EUR"]),
        ("bank-formats/mt940.sta", &["1,150 EUR"]),
        ("bank-formats/statement.ofx", &["1,150 EUR"]),
        ("double-entry/gnucash.csv", &["2 among 3", "1,300 USD"]),
        ("long-preamble/alipay.csv", &["940 CNY", "1 transfer moved no money"]),
        ("long-preamble/datev.csv", &["2 among 3", "350 EUR", "2023-09-01"]),
        ("long-preamble/ing.csv", &["14 among 15", "147 EUR"]),
        ("oklink-local-time", &["901 USDT + 9,000 SPAM", "2025-11-08 17:00 to 2025-11-08 19:00"]),
        ("revolut-header-as-data", &["1,608.99 EUR", "agrees with the amounts"]),
        ("silent-no-amount", &["1,355.75"]),
        ("stripe-empty-destination", &["3 among 4", "55 USD"]),
        ("text-in-unused-column", &["4 among 5", "110 EUR"]),
        ("wise-target-amount", &["1,500 EUR", "2 transfers moved no money"]),
        ("eth-delegatecall", &["2 among 3", "2.00e19"]),
        ("eth-traces-twice/data --table all", &["3 among 4", "2.30e19"]),
        ("scan-decimals-twice/data", &["25,400 USDX"]),
        ("scan-error-1", &["8.50 ETH"]),
        ("scan-token-named-as-coin/data", &["4 POL + 1,000,000.50 POL@0x7777"]),
        ("tronscan-results", &["9,000 USDT@TR7NHqjeK", "8,888 USDT@", "2 transfers moved no money"]),
    ];
    for (arguments, expected) in cases {
        assert_has(&sandbox.run(&format!("info {arguments}")), expected);
    }
    assert_eq!(
        brief(&sandbox, "wechat-bill"),
        ["own account>甲餐厅 30 CNY", "乙先生>own account 500 CNY", "own account>丙女士 200 CNY"]
    );
    assert_eq!(brief(&sandbox, "shopify-source-vendor")[0], "al@example.com>own account 30 EUR");
    assert_eq!(brief(&sandbox, "own-side-as-counterparty")[0], "EUR Main>Alder Casino 800 EUR");
    let thief = format!("0x{}", "a".repeat(40));
    assert_has(&sandbox.run(&format!("funds eth-erc721/data {thief}")), &["bbbb,1,PIC#9000,1,"]);
}

/// The example of the manual, as it stands there.
#[test]
fn a_bank_is_added_by_a_file() {
    let manual = std::fs::read_to_string(crate::support::project("docs/mapping.md")).unwrap();
    let (_, section) = manual.split_once("## Adding a bank").unwrap();
    let block =
        |kind: &str| section.split_once(&format!("```{kind}\n")).unwrap().1.split_once("```").unwrap().0;
    let sandbox = Sandbox::new();
    sandbox.write("konto.csv", block("csv"));
    assert_has(&sandbox.fail("info konto.csv"), &["Settle it with"]);

    sandbox.write("home/exports/nordbank.toml", block("toml"));
    assert_has(&sandbox.run("formats"), &["nordbank", "Nordbank", "stripe"]);
    assert_eq!(
        brief(&sandbox, "konto.csv"),
        [
            "Alder AB>own account 1200 SEK",
            "own account>Birch AB 450.5 SEK",
            "own account>Cedar AB 99 SEK failed"
        ]
    );
}

#[test]
fn two_german_statements_meet_at_their_accounts() {
    let statement = |own: &str, entry: &str, other: &str, closing: &str| {
        format!(
            ":20:X\n:25:{own}\n:28C:1\n:60F:C240229EUR50,00\n:61:2403010301{entry}NTRFNONREF\n\
            :86:166?00SEPA?31{other}\n:62F:C240301EUR{closing}\n"
        )
    };
    let [first, second] = ["DE89370400440532013000", "DE02120300000000202051"];
    let sandbox = Sandbox::new();
    sandbox.write("d/a.sta", statement("37040044/532013000", "D40,00", second, "10,00"));
    sandbox.write("d/b.sta", statement("12030000/202051", "C40,00", first, "90,00"));
    assert_eq!(brief(&sandbox, "d"), [format!("{first}>{second} 40 EUR")]);
}
