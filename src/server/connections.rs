//! Accepts connections on a thread of its own. axum's own loop would wait for a slow header for ever.

use std::net::SocketAddr;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpListener;
use tokio::sync::oneshot;

use super::Access;
use super::routes::{Shared, router};
use crate::session::serving::Gate;

/// A connection is closed if a request's header takes longer, counted from the answer before.
const LONGEST_HEADER: Duration = Duration::from_secs(10);
const MOST_HEADER_BYTES: usize = 16 * 1024;
/// After a failure to accept, which mostly means that there are too many connections.
const PAUSE: Duration = Duration::from_millis(20);
const LONGEST_SHUTDOWN: Duration = Duration::from_secs(20);

pub struct Server {
    pub address: SocketAddr,
    shared: Arc<Shared>,
    stop: oneshot::Sender<()>,
    thread: JoinHandle<()>,
}

impl Server {
    /// It answers 503 until it is [opened](Self::open).
    pub fn listen(address: SocketAddr, access: Access) -> Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let listener = runtime
            .block_on(TcpListener::bind(address))
            .with_context(|| format!("cannot listen on {address}"))?;
        let address = listener.local_addr()?;
        let shared = Arc::new(Shared { access, gate: Default::default(), metrics: Default::default() });
        let (stop, stopped) = oneshot::channel();
        let accepting = accept(listener, shared.clone(), stopped);
        let thread =
            std::thread::Builder::new().name("http".to_owned()).spawn(move || runtime.block_on(accepting))?;
        Ok(Self { address, shared, stop, thread })
    }

    pub fn open(&self, gate: Gate) {
        let _ = self.shared.gate.set(gate);
    }

    /// Takes no more connections, and waits for the requests that have begun.
    pub fn stop(self) -> Result<()> {
        drop(self.stop);
        self.thread.join().map_err(|_| anyhow!("the server has stopped after an internal error"))
    }
}

async fn accept(listener: TcpListener, shared: Arc<Shared>, mut stopped: oneshot::Receiver<()>) {
    let service = TowerToHyperService::new(router(shared));
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(LONGEST_HEADER).max_buf_size(MOST_HEADER_BYTES);
    let connections = GracefulShutdown::new();
    loop {
        tokio::select! {
            _ = &mut stopped => break,
            accepted = listener.accept() => match accepted {
                Ok((stream, _)) => {
                    let _ = stream.set_nodelay(true);
                    tokio::spawn(connections.watch(http.serve_connection(TokioIo::new(stream), service.clone())));
                }
                Err(_) => tokio::time::sleep(PAUSE).await,
            },
        }
    }
    drop(listener);
    let _ = tokio::time::timeout(LONGEST_SHUTDOWN, connections.shutdown()).await;
}
