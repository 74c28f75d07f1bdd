//! Names a variation of a test. The name of the varied test would often mislead, because a variation has other literals
//! and leaves statements out. So the name comes from what the variation's last statements call.

use itertools::Itertools;
use proc_macro2::{Delimiter, TokenStream, TokenTree};

use super::literal_words::{in_words, plain, snake_case, spelled_out};
use super::plot::OBSERVERS;
use crate::suggest::value::Value;

/// Returns the possible names, the best first. `changed` holds the new literals, `mutated` names the mutated functions,
/// and `is_a_function` returns whether the code under test has a function of some name.
pub fn name_of_a_variation(
    varied: &str,
    (body, changed): (&[String], &[Value]),
    mutated: &[&str],
    is_a_function: &dyn Fn(&str) -> bool,
) -> Vec<String> {
    let is_a_subject =
        |name: &str| is_a_function(name) && !OBSERVERS.contains(&name) && !["new", "from"].contains(&name);
    let subject_of = |line: &String| {
        let called = callees(line.parse().unwrap_or_default(), 0).into_iter().filter(|it| is_a_subject(&it.0));
        // Of equals, `max_by_key` returns the last, which is the end of a chain of calls.
        called.max_by_key(|(name, depth)| (mutated.contains(&&**name), usize::MAX - depth)).map(|it| it.0)
    };
    let changed = changed.iter().collect_vec();
    let input = in_words(&changed).or_else(|| spelled_out(&changed)).map(|input| format!("for {input}"));
    let input = input.unwrap_or_else(|| if changed.is_empty() { "result" } else { "for other input" }.to_owned());
    let own = match (body.iter().rev().find_map(subject_of), body.last()) {
        (Some(subject), Some(last)) => {
            let prefix = if varied.starts_with("test_") { "test" } else { "" };
            let outcome = outcome(last, &subject).unwrap_or_default();
            Some(format!(
                "{prefix} {subject} {outcome} {}",
                if changed.is_empty() && !outcome.is_empty() { "" } else { &input }
            ))
        }
        _ => None,
    };
    own.into_iter().chain([format!("{varied} {input}")]).map(|name| snake_case(&name)).collect()
}

/// Returns each name that stands before an argument list, with the number of brackets around it.
fn callees(tokens: TokenStream, depth: usize) -> Vec<(String, usize)> {
    let (mut found, mut name) = (Vec::new(), None);
    for token in tokens {
        if let TokenTree::Group(group) = &token {
            found.extend(name.filter(|_| group.delimiter() == Delimiter::Parenthesis).map(|name| (name, depth)));
            found.extend(callees(group.stream(), depth + 1));
        }
        name = if let TokenTree::Ident(it) = token { Some(it.to_string()) } else { None };
    }
    found
}

/// Describes what the statement asserts of the result of `subject`, if that is a short literal.
fn outcome(statement: &str, subject: &str) -> Option<String> {
    let (name, arguments) = statement.strip_suffix(");")?.split_once("!(")?;
    let (found, value) = match name {
        "assert_eq" => {
            arguments.rsplit_once(", ").and_then(|(found, it)| Some((found, plain(it.trim_matches('"'))?)))?
        }
        "assert" => (arguments.trim_start_matches('!'), (!arguments.starts_with('!')).to_string()),
        _ => return None,
    };
    let callee = match syn::parse_str(found.trim_end_matches(".await")).ok()? {
        syn::Expr::MethodCall(call) => call.method,
        syn::Expr::Call(ref call) if let syn::Expr::Path(it) = &*call.func => it.path.segments.last()?.ident.clone(),
        _ => return None,
    };
    (callee == subject).then(|| format!("is {value}"))
}

#[test]
fn a_variation_is_named_after_what_it_still_calls() {
    let name = |lines: &[&str], input: Option<&str>| {
        let body = lines.iter().map(ToString::to_string).collect_vec();
        let changed = Vec::from_iter(input.map(|text| Value::Bytes(text.into())));
        let is_a_function = |name: &str| ["put", "pop", "new", "key"].contains(&name);
        name_of_a_variation("test_clone", (&body, &changed), &["put"], &is_a_function).remove(0)
    };
    assert_eq!(name(&["c.put(1);", "assert_eq!(c.pop(key(2)), None);"], Some("b")), "test_pop_is_none_for_b");
    assert_eq!(name(&["assert!(!C::new().pop().is_empty());"], Some("")), "test_pop_for_empty_input");
    assert_eq!(name(&["let x = c.put(key(1));", "assert_eq!(x, 3);"], None), "test_put_result");
    assert_eq!(name(&["check(\"+\");"], Some("+")), "test_clone_for_plus");
}
