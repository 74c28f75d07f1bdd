//! The stored model of a run, and each view of it. It knows nothing of how a run is made.

mod changes;
mod findings;
mod folder;
mod following;
mod merge;
mod model;
mod record;
mod store;
#[cfg(test)]
pub mod tests;
pub mod text;
pub mod views;

pub use findings::group;
pub use folder::{AUDIT_FILE, JOURNAL_FILE, OLD_FILE, OutputFolder, PATCH_FILE, own_files};
pub use following::follow;
pub use merge::merge;
pub use model::*;
pub use record::*;
pub use store::{REPORT_FILE, by_id, write_whole};
