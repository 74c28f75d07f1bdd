//! From mutants to a copy of the source in which each can be switched on at run time. No I/O.

mod blame;
mod copies;
mod files;
mod lines;
mod plan;
mod splice;
mod switches;
#[cfg(test)]
mod tests;
mod twin_choice;
mod twins;

pub use blame::{CompileError, Place, Progress};
pub use files::weave;
pub use plan::{Depth, ENDLESS_CONSTANT, Plan, Rejection, Route, Treatment, Twins};
pub use splice::WovenFiles;
pub use switches::{BUILT_MARKER, OPTIMISED, UNCHANGED};
