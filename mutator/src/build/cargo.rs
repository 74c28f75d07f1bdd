//! Has Cargo build a copy of the workspace, and learns from it how each test would be started.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt;

use camino::{Utf8Path, Utf8PathBuf};
use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel};
use cargo_metadata::{Artifact, Message};
use itertools::Itertools;

use super::diagnostics::{is_in_the_workspace, rejection};
use super::directory::BuildDir;
use super::layout::{CARGO_SHIM, INHERITED_VARIABLE, Launch, RUNNER_SHIM, RUSTC_SHIM, RUSTDOC_SHIM, is_switched};
use crate::config::BuildOptions;
use crate::error::{Error, Exit, Result};
use crate::os::{Ending, Job, Limit, Limits, Outcome, Pool};
use crate::weave::Rejection;
use crate::workspace::CargoConfig;

/// With any of these set, a snapshot test rewrites its snapshot and passes.
pub const BLESSING_VARIABLES: [&str; 12] = [
    "BLESS",
    "GOLDEN_UPDATE",
    "INSTA_FORCE_PASS",
    "INSTA_FORCE_UPDATE",
    "INSTA_FORCE_UPDATE_SNAPSHOTS",
    "REGENERATE_GOLDENFILES",
    "SNAPSHOTS",
    "TRYBUILD",
    "TRYCMD",
    "UPDATE_EXPECT",
    "UPDATE_GOLDENFILES",
    "UPDATE_SNAPSHOTS",
];

/// Each worker sets these for itself.
const OF_THE_WORKER: [&str; 2] = ["TMPDIR", "MUTATOR_SLOT"];

pub struct Cargo<'a> {
    pub options: &'a BuildOptions,
    pub config: CargoConfig,
    pub pool: &'a Pool,
}

/// A test binary, known by the same words in every build directory.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Target {
    pub package: String,
    pub kind: String,
    pub name: String,
}

impl fmt::Display for Target {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind.as_str() {
            "lib" => write!(formatter, "{}", self.package),
            "test" => write!(formatter, "{}::{}", self.package, self.name),
            kind => write!(formatter, "{}::{kind}/{}", self.package, self.name),
        }
    }
}

#[derive(Default)]
pub struct Built {
    pub tests: BTreeMap<Target, Job>,
    /// For each library with doctests, how Cargo would have rustdoc run them.
    pub rustdoc: Vec<Job>,
    /// The folder with the workspace's programs.
    pub programs: Option<Utf8PathBuf>,
    pub artifacts: Vec<Utf8PathBuf>,
    /// Those of them that had to be compiled.
    pub compiled: Vec<Utf8PathBuf>,
    /// Warnings of lints that a plain build denies.
    pub lints: Vec<Diagnostic>,
    /// The folder of each path dependency that lies outside the workspace.
    pub outside_packages: BTreeSet<Utf8PathBuf>,
}

pub struct BuildFailure {
    pub errors: Vec<Diagnostic>,
    /// What Cargo itself said.
    pub log: String,
    pub limit: Option<Limit>,
}

impl BuildFailure {
    /// For a build with no mutant in it.
    pub fn of_the_original(&self) -> Error {
        Error::new(Exit::BaselineFails, format!("the unmutated workspace does not build\n{self}"))
    }

    pub fn rejection(&self) -> Rejection {
        let from_cargo = || self.log.lines().find(|line| line.starts_with("error")).unwrap_or("the build failed");
        self.errors.first().map_or_else(|| Rejection::Error(from_cargo().to_owned()), rejection)
    }

    /// If not, the machine or a dependency may be the cause.
    pub fn points_at_the_workspace(&self) -> bool {
        self.limit.is_none() && self.errors.iter().any(is_in_the_workspace)
    }
}

impl fmt::Display for BuildFailure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rendered = self.errors.iter().filter_map(|error| error.rendered.as_deref()).unique().take(20);
        write!(formatter, "{}{}", rendered.format(""), self.log.trim_end())
    }
}

impl Cargo<'_> {
    pub fn build(&self, directory: &BuildDir, limits: Limits) -> Result<std::result::Result<Built, BuildFailure>> {
        let mut jobs = Vec::new();
        if !self.options.test_targets.is_empty() {
            jobs.push(
                self.recording(directory, self.command(directory, &["test"], &self.options.test_packages))
                    .args(&self.options.test_targets),
            );
        }
        if self.options.doctests {
            let job =
                self.recording(directory, self.command(directory, &["test", "--doc"], &self.options.test_packages));
            jobs.push(job.env("RUSTDOC", directory.folder.join(RUSTDOC_SHIM)));
        }
        if !self.options.program_packages.is_empty() {
            jobs.push(self.command(directory, &["build"], &self.options.program_packages));
        }
        let mut built = Built::default();
        for job in jobs {
            let outcome = self.pool.run(&job.args(["--message-format=json-diagnostic-short"]), limits)?;
            if let Ending::NotStarted(cause) = &outcome.ending {
                return Err(Error::bad_input(format!("cannot start {cause}")));
            }
            if let Err(failure) = self.read(directory, outcome, &mut built) {
                return Ok(Err(failure));
            }
        }
        Ok(Ok(built))
    }

    /// Cargo starts in the user's own folder, so that it finds their configuration and toolchain, and each only once.
    pub fn command(&self, directory: &BuildDir, subcommand: &[&str], packages: &[String]) -> Job {
        let mut job = Job::new(std::env::var("CARGO").unwrap_or_else(|_| "cargo".to_owned()))
            .args(subcommand)
            .args(["--manifest-path", directory.root().join("Cargo.toml").as_str(), "--color=never"])
            .args(packages.iter().map(|package| format!("--package={package}")))
            .args(&self.options.flags);
        let profile_flag = if subcommand[0] == "nextest" { "--cargo-profile" } else { "--profile" };
        job.args.extend(self.options.profile.iter().map(|profile| format!("{profile_flag}={profile}")));
        job.folder = Some(directory.users_root().to_owned());
        job.env = self.build_variables(directory);
        job
    }

    /// With these, any Cargo command in the build directory finds its build fresh.
    pub fn build_variables(&self, directory: &BuildDir) -> BTreeMap<String, String> {
        let profile = self.options.profile.as_deref().unwrap_or("test").to_uppercase().replace('-', "_");
        // Nobody reads a mutant's backtrace, and debug information is a large part of a build.
        let no_debug = ["DEV", &profile].map(|profile| format!("CARGO_PROFILE_{profile}_DEBUG"));
        let no_debug =
            no_debug.into_iter().filter(|name| std::env::var_os(name).is_none()).map(|name| (name, "0".to_owned()));
        let inherited = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
        let variables = [
            ("CARGO_TARGET_DIR", directory.folder.join("target").into()),
            ("CARGO_BUILD_BUILD_DIR", directory.folder.join("target").into()),
            ("RUSTC_WORKSPACE_WRAPPER", directory.folder.join(RUSTC_SHIM).into()),
            ("CARGO_INCREMENTAL", if is_switched(&directory.folder) { "0" } else { "1" }.to_owned()),
            (INHERITED_VARIABLE, inherited.filter(|name| !name.starts_with("CARGO") && name != "OUT_DIR").join(" ")),
        ];
        variables.into_iter().map(|(name, value)| (name.to_owned(), value)).chain(no_debug).collect()
    }

    /// Has the shim run in place of each test. It is named through `PATH`, since Cargo splits a runner at spaces.
    fn recording(&self, directory: &BuildDir, job: Job) -> Job {
        let runner = directory.folder.join(RUNNER_SHIM);
        job.env(&self.runner_variable(), runner.file_name().unwrap_or_default())
            .first_on_path(runner.with_file_name(""))
    }

    fn runner_variable(&self) -> String {
        format!("CARGO_TARGET_{}_RUNNER", self.config.triple.to_uppercase().replace(['-', '.'], "_"))
    }

    /// From what the shim was given to what the test is to get.
    pub(super) fn launch(&self, directory: &BuildDir, mut job: Job) -> Job {
        let ours = self.recording(directory, Job { env: self.build_variables(directory), ..Job::default() }).env;
        job.env.retain(|name, value| {
            let is_ours =
                ours.contains_key(name) && name != "CARGO_TARGET_DIR" || OF_THE_WORKER.contains(&name.as_str());
            !is_ours && std::env::var(name).as_ref() != Ok(value) && !BLESSING_VARIABLES.contains(&name.as_str())
        });
        if let Some((runner, args)) = self.config.runner.split_first() {
            let program = std::mem::replace(&mut job.program, runner.clone());
            job.args = [args, &[program], &job.args].concat();
        }
        let cargo = directory.folder.join(CARGO_SHIM);
        job.env("CARGO", &cargo).first_on_path(cargo.parent().unwrap_or(&cargo))
    }

    fn read(&self, directory: &BuildDir, outcome: Outcome, built: &mut Built) -> std::result::Result<(), BuildFailure> {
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
                        built.tests.insert(target_of(artifact, &job), self.launch(directory, job));
                    } else if job.program == RUSTDOC_SHIM {
                        job.env.retain(|name, _| !OF_THE_WORKER.contains(&name.as_str()) && name != "RUSTDOC");
                        built.rustdoc.push(Job { program: self.config.rustdoc.clone(), ..job });
                    }
                }
            }
        }
        let is_progress = |line: &&str| line.starts_with("   Compiling") || line.starts_with("warning: build failed");
        let log = outcome.stderr.lines().filter(|line| !is_progress(line)).join("\n");
        match outcome.ending {
            Ending::Exit(0) => Ok(()),
            Ending::Stopped(limit) => Err(BuildFailure { errors, log, limit: Some(limit) }),
            _ => Err(BuildFailure { errors, log, limit: None }),
        }
    }
}

fn folder_outside(artifact: &Artifact, directory: &BuildDir) -> Option<Utf8PathBuf> {
    let is_by_path = artifact.package_id.repr.contains("path+file:");
    let manifest = is_by_path.then(|| artifact.manifest_path.canonicalize_utf8().ok())??;
    manifest.parent().filter(|folder| !folder.starts_with(&directory.folder)).map(Utf8Path::to_owned)
}

fn target_of(artifact: &Artifact, launch: &Job) -> Target {
    let kind = artifact.target.kind.first().map(ToString::to_string).unwrap_or_default();
    Target {
        package: launch.env.get("CARGO_PKG_NAME").cloned().unwrap_or_default(),
        kind: if ["bin", "test", "example", "bench"].contains(&kind.as_str()) { kind } else { "lib".to_owned() },
        name: artifact.target.name.clone(),
    }
}
