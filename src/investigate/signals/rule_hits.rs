//! The rows that pass one rule.

use crate::array::Array;
use crate::graph::Node;
use crate::investigate::filter::Filter;

#[derive(Clone)]
pub struct RuleHits {
    pub name: String,
    pub text: String,
    /// Or why it no longer fits the data.
    pub filter: Result<Filter, String>,
    /// Ascending.
    pub nodes: Array<Node>,
    /// How many rows have been tested.
    pub(super) searched: usize,
}
