//! Where one mutant stands, and how it gets from there to the next state. No I/O.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::baseline::Reliability;
use crate::exec::Seen;
use crate::harness::Failure;
use crate::ids::TestId;
use crate::os::{Limit, Refusal};
use crate::prove::Proof;
use crate::weave::Rejection;

#[derive(Clone)]
pub enum State {
    Unselected,
    Skipped,
    /// The switched build has yet to show how it can be run.
    Unplanned,
    /// `cfg` leaves its code out.
    NotBuilt,
    /// It compiles, and a proof stands in for a run.
    Proven(Claim),
    /// A claim stays with a mutant that is run all the same, since the run may refute it.
    Queued {
        build: Build,
        claim: Option<Claim>,
    },
    /// It was not caught in the switched build, and has yet to meet the tests that need a plain one.
    PartlyTested {
        result: MutantResult,
        claim: Option<Claim>,
    },
    Tested {
        result: MutantResult,
        build: Build,
        claim: Option<Claim>,
    },
}

/// What a proof says of a mutant.
#[derive(Clone, Debug, PartialEq)]
pub enum Claim {
    NoOp(Proof),
    /// The compiler gives the constant the same value with and without the edit.
    SameConstant,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Build {
    Switched,
    Plain,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum MutantResult {
    Killed(Killer, Failure),
    Runaway(Killer, Limit),
    Survived(Passes),
    Flaky(TestId, Doubt),
    Unviable(Rejection),
    /// The compiler itself ran away.
    BuildRunaway(Limit),
    /// A test, or else the build, failed after the sandbox had refused it something.
    Refused(Option<Killer>, Refusal),
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Killer {
    pub test: TestId,
    /// As it was taken to be at the time.
    pub reliability: Reliability,
}

/// Each test that was run, and what the mutant's observer saw there.
pub type Passes = Arc<Vec<(TestId, Option<Seen>)>>;

/// Why a failure is no kill.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Doubt {
    TestIsFlaky,
    DidNotRepeat,
}

impl MutantResult {
    pub fn killer(&self) -> Option<Killer> {
        match self {
            Self::Killed(killer, _) | Self::Runaway(killer, _) => Some(*killer),
            Self::Refused(killer, _) => *killer,
            _ => None,
        }
    }

    /// It compiled, and no test is known to catch it.
    pub fn is_uncaught(&self) -> bool {
        matches!(self, Self::Survived(_) | Self::Flaky(..))
    }

    /// Whether it rests on a test that has turned out less reliable than it was taken to be.
    pub fn is_in_doubt(&self, reliability: impl Fn(TestId) -> Reliability) -> bool {
        self.killer().is_some_and(|killer| reliability(killer.test) < killer.reliability)
    }
}

impl State {
    pub fn awaits(&self, build: Build) -> bool {
        match self {
            Self::Queued { build: queued, .. } => *queued == build,
            Self::PartlyTested { .. } => build == Build::Plain,
            _ => false,
        }
    }

    pub fn claim(&self) -> Option<&Claim> {
        match self {
            Self::Proven(claim) => Some(claim),
            Self::Queued { claim, .. } | Self::PartlyTested { claim, .. } | Self::Tested { claim, .. } => {
                claim.as_ref()
            }
            _ => None,
        }
    }

    /// The final result of its own runs.
    pub fn result(&self) -> Option<&MutantResult> {
        if let Self::Tested { result, .. } = self { Some(result) } else { None }
    }

    /// The proof that it is a no-op, unless a run has refuted that or it is not yet known to compile.
    pub fn no_op(&self) -> Option<&Claim> {
        let stands = match self {
            Self::Queued { build, .. } => *build == Build::Switched,
            Self::Tested { result, .. } => result.is_uncaught(),
            _ => true,
        };
        self.claim().filter(|_| stands)
    }

    /// If it was run and lived, and no proof accounts for that: the tests that it passed.
    pub fn survival(&self) -> Option<&Passes> {
        match self.result() {
            Some(MutantResult::Survived(passes)) if self.no_op().is_none() => Some(passes),
            _ => None,
        }
    }

    /// `more_tests_follow` says that some tests run only in plain builds.
    pub(super) fn with_result(&self, result: MutantResult, build: Build, more_tests_follow: bool) -> Self {
        let claim = self.claim().cloned();
        match build {
            Build::Switched if more_tests_follow && result.is_uncaught() => Self::PartlyTested { result, claim },
            build => Self::Tested { result, build, claim },
        }
    }
}
