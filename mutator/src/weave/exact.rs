//! Decides which mutants get their real text in which build: beside their switch, or in an exact build.

use std::collections::{BTreeSet, HashMap};

use super::plan::{Depth, Plan};
use super::routes::{Detour, Route, Routes};
use crate::ids::{BodyId, MutantId};
use crate::mutate::{Catalog, Operator, Viability};

/// The most bytes of copies that one function of the survey build gets for mutants that are switched inline.
pub(super) const SPARE_COPY_BYTES: usize = 40_000;
/// A second build costs about as much as compiling all functions again, plus this many bytes of source.
const COST_OF_A_BUILD: usize = 20_000;
/// The compiler's time and memory grow faster than the size of a function, so further copies wait for another build.
const MOST_BYTES_IN_A_FUNCTION: usize = 200_000;
const MOST_BYTES_IN_A_BUILD: usize = 8_000_000;

/// Which mutants get a copy in the survey build. Those need no exact build.
#[derive(Clone, Copy, PartialEq)]
pub enum SpareCopies {
    /// Only the mutants that a lint might reject get a copy, since a switch would hide the cause from the lint.
    ForLints,
    /// All mutants get a copy if that costs less than an exact build.
    AllIfCheap,
    All,
}

impl Plan {
    /// Adds a copy of their function for some of the mutants that are switched inline.
    pub fn add_spare_copies(&mut self, catalog: &Catalog, spare: SpareCopies) {
        let can_have_one = |&id: &MutantId| self.routes[id] == Route::Inline && self.can_be_exact(catalog, id);
        let inline: Vec<_> = catalog.mutants.indices().filter(can_have_one).collect();
        let source: usize = catalog.bodies.iter().map(|body| body.range.len()).sum();
        let copies: usize = inline.iter().map(|&id| size_of_copy(catalog, id)).sum();
        let is_for_all =
            spare == SpareCopies::All || spare == SpareCopies::AllIfCheap && copies <= source + COST_OF_A_BUILD;
        let wanted =
            inline.into_iter().filter(|&id| is_for_all || catalog.mutants[id].viability == Viability::Doubtful);
        self.spare_copies = that_fit(catalog, wanted, SPARE_COPY_BYTES);
    }

    /// Returns whether this build holds the real text of the mutant, so that passing tests here need no confirmation in
    /// another build.
    pub fn has_real_text(&self, catalog: &Catalog, mutant: MutantId) -> bool {
        match self.routes[mutant] {
            Route::Inline => self.spare_copies.contains(&mutant) && self.can_be_exact(catalog, mutant),
            ref route => route.is_switched(),
        }
    }

    /// Returns whether a copy of the mutant's function can be compiled beside the original.
    pub fn can_be_exact(&self, catalog: &Catalog, mutant: MutantId) -> bool {
        self.can_copy(catalog.body_of(&catalog.mutants[mutant]))
    }

    /// Plans an exact build for as many of these mutants as fit in one build, which is at least one. That build has a
    /// copy or a twin for each mutant, and counts steps but has no probes.
    pub fn exact(&self, catalog: &Catalog, mutants: &[MutantId]) -> Self {
        let mut plan = Self {
            routes: Routes::new(catalog.mutants.len()),
            depths: self.depths.iter().map(|depth| Depth::Counted.min(*depth)).collect(),
            spare_copies: BTreeSet::new(),
            twins: Default::default(),
            refused_twins: catalog.bodies.indices().collect(),
            ..self.clone()
        };
        for id in that_fit(catalog, mutants.iter().copied(), MOST_BYTES_IN_A_FUNCTION) {
            let body = catalog.body_of(&catalog.mutants[id]);
            if self.routes[id] == Route::Twinned {
                plan.routes.change(id, Route::Twinned, self.routes.detour(id));
                plan.refused_twins.remove(&body);
            } else {
                plan.routes.change(id, Route::Copied, self.routes.detour(id).or(Some(Detour::SwitchIsInexact)));
                plan.depths[body] = Depth::Counted;
            }
        }
        plan.choose_twins(catalog);
        plan
    }
}

/// Returns the mutants whose copies fit within the size limits of their function and of the whole build.
fn that_fit(catalog: &Catalog, mutants: impl Iterator<Item = MutantId>, in_a_function: usize) -> BTreeSet<MutantId> {
    let (mut in_each, mut in_all) = (HashMap::<BodyId, usize>::new(), 0);
    let fits = |&id: &MutantId| {
        let in_this = in_each.entry(catalog.body_of(&catalog.mutants[id])).or_default();
        let fits = *in_this < in_a_function && in_all < MOST_BYTES_IN_A_BUILD;
        let size = if fits { size_of_copy(catalog, id) } else { 0 };
        (*in_this, in_all) = (*in_this + size, in_all + size);
        fits
    };
    mutants.filter(fits).collect()
}

fn size_of_copy(catalog: &Catalog, id: MutantId) -> usize {
    let mutant = &catalog.mutants[id];
    match mutant.operator {
        Operator::Body => mutant.edit.replacement.len(),
        _ => catalog.bodies[catalog.body_of(mutant)].inside.len(),
    }
}
