//! Step 3: from mutants to a copy of the source in which each can be switched on at run time. No I/O.

mod blame;
mod copies;
mod plan;
mod splice;
mod switches;
#[cfg(test)]
mod tests;

pub use blame::{Fault, Place, Progress};
pub use plan::{Depth, ENDLESS_CONSTANT, Plan, Route};
pub use splice::Woven;
pub use switches::{BUILT_MARKER, weave};
