//! The limits of one run of a test with a mutant on. Each is relative to that test's baseline.

use std::time::Duration;

use crate::baseline::Measured;
use crate::exec::Budget;
use crate::os::Limits;

/// A runaway has taken this many times the steps of the original, and this much CPU time. The floor is for a mutant
/// that only loses a cache: it takes a thousand times the steps, and passes.
const STEP_FACTOR: u64 = 100;
const CPU_FLOOR: Duration = Duration::from_secs(1);
/// For what blocks or allocates without stepping.
const WALL_FLOOR: Duration = Duration::from_secs(10);
const WALL_FACTOR: u32 = 10;
const MEMORY_FLOOR: u64 = 1 << 30;
const MEMORY_FACTOR: u64 = 4;
const MOST_OUTPUT: u64 = 1 << 30;

/// `timeout` is the user's own limit, which replaces those on time and steps.
pub fn limits(test: &Measured, timeout: Option<Duration>) -> Limits {
    Limits {
        wall: timeout.unwrap_or(WALL_FLOOR + test.wall * WALL_FACTOR),
        memory: MEMORY_FLOOR + test.memory * MEMORY_FACTOR,
        output: MOST_OUTPUT,
        idle_after: test.wall,
    }
}

pub fn budget(test: &Measured, timeout: Option<Duration>) -> Option<Budget> {
    timeout.is_none().then(|| Budget { steps: (test.steps + 1024).saturating_mul(STEP_FACTOR), cpu: CPU_FLOOR })
}
