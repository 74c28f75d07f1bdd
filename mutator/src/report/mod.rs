//! Step 9: one model of a run, and its views.

mod changes;
mod findings;
mod folder;
mod merge;
mod model;
mod record;
mod snippet;
mod store;
pub mod terminal;
#[cfg(test)]
pub mod tests;
pub mod views;

pub use findings::group;
pub use folder::{Folder, JOURNAL_FILE, OLD_FILE, own_files};
pub use merge::merge;
pub use model::*;
pub use record::*;
pub use store::{REPORT_FILE, write_whole};
