//! Single changes of a source, each with the result that a user expects.

use std::os::unix::fs::PermissionsExt;
use std::sync::Arc;

use txlens::internals::data::TransferId;
use txlens::internals::progress::Progress;
use txlens::internals::workspace::{DataSource, Follower, Opened, Workspace};

use crate::cards::{Cards, FILE};
use crate::support::{Sandbox, assert_has, rows};

const HEADER: &str = "id,time,from,to,amount,memo,is_fraud\n";

/// One payment on each of these days of January, without a label.
fn days(days: impl IntoIterator<Item = u32>) -> String {
    let line = |day: u32| format!("T{day},2024-01-{day:02} 10:00,a{},shop,{day},memo of T{day}.,\n", day % 3);
    HEADER.to_owned() + &String::from_iter(days.into_iter().map(line))
}

fn with(text: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", text);
    sandbox.run("info t.csv --workspace w");
    sandbox
}

fn column(sandbox: &Sandbox, arguments: &str, column: &str) -> Vec<String> {
    let listed = sandbox.run(&format!("{arguments} --workspace w"));
    rows(&listed).iter().map(|row| row[column].clone()).collect()
}

fn notices(sandbox: &Sandbox, arguments: &str) -> String {
    String::from_utf8(sandbox.output(arguments).stderr).unwrap()
}

pub fn is_stored(sandbox: &Sandbox, text: &str) -> bool {
    std::process::Command::new("grep").args(["-rqF", text]).arg(sandbox.path("w")).status().unwrap().success()
}

#[test]
fn rotated_rows_stay_under_a_new_mapping_until_the_history_is_dropped() {
    let sandbox = with(&days(1..=3));
    for emptied in ["", HEADER] {
        sandbox.write("t.csv", emptied);
        assert_eq!(column(&sandbox, "transfers t.csv", "id").len(), 3);
    }
    sandbox.write("t.csv", days(4..=5));
    assert_eq!(sandbox.json("info t.csv --workspace w")["history"], 3);
    assert_eq!(column(&sandbox, "transfers t.csv --zone +02:00", "time")[0], "2024-01-01T08:00:00Z");

    sandbox.workspace("t.csv --workspace w").clear_cache().unwrap();
    assert_eq!(column(&sandbox, "transfers t.csv", "id"), ["T1", "T2", "T3", "T4", "T5"]);
    assert_eq!(column(&sandbox, "transfers t.csv --drop-history", "id"), ["T4", "T5"]);
    assert!(!is_stored(&sandbox, "memo of T2.") && is_stored(&sandbox, "memo of T4."));
}

#[test]
fn a_rotation_moves_no_id_and_a_new_row_that_takes_one_is_named() {
    let sandbox = with(&days(1..=9));
    let amount_of = |id: &str| {
        let listed = rows(&sandbox.run("transfers t.csv --workspace w"));
        listed.iter().find(|row| row["id"] == id).unwrap()["amount"].parse::<f64>().unwrap()
    };
    sandbox.append("t.csv", "T3,2024-01-09 12:00,eve,bar,55,,\n");
    assert_eq!(amount_of("T3"), 3.0);
    sandbox.write("t.csv", days(10..=12) + "T4,2024-01-13 12:00,eve,inn,66,,\n");
    assert_has(&sandbox.run("info t.csv --workspace w"), &["names another transfer", "\"T4\""]);
    assert_eq!([amount_of("T3"), amount_of("T4")], [3.0, 66.0]);
    for latest in [14..=16, 14..=17, 18..=20, 18..=21] {
        sandbox.write("t.csv", days(latest));
        assert_eq!([amount_of("T3"), amount_of("T4")], [3.0, 66.0]);
    }
}

#[test]
fn a_removed_row_is_erased_and_its_verdict_returns_with_it() {
    let sandbox = with(&days(1..=20));
    sandbox.run("verdict t.csv T7 fraud --workspace w");
    sandbox.write("t.csv", days((1..=20).filter(|&day| day != 7)));
    assert_eq!(column(&sandbox, "transfers t.csv", "id").len(), 19);
    assert!(!is_stored(&sandbox, "memo of T7."));
    sandbox.write("t.csv", days(1..=20).replace("shop,7,", "shop,70,"));
    assert_eq!(column(&sandbox, "flagged t.csv --all --where 'verdict = fraud'", "id"), ["T7"]);
}

#[test]
fn removing_over_a_tenth_is_a_question_whose_answers_keep_or_remove() {
    for (answer, left) in [("keep", 20), ("remove", 15)] {
        let sandbox = with(&days(1..=20));
        sandbox.write("t.csv", days((1..=5).chain(11..=20)));
        assert_has(&sandbox.fail("info t.csv --workspace w"), &["lacks 5 of the 20 rows", "--missing keep"]);
        assert_eq!(column(&sandbox, &format!("transfers t.csv --missing {answer}"), "id").len(), left);
        assert_eq!(column(&sandbox, "transfers t.csv", "id").len(), left);
    }
}

#[test]
fn other_data_at_the_same_place_leaves_the_history_for_when_it_returns() {
    let sandbox = with(&days(1..=3));
    sandbox.write("t.csv", format!("{HEADER}X1,2024-01-02 11:00,x,y,5,,\n"));
    assert_eq!(column(&sandbox, "transfers t.csv", "id"), ["X1"]);
    sandbox.write("t.csv", days(4..=4));
    assert_eq!(column(&sandbox, "transfers t.csv", "id"), ["T1", "T2", "T3", "T4"]);
}

#[test]
fn a_rotated_log_may_begin_with_a_payment_between_strangers() {
    let sandbox = with(&days(1..=20));
    sandbox.write("t.csv", format!("{HEADER}X1,2024-01-20 11:00,x,y,5,,\n"));
    assert_eq!(column(&sandbox, "transfers t.csv", "id").len(), 21);
}

#[test]
fn an_ignored_column_is_never_stored_and_a_dropped_one_is() {
    for (usage, is_kept) in [("ignored", false), ("dropped", true)] {
        let sandbox = Sandbox::new();
        sandbox.write("t.csv", days(1..=3));
        let mapping =
            sandbox.run("mapping t.csv").replace("memo = \"feature\"", &format!("memo = \"{usage}\""));
        sandbox.write("m.toml", mapping);
        sandbox.run("flagged t.csv --all --as-of 2024-01-03 --workspace w");
        assert!(is_stored(&sandbox, "memo of T2."));
        sandbox.run("info t.csv --mapping m.toml --workspace w");
        assert_eq!(is_stored(&sandbox, "memo of T2."), is_kept);
    }
}

#[test]
fn a_blank_never_replaces_a_label_and_is_named() {
    let labelled = days(1..=3).replace("T2.,", "T2.,1");
    let sandbox = with(&labelled);
    sandbox.write("t.csv", days(1..=4));
    assert_has(&notices(&sandbox, "transfers t.csv --workspace w"), &["1 label is kept", ": T2;"]);
    assert_eq!(column(&sandbox, "transfers t.csv", "label")[1], "fraud");
    assert_eq!(column(&sandbox, "transfers t.csv --drop-history", "label")[1], "unknown");
}

#[test]
fn a_label_that_comes_late_without_a_date_changes_no_earlier_score() {
    let cards = Cards::trained("trees");
    let before = cards.sandbox.run("score cards");
    let (start, rest) = cards
        .sandbox
        .read(FILE)
        .split_at_checked(100_000)
        .map(|(a, b)| (a.to_owned(), b.to_owned()))
        .unwrap();
    cards.sandbox.write(FILE, start.replace(",0\n", ",1\n") + &rest);
    assert_eq!(cards.sandbox.run("score cards"), before);
    assert!(cards.sandbox.json("info cards")["fraud"].as_u64() > Some(2000));
}

#[test]
fn a_correction_or_a_renumbering_keeps_the_alert_the_verdict_and_the_case() {
    let sandbox = with(&days(1..=20).replace("\nT", "\n"));
    let run = |arguments: &str| sandbox.run(&format!("{arguments} --workspace w"));
    run("rules t.csv --add large 'amount > 17'");
    assert_eq!(run("watch t.csv --once").lines().count(), 3);
    run("verdict t.csv 18 unsure");
    run("cases t.csv --new Theft 18");

    let corrected = sandbox.read("t.csv").replace("18 10:00,a0,shop,18", "18 23:00,a0,shop,81");
    sandbox.write("t.csv", &corrected);
    assert_eq!(run("watch t.csv --once"), "");
    let renumber = |(place, line): (usize, &str)| format!("{place},{}\n", line.split_once(',').unwrap().1);
    sandbox.write(
        "t.csv",
        HEADER.to_owned() + &String::from_iter(corrected.lines().skip(4).enumerate().map(renumber)),
    );
    assert_eq!(run("watch t.csv --once"), "");
    assert_eq!(
        run("flagged t.csv --all --where 'verdict = unsure' --columns id,amount,case"),
        "id,amount,case\n14,81,1\n"
    );
}

#[test]
fn an_honest_label_that_comes_with_its_row_neither_prevents_nor_answers_an_alert() {
    let sandbox = with(&days(1..=20).replace(".,\n", ".,0\n"));
    sandbox.run("rules t.csv --add large 'amount > 5000' --label-delay 2d --workspace w");
    let new = "NEW,2024-01-21 10:00,a1,shop,9000,,0\n";
    sandbox.append("t.csv", &format!("OLD,2024-01-05 11:00,a1,shop,9000,,0\n{new}"));
    sandbox.append("t.csv", "LATER,2024-01-24 10:00,a1,shop,5,,0\n");
    let open = || column(&sandbox, "flagged t.csv --where 'amount > 5000'", "id");
    assert_has(&sandbox.run("watch t.csv --once --workspace w"), &["\"NEW\""]);
    assert_eq!(open(), ["NEW"]);

    let whole = sandbox.read("t.csv");
    sandbox.write("t.csv", whole.replace(new, ""));
    assert_has(&notices(&sandbox, "transfers t.csv --workspace w"), &["removed: 1 row has left"]);
    assert_eq!(notices(&sandbox, "transfers t.csv --workspace w"), "");
    sandbox.write("t.csv", whole);
    assert_eq!(sandbox.run("watch t.csv --once --workspace w"), "");
    assert_eq!(open(), ["NEW"]);
}

#[test]
fn a_log_keeps_its_workspace_after_a_look_at_its_rotated_file_and_other_data_does_not_take_it() {
    for (next, goes_on) in [(days(21..=22), true), (format!("{HEADER}X1,2025-06-02 11:00,x,y,5,,\n"), false)]
    {
        let sandbox = Sandbox::new();
        sandbox.write("log.csv", days(1..=20));
        sandbox.run("rules log.csv --add large 'amount > 17'");
        std::fs::rename(sandbox.path("log.csv"), sandbox.path("january.csv")).unwrap();
        sandbox.run("info january.csv");
        sandbox.write("log.csv", next);
        assert_eq!(sandbox.run("rules log.csv").contains("large"), goes_on);
        assert_eq!(sandbox.json("info log.csv")["transfers"], if goes_on { 22 } else { 1 });
    }
}

#[test]
fn one_stray_date_is_named_and_does_not_move_today() {
    let sandbox = with(&days(1..=25));
    sandbox.append("t.csv", "BAD,2025-01-25 11:00,a1,shop,5,,\n");
    assert_has(&notices(&sandbox, "transfers t.csv --workspace w"), &["lies far from all others", "line 27"]);
    assert_eq!(column(&sandbox, "flagged t.csv --all --where 'time >= today'", "id").len(), 2);
    sandbox.write("t.csv", days(1..=25));
    assert_eq!(column(&sandbox, "transfers t.csv", "id").len(), 25);
}

#[test]
fn data_that_is_renamed_and_updated_keeps_its_workspace() {
    let sandbox = Sandbox::new();
    sandbox.write("monday.csv", days(1..=20));
    sandbox.run("rules monday.csv --add large 'amount > 17'");
    std::fs::remove_file(sandbox.path("monday.csv")).unwrap();
    sandbox.write("tuesday.csv", days(3..=21));
    assert_has(&sandbox.run("rules tuesday.csv"), &["large"]);
    assert_eq!(sandbox.json("info tuesday.csv")["transfers"], 21);
}

#[test]
fn a_command_on_a_long_ledger_reads_only_what_has_changed_and_gives_the_same_scores() {
    let mut cards = Cards::trained("trees");
    // A ledger is long from a share of this size.
    let run = |cards: &Cards, arguments: &str| {
        let output = cards.sandbox.command(arguments).env("TXLENS_LARGE_LEDGER", "100000").output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    };
    let record = cards.sandbox.workspace("cards").root.join("record");
    let snapshots =
        || Vec::from_iter(std::fs::read_dir(&record).unwrap().map(|entry| entry.unwrap().file_name()));
    run(&cards, "watch cards --once");
    let before = snapshots();
    for late in
        ["", "999998,2025-02-23 12:00:00,C1,S1,900.00,\n", "999999,2025-01-20 12:00:00,C2,S1,900.00,1\n"]
    {
        cards.grow(450);
        cards.sandbox.append(FILE, late);
        run(&cards, "watch cards --once");
    }
    cards.sandbox.write(FILE, cards.sandbox.read(FILE).replace("C2,S1,900.00,1", "C2,S1,950.00,1"));
    let output = cards.sandbox.command("score cards").env("TXLENS_LARGE_LEDGER", "100000").output().unwrap();
    assert_has(&String::from_utf8_lossy(&output.stderr), &["another time or amount", "\"999999\""]);
    let patched = run(&cards, "score cards");
    assert_eq!(snapshots(), before);
    assert!(record.with_file_name("cache/state-1").exists());
    let listing = "flagged cards --all --columns id,amount_to_sender_mean,since_sender_paid,receiver_fan_in";
    run(&cards, listing);
    assert!(record.with_file_name("cache/view-state").exists());
    let columns = run(&cards, listing);
    run(&cards, "workspaces --clear-caches");
    assert_eq!(run(&cards, "score cards"), patched);
    assert_eq!(run(&cards, listing), columns);
}

#[test]
fn an_old_row_that_is_edited_while_a_long_file_grows_is_noticed_by_a_follower_and_by_a_command() {
    let line =
        |row: usize| format!("T{row},a{},shop,{},{}\n", row % 37, 100 + row % 50, 1_700_000_000 + row * 60);
    let sandbox = with(&("id,from,to,amount,time\n".to_owned() + &String::from_iter((0..50_000).map(line))));
    let (workspace, quiet) = (Workspace { root: sandbox.path("w") }, Progress::hidden());
    let origin = DataSource::resolve(&sandbox.path("t.csv")).unwrap();
    let options = workspace.options(&origin).unwrap().followed(true);
    let open = || workspace.clone().open(origin.clone(), options.clone(), &quiet).unwrap();
    let mut follower = Follower::new(Arc::new(open()));
    let amount =
        |opened: &Opened, row: usize| opened.data.ledger().unwrap().written_amount(TransferId::new(row));
    let edit_and_append = |row: usize| {
        let edited = line(row).replace(",shop,1", ",shop,9");
        let text = sandbox.read("t.csv").replace(&line(row), &edited) + &line(50_000 + row);
        std::fs::write(sandbox.path("t.csv"), text).unwrap();
    };

    edit_and_append(5);
    let first = follower.poll(&quiet).unwrap().unwrap();
    assert_eq!((amount(&first, 50_000), amount(&first, 5)), (Some(105.0), Some(105.0)));
    assert_eq!(amount(&follower.poll(&quiet).unwrap().unwrap(), 5), Some(905.0));
    assert!(follower.poll(&quiet).unwrap().is_none());

    edit_and_append(6);
    follower.poll(&quiet).unwrap().unwrap();
    assert_eq!(amount(&open(), 6), Some(906.0));
}

#[test]
fn accounts_take_in_a_change_without_a_new_snapshot_and_as_a_whole_reading_would() {
    let line =
        |row: usize| format!("T{row},a{},a{},{row},{}\n", row % 37, row * 7 % 41, 1_700_000_000 + row * 600);
    let sandbox = with(&("id,from,to,amount,time\n".to_owned() + &String::from_iter((0..3000).map(line))));
    let accounts = || {
        let mut command = sandbox
            .command("flagged t.csv --all --columns id,sent_total,received_count,sent_span --workspace w");
        rows(
            &String::from_utf8(command.env("TXLENS_LARGE_LEDGER", "100000").output().unwrap().stdout)
                .unwrap(),
        )
    };
    assert_eq!(accounts().len(), 41);
    sandbox.append("t.csv", "LATE,a1,newcomer,5,1701700000\n");
    let patched = accounts();
    assert!(patched.len() == 42 && sandbox.path("w/record/cells-1").exists());
    sandbox.workspace("t.csv --workspace w").clear_cache().unwrap();
    assert_eq!(accounts(), patched);
}

#[test]
fn an_experiment_or_a_dropped_column_does_not_stop_the_model_in_use() {
    let sandbox = Sandbox::new();
    let line = |row: usize| {
        format!(
            "a{},b,{},{row},{},{}\n",
            row % 9,
            row % 50,
            ["web", "shop"][row % 2],
            u8::from(row % 50 > 44)
        )
    };
    sandbox.write(
        "t.csv",
        "from,to,amount,time,channel,is_fraud\n".to_owned() + &String::from_iter((0..600).map(line)),
    );
    sandbox.run("train t.csv --model trees --epochs 5 --keep amount");
    let scores = sandbox.run("score t.csv");
    sandbox.run("compare t.csv --models trees --epochs 5 --seeds 1 --drop channel");
    assert!(!sandbox.run("mapping t.csv").contains("dropped"));
    sandbox.run("info t.csv --drop channel");
    assert_eq!(sandbox.run("score t.csv"), scores);
    assert_has(&sandbox.run("mapping t.csv"), &["channel = \"dropped\""]);
}

#[test]
fn damage_to_the_record_or_the_store_is_named() {
    for file in ["record/cells-1", "record/index-1", "record/log.sqlite", "store.sqlite"] {
        let sandbox = with(&days(1..=3));
        sandbox.run("verdict t.csv T1 fraud --workspace w");
        sandbox.write(&format!("w/{file}"), "");
        sandbox.write("t.csv", days(1..=4));
        assert_has(&sandbox.fail("flagged t.csv --workspace w"), &["is damaged", "move it aside"]);
    }
}

#[test]
fn a_workspace_is_private_unless_its_folder_is_set_up_for_a_group() {
    for (folder_mode, modes) in [(0o755, [0o600, 0o700]), (0o2775, [0o660, 0o2770])] {
        let sandbox = Sandbox::with_data(1000);
        std::fs::create_dir(sandbox.path("w")).unwrap();
        std::fs::set_permissions(sandbox.path("w"), std::fs::Permissions::from_mode(folder_mode)).unwrap();
        sandbox.run("train data --model bayes --workspace w/cards");
        sandbox.run("watch data --once --workspace w/cards");
        let mut folders = vec![sandbox.path("w")];
        while let Some(folder) = folders.pop() {
            for path in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
                let mode = path.metadata().unwrap().permissions().mode() & 0o7777;
                assert_eq!(mode, modes[usize::from(path.is_dir())], "{}", path.display());
                folders.extend(path.is_dir().then_some(path));
            }
        }
    }
}
