//! Lets the user's own runner decide on a pass that its rules might fail.

use std::time::Duration;

use crate::baseline::Measured;
use crate::error::Result;
use crate::exec::Run;
use crate::harness::Test;

/// The runner gets this long to start, on top of the test's own limit.
pub const REFEREE_WALL: Duration = Duration::from_secs(60);
/// A run is suspect of being too slow if it takes this much longer than twice the original.
const SLOWER_BY: Duration = Duration::from_millis(100);

/// `ask` runs the referee with the same mutant. Its run replaces this one only if it fails.
pub fn refereed(measured: &Measured, run: Run, ask: impl FnOnce(&Test) -> Result<Option<Run>>) -> Result<Run> {
    let is_suspect = run.outcome.left_strays || run.outcome.wall > measured.wall * 2 + SLOWER_BY;
    let Some(referee) = is_suspect.then(|| measured.test.referee()).flatten() else { return Ok(run) };
    if !measured.test.passes(&run.outcome) {
        return Ok(run);
    }
    Ok(ask(&referee)?.filter(|judged| !referee.passes(&judged.outcome)).unwrap_or(run))
}
