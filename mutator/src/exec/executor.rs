//! All that it takes to run a test, in the switched build or in a plain one.

use anyhow::Context;

use super::guarded::GuardedDir;
use super::workers::Workers;
use crate::build::{BuildDir, Cargo, Doctests, OutsideFiles, Switched, WorkDir};
use crate::config::ExecOptions;
use crate::error::{Error, Result};
use crate::harness::{Executables, Test};
use crate::os::Job;

pub struct Executor<'a> {
    pub options: ExecOptions,
    pub switched: &'a Switched,
    pub switched_dir: GuardedDir<'a>,
    pub(super) cargo: &'a Cargo<'a>,
    pub(super) work: &'a WorkDir,
    pub workers: &'a Workers<'a>,
    pub(super) outside: &'a OutsideFiles,
}

impl<'a> Executor<'a> {
    pub fn new(
        options: ExecOptions,
        (switched, mut directory): (&'a Switched, BuildDir),
        cargo: &'a Cargo<'a>,
        work: &'a WorkDir,
        workers: &'a Workers<'a>,
        outside: &'a OutsideFiles,
    ) -> Result<Self> {
        directory.start_guarding()?;
        Ok(Self { options, switched, switched_dir: GuardedDir::new(directory, workers), cargo, work, workers, outside })
    }

    pub fn switched_job(&self, test: &Test) -> Result<Job> {
        self.job_among(test, &self.switched.doctests)
    }

    pub fn job_among(&self, test: &Test, doctests: &Doctests) -> Result<Job> {
        let built = &self.switched.built;
        let job = test.job(&Executables { cargo: self.cargo, directory: &self.switched_dir.lock(), built, doctests });
        job.ok_or_else(|| Error::own_fault(format!("{} was listed but not built", test.name)))
    }

    /// The doctests of the switched build, each in an executable of its own. `None` unless that is another build.
    pub fn doctests_apart(&self) -> Result<Option<Doctests>> {
        self.cargo.doctests_apart(&self.switched_dir.lock(), &self.switched.built)
    }
}

pub fn threads(count: usize) -> Result<rayon::ThreadPool> {
    Ok(rayon::ThreadPoolBuilder::new().num_threads(count).build().context("cannot start threads")?)
}
