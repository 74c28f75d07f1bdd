//! The report formats. Each is a module with a `FORMAT`, and a line in `FORMATS`.

mod cobertura;
mod ctrf;
mod eslint;
mod gojson;
mod jacoco;
mod json;
mod junit;
mod lcov;
mod libtest;
mod sarif;
mod tap;
mod trx;

mod covered_lines;
mod family;
mod stand_ins;
mod tally;
#[cfg(test)]
mod tests;

use std::io::{BufReader, Read};

use anyhow::{Result, anyhow};

use crate::syntax::{self, Input};
use tally::Outcome;
pub use tally::Tally;

/// Formats with telling marks come first, because a report is taken for the first whose mark it holds.
pub static FORMATS: &[Format] = &[
    junit::FORMAT,
    trx::FORMAT,
    cobertura::FORMAT,
    jacoco::FORMAT,
    gojson::FORMAT,
    sarif::FORMAT,
    ctrf::FORMAT,
    eslint::FORMAT,
    lcov::FORMAT,
    libtest::FORMAT,
    tap::FORMAT,
    json::FORMAT,
];

pub struct Format {
    /// The flag, and `kind` in the JSON result.
    pub kind: &'static str,
    pub help: &'static str,
    /// What is counted.
    pub unit: &'static str,
    /// Text near the start that gives the format away. It only ever serves to suggest the right flag.
    marks: &'static [&'static str],
    /// An error means unreadable, which is never the same as a count of zero.
    read: fn(&mut Input) -> Result<Tally>,
}

impl Format {
    pub fn count(&self, bytes: impl Read, selector: &str, max_token: usize) -> Result<Tally> {
        let mut rest = syntax::decode(bytes);
        let mut head = Vec::new();
        rest.by_ref().take(4096).read_to_end(&mut head)?;
        let text = BufReader::new(Box::new(head.chain(rest)) as Box<dyn Read>);
        let counted = (self.read)(&mut Input { text, selector, max_token });
        counted.map_err(|error| match self.advice(&head) {
            Some(advice) => anyhow!("{error:#}. {advice}"),
            None => error,
        })
    }

    fn advice(&self, head: &[u8]) -> Option<String> {
        let head = format!("\n{}", String::from_utf8_lossy(head));
        match FORMATS.iter().find(|format| format.marks.iter().any(|mark| head.contains(mark))) {
            Some(other) => (other.kind != self.kind).then(|| format!("It looks like a report for --{}", other.kind)),
            None => head.contains('\0').then(|| "It is binary, or UTF-16 without a byte order mark".into()),
        }
    }
}
