//! `mutator replay`: shows each test as it meets one mutant.

use std::collections::HashSet;
use std::sync::{Mutex, PoisonError};

use super::arguments::RunArguments;
use super::flags::prepare_for_jobs;
use super::output::print;
use super::progress::progress;
use crate::config::Flags;
use crate::error::{Error, Exit, Result};
use crate::harness::TestOutcome;
use crate::pipeline::{self, Finished};
use crate::report::text::{plain, plain_lines};
use crate::report::{Mutant, Report, Verdict};
use crate::secrets::mask;
use crate::testing::PlainEvent;

pub fn replay(mut arguments: RunArguments, id: &str) -> Result<Exit> {
    (arguments.mutants.ids, arguments.mutants.iterate) = (vec![id.to_owned()], false);
    let arguments = arguments.continuing()?;
    let flags = Flags { verifies_proofs: true, ..arguments.flags()? };
    let settings = prepare_for_jobs(arguments.place.settings_with(flags)?)?;
    let show_diff = |mutant: &Mutant, source: &str| {
        print(&format!("{}\n\n{}\n", plain(&mutant.name), plain_lines(&mutant.diff(source).unwrap_or_default())))
    };
    let Finished { report, failure, .. } = pipeline::replay(&settings, id, &progress(), &show_diff, &show_runs())?;
    failure.map_or(Ok(()), Err)?;
    let (verdict, exit) = verdict(&report).ok_or_else(Error::interrupted)?;
    print(&format!("\n{}\n", plain(&verdict)));
    Ok(exit)
}

/// A test's output is shown at its first failure only.
fn show_runs() -> impl Fn(PlainEvent) + Sync {
    let have_failed = Mutex::new(HashSet::new());
    move |event| match event {
        PlainEvent::DoesNotBuild(failure) => print(&plain_lines(&mask(&failure.to_string()))),
        PlainEvent::Ran(test, outcome) => {
            let how = match test.read(outcome) {
                TestOutcome::Passed => return print(&format!("{} ... ok\n", plain(&test.name))),
                TestOutcome::Failed(failure) => format!("FAILED: {failure}"),
                TestOutcome::Stopped(limit) => format!("STOPPED: it {limit}"),
            };
            print(&format!("{} ... {}\n", plain(&test.name), plain(&how)));
            if have_failed.lock().unwrap_or_else(PoisonError::into_inner).insert(test.name.clone()) {
                let [stdout, stderr] = [&outcome.stdout, &outcome.stderr].map(|stream| plain_lines(&mask(stream)));
                print(&format!("\n{stdout}{stderr}\nOnce more:\n"));
            }
        }
    }
}

/// `None` if the run ended first.
fn verdict(Report { mutants, suite, .. }: &Report) -> Option<(String, Exit)> {
    let mutant = mutants.first()?;
    let reason = mutant.reason.as_deref().unwrap_or_default();
    let tests = suite.tests + suite.doctests + suite.controls;
    Some(match (mutant.verdict, &mutant.killed_by) {
        (Verdict::Killed, Some(test)) => (format!("KILLED by {test}, which passes without the diff"), Exit::Clean),
        (Verdict::Runaway, Some(test)) => {
            (format!("RUNAWAY, found by {test}, which passes without the diff"), Exit::Clean)
        }
        (Verdict::Runaway, None) => (format!("RUNAWAY: {reason}"), Exit::Clean),
        (Verdict::Unviable, _) => ("UNVIABLE: the diff does not build, and the original does.".to_owned(), Exit::Clean),
        (Verdict::Survived | Verdict::NoOp, _) => {
            (format!("SURVIVED: all {tests} passed with the diff applied."), Exit::Survivors)
        }
        (Verdict::Flaky, _) => (format!("FLAKY: {reason}"), Exit::Undecided),
        (Verdict::NotBuilt, _) => (format!("NOT BUILT: {reason}"), Exit::NothingJudged),
        _ => return None,
    })
}
