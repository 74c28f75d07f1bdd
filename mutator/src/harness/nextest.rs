//! The tests that nextest picks, each started as nextest starts it.

use super::environment::repeatable;
use super::failure::Failure;
use super::test::{Executables, Harness, Kind, Test};
use crate::build::Target;
use crate::os::{Job, Outcome};

struct OneTest {
    key: (Target, String),
    runs_alone: bool,
}

/// `cargo nextest run` for the group of packages with this number.
struct WholeSuite(usize);

pub fn one_test(key: &(Target, String), job: &Job) -> Test {
    let has = |name: &str, is_meant: fn(&str) -> bool| job.env.get(name).is_some_and(|value| is_meant(value));
    // Alone, it keeps to any limit that its group may have.
    let runs_alone = has("NEXTEST_TEST_GROUP", |group| group != "@global") || has("NEXTEST_TEST_THREADS", |n| n == "1");
    Test::new(format!("{} ({})", key.1, key.0), OneTest { key: key.clone(), runs_alone })
}

pub fn whole_suite(group: usize) -> Test {
    Test::new("cargo nextest run", WholeSuite(group))
}

impl Harness for OneTest {
    fn kind(&self) -> Kind<'_> {
        Kind::Nextest(&self.key.0)
    }

    fn job(&self, executables: &Executables) -> Option<Job> {
        Some(repeatable(executables.built.nextest.as_ref()?.jobs.get(&self.key)?.clone(), executables))
    }

    fn failure(&self, outcome: &Outcome) -> Option<Failure> {
        Failure::of_process(outcome)
    }

    fn runs_alone(&self) -> bool {
        self.runs_alone
    }
}

impl Harness for WholeSuite {
    fn kind(&self) -> Kind<'_> {
        Kind::WholeSuite
    }

    fn job(&self, executables: &Executables) -> Option<Job> {
        let Executables { cargo, directory, .. } = executables;
        let group = cargo.nextest_groups().nth(self.0)?;
        let mut job = cargo.nextest_command(group, |verb| cargo.command(directory, verb, group).args(["--fail-fast"]));
        job.env.remove("TMPDIR");
        Some(repeatable(job, executables))
    }

    fn failure(&self, outcome: &Outcome) -> Option<Failure> {
        Failure::of_process(outcome)
    }

    /// Its setup scripts and its groups expect no second nextest.
    fn runs_alone(&self) -> bool {
        true
    }
}
