//! The result of a count that may have been cut short.

/// A count, or a lower bound on it where counting was not affordable.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct BoundedCount {
    pub value: f32,
    pub exact: bool,
}
