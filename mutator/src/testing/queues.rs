//! Spreads the mutants that await a build over threads, until each has a result that stands.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use rayon::prelude::*;

use super::runner::{MutantRunner, Switch};
use super::sequence::Wait;
use super::stop::StopCondition;
use crate::baseline::Reliability;
use crate::error::Result;
use crate::exec::{Instructions, PlainBuild, threads};
use crate::ids::MutantId;
use crate::results::{Build, MutantResult};

/// How many mutants may be waiting out their time limit beside those that run.
const MOST_BLOCKED: usize = 30;

struct Queue<'a> {
    runner: &'a MutantRunner<'a>,
    stop: &'a StopCondition,
    tick: &'a (dyn Fn() + Sync),
}

/// A kill is tried again if its killer turns out less reliable meanwhile, or fails afterwards with no mutant on.
/// `tick` is called after each mutant.
pub fn test_awaiting(
    runner: &MutantRunner,
    build: Build,
    stop: &StopCondition,
    tick: &(dyn Fn() + Sync),
) -> Result<()> {
    let queue = Queue { runner, stop, tick };
    loop {
        vouch_for_kills(runner)?;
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

/// Something other than a mutant may have broken a test in mid-run. One pass of the original vouches for all its kills.
fn vouch_for_kills(runner @ MutantRunner { health, results, baseline, .. }: &MutantRunner) -> Result<()> {
    let mut killers = results.killers();
    // A test that is not steady is run with no mutant on after each kill.
    killers.retain(|&test| health.of(test).reliability == Reliability::Steady && !health.of(test).is_vouched_for);
    killers.into_par_iter().try_for_each(|test| {
        let run = runner.rerun(test, &Instructions::default())?;
        health.lock(test).is_vouched_for = true;
        let has_failed = run.is_some_and(|run| !baseline.tests[test].test.passes(&run.outcome));
        if has_failed { health.demote(test, Reliability::Exclusive, results) } else { Ok(()) }
    })?;
    results.requeue_doubtful(|test| health.of(test).reliability);
    Ok(())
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
