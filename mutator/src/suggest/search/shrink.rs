//! Generates simpler variants of an input.

use std::iter::zip;
use std::ops::Range;

use itertools::Itertools;

use super::kill::Kill;
use super::literals::fitted;
use super::readability::Readability;
use crate::suggest::scenario::{Argument, CallId, Calls, Parameter, Scenario, Step};
use crate::suggest::value::{Shape, Value};

/// Texts up to this length are repaired byte by byte.
const LONGEST_REPAIRED: usize = 80;
/// Another ending may make a test this much harder to read, which is about one more call.
const COST_OF_A_BETTER_ENDING: usize = 30;

/// Returns variants of the kill's scenario that may make a better test, the cheapest first.
pub fn simpler(kill: &Kill, readability: &Readability) -> Vec<Scenario> {
    let (scenario, calls) = (&kill.scenario, readability.calls);
    let (mut all, last) = (Vec::new(), scenario.0.len() - 1);
    all.push(scenario.recipe(last, calls).0);
    all.extend((0..last).map(|gone| scenario.filtered(|at| at != gone)));
    for (at, step) in scenario.0.iter().enumerate() {
        all.extend(bypassing(scenario, at, calls));
        all.extend(calls.indices().filter_map(|other| by_another_call(scenario, at, other, calls)));
        let places = 0..step.arguments.len();
        all.extend(places.flat_map(|place| with_a_simpler_argument(scenario, (at, place), readability)));
    }
    all.extend(with_plainer_letters(scenario).filter(|_| calls[scenario.0[0].call].seed.is_none()));
    let (most, priced) = (readability.cost(scenario), |other: Scenario| (readability.cost(&other), other));
    let cheaper = all.into_iter().map(priced).filter(|it| it.0 < most);
    // Another ending may be longer and still be better, if it has a shorter result or lacks a flaw.
    let places = (0..=last).flat_map(|at| [(at, at + 1), (at, last.max(at + 1))]).dedup();
    let endings = places.cartesian_product(calls.indices());
    let endings = endings.filter_map(|(place, other)| with_another_ending(scenario, place, other, calls));
    let endings =
        endings.map(priced).filter(|it| it.0 < kill.cost.min(most + COST_OF_A_BETTER_ENDING) && it.1 != *scenario);
    let sound = cheaper.chain(endings).filter(|(_, other)| !other.0.is_empty() && other.lifetimes(calls).is_some());
    sound.sorted_by_key(|it| it.0).map(|it| it.1).dedup().collect()
}

/// Keeps the first `kept` steps of the scenario, and ends it with the call `other` on the result of step `at`.
fn with_another_ending(
    scenario: &Scenario,
    (at, kept): (usize, usize),
    other: CallId,
    calls: &Calls,
) -> Option<Scenario> {
    let new = &calls[other];
    let [Parameter::Value { access, name, .. }, rest @ ..] = &new.parameters[..] else { return None };
    if new.runner != scenario.runner(calls) || !scenario.0[at].result(calls).fits(*access, name) {
        return None;
    }
    let mut changed = Scenario(scenario.0[..kept].to_vec());
    let models = scenario.0[..scenario.0.len().min(kept + 1)].iter().rev().collect_vec();
    let rest = arguments_for(rest, &models, &changed.0, calls)?;
    changed.0.push(Step { call: other, arguments: [vec![Argument::Result(at)], rest].concat(), wants_error: false });
    Some(changed.recipe(changed.0.len() - 1, calls).0)
}

/// Finds an argument for each parameter. That is the next argument for such a parameter in `models`, or else the
/// plainest literal or the latest fitting result of `earlier`.
fn arguments_for(parameters: &[Parameter], models: &[&Step], earlier: &[Step], calls: &Calls) -> Option<Vec<Argument>> {
    let mut given = models.iter().flat_map(|it| zip(&calls[it.call].parameters, &it.arguments)).collect_vec();
    let argument = |parameter: &Parameter| match (given.iter().position(|it| it.0 == parameter), parameter) {
        (Some(place), _) => Some(given.remove(place).1.clone()),
        (None, Parameter::Literal { shape, .. }) => Some(Argument::Literal(shape.plainest())),
        (None, Parameter::Value { access, name, .. }) => {
            earlier.iter().rposition(|it| it.result(calls).fits(*access, name)).map(Argument::Result)
        }
    };
    parameters.iter().map(argument).collect()
}

/// Replaces one letter by `a` or `b` in all texts at once, since a pattern and its match must change together.
fn with_plainer_letters(scenario: &Scenario) -> impl Iterator<Item = Scenario> {
    let texts = scenario.0.iter().flat_map(Step::literals).flat_map(|value| value.text().into_bytes());
    texts.filter(u8::is_ascii_alphanumeric).unique().cartesian_product(*b"ab").map(|(old, new)| {
        let replaced = |bytes: &[u8]| bytes.iter().map(|&byte| if byte == old { new } else { byte }).collect();
        changed(scenario, |value| if let Value::Bytes(it) = value { Some(Value::Bytes(replaced(it))) } else { None })
    })
}

/// Removes a step that returns the type that it takes, as `clone` does. Later steps use its argument instead.
fn bypassing(scenario: &Scenario, at: usize, calls: &Calls) -> Option<Scenario> {
    let (steps, mut changed) = (&scenario.0, scenario.clone());
    let (source, _) =
        steps[at].uses(calls).find(|it| steps[it.0].result(calls).name == steps[at].result(calls).name)?;
    let arguments = changed.0.iter_mut().flat_map(|step| &mut step.arguments);
    arguments.filter(|it| **it == Argument::Result(at)).for_each(|it| *it = Argument::Result(source));
    Some(changed.filtered(|other| other != at))
}

/// Replaces step `at` with the call `other`, if that call returns the same type. A step whose result no other uses may
/// also be replaced with a call that takes the same values, or a method of the same receiver.
fn by_another_call(scenario: &Scenario, at: usize, other: CallId, calls: &Calls) -> Option<Scenario> {
    let (step, last) = (&scenario.0[at], scenario.0.len() - 1);
    let (old, new) = (&calls[step.call], &calls[other]);
    let gives_the_same =
        Step { call: other, arguments: Vec::new(), ..*step }.result(calls).name == step.result(calls).name;
    let takes_the_same = new.parameters == old.parameters
        || matches!(&new.parameters[..], [first @ Parameter::Value { .. }, ..] if old.parameters.first() == Some(first));
    let is_unused = !scenario.is_used(at);
    if new.seed.is_some() || new.runner != old.runner || !(gives_the_same || is_unused && takes_the_same) {
        return None;
    }
    // A call that replaces a builder's last step takes what the builder was given.
    let makers = if is_unused { Vec::new() } else { scenario.makers(at, calls) };
    let models = [at].into_iter().chain(makers).map(|step| &scenario.0[step]).collect_vec();
    let arguments = arguments_for(&new.parameters, &models, &scenario.0[..at], calls)?;
    let mut changed = scenario.clone();
    changed.0[at] = Step { call: other, arguments, ..*step };
    Some(changed.recipe(last, calls).0)
}

fn with_a_simpler_argument(
    scenario: &Scenario,
    (at, place): (usize, usize),
    readability: &Readability,
) -> Vec<Scenario> {
    let calls = readability.calls;
    let smaller = |shape, value| [smaller(shape, value), repaired(shape, value, readability)].concat();
    let (step, call) = (&scenario.0[at], &calls[scenario.0[at].call]);
    let with = |argument: Argument| {
        let mut changed = scenario.clone();
        changed.0[at].arguments[place] = argument;
        changed
    };
    match (&step.arguments[place], &call.parameters[place], call.seed.as_ref().map(|seed| &seed[place])) {
        (Argument::Literal(value), Parameter::Literal { shape, .. }, Some(seed)) => {
            let values = smaller(shape, value).into_iter().filter(|_| seed != value || *shape == Shape::Bool);
            values.chain([seed.clone()]).map(|other| with(Argument::Literal(other))).collect()
        }
        (Argument::Literal(value), Parameter::Literal { shape, .. }, None) => {
            let values = smaller(shape, value);
            let replaced =
                values.iter().filter_map(|other| everywhere(scenario, |it| (it == value).then(|| other.clone())));
            let parts = if let Value::Bytes(bytes) = value {
                runs(bytes.len()).map(|run| &bytes[run]).collect()
            } else {
                Vec::new()
            };
            let cut = parts.into_iter().filter_map(|part| everywhere(scenario, |it| without(part, it)));
            replaced.chain(cut).chain(values.iter().map(|other| with(Argument::Literal(other.clone())))).collect()
        }
        (Argument::Result(used), Parameter::Value { access, name, .. }, _) => {
            let earlier = (0..*used).filter(|&other| scenario.0[other].result(calls).fits(*access, name));
            earlier.map(|other| with(Argument::Result(other)).filtered(|step| step != *used)).collect()
        }
        _ => Vec::new(),
    }
}

/// Applies `change` to every literal, since equal literals may have to stay equal. Returns `None` unless more than one
/// literal changes.
fn everywhere(scenario: &Scenario, change: impl Fn(&Value) -> Option<Value>) -> Option<Scenario> {
    scenario.0.iter().flat_map(Step::literals).filter_map(&change).nth(1)?;
    Some(changed(scenario, change))
}

/// Returns the scenario with each literal replaced for which `change` returns a value.
fn changed(scenario: &Scenario, change: impl Fn(&Value) -> Option<Value>) -> Scenario {
    let mut changed = scenario.clone();
    for argument in changed.0.iter_mut().flat_map(|step| &mut step.arguments) {
        if let Argument::Literal(value) = argument
            && let Some(other) = change(value)
        {
            *value = other;
        }
    }
    changed
}

/// Returns the text with one or two bytes replaced by those that the project's own texts have in such a place. A text
/// that must be rejected thereby loses each fault that the kill does not need.
fn repaired(shape: &Shape, value: &Value, readability: &Readability) -> Vec<Value> {
    let Value::Bytes(text) = value else { return Vec::new() };
    let places = (0..text.len()).filter(|_| text.len() <= LONGEST_REPAIRED).cartesian_product([1, 2]);
    let repair = |(start, count): (usize, usize)| {
        let mut text = text.clone();
        for at in start..text.len().min(start + count) {
            text[at] = readability.likeliest(&text, at)?;
        }
        Some(fitted(shape, Value::Bytes(text)))
    };
    places.filter_map(repair).collect()
}

/// Removes the first occurrence of `part` from a string. A part that is not ASCII is left in, since it may be half of a
/// character.
fn without(part: &[u8], value: &Value) -> Option<Value> {
    let Value::Bytes(bytes) = value else { return None };
    let start = memchr::memmem::find(bytes, part).filter(|_| part.is_ascii())?;
    Some(Value::Bytes([&bytes[..start], &bytes[start + part.len()..]].concat()))
}

fn smaller(shape: &Shape, value: &Value) -> Vec<Value> {
    match (shape, value) {
        (Shape::Integer(_, min, max), Value::Number(number)) => {
            let rounded = (1..20).map(|digits| number - number % 10i128.pow(digits));
            let all = [0, 1, 2, 3, number / 2, number / 10, number - number.signum()].into_iter().chain(rounded);
            all.unique().filter(|it| (min..=max).contains(&it)).map(Value::Number).collect()
        }
        (Shape::Bool, _) => vec![Value::Number(0)],
        (Shape::Char, _) => vec![Value::Number(b'a'.into())],
        (_, Value::Float(float)) => [0.0, 1.0, float.round(), (float / 10.0).round()].map(Value::Float).into(),
        (_, Value::Bytes(bytes)) => {
            let as_letters =
                |run: Range<usize>| [&bytes[..run.start], &b"a".repeat(run.len()), &bytes[run.end..]].concat();
            let digits = bytes.iter().positions(u8::is_ascii_alphanumeric).cartesian_product([b"0", b"1"]);
            let digits = digits.map(|(at, digit)| [&bytes[..at], digit, &bytes[at + 1..]].concat());
            let all =
                shorter(bytes).chain(runs(bytes.len()).map(as_letters)).chain(digits).chain([b"a".into(), b"b".into()]);
            all.map(|bytes| fitted(shape, Value::Bytes(bytes))).collect()
        }
        (_, Value::List(items)) => {
            let shape_at = |at: usize| match shape {
                Shape::Pair(both) => &both[at],
                Shape::List(item) => &**item,
                other => other,
            };
            let changed = items.iter().enumerate().flat_map(|(at, item)| {
                smaller(shape_at(at), item)
                    .into_iter()
                    .take(if matches!(item, Value::Number(_)) { 5 } else { 20 })
                    .map(move |it| [&items[..at], &[it], &items[at + 1..]].concat())
            });
            shorter(items).filter(|_| matches!(shape, Shape::List(_))).chain(changed).map(Value::List).collect()
        }
        _ => Vec::new(),
    }
}

fn shorter<T: Clone>(items: &[T]) -> impl Iterator<Item = Vec<T>> {
    runs(items.len()).map(|run| [&items[..run.start], &items[run.end..]].concat())
}

/// Returns ranges within a list of `items` elements. Their lengths are the powers of two, and 3, 5 and 6.
fn runs(items: usize) -> impl Iterator<Item = Range<usize>> {
    let lengths = (0..12).map(|power| 1usize << power).chain([3, 5, 6]).filter(move |length| *length < 2 * items);
    let starts = move |length: usize| (0..items).step_by(if items <= 40 { 1 } else { length.div_ceil(4) });
    lengths.flat_map(move |length| starts(length).map(move |start| start..items.min(start + length)))
}

#[test]
fn a_step_that_only_passes_its_value_on_is_removed() {
    use crate::suggest::scenario::{Access, Call, Type};
    let call = |takes: Option<&str>, gives: &str| Call {
        parameters: Vec::from_iter(takes.map(|name| Parameter::Value {
            access: Access::Shared,
            written: name.into(),
            name: name.into(),
        })),
        value: Type { name: gives.into(), ..Type::default() },
        ..Call::default()
    };
    let calls = vec![call(None, "List"), call(Some("List"), "List"), call(Some("List"), "usize")].into();
    let step = |call: usize, takes: Option<usize>| Step {
        call: call.into(),
        arguments: Vec::from_iter(takes.map(Argument::Result)),
        wants_error: false,
    };
    let scenario = Scenario(vec![step(0, None), step(1, Some(0)), step(2, Some(1))]);
    assert!(bypassing(&scenario, 1, &calls) == Some(Scenario(vec![step(0, None), step(2, Some(0))])));
    assert!(bypassing(&scenario, 2, &calls).is_none());
}
