//! Writes a sequence of calls as the statements of a test.

use itertools::Itertools;

use super::literal_words::snake_case;
use super::tables::LITERAL;
use crate::suggest::scenario::{Access, Argument, Call, Calls, Parameter, Scenario, Wrapper};
use crate::suggest::trial::PANIC;
use crate::suggest::value::grouped;

const LONGEST_INLINED: usize = 60;
const LONGEST_CHAIN: usize = 48;

/// Returns the statements of the test. The last statement asserts that the last call returns `seen`, unless `seen` is a
/// panic or a value that cannot be asserted. `earlier` holds the results of the other calls, as far as they are known.
pub fn statements(scenario: &Scenario, (earlier, seen): (&[String], &str), calls: &Calls) -> Vec<String> {
    let (steps, last) = (&scenario.0, scenario.0.len() - 1);
    let users = |of: usize| {
        steps
            .iter()
            .enumerate()
            .flat_map(move |(at, it)| it.uses(calls).filter(move |it| it.0 == of).map(move |it| (at, it.1)))
    };
    let ended = scenario.lifetimes(calls).map(|it| it.ended).unwrap_or_default();
    // `results` holds the expression for each step's result, and whether that expression is a variable.
    let (mut results, mut lines) = (Vec::<(String, bool)>::new(), Vec::new());
    for (at, step) in steps.iter().enumerate() {
        let call = &calls[step.call];
        let must_go =
            ended.get(at).into_iter().flatten().filter(|&&it| results[it].1 && steps[it].result(calls).needs_drop);
        lines.extend(must_go.map(|&gone| format!("drop({});", results[gone].0)));
        let arguments = step.arguments.iter().zip(&call.parameters).map(|both| match both {
            (Argument::Literal(value), Parameter::Literal { shape, is_ambiguous }) => shape.spell(value, *is_ambiguous),
            (Argument::Result(from), Parameter::Value { name, .. }) if steps[*from].result(calls).name != *name => {
                results[*from]
                    .0
                    .strip_prefix('&')
                    .map_or_else(|| format!("*{}", results[*from].0), |it| it.trim_start_matches("mut ").into())
            }
            (Argument::Result(from), _) => results[*from].0.clone(),
            _ => String::new(),
        });
        let template = as_a_method(&call.template).filter(|_| at == last && seen == "=false");
        let call = &Call { template: template.unwrap_or_else(|| call.template.clone()), ..call.clone() };
        let expression = filled(&call.template, &arguments.collect_vec());
        if at == last {
            lines.push(assertion(&expression, seen, call, scenario, calls));
            break;
        }
        let value = unwrapped(&expression, call, step.wants_error);
        let is_inlined = match users(at).collect_vec()[..] {
            [user] => {
                ended.get(user.0).is_none_or(Vec::is_empty) && can_be_inlined(scenario, (at, &value), user, calls)
            }
            _ => false,
        };
        results.push(if is_inlined {
            (value, false)
        } else if let Some(seen) = earlier.get(at).filter(|it| !scenario.is_used(at) && is_worth_asserting(it)) {
            lines.push(assertion(&expression, seen, call, scenario, calls));
            (String::new(), false)
        } else if !scenario.is_used(at) {
            let is_dropped = call.value.name == "()"
                || call.parameters.iter().any(|it| matches!(it, Parameter::Value { access: Access::Mutable, .. }));
            let kept =
                if call.value.wrapper == Some(Wrapper::Option) && !step.wants_error { &expression } else { &value };
            lines.push(format!("{}{kept};", if is_dropped { "" } else { "let _ = " }));
            (String::new(), false)
        } else if let Some(builder) = builder_of(scenario, at, calls).map(|it| &results[it]).filter(|it| it.1) {
            lines.push(format!("{value};"));
            (format!("&mut {}", builder.0), false)
        } else {
            let name = variable(call, step.wants_error, &results);
            let is_mutable = users(at).any(|it| it.1 == Access::Mutable) && !step.result(calls).name.starts_with('&');
            lines.push(format!("let {}{name} = {value};", if is_mutable { "mut " } else { "" }));
            (name, true)
        });
    }
    lines
}

/// Returns whether the expression `value` of step `at` can stand in the one step that uses it, in place of a variable.
fn can_be_inlined(
    Scenario(steps): &Scenario,
    (at, value): (usize, &str),
    (user, access): (usize, Access),
    calls: &Calls,
) -> bool {
    let (call, taker) = (&calls[steps[at].call], &calls[steps[user].call]);
    // A temporary does not outlive its statement, so nothing may borrow from it for longer.
    let ends_with_it =
        access == Access::Moved || user + 1 == steps.len() || !taker.borrows || taker.outlives_its_arguments;
    let is_the_receiver = taker.template.starts_with("‹0›.") && steps[user].arguments[0] == Argument::Result(at);
    // rustfmt would give each link of a longer chain a line of its own.
    let longest = if is_the_receiver { LONGEST_CHAIN.saturating_sub(width(&taker.template)) } else { LONGEST_INLINED };
    (user == at + 1 || steps[at].uses(calls).next().is_none())
        && ends_with_it
        && width(value) <= longest
        && !has_an_operator(&call.template)
        && (access != Access::Mutable || !has_an_operator(&taker.template))
}

/// If the step is a setter that returns `&mut Self`, returns the step that made the value which it sets.
fn builder_of(Scenario(steps): &Scenario, at: usize, calls: &Calls) -> Option<usize> {
    let (receiver, _) = steps[at].uses(calls).next().filter(|_| steps[at].arguments.len() > 1)?;
    (steps[at].result(calls).name.strip_prefix("&mut ")? == steps[receiver].result(calls).name).then_some(receiver)
}

/// Returns the length of the code once its paths are imported. Short literals all count alike, so that tests which
/// differ only in those have the same shape.
fn width(code: &str) -> usize {
    let code =
        LITERAL.replace_all(code, |found: &regex::Captures| "0".repeat(if found[0].len() > 30 { 60 } else { 6 }));
    let parts = code.split(['«', '»']).enumerate();
    parts.map(|(at, part)| part.rsplit("::").next().filter(|_| at % 2 == 1).unwrap_or(part).chars().count()).sum()
}

/// Returns whether to assert the result of a call that the test makes for its effect. A result that is thrown away
/// hides why the call is there. A long number may be a value of this target, such as `usize::MAX`.
fn is_worth_asserting(seen: &str) -> bool {
    let literal = seen.strip_prefix(['=', 'S', 'O']).unwrap_or_default();
    let has_a_long_number = literal.split(|mark: char| !mark.is_ascii_digit()).any(|digits| digits.len() > 9);
    (1..=LONGEST_INLINED).contains(&literal.len())
        && literal != "()"
        && !literal.contains("::NAN")
        && !has_a_long_number
}

/// Rewrites a comparison as a method call, such as `a.lt(&b)`, so that it can be negated. Clippy objects to `!(a < b)`,
/// and `a >= b` would call another function.
fn as_a_method(comparison: &str) -> Option<String> {
    let methods = [(" < ", "lt"), (" <= ", "le"), (" > ", "gt"), (" >= ", "ge")];
    methods.into_iter().find_map(|(operator, method)| {
        let (left, right) = comparison.split_once(operator).filter(|_| comparison.starts_with(['‹', '*']))?;
        let right = right.strip_prefix('*').map_or(format!("&{right}"), str::to_owned);
        Some(format!("{}.{method}({right})", left.trim_start_matches('*')))
    })
}

/// Substitutes the arguments into a template. An argument loses its leading `*` where Rust needs no dereference.
fn filled(template: &str, arguments: &[String]) -> String {
    let mut text = String::new();
    for (at, part) in template.split(['‹', '›']).enumerate() {
        let Some(argument) = part.parse().ok().filter(|_| at % 2 == 1).map(|number: usize| &arguments[number]) else {
            text += part;
            continue;
        };
        let after = template.split_once(&format!("‹{part}›")).map_or("", |it| it.1);
        let is_a_receiver = after.starts_with(['.', '[']) && !after.starts_with("..");
        match argument.strip_prefix('*') {
            Some(reference) if is_a_receiver || template.starts_with("format!") || template.starts_with("matches!") => {
                text += reference
            }
            Some(reference) if text.ends_with('&') || text.ends_with("&mut ") => {
                text = text.trim_end_matches("mut ").trim_end_matches('&').to_owned() + reference
            }
            _ if is_a_receiver && argument.starts_with(['&', '-']) => text += &format!("({argument})"),
            _ => text += argument,
        }
    }
    let plain =
        text.strip_prefix('(').and_then(|it| it.strip_suffix(").into_iter()")).filter(|it| !it.starts_with(['&', '*']));
    plain.map(|it| format!("{it}.into_iter()")).unwrap_or(text)
}

fn has_an_operator(template: &str) -> bool {
    let mut depth = 0;
    let mut outside = template.chars().filter(|mark| {
        depth += i32::from("([<".contains(*mark) && !template.contains(" <"))
            - i32::from(")]>".contains(*mark) && depth > 0);
        depth == 0
    });
    template.starts_with(['!', '-', '*']) || outside.contains(&' ')
}

fn unwrapped(expression: &str, call: &Call, wants_error: bool) -> String {
    let ending = match wants_error {
        true if call.value.has_debug => ".unwrap_err()",
        true => ".err().unwrap()",
        false if call.value.wrapper.is_none() => "",
        false if call.error.has_debug => ".unwrap()",
        false => ".ok().unwrap()",
    };
    if !ending.is_empty() && expression.starts_with('&') {
        format!("{}.as_ref(){ending}", &expression[1..])
    } else {
        format!("{expression}{ending}")
    }
}

fn assertion(expression: &str, seen: &str, call: &Call, scenario: &Scenario, calls: &Calls) -> String {
    let (mark, literal) = (seen.chars().next().unwrap_or(PANIC), readable(seen.get(1..).unwrap_or_default()));
    let can_be_shown =
        scenario.0.last().is_some_and(|last| last.uses(calls).all(|it| scenario.0[it.0].result(calls).has_debug));
    let sides = expression
        .split_once(" == ")
        .filter(|_| call.template.contains(" == ") && expression.matches(" == ").count() == 1);
    let has_nothing = literal.is_empty() || literal == "()";
    match (mark, &*literal, sides.filter(|_| can_be_shown)) {
        (PANIC, ..) | ('=', "" | "()", _) if call.value.name == "()" && call.value.wrapper.is_none() => {
            format!("{expression};")
        }
        (PANIC, ..) | ('=', "", _) => format!("let _ = {expression};"),
        ('=', "true", Some((left, right))) => format!("assert_eq!({left}, {right});"),
        ('=', "false", Some((left, right))) => format!("assert_ne!({left}, {right});"),
        ('=', "true", _) => format!("assert!({expression});"),
        ('=', "false", _) if has_an_operator(&call.template) => format!("assert!(!({expression}));"),
        ('=', "false", _) => format!("assert!(!{expression});"),
        ('=', ..) => match expression.strip_prefix('&').zip(literal.strip_prefix('&')) {
            Some((place, value)) => format!("assert_eq!({place}, {});", value.trim_end_matches(".to_string()")),
            None => format!("assert_eq!({expression}, {literal});"),
        },
        ('N', ..) => format!("assert!({expression}.is_none());"),
        ('S', ..) if has_nothing => format!("assert!({expression}.is_some());"),
        ('S', ..) => format!("assert_eq!({expression}, Some({literal}));"),
        ('O', ..) if has_nothing => format!("assert!({expression}.is_ok());"),
        (_, _, _) if has_nothing => format!("assert!({expression}.is_err());"),
        (_, "true" | "false", _) => format!(
            "assert!({}{});",
            if literal == "true" { "" } else { "!" },
            unwrapped(expression, call, mark == 'E')
        ),
        _ => format!("assert_eq!({}, {literal});", unwrapped(expression, call, mark == 'E')),
    }
}

fn readable(literal: &str) -> String {
    literal.parse().map_or_else(|_| literal.replace("&*b\"", "b\""), grouped)
}

/// Returns an unused variable name for a call's result, based on the result's type where possible.
fn variable(call: &Call, is_an_error: bool, earlier: &[(String, bool)]) -> String {
    let path =
        call.value.name.split('<').next().unwrap_or_default().trim_start_matches("&mut ").trim_start_matches('&');
    let words = snake_case(path.rsplit("::").next().unwrap_or_default());
    let word = match words.rsplit('_').next().unwrap_or_default() {
        _ if is_an_error => "error",
        _ if path.starts_with('(') => "output",
        word if word.starts_with("mut") => words.split('_').next().unwrap_or_default(),
        "" => "value",
        word if syn::parse_str::<syn::Ident>(word).is_err() || word.len() < 2 => "value",
        word => word,
    };
    let names = [word.to_owned(), "other".to_owned(), format!("other_{word}")]
        .into_iter()
        .chain((3..).map(|it| format!("{word}{it}")));
    names.into_iter().find(|name| earlier.iter().all(|it| it.0 != *name)).unwrap_or_default()
}

#[test]
fn a_reference_is_passed_as_it_is_and_a_value_is_borrowed() {
    let with = |template, argument: &str| filled(template, &[argument.to_owned()]);
    assert_eq!(
        [with("f(&‹0›)", "*x"), with("f(&‹0›)", "x"), with("‹0›.g()", "*x"), with("‹0› == 1", "*x")],
        ["f(x)", "f(&x)", "x.g()", "*x == 1"]
    );
    assert_eq!(["‹0› >= *‹1›", "‹0›.f()"].map(as_a_method), [Some("‹0›.ge(‹1›)".to_owned()), None]);
    assert!(has_an_operator("‹0› < ‹1›") && !has_an_operator("«A»::<u8, 4>::new(‹0›, ‹1›)"));
}
