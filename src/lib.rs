//! txlens finds and investigates fraud in transaction graphs.
//!
//! Open a ledger, train a model on it, and see why its first alert was raised:
//!
//! ```
//! use txlens::{ModelKind, Session};
//!
//! let folder = tempfile::tempdir()?;
//! let ledger = folder.path().join("payments");
//! txlens::write_demo_ledger(&ledger, 20_000)?;
//!
//! let mut session = Session::open(&ledger, folder.path().join("workspace"))?;
//! session.train(ModelKind::Trees)?;
//!
//! let alerts = session.alerts()?;
//! let reasons = session.explain(&alerts[0])?;
//! println!("{} scores {:.2}. {}", alerts[0], session.score(&alerts[0])?, reasons.join(" "));
//! assert!(!reasons.is_empty());
//! # anyhow::Ok(())
//! ```
//!
//! Decide one payment before it moves. It has the ledger's own columns, and is recorded before it is answered:
//!
//! ```
//! use txlens::{Decision, ModelKind, Session};
//!
//! # let folder = tempfile::tempdir()?;
//! # let ledger = folder.path().join("payments");
//! # txlens::write_demo_ledger(&ledger, 20_000)?;
//! # let mut session = Session::open(&ledger, folder.path().join("workspace"))?;
//! # session.train(ModelKind::Trees)?;
//! let service = session.serve(|notice| eprintln!("{notice}"))?;
//! let payment = serde_json::from_str(
//!     r#"{"transaction_id": 900001, "time": "2025-03-02T09:30:00", "customer": "C7", "merchant": "S3", "amount": 49.5}"#,
//! )?;
//!
//! let runtime = tokio::runtime::Builder::new_current_thread().build()?;
//! let answer = runtime.block_on(service.gate.score(payment, false))?;
//! assert_eq!(answer.id, "900001");
//! assert_ne!(answer.decision, Decision::Block, "only a rule blocks by default");
//! service.stop()?;
//! # anyhow::Ok(())
//! ```
//!
//! `docs/architecture.md` describes the modules behind this interface.

#![deny(unsafe_code)]

mod api;
mod array;
mod atomic_file;
mod cli;
mod cluster;
mod config;
mod data;
mod deferred;
mod features;
mod graph;
mod groups;
mod index;
mod investigate;
mod memory;
mod model;
mod name_matching;
mod permissions;
mod progress;
mod read;
mod server;
mod session;
mod sqlite;
mod statistics;
mod text;
mod train;
mod tui;
mod workspace;

#[doc(hidden)]
pub mod internals;

pub use api::{Session, write_demo_ledger};
pub use cli::main as run_command_line;
pub use model::ModelKind;
pub use session::serving::{Answer, Gate, PostedLabel, Refusal, Service};
pub use workspace::screening::Decision;
