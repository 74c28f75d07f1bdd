//! Runs tests: on which worker, beside what, and in which build directory.

mod channel;
mod executor;
mod guarded;
mod plain;
mod scheduler;
mod workers;

pub use channel::{Budget, Event, Instructions, Seen, Trace};
pub use executor::Executor;
pub use plain::{BuildOutcome, PlainBuild};
pub use scheduler::Isolation;
pub use workers::{Request, Run, Workers};
