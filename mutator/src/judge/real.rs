//! A lane that holds a real build: the original, or one mutant's plain diff.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use super::{Arena, Company, Finding, Stage};
use crate::baseline::Witness;
use crate::build::{Built, Doctests, Failure, Overlay};
use crate::edit::Edit;
use crate::error::Result;
use crate::mutate::Mutant;
use crate::sandbox::{Limit, Limits, Order, Run};
use crate::suite::{Executables, Judge, Kind, Ruling};

/// A mutant may make a macro or a constant loop inside the compiler.
const BUILD_FLOOR: Duration = Duration::from_secs(20);
const BUILD_FACTOR: u32 = 5;
const BUILD_MEMORY: u64 = 16 << 30;

pub struct Real<'a> {
    arena: &'a Arena<'a>,
    stage: Stage<'a>,
    built: Built,
    /// Built when the first of them is wanted.
    doctests: Option<Doctests>,
    longest_build: Duration,
    /// Judges that object to the text of the current mutant, whatever it means.
    readers: HashSet<(String, String)>,
    mutant: String,
}

impl<'a> Real<'a> {
    pub fn open(arena: &'a Arena<'a>, lane: usize) -> Result<Self> {
        let stage = Stage::new(arena.workshop.plain_lane(&format!("plain-{lane}"))?, arena.pool, arena.turns);
        let longest_build = arena.switched.longest_build;
        Ok(Self {
            arena,
            stage,
            built: Built::default(),
            doctests: None,
            longest_build,
            readers: HashSet::new(),
            mutant: String::new(),
        })
    }

    pub fn unmutated(arena: &'a Arena<'a>) -> Result<Self> {
        let mut real = Self::open(arena, 0)?;
        real.build_original()?;
        Ok(real)
    }

    /// Gives a finding if the build already decides the matter.
    pub fn build(&mut self, mutant: &Mutant) -> Result<Option<Finding>> {
        self.mutant.clone_from(&mutant.id);
        let allowed = self.longest_build;
        let Some(failure) = self.build_edit(mutant.file, &mutant.edit)? else { return Ok(None) };
        if failure.limit.is_some() || failure.errors.iter().all(|error| error.spans.is_empty()) {
            // Nothing points at the source, so the original must show that the machine is not the cause.
            self.build_original()?;
            if failure.limit == Some(Limit::Time) && self.longest_build > allowed * 2 {
                return self.build(mutant);
            }
        }
        Ok(Some(failure.limit.map_or_else(|| Finding::Unviable(failure.headline()), Finding::BuildRunaway)))
    }

    pub fn run(&mut self, witness: &Witness, limits: Limits, company: Company) -> Result<Option<Run>> {
        if self.readers.contains(&(self.mutant.clone(), witness.judge.name.clone())) {
            return Ok(None);
        }
        // What calls Cargo must find the mutant in the source, and may have to build it first.
        let builds = witness.job.is_none() || witness.judge.is_tool();
        let limits = if builds {
            Limits { wall: limits.wall.saturating_add(self.build_limits().wall), ..self.build_limits() }
        } else {
            limits
        };
        self.run_judge(&witness.judge, limits, company, builds)
    }

    pub fn run_alone(&mut self, judge: &Judge, limits: Limits) -> Result<Option<Run>> {
        self.run_judge(judge, limits, Company::Nobody, false)
    }

    /// The judge for a doctest of the current build, or why it has none.
    pub fn doctest(&mut self, name: &str) -> Result<std::result::Result<Judge, String>> {
        let doctests = self.doctests()?;
        let kind = doctests.runnable.get(name).map(|doctest| Kind::Doctest { should_panic: doctest.should_panic });
        let why = || {
            doctests.broken.iter().find(|broken| broken.0 == name).map(|broken| broken.1.clone()).unwrap_or_default()
        };
        Ok(kind.map(|kind| Judge { name: name.to_owned(), kind }).ok_or_else(why))
    }

    /// A test can hold its crate's source by `include_str!`. If it also objects to comments in place of the edit, it
    /// has no say on this mutant.
    pub fn objects_to_any_edit(&mut self, witness: &Witness, mutant: &Mutant, limits: Limits) -> Result<bool> {
        let file = &self.arena.catalog.files[mutant.file];
        let (Kind::Tests { target, .. } | Kind::Program { target, .. }) = &witness.judge.kind else { return Ok(false) };
        let executable =
            self.built.tests.get(target).and_then(|job| std::fs::read(&job.program).ok()).unwrap_or_default();
        if memchr::memmem::find(&executable, mutant.edit.apply_keeping_lines(&file.text).as_bytes()).is_none() {
            return Ok(false);
        }
        let range = mutant.edit.range.clone();
        let harmless = Edit { replacement: format!(" /**/ {} /**/ ", &file.text[range.clone()]), range };
        let run = if self.build_edit(mutant.file, &harmless)?.is_none() {
            self.run(witness, limits, Company::Nobody)?
        } else {
            None
        };
        let objects = run.is_some_and(|run| witness.judge.ruling(&run.outcome) != Ruling::Pass);
        Ok(objects && self.readers.insert((mutant.id.clone(), witness.judge.name.clone())))
    }

    fn run_judge(
        &mut self,
        judge: &Judge,
        limits: Limits,
        company: Company,
        shows_mutant: bool,
    ) -> Result<Option<Run>> {
        if judge.is_doctest() {
            self.doctests()?;
        }
        let none = Doctests::default();
        let doctests = self.doctests.as_ref().unwrap_or(&none);
        let at = |lane: &_| {
            judge.job(&Executables {
                request: self.arena.request,
                lane,
                built: &self.built,
                doctests: &doctests.runnable,
            })
        };
        let Some(job) = at(&self.stage.lane()) else {
            // `cargo test` would fail on a doctest that the mutant keeps from compiling.
            let broken = doctests.broken.iter().find(|broken| broken.0 == judge.name);
            return Ok(broken.map(|broken| Run::failed(&broken.1)));
        };
        if shows_mutant {
            self.stage.lane().set_shown(true)?;
        }
        let run = self.stage.run(&job, limits, &Order::default(), company)?;
        if shows_mutant {
            self.stage.lane().set_shown(false)?;
        }
        Ok(Some(run))
    }

    fn doctests(&mut self) -> Result<&Doctests> {
        if self.doctests.is_none() {
            let Arena { request, pool, test_args, .. } = self.arena;
            let mut lane = self.stage.lane();
            self.doctests = Some(request.doctests(&lane, &self.built, pool, test_args)?);
            lane.start_guarding()?;
        }
        Ok(self.doctests.get_or_insert_default())
    }

    fn build_original(&mut self) -> Result<()> {
        match self.build_overlay(Overlay::new(), Limits::NONE)? {
            None => Ok(()),
            Some(failure) => Err(failure.of_the_original()),
        }
    }

    fn build_edit(&mut self, file: usize, edit: &Edit) -> Result<Option<Failure>> {
        let file = &self.arena.catalog.files[file];
        self.build_overlay(
            Overlay::from([(file.path.clone(), edit.apply_keeping_lines(&file.text))]),
            self.build_limits(),
        )
    }

    fn build_overlay(&mut self, overlay: Overlay, limits: Limits) -> Result<Option<Failure>> {
        let (mut lane, started) = (self.stage.lane(), Instant::now());
        lane.show(overlay)?;
        let attempt = self.arena.request.build(&lane, self.arena.pool, limits)?;
        lane.set_shown(false)?;
        lane.start_guarding()?;
        self.doctests = None;
        Ok(attempt
            .map(|built| (self.built, self.longest_build) = (built, self.longest_build.max(started.elapsed())))
            .err())
    }

    fn build_limits(&self) -> Limits {
        Limits { wall: BUILD_FLOOR + self.longest_build * BUILD_FACTOR, memory: BUILD_MEMORY, ..Limits::NONE }
    }
}
