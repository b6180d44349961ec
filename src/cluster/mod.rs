//! Training and scoring on a Spark cluster.
//!
//! `submit` hands a [`ClusterRequest`] to `assets/spark_driver.py`, which only moves rows. All that is done with them is one of
//! the [`steps`] of this program, which Spark runs on each partition as an Arrow stream. A `ClusterPlan` is settled on a sample first.
//! `reading` then gives raw rows their meaning, `histories` computes the features that belong to one key, such as an
//! account, and `assembly` puts a transfer's parts together, to score it or to learn from it.

mod assembly;
mod histories;
mod plan;
mod reading;
mod request;
pub mod steps;
mod submit;
mod wire;

pub use request::{ClusterRequest, ClusterTable, ClusterTask};
pub use submit::{DriverReport, SparkCluster, submit};
