//! Holds the accepted survivors against a report. One that is no longer needed fails the run.

use std::collections::HashMap;

use crate::config::Acceptance;
use crate::prove::COMPILER_RULE;
use crate::report::{Report, Verdict};

/// A run checks the acceptances among its own mutants. Only a whole one can tell that a mutant is gone.
pub fn match_acceptances(report: &mut Report, accepted: &[Acceptance], selects_all: bool) {
    let is_whole = report.stopped.is_none() && report.shard.is_none() && selects_all;
    let mut by_id: HashMap<_, _> = report.mutants.iter_mut().map(|mutant| (mutant.id.clone(), mutant)).collect();
    for acceptance in accepted {
        let is_stale = match by_id.get_mut(&acceptance.id) {
            None => is_whole,
            Some(mutant) => {
                mutant.accepted = Some(acceptance.reason.clone());
                // A default run cannot make the compiler's proofs, so it still needs the acceptance.
                let is_proven_in_full_only = mutant.proof.as_ref().is_some_and(|proof| proof.rule == COMPILER_RULE);
                !matches!(mutant.verdict, Verdict::Survived | Verdict::Flaky | Verdict::Pending | Verdict::NotBuilt)
                    && !is_proven_in_full_only
            }
        };
        report.stale_acceptances.extend(is_stale.then(|| acceptance.clone()));
    }
}
