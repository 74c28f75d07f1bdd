//! What the user asked for: the command line, `mutants.toml` and `.cargo/mutants.toml`, in that order of precedence.

mod arguments;
mod config;
mod described;
mod peer_config;
mod selection;

use std::time::Duration;

use camino::Utf8PathBuf;

pub use arguments::{BaselineArguments, Cli, Command, Engine, PaceArguments, PlaceArguments, ProofDepth, RunArguments};
pub use config::{Acceptance, CONFIG_FILE};
pub use described::{CHANGE_SETTING, FILTERS_SETTING};
pub use selection::Selection;

use crate::build::{Request, Targets};
use crate::discover::{Package, Workspace};
use crate::error::{Error, Result};
use crate::suite::{Tool, Wanted};
use crate::{controls, mutate};
use arguments::{JudgeArguments, TestTool};
use config::Config;
use peer_config::PeerConfig;

pub struct Settings {
    pub workspace: Workspace,
    /// The packages to mutate.
    pub packages: Vec<String>,
    /// The packages and the operators are those of a run from the workspace root with no flag.
    is_as_configured: bool,
    pub mutate: mutate::Options,
    pub selection: Selection,
    pub accepted: Vec<Acceptance>,
    pub output: Utf8PathBuf,
    pub jobs: usize,
    pub timeout: Option<Duration>,
    pub engine: Engine,
    pub proof_depth: ProofDepth,
    pub verifies_proofs: bool,
    pub pace: PaceArguments,
    /// Remarks for the report.
    pub notes: Vec<String>,
    /// Whole groups of judges that the user left out, and why.
    pub left_out: Vec<(String, String)>,
    pub controls: Option<Utf8PathBuf>,
    pub target: Option<String>,
    test_args: Vec<String>,
    tool: Option<Tool>,
    request: Request,
}

impl Settings {
    pub fn resolve(arguments: &RunArguments) -> Result<Self> {
        let workspace = Workspace::containing(&arguments.place.workspace.dir)?;
        let (config, peer) = (Config::read(&workspace.root)?, PeerConfig::read(&workspace.root)?);
        let RunArguments { mutants, judges, build, .. } = arguments;
        let packages = match first_given([&mutants.package, &config.package]) {
            _ if mutants.workspace => workspace.packages.iter().collect(),
            [] => workspace.packages.iter().filter(|package| package.is_default).collect(),
            names => workspace.named(names)?,
        };
        let dependents = workspace.with_dependents(&packages);
        let test_packages = match first_given([&judges.test_package, &config.test_package, &peer.test_package]) {
            _ if judges.test_workspace || judges.test_package.is_empty() && peer.test_workspace => {
                workspace.packages.iter().collect()
            }
            [] => dependents.clone(),
            names => workspace.named(names)?,
        };
        let test_args = first_given([&judges.test_args, &config.test_args, &peer.test_args]).to_vec();
        let runs_tests = !judges.no_tests && config.tests;
        let tool = match judges.test_command.clone().or(config.test_command.clone()) {
            Some(command) => Some(Tool::Command(command)),
            None => (judges.test_tool.or(config.test_tool).or(peer.test_tool) == Some(TestTool::Nextest))
                .then(|| Tool::Nextest(test_args.clone())),
        };
        let targets = match runs_tests {
            true => targets(judges, &config, &peer, &test_packages, tool.as_ref()),
            false => Targets::default(),
        };
        let controls = judges
            .controls
            .clone()
            .map(|folder| camino::absolute_utf8(folder).map_err(Error::bad_input))
            .transpose()?;
        let controls = controls.or(config.controls.as_ref().map(|folder| workspace.root.join(folder)));
        let features = [&build.features[..], &config.features, &peer.features].concat();
        let flags = [
            (!features.is_empty()).then(|| format!("--features={}", features.join(","))),
            (build.all_features || config.all_features || peer.all_features).then(|| "--all-features".to_owned()),
            (build.no_default_features || config.no_default_features || peer.no_default_features)
                .then(|| "--no-default-features".to_owned()),
            build.target.as_ref().map(|target| format!("--target={target}")),
        ];
        let request = Request {
            flags: flags.into_iter().flatten().chain(build.cargo_arg.clone()).chain(peer.cargo_args.clone()).collect(),
            profile: build.profile.clone().or(config.profile.clone()).or(peer.profile.clone()),
            test_packages: names(&test_packages),
            program_packages: if controls.is_some() { names(&dependents) } else { Vec::new() },
            targets,
            ..Request::default()
        };
        let is_at_root = arguments.place.workspace.dir.canonicalize_utf8().is_ok_and(|folder| folder == workspace.root);
        let has_usual_packages = is_at_root || !config.package.is_empty() || packages.len() == workspace.packages.len();
        let has_usual_operators = mutants.operators.is_none_or(|set| set == config.operators.unwrap_or_default());
        let left_out = left_out(&request, &dependents, runs_tests);
        let output =
            arguments.place.output.clone().or(config.output.as_ref().map(|output| workspace.root.join(output)));
        let output = output.unwrap_or_else(|| workspace.target_folder.join("mutator"));
        Ok(Self {
            packages: names(&packages),
            is_as_configured: has_usual_packages && has_usual_operators,
            mutate: mutate::Options {
                operators: mutants.operators.or(config.operators).unwrap_or_default(),
                skipped_calls: peer.skipped_calls(),
                error_values: peer.error_values.clone(),
            },
            selection: Selection::new(mutants, &workspace.root, &config, &peer)?,
            output: camino::absolute_utf8(output).map_err(Error::bad_input)?,
            jobs: arguments.jobs.map_or_else(|| std::thread::available_parallelism().map_or(1, Into::into), Into::into),
            timeout: judges.timeout.or(config.timeout),
            engine: arguments.engine,
            proof_depth: arguments.prove,
            pace: arguments.pace.clone(),
            verifies_proofs: arguments.verify_proofs,
            notes: peer.note().into_iter().collect(),
            accepted: config.accepted,
            tool: tool.filter(|_| runs_tests),
            target: build.target.clone(),
            left_out,
            controls,
            test_args,
            request,
            workspace,
        })
    }

    /// Needs no workspace if the folder is named.
    pub fn output_of(place: &PlaceArguments) -> Result<Utf8PathBuf> {
        match &place.output {
            Some(output) => Ok(output.clone()),
            None => Ok(Self::resolve(&RunArguments { place: place.clone(), ..RunArguments::default() })?.output),
        }
    }

    /// The run is about every mutant that an acceptance could mean, or would be with its other shards.
    pub fn is_whole(&self) -> bool {
        self.is_as_configured && !self.selection.is_narrowed
    }

    pub fn mutated_packages(&self) -> Vec<&Package> {
        self.workspace.packages.iter().filter(|package| self.packages.contains(&package.name)).collect()
    }

    /// Reads the controls, and Cargo's configuration for the target and its runner.
    pub fn judges(&self) -> Result<(Wanted, Request)> {
        let controls = self.controls.as_deref().map(controls::load).transpose()?.unwrap_or_default();
        let unreadable = |cause| Error::bad_input(format!("cannot read Cargo's configuration: {cause}"));
        let cargo = cargo_config2::Config::load_with_cwd(&self.workspace.root).map_err(unreadable)?;
        let targets = cargo.build_target_for_config(self.target.as_deref()).map_err(unreadable)?;
        let [target] = &targets[..] else {
            return Err(Error::bad_input("Cargo is set to build several targets; name one with --target"));
        };
        let runner = cargo.runner(target).map_err(unreadable)?;
        let runner =
            runner.into_iter().flat_map(|runner| std::iter::once(runner.path.into_os_string()).chain(runner.args));
        let runner = runner.map(|word| word.to_string_lossy().into_owned()).collect();
        let rustdoc = cargo.build.rustdoc.as_ref().map_or("rustdoc".into(), |path| path.to_string_lossy().into_owned());
        let request = Request { triple: target.triple().to_owned(), runner, rustdoc, ..self.request.clone() };
        Ok((Wanted { controls, test_args: self.test_args.clone(), tool: self.tool.clone() }, request))
    }
}

fn targets(
    judges: &JudgeArguments,
    config: &Config,
    peer: &PeerConfig,
    packages: &[&Package],
    tool: Option<&Tool>,
) -> Targets {
    let chosen = judges.target_flags();
    let flags = if chosen.is_empty() && !judges.doc { peer.target_flags.clone() } else { chosen };
    let is_default = flags.is_empty() && !judges.doc;
    // A command of the user's own is the whole suite.
    let by_default = is_default && config.doctests && !matches!(tool, Some(Tool::Command(_)));
    Targets {
        doctests: (judges.doc || by_default)
            && !judges.no_doctests
            && packages.iter().any(|package| package.has_doctests),
        flags: if is_default { vec!["--tests".to_owned()] } else { flags },
    }
}

fn left_out(request: &Request, dependents: &[&Package], runs_tests: bool) -> Vec<(String, String)> {
    if !runs_tests {
        return vec![("all tests".to_owned(), "only controls were asked for".to_owned())];
    }
    let not_chosen = dependents.iter().filter(|package| !request.test_packages.contains(&package.name));
    let mut left_out: Vec<_> = not_chosen.map(|package| format!("the tests of {}", package.name)).collect();
    match &request.targets.flags[..] {
        [] => left_out.push("all test binaries".to_owned()),
        flags if flags.iter().any(|flag| flag == "--tests" || flag == "--all-targets") => {}
        flags => left_out.push(format!("test binaries other than `{}`", flags.join(" "))),
    }
    if !request.targets.doctests && dependents.iter().any(|package| package.has_doctests) {
        left_out.push("doctests".to_owned());
    }
    left_out.into_iter().map(|group| (group, "they were not asked for".to_owned())).collect()
}

fn first_given<const N: usize>(lists: [&Vec<String>; N]) -> &[String] {
    lists.into_iter().find(|list| !list.is_empty()).map_or(&[], Vec::as_slice)
}

fn names(packages: &[&Package]) -> Vec<String> {
    packages.iter().map(|package| package.name.clone()).collect()
}
