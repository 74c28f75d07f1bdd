//! Step 9: one model of a run, and its views.

mod findings;
mod model;
mod snippet;
mod store;
pub mod terminal;

pub use findings::group;
pub use model::*;
