//! Which of the catalog's mutants a run is about.

mod change;
mod changed_tests;
mod combined;
mod diff;
mod filters;
mod fitting;
mod relevance;
mod shard;
mod since;
mod test_edits;

use std::collections::{BTreeSet, HashSet};

use camino::Utf8PathBuf;
use index_vec::IndexVec;

pub use change::touched_by;
pub use changed_tests::ChangedTests;
pub use diff::Touched;
pub use filters::{LiftedSkip, idle_patterns, lift_skips, mark_skipped};
pub use relevance::is_irrelevant;
pub use shard::Dealt;
pub use test_edits::{TestEdits, test_edits};

use crate::config::{ChosenBy, SelectOptions};
use crate::error::{Error, Exit, Result};
use crate::ids::MutantId;
use crate::mutate::{Catalog, Mutant, Operator};
use crate::source::{OtherFiles, Unparsed};

/// The limits that come from outside the settings. `None` is no limit.
#[derive(Default)]
pub struct Narrowing {
    pub touched: Option<Touched>,
    /// The ids of the mutants that count as touched, since their killers are.
    pub of_changed_tests: HashSet<String>,
    pub stored_ids: Option<HashSet<String>>,
    /// The touched files that look like modules with functions, and to which no `mod` was found.
    pub hidden_modules: BTreeSet<Utf8PathBuf>,
}

/// Why a mutant is not selected.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Omission {
    Untouched,
    NotNamed,
    Filtered,
    NotDrawn,
    InAnotherShard,
}

pub struct Selection {
    pub is_selected: IndexVec<MutantId, bool>,
    pub shard: Option<Dealt>,
    pub narrowing: Narrowing,
    /// How many mutants the filters leave, and how many of those are not skipped.
    admitted: usize,
    admitted_to_test: usize,
}

impl Selection {
    pub fn new(catalog: &Catalog, options: &SelectOptions, narrowing: Narrowing) -> Self {
        let mutants = &catalog.mutants;
        let mut selected: Vec<_> =
            mutants.indices().filter(|&id| filters::admit(options, catalog, &mutants[id])).collect();
        let admitted = selected.len();
        let admitted_to_test = selected.iter().filter(|&&id| mutants[id].skipped.is_none()).count();
        selected.retain(|&id| narrowing.omission(catalog, &mutants[id]).is_none());
        if let Some(size) = options.scope.sample {
            selected.sort_by_cached_key(|&id| {
                (mutants[id].skipped.is_some(), lot(options.scope.seed, &mutants[id].stored_id))
            });
            selected.truncate(size);
            selected.sort_unstable();
        }
        let shard = options.scope.shard.map(|shard| Dealt::new(shard, catalog, selected.clone()));
        let mut is_selected: IndexVec<_, _> =
            mutants.iter().map(|mutant| mutant.operator == Operator::Planted).collect();
        shard.as_ref().map_or(selected, Dealt::own).into_iter().for_each(|id| is_selected[id] = true);
        Self { is_selected, shard, narrowing, admitted, admitted_to_test }
    }

    /// This one, whatever the filters say.
    pub fn only(catalog: &Catalog, mutant: MutantId) -> Self {
        let is_selected = catalog.mutants.indices().map(|other| other == mutant).collect();
        Self { is_selected, shard: None, narrowing: Narrowing::default(), admitted: 1, admitted_to_test: 1 }
    }

    pub fn selected(&self) -> impl Iterator<Item = MutantId> {
        self.is_selected.indices().filter(|&mutant| self.is_selected[mutant])
    }

    /// Those that are not skipped either.
    pub fn to_test(&self, catalog: &Catalog) -> impl Iterator<Item = MutantId> {
        self.selected().filter(|&mutant| catalog.mutants[mutant].skipped.is_none())
    }

    /// For a mutant that is not selected.
    pub fn omission(&self, catalog: &Catalog, options: &SelectOptions, id: MutantId) -> Omission {
        self.narrowing.omission(catalog, &catalog.mutants[id]).unwrap_or_else(|| match &self.shard {
            _ if !filters::admit(options, catalog, &catalog.mutants[id]) => Omission::Filtered,
            Some(dealt) if dealt.all.binary_search(&id).is_ok() => Omission::InAnotherShard,
            _ => Omission::NotDrawn,
        })
    }

    /// An empty selection is fine if a change, a list of ids or a shard has emptied it. Any other is most likely a slip.
    pub fn check_not_empty(&self, catalog: &Catalog, packages: &[String], chosen_by: ChosenBy) -> Result<()> {
        let why = match (catalog.mutants.len(), self.admitted, self.admitted_to_test) {
            // The packages were chosen by the change, and the account says what became of each file.
            _ if self.narrowing.touched.is_some() && chosen_by == ChosenBy::Selection => return Ok(()),
            (0, ..) => format!("there is nothing to mutate in {}", packages.join(", ")),
            (all, 0, _) => format!("the filters leave none of the {all}"),
            (_, admitted, 0) => format!("all {admitted} are skipped"),
            _ => return Ok(()),
        };
        Err(Error::new(Exit::NothingJudged, format!("no mutants: {why}")))
    }

    /// A report that lacks a file must not pass for the whole.
    pub fn check_parsed(
        &self,
        files: &OtherFiles,
        options: &SelectOptions,
        is_built: impl Fn(&Unparsed) -> bool,
    ) -> Result<()> {
        let touched = self.narrowing.touched.as_ref();
        let is_wanted = |file: &&Unparsed| {
            options.covers(&file.path)
                && touched.is_none_or(|touched| touched.has(&file.path, 0..=usize::MAX))
                && !file.lies_outside()
        };
        match files.unparsed.iter().filter(is_wanted).find(|file| is_built(file)) {
            None => Ok(()),
            Some(Unparsed { path, why }) => Err(Error::bad_input(format!(
                "cannot mutate {path}: {why}\nTo judge the rest without it, add `--exclude {path}`."
            ))),
        }
    }
}

impl Narrowing {
    /// Gives `None` for a mutant that is asked for.
    pub fn omission(&self, catalog: &Catalog, mutant: &Mutant) -> Option<Omission> {
        let (node, edit) = (&mutant.node, &mutant.edit.range);
        let is_touched = |touched: &Touched| {
            touched.overlaps(&catalog.files[mutant.file], &(node.start.min(edit.start)..node.end.max(edit.end)))
                || self.of_changed_tests.contains(&mutant.stored_id)
        };
        match (&self.touched, &self.stored_ids) {
            (Some(touched), _) if !is_touched(touched) => Some(Omission::Untouched),
            (_, Some(ids)) if !ids.contains(&mutant.stored_id) => Some(Omission::NotNamed),
            _ => None,
        }
    }
}

/// A mutant's place in a seeded draw. It goes by the id, so that an edit elsewhere leaves a sample much as it was.
pub fn lot(seed: u64, stored_id: &str) -> [u8; 32] {
    blake3::hash(format!("{seed} {stored_id}").as_bytes()).into()
}
