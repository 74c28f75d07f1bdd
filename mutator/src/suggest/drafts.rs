//! Turns each chosen input into a draft, and decides which file the draft goes in.

use std::sync::LazyLock;

use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;
use regex::Regex;

use super::search::Choice;
use super::subjects::{Origin, Subjects, text_of};
use super::trial::PANIC;
use super::write::{Draft, Place, Variation, name_of, name_of_a_variation, pair, snake_case, statements, variation};
use crate::build::{Switched, Unit};
use crate::ids::MutantId;
use crate::mutate::Catalog;
use crate::source::Snapshot;
use crate::workspace::Workspace;

/// An integration test file with one of these names is meant for tests of any kind.
const GENERAL_FILES: [&str; 4] = ["tests", "test", "lib", NEW_FILE];
const NEW_FILE: &str = "public_api";

static RANGE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(\d+)(?:_usize)?\.\.=?(\d+)").unwrap());

pub struct Drafter<'a> {
    pub catalog: &'a Catalog,
    pub switched: &'a Switched,
    pub workspace: &'a Workspace,
    pub snapshot: &'a Snapshot,
    pub subjects: &'a Subjects,
    /// The folder of the controls, relative to the workspace root.
    pub controls: Option<&'a Utf8Path>,
    /// Describes in a few words a case in which the mutant differs from the original.
    pub case_of: &'a dyn Fn(MutantId) -> String,
}

impl Drafter<'_> {
    /// Returns `None` if the input cannot be written as a test or a pair.
    pub fn draft(&self, Choice { kill, seen, claims }: Choice) -> Option<Draft> {
        let (calls, last) = (&self.subjects.calls, kill.seen.last()?);
        let functions = claims
            .iter()
            .map(|it| &*self.catalog.bodies[self.catalog.body_of(&self.catalog.mutants[it.0])].name)
            .collect_vec();
        let call = &calls[kill.scenario.0.last()?.call];
        let draft = |names: Vec<String>, head: String, body, place| {
            let imports = kill.scenario.0.iter().flat_map(|step| calls[step.call].imports.clone()).collect();
            let (name, longer_names) = (names.first()?.clone(), names[1..].to_vec());
            Some(Draft {
                general_name: name.clone(),
                name,
                longer_names,
                head,
                body,
                imports,
                place,
                claims: claims.clone(),
            })
        };
        let plain = |file: Utf8PathBuf| Place {
            file,
            beside: None,
            target: None,
            edition: 0,
            library: String::new(),
            manifest: None,
        };
        match &self.subjects.origins[call.runner] {
            Origin::Library(library) => {
                let (general_name, names) =
                    name_of(&kill.scenario, last, calls, &functions, &(self.case_of)(claims.first()?.0));
                let body = statements(&kill.scenario, (&seen, last), calls);
                let panics = if last.starts_with(PANIC) { expecting(last, self.catalog) } else { String::new() };
                let allowed = allowing(&body.concat());
                let place = self.place_for(library, &names[0])?;
                Some(Draft {
                    general_name,
                    ..draft(names, format!("#[test]\n{panics}{allowed}fn NAME()"), body, place)?
                })
            }
            Origin::Test { test, file, target, edition } => {
                let Variation { head, body, changed } = variation(test, &text_of(self.snapshot, file)?, &kill);
                // A collection may reserve more than it was asked for.
                body.last().filter(|line| !line.contains(".capacity()"))?;
                let is_a_function = |name: &str| self.catalog.bodies.iter().any(|it| it.is_function && it.name == name);
                let names = name_of_a_variation(&test.name, (&body, &changed), &functions, &is_a_function);
                let flag = if target.kind == "lib" {
                    "--lib".to_owned()
                } else {
                    format!("--{}={}", target.kind, target.name)
                };
                let place = Place {
                    beside: Some(test.range.clone()),
                    target: Some(flag),
                    edition: *edition,
                    ..plain(file.clone())
                };
                draft(names, head, body, place)
            }
            Origin::Controls(variants) => {
                let (claim, body) = pair(&variants[call.number], variants, &kill, &seen)?;
                let stem = variants[call.number].control.file();
                draft(vec![claim], String::new(), body, plain(self.controls?.join(format!("{stem}.toml"))))
            }
        }
    }

    /// Picks the integration test file that is named after the test's subject, or else a general file, or else a new
    /// one.
    fn place_for(&self, library: &Unit, name: &str) -> Option<Place> {
        let package = self.workspace.packages.iter().find(|package| package.name == library.package())?;
        let is_built = |name: &str| {
            self.switched
                .built
                .tests
                .keys()
                .any(|it| it.package == package.name && it.kind == "test" && it.name == name)
        };
        let is_plain =
            |text: String| text.contains("#[test]") && !text.contains("#![cfg") && !text.contains("#![no_std]");
        let files = package
            .targets_of_kind("test")
            .filter(|it| is_built(&it.name) && text_of(self.snapshot, &it.path).is_some_and(is_plain));
        let topic = |file: &str| snake_case(file).trim_start_matches("test_").to_owned() + "_";
        let fitting = files.filter(|it| name.starts_with(&topic(&it.name)) || GENERAL_FILES.contains(&&*it.name));
        let existing = fitting
            .max_by_key(|it| (!GENERAL_FILES.contains(&&*it.name), it.name.len()))
            .map(|it| (it.name.clone(), it.path.clone()));
        let new = (1..).map(|number| if number == 1 { NEW_FILE.to_owned() } else { format!("{NEW_FILE}_{number}") });
        let mut new = new.map(|name| (name.clone(), package.folder.join(format!("tests/{name}.rs"))));
        let (name, file) = existing.or_else(|| new.find(|it| text_of(self.snapshot, &it.1).is_none()))?;
        let manifest = package.folder.join("Cargo.toml");
        let table: toml::Table = text_of(self.snapshot, &manifest)?.parse().ok()?;
        // In edition 2015, Cargo stops discovering tests by default once the manifest lists one.
        let finds_tests = table.get("package").and_then(|it| it.get("autotests")?.as_bool());
        let finds_tests = finds_tests.unwrap_or(library.edition() > 2015 || !table.contains_key("test"));
        Some(Place {
            file: file.strip_prefix(".").unwrap_or(&file).to_owned(),
            beside: None,
            target: Some(format!("--test={name}")),
            edition: library.edition(),
            library: library.crate_name().to_owned(),
            manifest: Some(manifest.strip_prefix(".").unwrap_or(&manifest).to_owned()).filter(|_| !finds_tests),
        })
    }
}

/// Returns the `#[should_panic]` attribute, with the start of the panic's message if that is distinctive. A message
/// of the standard library or of a dependency may change, so the message must stand in the project's source.
fn expecting(seen: &str, catalog: &Catalog) -> String {
    let message = seen.splitn(4, ' ').nth(3).unwrap_or_default();
    match message.split(|mark: char| mark.is_ascii_digit() || !mark.is_ascii()).next().unwrap_or_default().trim() {
        start
            if start.len() < 8
                || !catalog.files.iter().any(|file| file.text.contains(&format!("\"{}", &start[..8]))) =>
        {
            "#[should_panic]\n".to_owned()
        }
        start => format!("#[should_panic(expected = {:?})]\n", &start[..start.len().min(60)]),
    }
}

/// Returns `#[allow]` attributes for odd inputs that are the point of the test, but that Clippy takes for mistakes.
fn allowing(code: &str) -> String {
    let is_reversed = RANGE.captures_iter(code).any(|it| it[1].parse::<u64>().ok() > it[2].parse().ok());
    let lints = [(code.contains(".nth(0)"), "iter_nth_zero"), (is_reversed, "reversed_empty_ranges")];
    lints.iter().filter(|it| it.0).map(|it| format!("#[allow(clippy::{})]\n", it.1)).join("")
}

#[test]
fn only_a_reversed_range_is_allowed_for() {
    assert_eq!(allowing("f(4_usize..=3_usize)"), "#[allow(clippy::reversed_empty_ranges)]\n");
    assert_eq!(allowing("f(9_usize..10_usize, 3..=3, 2..)"), "");
}
