//! Decides whether a test may pin a result. It may not if the result is an accident of today's code or of this machine.

use itertools::Itertools;

use crate::suggest::scenario::{Access, Argument, Call, Calls, Parameter, Role, Scenario, Step};
use crate::suggest::trial::{OUT_OF_STEPS, PANIC};
use crate::suggest::value::{Shape, Value};

const LONGEST_EXPECTED: usize = 300;

/// `result` is that of the scenario's last step, and `function` names the mutated function.
pub fn may_be_pinned(scenario: &Scenario, result: &str, function: &str, calls: &Calls) -> bool {
    let Some((last, earlier)) = scenario.0.split_last() else { return false };
    let call = &calls[last.call];
    match call.name.as_str() {
        _ if result == OUT_OF_STEPS || result.contains("::NAN") => false,
        _ if result.starts_with(PANIC) && !call.may_panic => false,
        // Only a test of the code that writes the `Debug` text may pin that text, and then no address in it.
        _ if is_debug_text(call, result) => {
            function == "fmt"
                && result.len() <= LONGEST_EXPECTED
                && !result.contains("0x")
                && !shows_a_private_field(result, calls)
        }
        _ if call.seed.is_some() => true,
        _ if depends_on_the_target(scenario, result, calls) || compares_with_itself(scenario, calls) => false,
        _ if result.starts_with(PANIC) => true,
        "eq" if function != "eq" && compares_two_changed_values(scenario, calls) => false,
        // A collection may reserve more than it was asked for.
        "capacity" if has_a_change(scenario, calls) => false,
        // What a value does after it was made from an invalid range is an accident.
        _ => result.len() <= LONGEST_EXPECTED && !earlier.iter().any(|step| has_an_invalid_range(step, calls)),
    }
}

/// A variation reports a value that has only `Debug` text as the number of its statement, a space and a `D`.
pub fn is_debug_text(call: &Call, result: &str) -> bool {
    let is_of_a_statement = |(number, rest): (&str, &str)| rest.starts_with('D') && number.parse::<u8>().is_ok();
    call.role == Role::Debug || call.seed.is_some() && result.split_once(' ').is_some_and(is_of_a_statement)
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

#[cfg(test)]
mod tests {
    use super::*;

    /// A step is its call's name, the steps that it takes, and its numbers. `push` changes what it takes, and `slice`
    /// takes the text "abc" and a range.
    fn may_pin(steps: &[(&str, &[usize], &[i128])], result: &str, function: &str) -> bool {
        let field =
            Call { role: Role::Helper, template: "&‹0›.major".into(), name: "major".into(), ..Call::default() };
        let (mut calls, mut scenario) = (Calls::from(vec![field]), Scenario::default());
        for &(name, takes, numbers) in steps {
            let access = if name == "push" { Access::Mutable } else { Access::Shared };
            let value = Parameter::Value { access, written: "".into(), name: "".into() };
            let text = (name == "slice").then(|| Value::Bytes(b"abc".into()));
            let literals = text.into_iter().chain(numbers.iter().copied().map(Value::Number)).map(Argument::Literal);
            let call = calls.push(Call {
                name: name.into(),
                template: "f(‹0›, ‹1›..‹2›)".into(),
                parameters: vec![value; takes.len()],
                role: if name == "fmt" { Role::Debug } else { Role::Function },
                ..Call::default()
            });
            let arguments = takes.iter().copied().map(Argument::Result).chain(literals).collect();
            scenario.0.push(Step { call, arguments, wants_error: false });
        }
        may_be_pinned(&scenario, result, function, &calls)
    }

    const NEW: (&str, &[usize], &[i128]) = ("new", &[], &[]);

    #[test]
    fn debug_text_is_pinned_only_for_its_own_code_and_only_with_fields_that_a_test_could_read() {
        let may = |(text, function)| may_pin(&[NEW, ("fmt", &[0], &[])], text, function);
        let cases = [("=V { major: 1 }", "fmt"), ("=V { major: 1 }", "new"), ("=V { major: 1, cache: 2 }", "fmt")];
        assert_eq!(cases.map(may), [true, false, false]);
        assert!(may(("=Tag(a: b)", "fmt")));
    }

    #[test]
    fn a_grown_capacity_and_a_comparison_of_two_changed_values_are_not_pinned() {
        let push = |step: &'static [usize]| ("push", step, &[][..]);
        assert!(may_pin(&[NEW, ("capacity", &[0], &[])], "=4", "new"));
        assert!(!may_pin(&[NEW, push(&[0]), ("capacity", &[0], &[])], "=4", "push"));
        assert!(may_pin(&[NEW, NEW, push(&[0]), ("eq", &[0, 1], &[])], "=true", "push"));
        assert!(!may_pin(&[NEW, NEW, push(&[0]), push(&[1]), ("eq", &[0, 1], &[])], "=true", "push"));
    }

    #[test]
    fn an_invalid_range_may_be_refused_but_may_not_make_a_value() {
        let may = |range: [i128; 2]| may_pin(&[("slice", &[], &range), ("len", &[0], &[])], "=0", "len");
        assert_eq!([[1, 3], [2, 1], [1, 4]].map(may), [true, false, false]);
        assert!(may_pin(&[("slice", &[], &[2, 1])], "N", "slice"));
    }
}
