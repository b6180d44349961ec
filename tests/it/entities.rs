//! Learning from entities: finding them, the search for a customer, late labels, and the ranking without labels.

use std::collections::BTreeSet;

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

use crate::gangs::{Payment, payments};
use crate::support::{Sandbox, assert_has, eventually, rows};

const ROWS: usize = 6000;

/// Half an hour apart, so that all rows span four months.
fn time(row: usize) -> String {
    chrono::DateTime::from_timestamp(1_735_689_600 + 1800 * row as i64, 0).unwrap().naive_utc().to_string()
}

/// `device` writes a device's number, and `label` a row's label.
fn ledger(device: fn(usize) -> String, label: impl Fn(usize, &Payment) -> String) -> Vec<Vec<String>> {
    let header = ["id", "time", "customer", "merchant", "amount", "is_fraud", "channel", "brand", "gerät"];
    let line = |(row, payment): (usize, &Payment)| {
        vec![
            format!("p{row}"),
            time(row),
            format!("C{}", payment.customer),
            format!("S{}", row * 7 % 11),
            format!("{}.5", row * 37 % 91),
            label(row, payment),
            ["web", "app", "pos"][row % 3].to_owned(),
            ["visa", "mc"][row / 7 % 2].to_owned(),
            device(payment.device),
        ]
    };
    [header.map(String::from).to_vec()]
        .into_iter()
        .chain(payments(ROWS).iter().enumerate().map(line))
        .collect()
}

fn csv(table: &[Vec<String>]) -> String {
    table.iter().map(|line| line.join(",") + "\n").collect()
}

fn labelled(_: usize, payment: &Payment) -> String {
    u8::from(payment.is_fraud).to_string()
}

fn named(device: usize) -> String {
    format!("d-{:x}", device * 7919)
}

fn test_auprc(sandbox: &Sandbox, command: &str) -> f64 {
    sandbox.json(command)["test"]["auprc"].as_f64().unwrap()
}

/// The share of fraud among the hundred highest scores of the rows that `counts` picks.
fn precision(scores: &str, counts: impl Fn(usize) -> bool) -> f64 {
    let scores = rows(scores).into_iter().map(|row| row["score"].parse::<f64>().unwrap());
    let mut scored = Vec::from_iter(scores.zip(payments(ROWS)).enumerate().filter(|(row, _)| counts(*row)));
    scored.sort_by(|(_, a), (_, b)| b.0.total_cmp(&a.0));
    scored[..100].iter().filter(|(_, (_, payment))| payment.is_fraud).count() as f64 / 100.0
}

#[test]
fn a_device_is_learned_from_however_it_is_written_and_wherever_it_stands() {
    let sandbox = Sandbox::new();
    let short_code = |device: usize| (device * 7919 % 999_983).to_string();
    // Neighbouring ones are the same number to a float.
    let long_code = |device: usize| (4_000_000_000_000 + device).to_string();
    for (file, device) in [("text", named as fn(usize) -> String), ("short", short_code), ("long", long_code)]
    {
        sandbox.write(&format!("{file}.csv"), csv(&ledger(device, labelled)));
        assert!(test_auprc(&sandbox, &format!("train {file}.csv --model trees")) > 0.8, "{file}");
    }
    let mut reordered = ledger(named, labelled);
    reordered.iter_mut().for_each(|line| line[6..].reverse());
    sandbox.write("reordered.csv", csv(&reordered));
    sandbox.run("train reordered.csv --model trees");
    assert_eq!(sandbox.run("score reordered.csv"), sandbox.run("score text.csv"));
    assert_has(&sandbox.run("explain text.csv p5999"), &["This gerät"]);
    sandbox.run("train text.csv --model trees --drop gerät");
    assert!(!sandbox.run("explain text.csv p5999").contains("gerät"));
}

#[test]
fn a_payment_scores_the_same_on_arrival_as_in_a_whole_reading() {
    let sandbox = Sandbox::new();
    let all = ledger(named, labelled);
    sandbox.write("grown.csv", csv(&all[..5990]));
    sandbox.run("train grown.csv --label-delay 7d");
    sandbox.run("export grown.csv --out model.txlens");
    sandbox.append("grown.csv", &csv(&all[5990..]));
    sandbox.write("whole.csv", csv(&all));
    let latest = |command: &str| rows(&sandbox.run(command)).split_off(5989);
    assert_eq!(latest("score grown.csv"), latest("score whole.csv --from model.txlens"));
}

#[test]
fn entity_combines_columns_and_names_one_that_is_lacking() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", csv(&ledger(named, labelled)));
    sandbox.run("train t.csv --model trees --epochs 5 --entity gerät+brand");
    sandbox.run("features t.csv --out features.csv");
    assert_has(sandbox.read("features.csv").lines().next().unwrap(), &["same_brand+gerät_count_1d"]);
    assert_has(&sandbox.fail("info t.csv --entity brand+colour"), &["no free column \"colour\""]);
}

#[test]
fn a_new_entity_is_learned_from_although_only_verdicts_came_since_the_last_run() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", csv(&ledger(named, labelled)));
    sandbox.run("train t.csv --model trees --epochs 20");
    sandbox.run("verdict t.csv p17 fraud");
    sandbox.run("train t.csv --model trees --epochs 20 --entity channel+brand");
    sandbox.run("features t.csv --out features.csv");
    assert_has(&sandbox.read("features.csv"), &["same_brand+channel_"]);
}

#[test]
fn a_mailbox_in_a_table_of_customers_is_an_entity_if_the_table_has_dates_or_it_is_kept() {
    // Each fraud is the one payment of a fresh account, and so is every fifth honest one. A gang shares a mailbox.
    let mut table = ledger(named, labelled);
    let mut mailboxes =
        Vec::from_iter((0..900).map(|own| (format!("C{own}"), format!("c{own}@mail.example"))));
    for (row, (line, payment)) in table[1..].iter_mut().zip(payments(ROWS)).enumerate() {
        line.pop();
        if payment.is_fraud || row % 5 == 0 {
            line[2] = format!("C{}", 1000 + row);
            let user =
                if payment.is_fraud { format!("g{}+{row}", payment.device) } else { format!("n{row}") };
            mailboxes.push((line[2].clone(), format!("{user}@mail.example")));
        }
    }
    table[0].pop();
    let sandbox = Sandbox::new();
    for (folder, header, date) in [("dated", ",valid_from", ",2024-01-01"), ("undated", "", "")] {
        let lines = mailboxes.iter().map(|(customer, address)| format!("{customer},{address}{date}\n"));
        sandbox.write(&format!("{folder}/payments.csv"), csv(&table));
        let customers = format!("customer,email{header}\n{}", String::from_iter(lines));
        sandbox.write(&format!("{folder}/customers.csv"), customers);
    }
    let hears_mailbox =
        |folder: &str| sandbox.run(&format!("explain {folder} p5999 --raw")).contains("mailbox");
    assert!(test_auprc(&sandbox, "train dated --model trees") > 0.8);
    assert!(hears_mailbox("dated"));
    sandbox.run("train undated --model trees");
    assert!(!hears_mailbox("undated"));
    sandbox.run("train undated --model trees --keep email");
    assert!(hears_mailbox("undated"));

    sandbox.write("gangs.txt", "g1029@mail.example\n");
    sandbox.run("lists undated --add gangs.txt --as risk");
    assert_eq!(rows(&sandbox.run("flagged undated --all --where 'raised_by ~ gangs'")).len(), 8);
}

#[test]
fn a_dutch_export_gives_its_ids_its_chargebacks_and_its_phones_and_a_rule_counts_no_decline_as_honest() {
    let line = |(row, payment): (usize, &Payment)| {
        let status = if payment.is_fraud && row % 2 == 0 { "declined" } else { "captured" };
        let (time, customer, device) = (time(row), payment.customer, named(payment.device));
        format!("{time},B{row},C{customer},S{},{}.5,{status},{device}\n", row % 11, row % 91)
    };
    let is_charged_back = |&(row, payment): &(usize, &Payment)| payment.is_fraud && row % 2 == 1;
    let all = payments(ROWS);
    let charged_back = all.iter().enumerate().filter(is_charged_back).map(|(row, _)| format!("B{row}\n"));
    let phones = (0..900).map(|customer| format!("C{customer},+316{}\n", 10_000_001 + 7 * customer));
    let sandbox = Sandbox::new();
    let header = "time,betaling_id,customer,merchant,amount,status,apparaat\n";
    sandbox.write(
        "d/betalingen.csv",
        String::from(header) + &String::from_iter(all.iter().enumerate().map(line)),
    );
    sandbox.write("d/terugboekingen.csv", String::from("betaling_id\n") + &String::from_iter(charged_back));
    sandbox.write("d/klanten.csv", String::from("customer,telefoon\n") + &String::from_iter(phones));
    let replay = sandbox.json("rules d --label-delay 1d --test 'distinct(sender, same apparaat in 1d) >= 3'");
    assert_eq!(replay["precision"], 1.0, "{replay}");
    let phones = sandbox.run("flagged d --all --where 'sender ~ C899' --columns sender_telefoon --limit 1");
    assert_has(&phones, &["+31610006294"]);
}

#[test]
fn the_only_column_of_codes_without_repeats_is_the_id_whatever_its_name() {
    let line = |row: usize| {
        format!("{},C{},S{},B{},{}.5,dev-{}\n", time(row), row % 40, row % 11, 7000 + row, row % 91, row % 60)
    };
    let sandbox = Sandbox::new();
    sandbox.write(
        "t.csv",
        "time,customer,merchant,vorgang,amount,geraet\n".to_owned() + &String::from_iter((0..300).map(line)),
    );
    assert_has(&sandbox.run("transfers t.csv C1"), &["B7001"]);
    assert_has(&sandbox.run("mapping t.csv"), &["id = \"vorgang\""]);
}

#[test]
fn the_search_finds_a_customer_that_no_column_names() {
    let mut random = Pcg64Mcg::seed_from_u64(2);
    let mut text = "time,amount,is_fraud,k1,k2,k3,k4\n".to_owned();
    for row in 0..ROWS {
        // Twenty customers share each card number, and differ in the day of their first use.
        let customer: usize = random.random_range(0..600);
        let (card, age) = (1000 + customer % 30 * 37, row / 48 + customer / 30 * 5);
        let [count, code]: [u32; 2] = [random.random_range(0..9), random.random_range(100..400)];
        let is_fraud = u8::from(customer.is_multiple_of(23));
        text += &format!("{},{}.5,{is_fraud},{count},{card},{code},{age}\n", time(row), row % 83);
    }
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", text);
    let train = "train t.csv --sender none --model trees --label-delay 3d";
    let said = String::from_utf8(sandbox.output(train).stderr).unwrap();
    assert_has(&said, &["k2+day-k4 seems to identify a customer"]);
    assert!(test_auprc(&sandbox, train) > 0.9);
}

#[test]
fn four_months_with_a_delay_of_sixty_days_train_and_only_old_rows_are_measured() {
    let sandbox = Sandbox::new();
    let is_reported = |row: usize, payment: &Payment| payment.is_fraud && row + 500 + row % 8 * 300 < ROWS;
    let label = |row: usize, payment: &Payment| if is_reported(row, payment) { "1" } else { "" }.to_owned();
    sandbox.write("t.csv", csv(&ledger(named, label)));
    sandbox.run("train t.csv --unlabelled honest --label-delay 60d");
    let listed = rows(&sandbox.run("flagged t.csv --all --columns id,split"));
    let rows_of = |role: &str| {
        let own = listed.iter().filter(|row| row["split"] == role);
        BTreeSet::from_iter(own.map(|row| row["id"][1..].parse::<usize>().unwrap()))
    };
    let first_young = ROWS - 60 * 48;
    assert!(*rows_of("test").last().unwrap() < first_young);
    let young = rows_of("young");
    let drawn = |start: usize| young.range(start..start + 700).count();
    assert!(*young.first().unwrap() >= first_young && drawn(first_young) > 2 * drawn(ROWS - 700));
    assert!(precision(&sandbox.run("score t.csv"), |row| row >= first_young) > 0.8);
}

#[test]
fn without_labels_payments_are_ranked_by_behaviour_and_verdicts_do_not_spoil_that() {
    let sandbox = Sandbox::new();
    let mut table = ledger(named, labelled);
    table.iter_mut().for_each(|line| _ = line.remove(5));
    sandbox.write("t.csv", csv(&table));
    assert!(precision(&sandbox.run("score t.csv"), |_| true) > 0.9);
    let queue = rows(&sandbox.run("flagged t.csv --columns id,raised_by"));
    assert_eq!(queue[0]["raised_by"], "behaviour");
    assert_has(&sandbox.run("watch t.csv --once"), &[&queue[0]["id"], "behaviour"]);
    assert_has(&sandbox.run(&format!("explain t.csv {}", queue[0]["id"])), &["This gerät"]);

    [199, 398, 597].iter().for_each(|row| _ = sandbox.run(&format!("verdict t.csv p{row} fraud")));
    sandbox.run("train t.csv");
    assert!(precision(&sandbox.run("score t.csv"), |row| row > 600) > 0.9);
}

#[test]
fn a_network_hears_the_earlier_payments_of_a_device_unless_those_links_are_dropped() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", csv(&ledger(named, labelled)));
    let hears_the_same_device = |flags: &str| {
        sandbox.run(&format!("train t.csv --model sage --epochs 3 {flags}"));
        let found = sandbox.json("explain t.csv p5999 --limit 50");
        found["neighbours"].as_array().unwrap().iter().any(|other| other["id"] == "p5997")
    };
    assert!(hears_the_same_device(""));
    assert!(!hears_the_same_device("--drop entity_links"));
}

#[test]
fn a_row_in_another_currency_is_taken_in_without_a_whole_reading() {
    let sandbox = Sandbox::new();
    let mut table = ledger(named, labelled);
    table[ROWS][5].clear();
    table[0].push("currency".to_owned());
    (1..=ROWS).for_each(|row| table[row].push(if row % 3 == 0 { "EUR" } else { "USD" }.to_owned()));
    sandbox.write("t.csv", csv(&table[..ROWS]));
    sandbox.run("train t.csv --model trees --epochs 5");
    sandbox.run("rules t.csv --add last 'id = p5999'");
    let mut watch = sandbox.command("watch t.csv");
    let printed = std::fs::File::create(sandbox.path("alerts")).unwrap();
    let mut watch = watch.env("TXLENS_LOG", sandbox.path("log")).stdout(printed).spawn().unwrap();
    let has_begun =
        eventually(|| sandbox.path("log").exists() && sandbox.read("log").contains("investigate"));
    sandbox.append("t.csv", &csv(&table[ROWS..]));
    let has_alert = eventually(|| sandbox.read("alerts").contains("p5999"));
    watch.kill().unwrap();
    watch.wait().unwrap();
    let log = sandbox.read("log");
    assert!(has_begun && has_alert && log.contains("catch_up") && !log.contains("read again"), "{log}");
}

#[test]
fn a_file_of_chargebacks_is_dated_by_its_values_and_also_labels_a_table_without_parties() {
    let sandbox = Sandbox::new();
    let mut table = ledger(named, labelled);
    table.iter_mut().for_each(|line| _ = line.remove(5));
    sandbox.write("t.csv", csv(&table));
    let frauds = payments(ROWS).into_iter().enumerate().filter(|(_, payment)| payment.is_fraud);
    let lines = String::from_iter(frauds.map(|(row, _)| format!("p{row},{}\n", time(row + 960))));
    sandbox.write("chargebacks.csv", format!("id,eingegangen\n{lines}"));
    assert_has(&sandbox.run("mapping t.csv --labels chargebacks.csv"), &["label_time = \"eingegangen\""]);
    assert_has(&sandbox.run("info t.csv"), &["known 20"]);
    let bare = "train t.csv --workspace bare --sender none --labels chargebacks.csv --unlabelled honest --model trees";
    assert!(test_auprc(&sandbox, bare) > 0.7);
}
