//! When to stop with mutants left: at the first survivor, or when the time is up.

use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Instant;

use crate::ids::MutantId;
use crate::results::MutantResult;

#[derive(Default)]
pub struct StopCondition {
    /// The mutants whose survival ends the run.
    must_die: HashSet<MutantId>,
    deadline: Option<Instant>,
    has_a_survivor: AtomicBool,
}

impl StopCondition {
    pub fn new(must_die: HashSet<MutantId>, deadline: Option<Instant>) -> Self {
        Self { must_die, deadline, has_a_survivor: false.into() }
    }

    pub fn is_met(&self) -> bool {
        self.has_a_survivor.load(SeqCst) || self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    pub fn stops_at(&self, survivor: MutantId) -> bool {
        self.must_die.contains(&survivor)
    }

    /// False for each survivor that would end the run but the first, so that the report has one to work on.
    pub(super) fn admits(&self, mutant: MutantId, result: &MutantResult) -> bool {
        let ends_the_run = matches!(result, MutantResult::Survived(_)) && self.stops_at(mutant);
        !ends_the_run || !self.has_a_survivor.swap(true, SeqCst)
    }

    /// Lets the run go on. Says whether a survivor had stopped it.
    pub fn forget_survivor(&self) -> bool {
        self.has_a_survivor.swap(false, SeqCst)
    }
}
