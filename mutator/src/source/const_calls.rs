//! Guesses which functions the constants of tests and doctests call. A `const fn` that is known from the start to be
//! needed as one saves a build. A wrong guess costs only time.

use std::sync::LazyLock;

use regex::Regex;

use super::snapshot::Snapshot;

static CONSTANT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\b(?:const|static(?: mut)?) [A-Z_0-9]+ *:[^=\n]*=([^;]*);").unwrap());
static CALL: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(\w+)(?:::<.*>)?::(\w+)\(").unwrap());

/// Each function by its name and by the path segment before that.
pub fn calls_in_constants(snapshot: &Snapshot) -> Vec<(String, String)> {
    let sources = snapshot.entries.keys().filter(|path| path.extension().is_some_and(|ending| ending == "rs"));
    let texts = sources.filter_map(|path| std::fs::read_to_string(snapshot.stored(path).ok()?).ok());
    texts.flat_map(|text| calls_in(&text)).collect()
}

fn calls_in(text: &str) -> Vec<(String, String)> {
    let values = CONSTANT.captures_iter(text).filter_map(|constant| constant.get(1));
    // What stands in a closure runs later.
    let values = values.filter_map(|value| value.as_str().split('|').next());
    values.flat_map(|value| CALL.captures_iter(value)).map(|call| (call[2].to_owned(), call[1].to_owned())).collect()
}

#[test]
fn a_call_counts_in_a_constant_of_a_doctest_and_not_in_a_closure_or_a_variable() {
    let text =
        "/// static A: Map<u8> = Map::<u8>::new();\nstatic B: Lazy = Lazy::of(|| Map::late());\nlet c = Map::c();";
    assert_eq!(calls_in(text), [("new".into(), "Map".into()), ("of".into(), "Lazy".into())]);
}
