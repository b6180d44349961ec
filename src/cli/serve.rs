use std::net::{SocketAddr, ToSocketAddrs};
use std::sync::atomic::Ordering;
use std::time::Duration;

use anyhow::{Result, ensure};

use super::shared::signals::stop_flag;
use super::shared::values::share;
use super::shared::{DataArgs, ScoreArgs, output};
use crate::investigate::policy::PolicyOverrides;
use crate::server::{Access, Server};
use crate::session::serving::Service;
use crate::session::{self, ScoreRequest};
use crate::text::counted;

const TOKEN: &str = "TXLENS_TOKEN";
const PAUSE: Duration = Duration::from_millis(50);

/// Decide payments over HTTP before they move, and record them. POST /v1/score takes one as JSON
#[derive(clap::Args)]
pub struct ServeCommand {
    /// An address and a port, or a port alone. Any but the loopback address needs a token in TXLENS_TOKEN
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:8310", value_parser = address)]
    listen: SocketAddr,
    /// Answer `block` from this score up. Otherwise only a rule blocks
    #[arg(long, value_name = "SCORE", value_parser = share)]
    block_from: Option<f64>,
    #[command(flatten)]
    scores: ScoreArgs,
    #[command(flatten)]
    data: DataArgs,
}

fn address(text: &str) -> Result<SocketAddr, &'static str> {
    let port_alone = text.parse().ok().map(|port: u16| SocketAddr::from(([127, 0, 0, 1], port)));
    port_alone
        .or_else(|| text.to_socket_addrs().ok()?.next())
        .ok_or("give an address with a port, such as 127.0.0.1:8310")
}

impl ServeCommand {
    pub fn run(self) -> Result<()> {
        let request = self.scores.request();
        ensure!(
            !matches!(request, ScoreRequest::Outside(_)),
            "a file of scores cannot score new payments; leave out --scores"
        );
        let server =
            Server::listen(self.listen, Access::new(self.listen, std::env::var(TOKEN).ok(), TOKEN)?)?;
        let mut investigation = self.scores.investigation(&self.data.followed())?;
        session::check_servable(&investigation)?;
        let block_from = self.block_from.map(|score| score as f32);
        session::override_policy(
            &mut investigation,
            PolicyOverrides { block_from, are_binding: true, ..self.scores.policy.overrides() },
        )?;
        session::log_overrides(&investigation, "serve", None)?;
        let data = investigation.data();
        let serving = format!(
            "Serving {}, which has {}, with {} at http://{}",
            data.name,
            counted(data.node_count(), data.row_kind().noun()),
            investigation.scoring().name(),
            server.address
        );

        let progress = output::progress();
        let service =
            Service::start(investigation, request == ScoreRequest::InUse, &progress, output::notice)?;
        progress.clear();
        let stop = stop_flag()?;
        server.open(service.gate.clone());
        output::tell(&serving);
        while !stop.load(Ordering::Relaxed) && !service.has_failed() {
            std::thread::sleep(PAUSE);
        }
        server.stop()?;
        service.stop()
    }
}
