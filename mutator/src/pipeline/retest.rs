//! The short loop. If only tests were edited since the survivors passed, they need to meet only those tests.
//!
//! The work directory keeps a record of what each survivor has passed. Any doubt leads to a run of all tests.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fs;

use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::project::{Project, with_a_deep_stack};
use crate::config::BuildOptions;
use crate::describe::Observations;
use crate::harness::{Suite, Test};
use crate::os::process::environment;
use crate::report::{CHANGE_SETTING, FILTERS_SETTING, Report, Shifts, Survival};
use crate::select::{Selection, TestEdits, is_irrelevant, test_edits};
use crate::source::{Content, Entry};

const FOLDER: &str = "passed";
const RECORD: &str = "record.json";
/// A survivor whose last run lies further back than this meets all tests again.
const MOST_RUNS: usize = 20;
/// A shell changes these by itself.
const NOISE: [&str; 4] = ["_", "OLDPWD", "PWD", "SHLVL"];

/// One run, as far as its survivors go.
#[derive(Serialize, Deserialize)]
struct Passed {
    /// It stands for the settings, the toolchain and the environment.
    key: String,
    /// By path, what each file held. For a module this is a hash, under which the folder keeps its text.
    files: BTreeMap<Utf8PathBuf, String>,
    compiled: BTreeSet<Utf8PathBuf>,
    tests: BTreeSet<String>,
    /// By id, why each survivor lived.
    survivals: BTreeMap<String, Survival>,
    /// The texts that the spans of those count bytes of.
    sources: BTreeMap<String, String>,
}

/// What is new to the selected mutants, all of which have survived before.
#[derive(Default)]
pub struct Retest {
    /// By id, why each lived, with the places as they are now.
    pub survivals: HashMap<String, Survival>,
    edits: TestEdits,
    edited_packages: HashSet<String>,
    /// Every one of the mutants has passed the tests of these names, as they were then.
    passed: BTreeSet<String>,
    compiled: BTreeSet<Utf8PathBuf>,
}

impl Retest {
    /// Gives `None` if the mutants must meet all tests.
    pub fn plan(project: &Project, selection: &Selection) -> Option<Self> {
        let (catalog, files) = (&project.source.catalog, files_of(project));
        let ids: HashSet<_> = selection.to_test(catalog).map(|id| &catalog.mutants[id].stored_id).collect();
        let mut runs = read(project);
        runs.retain(|run| run.survivals.keys().any(|id| ids.contains(id)));
        let passed = runs.iter().map(|run| run.tests.clone()).reduce(|all, more| &all & &more)?;
        let mut retest = Self { passed, ..Self::default() };
        let texts: HashMap<_, _> = catalog.files.iter().map(|file| (file.path.as_str(), &*file.text)).collect();
        for run in runs {
            let shifts = Shifts::new(&run.sources, |path| texts.get(path).copied());
            for (id, survival) in run.survivals.iter().filter(|(id, _)| ids.contains(id)) {
                retest.survivals.insert(id.clone(), shifts.survival(survival)?);
            }
            retest.add_edits(project, &run, &files)?;
            retest.compiled.extend(run.compiled);
        }
        // With no test edited, the user has some other reason to ask again.
        let has_edits = !retest.edits.tests.is_empty() || retest.edits.has_other_docs;
        (has_edits && retest.survivals.len() == ids.len()).then_some(retest)
    }

    /// Gives `None` if anything but tests has changed since this run.
    fn add_edits(&mut self, project: &Project, run: &Passed, now: &BTreeMap<Utf8PathBuf, String>) -> Option<()> {
        let (workspace, folder) = (&project.settings.workspace, project.work.folder().join(FOLDER));
        let paths = run.files.keys().merge(now.keys()).dedup().filter(|path| run.files.get(*path) != now.get(*path));
        let changed = paths.filter(|path| !is_irrelevant(path, |it| workspace.has_a_package_at(it))).collect_vec();
        let known: HashSet<_> = run.tests.iter().flat_map(|name| parts_of(name)).collect();
        for &path in &changed {
            let stored = project.work.snapshot.stored(path.as_std_path()).ok();
            let new = fs::read_to_string(stored.filter(|_| path.extension() == Some("rs"))?).ok()?;
            let old =
                run.files.get(path).map_or(Ok(String::new()), |hash| fs::read_to_string(folder.join(hash))).ok()?;
            let edits = with_a_deep_stack(|| test_edits(&old, &new, &known))?;
            self.edits.tests.extend(edits.tests);
            self.edits.modules.extend(edits.modules);
            self.edits.has_other_docs |= edits.has_other_docs;
            self.edited_packages.insert(workspace.package_of(path)?.name.clone());
        }
        // Any other file of Rust may be the data of a test.
        let is_a_module = |path: &&Utf8PathBuf| {
            let name =
                if path.ends_with("mod.rs") { path.parent().and_then(Utf8Path::file_name) } else { path.file_stem() };
            run.compiled.contains(*path)
                || name.is_some_and(|name| self.edits.modules.contains(name))
                || workspace.packages.iter().flat_map(|package| &package.targets).any(|root| root.path == **path)
        };
        changed.iter().all(is_a_module).then_some(())
    }

    /// Leaves out the builds that can hold no new test.
    pub fn build_options(&self, all: &BuildOptions) -> BuildOptions {
        let mut options = BuildOptions { doctests: all.doctests && self.edits.has_other_docs, ..all.clone() };
        let is_edited = |name: &String| self.edited_packages.contains(name);
        options.groups.retain(|group| !group.only_supplies_tests || group.packages.iter().any(is_edited));
        options
    }

    pub fn new_among(&self, suite: &Suite) -> Suite {
        let is_new = |test: &&Test| match test.is_built_by_rustdoc() {
            true => self.edits.has_other_docs,
            false => {
                test.is_opaque()
                    || !self.passed.contains(&test.name)
                    || parts_of(&test.name).any(|part| self.edits.tests.iter().any(|word| part.contains(word)))
            }
        };
        Suite { tests: suite.tests.iter().filter(is_new).cloned().collect(), left_out: suite.left_out.clone() }
    }
}

/// Notes what the survivors of this report have passed. A failure costs only time in the next run.
pub fn remember(project: &Project, report: &Report, observed: &Observations, retest: Option<&Retest>) {
    let mut runs = read(project);
    let judged = report.mutants.iter().filter(|mutant| mutant.verdict != crate::report::Verdict::Pending);
    judged.for_each(|mutant| runs.iter_mut().for_each(|run| drop(run.survivals.remove(&mutant.id))));
    // A package outside the workspace is read in place, and may change unseen.
    let survivors =
        report.mutants.iter().filter(|_| report.stopped.is_none() && !observed.compiled.has_outside_packages);
    let latest = Passed {
        key: key_of(project),
        files: files_of(project),
        compiled: retest
            .iter()
            .flat_map(|it| &it.compiled)
            .chain(&observed.compiled.files_of_all_units)
            .cloned()
            .collect(),
        tests: retest.iter().flat_map(|it| &it.passed).chain(&observed.listed_tests).cloned().collect(),
        survivals: survivors.filter_map(|mutant| Some((mutant.id.clone(), mutant.survival.clone()?))).collect(),
        sources: report.sources.clone(),
    };
    runs.insert(0, latest);
    runs.retain(|run| !run.survivals.is_empty());
    runs.truncate(MOST_RUNS);
    let _ = write(project, &runs);
}

/// Gives the runs that had the settings of this one, the latest first.
fn read(project: &Project) -> Vec<Passed> {
    let bytes = fs::read(project.work.folder().join(FOLDER).join(RECORD)).unwrap_or_default();
    let (runs, key) = (serde_json::from_slice::<Vec<Passed>>(&bytes).unwrap_or_default(), key_of(project));
    runs.into_iter().filter(|run| run.key == key).collect()
}

fn write(project: &Project, runs: &[Passed]) -> std::io::Result<()> {
    let folder = project.work.folder().join(FOLDER);
    fs::create_dir_all(&folder)?;
    let modules = runs.iter().flat_map(|run| &run.files).filter(|(path, _)| path.extension() == Some("rs"));
    let mut wanted: HashSet<_> = modules.map(|(_, hash)| hash.as_str()).collect();
    for kept in folder.read_dir_utf8()?.flatten() {
        if !wanted.remove(kept.file_name()) {
            fs::remove_file(kept.path())?;
        }
    }
    // A link or a file that is seen in place has no text here, so an edit of it leads to a run of all tests.
    wanted.into_iter().for_each(|hash| drop(fs::hard_link(project.work.snapshot.content(hash), folder.join(hash))));
    fs::write(folder.join(RECORD), serde_json::to_vec(runs)?)
}

fn key_of(Project { provenance, settings, .. }: &Project) -> String {
    let picks_mutants = |name: &str| [FILTERS_SETTING, CHANGE_SETTING, "sample"].contains(&name);
    let chosen = provenance.settings.iter().filter(|(name, _)| !picks_mutants(name)).collect_vec();
    let variables = environment().into_iter().filter(|(name, _)| !NOISE.contains(&&**name)).collect_vec();
    let facts =
        (env!("CARGO_PKG_VERSION"), chosen, settings.toolchain.as_ref().ok(), settings.sandbox.is_off, variables);
    blake3::hash(format!("{facts:?}").as_bytes()).to_string()
}

fn files_of(project: &Project) -> BTreeMap<Utf8PathBuf, String> {
    let snapshot = &project.work.snapshot;
    let described = |(path, Entry { content, .. }): (&std::path::PathBuf, &Entry)| {
        let path = Utf8PathBuf::from(&*path.to_string_lossy());
        let text = match content {
            Content::File { sha256 } => sha256.clone(),
            Content::Folder => return None,
            _ if path.ends_with(".git") => return None,
            _ => format!("changed {:?}", snapshot.root.join(&path).metadata().and_then(|it| it.modified()).ok()),
        };
        Some((path, text))
    };
    snapshot.entries.iter().filter_map(described).collect()
}

/// Gives the names of the modules and the function in the name of a test.
fn parts_of(test: &str) -> impl Iterator<Item = &str> {
    test.split(' ').next().unwrap_or_default().split("::")
}
