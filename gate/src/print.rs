//! All that the gate itself prints.

use std::io::{self, Write};

use anyhow::Result;
use serde::Serialize;

use crate::verdict::{Check, Reading, State, Verdict};

pub fn verdict(verdict: &Verdict, as_json: bool, quiet: bool) -> Result<()> {
    if as_json {
        return json(verdict);
    }
    if quiet && verdict.state == State::RanAndPassed {
        return Ok(());
    }
    let ending = if verdict.killed { "killed at the timeout".into() } else { format!("exit {}", verdict.code) };
    let mut text = vec![format!("[gate] {} ({ending}, {} ms)", headline(verdict.state), verdict.duration_ms)];
    text.extend(verdict.checks.iter().map(check));
    if verdict.state == State::DidNotRun && verdict.code == 0 {
        text.push("  The command exited 0, so without the gate this run would have been green.".into());
    }
    lines(io::stderr(), &text);
    Ok(())
}

pub fn reading(reading: &Reading, as_json: bool) -> Result<()> {
    if as_json {
        return json(reading);
    }
    let headline = format!("[gate] {} (read does not check that a report is fresh)", headline(reading.state));
    lines(io::stdout(), &[headline].into_iter().chain(reading.checks.iter().map(check)).collect::<Vec<_>>());
    Ok(())
}

pub fn error(error: &anyhow::Error) {
    lines(io::stderr(), &[format!("gate: {error:#}")]);
}

fn headline(state: State) -> &'static str {
    match state {
        State::Unreadable => "UNREADABLE: cannot tell whether anything ran",
        State::DidNotRun => "DID NOT RUN: the evidence of a run is missing",
        State::Ran => "RAN",
        State::RanAndPassed => "RAN AND PASSED",
        State::RanAndFailed => "RAN AND FAILED",
        State::RanAndFailedWrongly => "RAN AND FAILED WRONGLY: the output does not match --expect-failure",
    }
}

fn check(check: &Check) -> String {
    let mark = if check.satisfied { "ok" } else { "--" };
    format!("  {mark}  {}: {}{}", check.name, check.detail, if check.weak { " (weak evidence)" } else { "" })
}

pub fn json(value: &impl Serialize) -> Result<()> {
    Ok(writeln!(io::stdout(), "{}", serde_json::to_string_pretty(value)?)?)
}

/// Control characters are spelled out, so that a name cannot restyle the terminal or forge a line.
pub fn lines(mut stream: impl Write, lines: &[String]) {
    let spelled = |c: char| if c.is_control() { c.escape_default().to_string() } else { c.to_string() };
    let text: String = lines.iter().map(|line| line.chars().map(spelled).collect::<String>() + "\n").collect();
    // A closed stream must not change the exit code, which carries the verdict.
    stream.write_all(text.as_bytes()).ok();
}
