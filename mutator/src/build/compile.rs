//! Has Cargo build a copy of the workspace, and learns from it how each test would be started.

use std::collections::HashMap;

use camino::{Utf8Path, Utf8PathBuf};
use cargo_metadata::diagnostic::DiagnosticLevel;
use cargo_metadata::{Artifact, Message};
use itertools::Itertools;

use super::built::{BuildFailure, Built, Target};
use super::cargo::Cargo;
use super::directory::BuildDir;
use super::layout::{Launch, RUSTDOC_SHIM};
use crate::config::{BuildOptions, PackageGroup};
use crate::error::{Error, Result};
use crate::os::{Ending, Job, Limits, Outcome};
use crate::workspace::kind_of;

impl Cargo<'_> {
    pub fn build(&self, directory: &mut BuildDir, limits: Limits) -> Result<std::result::Result<Built, BuildFailure>> {
        self.build_as(self.options, directory, limits)
    }

    /// Builds this test binary and what it depends on, with the features that a whole build gives it.
    pub fn build_one_binary(
        &self,
        target: &Target,
        directory: &mut BuildDir,
        limits: Limits,
    ) -> Result<std::result::Result<Built, BuildFailure>> {
        let flag = if target.kind == "lib" { "--lib".to_owned() } else { format!("--{}={}", target.kind, target.name) };
        let groups = self.options.groups.iter().filter(|group| group.packages.contains(&target.package));
        let narrowed = |group: &PackageGroup| PackageGroup {
            targets: Some(vec![flag.clone()]),
            has_doctests: false,
            has_library: false,
            ..group.clone()
        };
        self.build_as(
            &BuildOptions { groups: groups.map(narrowed).collect(), ..self.options.clone() },
            directory,
            limits,
        )
    }

    /// Like `build`, but `options` may select other packages, targets or programs than the user asked for.
    pub fn build_as(
        &self,
        options: &BuildOptions,
        directory: &mut BuildDir,
        limits: Limits,
    ) -> Result<std::result::Result<Built, BuildFailure>> {
        self.write_config(directory)?;
        let mut built = Built::default();
        for (group, job) in self.build_commands(options, directory) {
            let outcome =
                self.run_copying_in(directory, &job.args(["--message-format=json-diagnostic-short"]), limits)?;
            built.encounters.add(&outcome.encounters);
            if let Ending::NotStarted(cause) = &outcome.ending {
                return Err(Error::bad_input(format!("cannot start {cause}")));
            }
            if let Err(failure) = self.read(directory, group, outcome, &mut built) {
                return Ok(Err(failure));
            }
        }
        Ok(Ok(built))
    }

    fn build_commands<'b>(&self, options: &'b BuildOptions, directory: &BuildDir) -> Vec<(&'b PackageGroup, Job)> {
        let tests = options.groups.iter().flat_map(|group| {
            self.test_selections(group).into_iter().map(move |selection| {
                let job = self.recording(self.command(directory, &["test"], group)).args(selection);
                (group, job.env("RUSTDOC", directory.folder.join(RUSTDOC_SHIM)))
            })
        });
        tests.chain(options.programs.iter().map(|group| (group, self.command(directory, &["build"], group)))).collect()
    }

    /// Returns the target flags of each `cargo test` command that the group needs. A command with no flags also builds
    /// the examples and finds the doctests.
    pub(super) fn test_selections(&self, group: &PackageGroup) -> Vec<Vec<String>> {
        // `--doc` builds a library even if it has no doctests.
        let wants_the_library = self.options.builds_libraries && group.has_library;
        let is_enough = (self.builds_examples || !group.has_examples) && (group.has_doctests || !wants_the_library);
        let binaries = match &group.targets {
            None if is_enough => return vec![Vec::new()],
            None => Some(vec!["--tests".to_owned()]),
            Some(flags) => Some(flags.clone()).filter(|flags| !flags.is_empty()),
        };
        let doctests =
            (self.options.doctests && group.has_doctests || wants_the_library).then(|| vec!["--doc".to_owned()]);
        binaries.into_iter().chain(doctests).collect()
    }

    fn read(
        &self,
        directory: &BuildDir,
        group: &PackageGroup,
        outcome: Outcome,
        built: &mut Built,
    ) -> std::result::Result<(), BuildFailure> {
        let mut errors = Vec::new();
        let mut targets = HashMap::new();
        for line in outcome.stdout.lines() {
            let message = serde_json::from_str(line);
            if let Ok(Message::CompilerArtifact(artifact)) = &message {
                built.outside_packages.extend(folder_outside(artifact, directory));
            }
            match message {
                Ok(Message::CompilerMessage(message)) => match message.message.level {
                    DiagnosticLevel::Error | DiagnosticLevel::Ice => errors.push(message.message),
                    DiagnosticLevel::Warning => built.lints.push(message.message),
                    _ => {}
                },
                Ok(Message::CompilerArtifact(artifact)) if artifact.manifest_path.starts_with(&directory.folder) => {
                    built.artifacts.extend(artifact.filenames.iter().cloned());
                    built.asked_for.extend(artifact.filenames.iter().filter(|_| !group.only_supplies_tests).cloned());
                    built.compiled.extend(artifact.filenames.iter().filter(|_| !artifact.fresh).cloned());
                    match &artifact.executable {
                        Some(test) if artifact.profile.test => drop(targets.insert(test.to_string(), artifact)),
                        Some(program) if artifact.target.is_bin() => {
                            built.programs = program.parent().map(Utf8Path::to_owned)
                        }
                        _ => {}
                    }
                }
                _ => {
                    let Ok(Launch { mutator_launch: mut job }) = serde_json::from_str(line) else { continue };
                    if let Some(artifact) = targets.get(&job.program) {
                        let target = target_of(artifact, &job);
                        built.executables.insert(job.program.clone(), target.clone());
                        job.env.extend(self.fixed_randomness(directory, &job));
                        built.tests.insert(target, self.with_runner(directory, self.launch(directory, job)));
                    } else if job.program == RUSTDOC_SHIM && self.options.doctests {
                        job.env.remove("RUSTDOC");
                        built.rustdoc.push(Job { program: self.toolchain.rustdoc.clone(), ..job });
                    }
                }
            }
        }
        let log = outcome.stderr.lines().filter(|line| !is_progress(line)).join("\n");
        let encounters = Box::new(built.encounters.clone());
        match outcome.ending {
            Ending::Exit(0) => Ok(()),
            Ending::Stopped(limit) => Err(BuildFailure { errors, log, limit: Some(limit), encounters }),
            _ => Err(BuildFailure { errors, log, limit: None, encounters }),
        }
    }
}

/// Returns whether Cargo prints this line only to show what it is doing. Such a line depends on the state of the
/// machine, such as another Cargo holding a lock, and says nothing about why a build fails.
fn is_progress(line: &str) -> bool {
    const VERBS: [&str; 7] = ["Adding", "Blocking", "Compiling", "Downloaded", "Downloading", "Locking", "Updating"];
    // Cargo aligns its verbs to the right of the first twelve columns.
    VERBS.iter().any(|verb| line.starts_with(&format!("{verb:>12} "))) || line.starts_with("warning: build failed")
}

fn folder_outside(artifact: &Artifact, directory: &BuildDir) -> Option<Utf8PathBuf> {
    let is_by_path = artifact.package_id.repr.contains("path+file:");
    let manifest = is_by_path.then(|| artifact.manifest_path.canonicalize_utf8().ok())??;
    manifest.parent().filter(|folder| !folder.starts_with(&directory.folder)).map(Utf8Path::to_owned)
}

fn target_of(artifact: &Artifact, launch: &Job) -> Target {
    Target {
        package: launch.env.get("CARGO_PKG_NAME").cloned().unwrap_or_default(),
        kind: kind_of(&artifact.target).to_owned(),
        name: artifact.target.name.clone(),
    }
}

#[cfg(test)]
mod tests {
    use std::fs::{self, File};
    use std::io::{BufRead, BufReader};
    use std::process::{Command, Stdio};

    use super::*;

    #[test]
    fn waiting_for_another_cargo_is_progress_and_an_error_is_not() {
        let folder = tempfile::tempdir().unwrap();
        let manifest = "[package]\nname = 'waits'\nedition = '2021'\n[lib]\npath = 'absent.rs'\n[workspace]";
        fs::write(folder.path().join("Cargo.toml"), manifest).unwrap();
        let lock = File::create(folder.path().join(".package-cache")).unwrap();
        lock.lock().unwrap();

        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["check", "--offline", "--color=never", "--target-dir=target"]).current_dir(&folder);
        let mut cargo = cargo.env("CARGO_HOME", folder.path()).stderr(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(cargo.stderr.take().unwrap()).lines().map(|line| line.unwrap());
        let first = lines.next().unwrap();
        lock.unlock().unwrap();
        let last = lines.last().unwrap();
        cargo.wait().unwrap();

        assert!(first.contains("file lock") && is_progress(&first), "{first}");
        assert!(last.starts_with("error") && !is_progress(&last), "{last}");
    }
}
