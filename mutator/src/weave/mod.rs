//! From mutants to a copy of the source in which each can be switched on at run time. No I/O.

mod blame;
mod copies;
mod lines;
mod plan;
mod splice;
mod switches;
#[cfg(test)]
mod tests;
mod twins;

pub use blame::{CompileError, Place, Progress};
pub use plan::{Depth, ENDLESS_CONSTANT, Plan, Rejection, Route};
pub use splice::WovenFiles;
pub use switches::{BUILT_MARKER, UNCHANGED, weave};
pub use twins::{Treatment, Twins};
