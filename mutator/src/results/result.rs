//! What tests, builds and proofs can show of one mutant. These types are plain data.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::baseline::Reliability;
use crate::exec::Seen;
use crate::harness::Failure;
use crate::ids::TestId;
use crate::os::{Limit, Refusal};
use crate::prove::Proof;
use crate::weave::Rejection;

/// What a proof says of a mutant.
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
    /// The compiler itself ran away.
    BuildRunaway(Limit),
    /// The build kept failing with this message, and with no error in any code.
    BuildBrokeDown(String),
    /// A test, or else the build, failed after the sandbox had refused it something.
    Refused(Option<Killer>, Refusal),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Killer {
    pub test: TestId,
    /// How reliable the test was taken to be when it caught the mutant.
    pub reliability: Reliability,
}

/// Each test that was run, and what the mutant's observer saw there.
pub type Passes = Arc<Vec<(TestId, Option<Seen>)>>;

/// What the tests have shown of a mutant that none of them has caught.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Evidence {
    pub passes: Passes,
    /// This test has failed, which for this reason is no kill.
    pub doubt: Option<(TestId, Doubt)>,
    /// In each of these tests the mutant has used up a first, small budget of steps.
    pub suspects: Vec<TestId>,
}

/// Why a failure is no kill.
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

    /// Says whether the mutant compiled, and no test is known to catch it.
    pub fn is_uncaught(&self) -> bool {
        matches!(self, Self::Survived(_) | Self::Flaky(..))
    }

    /// Says whether the result rests on a test that has turned out less reliable than it was taken to be.
    pub fn is_in_doubt(&self, reliability: impl Fn(TestId) -> Reliability) -> bool {
        self.killer().is_some_and(|killer| reliability(killer.test) < killer.reliability)
    }
}
