//! Pieces of text that all views share.

use itertools::Itertools;

use super::model::{Kind, Mutant, Survival, Traffic, Verdict, word};

pub fn now(verdict: Option<Verdict>) -> String {
    verdict.map_or("is gone".to_owned(), |verdict| format!("is now {}", word(&verdict)))
}

/// Returns the label for a survivor's list of tests, which says how those tests relate to the survivor.
pub fn role(kind: Kind) -> &'static str {
    match kind {
        Kind::NeverReached => "Nearest tests",
        Kind::Unnoticed => "Passed despite the change",
        Kind::NeverDiffered | Kind::Reached => "Run by",
    }
}

/// Formats a score as a percentage. It is rounded down, so that only a run without survivors shows 100%.
pub fn percentage(score: f64) -> String {
    format!("{:.1}%", (score * 1000.0).floor() / 10.0)
}

pub fn tests_of(survival: &Survival) -> Option<String> {
    const SHOWN: usize = 3;
    let more = survival.test_count.saturating_sub(survival.tests.len().min(SHOWN));
    let names =
        survival.tests.iter().take(SHOWN).cloned().chain((more > 0).then(|| format!("and {more} more"))).join(", ");
    (!names.is_empty()).then_some(names)
}

pub fn without_place(name: &str) -> &str {
    name.split_once(": ").map_or(name, |(_, what)| what)
}

/// Returns what the mutant's name says of its edit, without its place or its function.
pub fn edit_of(mutant: &Mutant) -> &str {
    let what = without_place(&mutant.name);
    what.strip_suffix(&format!(" in {}", mutant.function)).unwrap_or(what)
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Escapes a user's text so that it cannot move the cursor, start a new line, or act as a command to a CI system.
pub fn plain(text: &str) -> String {
    without_commands(&escaped(text, char::is_control))
}

pub fn plain_lines(text: &str) -> String {
    text.lines().map(|line| without_commands(&escaped(line, |mark| mark.is_control() && mark != '\t')) + "\n").collect()
}

/// Escapes CI commands in a line. GitHub executes a line that starts with `::`, and CI systems execute `##[`, `##vso[`
/// or `##teamcity[` anywhere in a line.
pub fn without_commands(line: &str) -> String {
    let code = line.trim_start();
    let line =
        if code.starts_with("::") { format!("{}\\{code}", &line[..line.len() - code.len()]) } else { line.into() };
    ["[", "vso[", "teamcity["]
        .iter()
        .fold(line, |line, rest| line.replace(&format!("##{rest}"), &format!("#\\#{rest}")))
}

fn escaped(text: &str, is_meant: fn(char) -> bool) -> String {
    text.chars().map(|mark| if is_meant(mark) { mark.escape_default().to_string() } else { mark.into() }).collect()
}

/// Returns the text as one line, escaping control characters and the two other characters that XML forbids.
pub fn printable(text: &str) -> String {
    escaped(text, |mark| mark.is_control() || matches!(mark, '\u{fffe}' | '\u{ffff}'))
}

/// Describes a function or an arm that no test reaches, with its place.
pub fn unreached(Traffic { branch, .. }: &Traffic) -> String {
    let function = branch.arm.strip_suffix(" is called").filter(|name| name.starts_with('`'));
    let code = function.map_or_else(|| format!("the code that runs when {}", branch.arm), str::to_owned);
    format!("{}:{}: no test reaches {code}", branch.file, branch.line)
}
