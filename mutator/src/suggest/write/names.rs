//! Names a test after the function that it calls, the result, and the circumstances.

use itertools::Itertools;

use super::literal_words::{MOST_WORDS, first_words, in_words, plain, snake_case, spelled_out};
use crate::suggest::scenario::{Access, Argument, Call, Calls, Parameter, Role, Scenario, Step};
use crate::suggest::trial::PANIC;
use crate::suggest::value::{Shape, Value};

/// These methods only expose a result, so a test is normally named after an earlier call.
const OBSERVERS: [&str; 9] = ["display", "fmt", "len", "as_str", "as_slice", "iter", "into_iter", "as_ref", "deref"];

/// Returns a name that says nothing of the input, and then the possible names for the test, the best first. `functions`
/// names the mutated functions, and `case` describes a case in which the first mutant differs from the original.
pub fn name_of(
    scenario: &Scenario,
    seen: &str,
    calls: &Calls,
    functions: &[&str],
    case: &str,
) -> (String, Vec<String>) {
    let (steps, last) = (&scenario.0, scenario.0.len() - 1);
    let at = subject_of(scenario, calls, functions);
    let (subject, shown) = (&calls[steps[at].call], &calls[steps[last].call]);
    let changed = |step: &Step| step.uses(calls).find(|it| it.1 == Access::Mutable).map(|it| it.0);
    let is_rejected = steps[at].wants_error && at < last || seen.starts_with('E') && at == last;
    // If the call mutates an argument and its result is unused, later steps inspect the mutated value instead.
    let is_a_change = changed(&steps[at]).is_some() && !steps.iter().flat_map(|it| it.uses(calls)).any(|it| it.0 == at);
    let all_inputs = steps.iter().flat_map(|step| numbers_and_texts(step, calls)).collect_vec();
    let gives_back_the_input =
        matches!(&all_inputs[..], [text @ Value::Bytes(_)] if seen.get(1..) == Some(&format!("{:?}", text.text())));
    let behaviour = match verb(subject) {
        verb if is_rejected && seen.starts_with("=\"") => format!("{verb} reports {}", first_words(seen)),
        verb if is_rejected && shown.template.starts_with("matches!") && seen == "=true" => {
            format!("{verb} reports {}", shown.name)
        }
        verb if is_rejected => format!("{verb} rejects"),
        _ if gives_back_the_input => format!("{} gives back the input", verb(shown)),
        _ if at == last => outcome(shown, seen),
        // A final `==` only checks the result, so the name leaves it out.
        verb if shown.name == "eq" => verb.to_owned(),
        verb if is_a_change => format!("{} after {verb}", outcome(shown, seen)),
        verb => format!("{verb} {}", outcome(shown, seen)),
    };

    let receiver = if let Some(Argument::Result(step)) = steps[at].arguments.first() { Some(*step) } else { None };
    let earlier = steps[..at].iter().rfind(|step| receiver.is_some() && changed(step) == receiver);
    let maker = receiver.map(|step| &steps[step]).filter(|_| earlier.is_none());
    let state = match (earlier, maker.filter(|step| step.arguments.is_empty()).map(|step| &*calls[step.call].name)) {
        (Some(step), _) if !is_a_change => Some(format!("after {}", verb(&calls[step.call]))),
        (_, Some("new")) if !is_a_change => Some("when new".to_owned()),
        (_, Some("default")) if !is_a_change => Some("by default".to_owned()),
        _ => None,
    };
    let source =
        maker.filter(|it| it.arguments.len() == 1 && steps[at].literals().next().is_none()).unwrap_or(&steps[at]);
    let takes_an_object = behaviour.ends_with("rejects") || behaviour.ends_with("accepts");
    let special =
        in_words(&numbers_and_texts(source, calls)).filter(|_| all_inputs.len() == 1 || !seen.starts_with('='));
    // A small number that only sets the scene, such as a key, says nothing about the test.
    let is_filler = |value: &&Value| matches!(value, Value::Number(0..4)) && !steps[at].literals().contains(value);
    let telling = all_inputs.iter().copied().filter(|it| !is_filler(it)).collect_vec();
    let input = special
        .filter(|_| !telling.is_empty())
        .or_else(|| spelled_out(&telling))
        .filter(|_| !behaviour.contains(" reports "));
    let input = input.filter(|input| !gives_back_the_input || plain(input).is_none());
    let input = input.map(|input| if takes_an_object { input } else { format!("for {input}") });
    let case =
        in_few_words(case).map(|case| format!("{} {case}", if takes_an_object { "input where" } else { "when" }));
    // `case` uses the names of the code's internal variables, so it is used only if nothing else describes the input.
    let mut circumstances = [state, input].into_iter().flatten().collect_vec();
    circumstances.extend(case.clone().filter(|_| takes_an_object && circumstances.is_empty()));
    // A formatter or a view is known to its users by the function that returns it.
    let is_a_view = |made_by: &&Call| made_by.owner.is_empty() && OBSERVERS.contains(&&*subject.name);
    let owner = maker.map(|step| &calls[step.call]).filter(is_a_view).map_or(&subject.owner, |it| &it.name);
    let any_input = match behaviour.rsplit(' ').next() {
        Some("rejects") => "invalid input",
        Some("accepts") => "valid input",
        // A test must not have the name of the function that it imports.
        _ if owner.is_empty() && snake_case(&behaviour) == subject.name => "of known input",
        _ => "",
    };
    let first = circumstances.first().map_or(any_input, String::as_str);
    let name = format!("{owner} {behaviour} {first}");
    let more = circumstances.get(1).cloned().or(case.filter(|case| case != first));
    // The iterators of a map and of a set often have the same name, so a longer name starts with the first call's type.
    let origin = Some(&calls[steps[0].call].owner).filter(|it| !it.is_empty() && !subject.owner.starts_with(*it));
    let function =
        functions.iter().find(|it| **it != subject.name && **it != "fmt" && !it.contains(char::is_uppercase));
    let longer = [
        origin.map(|origin| format!("{origin} {name}")),
        more.map(|more| format!("{name} {more}")),
        function.map(|function| format!("{name} in {function}")),
    ];
    let names = [Some(name)].into_iter().chain(longer).flatten().map(|it| snake_case(&it)).collect();
    (snake_case(&format!("{owner} {behaviour} {any_input}")), names)
}

/// Returns the index of the step that the test is about.
fn subject_of(Scenario(steps): &Scenario, calls: &Calls, functions: &[&str]) -> usize {
    let last = steps.len() - 1;
    let is_mutated = |step: &Step| functions.contains(&&*calls[step.call].name);
    let does_work =
        |step: &Step| calls[step.call].role == Role::Function && !OBSERVERS.contains(&&*calls[step.call].name);
    // If no step calls a mutated function directly, a test that ends in `format!` is about the formatting.
    let is_about_text = calls[steps[last].call].template.starts_with("format!") || functions.contains(&"fmt");
    let shows_a_value = is_about_text && !steps.iter().any(|step| step.wants_error);
    let at = steps.iter().rposition(is_mutated).or(steps.iter().rposition(does_work).filter(|_| !shows_a_value));
    at.unwrap_or(last)
}

/// Returns the step's literals without each `char` and `bool`, which a `Value` would present as a number.
fn numbers_and_texts<'a>(step: &'a Step, calls: &Calls) -> Vec<&'a Value> {
    let shapes = calls[step.call].parameters.iter().filter_map(|parameter| match parameter {
        Parameter::Literal { shape, .. } => Some(shape),
        Parameter::Value { .. } => None,
    });
    step.literals().zip(shapes).filter(|it| !matches!(it.1, Shape::Char | Shape::Bool)).map(|it| it.0).collect()
}

fn verb(call: &Call) -> &str {
    match call.name.as_str() {
        "from_str" => "parse",
        "fmt" => "debug output",
        "display" if call.template.contains(":.") => "display with a precision",
        "display" if call.template.contains(":#") => "alternate display",
        "display" if call.template.starts_with("format!") => "padded display",
        "part" | "contents" if call.role == Role::Helper => "output",
        field if field.parse::<u8>().is_ok() => "value",
        other => other,
    }
}

/// Describes a call and its result in words.
fn outcome(call: &Call, seen: &str) -> String {
    let (verb, literal) = (verb(call), seen.get(1..).unwrap_or_default());
    let value = match literal.trim_start_matches(['&', '*']).trim_start_matches("b\"").trim_matches('"') {
        "" | "[]" if !literal.is_empty() => Some("empty".to_owned()),
        text => plain(text.rsplit_once("Ordering»::").map_or(text, |it| it.1)),
    };
    match (seen.chars().next().unwrap_or(PANIC), value) {
        (PANIC, _) => format!("{verb} panics"),
        ('=', _) if seen == "=true" || seen == "=false" => answer(call, seen == "=true"),
        ('N', _) => format!("{verb} is none"),
        ('E', _) => format!("{verb} fails"),
        (_, Some(value)) => format!("{verb} is {value}"),
        ('S', _) => format!("{verb} is some"),
        ('O', _) if call.parameters.is_empty() => format!("{verb} succeeds"),
        ('O', _) => format!("{verb} accepts"),
        _ => verb.to_owned(),
    }
}

/// Describes in words the result of a call that returns a `bool`.
fn answer(call: &Call, holds: bool) -> String {
    let (name, not) = (call.name.as_str(), if holds { "" } else { "not" });
    let orders = [("lt", "less"), ("le", "less or equal"), ("gt", "greater"), ("ge", "greater or equal")];
    match (name, name.split_once('_'), orders.iter().find(|it| it.0 == name)) {
        _ if call.template.starts_with("matches!") => format!("is {not} {name}"),
        ("hash", ..) if holds => "hash is the same for equal values".to_owned(),
        ("eq", ..) if holds => "equality holds for equal values".to_owned(),
        ("hash" | "eq", ..) => format!("{} tells values apart", name.replace("eq", "equality")),
        (.., Some((_, order))) if holds => format!("compares {order}"),
        (.., Some((_, order))) => format!("does not compare {order}"),
        ("is_match", ..) => if holds { "matches" } else { "does not match" }.to_owned(),
        (_, Some(("is", rest)), _) => format!("is {not} {rest}"),
        (_, Some(("has", rest)), _) => format!("has {} {rest}", if holds { "" } else { "no" }),
        ("matches", ..) if !holds => "does not match".to_owned(),
        ("matches" | "contains" | "starts_with" | "ends_with", ..) if holds => name.to_owned(),
        ("contains" | "starts_with" | "ends_with", ..) => {
            format!("does not {}", name.replace("s_with", "_with").trim_end_matches('s'))
        }
        _ => format!("{name} is {holds}"),
    }
}

/// Returns the case in snake case, or `None` if it is too long or too technical for a name.
fn in_few_words(case: &str) -> Option<String> {
    let words = snake_case(case).replace("is_empty_is_false", "is_not_empty");
    let words = words.trim_end_matches("_is_true");
    let is_plain = !case.contains(['!', '&', '|', '=', '<', '>', '[', '\'', '"'])
        && !words.split('_').any(|word| ["returns", "self", "matches", "false"].contains(&word));
    (is_plain && words.starts_with(char::is_alphabetic) && words.split('_').count() <= MOST_WORDS)
        .then(|| words.to_owned())
}

#[test]
fn a_name_says_what_the_call_gives_and_holds_no_literal_that_it_would_garble() {
    for (function, input, seen, name) in [
        ("is_root", "a", "=false", "node_is_not_root"),
        ("lt", "a", "=false", "node_does_not_compare_less"),
        ("width", "abc", "=3", "node_width_is_3_for_abc"),
        ("width", "a+", "=-3", "node_width_for_a_plus"),
        ("matches", "^1.2", "=false", "node_does_not_match_for_caret_1_2"),
        ("is_match", "*.", "=false", "node_does_not_match_for_star_dot"),
        ("from_str", "", "E", "node_parse_rejects_empty_input"),
        ("from_str", "1.@", "E", "node_parse_rejects_1_at"),
        (
            "from_str",
            "abcdefghijklmnopqrstuvwxyz abcdefghijklmnopqrstuvwxyz",
            "E",
            "node_parse_rejects_input_where_build_is_empty",
        ),
        ("body", "ab", "=&*b\"\"", "node_body_is_empty_for_ab"),
        ("name", "ab", "=\"ab\"", "node_name_gives_back_the_input"),
    ] {
        let parameters = vec![Parameter::Literal { shape: Shape::Text, is_ambiguous: false }];
        let calls = vec![Call { name: function.into(), owner: "Node".into(), parameters, ..Call::default() }].into();
        let arguments = vec![Argument::Literal(Value::Bytes(input.into()))];
        let scenario = Scenario(vec![Step { call: 0.into(), arguments, wants_error: false }]);
        assert_eq!(name_of(&scenario, seen, &calls, &[], "`build.is_empty()` is true").1[0], name);
    }
}
