//! What the switched build settles, and how every other mutant is to be run. No I/O.

use super::state::{Build, Claim, MutantResult, State};
use crate::config::Engine;
use crate::ids::MutantId;
use crate::weave::{Plan, Route};

/// What is known once the switched build is done.
pub struct AfterBuild<'a> {
    pub plan: &'a Plan,
    pub is_built: &'a dyn Fn(MutantId) -> bool,
    pub engine: Engine,
    pub verifies_proofs: bool,
}

impl AfterBuild<'_> {
    pub(super) fn state_of(&self, mutant: MutantId) -> State {
        let route = &self.plan.routes[mutant];
        let claim = (*route == Route::SameValue).then_some(Claim::SameConstant);
        let is_switched = self.engine == Engine::Switched;
        match route {
            _ if !(self.is_built)(mutant) => State::NotBuilt,
            Route::Unviable(rejection) if is_switched => {
                State::Tested { result: MutantResult::Unviable(rejection.clone()), build: Build::Switched, claim: None }
            }
            Route::SameValue if !self.verifies_proofs => State::Proven(Claim::SameConstant),
            _ => State::Queued {
                build: if is_switched && route.is_switched() { Build::Switched } else { Build::Plain },
                claim,
            },
        }
    }
}
