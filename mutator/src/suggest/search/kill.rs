//! Turns a difference between original and mutant into the outline of a test, and rates how good that test is.

use super::pinning::{is_debug_text, may_be_pinned};
use super::readability::{HARD_TO_READ, Readability};
use crate::suggest::scenario::{Argument, Calls, Scenario};
use crate::suggest::trial::{OUT_OF_STEPS, PANIC, only_succeeds};

/// A test whose `flaw` is at least this large is poor, so the search continues to look for a better one.
pub const POOR: usize = 1000;
const ONLY_DEBUG_SHOWS_IT: usize = 3 * POOR;
const ASSERTS_NOTHING: usize = 2 * POOR;
const MUTANT_NEVER_ENDS: usize = POOR;
const SAYS_ONLY_THAT_IT_SUCCEEDS: usize = 60;
const EXPECTS_A_PANIC: usize = 40;
const SAYS_WHAT_IT_IS_NOT: usize = 100;
const READS_ONLY_A_PART: usize = 15;
/// A reader cannot see why a test makes a call whose result it neither uses nor asserts, or goes on after an error.
const DISCARDS_A_RESULT: usize = 100;
/// A call with one of these results says hardly more about a value than that it exists.
const TELLS_LITTLE: [&str; 4] = ["=", "=()", "=true", "=false"];

/// An input that kills a mutant. `flaw` rates the weakness of its assertion, and `cost` adds how hard it is to read.
#[derive(Clone)]
pub struct Kill {
    pub scenario: Scenario,
    /// The original's results, up to the last one that the test asserts.
    pub seen: Vec<String>,
    /// The mutant's result at the point where it diverges from the original.
    pub mutated: String,
    pub flaw: usize,
    pub cost: usize,
}

impl Kill {
    /// Returns `None` if the difference makes no acceptable test. `at` is the index in `seen` at which the mutant's
    /// result is `mutated`, and `function` names the mutated function.
    pub fn new(
        scenario: &Scenario,
        seen: &[String],
        (at, mutated): (usize, &str),
        function: &str,
        readability: &Readability,
    ) -> Option<Self> {
        let calls = readability.calls;
        let is_a_variation = calls[scenario.0.first()?.call].seed.is_some();
        let asserted = if is_a_variation { at } else { step_to_assert(scenario, seen, at) };
        let seen = seen.get(..=asserted)?;
        let steps = if is_a_variation { &scenario.0[..] } else { scenario.0.get(..=asserted)? };
        let (mut scenario, last) = (Scenario(steps.to_vec()), &seen[asserted]);
        scenario.0.last_mut()?.wants_error = !is_a_variation && last.starts_with('E');
        if !may_be_pinned(&scenario, last, function, calls) || last.starts_with(PANIC) && mutated == OUT_OF_STEPS {
            return None;
        }
        let call = &calls[scenario.0.last()?.call];
        let denies = call.template.starts_with("matches!") || call.name == "eq" && function != "eq";
        let of_the_assertion = match last {
            _ if last.starts_with(PANIC) => EXPECTS_A_PANIC,
            _ if is_debug_text(call, last) => ONLY_DEBUG_SHOWS_IT,
            _ if !is_a_variation && shows_nothing(last) => ASSERTS_NOTHING,
            _ if only_succeeds(last) => SAYS_ONLY_THAT_IT_SUCCEEDS,
            _ if asserted > at && only_succeeds(&seen[at]) && !call.is_to_string() => READS_ONLY_A_PART,
            _ if last == "=false" && denies => SAYS_WHAT_IT_IS_NOT,
            _ => 0,
        };
        let is_discarded =
            |&step: &usize| !scenario.is_used(step) && (only_succeeds(&seen[step]) || seen[step].starts_with('E'));
        let flaw = of_the_assertion
            + DISCARDS_A_RESULT * (0..scenario.0.len() - 1).filter(is_discarded).count()
            + if mutated == OUT_OF_STEPS { MUTANT_NEVER_ENDS } else { 0 };
        let cost = flaw + readability.cost(&scenario) + last.len().min(60) / 3;
        Some(Self { scenario, seen: seen.to_vec(), mutated: mutated.to_owned(), flaw, cost })
    }

    /// Returns whether a search for a better test is worth its time.
    pub fn is_poor(&self, calls: &Calls) -> bool {
        // A variation always costs that much, which matters only if there is a library to call in its place.
        self.flaw >= POOR || self.cost >= HARD_TO_READ && calls.first().is_some_and(|call| call.seed.is_none())
    }

    /// Returns whether this test also fails on another mutant, which diverges at index `at` with the result `mutated`.
    pub fn covers(&self, at: usize, mutated: &str) -> bool {
        let last = self.seen.len() - 1;
        // The test unwraps each result that a later step takes.
        let fails_to_unwrap =
            || self.scenario.is_used(at) && mutated != OUT_OF_STEPS && mutated.get(..1) != self.seen[at].get(..1);
        at == last && mutated != OUT_OF_STEPS
            || at < last && (mutated.starts_with(PANIC) || fails_to_unwrap()) && !self.seen[last].starts_with(PANIC)
    }
}

fn shows_nothing(seen: &str) -> bool {
    seen == "=" || seen == "=()"
}

/// Returns the step whose result the test asserts, if the mutant diverges at step `at`.
fn step_to_assert(scenario: &Scenario, seen: &[String], at: usize) -> usize {
    // If the mutant fails in a call that returns nothing to assert on, the test runs on to a later call that does.
    let shown = (at..seen.len()).find(|&later| !shows_nothing(&seen[later]) && !seen[later].starts_with(PANIC));
    let at = shown.filter(|_| shows_nothing(&seen[at])).unwrap_or(at);
    // If the mutant fails where the original succeeds, the test also checks the value, if the next call reads it.
    let is_read = scenario.0.get(at + 1).is_some_and(|next| next.arguments == [Argument::Result(at)])
        && seen.get(at + 1).is_some_and(|next| next.starts_with('=') && !TELLS_LITTLE.contains(&&**next));
    at + usize::from(is_read && only_succeeds(&seen[at]))
}
