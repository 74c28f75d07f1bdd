//! A build directory in use: runs jobs in it so that none meets another's damage.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::scheduler::Isolation;
use super::workers::{Request, Run, Workers};
use crate::build::BuildDir;
use crate::error::Result;
use crate::os::{Ending, Limit};

pub struct GuardedDir<'a> {
    directory: Mutex<BuildDir>,
    repairs: AtomicUsize,
    workers: &'a Workers<'a>,
}

impl<'a> GuardedDir<'a> {
    pub fn new(directory: BuildDir, workers: &'a Workers<'a>) -> Self {
        Self { directory: Mutex::new(directory), repairs: 0.into(), workers }
    }

    pub fn lock(&self) -> MutexGuard<'_, BuildDir> {
        self.directory.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A job that met damage beside others is run again alone.
    pub fn run(&self, request: Request, isolation: Isolation) -> Result<Run> {
        if isolation != Isolation::Full
            && let Some([run]) = self.run_beside_others(request, isolation)?
        {
            return Ok(run);
        }
        Ok(self.run_alone(request)?.0)
    }

    /// `None` if the copy changed meanwhile.
    pub fn run_beside_others<const N: usize>(
        &self,
        request: Request,
        isolation: Isolation,
    ) -> Result<Option<[Run; N]>> {
        let scheduler = &self.workers.scheduler;
        let mut permit = loop {
            let permit = scheduler.wait(request.test, isolation, N);
            if !self.lock().is_damaged() {
                break Some(permit);
            }
            drop(permit);
            let _permit = scheduler.wait_to_run_alone();
            self.repair()?;
        };
        let repairs = self.repairs.load(SeqCst);
        // A job that has blocked needs no core, so it waits out its time while others run.
        let runs = self.workers.run(request, &mut || permit = None)?;
        let is_whole = !self.lock().is_damaged() && self.repairs.load(SeqCst) == repairs;
        let has_blocked = permit.is_none() && runs.iter().all(|run| run.outcome.ending == Ending::Stopped(Limit::Time));
        Ok((is_whole || has_blocked).then_some(runs))
    }

    /// Also says whether the job changed the copy.
    pub fn run_alone(&self, request: Request) -> Result<(Run, bool)> {
        let _permit = self.workers.scheduler.wait_to_run_alone();
        self.repair()?;
        let [run] = self.workers.run(request, &mut || {})?;
        Ok((run, self.repair()?))
    }

    fn repair(&self) -> Result<bool> {
        let mut directory = self.lock();
        if !directory.is_damaged() {
            return Ok(false);
        }
        self.repairs.fetch_add(1, SeqCst);
        directory.repair().map(|()| true)
    }
}
