//! A lane in use: runs jobs in it so that none meets another's damage, and some meet no other job at all.

use std::sync::{Mutex, MutexGuard, PoisonError, RwLock};

use crate::build::Lane;
use crate::error::Result;
use crate::sandbox::{Job, Limits, Order, Pool, Run};

/// Shared by all lanes, since a port or a path outside the copy is too.
#[derive(Default)]
pub struct Turns(RwLock<()>);

pub struct Stage<'a> {
    lane: Mutex<Lane>,
    pool: &'a Pool,
    turns: &'a Turns,
}

impl<'a> Stage<'a> {
    pub fn new(lane: Lane, pool: &'a Pool, turns: &'a Turns) -> Self {
        Self { lane: Mutex::new(lane), pool, turns }
    }

    pub fn lane(&self) -> MutexGuard<'_, Lane> {
        self.lane.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Beside other jobs if that leaves the copy whole, and else again alone.
    pub fn run(&self, job: &Job, limits: Limits, order: &Order) -> Result<Run> {
        match self.run_in_company(job, limits, order)? {
            Some([run]) => Ok(run),
            None => Ok(self.run_alone(job, limits, order)?.0),
        }
    }

    /// `None` if the copy changed meanwhile. Damage stays until no job runs, so each job that met it learns of it.
    pub fn run_in_company<const N: usize>(&self, job: &Job, limits: Limits, order: &Order) -> Result<Option<[Run; N]>> {
        let _turn = loop {
            let turn = self.turns.0.read().unwrap_or_else(PoisonError::into_inner);
            if !self.lane().is_damaged() {
                break turn;
            }
            drop(turn);
            let _turn = self.turns.0.write().unwrap_or_else(PoisonError::into_inner);
            self.repair()?;
        };
        let runs = self.pool.run_together(job, limits, order)?;
        Ok((!self.lane().is_damaged()).then_some(runs))
    }

    /// Also says whether the job changed the copy.
    pub fn run_alone(&self, job: &Job, limits: Limits, order: &Order) -> Result<(Run, bool)> {
        let _turn = self.turns.0.write().unwrap_or_else(PoisonError::into_inner);
        self.repair()?;
        let run = self.pool.run(job, limits, order)?;
        Ok((run, self.repair()?))
    }

    fn repair(&self) -> Result<bool> {
        let mut lane = self.lane();
        if lane.is_damaged() { lane.repair().map(|()| true) } else { Ok(false) }
    }
}
