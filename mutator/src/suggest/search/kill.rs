//! Says whether a parting makes a test, and how good a one.

use crate::suggest::scenario::{Calls, Role, Scenario};
use crate::suggest::trial::{OUT_OF_STEPS, PANIC};

/// With a flaw this large the search goes on for a better test.
pub const POOR: usize = 1000;
const ONLY_DEBUG_SHOWS_IT: usize = 3 * POOR;
const ASSERTS_NOTHING: usize = 2 * POOR;
const MUTANT_NEVER_ENDS: usize = POOR;
const EXPECTS_A_PANIC: usize = 40;
const SAYS_WHAT_IT_IS_NOT: usize = 40;
const LONGEST_EXPECTED: usize = 300;

#[derive(Clone)]
pub struct Kill {
    pub scenario: Scenario,
    /// What the original gives, up to what the test asserts last.
    pub seen: Vec<String>,
    /// What the mutant gives where the two part.
    pub mutated: String,
    pub flaw: usize,
    pub cost: usize,
}

impl Kill {
    /// `at` is the place in `seen` at which the mutant has `mutated`.
    pub fn new(scenario: &Scenario, seen: &[String], (at, mutated): (usize, &str), calls: &Calls) -> Option<Self> {
        let is_a_variation = calls[scenario.0.first()?.call].seed.is_some();
        // A mutant that fails in a call with nothing to show still needs an assertion after it.
        let shown = (at..seen.len())
            .find(|&later| is_a_variation || !shows_nothing(&seen[later]) && !seen[later].starts_with(PANIC));
        let at = shown.filter(|_| shows_nothing(seen.get(at).map_or("", |it| it))).unwrap_or(at);
        let (last, scenario) =
            (seen.get(at)?, if is_a_variation { scenario.clone() } else { Scenario(scenario.0.get(..=at)?.to_vec()) });
        let call = &calls[scenario.0.last()?.call];
        let is_debug = call.role == Role::Debug
            || is_a_variation
                && last.split_once(' ').is_some_and(|it| it.1.starts_with('D') && it.0.parse::<u8>().is_ok());
        let flaw = match last {
            _ if last == OUT_OF_STEPS || last.contains("::NAN") || is_debug && last.contains("0x") => return None,
            _ if last.starts_with(PANIC) => (call.may_panic && mutated != OUT_OF_STEPS).then_some(EXPECTS_A_PANIC)?,
            _ if last.len() > LONGEST_EXPECTED && (is_debug || !is_a_variation) => return None,
            _ if is_debug => ONLY_DEBUG_SHOWS_IT,
            _ if !is_a_variation && shows_nothing(last) => ASSERTS_NOTHING,
            _ if last == "=false" && call.template.starts_with("matches!") => SAYS_WHAT_IT_IS_NOT,
            _ => 0,
        };
        let flaw = flaw + if mutated == OUT_OF_STEPS { MUTANT_NEVER_ENDS } else { 0 };
        let cost = flaw + scenario.cost(calls) + last.len().min(60) / 3;
        Some(Self { scenario, seen: seen[..=at].to_vec(), mutated: mutated.to_owned(), flaw, cost })
    }

    /// Whether the test that this makes fails on another mutant, which parts there.
    pub fn covers(&self, at: usize, mutated: &str) -> bool {
        let (last, has_failed) = (self.seen.len() - 1, mutated.starts_with(PANIC));
        at == last && mutated != OUT_OF_STEPS || at < last && has_failed && !self.seen[last].starts_with(PANIC)
    }
}

fn shows_nothing(seen: &str) -> bool {
    seen == "=" || seen == "=()"
}
