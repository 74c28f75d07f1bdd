//! Finds how far a survivor's change spreads, that is, whether it makes a function return a different value in a test.

use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;
use rayon::prelude::*;

use super::model::Spread;
use super::values::Survivor;
use crate::error::Result;
use crate::exec::Seen;
use crate::ids::{BodyId, MutantId, ProbeId, TestId};
use crate::mutate::{Catalog, Operator};
use crate::testing::MutantRunner;
use crate::weave::{Plan, Route};

/// Each survivor's change is tracked in at most this many of its tests.
const TESTS_FOLLOWED: usize = 2;

/// The values that functions return with no mutant on.
pub struct Returns<'a> {
    catalog: &'a Catalog,
    plan: &'a Plan,
    runner: &'a MutantRunner<'a>,
    /// Maps each function to the probe that observes its return values.
    observers: HashMap<BodyId, ProbeId>,
    /// Maps each test to the watched functions that returned the same values in two runs of it.
    original: HashMap<TestId, Vec<(BodyId, Seen)>>,
}

impl<'a> Returns<'a> {
    /// Records the original return values. `followed` pairs each survivor with the tests to track it in. The survivors'
    /// own functions are watched, and so is every exported function that those tests reach.
    pub fn record(
        (catalog, plan, runner): (&'a Catalog, &'a Plan, &'a MutantRunner<'a>),
        followed: &[(MutantId, Vec<TestId>)],
    ) -> Result<Self> {
        let bodies = catalog.mutants.iter_enumerated().filter(|(_, mutant)| mutant.operator == Operator::Body);
        let observers = bodies.filter_map(|(id, mutant)| Some((catalog.body_of(mutant), plan.observer(catalog, id)?)));
        let mut returns = Self { catalog, plan, runner, observers: observers.collect(), original: HashMap::new() };
        let mut watched = HashMap::<TestId, BTreeSet<BodyId>>::new();
        for (mutant, tests) in followed {
            let own = catalog.body_of(&catalog.mutants[*mutant]);
            tests.iter().for_each(|&test| {
                watched.entry(test).or_default().extend(returns.observers.contains_key(&own).then_some(own))
            });
        }
        for &body in returns.observers.keys().filter(|&&body| catalog.bodies[body].interface.is_exported) {
            for test in runner.baseline.reaching(catalog.bodies[body].entry) {
                watched.entry(test).and_modify(|bodies| _ = bodies.insert(body));
            }
        }
        let record = |(test, bodies): (TestId, BTreeSet<BodyId>)| {
            let bodies = Vec::from_iter(bodies);
            let (first, second) = (returns.watch(test, &bodies, None)?, returns.watch(test, &bodies, None)?);
            let steady = bodies.into_iter().zip(first).zip(second).filter(|((_, first), second)| first == second);
            Ok((test, steady.map(|(seen, _)| seen).filter(|(_, seen)| !seen.is_cut_short).collect()))
        };
        returns.original = watched.into_par_iter().filter(|it| !it.1.is_empty()).map(record).collect::<Result<_>>()?;
        Ok(returns)
    }

    /// Returns the tests in which to track a survivor's change. The tests in `differing` come first.
    pub fn tests_to_follow(runner: &MutantRunner, survivor: &Survivor, differing: &[TestId]) -> Vec<TestId> {
        let tests = differing.iter().copied().chain(survivor.passes.iter().map(|pass| pass.0).sorted()).unique();
        let is_short =
            |&test: &TestId| !runner.baseline.tests[test].is_long() && runner.baseline.tests[test].job.is_some();
        tests.filter(is_short).take(TESTS_FOLLOWED).collect()
    }

    /// Finds how far the mutant's change spreads in these tests. Returns `None` if the readable return values do not
    /// show it.
    pub fn spread(&self, mutant: MutantId, tests: &[TestId]) -> Result<Option<Spread>> {
        let own = self.catalog.body_of(&self.catalog.mutants[mutant]);
        let (mut own_results, mut has_a_public_result) = (Vec::new(), false);
        for (&test, original) in tests.iter().filter_map(|test| Some((test, self.original.get(test)?))) {
            let bodies = original.iter().map(|(body, _)| *body).collect_vec();
            let mutated = self.watch(test, &bodies, Some(mutant))?;
            // A copy of a function has no probe that observes its return values.
            let is_shown = |body: BodyId| body != own || self.plan.routes[mutant] == Route::Inline;
            let compared = original.iter().zip(&mutated).filter(|((body, _), _)| is_shown(*body));
            let compared = compared.filter_map(|((body, was), is)| Some((*body, has_changed(was, is)?))).collect_vec();
            let public = || compared.iter().filter(|(body, _)| self.catalog.bodies[*body].interface.is_exported);
            if let Some(&(body, _)) = public().filter(|it| it.1).min_by_key(|(body, _)| *body != own) {
                return Ok(Some(Spread::PublicResultChanged(body, test)));
            }
            has_a_public_result |= public().next().is_some();
            own_results.extend(compared.iter().filter(|it| it.0 == own).map(|it| it.1));
        }
        let ends_alike = own_results.len() == tests.len() && !own_results.is_empty() && !own_results.contains(&true);
        Ok(match ends_alike && !self.catalog.bodies[own].interface.changes_an_input {
            true => Some(Spread::OwnResultSame(tests[0])),
            false => has_a_public_result.then_some(Spread::PublicResultsSame),
        })
    }

    fn watch(&self, test: TestId, bodies: &[BodyId], mutant: Option<MutantId>) -> Result<Vec<Seen>> {
        let watched = bodies.iter().map(|body| self.observers[body]).collect();
        Ok(self.runner.watch(test, mutant, watched)?.map(|run| run.trace.seen).unwrap_or_default())
    }
}

/// Returns whether a function's return values have changed, or `None` if that cannot be determined, as when the
/// function was called a different number of times. Another order is no sign of a change, since threads may cause it.
fn has_changed(was: &Seen, is: &Seen) -> Option<bool> {
    let has_changed = was.multiset != is.multiset;
    let is_readable = has_changed || was.sequence == is.sequence && !was.is_partial && !is.is_partial;
    (was.values == is.values && was.values > 0 && !is.is_cut_short && is_readable).then_some(has_changed)
}
