//! Step 7: runs each mutant against the judges that reach it, likeliest and cheapest killer first.

mod findings;
mod halt;
mod hearing;
mod ranking;
mod real;
mod stage;
#[cfg(test)]
mod tests;
mod trial;
mod turns;

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use rayon::prelude::*;

pub use findings::{Build, Findings, Resumed};
pub use halt::Halt;
pub use hearing::{Finding, Panel, Passes};
pub use real::Real;
pub use stage::Stage;
pub use trial::{Court, Terms};
pub use turns::{Company, Turns};

use crate::build::{Request, Switched, Workshop};
use crate::error::{Doing, Error, Result};
use crate::mutate::Catalog;
use crate::sandbox::{Job, Limits, Pool};
use crate::suite::{Executables, Judge};

/// How many mutants may be waiting out their time limit beside those that run.
const MOST_BLOCKED: usize = 30;

/// All that it takes to run a judge.
pub struct Arena<'a> {
    pub catalog: &'a Catalog,
    pub switched: &'a Switched,
    pub stage: Stage<'a>,
    pub request: &'a Request,
    pub test_args: &'a [String],
    pub workshop: &'a Workshop,
    pub pool: &'a Pool,
    pub turns: &'a Turns,
    pub jobs: usize,
    /// The user's own limit for one run of one judge.
    pub timeout: Option<Duration>,
}

impl Arena<'_> {
    pub fn switched_job(&self, judge: &Judge) -> Result<Job> {
        let Switched { built, doctests, .. } = self.switched;
        let job = judge.job(&Executables {
            request: self.request,
            lane: &self.stage.lane(),
            built,
            doctests: &doctests.runnable,
        });
        job.ok_or_else(|| Error::own_fault(format!("{} was listed but not built", judge.name)))
    }

    pub fn threads(&self, count: usize) -> Result<rayon::ThreadPool> {
        rayon::ThreadPoolBuilder::new().num_threads(count).build().doing("start threads")
    }

    pub fn baseline_limits(&self) -> Limits {
        // Any limit on memory has the job looked at, which tells its size and finds a deadlock.
        Limits { wall: self.timeout.unwrap_or(Duration::MAX), memory: u64::MAX / 2, ..Limits::NONE }
    }
}

impl Court<'_> {
    /// Mutants that can be switched on, and have no finding yet.
    pub fn judge_switched(&self, mutants: &[usize], tick: &(dyn Fn() + Sync)) -> Result<()> {
        let threads = self.arena.threads(self.arena.jobs + if self.arena.jobs > 1 { MOST_BLOCKED } else { 0 })?;
        let judge = |&mutant: &usize| {
            if !self.terms.halt.is_called() {
                self.record(mutant, self.try_switched(mutant)?, Build::Switched)?;
                tick();
            }
            Ok(())
        };
        // One at a time, since a few runaways in one thread's share would leave the others idle.
        self.until_settled(mutants, Build::Switched, |mutants| {
            threads.install(|| mutants.par_iter().with_max_len(1).try_for_each(judge))
        })
    }

    /// Builds each mutant's diff. With `every_judge`, reach only orders the judges and leaves none out.
    pub fn judge_rebuilt(&self, mutants: &[usize], every_judge: bool, tick: &(dyn Fn() + Sync)) -> Result<()> {
        self.until_settled(mutants, Build::Real, |mutants| {
            // A build keeps about two cores busy, and each lane starts with a full build of its own.
            let lanes = self.arena.jobs.div_ceil(2).max(self.arena.jobs.min(2)).min(mutants.len().div_ceil(4));
            let next = AtomicUsize::new(0);
            (0..lanes).into_par_iter().try_for_each(|lane| {
                let mut real = Real::open(self.arena, lane)?;
                while let Some(&mutant) =
                    mutants.get(next.fetch_add(1, SeqCst)).filter(|_| !self.terms.halt.is_called())
                {
                    let finding = self.try_rebuilt(mutant, &mut real, every_judge, self.terms.findings.get(mutant))?;
                    self.record(mutant, finding, Build::Real)?;
                    tick();
                }
                Ok(())
            })
        })
    }

    fn record(&self, mutant: usize, finding: Finding, build: Build) -> Result<()> {
        let is_final = build == Build::Real || !self.baseline.needs_real_builds();
        if is_final && !self.terms.halt.admits(mutant, &finding) {
            return Ok(());
        }
        self.terms.findings.set(mutant, finding, build)
    }

    /// A kill is judged again if its killer has lost trust since.
    fn until_settled(&self, mutants: &[usize], build: Build, judge: impl Fn(&[usize]) -> Result<()>) -> Result<()> {
        let findings = self.terms.findings;
        loop {
            let open: Vec<_> =
                mutants.iter().copied().filter(|&mutant| findings.build_of(mutant) < Some(build)).collect();
            if open.is_empty() || self.terms.halt.is_called() {
                return Ok(());
            }
            let judged = judge(&open);
            let is_in_doubt = |finding: Finding| finding.is_in_doubt(|judge| self.panel.trust(judge));
            let doubted = mutants.iter().filter(|&&mutant| findings.get(mutant).is_some_and(is_in_doubt));
            doubted.for_each(|&mutant| findings.clear(mutant));
            judged?;
        }
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
