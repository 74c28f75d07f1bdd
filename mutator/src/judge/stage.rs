//! A lane in use: runs jobs in it so that none meets another's damage.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::turns::{Company, Turns};
use crate::build::Lane;
use crate::error::Result;
use crate::sandbox::{Ending, Job, Limit, Limits, Order, Pool, Run};

pub struct Stage<'a> {
    lane: Mutex<Lane>,
    repairs: AtomicUsize,
    pool: &'a Pool,
    turns: &'a Turns,
}

impl<'a> Stage<'a> {
    pub fn new(lane: Lane, pool: &'a Pool, turns: &'a Turns) -> Self {
        Self { lane: Mutex::new(lane), repairs: 0.into(), pool, turns }
    }

    pub fn lane(&self) -> MutexGuard<'_, Lane> {
        self.lane.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A job that met damage beside others is run again alone.
    pub fn run(&self, job: &Job, limits: Limits, order: &Order, company: Company) -> Result<Run> {
        if company != Company::Nobody
            && let Some([run]) = self.run_in_company(job, limits, order, company)?
        {
            return Ok(run);
        }
        Ok(self.run_alone(job, limits, order)?.0)
    }

    /// `None` if the copy changed meanwhile.
    pub fn run_in_company<const N: usize>(
        &self,
        job: &Job,
        limits: Limits,
        order: &Order,
        company: Company,
    ) -> Result<Option<[Run; N]>> {
        let mut turn = loop {
            let turn = self.turns.take(company, N);
            if !self.lane().is_damaged() {
                break Some(turn);
            }
            drop(turn);
            let _turn = self.turns.take(Company::Nobody, 1);
            self.repair()?;
        };
        let repairs = self.repairs.load(SeqCst);
        // A job that has blocked needs no core, so it waits out its time while others run.
        let runs = self.pool.run_together(job, limits, order, &mut || turn = None)?;
        let is_whole = !self.lane().is_damaged() && self.repairs.load(SeqCst) == repairs;
        let has_blocked = turn.is_none() && runs.iter().all(|run| run.outcome.ending == Ending::Stopped(Limit::Time));
        Ok((is_whole || has_blocked).then_some(runs))
    }

    /// Also says whether the job changed the copy.
    pub fn run_alone(&self, job: &Job, limits: Limits, order: &Order) -> Result<(Run, bool)> {
        let _turn = self.turns.take(Company::Nobody, 1);
        self.repair()?;
        let run = self.pool.run(job, limits, order)?;
        Ok((run, self.repair()?))
    }

    fn repair(&self) -> Result<bool> {
        let mut lane = self.lane();
        if !lane.is_damaged() {
            return Ok(false);
        }
        self.repairs.fetch_add(1, SeqCst);
        lane.repair().map(|()| true)
    }
}
