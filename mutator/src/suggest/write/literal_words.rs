//! Puts the literals of a test into words that can be part of its name.

use itertools::Itertools;

use crate::suggest::value::Value;

pub const MOST_WORDS: usize = 6;
const MOST_WORDS_OF_A_MESSAGE: usize = 9;
/// A name does not end in one of these words of a message.
const FILLERS: [&str; 12] = ["an", "and", "at", "be", "but", "found", "in", "is", "it", "of", "the", "to"];
/// A literal may appear by itself in a name if it has at most this many characters.
const LONGEST_LITERAL: usize = 10;
const LARGEST_IN_A_NAME: i128 = 9999;
const MOST_NUMBERS: usize = 2;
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
    let is_filler = |word: &&str| FILLERS.contains(word);
    let mut words = words(cause).skip_while(|it| *it == "the").take(MOST_WORDS_OF_A_MESSAGE).collect_vec();
    words.truncate(words.len() - words.iter().rev().copied().take_while(is_filler).count());
    words.join(" ")
}

/// Describes what is special about one of these literals. If nothing is, and there is only one short literal, returns
/// that literal itself.
pub fn in_words(literals: &[&Value]) -> Option<String> {
    let special = literals.iter().find_map(|it| described(it)).map(str::to_owned);
    special.or_else(|| match literals {
        [Value::Number(number @ ..=LARGEST_IN_A_NAME)] => Some(number.to_string()),
        [text @ Value::Bytes(_)] => plain(&text.text()).filter(|text| text != "a" && !text.contains("aa")),
        _ => None,
    })
}

/// Writes the literals out, with a word for each symbol. If that is too long to read, the result lists only the
/// symbols. Returns `None` if there is nothing to say, or if a literal has a mark without a word.
pub fn spelled_out(literals: &[&Value]) -> Option<String> {
    let one = |value: &&Value| match value {
        _ if let Some(special) = described(value) => Some(special.to_owned()),
        Value::Number(number @ ..=LARGEST_IN_A_NAME) => Some(number.to_string()),
        Value::Bytes(_) if is_hyphenated(&value.text()) => Some(value.text()),
        // A dot in a version or a fraction needs no word.
        Value::Bytes(bytes) if bytes.iter().any(u8::is_ascii_digit) => spelled(&value.text().replace('.', " ")),
        Value::Bytes(_) => spelled(&value.text()),
        _ => None,
    };
    let numbers = literals.iter().filter(|it| matches!(it, Value::Number(_))).count();
    let words: Vec<String> = literals.iter().map(one).collect::<Option<_>>().filter(|_| numbers <= MOST_NUMBERS)?;
    let text = snake_case(&words.iter().filter(|it| *it != "a" || words.len() > 1).dedup().join(" and "));
    if text.len() <= MOST_LETTERS && text.split('_').filter(|word| *word != "and").count() <= MOST_WORDS {
        Some(text).filter(|text| !text.is_empty())
    } else {
        symbols_in(literals)
    }
}

fn is_hyphenated(text: &str) -> bool {
    text.contains('-') && text.split('-').all(|word| !word.is_empty() && word.chars().all(char::is_alphanumeric))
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
            // A space between two words only separates them, but one after a symbol may be the point of the test.
            (word, _) if mark != ' ' && rest.starts_with(' ') => (format!(" {word} space "), rest),
            (word, Some(rest)) if !word.is_empty() => (format!(" double {word} "), rest),
            (word, _) => (format!(" {word} "), rest),
        },
    };
    Some(words + &spelled(rest)?)
}

/// Names the different symbols in these literals, if those are few and make up two thirds of a short text.
fn symbols_in(literals: &[&Value]) -> Option<String> {
    let texts = literals.iter().filter(|it| matches!(it, Value::Bytes(_))).map(|it| it.text()).join("");
    let bracket = |mark| bracket_of(mark).map(|it| format!("{}s", it.0));
    let words = texts.chars().filter_map(|mark| bracket(mark).or(word_for(mark).map(str::to_owned)));
    let words = words.filter(|word| !word.is_empty()).unique().collect_vec();
    let is_mostly_symbols =
        3 * texts.matches(char::is_alphanumeric).count() <= texts.len() && texts.len() <= MOST_LETTERS / 2;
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
        Value::Number(0xffff_ffff..) => "a large number",
        Value::Bytes(bytes) if bytes.is_empty() => "empty input",
        Value::Bytes(bytes) if !bytes.is_ascii() => "non ascii input",
        Value::Bytes(bytes) if bytes.len() > 60 => "long input",
        Value::Bytes(bytes) if bytes.iter().any(|it| it.is_ascii_control() && !it.is_ascii_whitespace()) => {
            "a control character"
        }
        Value::Bytes(bytes) if bytes.trim_ascii().is_empty() => "only whitespace",
        Value::Bytes(bytes) if bytes.starts_with(b" ") => "leading space",
        Value::Bytes(bytes) if bytes.ends_with(b" ") => "trailing space",
        Value::Bytes(bytes) if bytes.contains(&b'\t') => "input with a tab",
        Value::Bytes(bytes) if bytes.contains(&b'\r') && !bytes.contains(&b'\n') => "input with a carriage return",
        Value::Bytes(bytes) if bytes.windows(12).any(|run| run.iter().all(u8::is_ascii_digit)) => "many digits",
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
            ("# a b", Some("hash_space_a_b")),
            ("en-GB", Some("en_gb")),
            ("a", None),
            ("2001-02-03T04:05:06+07:00", None),
        ] {
            assert_eq!(spelled_out(&[&Value::Bytes(text.into())]).as_deref(), words, "{text}");
        }
    }

    #[test]
    fn an_error_is_named_by_its_cause_and_not_by_its_context() {
        assert_eq!(first_words("cannot parse '[z-a]': invalid range; 'z' > 'a'"), "invalid range");
        assert_eq!(first_words("the name must start with a letter at 3"), "name must start with letter");
        assert_eq!(first_words("unknown unit: parsec"), "unknown unit");
        assert_eq!(first_words("cannot parse 'a%': stray '%'"), "stray");
    }
}
