//! How each mutant will be built. It starts from the fastest route, and takes a slower one where the compiler objects.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use index_vec::IndexVec;
use serde::{Deserialize, Serialize};

use crate::ids::{BodyId, ItemId, MutantId, ProbeId};
use crate::mutate::{BadSyntax, Call, Catalog, Exactness, Mutant, Operator, Shape, Viability};
use crate::source::Edit;

pub const ENDLESS_CONSTANT: &str = "long_running_const_eval";
/// What a twin panics with where its mutant would keep the compiler in a loop.
pub(super) const NEVER_ENDS: &str = "constant evaluation never ends";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    pub routes: IndexVec<MutantId, Route>,
    pub depths: IndexVec<BodyId, Depth>,
    pub(super) refused_observers: BTreeSet<ProbeId>,
    /// Bodies of which even an unchanged copy does not compile.
    pub(super) uncopyable: BTreeSet<BodyId>,
    pub twins: BTreeMap<BodyId, Twins>,
    /// Bodies of which even unchanged twins do not compile.
    pub(super) refused_twins: BTreeSet<BodyId>,
    /// The source names the lint that stops the compiler in an endless constant, and so may allow it.
    pub(super) may_never_end: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Route {
    /// Not selected, or skipped.
    Off,
    /// Switched at its site.
    Inline,
    /// Switched at the start of its function, to a copy of the whole body with the edit made. That copy compiles if and
    /// only if the diff does.
    Copied,
    /// The compiler evaluates it, and it is switched at the start of each function that uses the result.
    Twinned,
    /// Needs a build of its own.
    Rebuild,
    Unviable(Rejection),
    /// A mutant of a constant, which the compiler has found to have the value of the original.
    SameValue,
}

impl Route {
    pub fn is_switched(&self) -> bool {
        matches!(self, Self::Inline | Self::Copied | Self::Twinned)
    }
}

/// Why a mutant does not compile.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Rejection {
    Syntax(BadSyntax),
    /// The compiler's message.
    Error(String),
    /// A lint that is denied by default.
    Lint {
        name: String,
        message: String,
    },
}

/// How much is woven into a body.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Depth {
    /// Nothing, so it is taken to be built if its file is.
    Untouched,
    /// Only marks that say whether it was built.
    Marked,
    /// Also probes, switches and copies.
    Probed,
}

/// All that must be written again for each mutant of one body.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Twins {
    /// Of the items that get a twin.
    pub names: BTreeSet<String>,
    pub items: BTreeMap<ItemId, Treatment>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Treatment {
    Twin,
    /// With its body in the catalog, unless it is test code.
    Copy(Option<BodyId>),
    Import,
}

impl Plan {
    pub fn new(catalog: &Catalog, is_selected: &IndexVec<MutantId, bool>) -> Self {
        let depths = catalog.bodies.iter().map(|body| if body.is_function { Depth::Probed } else { Depth::Marked });
        let may_never_end = catalog.files.iter().any(|file| file.text.contains(ENDLESS_CONSTANT));
        let route = |(mutant, &is_selected): (&Mutant, &bool)| {
            let (shape, body) = (catalog.shape_of(mutant), &catalog.bodies[catalog.body_of(mutant)]);
            match &mutant.viability {
                _ if !is_selected || mutant.skipped.is_some() => Route::Off,
                Viability::Never(why) => Route::Unviable(Rejection::Syntax(*why)),
                _ if *shape == Shape::Constant && mutant.operator != Operator::Planted => {
                    if body.is_function && body.can_be_copied && !may_never_end {
                        Route::Copied
                    } else {
                        Route::Rebuild
                    }
                }
                Viability::Doubtful if !body.can_be_copied => Route::Rebuild,
                _ if mutant.exactness != Exactness::NeedsCopy => Route::Inline,
                _ if body.can_be_copied => Route::Copied,
                _ => Route::Rebuild,
            }
        };
        let mut plan = Self {
            routes: catalog.mutants.iter().zip(is_selected).map(route).collect(),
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

    /// The probe that turns the mutant on, if one does.
    pub fn switch(&self, catalog: &Catalog, mutant: MutantId) -> Option<ProbeId> {
        match self.routes[mutant] {
            Route::Inline => Some(catalog.mutants[mutant].site),
            Route::Copied | Route::Twinned => Some(catalog.bodies[catalog.body_of(&catalog.mutants[mutant])].entry),
            _ => None,
        }
    }

    /// Where the value of the mutant's expression can be read, if anywhere.
    pub fn observer(&self, catalog: &Catalog, mutant: MutantId) -> Option<ProbeId> {
        let is_readable = match self.routes[mutant] {
            Route::Inline => true,
            // Only a `bool` can pass through a call with no change to what the copy does.
            Route::Copied => {
                matches!(catalog.mutants[mutant].operator, Operator::Condition | Operator::Side | Operator::MatchGuard)
            }
            _ => false,
        };
        catalog.mutants[mutant].observer.filter(|observer| is_readable && !self.refused_observers.contains(observer))
    }

    /// It is a mutant of a procedural macro, which gives the original's output wherever the tests use it.
    pub fn expands_alike(&self, catalog: &Catalog, mutant: MutantId) -> bool {
        self.routes[mutant].is_switched() && catalog.files[catalog.mutants[mutant].file].is_proc_macro
    }

    pub fn is_marked(&self, body: BodyId) -> bool {
        self.depths[body] >= Depth::Marked
    }

    pub fn is_probed(&self, body: BodyId) -> bool {
        self.depths[body] == Depth::Probed
    }

    /// A `const fn` is woven as a plain one unless the compiler may run it. Says whether any was newly held back.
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
                if self.is_probed(body) && catalog.bodies[body].may_belong_to(owner) && held.insert(body) {
                    let inner = calls.get(&body).into_iter().flatten();
                    called.extend(inner.map(|call| (call.name.as_str(), call.owner.as_deref())));
                }
            }
        }
        self.withdraw(catalog, &held, Depth::Marked);
        !held.is_empty()
    }

    /// Weaves less into these bodies, so that their mutants need a build each.
    pub(crate) fn withdraw(&mut self, catalog: &Catalog, bodies: &BTreeSet<BodyId>, depth: Depth) {
        bodies.iter().for_each(|&body| self.depths[body] = depth.min(self.depths[body]));
        for (mutant, route) in catalog.mutants.iter().zip(&mut self.routes) {
            if route.is_switched() && bodies.contains(&catalog.body_of(mutant)) {
                *route = Route::Rebuild;
            }
        }
    }

    pub fn leave_untouched(&mut self, catalog: &Catalog, bodies: &BTreeSet<BodyId>) {
        self.withdraw(catalog, bodies, Depth::Untouched);
    }

    pub(super) fn can_copy(&self, body: BodyId) -> bool {
        !self.uncopyable.contains(&body)
    }
}

/// The edit for a copy that the compiler evaluates.
pub(super) fn evaluated_edit(mutant: &Mutant) -> Edit {
    let panics = |range| Edit { range, replacement: format!("panic!({NEVER_ENDS:?});") };
    mutant.endless_at.clone().map_or_else(|| mutant.edit.clone(), panics)
}
