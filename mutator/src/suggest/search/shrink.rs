//! The simpler neighbours of an input.

use itertools::Itertools;

use super::literals::fitted;
use crate::suggest::scenario::{Argument, Calls, Parameter, Scenario};
use crate::suggest::value::{Shape, Value};

/// Each costs less than the input, and the cheapest comes first.
pub fn simpler(scenario: &Scenario, calls: &Calls) -> Vec<Scenario> {
    let (mut all, last) = (Vec::new(), scenario.0.len() - 1);
    all.push(scenario.recipe(last, calls).0);
    all.extend((0..last).map(|gone| scenario.filtered(|at| at != gone)));
    for (at, step) in scenario.0.iter().enumerate() {
        for alike in
            calls.indices().filter(|&other| calls[other].seed.is_none() && calls[other].is_like(&calls[step.call]))
        {
            let mut changed = scenario.clone();
            changed.0[at].call = alike;
            all.push(changed);
        }
        for (place, both) in step.arguments.iter().zip(&calls[step.call].parameters).enumerate() {
            let with = |argument: Argument| {
                let mut changed = scenario.clone();
                changed.0[at].arguments[place] = argument;
                changed
            };
            match both {
                (Argument::Literal(value), Parameter::Literal { shape, .. }) => {
                    let seed = calls[step.call].seed.as_ref().map(|seed| &seed[place]);
                    let values =
                        smaller(shape, value).into_iter().filter(|_| seed != Some(value) || *shape == Shape::Bool);
                    for other in values.chain(seed.cloned()) {
                        all.extend(
                            [
                                everywhere(scenario, value, &other).filter(|_| seed.is_none()),
                                Some(with(Argument::Literal(other))),
                            ]
                            .into_iter()
                            .flatten(),
                        );
                    }
                }
                (Argument::Result(used), Parameter::Value { access, name, .. }) => {
                    let earlier = (0..*used).filter(|&other| scenario.0[other].result(calls).fits(*access, name));
                    all.extend(earlier.map(|other| with(Argument::Result(other)).filtered(|step| step != *used)));
                }
                _ => {}
            }
        }
    }
    let most = scenario.cost(calls);
    all.retain(|other| !other.0.is_empty() && other.cost(calls) < most && other.lifetimes(calls).is_some());
    all.into_iter().sorted_by_cached_key(|other| other.cost(calls)).dedup().collect()
}

/// Literals that are equal may have to stay so. `None` if there is only the one.
fn everywhere(scenario: &Scenario, old: &Value, new: &Value) -> Option<Scenario> {
    let (mut changed, old) = (scenario.clone(), Argument::Literal(old.clone()));
    let equal = changed.0.iter_mut().flat_map(|step| &mut step.arguments).filter(|argument| **argument == old);
    (equal.map(|argument| *argument = Argument::Literal(new.clone())).count() > 1).then_some(changed)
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
            let plainer = bytes.iter().enumerate().filter(|_| bytes.len() <= 60).map(|(at, byte)| {
                [&bytes[..at], if byte.is_ascii_digit() { b"1" } else { b"a" }, &bytes[at + 1..]].concat()
            });
            shorter(bytes).chain(plainer).map(|bytes| fitted(shape, Value::Bytes(bytes))).collect()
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
                    .take(5)
                    .map(move |it| [&items[..at], &[it], &items[at + 1..]].concat())
            });
            shorter(items).filter(|_| matches!(shape, Shape::List(_))).chain(changed).map(Value::List).collect()
        }
        _ => Vec::new(),
    }
}

/// Without one run of items, for runs of each length that is a power of two.
fn shorter<T: Clone>(items: &[T]) -> impl Iterator<Item = Vec<T>> {
    let lengths = (0..12).map(|power| 1usize << power).filter(|length| *length < 2 * items.len());
    let runs =
        lengths.flat_map(|length| (0..items.len()).step_by(length.div_ceil(4)).map(move |start| start..start + length));
    runs.map(|run| [&items[..run.start], items.get(run.end..).unwrap_or_default()].concat())
}
