//! The user's source, read once: the syntax tree of each module, and a snapshot of every file.

pub mod attributes;
mod edit;
mod file;
pub mod macros;
mod modules;
mod snapshot;

pub use attributes::SkipReason;
pub use edit::Edit;
pub use file::SourceFile;
pub use modules::{Discovered, OtherFiles, Parsed, Texts, Unparsed, discover};
pub use snapshot::{Content, Entry, Snapshot, sha256, sha256_of_file};
