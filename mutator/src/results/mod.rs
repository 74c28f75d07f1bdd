//! The state of each mutant. It outlives an interrupt, and with a journal it outlives the process.

mod first_state;
mod journal;
mod state;
#[cfg(test)]
pub mod tests;

use std::collections::HashSet;
use std::sync::{Mutex, MutexGuard, PoisonError};

use camino::Utf8Path;
use index_vec::IndexVec;

pub use first_state::AfterBuild;
pub use state::{Build, Claim, Doubt, Killer, MutantResult, Passes, State};

use crate::baseline::Reliability;
use crate::error::Result;
use crate::ids::{MutantId, TestId};
use crate::mutate::Catalog;
use crate::prove::Proof;
use crate::select::Selection;
use journal::{Entry, Journal};

pub struct Results {
    states: IndexVec<MutantId, Mutex<State>>,
    /// Those that go on to a plain build if they pass in the switched one.
    needs_plain_builds: HashSet<MutantId>,
    journal: Option<Journal>,
}

/// What `--resume` made of the journal.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Resumed {
    Results(usize),
    /// The same, of a journal that ends within a line.
    CutOff(usize),
    NoJournal,
    /// It is of another source, build or settings.
    OtherKey,
}

impl Results {
    pub fn new(catalog: &Catalog, selection: &Selection) -> Self {
        let state = |(mutant, &is_selected): (&crate::mutate::Mutant, &bool)| match mutant.skipped {
            _ if !is_selected => State::Unselected,
            Some(_) => State::Skipped,
            None => State::Unplanned,
        };
        let states = catalog.mutants.iter().zip(&selection.is_selected).map(state);
        Self { states: states.map(Mutex::new).collect(), needs_plain_builds: HashSet::new(), journal: None }
    }

    pub fn state(&self, mutant: MutantId) -> State {
        self.lock(mutant).clone()
    }

    pub fn awaiting(&self, build: Build) -> Vec<MutantId> {
        self.states.indices().filter(|&mutant| self.lock(mutant).awaits(build)).collect()
    }

    /// Those that were run and lived, and that no proof accounts for.
    pub fn survivors(&self) -> Vec<(MutantId, Passes)> {
        self.states.indices().filter_map(|mutant| Some((mutant, self.lock(mutant).survival()?.clone()))).collect()
    }

    /// The tests on which some kill rests.
    pub fn killers(&self) -> HashSet<TestId> {
        self.states.indices().filter_map(|mutant| Some(self.lock(mutant).result()?.killer()?.test)).collect()
    }

    pub fn is_complete(&self) -> bool {
        let is_open =
            |state: &State| matches!(state, State::Unplanned | State::Queued { .. } | State::PartlyTested { .. });
        self.states.indices().map(|mutant| self.lock(mutant)).all(|state| !is_open(&state) || state.no_op().is_some())
    }

    /// Each mutant whose claim its run has refuted.
    pub fn false_claims(&self) -> Vec<(MutantId, Claim)> {
        let refuted = |mutant: MutantId| {
            let state = self.lock(mutant);
            state.result()?.killer().and(state.claim()).map(|claim| (mutant, claim.clone()))
        };
        self.states.indices().filter_map(refuted).collect()
    }

    pub fn plan(&mut self, after_build: &AfterBuild) {
        for mutant in self.states.indices() {
            let mut state = self.lock(mutant);
            if matches!(*state, State::Unplanned) {
                *state = after_build.state_of(mutant);
            }
        }
    }

    /// From now on each of these that passes in the switched build goes on to a plain one.
    pub fn require_plain_builds(&mut self, is_meant: impl Fn(MutantId) -> bool) {
        self.needs_plain_builds = self.states.indices().filter(|&mutant| is_meant(mutant)).collect();
    }

    /// Whether a result from this build is the mutant's last.
    pub fn is_final(&self, mutant: MutantId, build: Build) -> bool {
        build == Build::Plain || !self.needs_plain_builds.contains(&mutant)
    }

    pub fn record(&self, mutant: MutantId, result: MutantResult, build: Build) -> Result<()> {
        self.apply(mutant, result.clone(), build);
        self.append(&Entry::Result(mutant, result, build))
    }

    /// Whatever the switched build has shown of it no longer counts.
    pub fn queue_for_plain_build(&self, mutant: MutantId) {
        let mut state = self.lock(mutant);
        *state = State::Queued { build: Build::Plain, claim: state.claim().cloned() };
    }

    /// The proven no-ops that have passed only in the switched build.
    pub fn switched_no_ops(&self) -> Vec<MutantId> {
        let is_meant =
            |state: &State| matches!(state, State::Tested { build: Build::Switched, .. }) && state.no_op().is_some();
        self.states.indices().filter(|&mutant| is_meant(&self.lock(mutant))).collect()
    }

    pub fn record_proof(&self, survivor: MutantId, proof: Proof) {
        if let State::Tested { claim, .. } = &mut *self.lock(survivor) {
            *claim = Some(Claim::NoOp(proof));
        }
    }

    /// So that a run that resumes from the journal does not take over this test's earlier kills.
    pub fn record_demotion(&self, test: TestId, reliability: Reliability) -> Result<()> {
        self.append(&Entry::Demoted(test, reliability))
    }

    /// Queues each mutant again whose killer has turned out less reliable than it was taken to be.
    pub fn requeue_doubtful(&self, reliability: impl Fn(TestId) -> Reliability) {
        for mut state in self.states.indices().map(|mutant| self.lock(mutant)) {
            if let State::Tested { result, build, claim } = &*state
                && result.is_in_doubt(&reliability)
            {
                *state = State::Queued { build: *build, claim: claim.clone() };
            }
        }
    }

    /// `key` stands for all that a result depends on.
    pub fn start_journal(&mut self, path: &Utf8Path, key: &str) -> Result<()> {
        Journal::start(path, key).map(|journal| self.journal = Some(journal))
    }

    /// Takes over what the journal holds if it has this key, and adds to it.
    pub fn resume_journal(&mut self, path: &Utf8Path, key: &str) -> Result<Resumed> {
        let Ok(bytes) = std::fs::read(path) else { return self.start_journal(path, key).map(|()| Resumed::NoJournal) };
        let Some((mut kept, length)) = journal::read(&bytes, key) else {
            let why = if journal::lacks_a_key(&bytes) { Resumed::CutOff(0) } else { Resumed::OtherKey };
            return self.start_journal(path, key).map(|()| why);
        };
        self.journal = Some(Journal::reopen(path, length)?);
        kept.retain(|&mutant, _| mutant < self.states.len() && matches!(*self.lock(mutant), State::Queued { .. }));
        let count = kept.len();
        kept.into_iter().for_each(|(mutant, (result, build))| self.apply(mutant, result, build));
        Ok(if length < bytes.len() { Resumed::CutOff(count) } else { Resumed::Results(count) })
    }

    fn apply(&self, mutant: MutantId, result: MutantResult, build: Build) {
        let mut state = self.lock(mutant);
        *state = state.with_result(result, build, self.needs_plain_builds.contains(&mutant));
    }

    fn append(&self, entry: &Entry) -> Result<()> {
        self.journal.as_ref().map_or(Ok(()), |journal| journal.append(entry))
    }

    fn lock(&self, mutant: MutantId) -> MutexGuard<'_, State> {
        self.states[mutant].lock().unwrap_or_else(PoisonError::into_inner)
    }
}
