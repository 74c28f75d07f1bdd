//! A build directory that holds a plain build: the original, or one edit of it.

use std::time::{Duration, Instant};

use super::channel::{Instructions, Trace};
use super::executor::Executor;
use super::guarded::GuardedDir;
use super::scheduler::Isolation;
use super::workers::{Request, Run};
use crate::build::{BuildFailure, Built, Doctests, Overlay};
use crate::error::Result;
use crate::harness::{Executables, Kind, Test};
use crate::ids::TestId;
use crate::os::{Ending, Limit, Limits, Outcome};
use crate::source::{Edit, SourceFile};
use crate::weave::Rejection;

/// An edit may make a macro or a constant loop inside the compiler.
const BUILD_FLOOR: Duration = Duration::from_secs(20);
const BUILD_FACTOR: u32 = 5;
const BUILD_MEMORY: u64 = 16 << 30;

pub struct PlainBuild<'a> {
    executor: &'a Executor<'a>,
    directory: GuardedDir<'a>,
    built: Built,
    /// Built when the first of them is wanted.
    doctests: Option<Doctests>,
    longest_build: Duration,
}

#[derive(PartialEq)]
pub enum BuildOutcome {
    Built,
    Rejected(Rejection),
    Stopped(Limit),
}

impl<'a> PlainBuild<'a> {
    /// Each that is in use at the same time needs another number.
    pub fn open(executor: &'a Executor<'a>, number: usize) -> Result<Self> {
        let directory = GuardedDir::new(executor.work.plain_dir(&format!("plain-{number}"))?, executor.workers);
        let longest_build = executor.switched.longest_build;
        Ok(Self { executor, directory, built: Built::default(), doctests: None, longest_build })
    }

    pub fn build_original(&mut self) -> Result<()> {
        self.build_overlay(Overlay::new(), Limits::NONE)?.map_or(Ok(()), |failure| Err(failure.of_the_original()))
    }

    pub fn build_edit(&mut self, file: &SourceFile, edit: &Edit) -> Result<BuildOutcome> {
        let overlay = Overlay::from([(file.path.clone(), edit.apply_keeping_lines(&file.text))]);
        let allowed = self.longest_build;
        let Some(failure) = self.build_overlay(overlay, self.build_limits())? else { return Ok(BuildOutcome::Built) };
        if !failure.points_at_the_workspace() {
            // The original must show that the edit is the cause.
            self.build_original()?;
            if failure.limit == Some(Limit::Time) && self.longest_build > allowed * 2 {
                return self.build_edit(file, edit);
            }
        }
        Ok(failure.limit.map_or_else(|| BuildOutcome::Rejected(failure.rejection()), BuildOutcome::Stopped))
    }

    /// `None` if this build has no such test.
    pub fn run(
        &mut self,
        id: Option<TestId>,
        test: &Test,
        limits: Limits,
        isolation: Isolation,
    ) -> Result<Option<Run>> {
        if test.kind() == Kind::Doctest {
            self.doctests()?;
        }
        let none = Doctests::default();
        let (cargo, doctests) = (self.executor.cargo, self.doctests.as_ref().unwrap_or(&none));
        let job = test.job(&Executables { cargo, directory: &self.directory.lock(), built: &self.built, doctests });
        let Some(job) = job else {
            // `cargo test` would fail on a doctest that the edit keeps from compiling.
            let failed = |errors: &str| Outcome { stderr: errors.to_owned(), ..Outcome::of(Ending::Exit(1)) };
            return Ok(doctests
                .errors_of(&test.name)
                .map(|errors| Run { outcome: failed(errors), trace: Trace::default() }));
        };
        let request = Request { test: id, job: &job, limits, instructions: &Instructions::default() };
        self.directory.run(request, isolation).map(Some)
    }

    /// For a test that calls Cargo. It must find the edit in the source, and may have to build it first.
    pub fn run_building(
        &mut self,
        id: TestId,
        test: &Test,
        limits: Limits,
        isolation: Isolation,
    ) -> Result<Option<Run>> {
        if test.kind() == Kind::Doctest {
            self.doctests()?;
        }
        let limits = Limits { wall: limits.wall.saturating_add(self.build_limits().wall), ..self.build_limits() };
        self.directory.lock().show_built_text()?;
        let run = self.run(Some(id), test, limits, isolation)?;
        self.directory.lock().show_original()?;
        Ok(run)
    }

    pub fn doctests(&mut self) -> Result<&Doctests> {
        if self.doctests.is_none() {
            let mut directory = self.directory.lock();
            self.doctests = Some(self.executor.cargo.doctests(&directory, &self.built)?);
            directory.start_guarding()?;
        }
        Ok(self.doctests.get_or_insert_default())
    }

    /// Whether the test's executable holds this text, as it does a file that it includes with `include_str!`.
    pub fn embeds(&self, test: &Test, text: &str) -> bool {
        let (Kind::Libtest(target, _) | Kind::Program(target)) = test.kind() else { return false };
        let executable = self.built.tests.get(target).and_then(|job| std::fs::read(&job.program).ok());
        executable.is_some_and(|bytes| memchr::memmem::find(&bytes, text.as_bytes()).is_some())
    }

    fn build_overlay(&mut self, overlay: Overlay, limits: Limits) -> Result<Option<BuildFailure>> {
        let (mut directory, started) = (self.directory.lock(), Instant::now());
        directory.show(overlay)?;
        let attempt = self.executor.cargo.build(&directory, limits)?;
        self.executor.outside.check_unchanged()?;
        directory.show_original()?;
        directory.start_guarding()?;
        self.doctests = None;
        let keep = |built| (self.built, self.longest_build) = (built, self.longest_build.max(started.elapsed()));
        Ok(attempt.map(keep).err())
    }

    fn build_limits(&self) -> Limits {
        Limits { wall: BUILD_FLOOR + self.longest_build * BUILD_FACTOR, memory: BUILD_MEMORY, ..Limits::NONE }
    }
}
