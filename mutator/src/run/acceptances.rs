//! Holds the accepted survivors against a report. They are a pin with no slack. No I/O.

use std::collections::HashMap;

use crate::report::{Report, Verdict};
use crate::settings::Settings;

/// The rule that only `--prove full` applies.
const COMPILER_RULE: &str = "compiler";

/// A run checks the acceptances among its own mutants. Only a whole one can tell that a mutant is gone.
pub fn match_acceptances(report: &mut Report, settings: &Settings) {
    let is_whole = report.stopped.is_none() && report.shard.is_none() && settings.is_whole();
    let mut by_id: HashMap<_, _> = report.mutants.iter_mut().map(|mutant| (mutant.id.clone(), mutant)).collect();
    for acceptance in &settings.accepted {
        let is_stale = match by_id.get_mut(&acceptance.id) {
            None => is_whole,
            Some(mutant) => {
                mutant.accepted = Some(acceptance.reason.clone());
                // A default run cannot make the compiler's proofs, so it still needs the acceptance.
                let is_proven_in_full_only = mutant.proof.as_ref().is_some_and(|proof| proof.rule == COMPILER_RULE);
                !matches!(mutant.verdict, Verdict::Survived | Verdict::Flaky | Verdict::Pending)
                    && !is_proven_in_full_only
            }
        };
        report.stale_acceptances.extend(is_stale.then(|| acceptance.clone()));
    }
}
