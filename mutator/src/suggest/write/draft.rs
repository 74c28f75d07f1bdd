//! A test or a pair that is yet to be confirmed.

use std::collections::HashSet;

use camino::Utf8PathBuf;
use itertools::Itertools;

use crate::ids::{MutantId, ProbeId};

/// Tests of one line each that have one name become one test, of at most this many.
const MOST_MERGED: usize = 5;

#[derive(Clone)]
pub struct Draft {
    /// Of the test, or the claim of the pair.
    pub name: String,
    /// A name to take if another test has that one.
    pub longer_name: String,
    /// With `NAME` for the name, and with each path that may need an import in `«»`.
    pub head: String,
    pub body: Vec<String>,
    /// The traits that must be in scope.
    pub imports: Vec<String>,
    pub place: Place,
    pub claims: Vec<(MutantId, Option<Vec<ProbeId>>)>,
}

#[derive(Clone, PartialEq)]
pub struct Place {
    pub file: Utf8PathBuf,
    /// The test that it is to follow, if it does not go at the end.
    pub beside: Option<std::ops::Range<usize>>,
    /// Cargo's flag for the test binary. `None` for a pair.
    pub target: Option<String>,
    pub edition: u32,
    /// The library, where the file is new or has no other test of it.
    pub library: String,
    /// The manifest that must name the file, if it is new and Cargo would not find it.
    pub manifest: Option<Utf8PathBuf>,
}

/// Joins those that are alike, and gives each a name of its own.
/// `is_taken` says whether the project has one already.
pub fn merged(drafts: Vec<Draft>, is_taken: impl Fn(&str) -> bool) -> Vec<Draft> {
    let mut all = Vec::<Draft>::new();
    for draft in drafts {
        if let Some(same) =
            all.iter_mut().find(|it| (&it.head, &it.body, &it.place) == (&draft.head, &draft.body, &draft.place))
        {
            same.claims.extend(draft.claims);
            continue;
        }
        let is_a_row = |it: &Draft| it.place.beside.is_none() && it.body.iter().all(|line| line.starts_with("assert"));
        let fits = |it: &&mut Draft| {
            it.name == draft.name && it.head == draft.head && it.place == draft.place && it.body.len() < MOST_MERGED
        };
        match all.iter_mut().find(fits).filter(|it| is_a_row(it) && is_a_row(&draft)) {
            Some(same) => {
                same.body = std::mem::take(&mut same.body).into_iter().chain(draft.body).unique().collect();
                same.imports.extend(draft.imports);
                // An earlier assertion runs with a later one's mutant too.
                let visits = same.claims.iter().flat_map(|claim| claim.1.iter().flatten().copied()).collect::<Vec<_>>();
                same.claims.extend(
                    draft.claims.into_iter().map(|(id, own)| (id, own.map(|own| [own, visits.clone()].concat()))),
                );
            }
            None => all.push(draft),
        }
    }
    let mut given = HashSet::new();
    for draft in &mut all {
        let separator = if draft.place.target.is_some() { '_' } else { ' ' };
        let numbered = (2..).map(|number| format!("{}{separator}{number}", draft.name));
        let mut names = [draft.name.clone(), draft.longer_name.clone()].into_iter().chain(numbered);
        let name = names.find(|name| !is_taken(name) && given.insert(name.clone()));
        draft.name = name.unwrap_or_default();
    }
    all.sort_by(|a, b| a.name.cmp(&b.name));
    all
}

#[test]
fn two_drafts_of_the_same_code_become_one_test_with_the_claims_of_both() {
    let (file, library) = ("src/lib.rs".into(), String::new());
    let place = Place { file, beside: Some(0..9), target: None, edition: 2021, library, manifest: None };
    let draft = |(mutant, line): (usize, &str)| Draft {
        name: format!("t{mutant}"),
        longer_name: String::new(),
        head: String::new(),
        body: vec![line.to_owned()],
        imports: Vec::new(),
        place: place.clone(),
        claims: vec![(MutantId::new(mutant), None)],
    };
    let all = merged(["f(1);", "f(2);", "f(1);"].into_iter().enumerate().map(draft).collect(), |_| false);
    assert_eq!(all.iter().map(|it| (&*it.name, it.claims.len())).collect_vec(), [("t0", 2), ("t1", 1)]);
}
