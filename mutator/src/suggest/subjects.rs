//! Builds a runner for each source of inputs: each library's public API, and the tests and controls that come nearest
//! to the survivors.

use std::collections::BTreeMap;
use std::fs;

use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;

use super::api::calls_of;
use super::driver::{Compiler, Runner};
use super::scenario::{Call, Calls};
use super::sources::{Variant, VariedTest};
use crate::build::{BuildDir, Cargo, Doctests, Overlay, Switched, Target, Unit, weave_into};
use crate::error::Result;
use crate::harness::control::Control;
use crate::harness::{Executables, repeatable_in};
use crate::mutate::Catalog;
use crate::os::{Job, Outcome};
use crate::source::Snapshot;

const MOST_CALLS: usize = 2000;
const MOST_TESTS: usize = 24;
const MOST_BINARIES: usize = 4;
const MOST_CONTROLS: usize = 1000;

/// The source of one runner's calls.
pub enum Origin {
    Library(Box<Unit>),
    Test { test: Box<VariedTest>, file: Utf8PathBuf, target: Target, edition: u32 },
    Controls(Vec<Variant>),
}

#[derive(Default)]
pub struct Subjects {
    pub calls: Calls,
    pub runners: Vec<Runner>,
    pub origins: Vec<Origin>,
    /// Maps the name of a function that cannot be called to the argument type that cannot be constructed.
    pub unbuilt: BTreeMap<String, String>,
    /// Libraries whose calls could not be listed or built.
    pub failed: Vec<String>,
}

pub struct Sources<'a> {
    pub catalog: &'a Catalog,
    pub switched: &'a Switched,
    pub directory: &'a BuildDir,
    pub cargo: &'a Cargo<'a>,
    pub compiler: &'a Compiler<'a>,
}

impl Subjects {
    fn add(&mut self, calls: impl IntoIterator<Item = Call>, runner: Runner, origin: Origin) {
        self.calls.extend(calls.into_iter().map(|call| Call { runner: self.runners.len(), ..call }).collect_vec());
        self.runners.push(runner);
        self.origins.push(origin);
    }

    pub fn join(mut self, other: Self) -> Self {
        let start = self.runners.len();
        self.calls.extend(other.calls.into_iter().map(|call| Call { runner: start + call.runner, ..call }));
        self.runners.extend(other.runners);
        self.origins.extend(other.origins);
        self
    }
}

impl Sources<'_> {
    /// Builds a runner for the public API of each library in `packages`. `run` runs a job in the sandbox.
    pub fn libraries(&self, packages: &[&str], run: &(dyn Fn(Job) -> Result<Outcome> + Sync)) -> Result<Subjects> {
        let mut subjects = Subjects::default();
        let is_a_library = |unit: &&Unit| unit.values("--crate-type", "").any(|kind| kind == "lib" || kind == "rlib");
        let libraries =
            self.switched.units.iter().filter(is_a_library).filter(|unit| packages.contains(&unit.package()));
        for library in libraries.unique_by(|unit| unit.package()) {
            let api = self.compiler.documentation(library)?.map(|json| calls_of(&json, library.edition()));
            let (mut calls, unbuilt) = api.map(|api| (api.calls, api.unbuilt)).unwrap_or_default();
            calls.truncate(MOST_CALLS);
            subjects.unbuilt.extend(unbuilt);
            match self.compiler.of_calls(library, &mut calls, run)?.filter(|_| !calls.is_empty()) {
                Some(program) => {
                    // The program runs in an empty folder, so that a generated relative path names no file.
                    let folder = self.compiler.folder.join("empty");
                    crate::build::empty_folder(&folder)?;
                    // No test is run with this argument, so a result that depends on the command line is not confirmed.
                    let job = Job::new(program.as_str()).args(["search"]).env("RUST_BACKTRACE", 0);
                    let job = Job { folder: Some(folder), ..job };
                    subjects.add(calls, Runner::Calls(job), Origin::Library(library.clone().into()));
                }
                None => subjects.failed.push(library.package().to_owned()),
            }
        }
        Ok(subjects)
    }

    /// Builds a runner for each test in `near` that can be varied. `near` holds test names as reports print them,
    /// starting with the test that comes near the most survivors.
    pub fn tests<'n>(&self, near: &[&'n str]) -> Result<Subjects> {
        let (mut subjects, built, snapshot) = (Subjects::default(), &self.switched.built, self.directory.snapshot());
        let find = |name: &&'n str| {
            let (path, target) = name.strip_suffix(')')?.rsplit_once(" (")?;
            let (program, target) = built.executables.iter().find(|it| it.1.to_string() == target)?;
            let unit = self.switched.units.iter().find(|unit| unit.outputs().any(|output| output == *program))?;
            let (module, function) = path.rsplit_once("::").unwrap_or(("", path));
            let files = unit.files.iter().filter(|file| file.extension() == Some("rs"));
            let files = files.sorted_by_key(|file| {
                !module.split("::").any(|part| file.with_extension("").iter().any(|it| it == part))
            });
            let found = files
                .into_iter()
                .find_map(|file| Some((file, VariedTest::find(&text_of(snapshot, file)?, function)?)))?;
            Some(((target, program), (unit, found.0, found.1), *name))
        };
        let found =
            near.iter().filter_map(find).unique_by(|it| (it.1.1, it.1.2.name.clone())).take(MOST_TESTS).collect_vec();
        let binaries = found.iter().map(|it| it.0).unique().take(MOST_BINARIES).collect_vec();
        let woven =
            self.catalog.files.iter().zip(weave_into(self.catalog, &self.switched.plan, &self.compiler.folder)?);
        let woven: Overlay =
            woven.filter(|it| it.0.text != it.1.text).map(|it| (it.0.path.clone(), it.1.text)).collect();
        for binary @ (target, old_program) in binaries {
            let own = found.iter().filter(|it| it.0 == binary);
            let (unit, mut tests) =
                (own.clone().map(|it| it.1.0).next(), own.map(|it| (it.1.1.clone(), it.1.2.clone())).collect_vec());
            let Some(unit) = unit else { continue };
            let mut places = Vec::new();
            let program = self.compiler.of_tests(unit, |refusals| {
                if refusals.is_some_and(|refusals| !without_refused(&mut tests, &places, refusals)) || tests.is_empty()
                {
                    return None;
                }
                let mut texts = woven.clone();
                places = with_copies(&mut texts, &tests, snapshot)?;
                Some(texts)
            })?;
            for ((number, (file, test)), program) in tests.into_iter().enumerate().cartesian_product(&program) {
                let mut job = built.tests[target].clone().args([
                    format!("__search_{number}_"),
                    "--nocapture".into(),
                    "--test-threads=1".into(),
                ]);
                job.args
                    .iter_mut()
                    .chain([&mut job.program])
                    .filter(|it| *it == old_program)
                    .for_each(|it| *it = program.to_string());
                let runner = Runner::Test {
                    job: repeatable_in(job.env("RUST_BACKTRACE", 0), self.directory.root()),
                    is_async: test.is_async,
                };
                let name = found.iter().find(|it| it.0 == binary && it.1.2.name == test.name).map_or("", |it| it.2);
                subjects.add(
                    [Call { name: name.to_owned(), ..test.call() }],
                    runner,
                    Origin::Test { test: test.into(), file, target: target.clone(), edition: unit.edition() },
                );
            }
        }
        Ok(subjects)
    }

    pub fn controls(&self, controls: &[Control], near: &[&str]) -> Subjects {
        let executables = Executables {
            cargo: self.cargo,
            directory: self.directory,
            built: &self.switched.built,
            doctests: &Doctests::default(),
        };
        let rank =
            |at: &usize| near.iter().position(|name| *name == controls[*at].name()).unwrap_or(near.len() + at % 16);
        let variant = |at: usize| {
            let variant =
                Variant::of(&controls[at], controls.get(at ^ 1)?, |fixture| fs::read_to_string(fixture).ok())?;
            Some((variant.clone(), variant.control.test().job(&executables)?))
        };
        let variants =
            (0..controls.len()).sorted_by_cached_key(rank).filter_map(variant).take(MOST_CONTROLS).collect_vec();
        let (mut subjects, own) = (Subjects::default(), variants.iter().map(|it| it.0.clone()).collect_vec());
        if !own.is_empty() {
            let calls = own.iter().enumerate().map(|(number, it)| Call { number, ..it.call() }).collect_vec();
            subjects.add(calls, Runner::Controls(variants), Origin::Controls(own));
        }
        subjects
    }
}

/// Returns the text of a file in the snapshot, without its byte order mark.
pub fn text_of(snapshot: &Snapshot, file: &Utf8Path) -> Option<String> {
    let text = fs::read_to_string(snapshot.stored(file.as_std_path()).ok()?).ok()?;
    Some(text.strip_prefix('\u{feff}').unwrap_or(&text).to_owned())
}

/// The byte range of a test's copy in its file, and the number and byte range of each hole in that copy.
type Placed = (std::ops::Range<usize>, Vec<(usize, std::ops::Range<usize>)>);

/// Inserts the copy of each test after that test, and returns where each copy is.
fn with_copies(texts: &mut Overlay, tests: &[(Utf8PathBuf, VariedTest)], snapshot: &Snapshot) -> Option<Vec<Placed>> {
    let mut places = vec![Placed::default(); tests.len()];
    // Tests are handled in source order, so that a later insertion never moves a recorded range.
    for (number, (file, test)) in tests.iter().enumerate().sorted_by_key(|it| it.1.1.range.start) {
        let source = text_of(snapshot, file)?;
        let (text, (copy, holes)) =
            (texts.entry(file.clone()).or_insert_with(|| source.clone()), test.woven(&source, number));
        let Some(start) = text.find(&source[test.range.clone()]).map(|start| start + test.range.len()) else {
            continue;
        };
        text.insert_str(start, &copy);
        places[number] = (
            start..start + copy.len(),
            holes.into_iter().map(|(at, it)| (at, start + it.start..start + it.end)).collect(),
        );
    }
    Some(places)
}

/// Removes each hole that a compiler error points at. A test with errors but none at a hole is removed entirely.
/// Returns whether any test had an error.
fn without_refused(
    tests: &mut Vec<(Utf8PathBuf, VariedTest)>,
    places: &[Placed],
    refusals: &[(Utf8PathBuf, std::ops::Range<usize>)],
) -> bool {
    let (mut places, mut has_changed) = (places.iter(), false);
    tests.retain_mut(|(file, test)| {
        let Some((whole, holes)) = places.next() else { return false };
        let errors = refusals.iter().filter(|it| it.0 == *file && whole.contains(&it.1.start)).collect_vec();
        let hit =
            holes.iter().filter(|(_, hole)| errors.iter().any(|it| it.1.start < hole.end && hole.start < it.1.end));
        let hit = hit.map(|hole| hole.0).sorted().dedup().collect_vec();
        hit.iter().rev().for_each(|&at| drop(test.holes.remove(at)));
        has_changed |= !errors.is_empty();
        errors.is_empty() || !hit.is_empty()
    });
    has_changed
}
