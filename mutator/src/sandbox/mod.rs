//! Runs untrusted commands: each in its own process group and scratch folder, under limits.
//!
//! `pool` hands a job to a `worker` process, which has `supervise` run it. `slot` talks to the runtime inside the job.

#[path = "../../runtime/channel.rs"]
mod channel;
mod job;
mod pool;
pub mod scratch;
mod slot;
mod supervise;
#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "elsewhere.rs")]
mod system;
pub mod worker;

pub use channel::LOG_LENGTH;
pub use job::{Content, Ending, Job, Limit, Limits, Outcome};
pub use pool::{BLESSING_VARIABLES, Pool, Run, interrupt, wait_for_lock};
pub use slot::{Budget, Event, Order, Seen, Trace, flag_cargo};
pub use supervise::supervise;
pub use system::Alarm;
