//! The programs that try inputs: how they are built, started and read.

mod compile;
mod controls;
mod protocol;
mod runners;

pub use compile::Compiler;
pub use runners::{Runner, Runners};
