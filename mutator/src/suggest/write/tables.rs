//! Finds the tests that differ only in their literals, and writes many such tests as one loop.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

/// Fewer cases than this are easier to read one after another.
const FEWEST_IN_A_LOOP: usize = 4;

static LITERAL: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"b?"(?:[^"\\]|\\.)*"|b?'(?:[^'\\]|\\.[^']*)'|\b\d[\d_]*"#).unwrap());

/// Returns the statements with a `§` in place of each literal.
pub fn without_literals(body: &[String]) -> String {
    LITERAL.replace_all(&body.join("\n"), "§").into_owned()
}

/// Writes a loop that runs all these bodies. Returns `None` unless they differ in exactly one string, and each ends in
/// an assertion.
pub fn as_a_loop(bodies: &[&[String]], edition: u32) -> Option<Vec<String>> {
    if bodies.len() < FEWEST_IN_A_LOOP || !bodies.iter().map(|body| without_literals(body)).all_equal() {
        return None;
    }
    let texts = bodies.iter().map(|body| body.join("\n")).collect_vec();
    let literals = texts.iter().map(|text| LITERAL.find_iter(text).collect_vec()).collect_vec();
    let column = |at: usize| literals.iter().map(move |row| row[at].as_str());
    let at = (0..literals[0].len()).filter(|&at| !column(at).all_equal()).exactly_one().ok()?;
    let inputs = column(at).join(", ");
    let start = match inputs.split_once('"')?.0 {
        "" => vec![format!("for input in [{inputs}] {{")],
        // Byte strings of different lengths have different types.
        "b" => vec![format!("let inputs: [&[u8]; {}] = [{inputs}];", bodies.len()), "for input in inputs {".to_owned()],
        _ => return None,
    };
    // The loop's variable must not hide one of the test's own.
    let mut text = Some(texts[0].clone()).filter(|text| !text.contains(" input = "))?;
    text.replace_range(literals[0][at].range(), "input");
    let text = text.strip_suffix(");").filter(|_| bodies[0].last().is_some_and(|it| it.starts_with("assert")))?;
    let message = if edition >= 2021 { "\"{input:?}\"" } else { "\"{:?}\", input" };
    let inside = format!("{text}, {message});");
    Some(start.into_iter().chain(inside.lines().map(|line| format!("    {line}"))).chain(["}".to_owned()]).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn looped(template: &str, cases: &str, edition: u32) -> Option<String> {
        let bodies = cases.chars().map(|case| vec![template.replace('X', &case.to_string())]).collect_vec();
        as_a_loop(&bodies.iter().map(Vec::as_slice).collect_vec(), edition).map(|lines| lines.concat())
    }

    #[test]
    fn cases_that_differ_in_one_string_become_a_loop_that_names_the_failing_input() {
        assert_eq!(
            looped(r#"assert!(f2("X\"", '"', 1));"#, "abcd", 2021).unwrap(),
            r#"for input in ["a\"", "b\"", "c\"", "d\""] {    assert!(f2(input, '"', 1), "{input:?}");}"#
        );
        let bytes = looped(r#"assert!(f(b"X"));"#, "abcd", 2018).unwrap();
        assert!(bytes.starts_with("let inputs: [&[u8]; 4]") && bytes.contains(r#""{:?}", input);"#), "{bytes}");
    }

    #[test]
    fn other_cases_do_not() {
        for (template, cases) in [
            (r#"assert!(f("X"));"#, "abc"),
            (r#"assert_eq!(f("X"), "X");"#, "abcd"),
            ("assert!(f(X));", "1234"),
            (r#"f("X");"#, "abcd"),
        ] {
            assert_eq!(looped(template, cases, 2021), None, "{template}");
        }
    }
}
