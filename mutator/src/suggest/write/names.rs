//! Names a test for what it calls, what comes of that, and in which case.

use itertools::Itertools;

use crate::suggest::scenario::{Access, Calls, Role, Scenario, Step};
use crate::suggest::trial::PANIC;
use crate::suggest::value::Value;

/// These only show a result.
const OBSERVERS: [&str; 9] = ["display", "fmt", "len", "as_str", "as_slice", "iter", "into_iter", "as_ref", "deref"];
const MOST_WORDS: usize = 6;

pub fn snake_case(text: &str) -> String {
    heck::ToSnakeCase::to_snake_case(&*text.replace(|mark: char| !mark.is_ascii_alphanumeric(), " "))
}

/// A name, and a longer one. `functions` are those of the mutants, and `case` is one in which the first differs.
pub fn name_of(scenario: &Scenario, seen: &str, calls: &Calls, functions: &[&str], case: &str) -> [String; 2] {
    let (steps, last) = (&scenario.0, scenario.0.len() - 1);
    let is_mutated = |step: &Step| functions.contains(&&*calls[step.call].name);
    let does_work =
        |step: &Step| calls[step.call].role == Role::Function && !OBSERVERS.contains(&&*calls[step.call].name);
    // Where only a private function is mutated, a test that ends in `format!` is about that.
    let is_about_text = calls[steps[last].call].template.starts_with("format!") || functions.contains(&"fmt");
    let shows_a_value = is_about_text && !steps.iter().any(|step| step.wants_error);
    let at = steps.iter().rposition(is_mutated).or(steps.iter().rposition(does_work).filter(|_| !shows_a_value));
    let at = at.unwrap_or(last);
    let (subject, shown) = (&calls[steps[at].call], &calls[steps[last].call]);
    let verb = match subject.name.as_str() {
        "from_str" => "parse",
        "eq" => "equality",
        "fmt" => "debug",
        "display" if subject.template.contains('{') && subject.template.contains(['>', '^', '4']) => "padded_display",
        other => other,
    };
    let outcome = match seen {
        _ if steps[at].wants_error && at < last && seen.starts_with("=\"") => format!("reports {}", first_words(seen)),
        _ if steps[at].wants_error && at < last || seen.starts_with('E') && at == last => "rejects".to_owned(),
        _ if seen.starts_with(PANIC) => "panics".to_owned(),
        "N" if at == last => "is none".to_owned(),
        "=true" | "=false" if at == last && verb == "hash" => {
            if seen == "=true" { "is the same for equal values" } else { "tells values apart" }.to_owned()
        }
        "=true" | "=false" if at == last => format!("is {}", &seen[1..]),
        "O" | "O()" if at == last => "accepts".to_owned(),
        _ if at == last => String::new(),
        _ if steps[at].uses(calls).any(|it| it.1 == Access::Mutable) => format!("changes {}", noun(&shown.name)),
        _ => format!("gives {}", noun(&shown.name)),
    };
    let earlier = steps[..at].iter().rfind(|step| step.uses(calls).any(|it| it.1 == Access::Mutable));
    let literals = steps[..=at].iter().rev().flat_map(Step::literals).collect_vec();
    let input = literals.iter().find_map(|it| described(it)).filter(|_| !outcome.starts_with("reports"));
    let link = if ["rejects", "accepts"].contains(&&*outcome) { "" } else { "for" };
    let case = Some(in_few_words(case)).filter(|it| !it.is_empty() && !link.is_empty()).map(|it| format!("when {it}"));
    let after = earlier.map(|step| format!("after {}", calls[step.call].name));
    let mut circumstances = [after, input.map(|it| format!("{link} {it}")), case].into_iter().flatten();
    let first = circumstances.next().unwrap_or_else(|| match outcome.as_str() {
        "rejects" => "invalid input".to_owned(),
        "accepts" => "valid input".to_owned(),
        // A test must not have the name of the function that it imports.
        "" if subject.owner.is_empty() => "of known input".to_owned(),
        _ => String::new(),
    });
    let name = format!("{} {verb} {outcome} {first}", subject.owner);
    [snake_case(&name), snake_case(&format!("{name} {}", circumstances.next().unwrap_or_default()))]
}

/// Empty unless the case reads as part of a name.
fn in_few_words(case: &str) -> String {
    let is_plain = !case.contains(['&', '|', '=', '<', '>', '[', '\'', '"']) && !case.contains("returns");
    let words = snake_case(case).replace("is_empty_is_false", "is_not_empty");
    let words = words.trim_end_matches("_is_true");
    if is_plain && !words.ends_with("is_false") && words.split('_').count() <= MOST_WORDS {
        words.to_owned()
    } else {
        String::new()
    }
}

fn first_words(text: &str) -> String {
    let words = text.split(|mark: char| !mark.is_ascii_alphabetic()).filter(|word| word.len() > 1);
    words.take(MOST_WORDS).join(" ")
}

fn noun(call: &str) -> &str {
    match call {
        "display" | "as_str" => "its text",
        "fmt" | "collect" | "deref" | "as_slice" => "its contents",
        "eq" => "an equal value",
        other => other,
    }
}

/// What is special about a literal, if anything is.
fn described(value: &Value) -> Option<&'static str> {
    Some(match value {
        Value::Number(..0) => "a negative number",
        Value::Number(65_535..) => "a large number",
        Value::Bytes(bytes) if bytes.is_empty() => "empty input",
        Value::Bytes(bytes) if !bytes.is_ascii() => "non ascii input",
        Value::Bytes(bytes) if bytes.len() > 60 => "long input",
        Value::Bytes(bytes) if bytes.iter().any(|it| it.is_ascii_control() && !it.is_ascii_whitespace()) => {
            "a control character"
        }
        Value::Bytes(bytes) if bytes.starts_with(b" ") || bytes.ends_with(b" ") => "surrounding space",
        Value::List(items) if items.is_empty() => "no items",
        _ => return None,
    })
}
