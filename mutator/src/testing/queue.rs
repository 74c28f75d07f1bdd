//! The one queue of jobs that feeds the workers. A job tests one mutant, or vouches for earlier kills.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

use super::bench::Bench;
use super::runner::MutantRunner;
use super::stop::StopCondition;
use crate::error::Result;
use crate::exec::{Executor, Instructions, PlainBuild, Version, threads};
use crate::ids::MutantId;
use crate::results::{Build, Stage};

/// Up to this many blocked mutants may wait for their timeout, in addition to the mutants that are running.
const MOST_BLOCKED: usize = 30;
/// If a full build takes less than this, a further build directory pays even for one mutant.
const QUICK_BUILD: Duration = Duration::from_secs(5);

/// The build in which mutants are tested.
#[derive(Clone, Copy)]
pub enum Place<'a> {
    Survey,
    /// This build holds the real text of the mutants.
    Exact(&'a Executor<'a>),
    OwnBuilds,
}

pub struct Queue<'a, 'b> {
    pub runner: &'a MutantRunner<'b>,
    pub stop: &'a StopCondition,
    /// No further mutant is started after this time, so that those which have passed can go on to their next build.
    pub pause: Option<Instant>,
    /// This callback is called after each mutant.
    pub tick: &'a (dyn Fn() + Sync),
}

impl Queue<'_, '_> {
    /// Tests these mutants in `place`. Each ends up decided or queued again, unless the run is stopped first.
    pub fn work_through(&self, mutants: &[MutantId], place: Place) -> Result<()> {
        let MutantRunner { survey, results, .. } = self.runner;
        let jobs = survey.options.jobs;
        let count = match place {
            // A build keeps about two cores busy, and each directory starts with a full build of its own.
            Place::OwnBuilds => {
                let in_each = if survey.switched.time_to_compile(jobs) < QUICK_BUILD { 1 } else { 4 };
                jobs.div_ceil(2).max(jobs.min(2)).min(mutants.len().div_ceil(in_each))
            }
            // With a single job, nothing runs beside a blocked mutant.
            _ => mutants.len().min(if jobs == 1 { 1 } else { jobs + MOST_BLOCKED }),
        };
        let (next, is_closed) = (AtomicUsize::new(0), AtomicBool::new(false));
        let is_open =
            || !is_closed.load(SeqCst) && !self.stop.is_due() && self.pause.is_none_or(|it| Instant::now() < it);
        let take = || mutants.get(next.fetch_add(1, SeqCst)).filter(|_| is_open());
        let work = |number: usize| {
            let mut plain = matches!(place, Place::OwnBuilds).then(|| PlainBuild::open(survey, number)).transpose()?;
            while let Some(&mutant) = take() {
                self.test(mutant, place, plain.as_mut())?;
                is_closed.fetch_or(self.may_end_the_run(mutant), SeqCst);
                (self.tick)();
                self.vouch(place, plain.as_mut(), false)?;
            }
            self.vouch(place, plain.as_mut(), true)
        };
        let work_or_close = |number| work(number).inspect_err(|_| is_closed.store(true, SeqCst));
        let worked =
            if count == 0 { Vec::new() } else { threads(count)?.broadcast(|thread| work_or_close(thread.index())) };
        results.retract_doubtful(|test| self.runner.health().of(test).reliability)?;
        worked.into_iter().collect()
    }

    fn test(&self, mutant: MutantId, place: Place, plain: Option<&mut PlainBuild>) -> Result<()> {
        match (place, plain) {
            (_, Some(plain)) => self.runner.test_own_build(mutant, plain),
            (Place::Exact(exact), _) => self.runner.test_real_text(mutant, exact),
            _ => self.runner.test_in_the_survey(mutant),
        }
    }

    /// Under `--fail-fast`, a mutant that has passed its tests goes on to its next step before any other is started.
    fn may_end_the_run(&self, mutant: MutantId) -> bool {
        self.stop.stops_at(mutant)
            && match self.runner.results.state(mutant) {
                state if state.survival().is_some() => true,
                state => {
                    matches!(state.stage, Stage::Queued(Build::Exact | Build::Own, so_far) if so_far.suspects.is_empty())
                }
            }
    }

    fn vouch(&self, place: Place, mut plain: Option<&mut PlainBuild>, is_the_end: bool) -> Result<()> {
        while let Some((witness, mutants)) = self.runner.ledger.take(is_the_end) {
            let version = witness.copy.map_or(Version::Original, |_| Version::UnchangedCopy);
            let instructions = Instructions { site: witness.copy, version, ..Instructions::default() };
            let mut bench = match (place, &mut plain) {
                (_, Some(plain)) if self.runner.baseline.tests[witness.killer.test].job.is_none() => {
                    plain.build_original().map(|()| Bench::Plain(plain))?
                }
                (Place::Exact(exact), _) if witness.build == Build::Exact => Bench::Woven(exact, instructions),
                _ => Bench::Woven(self.runner.survey, instructions),
            };
            self.runner.vouch(&witness, &mutants, &mut bench)?;
        }
        Ok(())
    }
}
