//! The events of `go test -json`: each run of a test without subtests.

use std::collections::{BTreeMap, HashSet};

use anyhow::{Result, bail};
use serde::Deserialize;

use super::family::Family;
use super::{Format, Outcome, Tally};
use crate::syntax::{Input, json, lines};

pub const FORMAT: Format = Format {
    kind: "gojson",
    help: "The output of go test -json: tests without subtests, less the skipped",
    unit: "tests",
    marks: &["\"Action\":"],
    read,
};

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Event {
    action: String,
    #[serde(default)]
    package: String,
    test: Option<String>,
    #[serde(default)]
    output: String,
}

#[derive(Default)]
struct Package {
    running: HashSet<String>,
    finished: Family,
}

#[derive(Default)]
struct Reader {
    tally: Tally,
    open: BTreeMap<String, Package>,
    has_events: bool,
}

fn read(input: &mut Input) -> Result<Tally> {
    let mut reader = Reader::default();
    lines::each(input, |line| {
        // Other lines are the go command's own messages.
        if line.starts_with('{') {
            reader.visit(serde_json::from_str(line).map_err(json::explain)?);
        }
        Ok(())
    })?;
    if !reader.has_events {
        bail!("it holds no event; see that go test started, and was given -json");
    }
    if let Some(package) = reader.open.keys().next() {
        bail!("it is cut off before the result of package `{package:.200}`; see that go test finished");
    }
    Ok(reader.tally)
}

impl Reader {
    fn visit(&mut self, Event { action, package, test, output }: Event) {
        self.has_events = true;
        let outcome = match action.as_str() {
            "pass" | "bench" => Some(Outcome::Passed),
            "fail" => Some(Outcome::Failed),
            "skip" => Some(Outcome::NotRun),
            _ => None,
        };
        match (test, outcome) {
            (Some(test), Some(outcome)) => {
                let package = self.open.entry(package).or_default();
                package.running.remove(&test);
                package.finished.add("", test.split('/'), outcome);
            }
            (Some(test), None) if action == "run" => _ = self.open.entry(package).or_default().running.insert(test),
            (None, Some(outcome)) => {
                let Package { running, mut finished } = self.open.remove(&package).unwrap_or_default();
                // A test that crashed has no result of its own, and nor has a benchmark that passed.
                running.iter().for_each(|test| finished.add("", test.split('/'), outcome));
                self.tally.extend(finished.leaves());
            }
            (None, None) if action == "start" => _ = self.open.entry(package).or_default(),
            (None, None) if output.contains("\t(cached)") => {
                self.tally.note("some results were replayed from Go's cache: pass -count=1 to run them again");
            }
            _ => {}
        }
    }
}
