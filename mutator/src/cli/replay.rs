//! `mutator replay`: shows each test as it meets one mutant.

use super::arguments::RunArguments;
use super::flags::prepare_for_jobs;
use super::output::print;
use super::progress::progress;
use crate::error::{Exit, Result};
use crate::harness::TestOutcome;
use crate::pipeline::{self, ReplayEvent, Replayed};
use crate::report::text::{plain, plain_lines};

pub fn replay(arguments: &RunArguments, id: &str) -> Result<Exit> {
    let settings = prepare_for_jobs(arguments.settings()?)?;
    let (verdict, exit) = match pipeline::replay(&settings, id, &progress(), &show)? {
        Replayed::Unviable => ("UNVIABLE: the diff does not build, and the original does.".to_owned(), Exit::Clean),
        Replayed::Killed(test) => (format!("KILLED by {}", plain(&test.name)), Exit::Clean),
        Replayed::Runaway(test) => (format!("RUNAWAY, found by {}", plain(&test.name)), Exit::Clean),
        Replayed::Survived { tests } => {
            (format!("SURVIVED: all {tests} passed with the diff applied."), Exit::Survivors)
        }
    };
    print(&format!("\n{verdict}\n"));
    Ok(exit)
}

fn show(event: ReplayEvent) {
    print(&match event {
        ReplayEvent::Found(mutant, source) => {
            format!("{}\n\n{}\n", plain(&mutant.name), plain_lines(&mutant.diff(source).unwrap_or_default()))
        }
        ReplayEvent::DoesNotBuild(failure) => plain_lines(&failure.to_string()),
        ReplayEvent::TestStarted(test) => format!("{} ... ", plain(&test.name)),
        ReplayEvent::TestEnded(TestOutcome::Passed) => "ok\n".to_owned(),
        ReplayEvent::TestEnded(TestOutcome::Failed(failure)) => format!("FAILED: {}\n", plain(&failure.to_string())),
        ReplayEvent::TestEnded(TestOutcome::Stopped(limit)) => format!("STOPPED: it {limit}\n"),
        ReplayEvent::TryingTheOriginal(outcome) => {
            format!("\n{}{}\nWithout the diff:\n", plain_lines(&outcome.stdout), plain_lines(&outcome.stderr))
        }
    });
}
