//! How a run stops early, and how the next one carries on.

use std::collections::HashSet;
use std::fs::File;
use std::time::{Duration, Instant};

use itertools::Itertools;

use super::Docket;
use crate::baseline::Baseline;
use crate::build::Built;
use crate::error::{Doing, Result};
use crate::judge::{Findings, Halt, Resumed};
use crate::report::terminal::counted;
use crate::report::{Folder, JOURNAL_FILE, Provenance};
use crate::sandbox;
use crate::settings::Settings;

/// Judging ends after this share of a budget, which leaves time to explain the survivors.
const JUDGING_SHARE: f64 = 0.9;
/// Whatever still runs is ended this long before the budget does, which leaves time to write the report.
const TIME_TO_WRITE: Duration = Duration::from_secs(1);

pub const AT_THE_FIRST_SURVIVOR: &str = "it stopped at the first survivor";

fn hard_stop(budget: Duration) -> Duration {
    budget - TIME_TO_WRITE.min(budget.mul_f64((1.0 - JUDGING_SHARE) / 2.0))
}

/// The clock of `--budget`. Without one it never runs out.
#[derive(Default)]
pub struct Budget(Option<(Duration, Instant)>);

impl Budget {
    pub fn start(length: Option<Duration>) -> Self {
        let Some(length) = length else { return Self(None) };
        let deadline = Instant::now().checked_add(length.mul_f64(JUDGING_SHARE));
        std::thread::spawn(move || {
            std::thread::sleep(hard_stop(length));
            sandbox::interrupt();
        });
        Self(deadline.map(|deadline| (length, deadline)))
    }

    /// Why the run has stopped, if its time is up.
    pub fn spent(&self) -> Option<String> {
        let (length, _) = self.0.filter(|(_, deadline)| Instant::now() >= *deadline)?;
        Some(format!("its budget of {} ran out", humantime::format_duration(length)))
    }

    pub fn halt(&self, settings: &Settings, docket: &Docket) -> Halt {
        let accepted: HashSet<_> = settings.accepted.iter().map(|acceptance| &acceptance.id).collect();
        let mutants = docket.catalog.mutants.iter().filter(|_| settings.pace.fail_fast);
        Halt::new(mutants.map(|mutant| !accepted.contains(&mutant.id)).collect(), self.0.map(|(_, deadline)| deadline))
    }
}

/// Stands for all that a finding depends on. What was built covers the dependencies and the compiler's flags.
pub fn journal_key(provenance: &Provenance, docket: &Docket, built: &Built, baseline: &Baseline) -> Result<String> {
    let mut hasher = blake3::Hasher::new();
    let facts = (env!("CARGO_PKG_VERSION"), &provenance.source_hash, &provenance.toolchain, &provenance.settings);
    let mutants = docket.chosen().map(|at| (at, &docket.catalog.mutants[at].id));
    let judges = baseline.judges.iter().map(|witness| (&witness.judge.name, witness.job.is_some()));
    hasher.update(format!("{facts:?} {:?} {:?}", mutants.format(" "), judges.format(" ")).as_bytes());
    for artifact in built.artifacts.iter().sorted().dedup().filter(|artifact| artifact.is_file()) {
        File::open(artifact).and_then(|file| hasher.update_reader(file).map(drop)).doing(format!("read {artifact}"))?;
    }
    Ok(hasher.finalize().to_string())
}

/// Gives a note on what `--resume` found.
pub fn open_journal(findings: &Findings, folder: &Folder, key: &str, resume: bool) -> Result<Option<String>> {
    let path = folder.path.join(JOURNAL_FILE);
    if !resume {
        return findings.keep_in(&path, key).map(|()| None);
    }
    Ok(Some(match findings.resume_from(&path, key)? {
        Resumed::Findings(count) => format!("resumed with {} of the stopped run", counted(count, "verdict")),
        Resumed::NoJournal => "there was no stopped run to resume, so this one started from the beginning".to_owned(),
        Resumed::OtherKey => {
            "the source, the build or the settings have changed since the stopped run, so this one started over"
                .to_owned()
        }
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn everything_is_ended_after_the_judging_and_before_the_budget_runs_out() {
        let stops = [0, 2, 600].map(|seconds| hard_stop(Duration::from_secs(seconds)).as_millis());
        assert_eq!(stops, [0, 1_900, 599_000]);
    }
}
