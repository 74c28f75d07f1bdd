//! Writes a variation of a test: the test's statements up to the one that kills the mutant, with different literals.

use std::collections::HashSet;
use std::ops::Range;

use itertools::Itertools;

use crate::suggest::search::Kill;
use crate::suggest::sources::{StatementKind, VariedTest};
use crate::suggest::value::Value;

pub struct Variation {
    /// The test's attributes and signature, with `NAME` in place of the name.
    pub head: String,
    pub body: Vec<String>,
    /// The literals that differ from those of the test that was varied.
    pub changed: Vec<Value>,
}

/// `source` is the text of the file that holds `test`.
pub fn variation(test: &VariedTest, source: &str, kill: &Kill) -> Variation {
    let values = kill.scenario.0[0].literals().collect_vec();
    let changed = test.holes.iter().zip(&values).filter(|(hole, value)| hole.value != ***value);
    let edits = changed.clone().flat_map(|(hole, value)| {
        // A number gets a type suffix only if the original literal had one.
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
        let asserted = |value: &str| seen.filter(|_| at == last).and_then(|seen| assertion(value, seen));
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
    Variation { head, body: without_unused(lines), changed: changed.map(|it| (*it.1).clone()).collect() }
}

/// Returns an assertion that `value` has the result `seen`. Returns `None` for a call that returns `()`, such as a
/// helper that makes its own assertions.
fn assertion(value: &str, seen: &str) -> Option<String> {
    Some(match seen.split_at(1) {
        ("=", "()") => return None,
        ("=", "true") => format!("assert!({value});"),
        ("=", "false") => format!("assert!(!{value});"),
        ("=", literal) => format!("assert_eq!({value}, {literal});"),
        (_, debug) => format!("assert_eq!(format!(\"{{:?}}\", {value}), {debug});"),
    })
}

/// Returns a value's `Debug` text, rewritten as a byte string literal if `expected` is one.
fn like(expected: &str, debug: &str) -> String {
    let bytes = serde_json::from_str::<Vec<u8>>(debug).ok().filter(|_| expected.starts_with("b\""));
    bytes.map_or(debug.to_owned(), |bytes| format!("b\"{}\"", bytes.escape_ascii()))
}

/// Removes the declarations of unused variables. Each line comes with the variable that it declares, if any. A variable
/// whose name starts with `_` is kept for its side effect.
fn without_unused(lines: Vec<(Option<String>, String)>) -> Vec<String> {
    let (mut kept, mut used_later) = (Vec::new(), HashSet::<String>::new());
    for (name, line) in lines.into_iter().rev() {
        // Later uses of the name refer to this variable, so they do not keep an earlier variable that it shadows.
        let line = match name.as_ref().filter(|&name| !used_later.remove(name) && !name.starts_with('_')) {
            // The awaited future may have an effect that matters, so the line stays and the variable gets a `_`.
            Some(name) if line.contains(".await") => {
                line.replacen("mut ", "", 1).replacen(name, &format!("_{name}"), 1)
            }
            Some(_) => continue,
            None => line,
        };
        let code = line.split_once('=').filter(|_| name.is_some()).map_or(&*line, |(_, value)| value);
        used_later.extend(code.split(|mark: char| !mark.is_alphanumeric() && mark != '_').map(str::to_owned));
        kept.push(line);
    }
    kept.into_iter().rev().collect()
}

#[test]
fn a_variable_stays_only_if_a_later_line_sees_it() {
    let kept = |lines: &[&str]| {
        let declared = |line: &str| line.strip_prefix("let ").map(|rest| rest[..1].to_owned());
        without_unused(lines.iter().map(|&line| (declared(line), line.to_owned())).collect()).join(" ")
    };
    assert_eq!(kept(&["let r = f(1);", "let s = 0;", "let r = f(2);", "check(r);"]), "let r = f(2); check(r);");
    assert_eq!(kept(&["let r = 1;", "let r = f(r);", "check(r);"]), "let r = 1; let r = f(r); check(r);");
    assert_eq!(kept(&["let r = f().await;", "let r = 2;", "check(r);"]), "let _r = f().await; let r = 2; check(r);");
}

#[test]
fn a_call_that_gives_nothing_is_not_compared() {
    assert_eq!(["=()", "=3"].map(|seen| assertion("f()", seen)), [None, Some("assert_eq!(f(), 3);".to_owned())]);
}
