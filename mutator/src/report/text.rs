//! Pieces of text that all views share.

use itertools::Itertools;

use super::model::{Kind, Survival, Verdict, word};

pub fn now(verdict: Option<Verdict>) -> String {
    verdict.map_or("is gone".to_owned(), |verdict| format!("is now {}", word(&verdict)))
}

/// What the tests that a survivor names have to do with it.
pub fn role(kind: Kind) -> &'static str {
    match kind {
        Kind::NeverReached => "Nearest",
        Kind::Unnoticed => "Should have failed",
        Kind::NeverDiffered | Kind::Reached => "Run by",
    }
}

/// Rounded down, so that only a clean run shows 100%.
pub fn percentage(score: f64) -> String {
    format!("{:.1}%", (score * 1000.0).floor() / 10.0)
}

pub fn tests_of(survival: &Survival) -> Option<String> {
    let more = survival.test_count.saturating_sub(survival.tests.len());
    let names = survival.tests.iter().cloned().chain((more > 0).then(|| format!("and {more} more"))).join(", ");
    (!names.is_empty()).then_some(names)
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A user's text must not move the cursor or start a line of its own.
pub fn plain(text: &str) -> String {
    text.chars().map(|mark| if mark.is_control() { mark.escape_default().to_string() } else { mark.into() }).collect()
}

pub fn plain_lines(text: &str) -> String {
    text.lines().map(|line| line.split('\t').map(plain).join("\t") + "\n").collect()
}

/// One line, with an escape in place of each control character and of the two others that XML forbids.
pub fn printable(text: &str) -> String {
    if !text.contains(|mark: char| mark.is_control() || matches!(mark, '\u{fffe}' | '\u{ffff}')) {
        return text.to_owned();
    }
    plain(text).replace('\u{fffe}', r"\u{fffe}").replace('\u{ffff}', r"\u{ffff}")
}
