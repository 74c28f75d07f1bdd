//! Makes a woven build, which is the survey build or an exact build. Each round weaves the source, builds it, and
//! withdraws what the compiler rejects, until the build succeeds.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs;
use std::time::{Duration, Instant};

use camino::Utf8PathBuf;
use cargo_metadata::cargo_platform::Cfg;
use itertools::Itertools;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::built::{BuildFailure, Built};
use super::cargo::Cargo;
use super::diagnostics::{DENIED_LINTS, compile_errors, places, source_path, used_item};
use super::directory::BuildDir;
use super::doctest_report::Doctests;
use super::included::weave_into;
use super::layout::{is_optimised, work_dir_of};
use super::outside::OutsideFiles;
use super::runtime;
use super::unit::Unit;
use super::unseen_uses::UnseenUses;
use crate::config::TomlFile;
use crate::error::{Error, Result};
use crate::ids::{BodyId, MutantId};
use crate::mutate::Catalog;
use crate::os::{Confinement, Limits, Pool};
use crate::weave::{COPIES_FOLDER, Depth, Detour, Plan, Progress, WovenFiles, weave};
use crate::workspace::parse_cfgs;

pub struct Switched {
    pub plan: Plan,
    pub built: Built,
    pub doctests: Doctests,
    pub units: Vec<Unit>,
    /// The units that were built with the features that the user asked for.
    asked_for: Vec<Unit>,
    /// Every file of the workspace that the compiler read for the `asked_for` units.
    pub files: HashSet<Utf8PathBuf>,
    /// The subset of `files` that went into a library or a program with woven code in it.
    pub product_files: BTreeSet<Utf8PathBuf>,
    /// Every file that the compiler read for any unit.
    pub files_of_all_units: Vec<Utf8PathBuf>,
    /// The number of rounds in which Cargo had something to compile.
    pub rounds: usize,
    pub longest_build: Duration,
    /// Whether the mutator had this build optimised, beyond what the user's profile asks for.
    pub is_optimised: bool,
    /// The bodies that a build script or a procedural macro of the workspace may run.
    compile_time_bodies: BTreeSet<BodyId>,
    /// Whether a crate from outside the workspace may depend on its crates, and so may run their code at compile time.
    pub may_be_used_from_outside: bool,
}

/// What a woven build is to hold besides the executables that Cargo makes.
#[derive(Clone, Copy, Debug)]
pub struct Wanted {
    pub has_doctests: bool,
}

/// The cached result of an earlier run's rounds. It is valid while `key` matches and Cargo recompiles no woven code.
#[derive(Serialize, Deserialize)]
struct Memo {
    key: String,
    plan: Plan,
    doctests: Doctests,
    longest_build: Duration,
}

struct Builder<'a> {
    catalog: &'a Catalog,
    cargo: &'a Cargo<'a>,
    directory: &'a mut BuildDir,
    wanted: Wanted,
    runtime_version: String,
    rounds: usize,
    longest_build: Duration,
    log: String,
}

pub fn build_switched(
    catalog: &Catalog,
    (first_plan, wanted): (Plan, Wanted),
    cargo: &Cargo,
    directory: &mut BuildDir,
) -> Result<Switched> {
    let memo_file = directory.folder.join("memo.json");
    let memo = fs::read(&memo_file).ok().and_then(|bytes| serde_json::from_slice::<Memo>(&bytes).ok());
    // A failure to remove or write the memo is harmless: without a memo the next run merely builds again.
    let _ = fs::remove_file(&memo_file);
    let runtime_version = runtime::version(work_dir_of(&directory.folder));
    let mut builder = Builder {
        catalog,
        cargo,
        directory,
        wanted,
        runtime_version,
        rounds: 0,
        longest_build: Duration::ZERO,
        log: String::new(),
    };
    let key = builder.key(&first_plan);
    let remembered = memo.filter(|memo| memo.key == key).map(|memo| builder.resume(memo)).transpose()?.flatten();
    let mut switched = remembered.map_or_else(|| builder.build(first_plan), Ok)?;
    if switched.doctests.broken.is_empty() {
        let memo = Memo {
            key,
            plan: switched.plan.clone(),
            doctests: switched.doctests.clone(),
            longest_build: switched.longest_build,
        };
        let _ = fs::write(&memo_file, serde_json::to_vec(&memo).unwrap_or_default());
    }
    // The warnings are applied after the memo is saved, because its plan must weave to the text that was built. Cargo
    // replays cached warnings, so a later run sees them too.
    builder.apply_warnings(&mut switched);
    Ok(switched)
}

/// Returns the denied lints that may be only warnings in a plain build too. The woven build hides this, since it caps
/// every lint. A lint can be lowered only if the source or a flag names it, or by `--cap-lints`.
fn lints_that_may_be_lowered(catalog: &Catalog, units: &[Unit]) -> Vec<&'static str> {
    let args: Vec<_> = units.iter().flat_map(|unit| &unit.args).unique().map(|arg| arg.replace('-', "_")).collect();
    let is_named =
        |word: &str| catalog.files.iter().map(|file| &file.text).chain(&args).any(|text| text.contains(word));
    DENIED_LINTS
        .into_iter()
        .filter(|lint| is_named(lint) || args.iter().any(|arg| arg.starts_with("__cap_lints")))
        .collect()
}

impl Switched {
    /// Estimates how long another build of the workspace's own crates would take, with its dependencies built.
    pub fn time_to_compile(&self, jobs: usize) -> Duration {
        let walls = || self.units.iter().map(|unit| unit.wall);
        walls().max().unwrap_or_default().max(walls().sum::<Duration>() / jobs as u32)
    }

    /// Returns a predicate that tells whether `cfg` has left a mutant's code in this build.
    pub fn built_mutants(&self, catalog: &Catalog) -> impl Fn(MutantId) -> bool {
        let conditions: HashSet<_> = self.asked_for.iter().flat_map(|unit| &unit.conditions).collect();
        move |id| {
            let mutant = &catalog.mutants[id];
            match self.plan.is_marked(catalog.body_of(mutant)) {
                true => conditions.contains(&mutant.condition),
                false => self.files.contains(&catalog.files[mutant.file].path),
            }
        }
    }

    /// Returns, for each package, the set of `cfg` options of each of its crates.
    pub fn configurations(&self, packages: &HashSet<&str>, pool: &Pool) -> Result<HashMap<String, Vec<Vec<Cfg>>>> {
        let is_asked_for = |unit: &&Unit| self.asked_for.iter().any(|own| own.package() == unit.package());
        let units = self.asked_for.iter().chain(self.units.iter().filter(|unit| !is_asked_for(unit)));
        let units = units.filter(|unit| packages.contains(unit.package()) && !unit.is_build_script());
        let units = units.unique_by(|unit| (unit.package(), unit.is_test(), unit.values("--cfg", "").collect_vec()));
        let ask = |unit: &Unit| {
            let outcome = pool.run(&unit.job(&unit.args).args(["--print=cfg"]), Limits::NONE, &Confinement::None)?;
            Ok(outcome.succeeded().then(|| (unit.package().to_owned(), parse_cfgs(&outcome.stdout))))
        };
        let answers = units.collect_vec().into_par_iter().map(ask).collect::<Result<Vec<_>>>()?;
        Ok(answers.into_iter().flatten().into_group_map())
    }

    /// Returns the `known` files plus the files that this build read from outside the workspace.
    pub fn with_outside_files(&self, known: &OutsideFiles, directory: &BuildDir) -> OutsideFiles {
        let mut outside = known.clone();
        self.built.outside_packages.iter().for_each(|folder| outside.add_package(folder, directory.users_root()));
        let paths = self
            .units
            .iter()
            .flat_map(|unit| &unit.files)
            .unique()
            .filter_map(|path| directory.root().join(path).canonicalize_utf8().ok());
        outside.add(paths.filter(|path| !path.starts_with(&directory.folder)));
        outside
    }

    /// Moves the mutants in code that runs at compile time to plain builds. No switch is on while the compiler runs a
    /// macro or a build script, and no test is seen to reach such code.
    pub fn withdraw_compile_time_code(&mut self, catalog: &Catalog, packages: &[&str]) {
        let units = self.units.iter().filter(|unit| unit.runs_in_the_compiler());
        let included = units.flat_map(|unit| &unit.conditions).filter_map(|&id| Some(catalog.conditions.get(id)?.body));
        let is_run_there = |&body: &BodyId| {
            let file = &catalog.files[catalog.bodies[body].file];
            file.is_proc_macro || packages.contains(&file.package.as_str())
        };
        self.compile_time_bodies = catalog.bodies.indices().filter(is_run_there).chain(included).collect();
        self.plan.withdraw(catalog, &self.compile_time_bodies, Depth::Marked, Detour::RunsInTheBuild);
    }

    /// Returns whether the mutant may run at compile time, in which case its build belongs in the sandbox.
    pub fn may_run_in_a_build(&self, catalog: &Catalog, mutant: MutantId) -> bool {
        self.may_be_used_from_outside || self.compile_time_bodies.contains(&catalog.body_of(&catalog.mutants[mutant]))
    }
}

impl Builder<'_> {
    fn key(&self, plan: &Plan) -> String {
        let mut hasher = blake3::Hasher::new();
        for woven in weave(self.catalog, plan, &self.directory.folder) {
            hasher.update(woven.text.as_bytes());
            woven.included.iter().for_each(|copy| _ = hasher.update(copy.text.as_bytes()));
        }
        let settings = (plan, self.wanted, self.cargo.options, self.cargo.toolchain, &self.runtime_version);
        let settings = format!("{settings:?}");
        hasher.update(settings.as_bytes()).finalize().to_string()
    }

    /// Updates the plan from the compiler's warnings: withdraws mutants that a lint rejects, and twins that miss a use.
    fn apply_warnings(&self, Switched { plan, built, units, .. }: &mut Switched) {
        let (catalog, root) = (self.catalog, self.directory.root());
        if !built.lints.is_empty() {
            let woven = weave(catalog, plan, &self.directory.folder);
            let place = places(root, catalog, &woven);
            let lints = compile_errors(built.lints.iter().filter(|lint| used_item(lint).is_none()), &place);
            plan.apply_lints(catalog, &woven, &lints, &lints_that_may_be_lowered(catalog, units));
            let uses = built.lints.iter().filter_map(|lint| Some((used_item(lint)?, place(lint.spans.first()?))));
            plan.check_uses(catalog, &woven, &uses.collect_vec());
        }
        plan.rebuild_endless_twins(catalog);
        let macros = units
            .iter()
            .filter(|unit| unit.runs_in_the_compiler() && !unit.is_build_script() && !plan.twins.is_empty());
        let texts = macros.flat_map(|unit| &unit.files).filter_map(|path| fs::read_to_string(root.join(path)).ok());
        let in_macros = UnseenUses::of(texts.collect_vec().iter().map(String::as_str));
        plan.withdraw_twins(catalog, |item| in_macros.may_name(catalog, item));
    }

    fn resume(&mut self, memo: Memo) -> Result<Option<Switched>> {
        self.longest_build = memo.longest_build;
        let Ok(built) = self.attempt(&memo.plan)?.1 else { return Ok(None) };
        // A changed dependency can make a withdrawn mutant viable. A changed test cannot.
        if Unit::that_made(&self.directory.folder, &built.compiled).iter().any(|unit| !unit.conditions.is_empty()) {
            return Ok(None);
        }
        let doctests = match built.compiled.is_empty() {
            true => memo.doctests,
            false => self.doctests(&built)?,
        };
        Ok(Some(self.finish(memo.plan, built, doctests)))
    }

    fn build(&mut self, mut plan: Plan) -> Result<Switched> {
        let (catalog, in_docs) = (self.catalog, UnseenUses::in_docs(self.catalog, self.directory));
        loop {
            plan.choose_twins(catalog);
            plan.mark_twins_in_doctests(|item| {
                catalog.outline.items[item].is_public && in_docs.may_name(catalog, item)
            });
            let (woven, attempt) = self.attempt(&plan)?;
            match attempt {
                Ok(built) => {
                    let doctests = self.doctests(&built)?;
                    if !plan.apply_const_errors(
                        self.catalog,
                        doctests.broken.iter().flat_map(|broken| broken.output.lines()),
                    ) {
                        return Ok(self.finish(plan, built, doctests));
                    }
                }
                Err(failure) => {
                    let errors = compile_errors(&failure.errors, &places(self.directory.root(), catalog, &woven));
                    if plan.apply_errors(self.catalog, &woven, &errors) == Progress::None {
                        self.bisect(&mut plan)?;
                    }
                }
            }
        }
    }

    /// Handles an error that points at nothing woven. Finds one body whose weaving causes the error, and leaves that
    /// body untouched.
    fn bisect(&mut self, plan: &mut Plan) -> Result<()> {
        let bodies = self.catalog.bodies.len();
        let mut builds_with_first = |count: usize| {
            let mut narrowed = plan.clone();
            narrowed.leave_untouched(self.catalog, &(count..bodies).map(BodyId::new).collect());
            narrowed.choose_twins(self.catalog);
            self.attempt(&narrowed).map(|attempt| attempt.1.map(drop))
        };
        if let Err(failure) = builds_with_first(0)? {
            return Err(failure.of_the_original());
        }
        let (mut good, mut bad) = (0, bodies);
        while bad - good > 1 {
            let middle = good.midpoint(bad);
            *if builds_with_first(middle)?.is_ok() { &mut good } else { &mut bad } = middle;
        }
        let before = plan.clone();
        plan.leave_untouched(self.catalog, &BTreeSet::from_iter((good < bodies).then(|| BodyId::new(good))));
        if *plan == before {
            Err(Error::own_fault("the same source compiled once and then failed to compile"))
        } else {
            Ok(())
        }
    }

    fn attempt(&mut self, plan: &Plan) -> Result<(WovenFiles, std::result::Result<Built, BuildFailure>)> {
        let woven = weave_into(self.catalog, plan, &self.directory.folder)?;
        let changed = self.catalog.files.iter().zip(&woven).filter(|(file, woven)| file.text != woven.text);
        let stamped = |text: &str| format!("{text} // runtime {}", self.runtime_version);
        self.directory.show(changed.map(|(file, woven)| (file.path.clone(), stamped(&woven.text))).collect())?;
        let started = Instant::now();
        let attempt = match self.cargo.build(self.directory, Limits::NONE)? {
            // No error points at code, so the machine may have been the cause. Try once more.
            Err(failure) if !failure.points_at_code() => self.cargo.build(self.directory, Limits::NONE)?,
            attempt => attempt,
        };
        self.longest_build = self.longest_build.max(started.elapsed());
        if let Err(failure) = &attempt {
            let messages = failure.errors.iter().filter_map(|error| error.rendered.as_deref()).unique();
            self.log += &format!("Round {}\n{}{}\n\n", self.rounds + 1, messages.format(""), failure.log);
            // The log only explains why there were so many rounds, so a failure to write it is ignored.
            let _ = fs::write(self.directory.folder.join("rounds.log"), &self.log);
        }
        self.rounds += usize::from(!attempt.as_ref().is_ok_and(|built| built.compiled.is_empty()));
        Ok((woven, attempt))
    }

    fn doctests(&mut self, built: &Built) -> Result<Doctests> {
        self.directory.show_original()?;
        if self.wanted.has_doctests { self.cargo.doctests(self.directory, built) } else { Ok(Doctests::default()) }
    }

    /// Returns whether the manifest or Cargo's configuration overrides a dependency. If so, a crate from a registry may
    /// depend on a crate of the workspace.
    fn patches_a_registry(&self) -> bool {
        let manifest = TomlFile::read(&self.directory.root().join("Cargo.toml")).and_then(|file| file.parse());
        let manifest: toml::Table = manifest.unwrap_or_default();
        ["patch", "replace"].iter().any(|key| manifest.contains_key(*key))
            || self.cargo.toolchain.paths.iter().any(|setting| setting.key.first().is_some_and(|key| key != "env"))
    }

    fn finish(&self, plan: Plan, built: Built, doctests: Doctests) -> Switched {
        let units_of = |artifacts| {
            let units = Unit::that_made(&self.directory.folder, artifacts).into_iter();
            units.map(|unit| unit.called_from(self.directory.root())).collect_vec()
        };
        let (units, asked_for) = (units_of(&built.artifacts), units_of(&built.asked_for));
        let files_of = |units: &[Unit], is_meant: fn(&&Unit) -> bool| {
            units
                .iter()
                .filter(is_meant)
                .flat_map(|unit| &unit.files)
                .filter(|path| !path.starts_with(self.directory.folder.join(COPIES_FOLDER)))
                .unique()
                .map(|path| source_path(self.directory.root(), path))
                .collect_vec()
        };
        let files = HashSet::from_iter(files_of(&asked_for, |_| true));
        let product_files =
            BTreeSet::from_iter(files_of(&asked_for, |it| it.is_product() && !it.conditions.is_empty()));
        Switched {
            may_be_used_from_outside: !built.outside_packages.is_empty() || self.patches_a_registry(),
            compile_time_bodies: BTreeSet::new(),
            files_of_all_units: files_of(&units, |_| true),
            plan,
            built,
            doctests,
            units,
            asked_for,
            files,
            product_files,
            rounds: self.rounds,
            longest_build: self.longest_build,
            is_optimised: is_optimised(&self.directory.folder),
        }
    }
}
