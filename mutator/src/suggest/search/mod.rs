//! Decides which inputs to try next, from the results of earlier ones. This module starts no process and reads no
//! clock, so the same seed and the same number of rounds produce the same result.

mod choice;
mod kill;
mod learning;
mod literals;
mod pinning;
mod proposing;
mod readability;
mod scenarios;
mod shrink;
mod state;

pub use choice::{Choice, choose};
pub use kill::Kill;
pub use state::{Hints, Progress, Search};
