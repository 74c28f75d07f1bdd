//! Finds the tests that differ only in their literals, and writes many such tests as one loop.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

/// Fewer cases or statements than this are easier to read one after another.
const FEWEST_CASES: usize = 3;
const FEWEST_STATEMENTS: usize = 4;

pub static LITERAL: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"b?"(?:[^"\\]|\\.)*"|b?'(?:[^'\\]|\\.[^']*)'|\b\d[\d_]*"#).unwrap());

/// Returns the statements with a `§` in place of each literal.
pub fn without_literals(body: &[String]) -> String {
    LITERAL.replace_all(&body.join("\n"), "§").into_owned()
}

/// Writes a loop that runs all these bodies. Returns `None` unless each ends in an assertion, and they differ only in
/// one string of the input and perhaps in the expected string.
pub fn as_a_loop(bodies: &[&[String]], edition: u32) -> Option<Vec<String>> {
    if bodies.len() < FEWEST_CASES
        || bodies.concat().len() < FEWEST_STATEMENTS
        || !bodies.iter().map(|body| without_literals(body)).all_equal()
    {
        return None;
    }
    let texts = bodies.iter().map(|body| body.join("\n")).collect_vec();
    let literals = texts.iter().map(|text| LITERAL.find_iter(text).collect_vec()).collect_vec();
    let column = |at: usize| literals.iter().map(move |row| row[at].as_str());
    let differing = (0..literals[0].len()).filter(|&at| !column(at).all_equal()).collect_vec();
    let is_expected = |at: usize| &texts[0][literals[0][at].end()..] == ");";
    let kind_of = |at: usize| match literals[0][at].as_str().split_once('"')?.0 {
        "" => Some("&str"),
        "b" => Some("&[u8]"),
        _ => None,
    };
    let (names, pattern, ty, rows) = match differing[..] {
        [input] => (&["input"][..], "input", kind_of(input)?.to_owned(), column(input).join(", ")),
        [input, echo] if column(input).eq(column(echo)) => {
            (&["input", "input"][..], "input", kind_of(input)?.to_owned(), column(input).join(", "))
        }
        [input, expected] if is_expected(expected) => {
            let rows = column(input).zip(column(expected)).map(|(input, expected)| format!("({input}, {expected})"));
            let ty = format!("({}, {})", kind_of(input)?, kind_of(expected)?);
            (&["input", "expected"][..], "(input, expected)", ty, rows.format(", ").to_string())
        }
        _ => return None,
    };
    // Byte strings of different lengths have different types.
    let start = match ty.contains("u8") {
        true => vec![format!("let cases: [{ty}; {}] = [{rows}];", bodies.len()), format!("for {pattern} in cases {{")],
        false => vec![format!("for {pattern} in [{rows}] {{")],
    };
    // The loop's variables must not hide one of the test's own.
    let mut text = Some(texts[0].clone()).filter(|text| names.iter().all(|it| !text.contains(&format!(" {it} = "))))?;
    differing.iter().zip(names).rev().for_each(|(&at, name)| text.replace_range(literals[0][at].range(), name));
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
        assert!(bytes.starts_with("let cases: [&[u8]; 4]") && bytes.contains(r#""{:?}", input);"#), "{bytes}");
    }

    #[test]
    fn each_input_may_have_its_own_expected_text() {
        let text = looped(r#"assert_eq!(f("X"), "X!");"#, "abcd", 2021).unwrap();
        assert!(text.starts_with(r#"for (input, expected) in [("a", "a!"), ("b", "b!"), "#), "{text}");
        assert!(text.ends_with(r#"assert_eq!(f(input), expected, "{input:?}");}"#), "{text}");
    }

    #[test]
    fn other_cases_do_not() {
        for (template, cases) in [
            (r#"assert!(f("X"));"#, "abc"),
            (r#"assert!(f("X", "X!").is_ok());"#, "abcd"),
            ("assert!(f(X));", "1234"),
            (r#"f("X");"#, "abcd"),
        ] {
            assert_eq!(looped(template, cases, 2021), None, "{template}");
        }
    }
}
