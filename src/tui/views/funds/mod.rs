//! Where the money of an account or a transfer came to rest.
//!
//! [`FundsView`] owns the request and which branches are open, and has the funds followed in the background. `lines`
//! draws the result, as a flow whose widths are money and as a table of resting places. `picture` draws the open
//! branches as a diagram.

mod lines;
mod picture;
mod view;

pub use view::FundsView;
