//! Puts a call and its result into words that can be part of a test's name.

use super::literal_words::plain;
use crate::suggest::scenario::{Call, Role};
use crate::suggest::trial::PANIC;

pub fn verb(call: &Call) -> &str {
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

/// Describes a call that changes a value, so that it can follow the word "after".
pub fn change(call: &Call) -> String {
    format!("{}{}", if call.template.contains(" = ") { "setting " } else { "" }, verb(call))
}

/// Describes a call and its result in words.
pub fn outcome(call: &Call, seen: &str) -> String {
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
        ('O', _) if !["", "()"].contains(&literal) => verb.to_owned(),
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
        ("eq", ..) if holds => "equality holds".to_owned(),
        ("hash" | "eq", ..) => format!("{} tells values apart", name.replace("eq", "equality")),
        (.., Some((_, order))) if holds => format!("compares {order}"),
        (.., Some((_, order))) => format!("does not compare {order}"),
        ("source", ..) => format!("has {} source", if holds { "a" } else { "no" }),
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
