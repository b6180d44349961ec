use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};

use sha2::{Digest, Sha256};
use txlens::internals::progress::Progress;
use txlens::internals::read::fetch::{Download, PublicSet, fetch};

use crate::readers::zip;
use crate::support::{Sandbox, assert_has, eventually, skip};

const CONTENT: &[u8] = b"from,to,amount\na,b,1\nb,c,2\n";

/// Redirects once, honours ranges, and cuts each answer off after `most_bytes`. Also gives the offsets asked for.
fn serve(archive: Vec<u8>, most_bytes: Arc<Mutex<Vec<usize>>>) -> (String, Arc<Mutex<Vec<usize>>>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let asked = Arc::new(Mutex::new(Vec::new()));
    let (address, log) = (format!("http://{}", listener.local_addr().unwrap()), asked.clone());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let request: Vec<String> = BufReader::new(&stream)
                .lines()
                .map_while(Result::ok)
                .take_while(|line| !line.is_empty())
                .collect();
            if !request[0].contains("/moved") {
                write!(
                    stream,
                    "HTTP/1.1 302 Found\r\nLocation: /moved\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"
                )
                .unwrap();
                continue;
            }
            let from: usize = request
                .iter()
                .find_map(|line| {
                    line.to_lowercase().strip_prefix("range: bytes=")?.trim_end_matches('-').parse().ok()
                })
                .unwrap();
            log.lock().unwrap().push(from);
            let rest = &archive[from..];
            let most = most_bytes.lock().unwrap().pop().unwrap_or(usize::MAX);
            write!(
                stream,
                "HTTP/1.1 206 Partial Content\r\nContent-Length: {}\r\nConnection: close\r\n\r\n",
                rest.len()
            )
            .unwrap();
            stream.write_all(&rest[..rest.len().min(most)]).unwrap();
        }
    });
    (address, asked)
}

#[test]
fn a_cut_download_resumes_and_then_opens_by_name() {
    let (address, asked) =
        serve(zip(&[("inner/transfers.csv", CONTENT)]), Arc::new(Mutex::new(vec![30, 0, 0, 0, 40])));
    let sha256: String = Sha256::digest(CONTENT).iter().map(|byte| format!("{byte:02x}")).collect();
    let files = [Download { archive: "set.zip", file: "transfers.csv", sha256: &sha256 }];
    let set = PublicSet { name: "amazon", credit: "", licence: "", address: &address, files: &files };
    let sandbox = Sandbox::new();
    let attempt = || fetch(&set, &sandbox.path("home/fetched"), &Progress::hidden());

    assert_has(&format!("{:#}", attempt().unwrap_err()), &["again to resume"]);
    assert_has(&sandbox.fail("info amazon"), &["txlens fetch amazon"]);
    attempt().unwrap();
    assert_eq!(*asked.lock().unwrap(), [0, 40, 40, 40, 40, 70]);
    assert_eq!(sandbox.json("info amazon")["nodes"], 3);
    assert_eq!(std::fs::read_dir(sandbox.path("home/fetched")).unwrap().count(), 1);
}

#[test]
fn a_wrong_checksum_leaves_nothing() {
    let (sandbox, (address, _)) = (Sandbox::new(), serve(zip(&[("Amazon.mat", CONTENT)]), Arc::default()));
    assert_has(
        &sandbox.fail(&format!("fetch amazon --mirror {address}")),
        &["Source:", "Licence:", "checksum of Amazon.mat", "discarded"],
    );
    assert_eq!(txlens::internals::workspace::size_on_disk(&sandbox.path("home")), 0);
}

#[test]
fn a_socks_proxy_is_not_bypassed() {
    let (address, asked) = serve(zip(&[("Amazon.mat", CONTENT)]), Arc::default());
    let proxy = TcpListener::bind("127.0.0.1:0").unwrap();
    let sandbox = Sandbox::new();
    let mut command = sandbox.command(&format!("fetch amazon --mirror {address}"));
    command.env("ALL_PROXY", format!("socks5://{}", proxy.local_addr().unwrap()));
    let mut child = command.stderr(Stdio::null()).spawn().unwrap();

    proxy.set_nonblocking(true).unwrap();
    let mut connection = None;
    eventually(|| {
        connection = proxy.accept().ok();
        connection.is_some() || child.try_wait().unwrap().is_some()
    });
    let mut version = [0];
    connection.unwrap().0.read_exact(&mut version).unwrap();
    child.kill().and_then(|()| child.wait()).unwrap();
    assert_eq!(version, [5]);
    assert!(asked.lock().unwrap().is_empty());
}

#[test]
fn a_private_certificate_is_trusted_only_through_ssl_cert_file() {
    let sandbox = Sandbox::new();
    let openssl = |arguments: &str| {
        let mut command = Command::new("openssl");
        command.args(arguments.split_whitespace()).current_dir(sandbox.path("")).stderr(Stdio::null());
        command
    };
    let request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out own.pem \
        -subj /CN=mirror -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
    let Ok(made) = openssl(request).status() else { return skip("openssl is not installed") };
    assert!(made.success());
    sandbox.write("FraudAmazon.zip", zip(&[("Amazon.mat", CONTENT)]));
    let mut server = openssl("s_server -WWW -accept 127.0.0.1:0 -key key.pem -cert own.pem")
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(server.stdout.take().unwrap()).lines().map(Result::unwrap);
    let address = lines.find_map(|line| Some(line.strip_prefix("ACCEPT ")?.to_owned())).unwrap();

    let mut fetch = sandbox.command(&format!("fetch amazon --mirror https://{address}"));
    let untrusted = fetch.output().unwrap().stderr;
    let trusted = fetch.env("SSL_CERT_FILE", sandbox.path("own.pem")).output().unwrap().stderr;
    server.kill().and_then(|()| server.wait()).unwrap();
    assert_has(&String::from_utf8_lossy(&untrusted), &["cannot download", "certificate"]);
    assert_has(&String::from_utf8_lossy(&trusted), &["checksum of Amazon.mat"]);
}
