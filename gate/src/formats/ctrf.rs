//! The Common Test Report Format: the entries of `results.tests`.

use anyhow::Result;
use serde::Deserialize;
use serde_bytes::ByteBuf;

use super::{Format, Outcome, Tally, stand_ins};
use crate::syntax::{Input, json};

pub const FORMAT: Format = Format {
    kind: "ctrf",
    help: "CTRF JSON: tests that passed or failed",
    unit: "tests",
    marks: &["\"reportFormat\"", "\"tool\""],
    read,
};

#[derive(Deserialize)]
#[serde(expecting = "a CTRF report")]
struct Report {
    results: Results,
}

#[derive(Deserialize)]
#[serde(expecting = "an object with a list of tests")]
struct Results {
    tests: Vec<Test>,
    summary: Option<Summary>,
}

#[derive(Deserialize)]
struct Summary {
    tests: Option<u64>,
}

#[derive(Deserialize)]
struct Test {
    /// As bytes, because JavaScript may write half of a surrogate pair.
    #[serde(default)]
    name: ByteBuf,
    status: String,
}

fn read(input: &mut Input) -> Result<Tally> {
    let Report { results } = json::parse(input)?;
    let outcome = |test: &Test| match test.status.as_str() {
        "passed" => Outcome::Passed,
        "failed" if !stand_ins::is_named_like_one(&String::from_utf8_lossy(&test.name)) => Outcome::Failed,
        _ => Outcome::NotRun,
    };
    let mut tally: Tally = results.tests.iter().map(outcome).collect();
    tally.compare("the summary", results.summary.and_then(|summary| summary.tests), tally.total);
    Ok(tally)
}
