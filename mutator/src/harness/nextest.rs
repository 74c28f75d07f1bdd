//! `cargo nextest run`, as one test.

use super::environment::repeatable;
use super::failure::Failure;
use super::test::{Executables, Harness, Kind, Test};
use crate::os::{Job, Outcome};

struct Nextest;

pub fn nextest() -> Test {
    Test::new("cargo nextest run", Nextest)
}

impl Harness for Nextest {
    fn kind(&self) -> Kind<'_> {
        Kind::WholeSuite
    }

    fn job(&self, executables: &Executables) -> Option<Job> {
        let Executables { cargo, directory, .. } = executables;
        let job = cargo.command(directory, &["nextest", "run", "--fail-fast"], &cargo.options.test_packages);
        Some(repeatable(job.args(&cargo.options.test_targets).args(["--"]).args(&cargo.options.test_args), executables))
    }

    fn failure(&self, outcome: &Outcome) -> Option<Failure> {
        Failure::of_process(outcome)
    }
}
