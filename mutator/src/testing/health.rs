//! What the runs with mutants on have shown of each test.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use index_vec::IndexVec;

use crate::baseline::{Baseline, Quirk, Reliability};
use crate::harness::Kind;
use crate::ids::TestId;

pub struct TestHealth(IndexVec<TestId, Mutex<Health>>);

#[derive(Clone, Copy)]
pub struct Health {
    pub reliability: Reliability,
    pub has_killed: bool,
    /// No other test that was run caught that mutant.
    pub has_killed_alone: bool,
    pub left_strays: bool,
    pub time: TimeSpent,
}

/// In the runs of one test with a mutant on.
#[derive(Clone, Copy, Default)]
pub struct TimeSpent {
    pub runs: u32,
    pub in_all: Duration,
    pub up_to_a_limit: Duration,
}

impl TestHealth {
    pub fn new(baseline: &Baseline) -> Self {
        let health = |reliability| {
            Mutex::new(Health {
                reliability,
                has_killed: false,
                has_killed_alone: false,
                left_strays: false,
                time: TimeSpent::default(),
            })
        };
        Self(baseline.tests.iter().map(|measured| health(measured.reliability)).collect())
    }

    pub fn of(&self, test: TestId) -> Health {
        *self.lock(test)
    }

    /// The one thing that a user most needs to know about the test.
    pub fn quirk(&self, baseline: &Baseline, test: TestId) -> Option<Quirk> {
        let (measured, health) = (&baseline.tests[test], self.of(test));
        let quirk = match health.reliability {
            reliability if reliability == measured.reliability => measured.quirk,
            Reliability::Flaky => Some(Quirk::Flaky),
            _ => Some(Quirk::DidNotRepeat),
        };
        quirk
            .or(health.left_strays.then_some(Quirk::LeftAProcessWithAMutant))
            .or((measured.test.kind() == Kind::WholeSuite).then_some(Quirk::IsAWholeSuite))
    }

    pub(super) fn lock(&self, test: TestId) -> MutexGuard<'_, Health> {
        self.0[test].lock().unwrap_or_else(PoisonError::into_inner)
    }
}
