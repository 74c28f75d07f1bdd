//! Decides whether a difference between original and mutant can be asserted in a test, and how good that test is.

use itertools::Itertools;

use super::readability::{HARD_TO_READ, Readability};
use crate::suggest::scenario::{Access, Argument, Calls, Parameter, Role, Scenario, Step};
use crate::suggest::trial::{OUT_OF_STEPS, PANIC, only_succeeds};
use crate::suggest::value::{Shape, Value};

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
const LONGEST_EXPECTED: usize = 300;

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
        // If the mutant fails in a call that returns nothing to assert on, the test runs on to a later call that does.
        let shown = (at..seen.len())
            .find(|&later| is_a_variation || !shows_nothing(&seen[later]) && !seen[later].starts_with(PANIC));
        let at = shown.filter(|_| shows_nothing(seen.get(at).map_or("", |it| it))).unwrap_or(at);
        // If the mutant fails where the original succeeds, the test also checks the value, if the next call reads it.
        let is_read = scenario.0.get(at + 1).is_some_and(|next| next.arguments == [Argument::Result(at)])
            && seen.get(at + 1).is_some_and(|next| next.starts_with('=') && !TELLS_LITTLE.contains(&&**next));
        let goes_on = is_read && only_succeeds(&seen[at]);
        let reads_a_part = goes_on && !calls[scenario.0[at + 1].call].is_to_string();
        let at = at + usize::from(goes_on);
        let (last, mut scenario) =
            (seen.get(at)?, if is_a_variation { scenario.clone() } else { Scenario(scenario.0.get(..=at)?.to_vec()) });
        scenario.0.last_mut()?.wants_error = !is_a_variation && last.starts_with('E');
        let call = &calls[scenario.0.last()?.call];
        let is_debug = call.role == Role::Debug
            || is_a_variation
                && last.split_once(' ').is_some_and(|it| it.1.starts_with('D') && it.0.parse::<u8>().is_ok());
        let flaw = match last {
            _ if last == OUT_OF_STEPS || last.contains("::NAN") || is_debug && last.contains("0x") => return None,
            // Only a test of the code that writes the `Debug` text may pin that text.
            _ if is_debug && (function != "fmt" || shows_a_private_field(last, calls)) => return None,
            _ if call.name == "eq" && function != "eq" && compares_two_changed_values(&scenario, calls) => return None,
            // A collection may reserve more than it was asked for.
            _ if call.name == "capacity" && has_a_change(&scenario, calls) => return None,
            _ if !is_a_variation
                && (depends_on_the_target(&scenario, last, calls) || compares_with_itself(&scenario, calls)) =>
            {
                return None;
            }
            _ if last.starts_with(PANIC) => (call.may_panic && mutated != OUT_OF_STEPS).then_some(EXPECTS_A_PANIC)?,
            // What a value does after it was made from such a range is an accident.
            _ if scenario.0.iter().rev().skip(1).any(|step| has_an_invalid_range(step, calls)) => return None,
            _ if last.len() > LONGEST_EXPECTED && (is_debug || !is_a_variation) => return None,
            _ if is_debug => ONLY_DEBUG_SHOWS_IT,
            _ if !is_a_variation && shows_nothing(last) => ASSERTS_NOTHING,
            _ if only_succeeds(last) => SAYS_ONLY_THAT_IT_SUCCEEDS,
            _ if reads_a_part => READS_ONLY_A_PART,
            _ if last == "=false"
                && (call.template.starts_with("matches!") || call.name == "eq" && function != "eq") =>
            {
                SAYS_WHAT_IT_IS_NOT
            }
            _ => 0,
        };
        let is_discarded =
            |&step: &usize| !scenario.is_used(step) && (only_succeeds(&seen[step]) || seen[step].starts_with('E'));
        let discarded = (0..scenario.0.len() - 1).filter(is_discarded).count();
        let flaw = flaw + DISCARDS_A_RESULT * discarded + if mutated == OUT_OF_STEPS { MUTANT_NEVER_ENDS } else { 0 };
        let cost = flaw + readability.cost(&scenario) + last.len().min(60) / 3;
        Some(Self { scenario, seen: seen[..=at].to_vec(), mutated: mutated.to_owned(), flaw, cost })
    }

    /// Returns whether a search for a better test is worth its time.
    pub fn is_poor(&self, calls: &Calls) -> bool {
        // A variation always costs that much, which matters only if there is a library to call in its place.
        self.flaw >= POOR || self.cost >= HARD_TO_READ && calls.first().is_some_and(|call| call.seed.is_none())
    }

    /// Returns whether this test also fails on another mutant, which diverges at index `at` with the result `mutated`.
    pub fn covers(&self, at: usize, mutated: &str) -> bool {
        let last = self.seen.len() - 1;
        let has_failed = mutated.starts_with(PANIC)
            || at < last
                && self.scenario.is_used(at)
                && mutated != OUT_OF_STEPS
                && mutated.get(..1) != self.seen[at].get(..1);
        at == last && mutated != OUT_OF_STEPS || at < last && has_failed && !self.seen[last].starts_with(PANIC)
    }
}

fn shows_nothing(seen: &str) -> bool {
    seen == "=" || seen == "=()"
}

/// Returns whether the `Debug` text names a private field. A field counts as public if a helper call reads it.
fn shows_a_private_field(debug_text: &str, calls: &Calls) -> bool {
    let words = debug_text.split(' ').tuple_windows().filter(|(before, _)| before.ends_with(['{', ',']));
    let mut fields =
        words.filter_map(|(_, word)| word.strip_suffix(':')).filter(|it| it.starts_with(char::is_alphabetic));
    fields.any(|field| !calls.iter().any(|call| call.name == field && call.reads_a_field()))
}

/// Returns whether the step takes a range that ends before it starts, or after the end of the step's text.
fn has_an_invalid_range(step: &Step, calls: &Calls) -> bool {
    let length =
        step.literals().find_map(|it| if let Value::Bytes(text) = it { Some(text.len() as i128) } else { None });
    let template = &calls[step.call].template;
    let starts_a_range = |&at: &usize| ["..", "..="].iter().any(|dots| template.contains(&format!("‹{at}›{dots}‹")));
    (0..step.arguments.len()).filter(starts_a_range).any(|at| match step.arguments[at..] {
        [Argument::Literal(Value::Number(start)), Argument::Literal(Value::Number(end)), ..] => {
            start > end || length.is_some_and(|length| end > length)
        }
        _ => false,
    })
}

fn has_a_change(Scenario(steps): &Scenario, calls: &Calls) -> bool {
    steps.iter().flat_map(|step| step.uses(calls)).any(|(_, access)| access == Access::Mutable)
}

/// Returns whether calls have changed both values that the last step takes. Neither is then an expected value that a
/// reader could check.
fn compares_two_changed_values(scenario: &Scenario, calls: &Calls) -> bool {
    let sides = scenario.0.last().into_iter().flat_map(|last| last.uses(calls));
    sides.filter(|side| has_a_change(&scenario.recipe(side.0, calls).0, calls)).count() == 2
}

/// Returns whether the test would contain a `usize` or `isize` value that is too large for a 32-bit target.
fn depends_on_the_target(Scenario(steps): &Scenario, expected: &str, calls: &Calls) -> bool {
    let is_too_wide = |argument: (&Argument, &Parameter)| match argument {
        (
            Argument::Literal(Value::Number(number)),
            Parameter::Literal { shape: Shape::Integer("usize" | "isize", _, max), .. },
        ) => number != max && i32::try_from(*number).is_err(),
        _ => false,
    };
    let numbers = || expected.split(|mark: char| !mark.is_ascii_digit()).filter_map(|it| it.parse::<u128>().ok());
    let gives_a_size = steps.last().is_some_and(|last| calls[last.call].value.name.contains("size"));
    steps.iter().flat_map(|step| step.arguments.iter().zip(&calls[step.call].parameters)).any(is_too_wide)
        || gives_a_size && numbers().any(|number| u32::try_from(number).is_err())
}

/// Returns whether the last call takes one value twice. A reader takes `a == a` for an assertion that cannot fail.
fn compares_with_itself(Scenario(steps): &Scenario, calls: &Calls) -> bool {
    steps.last().is_some_and(|last| !last.uses(calls).map(|(step, _)| step).all_unique())
}

#[test]
fn debug_text_may_show_only_fields_that_a_test_could_read() {
    let field = crate::suggest::scenario::Call {
        role: Role::Helper,
        template: "&‹0›.major".into(),
        name: "major".into(),
        ..Default::default()
    };
    let shows = |text| shows_a_private_field(text, &vec![field.clone()].into());
    assert_eq!(["=V { major: 1 }", "=V { major: 1, cache: 2 }", "=Tag(a: b)"].map(shows), [false, true, false]);
}
