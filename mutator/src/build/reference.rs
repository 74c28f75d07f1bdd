//! The user's own `cargo test`, in a copy and with no shim. The mutator blames the workspace only if this fails too.

use super::cargo::Cargo;
use super::directory::BuildDir;
use crate::config::Runner;
use crate::error::Stage;
use crate::os::Job;

impl Cargo<'_> {
    pub fn reference_commands(&self, directory: &BuildDir, runner: &Runner, stage: Stage) -> Vec<Job> {
        let runs_nextest = *runner == Runner::Nextest && stage == Stage::Tests;
        let mut jobs = Vec::new();
        for group in &self.options.groups {
            let test = |selection: &[String]| self.users_command(directory, &["test"], group).args(selection);
            let (tests, doctests) = (["--tests".to_owned()], ["--doc".to_owned()]);
            let binaries = match &group.targets {
                None if self.builds_examples && (self.options.doctests || stage == Stage::Build) => Some(&[][..]),
                None => Some(&tests[..]),
                Some(flags) => Some(&flags[..]).filter(|flags| !flags.is_empty()),
            };
            if stage == Stage::Build {
                jobs.extend(binaries.map(|selection| test(selection).args(["--no-run"])));
                continue;
            }
            let with_args = |selection| test(selection).args(["--"]).args(&self.options.test_args);
            jobs.extend(binaries.map(|selection| match runs_nextest {
                true => self.nextest_command(group, &self.options.test_filter, |verb| {
                    self.users_command(directory, verb, group)
                }),
                false => with_args(selection),
            }));
            let has_run_doctests = binaries.is_some_and(<[_]>::is_empty) && !runs_nextest;
            jobs.extend(
                (self.options.doctests && group.has_doctests && !has_run_doctests).then(|| with_args(&doctests)),
            );
        }
        // A library whose doctests alone are wanted has no test binary to build.
        let libraries = self.options.groups.iter().filter(|_| jobs.is_empty()).collect::<Vec<_>>();
        let built = self.options.programs.iter().chain(libraries).filter(|_| stage == Stage::Build);
        jobs.extend(built.map(|group| self.users_command(directory, &["build"], group)));
        jobs
    }
}
