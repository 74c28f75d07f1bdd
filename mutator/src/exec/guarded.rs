//! A build directory in use: runs jobs in it so that none meets another's damage.

use std::sync::{Mutex, MutexGuard, PoisonError};

use camino::Utf8PathBuf;

use super::scheduler::Isolation;
use super::workers::{Request, Run, Workers};
use crate::build::BuildDir;
use crate::error::Result;
use crate::os::Encounters;

pub struct GuardedDir<'a> {
    folder: Utf8PathBuf,
    directory: Mutex<BuildDir>,
    workers: &'a Workers<'a>,
}

impl<'a> GuardedDir<'a> {
    pub fn new(directory: BuildDir, workers: &'a Workers<'a>) -> Self {
        Self { folder: directory.folder.clone(), directory: Mutex::new(directory), workers }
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
                break permit;
            }
            drop(permit);
            let _permit = scheduler.wait_to_run_alone();
            self.repair()?;
        };
        // A job that has blocked needs no core, so it waits out its time while others run.
        let runs = self.workers.run(request, &self.folder, &mut || permit.free_cores())?;
        Ok((!self.lock().is_damaged()).then_some(runs))
    }

    /// Also says whether the job changed the copy.
    pub fn run_alone(&self, request: Request) -> Result<(Run, bool)> {
        let _permit = self.workers.scheduler.wait_to_run_alone();
        self.repair()?;
        let [run] = self.workers.run(request, &self.folder, &mut || {})?;
        Ok((run, self.repair()?))
    }

    /// Replaces each link through which a job has tried to write by a copy. Says whether there was any.
    pub fn copy_in(&self, encounters: &Encounters) -> Result<bool> {
        let _permit = self.workers.scheduler.wait_to_run_alone();
        self.repair()?;
        let mut directory = self.lock();
        let has_copied = directory.copy_in(encounters)?;
        if has_copied { directory.start_guarding().map(|()| true) } else { Ok(false) }
    }

    fn repair(&self) -> Result<bool> {
        let mut directory = self.lock();
        if !directory.is_damaged() {
            return Ok(false);
        }
        directory.repair().map(|()| true)
    }
}
