//! A draft is a suggested test or pair of controls that has not been confirmed yet.

use std::collections::HashSet;
use std::hash::Hash;

use camino::Utf8PathBuf;
use itertools::Itertools;

use super::tables::{as_a_loop, without_literals};
use crate::ids::{MutantId, ProbeId};

/// This many drafts that differ only in their literals become one test, although each has a name of its own.
const FEWEST_OF_A_FAMILY: usize = 3;

#[derive(Clone)]
pub struct Draft {
    /// The name of the test, or the claim of the pair.
    pub name: String,
    /// Alternatives for when another test already has `name`, the best first.
    pub longer_names: Vec<String>,
    /// The name without any word on the input, which fits a test that holds several such drafts.
    pub general_name: String,
    /// The test's attributes and signature, with `NAME` in place of the name. Here and in `body`, each path that may
    /// need an import is enclosed in `«»`.
    pub head: String,
    pub body: Vec<String>,
    /// The traits that must be in scope.
    pub imports: Vec<String>,
    pub place: Place,
    pub claims: Vec<(MutantId, Option<Vec<ProbeId>>)>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Place {
    pub file: Utf8PathBuf,
    /// The byte range of the test that the draft follows, or `None` if the draft goes at the end of the file.
    pub beside: Option<std::ops::Range<usize>>,
    /// Cargo's flag that selects the test binary, or `None` for a pair.
    pub target: Option<String>,
    pub edition: u32,
    /// The crate name of the library, for the `extern crate` that a new file needs in edition 2015.
    pub library: String,
    /// The manifest that must list the file, if the file is new and Cargo would not discover it.
    pub manifest: Option<Utf8PathBuf>,
}

impl Draft {
    /// Returns whether other assertions can follow this draft's in one test. That is so for a new test of a library,
    /// unless it ends in a panic.
    fn can_be_joined(&self) -> bool {
        self.place.target.is_some() && self.place.beside.is_none() && !self.head.contains("should_panic")
    }
}

/// Joins the drafts that have the same head, place and key.
fn joined_by<K: Eq + Hash>(drafts: Vec<Draft>, key: impl Fn(&Draft) -> K) -> Vec<Draft> {
    let groups =
        drafts.into_iter().enumerate().into_group_map_by(|(_, it)| (it.head.clone(), it.place.clone(), key(it)));
    let groups = groups.into_values().sorted_by_key(|group| group[0].0);
    groups.map(|group| joined(group.into_iter().map(|it| it.1).collect())).collect()
}

/// Returns one draft that does what all of these do.
fn joined(group: Vec<Draft>) -> Draft {
    let (first, bodies) = (&group[0], group.iter().map(|it| &it.body[..]).sorted().dedup().collect_vec());
    let mut claims = group.iter().flat_map(|it| it.claims.clone()).collect_vec();
    if bodies.len() > 1 {
        // Each assertion now runs with the mutants of the others too, so every claim gets the probes of all.
        let visits = claims.iter().flat_map(|claim| claim.1.iter().flatten().copied()).unique().collect_vec();
        claims.iter_mut().filter_map(|claim| claim.1.as_mut()).for_each(|own| own.clone_from(&visits));
    }
    let shapes = bodies.into_iter().into_group_map_by(|body| without_literals(body)).into_values().sorted();
    let is_shared = |name: &&String| group.iter().all(|it| it.longer_names.contains(name));
    Draft {
        longer_names: first.longer_names.iter().filter(is_shared).cloned().collect(),
        body: shapes
            .flat_map(|alike| as_a_loop(&alike, first.place.edition).unwrap_or_else(|| alike.concat()))
            .collect(),
        imports: group.iter().flat_map(|it| it.imports.clone()).unique().collect(),
        claims,
        ..first.clone()
    }
}

/// Merges similar drafts, and gives each remaining draft a unique name. `is_taken` returns whether the project already
/// uses a name.
pub fn merged(drafts: Vec<Draft>, is_taken: impl Fn(&str) -> bool) -> Vec<Draft> {
    let mut drafts = joined_by(drafts, |it| it.body.clone());
    let family = |it: &Draft| (it.general_name.clone(), without_literals(&it.body));
    let joinable = drafts.iter().filter(|it| it.can_be_joined());
    let names = joinable.map(|it| (family(it), it.name.clone())).into_group_map();
    let needs_one_name = |names: &Vec<String>| names.len() >= FEWEST_OF_A_FAMILY && !names.iter().all_equal();
    for draft in drafts.iter_mut().filter(|it| names.get(&family(it)).is_some_and(needs_one_name)) {
        let own = std::mem::replace(&mut draft.name, draft.general_name.clone());
        draft.longer_names.insert(0, own);
    }
    let mut all = joined_by(drafts, |it| (it.name.clone(), (!it.can_be_joined()).then(|| it.body.clone())));
    let mut given = HashSet::new();
    for draft in &mut all {
        let separator = if draft.place.target.is_some() { '_' } else { ' ' };
        let numbered = (2..).map(|number| format!("{}{separator}{number}", draft.name));
        let names = [&draft.name].into_iter().chain(&draft.longer_names).cloned();
        let name = names.chain(numbered).find(|name| !is_taken(name) && given.insert(name.clone()));
        draft.name = name.unwrap_or_default();
    }
    all.sort_by(|a, b| a.name.cmp(&b.name));
    all
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Merges drafts that are given as their names and their one line. Returns each test's name and number of claims.
    fn tests_of(drafts: &[(&[&str], &str)]) -> Vec<String> {
        let (file, library) = ("tests/it.rs".into(), String::new());
        let place = Place { file, beside: None, target: Some(String::new()), edition: 2021, library, manifest: None };
        let draft = |(mutant, (names, line)): (usize, &(&[&str], &str))| Draft {
            name: names[0].to_owned(),
            longer_names: names[1..].iter().map(ToString::to_string).collect(),
            general_name: "general".to_owned(),
            head: String::new(),
            body: vec![line.to_string()],
            imports: Vec::new(),
            place: place.clone(),
            claims: vec![(MutantId::new(mutant), None)],
        };
        let all = merged(drafts.iter().enumerate().map(draft).collect(), |name| name == "taken");
        all.iter().map(|it| format!("{} {}", it.name, it.claims.len())).collect()
    }

    #[test]
    fn drafts_of_the_same_code_or_of_one_name_become_one_test() {
        assert_eq!(tests_of(&[(&["a"], "f(1);"), (&["b"], "f(2);"), (&["c"], "f(1);")]), ["a 2", "b 1"]);
        assert_eq!(tests_of(&[(&["a"], "f();"), (&["a"], "assert!(g);"), (&["a"], "assert!(h);")]), ["a 3"]);
    }

    #[test]
    fn three_drafts_that_differ_only_in_a_literal_become_one_test() {
        let drafts: [(&[&str], _); 4] = [(&["a"], "f(1);"), (&["b"], "f(2);"), (&["c"], "g(3);"), (&["d"], "f(4);")];
        assert_eq!(tests_of(&drafts), ["c 1", "general 3"]);
        assert_eq!(tests_of(&drafts[..3]), ["a 1", "b 1", "c 1"]);
    }

    #[test]
    fn a_name_that_is_taken_gives_way() {
        assert_eq!(tests_of(&[(&["taken", "free"], "f();"), (&["len", "set_len"], "g();")]), ["free 1", "len 1"]);
    }
}
