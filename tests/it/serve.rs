//! `txlens serve`, called over the loopback address.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, ChildStderr, Stdio};

use serde_json::{Value, json};

use crate::explorer::driver::Driver;
use crate::explorer::driver::actions::*;
use crate::gangs::payments;
use crate::policy::time_of;
use crate::support::{Sandbox, assert_has, eventually, rows};

const COLUMNS: [&str; 8] = ["id", "time", "customer", "merchant", "amount", "device_id", "status", "cvv"];
const RECORDED: usize = 1500;
const JSON: &str = "Host: localhost\r\nContent-Type: application/json\r\n";

struct Server {
    process: Child,
    address: String,
    _messages: BufReader<ChildStderr>,
}

impl Server {
    fn start(sandbox: &Sandbox, arguments: &str, token: &str) -> Self {
        let mut command = sandbox.command(&format!("serve {arguments} --listen 127.0.0.1:0"));
        let mut process = command.env("TXLENS_TOKEN", token).stderr(Stdio::piped()).spawn().unwrap();
        let mut messages = BufReader::new(process.stderr.take().unwrap());
        let mut said = String::new();
        while !said.contains(" at http://") {
            assert!(messages.read_line(&mut said).unwrap() > 0, "{said}");
        }
        let address = said.rsplit_once("http://").unwrap().1.trim().to_owned();
        Self { process, address, _messages: messages }
    }

    /// Sends all of a request but for its body.
    fn begin(&self, line: &str, headers: &str, length: usize) -> TcpStream {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        write!(stream, "{line} HTTP/1.1\r\n{headers}Connection: close\r\nContent-Length: {length}\r\n\r\n")
            .unwrap();
        stream
    }

    fn send(&self, line: &str, headers: &str, body: &str) -> (u16, String) {
        let mut stream = self.begin(line, headers, body.len());
        // A refusal may come before all is sent.
        let _ = stream.write_all(body.as_bytes());
        answer_on(stream)
    }

    fn post(&self, path: &str, body: &Value) -> (u16, Value) {
        let (status, text) = self.send(&format!("POST {path}"), JSON, &body.to_string());
        (status, serde_json::from_str(&text).unwrap())
    }

    #[track_caller]
    fn score(&self, path: &str, payment: &Value) -> Value {
        let (status, answer) = self.post(path, payment);
        assert_eq!(status, 200, "{payment}: {answer}");
        answer
    }

    /// Waits until it says that all changes so far have taken effect.
    fn catch_up(&self) {
        let now = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs_f64();
        assert!(eventually(|| {
            let metrics = self.send("GET /metrics", JSON, "").1;
            let time = metrics.lines().find_map(|line| line.strip_prefix("txlens_current_as_of_seconds "));
            time.is_some_and(|time| time.parse::<f64>().unwrap() > now)
        }));
    }

    fn terminate(&self) {
        rustix::process::kill_process(
            rustix::process::Pid::from_child(&self.process),
            rustix::process::Signal::TERM,
        )
        .unwrap();
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

fn answer_on(mut stream: TcpStream) -> (u16, String) {
    let mut text = String::new();
    let _ = stream.read_to_string(&mut text);
    let (head, body) = text.split_once("\r\n\r\n").unwrap();
    (head[9..12].parse().unwrap(), body.to_owned())
}

/// An hour apart.
fn payment(row: usize) -> Value {
    let own = &payments(row + 1)[row];
    json!({
        "id": format!("p{row}"), "time": time_of(row), "customer": format!("C{}", own.customer), "merchant": format!("S{}", row * 7 % 11),
        "amount": (row * 37 % 91) as f64 + 0.5, "device_id": format!("dev-{}", own.device),
        "status": if row.is_multiple_of(13) { "declined" } else { "captured" }, "cvv": "947",
    })
}

fn line_of(payment: &Value) -> String {
    let cell = |name: &str| payment[name].as_str().map_or(payment[name].to_string(), str::to_owned);
    COLUMNS.map(cell).join(",") + "\n"
}

/// The folder `d`, with disputes that came a day after their payments, and a table of some of the customers.
fn shop(model: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(
        "d/payments.csv",
        COLUMNS.join(",") + "\n" + &String::from_iter((0..RECORDED).map(|row| line_of(&payment(row)))),
    );
    let frauds = payments(RECORDED - 24).into_iter().enumerate().filter(|(_, own)| own.is_fraud);
    sandbox.write(
        "d/disputes.csv",
        "id,disputed_at\n".to_owned()
            + &String::from_iter(frauds.map(|(row, _)| format!("p{row},{}\n", time_of(row + 24)))),
    );
    let customers = (0..300).map(|customer| format!("C{customer},2024-{:02}-01\n", 1 + customer % 12));
    sandbox.write("d/customers.csv", "customer,joined_at\n".to_owned() + &String::from_iter(customers));
    sandbox.run(&format!("train d --label-delay 2d --model {model}"));
    sandbox
}

fn replayed(sandbox: &Sandbox) -> BTreeMap<String, f32> {
    let all = rows(&sandbox.run("score d"));
    let scores =
        BTreeMap::from_iter(all.iter().map(|row| (row["id"].clone(), row["score"].parse().unwrap())));
    assert_eq!(scores.len(), all.len());
    scores
}

fn score_of(answer: &Value) -> f32 {
    answer["score"].as_f64().unwrap() as f32
}

#[track_caller]
fn assert_replay_agrees(sandbox: &Sandbox, answers: &[Value]) {
    let scores = replayed(sandbox);
    answers
        .iter()
        .for_each(|answer| assert_eq!(score_of(answer), scores[answer["id"].as_str().unwrap()], "{answer}"));
}

pub fn stored_anywhere(folder: &std::path::Path, text: &str) -> bool {
    std::fs::read_dir(folder).unwrap().flatten().any(|entry| match std::fs::read(entry.path()) {
        Ok(bytes) => memchr::memmem::find(&bytes, text.as_bytes()).is_some(),
        Err(_) => entry.path().is_dir() && stored_anywhere(&entry.path(), text),
    })
}

#[test]
fn answers_equal_a_batch_reading_across_kills_and_the_source_brings_the_same_rows() {
    let sandbox = shop("auto");
    let mut answers = Vec::new();
    for round in 0..3 {
        let server = Server::start(&sandbox, "d", "");
        for row in RECORDED + 60 * round..RECORDED + 60 * (round + 1) {
            let mut sent = payment(row);
            sent["cvv"] = json!("never-stored");
            let tried = row.is_multiple_of(10).then(|| server.score("/v1/score?dry=true", &sent));
            answers.push(server.score("/v1/score", &sent));
            assert!(tried.is_none_or(|tried| Some(&tried) == answers.last()));
        }
        // The first of them was answered before the last kill.
        for answer in answers.iter().step_by(7) {
            let row = answer["id"].as_str().unwrap()[1..].parse().unwrap();
            assert_eq!(&server.score("/v1/score", &payment(row)), answer);
        }
        let mut other = payment(RECORDED);
        other["amount"] = json!(1);
        assert_eq!(server.post("/v1/score", &other).0, 409);
        assert_has(&sandbox.fail("serve d --listen 127.0.0.1:0"), &["another `txlens serve`"]);
    }
    let reviewed = Vec::from_iter(answers.iter().filter(|answer| answer["decision"] == "review"));
    assert!(
        !reviewed.is_empty()
            && reviewed
                .iter()
                .all(|answer| answer["reasons"][0].is_string() && answer["raised_by"] == "model")
    );
    assert!(
        answers
            .iter()
            .all(|answer| answer["run"] == "1"
                && (answer["decision"] == "allow") == answer["reasons"].is_null())
    );
    assert_eq!(replayed(&sandbox).len(), RECORDED + 180);
    assert_replay_agrees(&sandbox, &answers);
    assert!(!stored_anywhere(&sandbox.path("home"), "never-stored"));

    let judged = reviewed[0]["id"].as_str().unwrap();
    sandbox.run(&format!("verdict d {judged} unsure"));
    for (rows, command) in [(0..90, "flagged d"), (90..180, "info d")] {
        sandbox
            .append("d/payments.csv", &String::from_iter(rows.map(|row| line_of(&payment(RECORDED + row)))));
        sandbox.run(command);
        assert_eq!(replayed(&sandbox).len(), RECORDED + 180);
        assert_replay_agrees(&sandbox, &answers);
    }
    assert_eq!(sandbox.json("info d")["history"], 0);
    assert_eq!(sandbox.run("flagged d --where 'verdict = unsure' --columns id"), format!("id\n{judged}\n"));
    sandbox.run("export d --out model");
    let fresh = rows(&sandbox.run("score d --from model --workspace fresh"));
    for (row, answer) in fresh[RECORDED..].iter().zip(&answers) {
        assert_eq!(row["score"].parse::<f32>().unwrap(), score_of(answer));
    }
}

#[test]
fn a_late_payment_a_label_and_a_row_that_the_source_had_first_count_as_in_a_replay() {
    let sandbox = shop("trees");
    let mut server = Server::start(&sandbox, "d", "");
    for row in [1505, 1501, 1510, 1500, 1504] {
        assert_replay_agrees(&sandbox, &[server.score("/v1/score", &payment(row))]);
    }
    assert_replay_agrees(&sandbox, &[server.score("/v1/score", &payment(700))]);
    let mut other = payment(701);
    other["customer"] = json!("C0");
    assert_eq!(server.post("/v1/score", &other).0, 409);

    let mut next = payment(1510);
    (next["id"], next["time"]) = (json!("next"), json!(time_of(1511)));
    let before = server.score("/v1/score?dry=true", &next);
    assert_eq!(
        server.post("/v1/labels", &json!({"id": "p1510", "label": "fraud"})),
        (200, json!({"id": "p1510"}))
    );
    assert_eq!(server.post("/v1/labels", &json!({"id": "p3", "label": 1, "time": time_of(1400)})).0, 200);
    let refused =
        [("nobody", "fraud", 0), ("p3", "perhaps", 9), ("p3", "fraud", 1)].map(|(id, label, row)| {
            server.post("/v1/labels", &json!({"id": id, "label": label, "time": time_of(row)})).0
        });
    assert_eq!(refused, [404, 422, 422]);
    let after = server.score("/v1/score", &next);
    assert_ne!(score_of(&before), score_of(&after));

    // The source supplies it before the server has looked.
    sandbox.append("d/payments.csv", &line_of(&payment(1512)));
    sandbox.run("flagged d");
    let raced = server.score("/v1/score", &payment(1512));
    server.terminate();
    assert!(server.process.wait().unwrap().success());
    for command in ["flagged d", "info d"] {
        assert!(!String::from_utf8_lossy(&sandbox.output(command).stderr).contains("is kept although"));
        assert_replay_agrees(&sandbox, &[after.clone(), raced.clone()]);
        assert_eq!(replayed(&sandbox).len(), RECORDED + 7);
        assert_eq!(sandbox.run("flagged d --all --where 'id = p3' --columns label"), "label\nfraud\n");
    }
}

#[test]
fn rules_lists_and_models_take_effect_without_a_restart_and_an_explorer_shows_the_alerts() {
    let sandbox = shop("trees");
    let server = Server::start(&sandbox, "d --block-from 0.5", "");
    let mut driver = Driver::on(&sandbox, "d");
    let answers =
        Vec::from_iter((RECORDED..RECORDED + 100).map(|row| server.score("/v1/score", &payment(row))));
    assert!(answers.iter().all(|answer| (answer["decision"] == "block") == (score_of(answer) >= 0.5)));
    let blocked = answers.iter().rfind(|answer| answer["decision"] == "block").unwrap();
    driver.wait_for("1,600 payments");
    assert_has(&act!(driver, Filter, format!("id = {}", blocked["id"].as_str().unwrap()), Open), &["1 open"]);

    let mut honest = payment(RECORDED + 100);
    (honest["customer"], honest["device_id"], honest["amount"]) = (json!("C1"), json!("dev-1"), json!(500));
    let becomes = |field: &str, value: &str| {
        server.catch_up();
        let answer = server.score("/v1/score?dry=true", &honest);
        assert_eq!(answer[field], value);
        answer
    };
    becomes("decision", "allow");
    sandbox.run("rules d --add large 'sum(same device_id in 1h) >= 500'");
    assert_has(&becomes("raised_by", "rule large")["reasons"].to_string(), &["in 1h) is 500"]);
    sandbox.run("rules d --add known 'sender ~ C1' --action allow");
    becomes("decision", "allow");
    sandbox.write("stolen.txt", "dev-1\n");
    sandbox.run("lists d --add stolen.txt --as risk");
    assert_eq!(becomes("raised_by", "list stolen (device_id)")["decision"], "review");
    sandbox.run("rules d --add large 'amount >= 500' --action block");
    becomes("decision", "block");
    sandbox.run("train d --model trees --seed 1");
    becomes("run", "2");
    let mut again = payment(RECORDED + 10);
    (again["id"], again["time"]) = (json!("again"), json!(time_of(RECORDED + 101)));
    let before = server.score("/v1/score?dry=true", &again);
    sandbox.run("verdict d p1510 fraud");
    server.catch_up();
    assert_ne!(server.score("/v1/score?dry=true", &again), before);
    sandbox.append("d/disputes.csv", &format!("p1499,{}\n", time_of(RECORDED + 90)));
    server.catch_up();
    again["status"] = json!("pending");
    assert_replay_agrees(&sandbox, &[server.score("/v1/score", &again)]);
}

#[test]
fn a_held_payment_has_an_alert_although_its_rule_goes_before_the_server_has_looked() {
    let sandbox = shop("trees");
    sandbox.run("rules d --add large 'amount >= 500'");
    let mut server = Server::start(&sandbox, "d", "");
    let sent = |row: usize| {
        let mut honest = payment(row);
        (honest["customer"], honest["device_id"], honest["amount"]) =
            (json!("C1"), json!("dev-1"), json!(500));
        server.score("/v1/score", &honest)
    };
    let mut removal = sandbox.command("rules d --remove large").stdout(Stdio::null()).spawn().unwrap();
    let held = (RECORDED..).map(sent).take_while(|answer| answer["raised_by"] == "rule large");
    let held = Vec::from_iter(held.map(|answer| answer["id"].as_str().unwrap().to_owned()));
    assert!(removal.wait().unwrap().success() && !held.is_empty());
    server.terminate();
    assert!(server.process.wait().unwrap().success());
    let alerted = rows(&sandbox.run("flagged d --all --where 'raised_by ~ large' --columns id"));
    assert!(held.iter().all(|id| alerted.iter().any(|row| row["id"] == *id)), "{held:?}, {alerted:?}");
}

#[test]
fn a_held_payment_stays_in_the_queue_when_the_source_brings_it_with_a_default_label() {
    let sandbox = Sandbox::new();
    let line = |row: usize, is_fraud: bool| {
        line_of(&payment(row)).replace('\n', &format!(",{}\n", u8::from(is_fraud)))
    };
    let lines = payments(RECORDED).into_iter().enumerate().map(|(row, own)| line(row, own.is_fraud));
    sandbox.write("t.csv", COLUMNS.join(",") + ",is_fraud\n" + &String::from_iter(lines));
    sandbox.run("train t.csv --label-delay 2d --model trees");
    sandbox.run("rules t.csv --add all 'amount > 0'");
    let mut server = Server::start(&sandbox, "t.csv", "");
    assert_eq!(server.score("/v1/score", &payment(RECORDED))["decision"], "review");
    server.terminate();
    assert!(server.process.wait().unwrap().success());

    sandbox.append("t.csv", &line(RECORDED, false));
    assert_has(&sandbox.run("flagged t.csv --columns id"), &[&format!("p{RECORDED}\n")]);
}

#[test]
fn an_explorer_on_a_run_that_is_no_longer_in_use_raises_no_alert_by_it() {
    let sandbox = shop("trees");
    sandbox.run("rules d --add large 'amount >= 80'");
    let mut driver = Driver::on(&sandbox, "d");
    sandbox.run("train d --model trees --seed 1");
    sandbox.run("watch d --once");
    sandbox.append(
        "d/payments.csv",
        &String::from_iter((RECORDED..RECORDED + 100).map(|row| line_of(&payment(row)))),
    );
    driver.wait_for("1,600 payments");
    let printed = sandbox.run("watch d --once");
    assert!(printed.contains("(run 2)") && !printed.contains("(run 1)"), "{printed}");
}

#[test]
fn bad_foreign_and_slow_requests_are_refused_and_change_nothing() {
    let sandbox = shop("trees");
    assert_has(&sandbox.fail("serve d --listen 0.0.0.0:0"), &["need a token", "TXLENS_TOKEN"]);
    let mut server = Server::start(&sandbox, "d", "");
    let slow = server.begin("POST /v1/score", JSON, 100);
    let good = payment(RECORDED).to_string();
    for (field, value, cause) in [
        ("amount", json!("lots"), "\"lots\" is not a number"),
        ("amount", json!(null), "no amount"),
        ("time", json!("noon"), "\"noon\" is not a time"),
        ("time", json!("2999-01-01 00:00:00"), "lies in the future"),
        ("time", json!(""), "no time"),
        ("id", json!(null), "no \"id\""),
        ("customer", json!(null), "no \"customer\""),
        ("status", json!("whatever"), "not a known status"),
        ("device", json!("dev-1"), "no column \"device\""),
    ] {
        let mut bad = payment(RECORDED);
        bad[field] = value;
        let (status, answer) = server.post("/v1/score", &bad);
        assert_eq!(status, 422, "{bad}: {answer}");
        assert_has(answer["error"].as_str().unwrap(), &[cause]);
    }
    let statuses = [
        ("POST /v1/score", JSON, "{\"id\":"),
        ("POST /v1/score", JSON, "[]"),
        ("POST /v1/score?dry=perhaps", JSON, &good),
        ("POST /v1/score?dyr=true", JSON, &good),
        ("POST /v1/score", JSON, &" ".repeat(70_000)),
        ("POST /v1/score", "Host: localhost\r\nContent-Type: text/plain\r\n", &good),
        ("POST /v1/score", "Host: shop.example\r\nContent-Type: application/json\r\n", &good),
        ("GET /v1/score", JSON, ""),
        ("GET /", JSON, ""),
        ("GET /healthz", JSON, ""),
    ];
    let statuses = statuses.map(|(line, headers, body)| server.send(line, headers, body).0);
    assert_eq!(statuses, [400, 422, 400, 400, 413, 415, 403, 405, 404, 200]);
    assert_eq!(answer_on(slow).0, 408);
    assert_has(
        &server.send("GET /metrics", JSON, "").1,
        &["txlens_refusals_total{status=\"422\"} 10\n", "txlens_decision_seconds_count 0\n"],
    );
    assert_eq!(replayed(&sandbox).len(), RECORDED);

    // A request that has begun is answered after the signal.
    let mut begun = server.begin("POST /v1/score", &format!("{JSON}Expect: 100-continue\r\n"), good.len());
    begun.read_exact(&mut [0; "HTTP/1.1 100 Continue\r\n\r\n".len()]).unwrap();
    server.terminate();
    assert!(eventually(|| TcpStream::connect(&server.address).is_err()));
    begun.write_all(good.as_bytes()).unwrap();
    assert_eq!(answer_on(begun).0, 200);
    assert!(server.process.wait().unwrap().success());
    assert_eq!(replayed(&sandbox).len(), RECORDED + 1);

    let server = Server::start(&sandbox, "d", "secret");
    let with = |token: &str| {
        format!("Host: shop.example\r\nContent-Type: application/json\r\nAuthorization: Bearer {token}\r\n")
    };
    let statuses = [JSON, &with("secre"), &with("secret")]
        .map(|headers| server.send("POST /v1/score", headers, &good).0);
    assert_eq!(statuses, [401, 401, 200]);
    assert_eq!(["GET /metrics", "GET /healthz"].map(|line| server.send(line, JSON, "").0), [401, 200]);
}

#[test]
fn a_payees_name_is_screened_on_arrival_until_it_is_cleared() {
    let sandbox = Sandbox::new();
    let row = |row: usize| {
        let is_fraud = row.is_multiple_of(7);
        format!(
            "p{row},{},C{},S{},Corner Shop,{},{}\n",
            time_of(row),
            row % 31,
            row % 5,
            if is_fraud { 900 } else { 10 },
            u8::from(is_fraud)
        )
    };
    sandbox.write(
        "t.csv",
        "id,time,sender,receiver,payee_name,amount,label\n".to_owned()
            + &String::from_iter((0..900).map(row)),
    );
    sandbox.write("sdn.txt", "ALDERWOOD SHIPPING LTD\n");
    sandbox.run("train t.csv --model trees --label-delay 1d");
    sandbox.run("lists t.csv --add sdn.txt --as risk");
    let server = Server::start(&sandbox, "t.csv", "");
    let pay = |row: usize, name: &str| {
        let payment = json!({"id": format!("p{row}"), "time": time_of(row), "sender": "C1", "receiver": "S1", "payee_name": name, "amount": 10});
        server.score("/v1/score", &payment)
    };
    let answer = pay(900, "Aldrewood Shipping");
    assert_has(&answer.to_string(), &["\"review\"", "list sdn (payee_name)", "92% match"]);
    assert_eq!(pay(901, "Corner Shop")["decision"], "allow");
    sandbox.run("verdict t.csv p900 clear");
    server.catch_up();
    assert_eq!(pay(902, "Aldrewood Shipping")["decision"], "allow");
}
