//! Runs each mutant against the tests that reach it, likeliest and cheapest killer first.

mod confirm;
mod health;
mod limits;
mod plain_tests;
mod queues;
mod ranking;
mod referee;
mod runner;
mod sandboxed;
mod sequence;
mod stop;
#[cfg(test)]
mod tests;

pub use health::TimeSpent;
pub use plain_tests::PlainTests;
pub use queues::test_awaiting;
pub use runner::{MutantRunner, PlainEvent, RunOptions};
pub use stop::StopCondition;
