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
    pub builds_examples: bool,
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

    /// With the shim for rustc.
    pub fn command(&self, directory: &BuildDir, subcommand: &[&str], group: &PackageGroup) -> Job {
        let mut job = self.users_command(directory, subcommand, group);
        job.env.extend(self.compile_variables(directory));
        job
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
            .args(["--target-dir", directory.folder.join("target").as_str()])
            .args(["--config", directory.folder.join(CARGO_CONFIG).as_str(), "--color=never"]);
        // A build script that runs Cargo must get these only if it would under the user's own Cargo.
        let mut env = self.place_variables(directory);
        env.retain(|name, _| std::env::var_os(name).is_some());
        Job { folder: Some(self.workspace.folder.clone()), env, ..job }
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
        let build_dir = self.toolchain.has_a_build_dir.then(|| directory.folder.join("target"));
        let build_dir = build_dir.map(|folder| line(&["build", "build-dir"], folder.as_str().into()));
        // A quiet Cargo makes rustdoc print no names.
        let (file, lines) = (
            directory.folder.join(CARGO_CONFIG),
            paths.chain(build_dir).chain([line(&["term", "quiet"], false.into())]),
        );
        fs::write(&file, String::from_iter(lines)).with_context(|| format!("cannot write {file}"))?;

        // Cargo merges no string with a list.
        let shim = toml::Value::from(self.runner_shim().as_str());
        let is_a_list = self.toolchain.runner_flag.as_ref().is_some_and(|users| !users.is_str());
        let runner =
            line(&["target", &self.toolchain.triple, "runner"], if is_a_list { vec![shim].into() } else { shim });
        // The Cargo of another build directory may be reading it.
        let written = crate::os::fs::write_whole(self.temporary().join("runner.toml").as_ref(), runner.as_bytes());
        Ok(written.context("cannot write in the temporary folder")?)
    }

    /// With these, a Cargo command that the user has written finds the build of this directory fresh.
    pub fn build_variables(&self, directory: &BuildDir) -> BTreeMap<String, String> {
        let mut variables = self.place_variables(directory);
        variables.extend(self.compile_variables(directory));
        variables
    }

    fn compile_variables(&self, directory: &BuildDir) -> BTreeMap<String, String> {
        let is_incremental = match is_switched(&directory.folder) {
            // It slows the first build, and a whole run makes few further ones of the woven source.
            true => (!self.options.is_incremental).then_some(false),
            // A wrapper such as sccache may have reasons against it.
            false => self.toolchain.wrappers.of_all_crates.is_none().then_some(true),
        };
        let own = [
            self.tuning(is_incremental),
            ("TMPDIR", self.temporary().to_string()),
            (INHERITED_VARIABLE, inherited_variables()),
        ];
        self.shim_variables(directory).chain(pairs(own)).collect()
    }

    /// Debug information stays if a variable asks for it.
    pub fn tuning(&self, is_incremental: Option<bool>) -> (&'static str, String) {
        let profiles = ["dev", self.options.profile.as_deref().unwrap_or("test")];
        let is_unset = |profile| std::env::var_os(variable(&["cargo", "profile", profile, "debug"])).is_none();
        let drops_debug_information = profiles.into_iter().all(is_unset);
        let tuning = Tuning { drops_debug_information, is_incremental, rustdoc: self.toolchain.rustdoc.clone() };
        (TUNING_VARIABLE, serde_json::to_string(&tuning).unwrap_or_default())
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

    /// These say where the copy is.
    fn place_variables(&self, directory: &BuildDir) -> BTreeMap<String, String> {
        let target = directory.folder.join("target").into_string();
        let here = std::env::var("PWD").ok().and_then(|here| directory.in_the_copy(Utf8Path::new(&here)));
        let build_dir = self.toolchain.has_a_build_dir.then(|| ("CARGO_BUILD_BUILD_DIR".to_owned(), target.clone()));
        let here = here.map(|here| ("PWD".to_owned(), here.into()));
        pairs([("CARGO_TARGET_DIR", target)]).chain(build_dir).chain(here).collect()
    }

    /// Has the shim run in place of each test. A variable would reach a Cargo that a build script runs, so it is used
    /// only against a runner of the user's, which a flag might add to and not replace.
    pub(super) fn recording(&self, job: Job) -> Job {
        match self.toolchain.runner.is_empty() || self.toolchain.runner_flag.is_some() {
            true => job.args([format!("--config={}/runner.toml", self.temporary())]),
            false => job.env(&variable(&["cargo", "target", &self.toolchain.triple, "runner"]), self.runner_shim()),
        }
    }

    /// From what the shim was given to what the test is to get.
    pub(super) fn launch(&self, directory: &BuildDir, mut job: Job) -> Job {
        let mut ours = self.recording(Job { env: self.build_variables(directory), ..Job::default() }).env;
        ours.remove("PWD");
        job.env.retain(|name, value| {
            ours.get(name) != Some(value) && name != "RUSTDOC" && !BLESSING_VARIABLES.contains(&name.as_str())
        });
        job.env.entry("CARGO_TARGET_DIR".to_owned()).or_insert_with(|| directory.folder.join("target").into());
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
