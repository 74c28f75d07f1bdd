//! Starts one run of one trial, in a woven build or in a plain one.

use std::time::Duration;

use super::limits::{budget, in_place_of_steps, limits};
use super::sandboxed::Sandboxes;
use super::trial::Trial;
use crate::baseline::Measured;
use crate::build::BuildFailure;
use crate::error::{Error, Result};
use crate::exec::{Executor, Instructions, Isolation, Patience, PlainBuild, Request, Run};
use crate::harness::Test;
use crate::os::{Access, Ending, Job, Limit, Limits, Outcome};

/// A referee, which repeats a test under the user's own runner, gets this long to start, on top of the test's timeout.
const REFEREE_WALL: Duration = Duration::from_secs(60);
/// A run that takes this much longer than twice the baseline time may be too slow for the user's runner.
const SLOWER_BY: Duration = Duration::from_millis(100);

/// A build that is ready to run tests.
pub enum Bench<'a, 'b> {
    /// The build is woven, and the instructions say which mutant is on.
    Woven(&'a Executor<'a>, Instructions),
    /// The build holds one diff, or the original.
    Plain(&'a mut PlainBuild<'b>),
}

/// An event in a mutant's plain build.
pub enum PlainEvent<'a> {
    DoesNotBuild(&'a BuildFailure),
    Ran(&'a Test, &'a Outcome),
}

pub struct Starter<'a> {
    /// The original runs in this build.
    pub survey: &'a Executor<'a>,
    pub sandboxes: Sandboxes<'a>,
    pub on_plain_event: Option<&'a (dyn Fn(PlainEvent) + Sync)>,
}

impl Starter<'_> {
    /// Runs the trial once in its sandbox. Returns `None` if the build has no such test.
    pub fn run(
        &self,
        bench: &mut Bench,
        trial: &Trial,
        isolation: Isolation,
        patience: Patience,
    ) -> Result<Option<Run>> {
        let mut run = || {
            let mut original = Bench::Woven(self.survey, Instructions::default());
            self.sandboxes.run(
                trial,
                &mut |access| self.start(bench, trial, access, isolation, patience),
                &mut |access| self.start(&mut original, trial, access, Isolation::Full, Patience::Full),
            )
        };
        // A test that fails to start is retried once, because the machine may briefly be short of processes or memory.
        let has_not_started = |run: &Run| matches!(run.outcome.ending, Ending::NotStarted(_));
        let run = match run()? {
            Some(first) if has_not_started(&first) => run()?,
            first => first,
        };
        match (&run, bench) {
            (Some(run), _) if has_not_started(run) => {
                return Err(Error::own_fault(format!("{} {}", trial.measured.test.name, run.outcome.ending)));
            }
            (Some(run), Bench::Plain(_)) => self.tell(PlainEvent::Ran(&trial.measured.test, &run.outcome)),
            _ => {}
        }
        Ok(run)
    }

    pub fn tell(&self, event: PlainEvent) {
        if let Some(on_event) = self.on_plain_event {
            on_event(event);
        }
    }

    /// Runs the trial with this access. If the test passes but is slow or leaves orphan processes, and the user's
    /// runner has its own rules for that, the test runs again under that runner, which decides.
    fn start(
        &self,
        bench: &mut Bench,
        trial: &Trial,
        access: &Access,
        isolation: Isolation,
        patience: Patience,
    ) -> Result<Option<Run>> {
        let measured @ Measured { test, wall, .. } = &*trial.measured;
        let is_a_plain_suspect = trial.is_suspect && matches!(bench, Bench::Plain(_));
        let timeout = self.survey.options.timeout.or(is_a_plain_suspect.then(|| in_place_of_steps(measured)));
        let limits = limits(measured, timeout, patience);
        // With one job the user may mean that nothing can run side by side.
        let isolation = if self.survey.options.jobs == 1 { Isolation::Full } else { isolation };
        let run = self.start_test(bench, (trial, test), (limits, patience), access, isolation)?;
        let is_suspect = |run: &Run| run.outcome.left_strays || run.outcome.wall > *wall * 2 + SLOWER_BY;
        let referee =
            run.as_ref().filter(|run| is_suspect(run) && test.passes(&run.outcome)).and_then(|_| test.referee());
        let Some(referee) = referee else { return Ok(run) };
        let limits = Limits { wall: REFEREE_WALL + limits.wall, ..Limits::NONE };
        let judged = self.start_test(bench, (trial, &referee), (limits, patience), access, Isolation::Full)?;
        Ok(judged.filter(|judged| !referee.passes(&judged.outcome)).or(run))
    }

    fn start_test(
        &self,
        bench: &mut Bench,
        (Trial { tests, measured, is_suspect }, test): (&Trial, &Test),
        (limits, patience): (Limits, Patience),
        access: &Access,
        isolation: Isolation,
    ) -> Result<Option<Run>> {
        let (executor, instructions) = match bench {
            Bench::Woven(executor, instructions) => (executor, instructions),
            Bench::Plain(plain) if test.builds_for_itself() || measured.job.is_none() && test.runs_code() => {
                return plain.run_building(tests[0], test, (limits, access), isolation);
            }
            Bench::Plain(plain) => return plain.run(Some(tests[0]), test, (limits, access), isolation),
        };
        // The baseline's job is reused where possible, because it may differ from a new job: a doctest can have been
        // given an executable of its own.
        let is_as_measured =
            tests.len() == 1 && std::ptr::eq(test, &measured.test) && std::ptr::eq(*executor, self.survey);
        let job =
            measured.job.as_ref().and_then(|job| if is_as_measured { Some(job.clone()) } else { executor.job(test) });
        let Some(job) = &job else { return Ok(None) };
        let instructions =
            &Instructions { budget: budget(measured, executor.options.timeout, patience), ..instructions.clone() };
        let request = Request { test: Some(tests[0]), job, limits, instructions, access };
        if *is_suspect {
            let run =
                executor.switched_dir.run(Request { job: &with_huge_pages(job.clone()), ..request }, isolation)?;
            // Huge pages make a sparse table take more memory, so only a run without them can exceed that limit.
            if run.outcome.ending != Ending::Stopped(Limit::Memory) {
                return Ok(Some(run));
            }
        }
        executor.switched_dir.run(request, isolation).map(Some)
    }
}

/// Asks glibc's allocator for huge pages, unless the user has tuned it. A runaway that fills a vector otherwise spends
/// most of its time in page faults.
fn with_huge_pages(job: Job) -> Job {
    const TUNABLES: &str = "GLIBC_TUNABLES";
    let is_tuned = job.env.contains_key(TUNABLES) || std::env::var_os(TUNABLES).is_some();
    if is_tuned { job } else { job.env(TUNABLES, "glibc.malloc.hugetlb=1") }
}
