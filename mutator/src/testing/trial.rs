//! A trial is what one process runs: one test, or several tests of one binary together.

use std::borrow::Cow;

use crate::baseline::{Baseline, Measured};
use crate::harness::Test;
use crate::ids::TestId;
use crate::os::Outcome;

pub struct Trial<'a> {
    pub tests: Vec<TestId>,
    /// This describes the tests as a single test, with the sum of their costs.
    pub measured: Cow<'a, Measured>,
    /// A woven build has found that the mutant may be a runaway in this test.
    pub is_suspect: bool,
}

impl<'a> Trial<'a> {
    pub fn alone(baseline: &'a Baseline, test: TestId) -> Self {
        Self { tests: vec![test], measured: Cow::Borrowed(&baseline.tests[test]), is_suspect: false }
    }

    /// Returns a trial that runs these tests in one process. The tests must all belong to one binary.
    pub fn together(baseline: &'a Baseline, tests: Vec<TestId>) -> Self {
        let members: Vec<_> = tests.iter().map(|&test| &baseline.tests[test]).collect();
        let binary = members[0].test.shared_binary().filter(|_| members.len() > 1);
        Self {
            tests,
            is_suspect: false,
            measured: binary.map_or(Cow::Borrowed(members[0]), |it| Cow::Owned(Measured::together(it, &members))),
        }
    }

    /// Removes these tests from the trial. Returns `None` if no test is left.
    pub fn without(mut self, baseline: &'a Baseline, tests: &[TestId]) -> Option<Self> {
        self.tests.retain(|test| !tests.contains(test));
        (!self.tests.is_empty()).then(|| Self { is_suspect: self.is_suspect, ..Self::together(baseline, self.tests) })
    }

    pub fn is_one_test(&self) -> bool {
        self.tests.len() == 1
    }

    /// Finds the test that is to blame for a run that did not pass.
    pub fn culprit(&self, baseline: &Baseline, outcome: &Outcome) -> TestId {
        self.tests[Test::culprit(self.tests.iter().map(|&test| &baseline.tests[test].test), outcome)]
    }
}
