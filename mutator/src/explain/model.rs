//! Defines the data that describes why a survivor lived and what would kill it.

use std::ops::Range;

use crate::ids::{BodyId, FileId, TestId};
use crate::mutate::{Case, Effect, Leaving};
use crate::prove::Counterexample;

pub struct Explanation {
    pub reason: Reason,
    /// This is the arm that contains the mutant, or the branch that kept the nearest tests from reaching it.
    pub branch: Branch,
    /// These branches lead from the start of the mutant's function down to the mutant.
    pub path: Vec<Branch>,
    /// These tests ran the mutant, or came nearest to it if none did.
    pub tests: Vec<TestId>,
    pub advice: Advice,
    /// A test can reach the mutant through this exported function.
    pub way_in: Option<BodyId>,
    pub spread: Option<Spread>,
}

/// How far a survivor's change has spread, in the tests that were rerun to track it.
#[derive(Clone, Copy)]
pub enum Spread {
    /// This exported function returned a different value in this test.
    PublicResultChanged(BodyId, TestId),
    /// Every exported function whose results can be read returned the same values as without the mutant.
    PublicResultsSame,
    /// The mutant's own function returned the same values in this test and any other that was followed, and has no
    /// `&mut` argument. So the two versions seem to differ only in the work that they do.
    OwnResultSame(TestId),
}

pub enum Reason {
    /// No test reached the mutant. That is not certain if some tests run only in plain builds, which record no reach.
    NeverReached {
        is_certain: bool,
    },
    NeverDiffered {
        times: u64,
        operands: Vec<String>,
    },
    /// The mutant made a difference that no test noticed. `change` is the first value that differed, first the
    /// original's and then the mutant's.
    Unnoticed {
        change: Option<[String; 2]>,
        divergence: Option<(Version, Branch)>,
    },
    /// The mutant ran, but its values could not be compared with the original's.
    Reached(Uncompared),
}

/// The version of the code that took a branch which the other version did not take.
#[derive(Clone, Copy)]
pub enum Version {
    Original,
    Mutant,
}

#[derive(Clone, Copy)]
pub enum Uncompared {
    /// The mutant removes a side effect, so there is no value to compare.
    EffectOnly,
    Unreadable,
    TooManyOrVarying,
    EvaluatedByTheCompiler,
    ExpandsAlike,
    RunWasStopped,
}

/// A decision in the code, and what the tests did there. The ranges in the `Case` of `fact` refer to `file`.
#[derive(Clone)]
pub struct Branch {
    pub file: FileId,
    /// This is the line of the deciding `if`, `match`, loop or `?`, or else of the function.
    pub line: usize,
    /// This is the byte range of the code that decides, such as a condition.
    pub span: Range<usize>,
    pub fact: BranchFact,
}

#[derive(Clone)]
pub enum BranchFact {
    /// A test entered this function or constant.
    Entered(BodyId),
    Taken(Case),
    NeverCalled(BodyId),
    NeverTaken(Case),
    NeverPassed,
    AlwaysLeft(Leaving, Case),
    AlwaysLeftByTry,
}

/// What a test should do to kill a survivor. Unless a variant says otherwise, the test then asserts on the mutant's
/// function.
pub enum Advice {
    /// A test must first reach the mutant. `leads_to` is the mutant's function, if the path to it starts in another.
    Reach {
        way: Way,
        leads_to: Option<BodyId>,
    },
    AddCase(Case, Option<Counterexample>),
    /// Add a case in which it matters that execution continues past the deleted exit.
    AddCaseThatGoesOn,
    AssertWhereItDecides,
    AssertOnEffect(Effect),
    /// This test already has a case in which the mutant differs.
    AssertInTest(TestId, Option<Case>),
}

/// How a new test can get further than any existing test.
#[derive(Clone)]
pub enum Way {
    Call(BodyId),
    /// The ranges in `case` refer to the file of the explanation's branch.
    Case {
        case: Case,
        on_every_turn: bool,
    },
    GetPast,
}

/// How many tests take a branch with no mutant on.
pub struct Traffic {
    pub branch: Branch,
    /// This code runs when the branch is taken. The range is empty for a missing `else`.
    pub code: Range<usize>,
    pub tests: usize,
    /// No test takes the branch, although one should.
    pub is_a_gap: bool,
}
