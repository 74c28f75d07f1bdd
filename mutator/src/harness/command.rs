//! A shell command of the user's own, as one test.

use super::environment::repeatable;
use super::failure::Failure;
use super::test::{Executables, Harness, Kind, Test};
use crate::os::{Job, Outcome};
use crate::secrets::mask;

struct Command(String);

pub fn command(line: &str) -> Test {
    Test::new(mask(line), Command(line.to_owned()))
}

impl Harness for Command {
    fn kind(&self) -> Kind<'_> {
        Kind::WholeSuite
    }

    fn job(&self, executables: &Executables) -> Option<Job> {
        let Executables { cargo, directory, .. } = executables;
        let (folder, mut env) = (Some(directory.root().to_owned()), cargo.build_variables(directory));
        env.remove("TMPDIR");
        Some(repeatable(Job { folder, env, ..Job::shell(&self.0) }, executables))
    }

    fn failure(&self, outcome: &Outcome) -> Option<Failure> {
        Failure::of_process(outcome)
    }
}
