//! Replays one mutant's plain diff, with no switch, proof or reach involved, so that a person can check it.

use std::time::Duration;

use super::events::Events;
use super::project::Project;
use super::run::lock_work_dir;
use crate::build::{BuildDir, BuildFailure, Built, Cargo, Doctests, Overlay};
use crate::config::Settings;
use crate::describe::unjudged;
use crate::error::{Error, Exit, Result};
use crate::harness::{Executables, Suite, Test, TestOutcome};
use crate::os::{Limits, Outcome};
use crate::report::{self, Report, by_id};

const TIME_LIMIT: Duration = Duration::from_secs(60);
const MEMORY_LIMIT: u64 = 4 << 30;

pub enum ReplayEvent<'a> {
    /// With the text of its file.
    Found(&'a report::Mutant, &'a str),
    DoesNotBuild(&'a BuildFailure),
    TestStarted(&'a Test),
    TestEnded(&'a TestOutcome),
    /// A test has failed with this output, and is about to run on the original.
    TryingTheOriginal(&'a Outcome),
}

pub enum Replayed {
    Unviable,
    Killed(Test),
    Runaway(Test),
    Survived { tests: usize },
}

struct Replay<'a> {
    cargo: &'a Cargo<'a>,
    directory: BuildDir,
    built: Built,
    doctests: Doctests,
    limits: Limits,
    tell: &'a dyn Fn(ReplayEvent),
}

pub fn replay(settings: &Settings, id: &str, events: Events, tell: &dyn Fn(ReplayEvent)) -> Result<Replayed> {
    let project = Project::read(settings, lock_work_dir(settings, events)?)?;
    let catalog = &project.source.catalog;
    let ids = catalog.mutants.iter_enumerated().map(|(at, mutant)| (&*mutant.stored_id, at));
    let found = by_id(ids, id, "the source as it is now")?;
    let (mutant, file) = (&catalog.mutants[found], &catalog.files[catalog.mutants[found].file]);
    tell(ReplayEvent::Found(&unjudged(catalog, found), &file.text));

    let (controls, pool) = (project.controls.clone()?, project.new_pool()?);
    let wall = settings.exec.timeout.unwrap_or(TIME_LIMIT);
    let mut replay = Replay {
        cargo: &project.cargo(&pool)?,
        directory: project.work.plain_dir("plain-0")?,
        built: Built::default(),
        doctests: Doctests::default(),
        limits: Limits { wall, memory: MEMORY_LIMIT, output: MEMORY_LIMIT, ..Limits::NONE },
        tell,
    };
    if let Some(failure) =
        replay.build(Overlay::from([(file.path.clone(), mutant.edit.apply_keeping_lines(&file.text))]))?
    {
        tell(ReplayEvent::DoesNotBuild(&failure));
        return replay.build_original().map(|()| Replayed::Unviable);
    }
    let mut tests = Suite::list(&settings.tests.runner, &controls, &replay.executables())?.tests;
    let last_run = Report::read(&settings.output).unwrap_or_default();
    let killer =
        last_run.mutants.iter().find(|last| last.id == mutant.stored_id).and_then(|last| last.killed_by.as_ref());
    tests.sort_by_key(|test| Some(&test.name) != killer);
    replay.run_all(tests)
}

impl Replay<'_> {
    fn run_all(&mut self, tests: Vec<Test>) -> Result<Replayed> {
        let count = tests.len();
        for test in tests {
            let (read, outcome) = self.run(&test)?;
            if read == TestOutcome::Passed {
                continue;
            }
            (self.tell)(ReplayEvent::TryingTheOriginal(&outcome));
            self.build_original()?;
            if self.run(&test)?.0 != TestOutcome::Passed {
                return Err(Error::new(Exit::BaselineFails, format!("{} fails without the diff too", test.name)));
            }
            return Ok(if matches!(read, TestOutcome::Failed(_)) {
                Replayed::Killed(test)
            } else {
                Replayed::Runaway(test)
            });
        }
        if count == 0 {
            return Err(Error::new(Exit::NothingJudged, "no test or control was executed"));
        }
        Ok(Replayed::Survived { tests: count })
    }

    fn build(&mut self, overlay: Overlay) -> Result<Option<BuildFailure>> {
        self.directory.show(overlay)?;
        match self.cargo.build(&self.directory, Limits::NONE)? {
            Ok(built) => self.built = built,
            Err(failure) => return Ok(Some(failure)),
        }
        self.directory.show_original()?;
        self.doctests = self.cargo.doctests(&self.directory, &self.built)?;
        self.directory.show_built_text()?;
        self.directory.start_guarding().map(|()| None)
    }

    fn build_original(&mut self) -> Result<()> {
        self.build(Overlay::new())?.map_or(Ok(()), |failure| Err(failure.of_the_original()))
    }

    fn executables(&self) -> Executables<'_> {
        Executables { cargo: self.cargo, directory: &self.directory, built: &self.built, doctests: &self.doctests }
    }

    fn run(&mut self, test: &Test) -> Result<(TestOutcome, Outcome)> {
        (self.tell)(ReplayEvent::TestStarted(test));
        let job =
            test.job(&self.executables()).ok_or_else(|| Error::own_fault(format!("{} was not built", test.name)))?;
        let outcome = self.cargo.pool.run(&job, self.limits)?;
        let read = test.read(&outcome);
        (self.tell)(ReplayEvent::TestEnded(&read));
        if self.directory.is_damaged() {
            self.directory.repair()?;
        }
        Ok((read, outcome))
    }
}
