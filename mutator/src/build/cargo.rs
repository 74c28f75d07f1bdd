//! Has Cargo build a lane, and learns from it how each test would be started.

use std::collections::{BTreeMap, HashMap};
use std::fmt;

use camino::{Utf8Path, Utf8PathBuf};
use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel};
use cargo_metadata::{Artifact, Message};
use itertools::Itertools;

use super::lane::{self, Lane};
use super::stand_ins::{self, Launch};
use crate::error::{Error, Exit, Result};
use crate::sandbox::{BLESSING_VARIABLES, Ending, Job, Limit, Limits, Outcome, Pool};

/// Lists the variables that the mutator was started with, so that a stand-in can tell Cargo's own from them.
pub const INHERITED_VARIABLE: &str = "MUTATOR_INHERITED";

/// Each worker sets these for itself.
const OF_THE_WORKER: [&str; 2] = ["TMPDIR", "MUTATOR_SLOT"];

/// What to build, in Cargo's own words.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// Features, the profile, and whatever else every Cargo command gets.
    pub flags: Vec<String>,
    pub profile: Option<String>,
    /// Whose tests judge.
    pub test_packages: Vec<String>,
    pub targets: Targets,
    /// Whose programs the controls run.
    pub program_packages: Vec<String>,
    /// The target triple, and the runner that the user has configured for it.
    pub triple: String,
    pub runner: Vec<String>,
    pub rustdoc: String,
}

#[derive(Clone, Debug, Default)]
pub struct Targets {
    /// Such as `--lib` or `--test NAME`. Empty when no test binary is wanted.
    pub flags: Vec<String>,
    pub doctests: bool,
}

/// A test binary, known by the same words in every lane.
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
}

pub struct Failure {
    pub errors: Vec<Diagnostic>,
    /// What Cargo itself said.
    pub log: String,
    pub limit: Option<Limit>,
}

impl Failure {
    /// For a build with no mutant in it.
    pub fn of_the_original(&self) -> Error {
        Error::new(Exit::BaselineFails, format!("the unmutated workspace does not build\n{self}"))
    }

    pub fn headline(&self) -> String {
        let from_cargo =
            || self.log.lines().find(|line| line.starts_with("error")).unwrap_or("the build failed").to_owned();
        self.errors.first().map_or_else(from_cargo, super::diagnostics::headline)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rendered = self.errors.iter().filter_map(|error| error.rendered.as_deref()).unique().take(20);
        write!(formatter, "{}{}", rendered.format(""), self.log.trim_end())
    }
}

impl Request {
    pub fn build(&self, lane: &Lane, pool: &Pool, limits: Limits) -> Result<std::result::Result<Built, Failure>> {
        let mut jobs = Vec::new();
        if !self.targets.flags.is_empty() {
            jobs.push(self.recording(lane, self.cargo(lane, &["test"], &self.test_packages)).args(&self.targets.flags));
        }
        if self.targets.doctests {
            let job = self.recording(lane, self.cargo(lane, &["test", "--doc"], &self.test_packages));
            jobs.push(job.env("RUSTDOC", lane.folder.join(stand_ins::RUSTDOC)));
        }
        if !self.program_packages.is_empty() {
            jobs.push(self.cargo(lane, &["build"], &self.program_packages));
        }
        let mut built = Built::default();
        for job in jobs {
            let outcome = pool.run_tool(&job.args(["--message-format=json-diagnostic-short"]), limits)?;
            if let Ending::NotStarted(cause) = &outcome.ending {
                return Err(Error::bad_input(format!("cannot start {cause}")));
            }
            if let Err(failure) = self.read(lane, outcome, &mut built) {
                return Ok(Err(failure));
            }
        }
        Ok(Ok(built))
    }

    /// Cargo starts in the user's own folder, so that it finds their configuration and toolchain, and each only once.
    pub fn cargo(&self, lane: &Lane, subcommand: &[&str], packages: &[String]) -> Job {
        let mut job = Job::new(std::env::var("CARGO").unwrap_or_else(|_| "cargo".to_owned()))
            .args(subcommand)
            .args(["--manifest-path", lane.root().join("Cargo.toml").as_str(), "--color=never"])
            .args(packages.iter().map(|package| format!("--package={package}")))
            .args(&self.flags);
        let profile_flag = if subcommand[0] == "nextest" { "--cargo-profile" } else { "--profile" };
        job.args.extend(self.profile.iter().map(|profile| format!("{profile_flag}={profile}")));
        job.folder = Some(lane.users_root.clone());
        job.env = self.build_variables(lane);
        job
    }

    /// With these, any Cargo command in the lane finds its build fresh.
    pub fn build_variables(&self, lane: &Lane) -> BTreeMap<String, String> {
        let profile = self.profile.as_deref().unwrap_or("test").to_uppercase().replace('-', "_");
        // Nobody reads a mutant's backtrace, and debug information is a large part of a build.
        let no_debug = ["DEV", &profile].map(|profile| format!("CARGO_PROFILE_{profile}_DEBUG"));
        let no_debug =
            no_debug.into_iter().filter(|name| std::env::var_os(name).is_none()).map(|name| (name, "0".to_owned()));
        let inherited = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
        let variables = [
            ("CARGO_TARGET_DIR", lane.folder.join("target").into()),
            ("CARGO_BUILD_BUILD_DIR", lane.folder.join("target").into()),
            ("RUSTC_WORKSPACE_WRAPPER", lane.folder.join(stand_ins::RUSTC).into()),
            ("CARGO_INCREMENTAL", if lane::is_switched(&lane.folder) { "0" } else { "1" }.to_owned()),
            (INHERITED_VARIABLE, inherited.filter(|name| !name.starts_with("CARGO") && name != "OUT_DIR").join(" ")),
        ];
        variables.into_iter().map(|(name, value)| (name.to_owned(), value)).chain(no_debug).collect()
    }

    /// Has the stand-in run in place of each test. It is named through `PATH`, since Cargo splits a runner at spaces.
    fn recording(&self, lane: &Lane, job: Job) -> Job {
        let runner = lane.folder.join(stand_ins::RUNNER);
        job.env(&self.runner_variable(), runner.file_name().unwrap_or_default())
            .first_on_path(runner.with_file_name(""))
    }

    fn runner_variable(&self) -> String {
        format!("CARGO_TARGET_{}_RUNNER", self.triple.to_uppercase().replace(['-', '.'], "_"))
    }

    /// From what the stand-in was given to what the test is to get.
    pub(super) fn launch(&self, lane: &Lane, mut job: Job) -> Job {
        let ours = self.recording(lane, Job { env: self.build_variables(lane), ..Job::default() }).env;
        job.env.retain(|name, value| {
            let is_ours =
                ours.contains_key(name) && name != "CARGO_TARGET_DIR" || OF_THE_WORKER.contains(&name.as_str());
            !is_ours && std::env::var(name).as_ref() != Ok(value) && !BLESSING_VARIABLES.contains(&name.as_str())
        });
        if let Some((runner, args)) = self.runner.split_first() {
            let program = std::mem::replace(&mut job.program, runner.clone());
            job.args = [args, &[program], &job.args].concat();
        }
        let cargo = lane.folder.join(stand_ins::CARGO);
        job.env("CARGO", &cargo).first_on_path(cargo.parent().unwrap_or(&cargo))
    }

    fn read(&self, lane: &Lane, outcome: Outcome, built: &mut Built) -> std::result::Result<(), Failure> {
        let mut errors = Vec::new();
        let mut targets = HashMap::new();
        for line in outcome.stdout.lines() {
            match serde_json::from_str(line) {
                Ok(Message::CompilerMessage(message)) => match message.message.level {
                    DiagnosticLevel::Error | DiagnosticLevel::Ice => errors.push(message.message),
                    DiagnosticLevel::Warning => built.lints.push(message.message),
                    _ => {}
                },
                Ok(Message::CompilerArtifact(artifact)) if artifact.manifest_path.starts_with(&lane.folder) => {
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
                        built.tests.insert(target_of(artifact, &job), self.launch(lane, job));
                    } else if job.program == stand_ins::RUSTDOC {
                        job.env.retain(|name, _| !OF_THE_WORKER.contains(&name.as_str()) && name != "RUSTDOC");
                        built.rustdoc.push(Job { program: self.rustdoc.clone(), ..job });
                    }
                }
            }
        }
        let is_progress = |line: &&str| line.starts_with("   Compiling") || line.starts_with("warning: build failed");
        let log = outcome.stderr.lines().filter(|line| !is_progress(line)).join("\n");
        match outcome.ending {
            Ending::Exit(0) => Ok(()),
            Ending::Stopped(limit) => Err(Failure { errors, log, limit: Some(limit) }),
            _ => Err(Failure { errors, log, limit: None }),
        }
    }
}

fn target_of(artifact: &Artifact, launch: &Job) -> Target {
    let kind = artifact.target.kind.first().map(ToString::to_string).unwrap_or_default();
    Target {
        package: launch.env.get("CARGO_PKG_NAME").cloned().unwrap_or_default(),
        kind: if ["bin", "test", "example", "bench"].contains(&kind.as_str()) { kind } else { "lib".to_owned() },
        name: artifact.target.name.clone(),
    }
}
