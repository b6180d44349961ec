use crate::cards::Cards;
use crate::explorer::driver::Driver;
use crate::explorer::driver::actions::*;
use crate::support::{Sandbox, assert_has, rows};

const FILE: &str = "d/transfers.csv";

fn phishing() -> Sandbox {
    let sandbox = Sandbox::new();
    let transfers = "from,to,amount,currency,time\nann,thief,300,ETH,2024-01-01\n<i>bob</i>,thief,200,ETH,2024-01-02\n\
        thief,mule,500,ETH,2024-01-03\nmule,0xe,450,ETH,2024-01-04\n";
    sandbox.write(FILE, transfers);
    sandbox.write("exchanges.csv", "address,name\n0xe,<script>Big</script>\n");
    sandbox.run("lists d --add exchanges.csv --as service");
    sandbox
}

#[test]
fn a_report_needs_no_model_and_keeps_text_as_text() {
    let sandbox = phishing();
    sandbox.run("cases d --new '<b>Theft</b>' thief mule");
    sandbox
        .run("cases d --case 1 --victims-of thief --assign Kim --set-status reported --note '<img src=x>'");
    assert!(
        sandbox
            .command("cases d --case 1 --edit")
            .env("EDITOR", "echo Called the bank >")
            .output()
            .unwrap()
            .status
            .success()
    );
    sandbox.run("report d --case 1 --out case.html");
    let page = sandbox.read("case.html");
    assert_has(
        &page,
        &["2 accounts paid in 500 ETH", "450 ETH", "50 ETH", "Big", "Called the bank", "Kim", "fifo", "<svg"],
    );
    assert!(["<b>Theft", "<script>", "<img", "<i>bob"].iter().all(|markup| !page.contains(markup)));
    let listed = &rows(&sandbox.run("cases d"))[0];
    assert_eq!([&listed["case"], &listed["title"], &listed["status"]], ["1", "<b>Theft</b>", "reported"]);
    assert_has(&sandbox.fail("report d --case 2 --out other.html"), &["no case 2"]);
    assert_has(&sandbox.fail("cases d --new Other nobody"), &["nobody"]);
    assert_eq!(rows(&sandbox.run("cases d")).len(), 1);
}

#[test]
fn concurrent_writers_lose_nothing() {
    let sandbox = phishing();
    sandbox.run("cases d --new First thief");
    std::thread::scope(|scope| {
        for writer in 0..4 {
            let sandbox = &sandbox;
            scope.spawn(move || sandbox.run(&format!("cases d --case 1 --note note-{writer}")));
            scope.spawn(move || sandbox.run(&format!("cases d --new title-{writer} mule")));
        }
    });
    assert_eq!(rows(&sandbox.run("cases d")).len(), 5);
    let all = sandbox.run("cases d --json");
    (0..4).for_each(|writer| assert_has(&all, &[&format!("note-{writer}"), &format!("title-{writer}")]));
}

#[test]
fn new_alerts_on_a_member_join_its_case() {
    let cards = Cards::trained("trees");
    cards.sandbox.run("rules cards --add huge 'amount > 90000'");
    cards.sandbox.run("cases cards --new 'Stolen card' C7");
    cards.sandbox.append(
        crate::cards::FILE,
        "own,2025-03-30 00:00:00,C7,S1,99000,\nother,2025-03-30 00:00:01,C8,S1,99000,\n",
    );
    assert_eq!(rows(&cards.sandbox.run("cases cards"))[0]["alerts"], "1");
    assert_eq!(
        cards.sandbox.run("flagged cards --where 'case = 1 and amount > 90000' --columns id"),
        "id\nown\n"
    );
}

#[test]
fn by_keyboard_alone_from_a_list_to_a_report_on_the_demo_ledger() {
    let cards = Cards::trained("trees");
    let sandbox = &cards.sandbox;
    let alert = &rows(&sandbox.run("flagged cards --columns sender,receiver"))[0];
    sandbox.write("shops.csv", format!("id,name\n{},Corner Shop\n", alert["receiver"]));
    let mut driver = Driver::on(sandbox, "cards");
    assert_has(
        &act!(driver, Show(View::Screening), AddList(ListKind::Service), sandbox.path("shops.csv"), Open),
        &["service", "1 of 1"],
    );
    assert_has(&act!(driver, GoTo, alert["sender"].as_str(), Open), &["Counterparties", "Corner Shop"]);
    assert_has(&act!(driver, FollowFunds), &["reached 1 service", "◆ Corner Shop", "fifo"]);
    act!(driver, AddToCase, "Stolen card", Open);
    assert_has(
        &act!(driver, Show(View::Cases), Note, "Asked the shop", Open),
        &["Stolen card", "Asked the shop", &alert["sender"]],
    );
    act!(driver, Report, ClearLine, sandbox.path("case.html"), Open);
    assert_has(
        &sandbox.read("case.html"),
        &["Stolen card", "Corner Shop", "Asked the shop", "Where the money came to rest"],
    );
}

#[test]
fn a_report_counts_returned_money_once_and_lists_the_deposits() {
    let sandbox = phishing();
    sandbox.append(FILE, "mule,thief,50,ETH,2024-01-05\nthief,0xe,50,ETH,2024-01-06\n");
    sandbox.run("cases d --new Theft thief");
    sandbox.run("report d --case 1 --out case.html");
    let page = sandbox.read("case.html");
    assert_has(&page, &["sent 500 ETH", "500 ETH, or 100%, reached 1 service"]);
    sandbox.run("report d --case 1 --for 0xe --out big.html");
    assert_has(&sandbox.read("big.html"), &[">thief → mule<", "450 ETH", "<small>thief<"]);
}

#[test]
fn those_who_only_pay_into_a_pattern_are_no_suspects() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", super::patterns::ledger());
    let number = &sandbox.json("patterns t.csv --with collector")[0]["finding"];
    let case = sandbox.json(&format!("cases t.csv --new Mule --finding {number}"));
    assert_eq!((case["items"].as_array().unwrap().len(), &case["items"][1]["id"]), (2, &"collector".into()));
    assert_eq!(
        sandbox.json(&format!("cases t.csv --case 1 --remove 'finding {number}'"))["items"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
}
