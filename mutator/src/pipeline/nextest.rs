//! Decides whether nextest's tests can be started one by one, without nextest.

use crate::build::{BuildDir, Built, Cargo, NextestTests, NotRecorded};
use crate::error::{Error, Exit, Result};
use crate::exec::Workers;
use crate::os::Ending;

/// With these nextest ends when it has been set up well, and a test, a listing or a setup script fails.
const FAILURES_OF_THE_WORKSPACE: [i32; 3] = [100, 104, 105];

/// `None` if each mutant must meet `cargo nextest run` as a whole.
pub fn tests_of_nextest(
    cargo: &Cargo,
    directory: &mut BuildDir,
    built: &Built,
    workers: &Workers,
) -> Result<Option<NextestTests>> {
    let mut has_reached_code = false;
    let recorded = cargo.record_nextest(directory, built, &mut |directory, job| loop {
        let run = workers.trace(job, &directory.protection())?;
        has_reached_code |= !run.trace.reached.is_empty();
        if !directory.copy_in(&run.outcome.encounters)? {
            return Ok(run.outcome);
        }
    })?;
    match recorded {
        // A mutant could change what such a script leaves for the tests.
        Ok(tests) if !(tests.has_setup_scripts && has_reached_code) => Ok(Some(tests)),
        Err(NotRecorded::Failed(outcome)) if !matches!(outcome.ending, Ending::Exit(code) if FAILURES_OF_THE_WORKSPACE.contains(&code)) => {
            Err(Error::new(Exit::BadInput, format!("`cargo nextest run` {}\n{}", outcome.ending, outcome.stderr)))
        }
        _ => directory.undo_setup().map(|()| None),
    }
}
