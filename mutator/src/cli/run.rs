//! `mutator run`.

use super::arguments::RunArguments;
use super::flags::prepare_for_jobs;
use super::output::conclude;
use super::progress::{lock_output, progress};
use crate::error::{Exit, Result};
use crate::pipeline::{self, Budget};

pub fn run(arguments: &RunArguments) -> Result<Exit> {
    let budget = Budget::start(arguments.pace.budget);
    let settings = prepare_for_jobs(arguments.settings()?)?;
    let folder = lock_output(&settings.output)?;
    let finished = pipeline::run(&settings, &folder, arguments.baseline.file().as_ref(), &budget, &progress())?;
    conclude(&finished.report, finished.failure, &folder)
}
