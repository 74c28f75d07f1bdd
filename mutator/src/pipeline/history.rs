//! What a run takes from earlier reports: hints and a selection, and never a verdict.

use std::collections::{HashMap, HashSet};

use camino::{Utf8Path, Utf8PathBuf};

use super::events::{Event, Events};
use crate::error::{Error, Result};
use crate::report::{Mutant, OLD_FILE, REPORT_FILE, Report};

/// An earlier report to compare with.
pub struct BaselineFile {
    pub path: Utf8PathBuf,
    pub may_be_missing: bool,
}

impl BaselineFile {
    pub fn read(&self, events: Events) -> Result<Option<Report>> {
        if self.may_be_missing && !self.path.is_file() && !self.path.join(REPORT_FILE).is_file() {
            events(Event::NoBaselineAt(&self.path));
            return Ok(None);
        }
        Report::read(&self.path).map(Some)
    }
}

pub struct History {
    /// By id, the test that killed each mutant in the baseline, or else in the last run.
    pub killers: HashMap<String, String>,
    /// The ids that `--iterate` retries.
    pub left_open: Option<HashSet<String>>,
    pub last_report: Option<Report>,
}

impl History {
    pub fn read(baseline: Option<&Report>, output: &Utf8Path, iterates: bool) -> Result<Self> {
        let last = Report::read(output);
        let mutants = baseline.or_else(|| last.as_ref().ok()).into_iter().flat_map(|report| &report.mutants);
        Ok(Self {
            killers: mutants.filter_map(|mutant| Some((mutant.id.clone(), mutant.killed_by.clone()?))).collect(),
            left_open: iterates.then(|| left_open(&last, output)).transpose()?,
            last_report: last.ok(),
        })
    }
}

pub fn left_open(last: &Result<Report>, output: &Utf8Path) -> Result<HashSet<String>> {
    let last = last.as_ref().map_err(|cause| Error::bad_input(format!("--iterate needs a last run: {cause}")))?;
    // A run that stopped, at a syntax error say, may have lost sight of some.
    let before = last.stopped.as_ref().and_then(|_| Report::read(&output.join(OLD_FILE)).ok());
    if let (Some(why), None, true) = (&last.stopped, &before, last.mutants.is_empty()) {
        return Err(Error::bad_input(format!("--iterate needs a last run, and that one judged nothing: {why}")));
    }
    let mutants = before.iter().chain([last]).flat_map(|report| report.mutants.iter().chain(&report.earlier));
    let latest: HashMap<_, &Mutant> = mutants.map(|mutant| (&mutant.id, mutant)).collect();
    Ok(latest.into_values().filter(|mutant| mutant.is_open()).map(|mutant| mutant.id.clone()).collect())
}
