//! Finds the mutants that can be shown to survive only in a plain build of their own.

use crate::baseline::{Baseline, Quirk};
use crate::error::Result;
use crate::ids::{ItemId, MutantId};
use crate::mutate::{Catalog, ItemKind};
use crate::results::{Build, Event, Results};
use crate::weave::{Detour, Plan, Route};

pub struct PlainTests<'a> {
    catalog: &'a Catalog,
    plan: &'a Plan,
    /// Some test that runs code cannot run in the survey build, so every mutant needs a plain build to survive.
    concern_every_mutant: bool,
    /// Some compile-only doctest may pass with both versions woven in, and yet fail with the mutant alone.
    has_unsettled_doctests: bool,
}

impl<'a> PlainTests<'a> {
    pub fn new(catalog: &'a Catalog, plan: &'a Plan, baseline: &Baseline) -> Self {
        let mut compile_only = baseline.tests.iter().filter(|measured| !measured.test.runs_code());
        let has_unsettled_doctests =
            compile_only.any(|it| it.test.must_not_compile() || it.quirk == Some(Quirk::FailsInWovenCode));
        Self { catalog, plan, concern_every_mutant: baseline.needs_plain_builds(), has_unsettled_doctests }
    }

    pub fn reserve_own_builds(&self, results: &Results) -> Result<()> {
        for mutant in results.matching(|state| state.awaits(Build::Survey) || state.awaits(Build::Exact)) {
            if self.concern_every_mutant || self.has_unsettled_doctests && self.may_change_what_compiles(mutant) {
                results.apply(mutant, Event::CannotBeClearedSooner(Detour::TestNeedsAPlainBuild))?;
            } else if self.plan.misses_doctests(self.catalog, mutant) {
                results.apply(mutant, Event::CannotBeClearedSooner(Detour::UsedWhereNoSwitchReaches))?;
            } else if self.plan.routes[mutant] != Route::Twinned && !self.plan.can_be_exact(self.catalog, mutant) {
                results.apply(mutant, Event::CannotBeClearedSooner(Detour::CannotBeCopied))?;
            }
        }
        Ok(())
    }

    /// Returns whether the mutant could change which code compiles against its crate. A mutant in the body of an
    /// ordinary function cannot, because that body is not part of the crate's interface.
    pub(super) fn may_change_what_compiles(&self, mutant: MutantId) -> bool {
        if self.plan.expands_alike(self.catalog, mutant) {
            return false;
        }
        let id = self.catalog.body_of(&self.catalog.mutants[mutant]);
        let body = &self.catalog.bodies[id];
        let is_seen_outside = |item: &ItemId| {
            let kind = &self.catalog.outline.items[*item].kind;
            matches!(kind, ItemKind::Function { is_const: true, .. } | ItemKind::Function { is_async: true, .. })
        };
        self.catalog.has_generic_constants
            || self.plan.misses_doctests(self.catalog, mutant)
            || match self.plan.routes[mutant] {
                Route::Twinned => self.plan.twins[&id].items.keys().any(is_seen_outside),
                _ => {
                    !self.plan.is_probed(id)
                        || body.const_token.is_some()
                        || body.has_opaque_type
                        || !body.can_be_copied
                }
            }
    }
}
