//! Groups survivors by their cause.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::{Finding, Kind, Mutant};

/// First come the findings that one new test would clear most of.
pub fn group(mutants: &[Mutant]) -> Vec<Finding> {
    let mut findings: Vec<Finding> = Vec::new();
    let (mut by_cause, mut by_id) = (HashMap::new(), HashMap::new());
    for (mutant, survival) in mutants
        .iter()
        .filter(|mutant| mutant.is_new_survivor())
        .filter_map(|mutant| Some((mutant, mutant.survival.as_ref()?)))
    {
        let branch = &survival.branch;
        let cause = match survival.kind {
            Kind::NeverReached => (&branch.file, branch.span.start, survival.kind, &branch.arm),
            // One case, or one assertion, serves the mutants of a line that ask for the same.
            kind => (&mutant.file, mutant.line, kind, &survival.to_kill),
        };
        let twin = mutant.same_as.as_ref().and_then(|same| by_id.get(&same.id).copied());
        let finding = twin.unwrap_or_else(|| *by_cause.entry(cause).or_insert(findings.len()));
        by_id.insert(&mutant.id, finding);
        match findings.get_mut(finding) {
            Some(finding) => finding.ids.push(mutant.id.clone()),
            None => findings.push(Finding { ids: vec![mutant.id.clone()] }),
        }
    }
    findings.sort_by_key(|finding| Reverse(finding.ids.len()));
    findings
}
