//! Defines what tests, builds and proofs can show about one mutant. These types are plain data.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::baseline::Reliability;
use crate::exec::Seen;
use crate::harness::Failure;
use crate::ids::TestId;
use crate::os::{Limit, Refusal};
use crate::prove::Proof;
use crate::weave::Rejection;

/// A proof's claim that a mutant behaves like the original.
#[derive(Clone, Debug, PartialEq)]
pub enum Claim {
    NoOp(Proof),
    /// The compiler gives the constant the same value with and without the edit.
    SameConstant,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum MutantResult {
    Killed(Killer, Failure),
    Runaway(Killer, Limit),
    Survived(Passes),
    Flaky(TestId, Doubt),
    Unviable(Rejection),
    /// The compiler itself exceeded a limit while it built the mutant.
    BuildRunaway(Limit),
    /// The build kept failing with this message, although the compiler reported no error in any code.
    BuildBrokeDown(String),
    /// A test, or the build if there is no killer, failed after the sandbox had refused one of its operations.
    Refused(Option<Killer>, Refusal),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Killer {
    pub test: TestId,
    /// This is how reliable the test was taken to be when it caught the mutant.
    pub reliability: Reliability,
}

/// Each test that a mutant has passed, with a summary of the values that the mutated expression had in that test.
pub type Passes = Arc<Vec<(TestId, Option<Seen>)>>;

/// What the tests have shown of a mutant that none of them has caught.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Evidence {
    pub passes: Passes,
    /// This test has failed, but for the given reason the failure does not count as a kill.
    pub doubt: Option<(TestId, Doubt)>,
    /// In each of these tests the mutant has exceeded a first, small budget of steps, or has overflowed the stack of
    /// woven code. So it may be a runaway.
    pub suspects: Vec<TestId>,
}

/// The reason why a failure does not count as a kill.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Doubt {
    TestIsFlaky,
    DidNotRepeat,
}

impl Evidence {
    pub(super) fn into_result(self) -> MutantResult {
        self.doubt.map_or(MutantResult::Survived(self.passes), |(test, doubt)| MutantResult::Flaky(test, doubt))
    }
}

impl MutantResult {
    pub fn killer(&self) -> Option<Killer> {
        match self {
            Self::Killed(killer, _) | Self::Runaway(killer, _) => Some(*killer),
            Self::Refused(killer, _) => *killer,
            _ => None,
        }
    }

    /// Returns whether the mutant compiled and no test is known to catch it.
    pub fn is_uncaught(&self) -> bool {
        matches!(self, Self::Survived(_) | Self::Flaky(..))
    }

    /// Returns whether the result depends on a test that has turned out less reliable than it was taken to be.
    pub fn is_in_doubt(&self, reliability: impl Fn(TestId) -> Reliability) -> bool {
        self.killer().is_some_and(|killer| reliability(killer.test) < killer.reliability)
    }
}
