//! A build directory that holds a plain build: the original, or one edit of it.

use std::time::{Duration, Instant};

use super::channel::{Instructions, Trace};
use super::executor::Executor;
use super::guarded::GuardedDir;
use super::patience::Patience;
use super::scheduler::Isolation;
use super::workers::{Request, Run};
use crate::build::{BuildFailure, Built, Doctests, NotRecorded, Overlay};
use crate::error::{Error, Result};
use crate::harness::{Executables, Kind, Test};
use crate::ids::TestId;
use crate::os::{Ending, Limit, Limits, Outcome};
use crate::source::{Edit, SourceFile};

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

pub enum BuildOutcome {
    Built,
    Rejected(BuildFailure),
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
        let mut patience = Patience::Short;
        loop {
            let Some(failure) = self.build_overlay(overlay.clone(), self.build_limits(patience))? else {
                return Ok(BuildOutcome::Built);
            };
            if !failure.points_at_the_workspace() {
                // The original must show that the edit is the cause. Its time also sets the next limit.
                self.build_original()?;
            }
            match (failure.limit, patience) {
                (None, _) => return Ok(BuildOutcome::Rejected(failure)),
                (Some(_), Patience::Short) => patience = Patience::Full,
                (Some(limit), Patience::Full) => return Ok(BuildOutcome::Stopped(limit)),
            }
        }
    }

    /// `None` if this build has no such test.
    pub fn run(
        &mut self,
        id: Option<TestId>,
        test: &Test,
        limits: Limits,
        isolation: Isolation,
    ) -> Result<Option<Run>> {
        if test.kind().is_built_by_rustdoc() {
            self.doctests()?;
        }
        if let (Kind::Nextest(_), None) = (test.kind(), &self.built.nextest)
            && let Some(outcome) = self.record_nextest()?
        {
            return Ok(Some(Run { outcome, trace: Trace::default() }));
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
        if test.kind().is_built_by_rustdoc() {
            self.doctests()?;
        }
        let of_a_build = self.build_limits(Patience::Full);
        let limits = Limits { wall: limits.wall.saturating_add(of_a_build.wall), ..of_a_build };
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

    /// Gives the outcome of nextest if that fails before it starts a test, as a mutant can make it.
    fn record_nextest(&mut self) -> Result<Option<Outcome>> {
        let (cargo, limits) = (self.executor.cargo, self.build_limits(Patience::Full));
        let mut directory = self.directory.lock();
        // A setup script may use what a running test does.
        let has_setup_scripts = self.executor.switched.built.nextest.as_ref().is_some_and(|it| it.has_setup_scripts);
        let _permit = has_setup_scripts.then(|| self.executor.workers.scheduler.wait_to_run_alone());
        let recorded = cargo.record_nextest(&mut directory, &self.built, &mut |job| cargo.pool.run(job, limits))?;
        directory.start_guarding()?;
        match recorded {
            Ok(tests) => self.built.nextest = Some(tests),
            Err(NotRecorded::Failed(outcome)) => return Ok(Some(*outcome)),
            Err(NotRecorded::NeedsNextest) => {
                return Err(Error::own_fault("nextest starts tests otherwise than before"));
            }
        }
        Ok(None)
    }

    /// Whether the test's executable holds this text, as it does a file that it includes with `include_str!`.
    pub fn embeds(&self, test: &Test, text: &str) -> bool {
        let (Kind::Libtest(target, _) | Kind::Program(target) | Kind::Nextest(target)) = test.kind() else {
            return false;
        };
        let executable =
            self.built.executables.iter().find(|it| it.1 == target).and_then(|it| std::fs::read(it.0).ok());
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
        let keep = |built| {
            let nextest = self.built.nextest.take().filter(|tests| !tests.has_setup_scripts);
            (self.built, self.longest_build) = (Built { nextest, ..built }, self.longest_build.max(started.elapsed()));
        };
        Ok(attempt.map(keep).err())
    }

    fn build_limits(&self, patience: Patience) -> Limits {
        Limits {
            wall: patience.share_of(BUILD_FLOOR) + self.longest_build * BUILD_FACTOR,
            memory: BUILD_MEMORY,
            ..Limits::NONE
        }
    }
}
