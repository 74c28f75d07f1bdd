//! The plan of how each mutant is built. A mutant starts on the fastest route, and moves to a slower one where the
//! compiler objects.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use index_vec::IndexVec;
use serde::{Deserialize, Serialize};

use super::routes::{Detour, Rejection, Route, Routes};
use crate::ids::{BodyId, ItemId, MutantId, ProbeId};
use crate::mutate::{Call, Catalog, Exactness, Mutant, Operator, Shape, Viability};
use crate::source::Edit;

pub const ENDLESS_CONSTANT: &str = "long_running_const_eval";
/// The message with which a twin panics where its mutant would keep the compiler in an endless loop.
pub(super) const NEVER_ENDS: &str = "constant evaluation never ends";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    pub routes: Routes,
    /// The mutants that are switched inline and also have a copy of their function.
    pub(super) spare_copies: BTreeSet<MutantId>,
    pub depths: IndexVec<BodyId, Depth>,
    pub(super) refused_observers: BTreeSet<ProbeId>,
    /// Bodies of which even an unchanged copy does not compile.
    pub(super) uncopyable: BTreeSet<BodyId>,
    pub twins: BTreeMap<BodyId, Twins>,
    /// Bodies of which even unchanged twins do not compile.
    pub(super) refused_twins: BTreeSet<BodyId>,
    /// Whether the source names the `ENDLESS_CONSTANT` lint. If so it may allow the lint, and then nothing would stop
    /// the compiler in an endless constant.
    pub(super) may_never_end: bool,
}

/// How much is woven into a body.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Depth {
    /// Nothing is woven, so the body is assumed to be built if its file is.
    Untouched,
    /// The body has only markers, which show whether it was built.
    Marked,
    /// The body also has copies, and counts steps. The exact build has this depth.
    Counted,
    /// The body also has probes and inline switches.
    Probed,
}

/// The items that must be duplicated for each twinned mutant of one body.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Twins {
    /// The names of the items that get a twin.
    pub names: BTreeSet<String>,
    pub items: BTreeMap<ItemId, Treatment>,
    /// A doctest may name one of the items that get a twin.
    pub(super) misses_doctests: bool,
}

impl Twins {
    pub(super) fn twinned_items(&self) -> impl Iterator<Item = ItemId> {
        self.items.iter().filter(|(_, treatment)| **treatment == Treatment::Twin).map(|(&item, _)| item)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Treatment {
    Twin,
    /// The function is switched to a copy that names the twins. The field is its body in the catalog, which test code
    /// does not have.
    Copy(Option<BodyId>),
    Import,
}

impl Plan {
    pub fn new(catalog: &Catalog, is_selected: &IndexVec<MutantId, bool>) -> Self {
        let depths = catalog.bodies.iter().map(|body| if body.is_function { Depth::Probed } else { Depth::Marked });
        let may_never_end = catalog.files.iter().any(|file| file.text.contains(ENDLESS_CONSTANT));
        let mut routes = Routes::new(catalog.mutants.len());
        for (id, mutant) in
            catalog.mutants.iter_enumerated().filter(|(id, it)| is_selected[*id] && it.skipped.is_none())
        {
            let (route, why) = first_route(catalog, mutant, may_never_end);
            routes.change(id, route, why);
        }
        let mut plan = Self {
            routes,
            spare_copies: BTreeSet::new(),
            depths: depths.collect(),
            refused_observers: BTreeSet::new(),
            twins: BTreeMap::new(),
            refused_twins: BTreeSet::new(),
            may_never_end,
            uncopyable: catalog
                .bodies
                .indices()
                .filter(|&body| {
                    !catalog.bodies[body].can_be_copied || may_never_end && !catalog.bodies[body].is_function
                })
                .collect(),
        };
        let in_constants = catalog.calls.iter().filter(|call| call.in_constant);
        plan.keep_const(catalog, in_constants.map(|call| (call.name.as_str(), call.owner.as_deref())).collect());
        plan
    }

    /// Returns the probe that switches the mutant on, or `None` if the mutant is not switched.
    pub fn switch(&self, catalog: &Catalog, mutant: MutantId) -> Option<ProbeId> {
        match self.routes[mutant] {
            Route::Inline => Some(catalog.mutants[mutant].site),
            Route::Copied | Route::Twinned => Some(self.switch_of_copy(catalog, mutant)),
            _ => None,
        }
    }

    /// Returns the probe that switches on the mutant's real text, in a build that holds that text.
    pub fn switch_of_copy(&self, catalog: &Catalog, mutant: MutantId) -> ProbeId {
        catalog.bodies[catalog.body_of(&catalog.mutants[mutant])].entry
    }

    /// Returns whether the mutant's switch leads to a copy of its function, or of an expression of several lines. A
    /// test could tell such a copy from the original by `file!`, or under a macro by `line!`.
    pub fn is_switched_to_a_copy(&self, catalog: &Catalog, id: MutantId) -> bool {
        let mutant = &catalog.mutants[id];
        let site = &catalog.probes[mutant.site].range;
        let keeps_code = mutant.edit.range != *site || mutant.edit.replacement.contains('(');
        let has_lines = catalog.files[mutant.file].text[site.clone()].contains('\n');
        self.routes[id] != Route::Inline || *catalog.shape_of(mutant) == Shape::Expression && keeps_code && has_lines
    }

    /// Returns the probe that reads the value of the mutant's expression, if this build has one.
    pub fn observer(&self, catalog: &Catalog, mutant: MutantId) -> Option<ProbeId> {
        let is_readable = match self.routes[mutant] {
            _ if self.depths[catalog.body_of(&catalog.mutants[mutant])] == Depth::Counted => false,
            Route::Inline => true,
            // Only a `bool` can be passed through an observer's call without changing what the copy does.
            Route::Copied => {
                matches!(catalog.mutants[mutant].operator, Operator::Condition | Operator::Side | Operator::MatchGuard)
            }
            _ => false,
        };
        catalog.mutants[mutant].observer.filter(|observer| is_readable && !self.refused_observers.contains(observer))
    }

    /// Returns whether this is a mutant of a procedural macro that produces the original's output wherever the tests
    /// use the macro.
    pub fn expands_alike(&self, catalog: &Catalog, mutant: MutantId) -> bool {
        self.routes[mutant].is_switched() && catalog.files[catalog.mutants[mutant].file].is_proc_macro
    }

    pub fn is_marked(&self, body: BodyId) -> bool {
        self.depths[body] >= Depth::Marked
    }

    pub fn is_probed(&self, body: BodyId) -> bool {
        self.depths[body] == Depth::Probed
    }

    pub(super) fn has_switches(&self, body: BodyId) -> bool {
        self.depths[body] >= Depth::Counted
    }

    /// Keeps `const` on the `called` functions and on those that they call, since the compiler may run them. Any other
    /// `const fn` is woven as a plain function. Returns whether a function was newly kept.
    pub(crate) fn keep_const<'a>(&mut self, catalog: &'a Catalog, mut called: Vec<(&'a str, Option<&'a str>)>) -> bool {
        let mut const_functions: HashMap<&str, Vec<BodyId>> = HashMap::new();
        for (at, body) in catalog.bodies.iter_enumerated().filter(|(_, body)| body.const_token.is_some()) {
            const_functions.entry(&body.name).or_default().push(at);
        }
        let mut calls: HashMap<BodyId, Vec<&Call>> = HashMap::new();
        catalog.calls.iter().for_each(|call| calls.entry(catalog.probes[call.block].body).or_default().push(call));
        let mut held = BTreeSet::new();
        while let Some((name, owner)) = called.pop() {
            for &body in const_functions.get(name).into_iter().flatten() {
                if self.has_switches(body) && catalog.bodies[body].may_belong_to(owner) && held.insert(body) {
                    let inner = calls.get(&body).into_iter().flatten();
                    called.extend(inner.map(|call| (call.name.as_str(), call.owner.as_deref())));
                }
            }
        }
        self.withdraw(catalog, &held, Depth::Marked, Detour::EvaluatedByTheCompiler);
        !held.is_empty()
    }

    /// Lowers these bodies to at most `depth`, and moves each of their switched mutants to a build of its own.
    pub(crate) fn withdraw(&mut self, catalog: &Catalog, bodies: &BTreeSet<BodyId>, depth: Depth, why: Detour) {
        bodies.iter().for_each(|&body| self.depths[body] = depth.min(self.depths[body]));
        for (id, mutant) in catalog.mutants.iter_enumerated() {
            if self.routes[id].is_switched() && bodies.contains(&catalog.body_of(mutant)) {
                self.routes.change(id, Route::Rebuild, why);
            }
        }
    }

    pub fn leave_untouched(&mut self, catalog: &Catalog, bodies: &BTreeSet<BodyId>) {
        self.withdraw(catalog, bodies, Depth::Untouched, Detour::WeavingDoesNotCompile);
    }

    pub(super) fn can_copy(&self, body: BodyId) -> bool {
        !self.uncopyable.contains(&body)
    }
}

/// Chooses the fastest route that the syntax allows.
fn first_route(catalog: &Catalog, mutant: &Mutant, may_never_end: bool) -> (Route, Option<Detour>) {
    let body = &catalog.bodies[catalog.body_of(mutant)];
    let is_evaluated = *catalog.shape_of(mutant) == Shape::Constant && mutant.operator != Operator::Planted;
    match &mutant.viability {
        Viability::Never(why) => (Route::Unviable(Rejection::Syntax(*why)), None),
        _ if is_evaluated && (!body.is_function || may_never_end) => {
            (Route::Rebuild, Some(Detour::EvaluatedByTheCompiler))
        }
        Viability::Doubtful if !body.can_be_copied => (Route::Rebuild, Some(Detour::CannotBeCopied)),
        _ if !is_evaluated && mutant.exactness != Exactness::NeedsCopy => (Route::Inline, None),
        _ if body.can_be_copied => (Route::Copied, Some(Detour::SwitchIsInexact)),
        _ => (Route::Rebuild, Some(Detour::CannotBeCopied)),
    }
}

/// Returns the edit for a copy that the compiler evaluates. An edit that would loop for ever panics instead.
pub(super) fn evaluated_edit(mutant: &Mutant) -> Edit {
    let panics = |range| Edit { range, replacement: format!("panic!({NEVER_ENDS:?});") };
    mutant.endless_at.clone().map_or_else(|| mutant.edit.clone(), panics)
}
