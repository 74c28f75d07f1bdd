//! Spreads the mutants that await a build over threads, until each has a result that stands.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use rayon::prelude::*;

use super::runner::{MutantRunner, Switch};
use super::sequence::Wait;
use super::stop::StopCondition;
use crate::error::Result;
use crate::exec::{PlainBuild, threads};
use crate::ids::MutantId;
use crate::results::{Build, MutantResult};

/// How many mutants may be waiting out their time limit beside those that run.
const MOST_BLOCKED: usize = 30;

struct Queue<'a> {
    runner: &'a MutantRunner<'a>,
    stop: &'a StopCondition,
    tick: &'a (dyn Fn() + Sync),
}

/// A kill is tried again if its killer turns out less reliable meanwhile. `tick` is called after each mutant.
pub fn test_awaiting(
    runner: &MutantRunner,
    build: Build,
    stop: &StopCondition,
    tick: &(dyn Fn() + Sync),
) -> Result<()> {
    let queue = Queue { runner, stop, tick };
    loop {
        let mutants = runner.results.awaiting(build);
        if mutants.is_empty() || stop.is_met() {
            return Ok(());
        }
        let tested = match build {
            Build::Switched => queue.switch_each(&mutants),
            Build::Plain => queue.build_each(&mutants),
        };
        runner.results.requeue_doubtful(|test| runner.health.of(test).reliability);
        tested?;
    }
}

impl Queue<'_> {
    fn switch_each(&self, mutants: &[MutantId]) -> Result<()> {
        let jobs = self.runner.executor.options.jobs;
        let first = threads(if jobs == 1 { 1 } else { jobs + MOST_BLOCKED })?;
        // One at a time, since a few runaways in one thread's share would leave the others idle.
        let blocked = mutants.par_iter().with_max_len(1).filter_map(|&mutant| self.switch(mutant, None).transpose());
        let blocked = first.install(|| blocked.collect::<Result<Vec<_>>>())?;
        let again = threads(blocked.len().clamp(1, MOST_BLOCKED))?;
        let test = |(mutant, wait)| self.switch(mutant, Some(wait)).map(drop);
        again.install(|| blocked.into_par_iter().with_max_len(1).try_for_each(test))
    }

    /// Gives the mutant back if it is set aside.
    fn switch(&self, mutant: MutantId, wait: Option<Wait>) -> Result<Option<(MutantId, Wait)>> {
        if self.stop.is_met() {
            return Ok(None);
        }
        match self.runner.test_switched(mutant, wait)? {
            Switch::Gave(result) => self.record(mutant, result, Build::Switched)?,
            Switch::IsNotTheDiff => self.runner.results.queue_for_plain_build(mutant),
            Switch::Blocked(wait) => return Ok(Some((mutant, wait))),
        }
        Ok(None)
    }

    fn build_each(&self, mutants: &[MutantId]) -> Result<()> {
        // A build keeps about two cores busy, and each directory starts with a full build of its own.
        let jobs = self.runner.executor.options.jobs;
        let directories = jobs.div_ceil(2).max(jobs.min(2)).min(mutants.len().div_ceil(4));
        let next = AtomicUsize::new(0);
        (0..directories).into_par_iter().try_for_each(|number| {
            let mut plain = PlainBuild::open(self.runner.executor, number)?;
            while let Some(&mutant) = mutants.get(next.fetch_add(1, SeqCst)).filter(|_| !self.stop.is_met()) {
                self.record(mutant, self.runner.test_plain(mutant, &mut plain)?, Build::Plain)?;
            }
            Ok(())
        })
    }

    fn record(&self, mutant: MutantId, result: MutantResult, build: Build) -> Result<()> {
        let results = self.runner.results;
        if !results.is_final(mutant, build) || self.stop.admits(mutant, &result) {
            results.record(mutant, result, build)?;
        }
        (self.tick)();
        Ok(())
    }
}
