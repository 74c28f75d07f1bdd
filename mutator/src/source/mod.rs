//! The user's source, read once: the syntax tree of each module, and a snapshot of every file.

pub mod attributes;
pub mod cfg;
mod conditional_tests;
mod const_calls;
mod edit;
mod examples;
mod file;
mod ignored;
pub mod macro_code;
pub mod macros;
mod modules;
mod nesting;
mod snapshot;

pub use attributes::SkipReason;
pub use conditional_tests::{ConditionalTests, conditional_tests};
pub use const_calls::calls_in_constants;
pub use edit::Edit;
pub use examples::may_run_an_example;
pub use file::SourceFile;
pub use modules::{Discovered, OtherFiles, Parsed, Texts, Unparsed, discover};
pub use snapshot::{Content, Entry, Snapshot, sha256, sha256_of_file};
