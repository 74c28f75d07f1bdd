//! Computes the limits for one run of a test against a mutant. Each limit combines a fixed floor with a multiple of
//! what the test used in the baseline.

use std::sync::LazyLock;
use std::time::Duration;

use crate::baseline::Measured;
use crate::exec::{Budget, Patience};
use crate::os::Limits;

/// A runaway has taken this many times the steps of the original, in total or in one call of a function that loops. It
/// has also passed `STEP_FLOOR` or `CPU_FLOOR`. The floors protect a mutant that only disables a cache, which may take
/// a thousand times the steps and still pass.
const STEP_FACTOR: u64 = 100;
const STEP_FLOOR: u64 = 64_000_000;
const CPU_FLOOR: Duration = Duration::from_secs(1);
/// A first run only has to raise the suspicion of a runaway. It gets this multiple of the original's steps, plus the
/// steps and CPU time in `SHORT_ALLOWANCE`.
const SHORT_STEP_FACTOR: u64 = 3;
const SHORT_ALLOWANCE: (u64, Duration) = (100_000, Duration::from_millis(20));
const CPU_FACTOR: u32 = 2;
/// The timeout stops a mutant that blocks or allocates without taking steps.
const WALL_FLOOR: Duration = Duration::from_secs(10);
const WALL_FACTOR: u32 = 10;
/// This floor and factor apply both to memory and to the size of the output.
const BYTES_FLOOR: u64 = 1 << 30;
const BYTES_FACTOR: u64 = 4;

/// Returns the limits on time, memory and output. `timeout` is the user's own, which replaces the computed limits on
/// time and steps.
pub fn limits(test: &Measured, timeout: Option<Duration>, patience: Patience) -> Limits {
    Limits {
        wall: timeout.unwrap_or(patience.share_of(WALL_FLOOR + test.wall * WALL_FACTOR)),
        memory: BYTES_FLOOR + test.memory * BYTES_FACTOR,
        output: BYTES_FLOOR + test.printed * BYTES_FACTOR,
        idle_after: test.wall,
    }
}

/// Returns the timeout for a suspected runaway in a plain build, which counts no steps. It follows the limit on steps:
/// `STEP_FACTOR` times the original, and twice `CPU_FLOOR` to allow for a busy machine.
pub fn in_place_of_steps(test: &Measured) -> Duration {
    (CPU_FLOOR * 2 + test.wall * STEP_FACTOR as u32).min(limits(test, None, Patience::Full).wall)
}

pub fn budget(test: &Measured, timeout: Option<Duration>, patience: Patience) -> Option<Budget> {
    static CORES: LazyLock<u32> =
        LazyLock::new(|| std::thread::available_parallelism().map_or(1, |it| it.get() as u32));
    let suspect_after = test.steps.saturating_mul(SHORT_STEP_FACTOR) + SHORT_ALLOWANCE.0;
    // The original may have kept every core busy.
    let of_the_original = test.wall * *CORES * CPU_FACTOR;
    timeout.is_none().then(|| match patience {
        Patience::Short => Budget::up_to(suspect_after, SHORT_ALLOWANCE.1 + of_the_original),
        Patience::Full => Budget {
            suspect_after,
            steps: test.steps.saturating_mul(STEP_FACTOR),
            calls: test
                .longest_calls
                .iter()
                .map(|(&entry, steps)| (entry, steps.saturating_mul(STEP_FACTOR)))
                .collect(),
            step_floor: STEP_FLOOR,
            cpu: CPU_FLOOR + of_the_original,
        },
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::baseline::Reliability;
    use crate::baseline::tests::measured_test;

    #[test]
    fn every_limit_lies_above_what_the_original_costs_unless_the_user_sets_it() {
        let mut test = measured_test(Reliability::Steady);
        (test.wall, test.steps, test.memory, test.printed) = (Duration::from_secs(600), 1 << 40, 1 << 40, 1 << 40);
        let (first, allowed) = (limits(&test, None, Patience::Short), budget(&test, None, Patience::Short).unwrap());
        assert!(first.wall > test.wall && first.memory > test.memory && first.output > test.printed);
        assert!(allowed.cpu > test.wall && allowed.suspect_after > test.steps);
        assert!(limits(&test, None, Patience::Full).wall > first.wall);

        let timeout = Some(Duration::from_secs(3));
        assert_eq!(Some(limits(&test, timeout, Patience::Short).wall), timeout);
        assert!(budget(&test, timeout, Patience::Full).is_none());
    }

    #[test]
    fn a_suspect_in_a_plain_build_gets_a_hundred_times_the_original_and_no_more_than_any_mutant() {
        let seconds = |millis| {
            let mut test = measured_test(Reliability::Steady);
            test.wall = Duration::from_millis(millis);
            in_place_of_steps(&test).as_secs()
        };
        assert_eq!([0, 30, 1000].map(seconds), [2, 5, 20]);
    }
}
