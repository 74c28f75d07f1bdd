//! All that depends on the operating system: files, processes, limits and confinement.
//!
//! `pool` hands a job to a `worker` process, which has `supervise` run it in its own process group and scratch folder.

#[cfg(target_os = "linux")]
mod confine;
pub mod fs;
mod interrupt;
mod job;
mod pool;
#[cfg(target_os = "linux")]
mod portable;
pub mod process;
mod scratch;
mod supervise;
#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "portable.rs")]
mod system;
#[cfg(target_os = "linux")]
mod wakers;
#[cfg(target_os = "linux")]
mod watch;
pub mod worker;

pub use interrupt::{again_after_an_interrupt, interrupt, interrupt_on_signals, until_an_interrupt, wait_for_lock};
pub use job::{Content, Ending, Job, Limit, Limits, Outcome, REACHED_OUTSIDE, WATCH_COMMAND};
pub use pool::{Confinement, Pool, Worker};
pub use scratch::{SCRATCH_PREFIX, Scratch, copy_fixture, short_temporary_folder};
pub use supervise::supervise;
pub use system::{Watcher, watch};

/// The layout of the memory that a job shares with the mutator. The runtime compiles the same file.
#[path = "../../runtime/channel.rs"]
pub mod shared_memory;
