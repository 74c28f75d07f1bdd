//! The Cargo commands that stand for the user's own, and the environment of the tests that they would start.

use std::collections::BTreeMap;
use std::fs;
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;

use anyhow::Context;
use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use super::directory::BuildDir;
use super::layout::*;
use crate::config::{BuildOptions, PackageGroup};
use crate::error::Result;
use crate::os::fs::symlink;
use crate::os::{Access, Confinement, Job, Limits, Outcome, Pool};
use crate::workspace::{Package, Toolchain, Workspace, Wrappers, variable};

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

/// Cargo itself escapes all else that a URL cannot hold.
const ENDS_A_PATH: &AsciiSet = &CONTROLS.add(b'%').add(b'#').add(b'?');

pub struct Cargo<'a> {
    pub options: &'a BuildOptions,
    pub toolchain: &'a Toolchain,
    pub pool: &'a Pool,
    pub(super) builds_examples: bool,
    /// Built when it is first wanted.
    pub(super) random_library: OnceLock<Option<Utf8PathBuf>>,
    /// Set once a doctest has failed in an executable that it shares with others.
    pub(super) keeps_doctests_apart: AtomicBool,
    workspace: &'a Workspace,
}

impl<'a> Cargo<'a> {
    pub fn new(
        options: &'a BuildOptions,
        (workspace, toolchain): (&'a Workspace, &'a Toolchain),
        pool: &'a Pool,
        builds_examples: bool,
    ) -> Result<Self> {
        let (random_library, keeps_doctests_apart) = Default::default();
        let cargo = Self { options, toolchain, pool, builds_examples, random_library, keeps_doctests_apart, workspace };
        own_program().and_then(|own| symlink(own, cargo.runner_shim())).context("cannot link the runner")?;
        Ok(cargo)
    }

    /// Runs a job of a build. It is in the sandbox if the directory says that a mutant may run in it.
    pub fn run(&self, directory: &BuildDir, job: &Job, limits: Limits) -> Result<Outcome> {
        let Some(access) = &directory.access_of_builds else {
            return self.pool.run(job, limits, &directory.protection());
        };
        let run =
            |access: &_| self.pool.run(job, limits, &Confinement::Sandbox(Access::within(access, &directory.folder)));
        let first = run(access)?;
        // Cargo does not run a build script again that has passed, whatever that was refused.
        let discarded = if first.succeeded() { None } else { self.pool.discarding_writes(access, &first, run)? };
        Ok(discarded.map_or(first, |(_, outcome)| outcome))
    }

    /// The same, for a job with no mutant in it that may write to a file that is seen in place. That is then copied.
    pub fn run_copying_in(&self, directory: &mut BuildDir, job: &Job, limits: Limits) -> Result<Outcome> {
        loop {
            let outcome = self.run(directory, job, limits)?;
            if directory.access_of_builds.is_some() || !directory.copy_in(&outcome.encounters)? {
                return Ok(outcome);
            }
        }
    }

    /// With the shim for rustc, and without debug information.
    pub fn command(&self, directory: &BuildDir, subcommand: &[&str], group: &PackageGroup) -> Job {
        Job { env: self.build_variables(directory), ..self.users_command(directory, subcommand, group) }
    }

    /// What the user would run, but on the copy. Cargo starts in the user's own folder, since from the copy, which
    /// lies below that, it would read each file of configuration twice.
    pub fn users_command(&self, directory: &BuildDir, subcommand: &[&str], group: &PackageGroup) -> Job {
        let profile_flag = if subcommand[0] == "nextest" { "--cargo-profile" } else { "--profile" };
        let job = Job::new(std::env::var("CARGO").unwrap_or_else(|_| "cargo".to_owned()))
            .args(subcommand)
            .args(["--manifest-path", directory.root().join(self.workspace.nearest_manifest()).as_str()])
            .args(self.package_flags(directory, group))
            .args(&group.flags)
            .args(self.options.profile.iter().map(|profile| format!("{profile_flag}={profile}")))
            .args(["--config", directory.folder.join(CARGO_CONFIG).as_str(), "--color=never"]);
        Job { folder: Some(self.workspace.folder.clone()), env: self.place_variables(directory), ..job }
    }

    /// By full id, since a package may depend on another version of itself.
    fn package_flags(&self, directory: &BuildDir, group: &PackageGroup) -> Vec<String> {
        let (members, is_chosen) = (self.workspace.packages.iter(), |it: &Package| group.packages.contains(&it.name));
        if members.clone().all(|package| is_chosen(package) == package.is_default) {
            return Vec::new();
        }
        let flag = |Package { name, version, folder, .. }: &Package| {
            let folder = directory.root().join(folder);
            let path = utf8_percent_encode(folder.as_str().trim_end_matches('/'), ENDS_A_PATH);
            // Cargo would take such a path for a glob.
            match folder.as_str().contains(['*', '[', ']']) {
                true => format!("--package={name}@{version}"),
                false => format!("--package=file://{path}#{name}@{version}"),
            }
        };
        members.filter(|package| is_chosen(package)).map(flag).collect()
    }

    /// Overrides each setting that would lead a build or a test into the user's own tree.
    pub fn write_config(&self, directory: &BuildDir) -> Result<()> {
        let line = |key: &[&str], value: toml::Value| {
            format!("{} = {value}\n", key.iter().map(|part| toml::Value::from(*part)).format("."))
        };
        let paths = self.toolchain.paths.iter().filter_map(|setting| {
            let key: Vec<_> = setting.key.iter().map(String::as_str).collect();
            Some(line(&key, directory.in_the_copy(&setting.path)?.as_str().into()))
        });
        let file = directory.folder.join(CARGO_CONFIG);
        fs::write(&file, String::from_iter(paths)).with_context(|| format!("cannot write {file}"))?;

        // `--config` beats the variable that names the shim, and Cargo merges no string with a list.
        let runner = self.toolchain.runner_flag.as_ref().map(|users| {
            let shim = toml::Value::from(self.runner_shim().as_str());
            line(&["target", &self.toolchain.triple, "runner"], if users.is_str() { shim } else { vec![shim].into() })
        });
        let written = runner.map(|line| fs::write(self.temporary().join("runner.toml"), line)).transpose();
        Ok(written.map(drop).context("cannot write in the temporary folder")?)
    }

    /// With these, any Cargo command in the build directory finds its build fresh.
    pub fn build_variables(&self, directory: &BuildDir) -> BTreeMap<String, String> {
        let mut variables = self.place_variables(directory);
        variables.extend(self.debug_variables().chain(self.shim_variables(directory)));
        // Incremental compilation slows the first build, and a whole run makes few further ones of the woven source.
        let incremental =
            if is_switched(&directory.folder) { (!self.options.is_incremental).then_some("0") } else { Some("1") };
        variables.extend(incremental.map(|value| ("CARGO_INCREMENTAL".to_owned(), value.to_owned())));
        variables.extend(pairs([
            // A quiet Cargo makes rustdoc print no names.
            ("CARGO_TERM_QUIET", "false".to_owned()),
            ("TMPDIR", self.temporary().to_string()),
            (INHERITED_VARIABLE, inherited_variables()),
        ]));
        variables
    }

    /// Nobody reads a mutant's backtrace, and debug information is a large part of a build.
    pub fn debug_variables(&self) -> impl Iterator<Item = (String, String)> {
        let profiles = ["dev", self.options.profile.as_deref().unwrap_or("test")].into_iter();
        let names = profiles.map(|profile| variable(&["cargo", "profile", profile, "debug"]));
        names.filter(|name| std::env::var_os(name).is_none()).map(|name| (name, "0".to_owned()))
    }

    /// The shims are the outermost wrappers and call the user's, so that a cache such as sccache sees a real compiler.
    pub fn shim_variables(&self, directory: &BuildDir) -> impl Iterator<Item = (String, String)> {
        let Wrappers { of_all_crates, of_members } = &self.toolchain.wrappers;
        let copied = |program: &Option<String>| program.as_ref().map(|program| copied_program(directory, program));
        let wrappers = Wrappers { of_all_crates: copied(of_all_crates), of_members: copied(of_members) };
        let outer =
            of_all_crates.iter().map(|_| ("RUSTC_WRAPPER".to_owned(), directory.folder.join(OUTER_SHIM).into()));
        outer.chain(pairs([
            ("RUSTC_WORKSPACE_WRAPPER", directory.folder.join(RUSTC_SHIM).into()),
            (WRAPPERS_VARIABLE, serde_json::to_string(&wrappers).unwrap_or_default()),
        ]))
    }

    /// These say where the copy is, so tests get them too.
    fn place_variables(&self, directory: &BuildDir) -> BTreeMap<String, String> {
        let target = directory.folder.join("target");
        let here = std::env::var("PWD").ok().and_then(|here| directory.in_the_copy(Utf8Path::new(&here)));
        let targets = pairs([("CARGO_TARGET_DIR", target.to_string()), ("CARGO_BUILD_BUILD_DIR", target.into())]);
        targets.chain(here.map(|here| ("PWD".to_owned(), here.into()))).collect()
    }

    /// Has the shim run in place of each test.
    pub(super) fn recording(&self, job: Job) -> Job {
        let config = self.toolchain.runner_flag.iter().map(|_| format!("--config={}/runner.toml", self.temporary()));
        job.env(&variable(&["cargo", "target", &self.toolchain.triple, "runner"]), self.runner_shim()).args(config)
    }

    /// From what the shim was given to what the test is to get.
    pub(super) fn launch(&self, directory: &BuildDir, mut job: Job) -> Job {
        let mut ours = self.recording(Job { env: self.build_variables(directory), ..Job::default() }).env;
        ours.retain(|name, _| name != "CARGO_TARGET_DIR" && name != "PWD");
        job.env.retain(|name, value| {
            ours.get(name) != Some(value) && name != "RUSTDOC" && !BLESSING_VARIABLES.contains(&name.as_str())
        });
        let cargo = directory.folder.join(CARGO_SHIM);
        job.env("CARGO", &cargo).first_on_path(cargo.parent().unwrap_or(&cargo))
    }

    pub(super) fn with_runner(&self, directory: &BuildDir, mut job: Job) -> Job {
        if let Some((runner, args)) = self.toolchain.runner.split_first() {
            let program = std::mem::replace(&mut job.program, copied_program(directory, runner));
            job.args = [args, &[program], &job.args].concat();
        }
        job
    }

    pub(super) fn runner_shim(&self) -> Utf8PathBuf {
        self.temporary().join(Utf8Path::new(RUNNER_SHIM).file_name().unwrap_or_default())
    }

    /// Its path has no space, at which Cargo would split the runner.
    pub(super) fn temporary(&self) -> &Utf8Path {
        &self.pool.temporary
    }
}

fn copied_program(directory: &BuildDir, program: &str) -> String {
    directory.in_the_copy(program.into()).filter(|copy| copy.exists()).map_or(program.to_owned(), Into::into)
}

fn pairs<const N: usize>(pairs: [(&str, String); N]) -> impl Iterator<Item = (String, String)> {
    pairs.into_iter().map(|(name, value)| (name.to_owned(), value))
}
