//! Step 1: from a workspace to the syntax tree of each file that its crates are made of.

pub mod attributes;
pub mod macros;
mod modules;
mod source;
mod workspace;

pub use modules::{Discovered, Parsed, Unparsed, discover};
pub use source::SourceFile;
pub use workspace::{Package, Workspace, relative_to};
