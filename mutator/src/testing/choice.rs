//! Chooses which tests a mutant runs against in each build, which of them run together, and in what order.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::Duration;

use itertools::Itertools;

use super::runner::MutantRunner;
use super::trial::Trial;
use crate::baseline::{Baseline, Reliability};
use crate::build::Target;
use crate::ids::{MutantId, TestId};
use crate::results::{Build, Evidence};

/// A mutant that has run against no test yet first runs against this many of its likeliest killers, each alone.
const LIKELIEST: usize = 3;
/// The tests that do not reach a mutant may take this long together, or as long as those that do reach it.
const TIME_FOR_BYSTANDERS: Duration = Duration::from_millis(100);
/// A longer list of names might not fit on a command line.
const MOST_TOGETHER: usize = 4000;

/// By binary, its tests that can share a process, quickest first.
pub type Binaries<'a> = HashMap<&'a Target, Vec<TestId>>;

pub fn binaries(baseline: &Baseline) -> Binaries<'_> {
    let tests = baseline.tests.iter_enumerated().filter(|(_, it)| it.job.is_some()).sorted_by_key(|(_, it)| it.wall);
    tests.filter_map(|(id, measured)| Some((measured.test.shared_binary()?, id))).into_group_map()
}

impl<'a> MutantRunner<'a> {
    /// Gives the tests that the mutant must pass in this build, likeliest killer first.
    pub(super) fn needed_tests(&self, mutant: MutantId, build: Build) -> Vec<TestId> {
        let (plan, tests) = (&self.survey.switched.plan, &self.baseline.tests);
        let entry = plan.switch_of_copy(self.catalog, mutant);
        let reaching = self.baseline.reaching(plan.switch(self.catalog, mutant).unwrap_or(entry));
        if build < Build::Own {
            return self.ranked(mutant, reaching.filter(|&test| tests[test].job.is_some()).collect());
        }
        let (reaching, body): (HashSet<_>, _) = (reaching.collect(), self.catalog.probes[entry].body);
        let is_probed = plan.is_probed(body) || plan.expands_alike(self.catalog, mutant);
        let may_change_what_compiles = self.options.plain_tests.may_change_what_compiles(mutant);
        let is_needed = |&test: &TestId| match &tests[test] {
            _ if self.options.ignores_reach => true,
            measured if !measured.test.runs_code() => may_change_what_compiles,
            measured => measured.job.is_none() || !is_probed || reaching.contains(&test),
        };
        let mut needed = self.ranked(mutant, tests.indices().filter(is_needed).collect());
        needed.sort_by_key(|&test| (tests[test].test.is_built_by_rustdoc(), !reaching.contains(&test)));
        needed
    }

    /// A build that clears a mutant runs the tests of each binary together, as Cargo does, since the mutant may leave
    /// something behind in one test that makes the next one fail. The tests that are likely to catch it first run alone.
    pub(super) fn trials_to_clear(&self, mutant: MutantId, needed: &[TestId], so_far: &Evidence) -> Vec<Trial<'a>> {
        let (baseline, tests) = (self.baseline, &self.baseline.tests);
        let count = match so_far.passes.is_empty() && so_far.suspects.is_empty() {
            true if self.options.is_exhaustive || self.options.on_plain_event.is_some() => needed.len(),
            // The first doctest has all of them built again.
            true => needed.iter().take(LIKELIEST).take_while(|&&test| !tests[test].test.is_built_by_rustdoc()).count(),
            false => 0,
        };
        let alone = so_far.suspects.iter().chain(&needed[..count]).copied().collect_vec();
        let mut trials = alone.iter().map(|&test| Trial::alone(baseline, test)).collect_vec();
        // Tests share a process only if they have the same sandbox, so that none gets more than it needs.
        let (mut groups, mut others) = (BTreeMap::<_, Vec<Vec<TestId>>>::new(), Vec::new());
        for test in needed.iter().copied().chain(self.bystanders(mutant, needed)) {
            let can_join = tests[test].job.is_some() && self.health.of(test).reliability > Reliability::Flaky;
            let Some(binary) = tests[test].test.shared_binary().filter(|_| can_join) else {
                others.push(Trial::alone(baseline, test));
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
        let rest = groups.into_values().flatten().map(|group| Trial::together(baseline, group)).chain(others);
        let alone = HashSet::<_>::from_iter(alone);
        trials.extend(rest.filter(|trial| !trial.is_one_test() || !alone.contains(&trial.tests[0])));
        trials
    }

    /// Gives quick tests that do not reach the mutant and could still fail by it. Those that enter its function come
    /// first, since a diff can change a type or a capture there. Then come those that share a binary with any of these.
    fn bystanders(&self, mutant: MutantId, needed: &[TestId]) -> Vec<TestId> {
        let tests = &self.baseline.tests;
        let entry = self.survey.switched.plan.switch_of_copy(self.catalog, mutant);
        let entering = self.baseline.reaching(entry).sorted_by_key(|&test| tests[test].wall).collect_vec();
        let binaries = needed.iter().chain(&entering).filter_map(|&test| tests[test].test.shared_binary()).unique();
        let neighbours = binaries.filter_map(|binary| self.binaries.get(binary)).flatten();
        // A test that joins others costs only what it takes beyond the quickest of its binary.
        let cost = |test: TestId| {
            let quickest = tests[test].test.shared_binary().and_then(|binary| self.binaries.get(binary)?.first());
            tests[test].wall.saturating_sub(quickest.map_or(Duration::ZERO, |&quickest| tests[quickest].wall))
        };
        let mut time_left = needed.iter().map(|&test| cost(test)).sum::<Duration>().max(TIME_FOR_BYSTANDERS);
        let mut known: HashSet<_> = needed.iter().copied().collect();
        let is_taken = |&test: &TestId| {
            let is_steady = tests[test].job.is_some() && self.health.of(test).reliability == Reliability::Steady;
            let is_taken = is_steady && cost(test) <= time_left && known.insert(test);
            time_left -= if is_taken { cost(test) } else { Duration::ZERO };
            is_taken
        };
        entering.iter().chain(neighbours).copied().filter(is_taken).collect()
    }

    fn ranked(&self, mutant: MutantId, mut tests: Vec<TestId>) -> Vec<TestId> {
        let cost = |test: TestId| {
            let (measured, spent) = (&self.baseline.tests[test], self.health.of(test).time);
            // A test may take far longer to fail than to pass, as one does that shrinks its input.
            let wall = (measured.wall + spent.in_all - spent.up_to_a_limit) / (spent.runs + 1);
            let cores = if measured.reliability == Reliability::Steady { 1 } else { 2 * self.survey.options.jobs };
            wall * cores as u32
        };
        // Someone who watches the tests expects the same order each time.
        if self.options.on_plain_event.is_none() {
            self.ranking.order_for(mutant, &mut tests, cost);
        }
        if let Some(killer) = self.options.last_killers.get(&mutant) {
            tests.sort_by_key(|test| test != killer);
        }
        tests
    }
}
