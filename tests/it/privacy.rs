//! Personal data stays in.

use crate::explorer::driver::Driver;
use crate::explorer::driver::actions::*;
use crate::policy::time_of;
use crate::serve::stored_anywhere;
use crate::support::{Sandbox, assert_has, rows};

const CARD: &str = "4111111111111111";

/// Thirty customers, each with personal values. Those in `col_a` and `col_b` are so although nothing says it.
fn payments() -> Sandbox {
    let line = |row: usize| {
        let (own, shop) = (row % 30, row * 7 % 23);
        let card = if own == 0 { CARD.to_owned() } else { format!("4111 1111 1111 {own:04}") };
        let letters = |number: usize| format!("{}{}", char::from(b'a' + number as u8 % 26), number / 26);
        let channel = ["web", "app", "till"][row / 30 % 3];
        format!(
            "p{row},{},C{own},S{shop},{},{card},7{own:02}9,match,person{own}@example.com,Jane Roe{},{own} Secret Street,Private{},Boutique{},{channel},{}\n",
            time_of(row),
            row * 37 % 91 + 1,
            letters(own),
            letters(own),
            letters(shop),
            u8::from(row * 37 % 91 > 80 && row.is_multiple_of(2))
        )
    };
    let header = "id,time,customer,merchant,amount,card_number,CVV2,cvc_check,email,cardholder,billing_address,col_a,col_b,channel,is_fraud\n";
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", header.to_owned() + &String::from_iter((0..1500).map(line)));
    sandbox
}

#[test]
fn an_exported_model_holds_no_personal_value() {
    for options in ["", "--keep cardholder", "--model mlp --epochs 1"] {
        let sandbox = payments();
        sandbox.run(&format!("train t.csv --sender customer --receiver merchant --label-delay 2d {options}"));
        sandbox.run("export t.csv --out model");
        let model = String::from_utf8_lossy(&std::fs::read(sandbox.path("model")).unwrap()).into_owned();
        assert_has(&model, &["\"till\""]);
        for value in ["4111 1111", CARD, "@example", "Jane Roe", "Secret Street", "Private", "Boutique"] {
            assert!(!model.contains(value), "{options}: {value}");
        }
    }
}

#[test]
fn a_security_code_is_never_stored_even_if_it_is_dropped() {
    for options in ["", "--drop CVV2"] {
        let sandbox = payments();
        sandbox.write("t.csv", sandbox.read("t.csv").replace(",7009,", ",secret-code,"));
        let mapping = sandbox.run(&format!("mapping t.csv --sender customer --receiver merchant {options}"));
        assert_has(&mapping, &["CVV2 = \"ignored\"", "cvc_check = \"feature\""]);
        sandbox.run("info t.csv --drop CVV2 --drop email");
        assert!(!stored_anywhere(&sandbox.path("home"), "secret-code"));
        assert!(stored_anywhere(&sandbox.path("home"), "person1@example.com"));
    }
}

#[test]
fn card_numbers_are_masked_on_screen_and_in_reports_but_not_for_scripts() {
    let sandbox = payments();
    sandbox.run("train t.csv --sender card_number --receiver merchant --label-delay 2d --model trees");
    let mut driver = Driver::on(&sandbox, "t.csv");
    let mut shown =
        vec![act!(driver, GoTo, "p1470", Open), act!(driver, Open), act!(driver, Cancel, Show(View::Graph))];
    sandbox.run(&format!("cases t.csv --new 'About {CARD}' {CARD} p1470"));
    for what in ["p1470", "--case 1"] {
        sandbox.run(&format!("report t.csv {what} --out r.html"));
        shown.push(sandbox.read("r.html"));
    }
    shown.push(sandbox.run("cases t.csv --case 1"));
    // The queue shows the cardholder's name instead.
    shown[1..].iter().for_each(|text| assert_has(text, &["411111******1111"]));
    for text in shown {
        assert!(!text.contains("41111111") && !text.contains("4111 1111"), "{text}");
    }
    assert_has(&rows(&sandbox.run("transfers t.csv"))[0]["sender"], &[CARD]);
}

#[test]
fn a_pin_and_a_stripes_track_are_ignored_beside_card_numbers() {
    let sandbox = Sandbox::new();
    let mapping = |file: &str, card: &str| {
        let row = |day: usize| format!("2025-01-0{day},{card},shop,{day}5,47{day},{card}=271210{day}\n");
        sandbox
            .write(file, "time,from,to,amount,pin,track2\n".to_owned() + &String::from_iter((1..9).map(row)));
        sandbox.run(&format!("mapping {file}"))
    };
    assert_has(&mapping("cards.csv", "4111111111111111"), &["pin = \"ignored\"", "track2 = \"ignored\""]);
    assert!(!mapping("other.csv", "anna").contains("= \"ignored\""));
}
