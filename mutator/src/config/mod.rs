//! What the user asked for, resolved once: a flag wins over `mutants.toml`, and that over cargo-mutants' file.

mod accepting;
mod choices;
mod options;
mod own_file;
mod patterns;
mod peer_file;
#[cfg(test)]
pub mod tests;
mod toml_file;
mod values;

use camino::Utf8PathBuf;

pub use accepting::with_acceptances;
pub use choices::Choices;
pub use options::*;
pub use own_file::CONFIG_FILE;
pub use patterns::{Pattern, Skip, patterns};
pub use peer_file::PEER_FILE;
pub use toml_file::{TomlFile, Words};
pub use values::*;

use crate::error::{Error, Result};
use crate::workspace::{Package, Workspace};
use own_file::OwnFile;
use peer_file::PeerFile;

/// What the command line says.
#[derive(Clone, Default)]
pub struct Flags {
    /// Those that a file can give too.
    pub choices: Choices,
    pub scope: Scope,
    pub pace: Pace,
    pub jobs: Option<usize>,
    pub target: Option<String>,
    pub engine: Engine,
    pub proof_depth: ProofDepth,
    pub verifies_proofs: bool,
}

pub struct Settings {
    pub workspace: Workspace,
    /// The packages to mutate.
    pub packages: Vec<String>,
    pub mutate: MutateOptions,
    pub select: SelectOptions,
    pub build: BuildOptions,
    pub tests: TestOptions,
    pub exec: ExecOptions,
    pub pace: Pace,
    pub engine: Engine,
    pub proof_depth: ProofDepth,
    pub verifies_proofs: bool,
    pub accepted: Vec<Acceptance>,
    pub output: Utf8PathBuf,
    /// Keys of cargo-mutants' file that mean nothing here.
    pub ignored_keys: Vec<String>,
    /// The command line asks for fewer mutants than the files do, before any shard is dealt.
    pub is_narrowed: bool,
    /// The run is about every mutant that an acceptance could mean, or would be with its other shards.
    pub is_whole: bool,
}

impl Settings {
    pub fn resolve(workspace: Workspace, flags: Flags) -> Result<Self> {
        let (own, peer) = (OwnFile::read(&workspace.root)?, PeerFile::read(&workspace.root)?);
        let choices = flags.choices.clone().or(own.choices.clone()).or(peer.choices()?);
        let defaults = workspace.packages.iter().filter(|package| package.is_default).collect();
        let packages = members(&workspace, choices.packages.as_ref())?.unwrap_or(defaults);
        let dependents = workspace.with_dependents(&packages);
        let test_packages = members(&workspace, choices.test_packages.as_ref())?.unwrap_or_else(|| dependents.clone());
        let build = build_options(&flags, &choices, &test_packages, &dependents);
        let runs_tests = choices.runs_tests.unwrap_or(true);

        let is_narrowed = flags.narrows();
        let has_usual_packages =
            workspace.is_at_root || own.choices.packages.is_some() || packages.len() == workspace.packages.len();
        let operators = choices.operators.unwrap_or_default();
        let has_usual_operators = operators == own.choices.operators.unwrap_or_default();
        let absolute = |path| camino::absolute_utf8(path).map_err(Error::bad_input);
        let cores = || std::thread::available_parallelism().map_or(1, Into::into);
        Ok(Self {
            packages: names(&packages),
            mutate: MutateOptions {
                operators,
                skipped_calls: peer.skipped_calls(),
                error_values: peer.error_values.clone(),
            },
            select: SelectOptions {
                files: Filter { only: choices.only_files.unwrap_or_default(), never: choices.excluded_files },
                names: Filter { only: choices.only_names.unwrap_or_default(), never: choices.excluded_names },
                skips: own.skips,
                scope: flags.scope,
            },
            tests: TestOptions {
                runner: choices.runner.filter(|_| runs_tests).unwrap_or_default(),
                controls: choices.controls.map(absolute).transpose()?,
                left_out: if runs_tests { left_out(&build, &dependents) } else { vec![LeftOutGroup::AllTests] },
            },
            build,
            exec: ExecOptions { jobs: flags.jobs.unwrap_or_else(cores), timeout: choices.timeout },
            pace: flags.pace,
            engine: flags.engine,
            proof_depth: flags.proof_depth,
            verifies_proofs: flags.verifies_proofs,
            accepted: own.accepted,
            output: absolute(choices.output.unwrap_or_else(|| workspace.target_folder.join("mutator")))?,
            ignored_keys: peer.ignored_keys(),
            is_narrowed,
            is_whole: has_usual_packages && has_usual_operators && !is_narrowed,
            workspace,
        })
    }

    pub fn mutated_packages(&self) -> Vec<&Package> {
        self.workspace.packages.iter().filter(|package| self.packages.contains(&package.name)).collect()
    }
}

impl Flags {
    /// They pick among the mutants of a package.
    pub fn filters(&self) -> bool {
        let (choices, scope) = (&self.choices, &self.scope);
        choices.only_files.is_some()
            || choices.only_names.is_some()
            || !choices.excluded_files.is_empty()
            || !choices.excluded_names.is_empty()
            || scope.sample.is_some()
            || scope.change.is_some()
            || scope.iterates
    }

    fn narrows(&self) -> bool {
        self.filters() || matches!(self.choices.packages, Some(Packages::Named(_)))
    }
}

fn members<'a>(workspace: &'a Workspace, packages: Option<&Packages>) -> Result<Option<Vec<&'a Package>>> {
    let members = |packages: &Packages| match packages {
        Packages::All => Ok(workspace.packages.iter().collect()),
        Packages::Named(names) => workspace.named(names),
    };
    packages.map(members).transpose()
}

fn build_options(
    flags: &Flags,
    choices: &Choices,
    test_packages: &[&Package],
    dependents: &[&Package],
) -> BuildOptions {
    let runs_tests = choices.runs_tests.unwrap_or(true);
    let runs_doctests = match choices.runner {
        // A command of the user's own is the whole suite, unless a flag adds to it.
        Some(Runner::Command(_)) => flags.choices.runs_doctests.unwrap_or(false),
        _ => choices.runs_doctests.unwrap_or(true),
    };
    let test_targets = choices.test_targets.clone().unwrap_or_else(|| vec!["--tests".to_owned()]);
    let flag = |is_set: Option<bool>, flag: &str| is_set.unwrap_or(false).then(|| flag.to_owned());
    let cargo_flags = [
        (!choices.features.is_empty()).then(|| format!("--features={}", choices.features.join(","))),
        flag(choices.all_features, "--all-features"),
        flag(choices.no_default_features, "--no-default-features"),
        flags.target.as_ref().map(|target| format!("--target={target}")),
    ];
    BuildOptions {
        flags: cargo_flags.into_iter().flatten().chain(choices.cargo_args.clone()).collect(),
        profile: choices.profile.clone(),
        target: flags.target.clone(),
        test_packages: names(test_packages),
        test_targets: if runs_tests { test_targets } else { Vec::new() },
        doctests: runs_tests && runs_doctests && test_packages.iter().any(|package| package.has_doctests),
        test_args: choices.test_args.clone().unwrap_or_default(),
        program_packages: if choices.controls.is_some() { names(dependents) } else { Vec::new() },
    }
}

fn left_out(build: &BuildOptions, dependents: &[&Package]) -> Vec<LeftOutGroup> {
    let not_chosen = dependents.iter().filter(|package| !build.test_packages.contains(&package.name));
    let mut left_out: Vec<_> = not_chosen.map(|package| LeftOutGroup::Package(package.name.clone())).collect();
    match &build.test_targets[..] {
        [] => left_out.push(LeftOutGroup::AllBinaries),
        flags if flags.iter().any(|flag| flag == "--tests" || flag == "--all-targets") => {}
        flags => left_out.push(LeftOutGroup::BinariesOtherThan(flags.to_vec())),
    }
    if !build.doctests && dependents.iter().any(|package| package.has_doctests) {
        left_out.push(LeftOutGroup::Doctests);
    }
    left_out
}

fn names(packages: &[&Package]) -> Vec<String> {
    packages.iter().map(|package| package.name.clone()).collect()
}
