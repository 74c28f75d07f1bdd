//! Estimates from the baseline how long the remaining mutants will take.

use std::collections::HashSet;
use std::time::Duration;

use crate::baseline::Measured;
use crate::build::Target;
use crate::ids::MutantId;
use crate::mutate::Catalog;
use crate::results::{Build, Evidence, Results, Stage};
use crate::testing::MutantRunner;

/// It takes about this long to confirm a runaway in code that is not optimised.
const COST_OF_A_RUNAWAY: Duration = Duration::from_millis(800);
/// A runaway in a long test takes about this many times as long as the test.
const TESTS_IN_A_RUNAWAY: u32 = 20;
/// Runaways and long tests are about this many times as fast in optimised code.
const GAIN_OF_OPTIMISING: u32 = 3;

pub struct Forecast<'a> {
    pub catalog: &'a Catalog,
    pub runner: &'a MutantRunner<'a>,
    pub results: &'a Results,
}

/// The time that the tests of a set of mutants take on one core, in unoptimised code.
#[derive(Clone, Copy, Default)]
struct Cost {
    /// This is the time in runaways and long tests, which optimising shortens.
    computing: Duration,
    other: Duration,
}

impl<'a> Forecast<'a> {
    /// Returns whether optimising the exact build would save more time than it costs. The extra cost is taken to be the
    /// compile time of the survey build.
    pub fn pays_to_optimise(&self, mutants: &[MutantId]) -> bool {
        let survey = self.runner.survey;
        let is_optimised_already = survey.switched.units.iter().any(|unit| unit.is_product() && unit.is_optimised());
        let jobs = survey.options.jobs;
        let saved = self.cost(mutants).computing * (GAIN_OF_OPTIMISING - 1) / GAIN_OF_OPTIMISING;
        !is_optimised_already && saved / jobs as u32 > survey.switched.time_to_compile(jobs)
    }

    /// Estimates the time until the run ends. `spent` is the time that judging has taken so far. Each mutant that has
    /// not started is assumed to cost the average of the started ones, including their time in the exact build.
    pub fn time_left(&self, spent: Duration, mutants: usize) -> Duration {
        let (survey, [unstarted, exact, own]) =
            (self.runner.survey, [Build::Survey, Build::Exact, Build::Own].map(|build| self.results.awaiting(build)));
        let (build, jobs) = (survey.switched.time_to_compile(survey.options.jobs), survey.options.jobs as u32);
        let gain = if self.pays_to_optimise(&exact) { GAIN_OF_OPTIMISING } else { 1 };
        let (of_exact, of_own) = (self.cost(&exact), self.cost(&own));
        // An own build is incremental, and keeps about one core busy for as long as a whole build takes.
        let in_own_builds = (of_own.computing + of_own.other + build * own.len() as u32) / jobs;
        let in_the_exact_build = (of_exact.computing / gain + of_exact.other) / jobs;
        let started = mutants.saturating_sub(unstarted.len() + own.len()).max(1);
        let of_unstarted = (spent + in_the_exact_build).mul_f64(unstarted.len() as f64 / started as f64);
        // The exact build, the prover and the explanations take about two builds together.
        of_unstarted + in_the_exact_build + in_own_builds + build * 2
    }

    /// Returns the test binaries that would gain from being optimised.
    pub fn binaries_that_compute(&self, mutants: &[MutantId]) -> HashSet<&'a Target> {
        let runs = mutants.iter().flat_map(|&mutant| self.runs(mutant));
        runs.filter(|(_, cost)| !cost.computing.is_zero()).filter_map(|(test, _)| test.test.target()).collect()
    }

    fn cost(&self, mutants: &[MutantId]) -> Cost {
        let add = |sum: Cost, (_, cost): (_, Cost)| Cost {
            computing: sum.computing + cost.computing,
            other: sum.other + cost.other,
        };
        mutants.iter().flat_map(|&mutant| self.runs(mutant)).fold(Cost::default(), add)
    }

    /// Returns the tests that a queued mutant is likely to run against, each with its cost.
    fn runs(&self, mutant: MutantId) -> Vec<(&'a Measured, Cost)> {
        let (baseline, plan) = (self.runner.baseline, &self.runner.survey.switched.plan);
        let Stage::Queued(_, Evidence { suspects, .. }) = self.results.state(mutant).stage else { return Vec::new() };
        if let Some(test) = suspects.first().map(|&test| &baseline.tests[test]) {
            let computing = COST_OF_A_RUNAWAY + test.wall * TESTS_IN_A_RUNAWAY * u32::from(test.is_long());
            return vec![(test, Cost { computing, other: Duration::ZERO })];
        }
        let cost = |test: &Measured| match test.is_long() {
            true => Cost { computing: test.wall, other: Duration::ZERO },
            false => Cost { computing: Duration::ZERO, other: test.wall },
        };
        let switch = plan.switch(self.catalog, mutant).unwrap_or(plan.switch_of_copy(self.catalog, mutant));
        let tests = baseline.reaching(switch).map(|test| &baseline.tests[test]);
        tests.map(|test| (test, cost(test))).collect()
    }
}
