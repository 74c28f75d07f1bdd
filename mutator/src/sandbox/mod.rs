//! Runs untrusted commands: each in its own process group and scratch folder, under limits.

mod job;
pub mod scratch;
mod supervise;
#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "elsewhere.rs")]
mod system;

pub use job::{Content, Ending, Job, Limit, Limits, Outcome};
pub use supervise::supervise;
