//! Which mutants a build settles, and what later results do to the others.

use super::*;
use crate::config::{Engine, OperatorSet};
use crate::harness::Failure;
use crate::mutate::tests::catalog_of;
use crate::os::{Ending, Limit};
use crate::weave::{Plan, Rejection, Route};

/// It has two mutants.
pub fn catalog() -> Catalog {
    catalog_of("fn f() -> bool { g() }", OperatorSet::All)
}

pub fn results_of(states: [State; 2]) -> Results {
    Results { states: states.into_iter().map(Mutex::new).collect(), needs_plain_builds: HashSet::new(), journal: None }
}

pub fn queued() -> Results {
    results_of([(); 2].map(|()| State::Queued { build: Build::Switched, claim: None }))
}

pub fn result(word: &str) -> MutantResult {
    let killer = |test| Killer { test: TestId::new(test), reliability: Reliability::Steady };
    match word {
        "killed" => MutantResult::Killed(killer(0), Failure::Ended(Ending::Exit(1))),
        "killed by 1" => MutantResult::Killed(killer(1), Failure::DidNotPanic),
        "runaway" => MutantResult::Runaway(killer(0), Limit::Time),
        "slow build" => MutantResult::BuildRunaway(Limit::Time),
        "survived" => MutantResult::Survived(vec![(TestId::new(0), None)].into()),
        "flaky" => MutantResult::Flaky(TestId::new(0), Doubt::DidNotRepeat),
        "linted" => MutantResult::Unviable(Rejection::Lint { name: "l".to_owned(), message: "no".to_owned() }),
        "unviable" => MutantResult::Unviable(Rejection::Error("no".to_owned())),
        other => panic!("{other}"),
    }
}

/// Any word but `-` is the rule of a no-op.
pub fn claim(word: &str) -> Option<Claim> {
    (word != "-").then(|| Claim::NoOp(Proof { rule: word.to_owned(), says: String::new() }))
}

fn planned(routes: [Route; 2], engine: Engine, verifies_proofs: bool, is_built: bool) -> [String; 2] {
    let mut plan = Plan::new(&catalog(), &index_vec::index_vec![true; 2]);
    plan.routes = routes.into_iter().collect();
    let mut results = results_of([State::Unplanned, State::Unplanned]);
    results.plan(&AfterBuild { plan: &plan, is_built: &|_| is_built, engine, verifies_proofs });
    [0, 1].map(|mutant| match results.state(MutantId::new(mutant)) {
        State::Queued { build, claim: None } => format!("{build:?}"),
        State::Queued { build, claim: Some(_) } => format!("{build:?} with its claim"),
        State::Proven(_) => "no-op".to_owned(),
        State::Tested { result: MutantResult::Unviable(_), .. } => "unviable".to_owned(),
        State::NotBuilt => "not built".to_owned(),
        _ => panic!("no first state"),
    })
}

#[test]
fn a_mutant_is_spared_a_run_only_by_the_compiler() {
    use Route::{Copied, Inline, Rebuild, SameValue};
    let unviable = || Route::Unviable(Rejection::Error(String::new()));
    let (default, verifying, rebuilding) =
        ((Engine::Switched, false), (Engine::Switched, true), (Engine::Rebuild, false));
    for ((engine, verifies), routes, expected) in [
        (default, [Inline, Copied], ["Switched", "Switched"]),
        (default, [Rebuild, unviable()], ["Plain", "unviable"]),
        (default, [SameValue, Rebuild], ["no-op", "Plain"]),
        (verifying, [Inline, SameValue], ["Switched", "Plain with its claim"]),
        (rebuilding, [Inline, unviable()], ["Plain", "Plain"]),
        (rebuilding, [SameValue, Inline], ["no-op", "Plain"]),
    ] {
        assert_eq!(planned(routes.clone(), engine, verifies, true), expected, "{routes:?}");
        assert_eq!(planned(routes, engine, verifies, false), ["not built"; 2]);
    }
}

#[test]
fn a_mutant_that_passes_when_switched_is_open_while_a_test_needs_a_plain_build() {
    for (words, needs_plain_builds, open) in [
        (["survived", "flaky"], true, &[0, 1][..]),
        (["survived", "flaky"], false, &[]),
        (["killed", "runaway"], true, &[]),
    ] {
        let mut results = queued();
        results.require_plain_builds(|_| needs_plain_builds);
        (0..2).for_each(|at| results.record(MutantId::new(at), result(words[at]), Build::Switched).unwrap());
        assert_eq!(results.awaiting(Build::Plain), open, "{words:?}");
        assert_eq!(results.is_complete(), open.is_empty());
        open.iter().for_each(|&at| results.record(MutantId::new(at), result("survived"), Build::Plain).unwrap());
        assert!(results.is_complete() && results.awaiting(Build::Plain).is_empty());
    }
}

#[test]
fn a_survivor_is_one_that_ran_and_lived_with_no_proof() {
    let tested = |word, claimed| State::Tested { result: result(word), build: Build::Switched, claim: claim(claimed) };
    let survivors = |results: &Results| Vec::from_iter(results.survivors().iter().map(|survivor| survivor.0.index()));
    assert_eq!(survivors(&results_of([tested("killed", "-"), tested("survived", "-")])), [1]);
    assert_eq!(survivors(&results_of([tested("survived", "guard"), tested("flaky", "-")])), [0; 0]);
    let both = results_of([tested("survived", "-"), tested("survived", "-")]);
    assert_eq!(survivors(&both), [0, 1]);
    both.record_proof(MutantId::new(1), Proof { rule: "compiler".to_owned(), says: String::new() });
    assert_eq!(survivors(&both), [0]);
}
