//! Which mutants must meet tests that only a plain build can run.

use crate::baseline::{Baseline, Quirk};
use crate::build::CompileOnly;
use crate::harness::Kind;
use crate::ids::{ItemId, MutantId};
use crate::mutate::{Catalog, ItemKind};
use crate::weave::{Plan, Route};

pub struct PlainTests<'a> {
    catalog: &'a Catalog,
    plan: &'a Plan,
    /// Some test that runs code cannot do so in the switched build.
    concern_every_mutant: bool,
    /// Some doctest that is only compiled may hold with both versions woven in, and not with the mutant alone.
    has_unsettled_doctests: bool,
    /// The compiler checks such an assertion only where a use of the function leads to it.
    has_generic_assertions: bool,
}

impl<'a> PlainTests<'a> {
    pub fn new(catalog: &'a Catalog, plan: &'a Plan, baseline: &Baseline) -> Self {
        let has_unsettled_doctests = baseline.tests.iter().any(|measured| match measured.test.kind() {
            Kind::CompileOnly(kind) => {
                kind == CompileOnly::CompileFail || measured.quirk == Some(Quirk::FailsInWovenCode)
            }
            _ => false,
        });
        let has_generic_assertions = catalog.bodies.iter().filter(|body| body.name != "_").any(|body| {
            let text = &catalog.files[body.file].text[body.inside.clone()];
            (!body.is_function || text.contains("const {")) && (text.contains("assert") || text.contains("panic"))
        });
        let concern_every_mutant = baseline.needs_plain_builds();
        Self { catalog, plan, concern_every_mutant, has_unsettled_doctests, has_generic_assertions }
    }

    /// Whether passing in the switched build leaves the mutant open.
    pub fn follow_the_switched(&self, mutant: MutantId) -> bool {
        self.concern_every_mutant || self.has_unsettled_doctests && self.may_change_what_compiles(mutant)
    }

    /// The statements of a plain function are no part of what other crates are compiled against.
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
        self.has_generic_assertions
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
