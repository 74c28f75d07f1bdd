//! Which tests one mutant meets, in what order, and in which build.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::{Mutex, OnceLock, PoisonError};

use index_vec::{IndexVec, index_vec};

use super::confirm::isolation;
use super::health::TestHealth;
use super::limits::{budget, limits};
use super::ranking::{Neighbourhood, Ranking};
use super::sequence::{RunTest, Sequence};
use crate::baseline::{Baseline, Measured, Reliability};
use crate::error::Result;
use crate::exec::{BuildOutcome, Executor, Instructions, Isolation, PlainBuild, Request, Run};
use crate::harness::Kind;
use crate::ids::{BodyId, MutantId, TestId};
use crate::mutate::Catalog;
use crate::results::{MutantResult, Results, State};
use crate::source::Edit;

pub struct MutantRunner<'a> {
    pub health: TestHealth,
    pub(super) executor: &'a Executor<'a>,
    pub(super) results: &'a Results,
    catalog: &'a Catalog,
    baseline: &'a Baseline,
    options: RunOptions,
    ranking: Mutex<Ranking>,
    /// By test, a hash of the probes that it reaches in each body.
    paths: IndexVec<BodyId, OnceLock<HashMap<TestId, u64>>>,
}

pub struct RunOptions {
    /// The test that killed a mutant in an earlier run goes first.
    pub last_killers: HashMap<MutantId, TestId>,
    /// Runs every test, not only those up to the first that catches the mutant.
    pub is_exhaustive: bool,
    /// In a plain build, reach only orders the tests and leaves none out.
    pub ignores_reach: bool,
}

impl<'a> MutantRunner<'a> {
    pub fn new(
        catalog: &'a Catalog,
        executor: &'a Executor<'a>,
        baseline: &'a Baseline,
        results: &'a Results,
        options: RunOptions,
    ) -> Self {
        let (health, paths) = (TestHealth::new(baseline), index_vec![OnceLock::new(); catalog.bodies.len()]);
        Self { health, executor, results, catalog, baseline, options, ranking: Mutex::default(), paths }
    }

    /// One more run in the switched build, beside whatever the test tolerates.
    pub fn rerun(&self, test: TestId, instructions: &Instructions) -> Result<Option<Run>> {
        self.run_switched(test, instructions, isolation(self.health.of(test).reliability))
    }

    pub(super) fn test_switched(&self, mutant: MutantId) -> Result<MutantResult> {
        let plan = &self.executor.switched.plan;
        let site = plan.switch(self.catalog, mutant);
        let reaching = site.into_iter().flat_map(|site| self.baseline.reaching(site));
        let tests = self.ranked(mutant, reaching.filter(|&test| self.baseline.tests[test].job.is_some()).collect());
        let watched = plan.observer(self.catalog, mutant).into_iter().collect();
        let instructions = Instructions { site, mutant: Some(mutant), watched, ..Instructions::default() };
        self.run_sequence(mutant, &tests, &mut |test, isolation| self.run_switched(test, &instructions, isolation))
    }

    pub(super) fn test_plain(&self, id: MutantId, plain: &mut PlainBuild) -> Result<MutantResult> {
        let mutant = &self.catalog.mutants[id];
        let earlier = if let State::PartlyTested { result, .. } = self.results.state(id) { Some(result) } else { None };
        let mut tests = self.tests_for_plain_build(id, earlier.is_some());
        loop {
            match plain.build_edit(&self.catalog.files[mutant.file], &mutant.edit)? {
                BuildOutcome::Built => {}
                BuildOutcome::Rejected(rejection) => return Ok(MutantResult::Unviable(rejection)),
                BuildOutcome::Stopped(limit) => return Ok(MutantResult::BuildRunaway(limit)),
            }
            match self.run_sequence(id, &tests, &mut |test, isolation| self.run_plain(plain, test, isolation))? {
                MutantResult::Killed(killer, _) if self.fails_on_any_edit(plain, killer.test, id)? => {
                    tests.retain(|&test| test != killer.test)
                }
                survived @ MutantResult::Survived(_) => return Ok(earlier.unwrap_or(survived)),
                result => return Ok(result),
            }
        }
    }

    fn tests_for_plain_build(&self, mutant: MutantId, has_met_the_switched_tests: bool) -> Vec<TestId> {
        let (body, tests) = (self.catalog.body_of(&self.catalog.mutants[mutant]), &self.baseline.tests);
        let mut reaches: IndexVec<TestId, _> = index_vec![false; tests.len()];
        self.baseline.reaching(self.catalog.bodies[body].entry).for_each(|test| reaches[test] = true);
        let reach_is_known = !self.options.ignores_reach && self.executor.switched.plan.is_probed(body);
        let is_needed = |&test: &TestId| {
            tests[test].job.is_none() || !has_met_the_switched_tests && (reaches[test] || !reach_is_known)
        };
        let mut needed = self.ranked(mutant, tests.indices().filter(is_needed).collect());
        // Doctests have to be built again, all of them.
        needed.sort_by_key(|&test| (tests[test].test.kind() == Kind::Doctest, !reaches[test]));
        needed
    }

    /// A test can hold its crate's source by `include_str!`. If it also fails with comments in place of the edit, its
    /// failure says nothing of this mutant.
    fn fails_on_any_edit(&self, plain: &mut PlainBuild, test: TestId, mutant: MutantId) -> Result<bool> {
        let (mutant, measured) = (&self.catalog.mutants[mutant], &self.baseline.tests[test]);
        let (file, range) = (&self.catalog.files[mutant.file], mutant.edit.range.clone());
        let harmless = Edit { replacement: format!(" /**/ {} /**/ ", &file.text[range.clone()]), range };
        Ok(plain.embeds(&measured.test, &mutant.edit.apply_keeping_lines(&file.text))
            && plain.build_edit(file, &harmless)? == BuildOutcome::Built
            && self.run_plain(plain, test, Isolation::Full)?.is_some_and(|run| !measured.test.passes(&run.outcome)))
    }

    fn run_sequence(&self, mutant: MutantId, tests: &[TestId], run_mutant: &mut RunTest) -> Result<MutantResult> {
        let near = self.neighbourhood(mutant);
        let sequence = Sequence {
            baseline: self.baseline,
            health: &self.health,
            results: self.results,
            mutant: &mut |test, isolation| run_mutant(test, isolation),
            original: &mut |test, isolation| self.run_switched(test, &Instructions::default(), isolation),
            on_catch: &mut |test, passed| self.ranking().note_kill(near, test, passed.into_iter()),
            is_exhaustive: self.options.is_exhaustive,
        };
        sequence.run(tests)
    }

    fn run_switched(&self, test: TestId, instructions: &Instructions, isolation: Isolation) -> Result<Option<Run>> {
        let (measured, timeout) = (&self.baseline.tests[test], self.executor.options.timeout);
        let Some(job) = &measured.job else { return Ok(None) };
        let instructions = &Instructions { budget: budget(measured, timeout), ..instructions.clone() };
        let request = Request { test: Some(test), job, limits: limits(measured, timeout), instructions };
        self.executor.switched_dir.run(request, isolation).map(Some)
    }

    fn run_plain(&self, plain: &mut PlainBuild, id: TestId, isolation: Isolation) -> Result<Option<Run>> {
        let measured @ Measured { test, job, .. } = &self.baseline.tests[id];
        let limits = limits(measured, self.executor.options.timeout);
        match job.is_none() || test.kind() == Kind::WholeSuite {
            true => plain.run_building(id, test, limits, isolation),
            false => plain.run(Some(id), test, limits, isolation),
        }
    }

    fn ranked(&self, mutant: MutantId, mut tests: Vec<TestId>) -> Vec<TestId> {
        let cost = |test: TestId| match self.baseline.tests[test] {
            Measured { wall, reliability: Reliability::Steady, .. } => wall,
            Measured { wall, .. } => wall * 2 * self.executor.options.jobs as u32,
        };
        let near = self.neighbourhood(mutant);
        let paths = self.paths[near.body].get_or_init(|| self.paths_through(near.body));
        self.ranking().order(&mut tests, near, cost, |test| paths.get(&test).copied().unwrap_or_default());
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
