use std::collections::BTreeSet;

use proptest::prelude::*;

use super::Orientation::{Same, Swapped};
use super::*;
use crate::data::{
    AccountId, Attributes, Clock, ColumnSource, Label, LabelEvent, Labels, Ledger, NumberColumn, Part,
    TextColumn, TimeSpan,
};
use crate::features::LabelTiming;
use crate::graph::{Adjacency, Node};

const DAY: f64 = 10.0;
const DELAY: f64 = 25.0;

/// Time, sender, receiver, amount and label.
type Transfer = (f64, u32, u32, f64, Label);

fn device_of(transfer: &Transfer) -> &'static str {
    ["", "a", "b", "c"][transfer.3 as usize % 4]
}

fn device() -> Entity {
    Part::Column("device".to_owned()).into()
}

fn of_models() -> Vec<TransferFeature> {
    use catalogue::*;
    let column = vec![of_column(&device(), "size")];
    [
        of_parties(),
        of_counterparties(),
        of_risks(),
        of_entity(&device()),
        of_customer_with(&Entity::sender(), &device()),
        column,
    ]
    .concat()
}

fn ledger_of(transfers: &[Transfer]) -> Ledger {
    let ledger = Ledger {
        accounts: (0..6).map(|account| account.to_string()).collect(),
        account_attributes: Attributes::default(),
        account_history: Default::default(),
        keyed_tables: Vec::new(),
        accounts_have_kinds: false,
        ids: (0..transfers.len()).map(|row| row.to_string()).collect(),
        units: None,
        senders: transfers.iter().map(|row| AccountId(row.1)).collect(),
        receivers: transfers.iter().map(|row| AccountId(row.2)).collect(),
        amounts: Some(transfers.iter().map(|row| row.3).collect()),
        converted: None,
        currency: None,
        failed: Default::default(),
        legs: Default::default(),
        stated_times: None,
        times: Some((Clock::Ticks, transfers.iter().map(|row| row.0).collect())),
        file_rows: (0..transfers.len() as u32).collect(),
        record: None,
        keys: Default::default(),
        digests: Default::default(),
        attributes: Attributes {
            numbers: vec![NumberColumn::new(
                "size",
                ColumnSource::Given,
                transfers.iter().map(|row| row.3 as f32 % 7.0),
            )],
            texts: vec![TextColumn::new("device", transfers.iter().map(device_of).collect())],
            ..Attributes::default()
        },
        details: Vec::new(),
        by_account: Adjacency::new(0, std::iter::empty()),
    };
    ledger.indexed()
}

/// A row for each transfer, from a fold that takes `block` of them at a time.
fn fold(transfers: &[Transfer], features: &[TransferFeature], delay: f64, block: usize) -> Vec<Vec<f32>> {
    fold_with_verdicts(transfers, &[], features, delay, block)
}

fn fold_with_verdicts(
    transfers: &[Transfer],
    verdicts: &[LabelEvent],
    features: &[TransferFeature],
    delay: f64,
    block: usize,
) -> Vec<Vec<f32>> {
    let ledger = ledger_of(transfers);
    let labels: Labels = transfers.iter().map(|row| row.4).collect();
    let events = labels.with_verdicts(verdicts.to_vec()).events(|node| transfers[node.index()].0 + delay);
    let timing = LabelTiming::Delayed { delay: TimeSpan { clock: Clock::Ticks, length: delay }, day: DAY };
    let mut fold = HistoryState::new(&ledger, &Vec::from_iter(features), timing);
    fold.expect_labels(&ledger, &[], &events);
    let mut rows = Vec::new();
    while rows.len() < transfers.len() {
        let end = transfers.len().min(rows.len() + block);
        let columns = fold.advance(&ledger, end, rows.len()..end);
        rows.extend(
            (0..columns[0].len()).map(|row| columns.iter().map(|column| column[row]).collect::<Vec<f32>>()),
        );
    }
    rows
}

/// As bits, so that missing values compare equal.
fn all_features(transfers: &[Transfer], delay: f64, block: usize) -> Vec<Vec<u32>> {
    let features = [overview(), of_models()].concat();
    fold(transfers, &features, delay, block)
        .iter()
        .map(|row| row.iter().map(|value| value.to_bits()).collect())
        .collect()
}

fn ledgers() -> impl Strategy<Value = Vec<Transfer>> {
    let label = prop::sample::select(vec![Label::UNKNOWN, Label::HONEST, Label::FRAUD]);
    prop::collection::vec((0..20u32, 0..6u32, 0..6u32, 0..50u32, label), 2..80).prop_map(|rows| {
        let mut time = 0.0;
        let timed = |(gap, sender, receiver, amount, label): (u32, u32, u32, u32, Label)| {
            // A third of the rows tie with the one before.
            time += f64::from(gap.saturating_sub(6));
            (time, sender, receiver, f64::from(amount), label)
        };
        rows.into_iter().map(timed).collect()
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn later_rows_and_the_size_of_blocks_change_nothing(transfers in ledgers(), cut: prop::sample::Index, block in 1..9usize) {
        let kept = 1 + cut.index(transfers.len() - 1);
        let whole = all_features(&transfers, DELAY, 1000);
        prop_assert_eq!(&all_features(&transfers[..kept], DELAY, block)[..], &whole[..kept]);
    }

    #[test]
    fn a_label_changes_nothing_before_it_is_known(transfers in ledgers(), row: prop::sample::Index, delay in prop::sample::select(vec![0.0, DELAY])) {
        let row = row.index(transfers.len());
        let mut flipped = transfers.clone();
        flipped[row].4 = if transfers[row].4.is_fraud() { Label::HONEST } else { Label::FRAUD };
        let unaware = transfers.partition_point(|other| other.0 < transfers[row].0 + delay).max(row + 1);
        let [before, after] = [&transfers, &flipped].map(|transfers| all_features(transfers, delay, 1000));
        prop_assert_eq!(&before[..unaware], &after[..unaware]);
        let is_told = transfers[unaware..].iter().any(|other| other.1 == transfers[row].1);
        prop_assert!(!is_told || before != after);
    }

    #[test]
    fn an_entitys_history_agrees_with_counting_and_a_blank_has_none(transfers in ledgers()) {
        let feature = |key, statistic, window| TransferFeature::History(HistoryFeature::plain(key, Same, statistic, window));
        let features = [
            feature(device(), Statistic::Count, Window::Week),
            feature(device(), Statistic::Distinct(Entity::sender()), Window::Week),
            feature(Entity::sender(), Statistic::Distinct(device()), Window::Week),
            feature(Entity::sender(), Statistic::ShareOf(device()), Window::All),
            catalogue::of_column(&device(), "size"),
        ];
        for (index, found) in fold(&transfers, &features, DELAY, 7).into_iter().enumerate() {
            let own = &transfers[index];
            let on_device = || transfers[..index].iter().filter(|row| device_of(row) == device_of(own));
            let sent = || transfers[..index].iter().filter(|row| row.1 == own.1);
            let is_recent = |row: &&Transfer| row.0 > own.0 - 7.0 * DAY;
            let devices = sent().filter(is_recent).map(device_of).filter(|device| !device.is_empty());
            let if_named = |value: f64| if device_of(own).is_empty() { f64::NAN } else { value };
            let expected = [
                if_named(on_device().filter(is_recent).count() as f64),
                if_named(BTreeSet::from_iter(on_device().filter(is_recent).map(|row| row.1)).len() as f64),
                BTreeSet::from_iter(devices).len() as f64,
                if_named((on_device().filter(|row| row.1 == own.1).count() as f64 + 0.5) / (sent().count() as f64 + 1.0)),
                if_named(own.3 % 7.0 - on_device().map(|row| row.3 % 7.0).sum::<f64>() / on_device().count() as f64),
            ];
            prop_assert_eq!(format!("{found:?}"), format!("{:?}", expected.map(|value| value as f32)));
        }
    }

    #[test]
    fn windows_agree_with_counting_every_earlier_row(transfers in ledgers(), window in 0..5usize, swapped: bool) {
        let (window, days) = [(Window::Hour, 1.0 / 24.0), (Window::Day, 1.0), (Window::Week, 7.0), (Window::Month, 30.0), (Window::All, f64::INFINITY)][window];
        let feature = |series, statistic| {
            let orientation = if swapped { Swapped } else { Same };
            TransferFeature::History(HistoryFeature { key: Entity::sender(), orientation, series, statistic, window })
        };
        let features = [
            feature(Series::Amounts, Statistic::Count),
            feature(Series::Amounts, Statistic::Total),
            feature(Series::Amounts, Statistic::Counterparties),
            feature(Series::Amounts, Statistic::KnownFrauds),
            feature(Series::Marks(Mark::Reply), Statistic::Total),
            feature(Series::Without(Mark::Reply), Statistic::KnownFrauds),
        ];
        let is_reply = |row: usize| transfers[..row].iter().any(|other| (other.2, other.1) == (transfers[row].1, transfers[row].2));
        for (index, found) in fold(&transfers, &features, DELAY, 7).into_iter().enumerate() {
            let (now, sender, receiver, ..) = transfers[index];
            let sent = || (0..index).filter(|&row| transfers[row].1 == if swapped { receiver } else { sender });
            let is_inside = |time: f64| time > now - days * DAY && time <= now;
            let rows = || sent().filter(|&row| is_inside(transfers[row].0));
            let frauds = || sent().filter(|&row| transfers[row].4.is_fraud() && is_inside(transfers[row].0 + DELAY));
            let expected = [
                rows().count(),
                rows().map(|row| transfers[row].3 as usize).sum(),
                rows().map(|row| transfers[row].2).collect::<BTreeSet<_>>().len(),
                frauds().count(),
                rows().filter(|&row| is_reply(row)).count(),
                frauds().filter(|&row| !is_reply(row)).count(),
            ];
            prop_assert_eq!(found, expected.map(|count| count as f32));
        }
    }
}

#[test]
fn a_run_of_frauds_has_its_length_and_age_once_the_labels_have_come() {
    let labels = [Label::FRAUD, Label::HONEST, Label::FRAUD, Label::FRAUD, Label::HONEST];
    let mut transfers: Vec<Transfer> =
        labels.iter().zip(0..).map(|(&label, row)| (f64::from(10 * row), 0, 1, 20.0, label)).collect();
    transfers.push((60.0, 2, 1, 50.0, Label::UNKNOWN));
    let features = [
        Statistic::FraudRun,
        Statistic::FraudRunAge,
        Statistic::SinceKnownHonest,
        Statistic::FraudShare,
        Statistic::AmountToHonestMean,
    ]
    .map(|statistic| {
        TransferFeature::History(HistoryFeature::plain(Entity::receiver(), Same, statistic, Window::All))
    });
    assert_eq!(fold(&transfers, &features, DELAY, 4)[5], [2.0, 40.0, 50.0, 0.75, 2.5]);
}

#[test]
fn no_two_features_share_a_name() {
    let features = of_models();
    let names: BTreeSet<String> = features.iter().map(TransferFeature::name).collect();
    assert_eq!(names.len(), features.len());
}

#[test]
fn statistics_of_amounts_pass_over_a_transfer_without_one() {
    use Statistic::*;
    let amounts = [10.0, f64::NAN, 30.0, 50.0];
    let transfers = Vec::from_iter((0..4).map(|row| (row as f64, 0, 1, amounts[row], Label::UNKNOWN)));
    let features = [Count, Mean, Spread, RecentMean, AmountToMean, AmountDeviation].map(|statistic| {
        TransferFeature::History(HistoryFeature::plain(Entity::sender(), Same, statistic, Window::All))
    });
    let expected = [3.0, 20.0, 10.0, 15.0, 2.5, (30.0f64 / 10.4) as f32];
    assert_eq!(fold(&transfers, &features, DELAY, 3)[3], expected);
}

#[test]
fn clearing_a_partys_last_fraud_brings_back_the_one_before() {
    let rows = [
        (0.0, Label::FRAUD),
        (10.0, Label::FRAUD),
        (40.0, Label::UNKNOWN),
        (60.0, Label::UNKNOWN),
        (80.0, Label::UNKNOWN),
    ];
    let transfers = rows.map(|(time, label)| (time, 0, 1, 20.0, label));
    let cleared =
        [(1, 50.0), (0, 70.0)].map(|(row, time)| LabelEvent { node: Node(row), label: Label::HONEST, time });
    let features = [Statistic::KnownFrauds, Statistic::SinceKnownFraud].map(|statistic| {
        TransferFeature::History(HistoryFeature::plain(Entity::sender(), Same, statistic, Window::All))
    });
    let found = fold_with_verdicts(&transfers, &cleared, &features, DELAY, 2);
    assert_eq!(found[2..4], [[2.0, 30.0], [1.0, 60.0]]);
    assert!(found[4][0] == 0.0 && found[4][1].is_nan());
}
