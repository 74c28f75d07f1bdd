//! Runs one version of a function on unknown values, from one effect to the next. `None` means "not understood".

mod instructions;
mod library;
mod machine;
mod memory;
mod trace;
mod values;

pub use machine::{Effect, Machine, Path, Step, Variables, Version};
pub use trace::{Sighting, Trace};
