//! Puts the literals of a test into words that can be part of its name.

use itertools::Itertools;

use crate::suggest::value::Value;

pub const MOST_WORDS: usize = 6;
/// A literal may appear by itself in a name if it has at most this many characters.
const LONGEST_LITERAL: usize = 10;
const MOST_LETTERS: usize = 40;
/// A text that is too long to spell out is described by up to this many of its symbols.
const MOST_SYMBOLS: usize = 3;
/// Each kind of bracket, with its opening and its closing mark.
const BRACKETS: [(&str, char, char); 3] = [("bracket", '[', ']'), ("brace", '{', '}'), ("paren", '(', ')')];
const SYMBOLS: [(&str, &str); 26] = [
    ("*", "star"),
    ("+", "plus"),
    ("-", "dash"),
    ("/", "slash"),
    ("\\", "backslash"),
    ("^", "caret"),
    ("~", "tilde"),
    ("<", "lt"),
    (">", "gt"),
    ("=", "eq"),
    (",", "comma"),
    (":", "colon"),
    (";", "semicolon"),
    ("?", "question"),
    ("!", "bang"),
    ("#", "hash"),
    ("%", "percent"),
    ("@", "at"),
    ("&", "ampersand"),
    ("|", "pipe"),
    ("$", "dollar"),
    ("'\"`", "quote"),
    ("\n", "newline"),
    ("\t", "tab"),
    (".", "dot"),
    (" _", ""),
];

pub fn snake_case(text: &str) -> String {
    heck::ToSnakeCase::to_snake_case(&*text.replace(|mark: char| !mark.is_ascii_alphanumeric(), " "))
}

/// Returns the first words of an error's cause. A message often starts with its context, which ends in a colon, and
/// then the cause is the last part that is more than a single value.
pub fn first_words(message: &str) -> String {
    let words = |part| str::split(part, |mark: char| !mark.is_ascii_alphabetic()).filter(|word| word.len() > 1);
    let cause = message.rsplit(": ").find(|part| part.contains(' ') && words(part).count() > 0).unwrap_or(message);
    words(cause).take(MOST_WORDS).join(" ").trim_end_matches(" at").to_owned()
}

/// Describes what is special about one of these literals. If nothing is, and there is only one short literal, returns
/// that literal itself.
pub fn in_words(literals: &[&Value]) -> Option<String> {
    let special = literals.iter().find_map(|it| described(it)).map(str::to_owned);
    special.or_else(|| match literals {
        [Value::Number(number)] => plain(&number.to_string()),
        [text @ Value::Bytes(_)] => plain(&text.text()).filter(|text| text != "a" && !text.contains("aa")),
        _ => None,
    })
}

/// Writes the literals out, with a word for each symbol. If that is too long to read, the result lists only the
/// symbols. Returns `None` if there is nothing to say, or if a literal has a mark without a word.
pub fn spelled_out(literals: &[&Value]) -> Option<String> {
    let one = |value: &&Value| match value {
        _ if let Some(special) = described(value) => Some(special.to_owned()),
        Value::Number(number) => Some(number.to_string()),
        // A dot in a version or a fraction needs no word.
        Value::Bytes(bytes) if bytes.iter().any(u8::is_ascii_digit) => spelled(&value.text().replace('.', " ")),
        Value::Bytes(_) => spelled(&value.text()),
        _ => None,
    };
    let words: Vec<String> = literals.iter().map(one).collect::<Option<_>>()?;
    let text = snake_case(&words.iter().filter(|it| *it != "a" || words.len() > 1).dedup().join(" and "));
    if text.len() <= MOST_LETTERS { Some(text).filter(|text| !text.is_empty()) } else { symbols_in(literals) }
}

fn spelled(text: &str) -> Option<String> {
    let mut marks = text.chars();
    let Some(mark) = marks.next() else { return Some(String::new()) };
    let rest = marks.as_str();
    let (words, rest) = match bracket_of(mark) {
        Some((name, open, close)) if mark == open => match rest.split_once(close) {
            Some(("", rest)) => (format!(" empty {name}s "), rest),
            Some((inside, rest)) => (format!(" {} in {name}s ", spelled(inside)?), rest),
            None => (format!(" open {name} "), rest),
        },
        Some((name, ..)) => (format!(" closing {name} "), rest),
        None if mark.is_ascii_alphanumeric() => (mark.to_ascii_lowercase().to_string(), rest),
        None => match (word_for(mark)?, rest.strip_prefix(mark)) {
            (word, Some(rest)) if !word.is_empty() => (format!(" double {word} "), rest),
            (word, _) => (format!(" {word} "), rest),
        },
    };
    Some(words + &spelled(rest)?)
}

/// Names the different symbols in these literals, if those are few and make up at least half of the text.
fn symbols_in(literals: &[&Value]) -> Option<String> {
    let texts = literals.iter().filter(|it| matches!(it, Value::Bytes(_))).map(|it| it.text()).join("");
    let bracket = |mark| bracket_of(mark).map(|it| format!("{}s", it.0));
    let words = texts.chars().filter_map(|mark| bracket(mark).or(word_for(mark).map(str::to_owned)));
    let words = words.filter(|word| !word.is_empty()).unique().collect_vec();
    let is_mostly_symbols = 2 * texts.matches(char::is_alphanumeric).count() <= texts.len();
    ((1..=MOST_SYMBOLS).contains(&words.len()) && is_mostly_symbols)
        .then(|| format!("input with {}", words.join(" and ")))
}

fn bracket_of(mark: char) -> Option<(&'static str, char, char)> {
    BRACKETS.into_iter().find(|&(_, open, close)| mark == open || mark == close)
}

fn word_for(symbol: char) -> Option<&'static str> {
    SYMBOLS.iter().find(|(marks, _)| marks.contains(symbol)).map(|(_, word)| *word)
}

/// Returns the text in lower case if it is a short word or number, which can be part of a name without losing anything.
pub fn plain(text: &str) -> Option<String> {
    let text = text.strip_suffix(".0").unwrap_or(text);
    let is_plain = text.chars().all(|it| it.is_ascii_alphanumeric()) && (1..=LONGEST_LITERAL).contains(&text.len());
    is_plain.then(|| text.to_lowercase())
}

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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_is_spelled_by_its_structure_or_else_by_its_symbols() {
        for (text, words) in [
            ("[-]", Some("dash_in_brackets")),
            ("a{**", Some("a_open_brace_double_star")),
            ("{}]", Some("empty_braces_closing_bracket")),
            ("[[::a][:a:][:]", Some("input with brackets and colon")),
            ("[~-~],[:!?]{*}(+)", None),
            ("a", None),
            ("2001-02-03T04:05:06+07:00", None),
        ] {
            assert_eq!(spelled_out(&[&Value::Bytes(text.into())]).as_deref(), words, "{text}");
        }
    }

    #[test]
    fn an_error_is_named_by_its_cause_and_not_by_its_context() {
        assert_eq!(first_words("cannot parse '[z-a]': invalid range; 'z' > 'a'"), "invalid range");
        assert_eq!(first_words("unknown unit: parsec"), "unknown unit");
        assert_eq!(first_words("cannot parse 'a%': stray '%'"), "stray");
    }
}
