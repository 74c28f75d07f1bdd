//! Spells a variation of a test: its statements up to the one that matters, with other literals.

use std::ops::Range;

use itertools::Itertools;

use super::names::{in_words, snake_case};
use crate::suggest::search::Kill;
use crate::suggest::sources::{StatementKind, VariedTest};
use crate::suggest::value::Value;

/// A name and a longer one, its head with `NAME` in it, and its statements. `source` is the file of the test.
pub fn variation(test: &VariedTest, source: &str, kill: &Kill, function: &str) -> ([String; 2], String, Vec<String>) {
    let values = kill.scenario.0[0].literals().collect_vec();
    let changed = test.holes.iter().zip(&values).filter(|(hole, value)| hole.value != ***value);
    let edits = changed.clone().flat_map(|(hole, value)| {
        // As in the test, a number takes its type from its surroundings unless it has a suffix.
        let has_suffix = source[hole.places[0].clone()].contains(['u', 'i']) && matches!(value, Value::Number(_));
        hole.places
            .iter()
            .map(move |place| (place.clone(), hole.shape.spell(value, has_suffix).replace("i32::MAX", "2147483647")))
    });
    let edits = edits.sorted_by_key(|edit| edit.0.start).collect_vec();
    let text = |range: &Range<usize>| {
        let inside = edits.iter().filter(|edit| range.contains(&edit.0.start));
        let (text, from) = inside.fold((String::new(), range.start), |(text, from), (at, new)| {
            (text + &source[from..at.start] + new, at.end)
        });
        text + &source[from..range.end]
    };
    let seen = kill
        .seen
        .iter()
        .filter_map(|seen| seen.split_once(' ').and_then(|(at, seen)| Some((at.parse::<usize>().ok()?, seen))));
    let (seen, ends_early) = (seen.collect_vec(), kill.seen.last().is_some_and(|last| !last.is_empty()));
    let last = seen.last().filter(|_| ends_early).map_or(test.statements.len(), |it| it.0);
    let mut lines = Vec::new();
    for (at, statement) in test.statements.iter().enumerate() {
        let (is_on, seen) =
            (*values[test.holes.len() + at] != Value::Number(0), seen.iter().find(|it| it.0 == at).map(|it| it.1));
        let asserted = |value: &str| seen.filter(|_| at == last).map(|seen| assertion(value, seen));
        match &statement.kind {
            StatementKind::Needed => lines.push((None, text(&statement.range))),
            _ if at > last => {}
            StatementKind::Let(name) => {
                lines.push((name.clone(), text(&statement.range)));
                lines.extend(name.as_deref().and_then(asserted).map(|line| (None, line)));
            }
            _ if !is_on => {}
            StatementKind::Comparison { found, expected } => {
                let now =
                    seen.and_then(|seen| seen.strip_prefix('F')).map(|debug| like(&source[expected.clone()], debug));
                lines.push((None, format!("assert_eq!({}, {});", text(found), now.unwrap_or_else(|| text(expected)))));
            }
            StatementKind::Call(call) => {
                lines.push((None, asserted(&text(call)).unwrap_or_else(|| text(&statement.range))))
            }
            StatementKind::Other => lines.push((None, text(&statement.range))),
        }
    }
    let end_of_head =
        source[test.name_range.end..].find('{').map_or(test.name_range.end, |at| test.name_range.end + at);
    let head = format!(
        "{}NAME{}",
        &source[test.range.start..test.name_range.start],
        source[test.name_range.end..end_of_head].trim_end()
    );
    let how = match in_words(&changed.map(|it| *it.1).collect_vec()) {
        _ if edits.is_empty() => format!("checks {function}"),
        input => format!("with {}", input.unwrap_or("other input".to_owned())),
    };
    let name = format!("{} {how}", test.name);
    ([snake_case(&name), snake_case(&format!("{name} to {function}"))], head, without_unused(lines))
}

fn assertion(value: &str, seen: &str) -> String {
    match seen.split_at(1) {
        ("=", "true") => format!("assert!({value});"),
        ("=", "false") => format!("assert!(!{value});"),
        ("=", literal) => format!("assert_eq!({value}, {literal});"),
        (_, debug) => format!("assert_eq!(format!(\"{{:?}}\", {value}), {debug});"),
    }
}

/// A value's `Debug` text, as bytes if the test had bytes there.
fn like(expected: &str, debug: &str) -> String {
    let bytes = serde_json::from_str::<Vec<u8>>(debug).ok().filter(|_| expected.starts_with("b\""));
    bytes.map_or(debug.to_owned(), |bytes| format!("b\"{}\"", bytes.escape_ascii()))
}

/// Each line comes with the variable that it declares. One whose name starts with `_` is kept for its effect.
fn without_unused(lines: Vec<(Option<String>, String)>) -> Vec<String> {
    let mut kept = Vec::<String>::new();
    for (name, line) in lines.into_iter().rev() {
        let words = |line: &String| {
            line.split(|mark: char| !mark.is_alphanumeric() && mark != '_').map(str::to_owned).collect_vec()
        };
        match name.filter(|name| !name.starts_with('_') && !kept.iter().any(|later| words(later).contains(name))) {
            // What it waits for may matter.
            Some(name) if line.contains(".await") => {
                kept.push(line.replacen("mut ", "", 1).replacen(&name, &format!("_{name}"), 1))
            }
            Some(_) => {}
            None => kept.push(line),
        }
    }
    kept.into_iter().rev().collect()
}
