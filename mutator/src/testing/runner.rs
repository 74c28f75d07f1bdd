//! Which tests one mutant meets, in what order, and in which build.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::{Mutex, OnceLock, PoisonError};

use index_vec::{IndexVec, index_vec};

use super::confirm::isolation;
use super::health::TestHealth;
use super::limits::{budget, limits};
use super::plain_tests::PlainTests;
use super::ranking::{Neighbourhood, Ranking};
use super::referee::{REFEREE_WALL, refereed};
use super::sandboxed::Sandboxes;
use super::sequence::{Progress, RunTest, Sequence, Wait, Waiting};
use crate::baseline::{Baseline, Measured, Reliability};
use crate::build::BuildFailure;
use crate::error::{Error, Result};
use crate::exec::{BuildOutcome, Diff, Executor, Instructions, Isolation, Patience, PlainBuild, Request, Run, Version};
use crate::harness::{Failure, Kind, Test};
use crate::ids::{BodyId, MutantId, ProbeId, TestId};
use crate::mutate::Catalog;
use crate::os::{Access, Ending, Limit, Limits, Outcome};
use crate::results::{MutantResult, Results, State};
use crate::source::Edit;

pub struct MutantRunner<'a> {
    pub health: TestHealth,
    pub executor: &'a Executor<'a>,
    pub(super) results: &'a Results,
    pub baseline: &'a Baseline,
    catalog: &'a Catalog,
    options: RunOptions<'a>,
    ranking: Mutex<Ranking>,
    sandboxes: Sandboxes<'a>,
    /// Whether a test fails on the unchanged copy at a site.
    sees_lines: Mutex<HashMap<(ProbeId, TestId), bool>>,
    /// By test, a hash of the probes that it reaches in each body.
    paths: IndexVec<BodyId, OnceLock<HashMap<TestId, u64>>>,
}

pub struct RunOptions<'a> {
    pub plain_tests: PlainTests<'a>,
    /// The test that killed a mutant in an earlier run goes first.
    pub last_killers: HashMap<MutantId, TestId>,
    /// Runs every test, not only those up to the first that catches the mutant.
    pub is_exhaustive: bool,
    /// In a plain build, reach only orders the tests and leaves none out.
    pub ignores_reach: bool,
    /// Each mutant has been built and has survived before, so one that meets no test needs no build.
    pub have_survived: bool,
    pub on_plain_event: Option<&'a (dyn Fn(PlainEvent) + Sync)>,
}

/// What comes of a mutant in the switched build.
pub(super) enum Switch {
    Gave(MutantResult),
    /// Only a plain build can tell.
    IsNotTheDiff,
    Blocked(Wait),
}

/// What happens to a mutant in its plain build.
pub enum PlainEvent<'a> {
    DoesNotBuild(&'a BuildFailure),
    Ran(&'a Test, &'a Outcome),
}

impl<'a> MutantRunner<'a> {
    pub fn new(
        catalog: &'a Catalog,
        executor: &'a Executor<'a>,
        baseline: &'a Baseline,
        results: &'a Results,
        options: RunOptions<'a>,
    ) -> Self {
        let (health, paths) = (TestHealth::new(baseline), index_vec![OnceLock::new(); catalog.bodies.len()]);
        Self {
            health,
            executor,
            results,
            catalog,
            baseline,
            options,
            ranking: Mutex::default(),
            sandboxes: Sandboxes::new(baseline, executor.workers.pool),
            sees_lines: Mutex::default(),
            paths,
        }
    }

    /// One more run in the switched build, beside whatever the test tolerates.
    pub fn rerun(&self, test: TestId, instructions: &Instructions) -> Result<Option<Run>> {
        self.run_switched(test, instructions, isolation(self.health.of(test).reliability), Patience::Full)
    }

    /// With one job, a mutant that blocks is set aside, and comes back with its `wait`. It then waits beside others.
    pub(super) fn test_switched(&self, mutant: MutantId, wait: Option<Wait>) -> Result<Switch> {
        let plan = &self.executor.switched.plan;
        let site = plan.switch(self.catalog, mutant);
        let reaching = site.into_iter().flat_map(|site| self.baseline.reaching(site));
        let tests = self.ranked(mutant, reaching.filter(|&test| self.baseline.tests[test].job.is_some()).collect());
        let watched = plan.observer(self.catalog, mutant).into_iter().collect();
        let instructions = Instructions { site, version: Version::Mutant(mutant), watched, ..Instructions::default() };
        let first_time = if self.executor.options.jobs == 1 { Waiting::Later } else { Waiting::AtOnce };
        let mut blocked_in = wait.map(|wait| wait.0);
        let waiting = wait.map_or(first_time, Waiting::Resumed);
        let progress = self.run_sequence(mutant, &tests, waiting, &mut |test, isolation, patience| {
            // Beside others, only a run that blocks again counts.
            if blocked_in.take_if(|blocked| *blocked == test).is_some()
                && let Some(run) = self.run_isolated(test, &instructions, isolation, patience)?
                && run.outcome.ending == Ending::Stopped(Limit::Time)
            {
                return Ok(Some(run));
            }
            self.run_switched(test, &instructions, isolation, patience)
        })?;
        Ok(match (progress, site) {
            (Progress::SetAside(wait), _) => Switch::Blocked(wait),
            (Progress::Ended(MutantResult::Killed(killer, _)), Some(site))
                if plan.moves_lines(self.catalog, mutant) && self.sees_lines(site, killer.test)? =>
            {
                Switch::IsNotTheDiff
            }
            // Woven functions have larger frames than the real ones.
            (Progress::Ended(MutantResult::Killed(_, Failure::StackOverflow)), _) => Switch::IsNotTheDiff,
            (Progress::Ended(result), _) => Switch::Gave(result),
        })
    }

    /// A copy stands on one line, which a test can see through `line!` or `Location::caller`.
    fn sees_lines(&self, site: ProbeId, test: TestId) -> Result<bool> {
        let known = || self.sees_lines.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(&sees_lines) = known().get(&(site, test)) {
            return Ok(sees_lines);
        }
        let run = self.rerun(
            test,
            &Instructions { site: Some(site), version: Version::UnchangedCopy, ..Instructions::default() },
        )?;
        let sees_lines = run.is_some_and(|run| !self.baseline.tests[test].test.passes(&run.outcome));
        known().insert((site, test), sees_lines);
        Ok(sees_lines)
    }

    pub(super) fn test_plain(&self, id: MutantId, plain: &mut PlainBuild) -> Result<MutantResult> {
        let earlier = if let State::PartlyTested { result, .. } = self.results.state(id) { Some(result) } else { None };
        let mut tests = self.tests_for_plain_build(id, earlier.is_some());
        if tests.is_empty() && self.options.have_survived {
            return Ok(earlier.unwrap_or(MutantResult::Survived(Default::default())));
        }
        loop {
            match plain.build_edit(self.diff(id))? {
                BuildOutcome::Built => {}
                BuildOutcome::Rejected(failure) => {
                    self.tell(PlainEvent::DoesNotBuild(&failure));
                    return Ok(MutantResult::Unviable(failure.rejection()));
                }
                BuildOutcome::Stopped(limit) => return Ok(MutantResult::BuildRunaway(limit)),
                BuildOutcome::Refused(refusal) => return Ok(MutantResult::Refused(None, refusal)),
            }
            let run = &mut |test, isolation, patience| self.run_plain(plain, test, isolation, patience);
            let Progress::Ended(result) = self.run_sequence(id, &tests, Waiting::AtOnce, run)? else {
                return Err(Error::own_fault("a mutant was set aside in its plain build"));
            };
            match result {
                MutantResult::Killed(killer, _) if self.fails_on_any_edit(plain, killer.test, id)? => {
                    tests.retain(|&test| test != killer.test)
                }
                survived @ MutantResult::Survived(_) => return Ok(earlier.unwrap_or(survived)),
                result => return Ok(result),
            }
        }
    }

    fn diff(&self, id: MutantId) -> Diff<'a> {
        let (mutant, runs_in_the_build) =
            (&self.catalog.mutants[id], self.executor.switched.may_run_in_a_build(self.catalog, id));
        Diff { file: &self.catalog.files[mutant.file], edit: &mutant.edit, runs_in_the_build }
    }

    fn tests_for_plain_build(&self, mutant: MutantId, has_met_the_switched_tests: bool) -> Vec<TestId> {
        let (body, tests) = (self.catalog.body_of(&self.catalog.mutants[mutant]), &self.baseline.tests);
        let mut reaches: IndexVec<TestId, _> = index_vec![false; tests.len()];
        self.baseline.reaching(self.catalog.bodies[body].entry).for_each(|test| reaches[test] = true);
        let reach_is_known = !self.options.ignores_reach && self.executor.switched.plan.is_probed(body);
        let may_change_what_compiles =
            self.options.ignores_reach || self.options.plain_tests.may_change_what_compiles(mutant);
        let is_needed = |&test: &TestId| match &tests[test] {
            Measured { test, .. } if !test.kind().runs_code() => may_change_what_compiles,
            Measured { job: None, .. } => true,
            _ => !has_met_the_switched_tests && (reaches[test] || !reach_is_known),
        };
        let mut needed = self.ranked(mutant, tests.indices().filter(is_needed).collect());
        // Doctests have to be built again, all of them.
        needed.sort_by_key(|&test| (tests[test].test.kind().is_built_by_rustdoc(), !reaches[test]));
        needed
    }

    /// A test can hold its crate's source by `include_str!`. If it also fails with comments in place of the edit, its
    /// failure says nothing of this mutant.
    fn fails_on_any_edit(&self, plain: &mut PlainBuild, test: TestId, mutant: MutantId) -> Result<bool> {
        let (diff @ Diff { file, edit, .. }, measured) = (self.diff(mutant), &self.baseline.tests[test]);
        let range = edit.range.clone();
        let harmless = Edit { replacement: format!(" /**/ {} /**/ ", &file.text[range.clone()]), range };
        Ok(plain.embeds(&measured.test, &edit.apply_keeping_lines(&file.text))
            && matches!(plain.build_edit(Diff { edit: &harmless, ..diff })?, BuildOutcome::Built)
            && self
                .run_plain(plain, test, Isolation::Full, Patience::Full)?
                .is_some_and(|run| !measured.test.passes(&run.outcome)))
    }

    fn run_sequence(
        &self,
        mutant: MutantId,
        tests: &[TestId],
        waiting: Waiting,
        run_mutant: &mut RunTest,
    ) -> Result<Progress> {
        let near = self.neighbourhood(mutant);
        let sequence = Sequence {
            baseline: self.baseline,
            health: &self.health,
            results: self.results,
            mutant: &mut |test, isolation, patience| run_mutant(test, isolation, patience),
            original: &mut |test, isolation, patience| {
                self.run_switched(test, &Instructions::default(), isolation, patience)
            },
            on_catch: &mut |test, passed| self.ranking().note_kill(near, test, passed.into_iter()),
            is_exhaustive: self.options.is_exhaustive,
            waiting,
        };
        sequence.run(tests)
    }

    fn run_switched(
        &self,
        test: TestId,
        instructions: &Instructions,
        isolation: Isolation,
        patience: Patience,
    ) -> Result<Option<Run>> {
        let isolation = if self.executor.options.jobs == 1 { Isolation::Full } else { isolation };
        self.run_isolated(test, instructions, isolation, patience)
    }

    fn run_isolated(
        &self,
        test: TestId,
        instructions: &Instructions,
        isolation: Isolation,
        patience: Patience,
    ) -> Result<Option<Run>> {
        self.sandboxes.run(
            test,
            &mut |access| self.run_with(test, instructions, access, isolation, patience),
            &mut |access| self.run_original(test, access),
        )
    }

    fn run_original(&self, test: TestId, access: &Access) -> Result<Option<Run>> {
        self.run_with(test, &Instructions::default(), access, Isolation::Full, Patience::Full)
    }

    fn run_with(
        &self,
        test: TestId,
        instructions: &Instructions,
        access: &Access,
        isolation: Isolation,
        patience: Patience,
    ) -> Result<Option<Run>> {
        let (measured, timeout) = (&self.baseline.tests[test], self.executor.options.timeout);
        let Some(job) = &measured.job else { return Ok(None) };
        let skips_idle =
            measured.skips_idle && matches!(instructions.version, Version::Mutant(_)) && !instructions.logs;
        let instructions =
            &Instructions { budget: budget(measured, timeout, patience), skips_idle, ..instructions.clone() };
        let request =
            Request { test: Some(test), job, limits: limits(measured, timeout, patience), instructions, access };
        let run = self.executor.switched_dir.run(request, isolation)?;
        refereed(measured, run, |referee| {
            let job = &self.executor.switched_job(referee)?;
            let limits = Limits { wall: REFEREE_WALL + request.limits.wall, ..Limits::NONE };
            self.executor.switched_dir.run(Request { job, limits, ..request }, Isolation::Full).map(Some)
        })
        .map(Some)
    }

    fn run_plain(
        &self,
        plain: &mut PlainBuild,
        id: TestId,
        isolation: Isolation,
        patience: Patience,
    ) -> Result<Option<Run>> {
        let measured @ Measured { test, job, .. } = &self.baseline.tests[id];
        let limits = limits(measured, self.executor.options.timeout, patience);
        let calls_cargo = job.is_none() && test.kind().runs_code() || test.kind() == Kind::WholeSuite;
        let mut run = |access: &Access| match calls_cargo {
            true => plain.run_building(id, test, (limits, access), isolation),
            false => {
                let run = plain.run(Some(id), test, (limits, access), isolation)?;
                let ask = |referee: &Test| plain.run_building(id, referee, (limits, access), Isolation::Full);
                run.map(|run| refereed(measured, run, ask)).transpose()
            }
        };
        let run = self.sandboxes.run(id, &mut run, &mut |access| self.run_original(id, access))?;
        run.iter().for_each(|run| self.tell(PlainEvent::Ran(test, &run.outcome)));
        Ok(run)
    }

    fn tell(&self, event: PlainEvent) {
        if let Some(on_event) = self.options.on_plain_event {
            on_event(event);
        }
    }

    fn ranked(&self, mutant: MutantId, mut tests: Vec<TestId>) -> Vec<TestId> {
        let cost = |test: TestId| {
            let (measured, spent) = (&self.baseline.tests[test], self.health.of(test).time);
            // A test may take far longer to fail than to pass, as one does that shrinks its input.
            let wall = (measured.wall + spent.in_all - spent.up_to_a_limit) / (spent.runs + 1);
            if measured.reliability == Reliability::Steady {
                wall
            } else {
                wall * 2 * self.executor.options.jobs as u32
            }
        };
        let near = self.neighbourhood(mutant);
        let paths = self.paths[near.body].get_or_init(|| self.paths_through(near.body));
        // Someone who watches the tests expects the same order each time.
        if self.options.on_plain_event.is_none() {
            self.ranking().order(&mut tests, near, cost, |test| paths.get(&test).copied().unwrap_or_default());
        }
        if let Some(killer) = self.options.last_killers.get(&mutant) {
            tests.sort_by_key(|test| test != killer);
        }
        tests
    }

    fn paths_through(&self, body: BodyId) -> HashMap<TestId, u64> {
        let mut paths = HashMap::new();
        for probe in self.catalog.probes_of(body) {
            for test in self.baseline.reaching(probe) {
                let path: &mut u64 = paths.entry(test).or_default();
                *path = BuildHasherDefault::<DefaultHasher>::new().hash_one((*path, probe));
            }
        }
        paths
    }

    fn neighbourhood(&self, mutant: MutantId) -> Neighbourhood {
        let site = &self.catalog.probes[self.catalog.mutants[mutant].site];
        Neighbourhood { body: site.body, block: site.parent.unwrap_or_default() }
    }

    fn ranking(&self) -> std::sync::MutexGuard<'_, Ranking> {
        self.ranking.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
