//! Exports of banks, wallets, card processors and Parquet writers. All data in `fixtures/exports` is made up.

use crate::support::{Sandbox, assert_has, copy_folder, project, rows};

pub fn exports() -> Sandbox {
    let sandbox = Sandbox::new();
    copy_folder(&project("tests/fixtures/exports/."), &sandbox.path(""));
    sandbox
}

/// `sender>receiver amount currency`, with the day and a mark for a failure.
pub fn brief(sandbox: &Sandbox, arguments: &str) -> Vec<String> {
    let row = |row: std::collections::BTreeMap<String, String>| {
        let failed = if row["failed"] == "1" { " failed" } else { "" };
        format!("{}>{} {} {}", row["sender"], row["receiver"], row["amount"], row["currency"])
            .trim()
            .to_owned()
            + failed
    };
    rows(&sandbox.run(&format!("transfers {arguments}"))).into_iter().map(row).collect()
}

#[test]
fn every_writer_of_parquet_gives_the_same_ledger() {
    let sandbox = exports();
    let folders = "binary-addresses brotli date-and-time-columns decimal-ids duckdb-partitions four-partition-levels interval-column nanosecond-timestamp pandas-partitions uuid-ids";
    for folder in folders.split(' ') {
        let expected = [
            "20 accounts",
            "5 fraud, 15 honest, 0 unknown",
            "60 among 20",
            "28,664.49",
            "2024-01-01 00:05 to 2024-01-03 19:05",
        ];
        assert_has(&sandbox.run(&format!("info {folder}")), &expected);
    }
}

#[test]
fn exports_give_their_right_counts_totals_and_times() {
    let sandbox = exports();
    let cases: &[(&str, &[&str])] = &[
        ("amlworld-with-accounts", &["60 among 20 accounts", "7 fraud, 53 honest"]),
        ("amlworld-two-sets --table LI-Small_Trans.csv", &["60 among 20 accounts"]),
        (
            "bitcoin-inputs-outputs",
            &[
                "2 transactions",
                "1, directed",
                "3 among 4 addresses",
                "158,000 satoshi",
                "2024-03-02 08:00 to 2024-03-03 08:00",
            ],
        ),
        ("blank-node-id", &["3 nodes", "2, directed", "nodes.csv, line 4"]),
        ("contract-creation", &["3 among 4 accounts", "1.30e19"]),
        ("debit-credit-as-parties", &["4 among 4 accounts", "3,250.50", "2024-03-13 00:00 to 2024-03-16"]),
        ("decimal-dates", &["2024-01-01 00:00 to 2024-01-03 00:00"]),
        ("delta-after-delete", &["55 among 20"]),
        ("delta-checkpoint", &["12 among 8", "52 EUR + 46 USD"]),
        ("delta-deletion-vectors", &["32 among 8", "328 EUR + 311 USD"]),
        ("escaped-partition", &["23,177.60 USD + 5,421.53 BTC/LN + 65.36 in no currency"]),
        ("etherscan-in-out", &["6 among 5 accounts", " 35 ETH"]),
        ("etherscan-in-out --amount 'Value_IN(ETH)'", &[" 35 ETH"]),
        ("etherscan-internal", &["3 among 3 accounts", " 50 ETH"]),
        ("etherscan-three-exports", &["12 among 5 accounts", " 85 ETH + 1,500.50 USDT", "2024-03-12 08:00"]),
        ("etl-trace-status-0", &["4 among 4 accounts", "5.00e18"]),
        ("etl-trace-status-0 --status status", &["5.00e18"]),
        (
            "headerless-time --table network.csv --labels headerless-time/gt.csv --sender column_1 --receiver column_2 --id column_1 --label column_2 --fraud -1 --amount none",
            &["12 among 12 accounts", "2 fraud, 2 honest", "2024-03-01 08:00 to 2024-03-12 08:00"],
        ),
        ("heist-label-kinds --fraud heist", &["2 fraud, 21 honest"]),
        ("json-lines", &["3 among 4 accounts", "2024-03-01 08:00 to 2024-03-03 08:00"]),
        ("label-name-tx-fraud", &["12 transfers", "3 fraud, 9 honest", "among 7 accounts", " 306"]),
        ("native-coin-blank-symbol/one-token.csv", &["1.48e20 NATIVE + 10,000,000 USDT"]),
        ("neo4j-headers", &["1 fraud, 3 honest", "3 among 4 accounts", "2024-03-03 08:00"]),
        ("no-parties-table", &["24 rows", "6 fraud, 18 honest", "0 to 230"]),
        ("null-amount", &["4 among 5 accounts", " 415"]),
        ("null-partition", &["60 among 20", "3 transfers are in no period"]),
        ("parts-of-two-writers", &["80 among 20", "2024-01-01 00:00 to", "60 transfers have no"]),
        ("paypal-gross", &["3 among 4 accounts", "950 USD", "2024-03-14 03:30 to 2024-03-16 03:30"]),
        ("pound-sign-in-windows-1252", &["480 GBP"]),
        (
            "sparkov-two-times --time trans_date_trans_time",
            &["12 among 7 accounts", "3 fraud, 9 honest", "2024-03-12 08:00"],
        ),
        (
            "tabformer-year-month-day --sender User",
            &["210 USD", "2 fraud, 4 honest", "2019-03-13 06:21 to 2019-03-18 11:21"],
        ),
        ("token-decimals", &["3,000 DAI + 3,000 USDT"]),
        ("token-same-symbol", &["1,500.50 USDT@0xdad47c9e2660 + 900,000 USDT@0xaaf4689ae7f9"]),
        ("token-usd-column --amount USDValueDayOfTx", &["151,500.50 USD"]),
        ("two-sided-ids", &["6 among 7 accounts", "6, directed"]),
        ("xlsx-workbook", &["3 among 4 accounts", "2024-03-13 00:00 to 2024-03-15"]),
    ];
    for (arguments, expected) in cases {
        assert_has(&sandbox.run(&format!("info {arguments}")), expected);
    }
}

#[test]
fn a_delta_table_that_cannot_be_read_whole_is_refused() {
    let sandbox = exports();
    let log = |version: u32| format!("delta-deletion-vectors/_delta_log/{version:020}.json");
    let refusal = || sandbox.fail("info delta-deletion-vectors");
    let (first, second) = (sandbox.read(&log(0)), sandbox.read(&log(1)));

    sandbox.write(&log(1), second.replace("\"cardinality\": 6", "\"cardinality\": 5"));
    assert_has(&refusal(), &["one.parquet", "its deletion vector is damaged"]);
    sandbox.write(&log(1), &second);
    sandbox.write(&log(0), first.replace("[\"deletionVectors\"]", "[\"rowShuffling\"]"));
    assert_has(&refusal(), &["needs the reader feature \"rowShuffling\""]);
    sandbox.write(&log(0), &first);
    sandbox.write(&log(3), "");
    assert_has(&refusal(), &["its log lacks version 2"]);
}

#[test]
fn what_a_file_leaves_open_is_asked() {
    let sandbox = exports();
    sandbox.write("card.csv", "Date,Description,Amount\n2024-03-01,Shop,12.50\n2024-03-02,Cafe,3.20\n2024-03-03,Shop,8.00\n2024-03-04,Shop,9.00\n2024-03-09,Payment,-30.00\n");
    sandbox.write("codes.csv", "from,to,amount,status\na,b,1,2\na,b,2,2\nb,c,4,5\n");
    sandbox.write("flag.csv", "from,to,amount,manual_fraud_review\na,b,1,1\nb,c,2,0\n");
    let questions = [
        ("amlworld-two-sets", "--table HI-Small_Trans.csv"),
        ("headerless-time", "--table network.csv"),
        ("heist-label-kinds", "--fraud heist"),
        ("sparkov-two-times", "--time trans_date_trans_time"),
        ("card.csv", "--direction positive-out"),
        ("codes.csv", "--failed 5"),
        ("flag.csv", "--label manual_fraud_review"),
    ];
    for (data, flag) in questions {
        assert_has(&sandbox.fail(&format!("info {data}")), &[flag]);
    }
    assert_eq!(brief(&sandbox, "card.csv Payment --direction positive-out"), ["Payment>own account 30"]);
    assert_eq!(brief(&sandbox, "codes.csv c --failed 5"), ["b>c 4 failed"]);
}

#[test]
fn transfers_are_printed_as_they_were_understood() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", "tx_id,time,customer_id,terminal_id,amount_eur,status,is_fraud\n=x,2024-03-01 10:00+02:00,1,2,12.5,declined,1\nb,2024-03-01 07:00,2,1,3,ok,\n");
    let expected = "id,time,sender,receiver,amount,currency,failed,label\nb,2024-03-01T07:00:00Z,customer:2,terminal:1,3,EUR,0,unknown\n'=x,2024-03-01T08:00:00Z,customer:1,terminal:2,12.5,EUR,1,fraud\n";
    assert_eq!(sandbox.run("transfers t.csv"), expected);
    assert_has(&sandbox.fail("transfers t.csv 1"), &["terminal:1", "customer:1"]);
    assert_eq!(brief(&sandbox, "t.csv 1 --parties same").len(), 2);
}

#[test]
fn bitcoin_etl_gives_transactions_or_the_addresses_that_have_labels() {
    let sandbox = Sandbox::new();
    let output = |index: u8, address: &str, value: u32| {
        format!(r#"{{"index": {index}, "addresses": ["{address}"], "value": {value}}}"#)
    };
    let input = |hash: &str, index: u8| {
        format!(
            r#"{{"spent_transaction_hash": "{hash}", "spent_output_index": {index}, "addresses": [], "value": null}}"#
        )
    };
    let transaction = |hash: &str, time: u32, inputs: &[String], outputs: &[String]| {
        format!(
            "{{\"hash\": \"{hash}\", \"block_timestamp\": {time}, \"inputs\": [{}], \"outputs\": [{}]}}\n",
            inputs.join(","),
            outputs.join(",")
        )
    };
    let file = transaction("h1", 1_709_280_000, &[], &[output(0, "A", 100), output(1, "B", 20)])
        + &transaction("h2", 1_709_366_400, &[input("h1", 0), input("h1", 1)], &[output(0, "C", 115)]);
    sandbox.write("d/transactions.json", file);
    assert_eq!(brief(&sandbox, "d"), ["coinbase>A 100 satoshi", "coinbase>B 20 satoshi", "A>C 115 satoshi"]);
    let listed =
        sandbox.run("flagged d --all --where 'id = h2' --columns fee,input_total,input_addresses,senders");
    assert_eq!(listed.lines().nth(1), Some("5,120,A B,1"));
    sandbox.write("d/labels.csv", "address,label\nA,1\nC,0\n");
    assert_has(&sandbox.run("info d"), &["4 accounts", "1 fraud, 1 honest"]);
}

#[test]
fn a_table_without_parties_trains() {
    let sandbox = Sandbox::new();
    let row = |row: usize| {
        format!(
            "{}.5,{}.25,{}\n",
            row * 7 % 13,
            row % 10,
            u8::from((row.is_multiple_of(10)) != (row.is_multiple_of(41)))
        )
    };
    sandbox.write("t.csv", "first,second,class\n".to_owned() + &(0..600).map(row).collect::<String>());
    assert!(sandbox.json("train t.csv --epochs 20")["test"]["auprc"].as_f64().unwrap() > 0.6);
}

#[test]
fn a_list_of_tokens_gives_their_symbols_and_decimals() {
    let sandbox = Sandbox::new();
    let contract = format!("0x{}", "ab".repeat(20));
    sandbox.write("d/tokens.csv", format!("address,symbol,decimals\n{contract},Usd,6\n"));
    sandbox.write(
        "d/token_transfers.csv",
        format!("token_address,from_address,to_address,value\n{contract},0xa,0xb,2500000\n"),
    );
    sandbox.write(
        "d/transactions.csv",
        "hash,from_address,to_address,value,gas\n0x1,0xb,0xc,7000000000000000000,21000\n",
    );
    let mut transfers = brief(&sandbox, "d");
    transfers.sort();
    assert_eq!(transfers, ["0xa>0xb 2.5 USD", "0xb>0xc 7 NATIVE"]);
}

#[test]
fn an_owner_spelt_two_ways_and_a_tokens_decimals_leave_amounts_as_they_were() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "bank.csv",
        "date,payer,payee,amount\n2024-03-01,Employer,Owner,2000\n2024-03-02,Owner,Landlord,-800\n\
         2024-03-03,ISSUER,Bakery,-4.5\n2024-03-04,ISSUER,Garage,-60\n",
    );
    assert_eq!(
        brief(&sandbox, "bank.csv"),
        ["Employer>Owner 2000", "Owner>Landlord 800", "ISSUER>Bakery 4.5", "ISSUER>Garage 60"]
    );
    sandbox.write("token.csv", "from,to,value,tokenSymbol,tokenDecimal\na,b,2124990000000000000000,DAI,18\n");
    assert_eq!(brief(&sandbox, "token.csv"), ["a>b 2124.99 DAI"]);
}

#[test]
fn a_neighbouring_column_or_a_common_word_changes_no_amount_time_or_party() {
    let transfers = |ledger: &str, flags: &str, column: &str| {
        let sandbox = Sandbox::new();
        sandbox.write("t.csv", ledger);
        let printed = rows(&sandbox.run(&format!("transfers t.csv {flags}")));
        Vec::from_iter(printed.iter().map(|row| row[column].clone()))
    };
    let with_addresses = "from,to,amount,ip\na,b,1.500,192.168.100.200\nb,c,12.250,192.168.100.201\n";
    assert_eq!(transfers(with_addresses, "", "amount"), ["1.5", "12.25"]);
    let with_balances = "from,to,amount,balance\na,b,1.500,1.234.567\nb,c,12.250,1.222.317\n";
    assert_eq!(transfers(with_balances, "", "amount"), ["1500", "12250"]);
    assert_eq!(transfers("from,to,Amount (TRY),currency\na,b,3200,USD\n", "", "currency"), ["TRY"]);
    assert_eq!(
        transfers("from,to,label\na,b,1\nb,c,\n", "--fraud 1 --honest ''", "label"),
        ["fraud", "honest"]
    );
    let statuses = "from,to,status\na,b,Payment completed\nb,c,Payment failed\nc,d,On hold\nd,e,On time\n";
    assert_eq!(transfers(statuses, "--moved 'On hold,On time'", "failed"), ["0", "1", "0", "0"]);
    assert_eq!(
        transfers(statuses, "--failed 'Payment failed,On hold' --moved 'On time'", "failed"),
        ["0", "1", "1", "0"]
    );
    assert_eq!(
        transfers("from,to,error\na,b,No funds\nb,c,No errors found\nc,d,no\n", "", "failed"),
        ["1", "0", "0"]
    );
    let zoned = "from,to,time,timezone\na,b,2024-03-25 07:05:00 PDT,America/Los_Angeles\n";
    assert_eq!(transfers(zoned, "", "time"), ["2024-03-25T14:05:00Z"]);
    let foreign = "from,to,Amount (FCY),currency\na,b,10,USD\nb,c,1000,JPY\n";
    assert_eq!(transfers(foreign, "", "currency"), ["USD", "JPY"]);
    assert_eq!(transfers("from,to\nNat,Nan\nBob,NaN\nNan,Bob\n", "", "receiver"), ["Nan", "Bob"]);
    let with_sum = "Date,Description,Amount\n2024-03-25,shop,-12.50\n2024-03-26,wages,100.00\n,,87.50\n";
    assert_eq!(transfers(with_sum, "", "amount"), ["12.5", "100"]);
    let kinds = "from,to,label\na,b,none\nb,c,phishing\nc,d,unknown\nd,e,\n";
    assert_eq!(
        transfers(kinds, "--fraud phishing --honest none", "label"),
        ["honest", "fraud", "unknown", "unknown"]
    );
}

#[test]
fn a_table_without_parties_keeps_verdicts_without_a_column_and_learns_nothing_from_report_dates() {
    let sandbox = Sandbox::new();
    let row = |row: usize| format!("r{row},{},{},{},{},{}\n", row * 3, row % 7, row % 5, row % 3, row % 2);
    sandbox
        .write("t.csv", "id,a,b,c,reported_at,is_fraud\n".to_owned() + &String::from_iter((0..40).map(row)));
    sandbox.run("verdict t.csv r3 clear --sender none --time none");
    let options =
        txlens::internals::read::ReadOptions::of(sandbox.workspace("t.csv").settings().unwrap().mapping);
    assert!(
        sandbox
            .investigation_with("t.csv", options)
            .data()
            .label_time_columns
            .contains(&"reported_at".to_owned())
    );
    assert_eq!(rows(&sandbox.run("flagged t.csv --drop c --all --where 'verdict = clear'"))[0]["id"], "r3");
}

#[test]
fn a_demo_is_not_written_beside_real_data() {
    let sandbox = Sandbox::new();
    sandbox.write("d/payments.csv", "from,to\na,b\n");
    assert_has(&sandbox.fail("demo --out d --nodes 1000"), &["payments.csv exists and is not a demo's"]);
}
