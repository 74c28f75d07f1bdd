//! When to stop judging with mutants left: at the first survivor, or when the time is up.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Instant;

use super::Finding;

#[derive(Default)]
pub struct Halt {
    /// By mutant, whether its survival ends the run. Empty if none does.
    ends_the_run: Vec<bool>,
    deadline: Option<Instant>,
    has_a_survivor: AtomicBool,
}

impl Halt {
    pub fn new(ends_the_run: Vec<bool>, deadline: Option<Instant>) -> Self {
        Self { ends_the_run, deadline, has_a_survivor: false.into() }
    }

    pub fn is_called(&self) -> bool {
        self.has_a_survivor.load(SeqCst) || self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    pub fn ends_at(&self, survivor: usize) -> bool {
        self.ends_the_run.get(survivor) == Some(&true)
    }

    /// False for each survivor that would end the run but the first, so that the report has one to work on.
    pub(super) fn admits(&self, mutant: usize, finding: &Finding) -> bool {
        let ends_the_run = matches!(finding, Finding::Survived(_)) && self.ends_at(mutant);
        !ends_the_run || !self.has_a_survivor.swap(true, SeqCst)
    }

    /// Lets the run go on. Says whether a survivor had stopped it.
    pub fn lift(&self) -> bool {
        self.has_a_survivor.swap(false, SeqCst)
    }
}
