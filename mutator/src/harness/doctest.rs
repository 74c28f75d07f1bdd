//! A doctest, run from the executable that was kept when rustdoc built it.

use super::environment::repeatable;
use super::failure::Failure;
use super::test::{Executables, Harness, Kind, Test};
use crate::os::{Job, Outcome};

struct Doctest {
    name: String,
    should_panic: bool,
}

pub fn doctest(name: &str, should_panic: bool) -> Test {
    Test::new(name, Doctest { name: name.to_owned(), should_panic })
}

impl Harness for Doctest {
    fn kind(&self) -> Kind<'_> {
        Kind::Doctest
    }

    fn job(&self, executables: &Executables) -> Option<Job> {
        Some(repeatable(executables.doctests.runnable.get(&self.name)?.job.clone(), executables))
    }

    fn failure(&self, outcome: &Outcome) -> Option<Failure> {
        if self.should_panic {
            outcome.succeeded().then_some(Failure::DidNotPanic)
        } else {
            Failure::of_process(outcome)
        }
    }
}
