//! What the switched build and the proofs settle, and how every other mutant is to be run. No I/O.

use std::collections::BTreeMap;

use super::state::{Build, Claim, MutantResult, State};
use crate::config::Engine;
use crate::ids::MutantId;
use crate::weave::{Plan, Route};

/// What is known once the switched build is done.
pub struct AfterBuild<'a> {
    pub plan: &'a Plan,
    pub is_built: &'a dyn Fn(MutantId) -> bool,
    pub claims: BTreeMap<MutantId, Claim>,
    pub engine: Engine,
    pub verifies_proofs: bool,
}

impl AfterBuild<'_> {
    pub(super) fn state_of(&self, mutant: MutantId) -> State {
        let route = &self.plan.routes[mutant];
        let claim =
            if *route == Route::SameValue { Some(Claim::SameConstant) } else { self.claims.get(&mutant).cloned() };
        let is_switched = self.engine == Engine::Switched;
        match (route, claim) {
            _ if !(self.is_built)(mutant) => State::NotBuilt,
            (Route::Unviable(rejection), _) if is_switched => {
                State::Tested { result: MutantResult::Unviable(rejection.clone()), build: Build::Switched, claim: None }
            }
            // A proof says nothing of whether a mutant compiles, so one that is not switched is built all the same.
            (Route::Inline | Route::Copied | Route::SameValue, Some(claim)) if self.saves_a_run(&claim) => {
                State::Proven(claim)
            }
            (route, claim) => State::Queued {
                build: if is_switched && route.is_switched() { Build::Switched } else { Build::Plain },
                claim: claim.filter(|claim| self.verifies_proofs || !matches!(claim, Claim::SameAs(..))),
            },
        }
    }

    fn saves_a_run(&self, claim: &Claim) -> bool {
        match claim {
            _ if self.verifies_proofs => false,
            Claim::SameAs(other, _) => {
                self.engine == Engine::Switched
                    && self.plan.routes[*other].is_switched()
                    && !self.claims.contains_key(other)
            }
            Claim::NoOp(_) | Claim::SameConstant => true,
        }
    }
}
