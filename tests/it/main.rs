//! One binary for all tests of the whole program, since each further one would link libtorch again.

mod backtest;
mod cards;
mod docs;
mod entities;
mod explorer;
mod faults;
mod fetch;
mod formats;
mod gangs;
mod hindsight;
mod history;
mod investigation;
mod policy;
mod privacy;
mod pty;
mod readers;
mod real_data;
mod record;
mod scale;
mod serve;
mod spark;
mod support;
mod terminal;
mod time;
mod training;
mod watch;
