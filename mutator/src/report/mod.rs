//! Step 9: one model of a run, and its views.

mod findings;
mod model;
mod record;
mod snippet;
mod store;
pub mod terminal;
pub mod views;

pub use findings::group;
pub use model::*;
pub use record::*;
pub use store::REPORT_FILE;
