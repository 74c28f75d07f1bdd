//! Chooses which tests a mutant runs against in each build, which of them run together, and in what order.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::Duration;

use itertools::Itertools;

use super::health::TestHealth;
use super::plain_tests::PlainTests;
use super::ranking::Ranker;
use super::trial::Trial;
use crate::baseline::{Baseline, Measured, Reliability};
use crate::build::{Switched, Target};
use crate::ids::{MutantId, TestId};
use crate::mutate::Catalog;
use crate::results::{Build, Evidence};

/// Before its tests run together, a mutant runs against this many of the likeliest killers that it has yet to pass.
const LIKELIEST: usize = 3;
/// Those tests then run twice, so they may take this long, or an eighth of the time of all its tests if that is more.
const TIME_FOR_THE_LIKELIEST: Duration = Duration::from_millis(20);
/// A mutant that has passed this many tests, in this much time, is seldom killed by a further one. So the survey leaves
/// the rest to the exact build, which must run them anyway.
const ENOUGH_MISSES: (usize, Duration) = (32, Duration::from_millis(200));
/// Bystanders are tests that do not reach a mutant but run against it anyway. Together they may take this long, or a
/// quarter of the time of the tests that reach it if that is more.
const TIME_FOR_BYSTANDERS: Duration = Duration::from_millis(100);
/// Of the tests that enter a mutant's function and do not reach the mutant, this many of the quickest run.
const MOST_ENTERING: usize = 3;
/// Long tests are left to the exact build only if the survey would spend longer in them than both this duration and its
/// own compile time.
const TIME_WORTH_OPTIMISING: Duration = Duration::from_secs(2);
/// When long tests are left to the exact build, a mutant gets this much time for them in the survey. That is about what
/// it takes to compile its copy and to start its tests there.
const TIME_FOR_LONG_TESTS: Duration = Duration::from_millis(60);
/// About one mutant in this many passes the short tests.
const ONE_SURVIVES_IN: u32 = 4;
/// At most this many tests share a process, because a longer list of names might not fit on a command line.
const MOST_TOGETHER: usize = 4000;

pub struct Preferences<'a> {
    pub plain_tests: PlainTests<'a>,
    /// The test that killed a mutant in an earlier run goes first.
    pub last_killers: HashMap<MutantId, TestId>,
    /// Every test runs, not only those up to the first that catches the mutant.
    pub is_exhaustive: bool,
    /// In a plain build, all tests run. Whether a test reaches the mutant affects only the order.
    pub ignores_reach: bool,
    /// A user is watching the tests run, and expects each to run by itself, in the same order every time.
    pub is_watched: bool,
}

pub struct Chooser<'a> {
    pub preferences: Preferences<'a>,
    pub ranking: Ranker<'a>,
    pub health: TestHealth,
    catalog: &'a Catalog,
    survey: &'a Switched,
    baseline: &'a Baseline,
    jobs: usize,
    /// Maps each test binary to its tests that can share a process, quickest first.
    binaries: HashMap<&'a Target, Vec<TestId>>,
    leaves_long_tests: bool,
}

impl<'a> Chooser<'a> {
    pub fn new(
        (catalog, survey, baseline): (&'a Catalog, &'a Switched, &'a Baseline),
        jobs: usize,
        preferences: Preferences<'a>,
    ) -> Self {
        let tests =
            baseline.tests.iter_enumerated().filter(|(_, it)| it.job.is_some()).sorted_by_key(|(_, it)| it.wall);
        let binaries = tests.filter_map(|(id, measured)| Some((measured.test.shared_binary()?, id))).into_group_map();
        let has_long_tests = baseline.tests.iter().any(|measured| measured.is_long());
        let switches =
            catalog.mutants.indices().filter(|_| has_long_tests).filter_map(|id| survey.plan.switch(catalog, id));
        let reaching = switches.flat_map(|switch| baseline.reaching(switch)).map(|test| &baseline.tests[test]);
        let in_long_tests = reaching.filter(|it| it.is_long()).map(|it| it.wall).sum::<Duration>() / ONE_SURVIVES_IN;
        let leaves_long_tests = in_long_tests / jobs as u32 > TIME_WORTH_OPTIMISING.max(survey.time_to_compile(jobs));
        let (ranking, health) = (Ranker::new(catalog, baseline), TestHealth::new(baseline));
        Self { preferences, ranking, health, catalog, survey, baseline, jobs, binaries, leaves_long_tests }
    }

    /// Returns the trials for the survey build, one for each test. If the exact build `comes_next`, it is left the
    /// tests that it runs sooner: most long tests, and those that follow `ENOUGH_MISSES`.
    pub fn trials_to_survey(&self, needed: &[TestId], comes_next: bool) -> Vec<Trial<'a>> {
        let may_leave = comes_next && !self.preferences.is_exhaustive;
        let (mut trials, mut in_all, mut in_long_tests) = (Vec::new(), Duration::ZERO, Duration::ZERO);
        for &test in needed {
            let measured = &self.baseline.tests[test];
            if may_leave && trials.len() >= ENOUGH_MISSES.0 && in_all >= ENOUGH_MISSES.1 {
                break;
            }
            if may_leave && self.leaves_long_tests && measured.is_long() {
                in_long_tests += measured.wall;
                if in_long_tests > TIME_FOR_LONG_TESTS {
                    continue;
                }
            }
            in_all += measured.wall;
            trials.push(Trial::alone(self.baseline, test));
        }
        trials
    }

    /// Returns the tests that the mutant must pass in this build, likeliest killer first.
    pub fn needed_tests(&self, mutant: MutantId, build: Build) -> Vec<TestId> {
        let (plan, tests) = (&self.survey.plan, &self.baseline.tests);
        let entry = plan.switch_of_copy(self.catalog, mutant);
        let reaching = self.baseline.reaching(plan.switch(self.catalog, mutant).unwrap_or(entry));
        if build < Build::Own {
            let skips_doctests = plan.misses_doctests(self.catalog, mutant);
            let may_be_a_doctest = |it: &Measured| it.test.is_built_by_rustdoc() || it.test.builds_for_itself();
            let can_run = |it: &Measured| it.job.is_some() && !(skips_doctests && may_be_a_doctest(it));
            return self.ranked(mutant, reaching.filter(|&test| can_run(&tests[test])).collect());
        }
        let (reaching, body): (HashSet<_>, _) = (reaching.collect(), self.catalog.probes[entry].body);
        let is_probed = plan.is_probed(body) || plan.expands_alike(self.catalog, mutant);
        let may_change_what_compiles = self.preferences.plain_tests.may_change_what_compiles(mutant);
        let is_needed = |&test: &TestId| match &tests[test] {
            _ if self.preferences.ignores_reach => true,
            measured if !measured.test.runs_code() => may_change_what_compiles,
            measured => measured.job.is_none() || !is_probed || reaching.contains(&test),
        };
        let mut needed = self.ranked(mutant, tests.indices().filter(is_needed).collect());
        needed.sort_by_key(|&test| (tests[test].test.is_built_by_rustdoc(), !reaching.contains(&test)));
        needed
    }

    /// Returns the trials for a build that can show that the mutant survives. The tests of each binary run together, as
    /// under Cargo, because the mutant may leave state behind in one test that makes the next one fail. Before that,
    /// the likeliest killers each run alone.
    pub fn trials_to_clear(&self, mutant: MutantId, needed: &[TestId], so_far: &Evidence) -> Vec<Trial<'a>> {
        let (baseline, tests) = (self.baseline, &self.baseline.tests);
        let passed: HashSet<_> =
            so_far.passes.iter().map(|pass| pass.0).chain(so_far.suspects.iter().copied()).collect();
        let untried = needed.iter().copied().filter(|test| !passed.contains(test) && so_far.suspects.is_empty());
        // Doctests are not tried early, because running the first one rebuilds all of them.
        let may_go_early = |&test: &TestId| !tests[test].test.is_built_by_rustdoc();
        let likeliest = match self.preferences.is_exhaustive || self.preferences.is_watched {
            true => untried.collect_vec(),
            false => self.worth_running_twice(untried.filter(may_go_early), needed),
        };
        let alone = so_far.suspects.iter().copied().filter(may_go_early).chain(likeliest).collect_vec();
        let trial =
            |test: &TestId| Trial { is_suspect: so_far.suspects.contains(test), ..Trial::alone(baseline, *test) };
        let mut trials = alone.iter().map(trial).collect_vec();
        // Tests share a process only if they have the same sandbox, so that none gets more than it needs.
        let (mut groups, mut others) = (BTreeMap::<_, Vec<Vec<TestId>>>::new(), Vec::new());
        for test in needed.iter().copied().chain(self.bystanders(mutant, needed)) {
            let can_join = tests[test].job.is_some() && self.health.of(test).reliability > Reliability::Flaky;
            let Some(binary) = tests[test].test.shared_binary().filter(|_| can_join) else {
                others.push(trial(&test));
                continue;
            };
            let groups = groups.entry(binary).or_default();
            let fits = |group: &&mut Vec<TestId>| {
                group.len() < MOST_TOGETHER && tests[group[0]].needs.access == tests[test].needs.access
            };
            match groups.iter_mut().find(fits) {
                Some(group) => group.push(test),
                None => groups.push(vec![test]),
            }
        }
        let is_all_passed = |trial: &Trial| trial.tests.iter().all(|test| passed.contains(test));
        let groups = groups.into_values().flatten().map(|group| Trial::together(baseline, group));
        let groups = groups.sorted_by_cached_key(|trial| (is_all_passed(trial), trial.measured.wall));
        let rest = groups.chain(others.into_iter().sorted_by_key(|it| (!it.is_suspect, is_all_passed(it))));
        let alone = HashSet::<_>::from_iter(alone);
        trials.extend(rest.filter(|trial| !trial.is_one_test() || !alone.contains(&trial.tests[0])));
        trials
    }

    /// Returns up to `LIKELIEST` of these tests, as far as they fit in `TIME_FOR_THE_LIKELIEST`.
    fn worth_running_twice(&self, likeliest: impl Iterator<Item = TestId>, needed: &[TestId]) -> Vec<TestId> {
        let wall = |test: TestId| self.baseline.tests[test].wall;
        let mut left = TIME_FOR_THE_LIKELIEST.max(needed.iter().copied().map(wall).sum::<Duration>() / 8);
        let fits = |&test: &TestId| left.checked_sub(wall(test)).inspect(|&rest| left = rest).is_some();
        likeliest.take(LIKELIEST).filter(fits).collect()
    }

    /// Returns quick tests that do not reach the mutant but could still fail because of it. Tests that enter its
    /// function come first, since a diff can change a type or a capture there. Then come tests that share a binary with
    /// one of those or with a `needed` test.
    fn bystanders(&self, mutant: MutantId, needed: &[TestId]) -> Vec<TestId> {
        let tests = &self.baseline.tests;
        let entry = self.survey.plan.switch_of_copy(self.catalog, mutant);
        let mut known: HashSet<_> = needed.iter().copied().collect();
        let entering = self.baseline.reaching(entry).filter(|test| !known.contains(test));
        let entering = entering.k_smallest_by_key(MOST_ENTERING, |&test| tests[test].wall).collect_vec();
        let binaries = needed.iter().chain(&entering).filter_map(|&test| tests[test].test.shared_binary()).unique();
        // A test that shares a process pays no start-up time, which is estimated as the time of its binary's quickest
        // test.
        let cost = |test: TestId| {
            let quickest = tests[test].test.shared_binary().and_then(|binary| self.binaries.get(binary)?.first());
            tests[test].wall.saturating_sub(quickest.map_or(Duration::ZERO, |&quickest| tests[quickest].wall))
        };
        let mut time_left = needed.iter().map(|&test| cost(test) / 4).sum::<Duration>().max(TIME_FOR_BYSTANDERS);
        let mut taken = Vec::new();
        // Each of these lists has its quickest test first.
        for candidates in [&entering].into_iter().chain(binaries.filter_map(|binary| self.binaries.get(binary))) {
            for &test in candidates {
                let Some(left) = time_left.checked_sub(cost(test)) else { break };
                if tests[test].job.is_some()
                    && self.health.of(test).reliability == Reliability::Steady
                    && known.insert(test)
                {
                    taken.push(test);
                    time_left = left;
                }
            }
        }
        taken
    }

    fn ranked(&self, mutant: MutantId, mut tests: Vec<TestId>) -> Vec<TestId> {
        let cost = |test: TestId| {
            let (measured, spent) = (&self.baseline.tests[test], self.health.of(test).time);
            // The cost includes runs with mutants, because a test may take far longer to fail than to pass, for example
            // if it shrinks its input.
            let wall = (measured.wall + spent.alone - spent.up_to_a_limit) / (spent.runs + 1);
            let cores = if measured.reliability == Reliability::Steady { 1 } else { 2 * self.jobs };
            wall * cores as u32
        };
        if !self.preferences.is_watched {
            self.ranking.order_for(mutant, &mut tests, cost);
        }
        if let Some(killer) = self.preferences.last_killers.get(&mutant) {
            tests.sort_by_key(|test| test != killer);
        }
        tests
    }
}
