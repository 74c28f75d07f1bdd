//! Which of the catalog's mutants a run is about.

mod change;
mod changed_tests;
mod combined;
mod diff;
mod filters;
mod shard;

use std::collections::HashSet;

use index_vec::IndexVec;

pub use change::touched_by;
pub use changed_tests::ChangedTests;
pub use diff::Touched;
pub use filters::{LiftedSkip, idle_patterns, lift_skips, mark_skipped};
pub use shard::Dealt;

use crate::config::SelectOptions;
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
        selected.retain(|&id| narrowing.admits(catalog, &mutants[id]));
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

    /// How many of the ids that were asked for belong to no mutant.
    pub fn unknown_ids(&self, catalog: &Catalog) -> usize {
        let Some(ids) = &self.narrowing.stored_ids else { return 0 };
        ids.len().saturating_sub(catalog.mutants.iter().filter(|mutant| ids.contains(&mutant.stored_id)).count())
    }

    /// An empty selection is fine if a change, a list of ids or a shard has emptied it. Any other is most likely a slip.
    pub fn check_not_empty(&self, catalog: &Catalog, packages: &[String]) -> Result<()> {
        let why = match (catalog.mutants.len(), self.admitted, self.admitted_to_test) {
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
        let is_wanted = |Unparsed { path, .. }: &&Unparsed| {
            filters::cover(options, path)
                && touched.is_none_or(|touched| touched.has(path, 0..=usize::MAX))
                && !path.starts_with("..")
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
    fn admits(&self, catalog: &Catalog, mutant: &Mutant) -> bool {
        let (file, node, edit) = (&catalog.files[mutant.file], &mutant.node, &mutant.edit.range);
        let lines = file.line(node.start.min(edit.start))..=file.line(node.end.max(edit.end));
        self.touched
            .as_ref()
            .is_none_or(|touched| touched.has(&file.path, lines) || self.of_changed_tests.contains(&mutant.stored_id))
            && self.stored_ids.as_ref().is_none_or(|ids| ids.contains(&mutant.stored_id))
    }
}

/// A mutant's place in a seeded draw. It goes by the id, so that an edit elsewhere leaves a sample much as it was.
pub fn lot(seed: u64, stored_id: &str) -> [u8; 32] {
    blake3::hash(format!("{seed} {stored_id}").as_bytes()).into()
}
