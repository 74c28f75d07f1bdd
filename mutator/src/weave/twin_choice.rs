//! Finds, for each constant with mutants, the items that its twins must reach. If any cannot be switched, it gets none.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::blame::Place;
use super::plan::{Plan, Treatment, Twins};
use super::routes::{Detour, Route};
use super::splice::{Owner, WovenFiles};
use crate::ids::{BodyId, FileId, ItemId, MutantId};
use crate::mutate::{Catalog, Item, ItemKind, Mention};

/// The most bytes of source that may be copied for one mutant. More would take about as long to compile as a build of
/// the mutant's own.
const MOST_BYTES: usize = 24_000;

impl Plan {
    /// Assigns twins to each mutant that would otherwise need a plain build, where possible. A twinned mutant that can
    /// no longer have twins goes back to a plain build.
    pub fn choose_twins(&mut self, catalog: &Catalog) {
        let functions = catalog.bodies.iter_enumerated().map(|(id, body)| ((body.file, body.name_range.start), id));
        let search = Search { catalog, plan: self, functions: functions.collect() };
        let (mut twins, mut routes) = (BTreeMap::new(), Vec::new());
        for (id, mutant) in catalog.mutants.iter_enumerated() {
            let body = catalog.body_of(mutant);
            if matches!(self.routes[id], Route::Rebuild | Route::Twinned) && !self.has_switches(body) {
                let found = twins.entry(body).or_insert_with(|| search.twins_of(body));
                let is_renamed = |twins: &Twins| twins.names.iter().any(|it| mutant.edit.replacement.contains(it));
                let fits = found.as_ref().is_some_and(|twins| !is_renamed(twins));
                routes.push((id, if fits { Route::Twinned } else { Route::Rebuild }));
            }
        }
        self.twins = twins.into_iter().filter_map(|(body, twins)| Some((body, twins?))).collect();
        routes.into_iter().for_each(|(id, route)| self.routes.change(id, route, self.routes.detour(id)));
    }

    /// Moves each twinned mutant with an endless loop to a plain build. Its twin panics in place of the loop, so a twin
    /// that compiled all the same does not behave as the diff does.
    pub fn rebuild_endless_twins(&mut self, catalog: &Catalog) {
        for (id, mutant) in catalog.mutants.iter_enumerated() {
            if self.routes[id] == Route::Twinned && mutant.endless_at.is_some() {
                self.routes.change(id, Route::Rebuild, Detour::EvaluatedByTheCompiler);
            }
        }
    }

    /// Moves the mutants whose twins miss a use to a plain build. `uses` holds the uses that rustc has reported, each
    /// with its place if that lies in a woven file.
    pub fn check_uses(&mut self, catalog: &Catalog, woven: &WovenFiles, uses: &[(ItemId, Option<Place>)]) {
        let is_switched = |item: &Item, Place { file, range }: &Place| {
            let name = &catalog.files[item.file].text[item.name.clone()];
            woven[*file].origin(range).is_some_and(|origin| {
                // A use in a copy is a use in the original too, and is reported there.
                let mut tokens = catalog.files[*file].tokens_in(&origin.in_source).iter();
                origin.first != Owner::Source || tokens.any(|token| catalog.files[*file].text[token.clone()] == *name)
            })
        };
        let is_missed = |(item, place): &&(ItemId, Option<Place>)| {
            catalog.outline.items.get(*item).zip(place.as_ref()).is_none_or(|(item, place)| !is_switched(item, place))
        };
        let missed: HashSet<_> = uses.iter().filter(is_missed).map(|(item, _)| *item).collect();
        self.withdraw_twins(catalog, |item| missed.contains(&item));
    }

    /// Marks the twins of each item for which `is_in_a_doctest` returns true. A doctest is not woven, so it would see
    /// the original beside code that uses a twin.
    pub fn mark_twins_in_doctests(&mut self, is_in_a_doctest: impl Fn(ItemId) -> bool) {
        for twins in self.twins.values_mut() {
            let misses_doctests = twins.twinned_items().any(&is_in_a_doctest);
            twins.misses_doctests = misses_doctests;
        }
    }

    /// Returns whether the mutant is twinned, and a doctest may use its constant. Other tests can then kill it in a
    /// woven build, but only its own build can run the doctests.
    pub fn misses_doctests(&self, catalog: &Catalog, mutant: MutantId) -> bool {
        let twins = self.twins.get(&catalog.body_of(&catalog.mutants[mutant]));
        self.routes[mutant] == Route::Twinned && twins.is_some_and(|twins| twins.misses_doctests)
    }

    /// Moves to a plain build each mutant that needs a twin of an item for which `is_used_elsewhere` returns true.
    pub fn withdraw_twins(&mut self, catalog: &Catalog, is_used_elsewhere: impl Fn(ItemId) -> bool) {
        self.twins.retain(|_, twins| !twins.twinned_items().any(&is_used_elsewhere));
        for (id, mutant) in catalog.mutants.iter_enumerated() {
            if self.routes[id] == Route::Twinned && !self.twins.contains_key(&catalog.body_of(mutant)) {
                self.routes.change(id, Route::Rebuild, Detour::UsedWhereNoSwitchReaches);
            }
        }
    }
}

struct Search<'a> {
    catalog: &'a Catalog,
    plan: &'a Plan,
    /// The bodies, keyed by their file and the offset of their name.
    functions: HashMap<(FileId, usize), BodyId>,
}

impl Search<'_> {
    /// Returns the items to duplicate for the mutants of this body, or `None` if some use of it cannot be switched.
    fn twins_of(&self, id: BodyId) -> Option<Twins> {
        let (Catalog { outline, files, .. }, body) = (self.catalog, &self.catalog.bodies[id]);
        let is_refused = self.plan.refused_twins.contains(&id) || self.plan.may_never_end || outline.has_pasted_names;
        if is_refused || !self.plan.is_marked(id) || files[body.file].is_proc_macro {
            return None;
        }
        let (mut twins, mut bytes) = (Twins::default(), 0);
        let mut places = vec![(body.file, body.inside.start)];
        while let Some((file, offset)) = places.pop() {
            let at = outline.item_at(file, offset)?;
            let (item, treatment) = (&outline.items[at], self.treatment(&outline.items[at], offset)?);
            if twins.items.insert(at, treatment).is_some() {
                continue;
            }
            bytes += item.range.len();
            if bytes > MOST_BYTES {
                return None;
            }
            let name = &files[file].text[item.name.clone()];
            if treatment == Treatment::Twin && name != "_" && twins.names.insert(name.to_owned()) {
                for mention in outline.mentions.get(name)? {
                    places.push(self.can_rename(mention, name).then_some((mention.file, mention.token.start))?);
                }
            }
        }
        Some(twins)
    }

    /// Decides how to weave an item that has to change at this offset. Returns `None` if there is no way.
    fn treatment(&self, item: &Item, offset: usize) -> Option<Treatment> {
        let body = self.functions.get(&(item.file, item.name.start)).copied();
        let has_switches = body.is_some_and(|body| self.plan.has_switches(body));
        match &item.kind {
            ItemKind::Import => Some(Treatment::Import),
            _ if body.is_some_and(|body| !self.plan.is_marked(body)) => None,
            _ if item.is_evaluable() && !has_switches => item.can_have_a_twin.then_some(Treatment::Twin),
            ItemKind::Function { inside, can_be_copied: true, .. } if has_switches || body.is_none() => {
                inside.contains(&offset).then_some(Treatment::Copy(body))
            }
            _ => None,
        }
    }

    /// Returns whether this mention can be renamed to a twin. It cannot if it is inside a string, is imported under
    /// another name, or belongs to a number type as in `u8::MAX`, where the compiler would only reject the twin's name.
    fn can_rename(&self, Mention { file, token }: &Mention, name: &str) -> bool {
        let (text, outline) = (&self.catalog.files[*file].text, &self.catalog.outline);
        let owner = text[..token.start]
            .strip_suffix("::")
            .and_then(|path| path.rsplit(|it: char| !it.is_alphanumeric()).next());
        let is_a_number = |owner: &str| {
            owner.strip_prefix(['u', 'i', 'f']).is_some_and(|size| size == "size" || size.parse::<u8>().is_ok())
        };
        let is_in_an_import =
            outline.item_at(*file, token.start).is_some_and(|at| matches!(outline.items[at].kind, ItemKind::Import));
        text[token.clone()] == *name
            && !owner.is_some_and(is_a_number)
            && (!is_in_an_import || text[token.end..].trim_start().starts_with([',', ';', '}']))
    }
}
