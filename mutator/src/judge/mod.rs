//! Step 7: runs each mutant against the judges that reach it, likeliest and cheapest killer first.

mod ranking;
mod real;
mod stage;
mod trial;
mod turns;

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use rayon::prelude::*;

pub use real::Real;
pub use stage::Stage;
pub use trial::{Court, Finding, Passes};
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

/// What has been found so far, by mutant. It outlives an interrupt.
pub struct Findings(Vec<Mutex<Option<Finding>>>);

impl Findings {
    pub fn new(mutants: usize) -> Self {
        Self((0..mutants).map(|_| Mutex::default()).collect())
    }

    pub fn get(&self, mutant: usize) -> Option<Finding> {
        self.0[mutant].lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub fn set(&self, mutant: usize, finding: Option<Finding>) {
        *self.0[mutant].lock().unwrap_or_else(PoisonError::into_inner) = finding;
    }
}

impl Court<'_> {
    /// Mutants that can be switched on. A survivor is left without a finding if some judge needs a real build.
    pub fn judge_switched(&self, mutants: &[usize], findings: &Findings, tick: &(dyn Fn() + Sync)) -> Result<()> {
        let threads = self.arena.threads(self.arena.jobs + if self.arena.jobs > 1 { MOST_BLOCKED } else { 0 })?;
        self.until_settled(mutants, findings, |mutants| {
            // One at a time, since a few runaways in one thread's share would leave the others idle.
            threads.install(|| {
                mutants.par_iter().with_max_len(1).try_for_each(|&mutant| {
                    findings.set(mutant, Some(self.try_switched(mutant)?));
                    tick();
                    Ok(())
                })
            })
        })
    }

    /// Builds each mutant's diff. With `every_judge`, reach only orders the judges and leaves none out.
    pub fn judge_rebuilt(
        &self,
        mutants: &[usize],
        every_judge: bool,
        findings: &Findings,
        tick: &(dyn Fn() + Sync),
    ) -> Result<()> {
        // A build keeps about two cores busy, and each lane starts with a full build of its own.
        let lanes = self.arena.jobs.div_ceil(2).max(self.arena.jobs.min(2)).min(mutants.len().div_ceil(4));
        let earlier: Vec<_> = (0..findings.0.len()).map(|mutant| findings.get(mutant)).collect();
        mutants.iter().for_each(|&mutant| findings.set(mutant, None));
        self.until_settled(mutants, findings, |mutants| {
            let next = AtomicUsize::new(0);
            (0..lanes).into_par_iter().try_for_each(|lane| {
                let mut real = Real::open(self.arena, lane)?;
                while let Some(&mutant) = mutants.get(next.fetch_add(1, SeqCst)) {
                    findings
                        .set(mutant, Some(self.try_rebuilt(mutant, &mut real, every_judge, earlier[mutant].clone())?));
                    tick();
                }
                Ok(())
            })
        })
    }

    /// A kill is judged again if its killer has lost trust since.
    fn until_settled(
        &self,
        mutants: &[usize],
        findings: &Findings,
        judge: impl Fn(&[usize]) -> Result<()>,
    ) -> Result<()> {
        let mut open = mutants.to_vec();
        while !open.is_empty() {
            let judged = judge(&open);
            open = mutants
                .iter()
                .copied()
                .filter(|&mutant| findings.get(mutant).is_some_and(|found| self.is_in_doubt(&found)))
                .collect();
            open.iter().for_each(|&mutant| findings.set(mutant, None));
            judged?;
        }
        Ok(())
    }
}
