//! Runs each mutant against the tests that reach it, likeliest and cheapest killer first.

mod confirm;
mod health;
mod limits;
mod queues;
mod ranking;
mod runner;
mod sequence;
mod stop;
#[cfg(test)]
mod tests;

pub use queues::test_awaiting;
pub use runner::{MutantRunner, RunOptions};
pub use stop::StopCondition;
