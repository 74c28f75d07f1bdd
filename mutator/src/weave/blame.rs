//! Updates the plan from the compiler's errors in woven code, by moving each suspect to a slower route.
//!
//! A mutant is called unviable only on an error in its real text: a copy of its function, or the whole of its new body.
//! An error in a switch only moves the mutant to such a copy.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::plan::{Depth, ENDLESS_CONSTANT, NEVER_ENDS, Plan};
use super::routes::{Detour, Rejection, Route};
use super::splice::{Origin, Owner, WovenFiles};
use crate::ids::{BodyId, FileId, MutantId};
use crate::mutate::{Catalog, Exactness, Mutant, ProbeKind, Shape};

/// An error, or a lint that a plain build denies.
#[derive(Clone, Debug)]
pub struct CompileError {
    pub code: String,
    /// The reason to record if this error makes a mutant unviable.
    pub rejection: Rejection,
    /// The error's primary spans, as far as they lie in files of the catalog.
    pub primary: Vec<Place>,
    /// The other places that the error or its notes point at.
    pub related: Vec<Place>,
}

/// A range of bytes in a woven file.
#[derive(Clone, Debug)]
pub struct Place {
    pub file: FileId,
    pub range: Range<usize>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Progress {
    Made,
    /// No error points at anything that could be withdrawn.
    None,
}

/// The error codes for an operator or a method that does not exist for the given types.
const NO_SUCH_OPERATION: [&str; 5] = ["E0277", "E0368", "E0369", "E0599", "E0600"];
const MISMATCH: &str = "E0308";
const NOT_EXHAUSTIVE: &str = "E0004";
const NOT_CONST: &str = "E0015";
const EVALUATION_FAILS: [&str; 2] = ["E0080", ENDLESS_CONSTANT];

/// What one round of errors says about one body.
#[derive(Default)]
struct BodyErrors<'a> {
    in_copies: Vec<(MutantId, &'a CompileError)>,
    in_own_text: Vec<(MutantId, &'a CompileError, bool)>,
    unchanged_copy_fails: bool,
    premise_fails: bool,
    /// The errors in the original source or the scaffold. There is one entry for each place that an error points at,
    /// with whether that place is primary.
    elsewhere: Vec<(&'a CompileError, Origin, bool)>,
}

impl Plan {
    pub fn apply_errors(&mut self, catalog: &Catalog, woven: &WovenFiles, errors: &[CompileError]) -> Progress {
        let before = self.clone();
        if self.apply_const_errors(
            catalog,
            errors.iter().filter_map(|error| match &error.rejection {
                Rejection::Error(message) if error.code == NOT_CONST => Some(&**message),
                _ => None,
            }),
        ) {
            return Progress::Made;
        }
        let errors = self.apply_errors_in_twins(catalog, woven, errors);
        let mut mutants: BTreeMap<BodyId, Vec<MutantId>> = BTreeMap::new();
        catalog
            .mutants
            .iter_enumerated()
            .for_each(|(id, mutant)| mutants.entry(catalog.body_of(mutant)).or_default().push(id));
        for (body, blamed) in sort_by_body(catalog, woven, &errors) {
            self.apply_to_body(catalog, body, mutants.get(&body).map_or(&[], Vec::as_slice), blamed);
        }
        if *self == before { Progress::None } else { Progress::Made }
    }

    /// Updates the plan from lints that the woven build only warns of. A lint inside a mutant would fail a plain build,
    /// unless the user has lowered the lint there. For a lint in `may_be_lowered`, a plain build must decide.
    pub fn apply_lints(
        &mut self,
        catalog: &Catalog,
        woven: &WovenFiles,
        lints: &[CompileError],
        may_be_lowered: &[&str],
    ) {
        // A constant has the original's value only if every compilation agrees, since a file may be compiled more than
        // once with different `cfg` options.
        let mut is_same: BTreeMap<MutantId, bool> = BTreeMap::new();
        for lint in lints {
            let origins = lint.primary.iter().filter_map(|place| woven[place.file].origin(&place.range));
            for origin in origins.filter(|origin| origin.first == origin.last) {
                match origin.first {
                    Owner::Inline(id) | Owner::Copy(id) | Owner::Twin(id) if may_be_lowered.contains(&&*lint.code) => {
                        self.routes.change(id, Route::Rebuild, Detour::LintMayBeLowered)
                    }
                    Owner::Inline(id) if self.routes[id] == Route::Inline && !self.has_real_text(catalog, id) => {
                        self.defer(catalog.body_of(&catalog.mutants[id]), id)
                    }
                    Owner::Copy(id) | Owner::Twin(id) => self.reject(id, lint.rejection.clone()),
                    Owner::Comparison { mutant, are_equal } => *is_same.entry(mutant).or_insert(true) &= are_equal,
                    _ => {}
                }
            }
        }
        for (mutant, _) in is_same.into_iter().filter(|answer| answer.1) {
            if matches!(self.routes[mutant], Route::Rebuild | Route::Twinned) {
                self.routes.change(mutant, Route::SameValue, None);
            }
        }
    }

    /// Restores `const` on each function that a "cannot call non-const" message names. Returns whether any changed.
    pub fn apply_const_errors<'a>(&mut self, catalog: &'a Catalog, messages: impl Iterator<Item = &'a str>) -> bool {
        let function_in = |message: &'a str| {
            let path = message.split_once("cannot call non-const")?.1.split('`').nth(1)?;
            let is_name = |part: &&str| part.chars().all(|mark| mark.is_alphanumeric() || mark == '_');
            let mut names = path.rsplit("::").filter(is_name);
            Some((names.next()?, names.next()))
        };
        let called: Vec<_> = messages.filter_map(function_in).collect();
        !called.is_empty() && self.keep_const(catalog, called)
    }

    /// Applies the errors that lie in twins, and returns the other errors.
    fn apply_errors_in_twins<'a>(
        &mut self,
        catalog: &Catalog,
        woven: &WovenFiles,
        errors: &'a [CompileError],
    ) -> Vec<&'a CompileError> {
        let (mut others, mut of_mutants) = (Vec::new(), Vec::new());
        for error in errors {
            // An evaluation may fail inside a function that the constant calls.
            let places =
                error.primary.iter().chain(error.related.iter().filter(|_| EVALUATION_FAILS.contains(&&*error.code)));
            let mut owners = places.filter_map(|place| Some(woven[place.file].origin(&place.range)?.first));
            match owners.find(|owner| matches!(owner, Owner::Twin(_) | Owner::UnchangedTwin(_))) {
                Some(Owner::Twin(mutant)) => of_mutants.push((mutant, error)),
                Some(Owner::UnchangedTwin(body)) => drop(self.refused_twins.insert(body)),
                _ => others.push(error),
            }
        }
        for (mutant, error) in of_mutants {
            if !self.refused_twins.contains(&catalog.body_of(&catalog.mutants[mutant])) {
                self.reject(mutant, rejection_of(&catalog.mutants[mutant], error));
            }
        }
        others
    }

    fn apply_to_body(&mut self, catalog: &Catalog, body: BodyId, mutants: &[MutantId], mut blamed: BodyErrors) {
        // A copy with the wrong items also fails the function's return type. Any other error comes again in the next
        // round.
        if catalog.bodies[body].item_type.is_some() && !blamed.in_copies.is_empty() {
            blamed.elsewhere.clear();
        }
        if blamed.unchanged_copy_fails {
            self.uncopyable.insert(body);
            let copied: Vec<_> = mutants.iter().copied().filter(|&id| self.routes[id] == Route::Copied).collect();
            copied.into_iter().for_each(|id| self.step_back(body, id));
        } else {
            for &(id, error) in &blamed.in_copies {
                self.reject(id, rejection_of(&catalog.mutants[id], error));
            }
        }
        let is_settled = !blamed.in_copies.is_empty() || !blamed.in_own_text.is_empty() || blamed.unchanged_copy_fails;
        let mut took_back = blamed.premise_fails && self.withdraw_premises(catalog, body, mutants);
        for (error, origin, is_primary) in &blamed.elsewhere {
            took_back |= self.suspect_around(catalog, body, mutants, error, origin, *is_primary);
        }
        // A broken scaffold may break the mutants in it, so their errors count only if there is none elsewhere.
        for (id, error, is_whole) in blamed.in_own_text.into_iter().filter(|_| blamed.elsewhere.is_empty()) {
            let is_the_new_body =
                *catalog.shape_of(&catalog.mutants[id]) == Shape::Return && !catalog.bodies[body].is_under_a_macro;
            let is_likely_unviable = NO_SUCH_OPERATION.contains(&&*error.code) || error.code == MISMATCH && !is_whole;
            match self.routes[id] {
                Route::Inline | Route::Copied if is_the_new_body => self.reject(id, error.rejection.clone()),
                Route::Inline if is_likely_unviable && !self.has_real_text(catalog, id) => self.defer(body, id),
                Route::Inline => self.step_back(body, id),
                _ => {}
            }
        }
        if !took_back && (!is_settled || blamed.elsewhere.iter().any(|error| error.2)) {
            self.suspect_all(catalog, body, mutants);
        }
    }

    /// Withdraws the premises, observers and inline switches that could cause this error. Returns whether there were
    /// any.
    fn suspect_around(
        &mut self,
        catalog: &Catalog,
        body: BodyId,
        mutants: &[MutantId],
        error: &CompileError,
        origin: &Origin,
        is_primary: bool,
    ) -> bool {
        let owners = [origin.first, origin.last];
        let mut took_back = owners.contains(&Owner::Premise(body)) && self.withdraw_premises(catalog, body, mutants);
        for owner in owners {
            if let Owner::Scaffold(probe) = owner
                && matches!(catalog.probes[probe].kind, ProbeKind::Observer(_))
            {
                took_back |= self.refused_observers.insert(probe);
            }
        }
        for &id in mutants {
            let mutant = &catalog.mutants[id];
            let host = &catalog.probes[mutant.site].range;
            let overlaps = host.start <= origin.in_source.end && origin.in_source.start <= host.end;
            let is_suspect = match catalog.shape_of(mutant) {
                _ if owners.contains(&Owner::Inline(id)) || owners.contains(&Owner::Scaffold(mutant.site)) => true,
                Shape::Statement { leaves_or_assigns } => {
                    is_primary && (*leaves_or_assigns || overlaps && error.code == MISMATCH)
                }
                Shape::Pattern => error.code == NOT_EXHAUSTIVE,
                Shape::Return | Shape::Constant => false,
                _ => overlaps,
            };
            if is_suspect && self.routes[id] == Route::Inline {
                self.step_back(body, id);
                took_back = true;
            }
        }
        took_back
    }

    /// Moves every inline mutant of the body that relies on a premise to a slower route, and returns whether there were
    /// any. All of them move, because rustc reports only one type per function that it cannot infer.
    fn withdraw_premises(&mut self, catalog: &Catalog, body: BodyId, mutants: &[MutantId]) -> bool {
        let has_premises =
            |id: MutantId| matches!(&catalog.mutants[id].exactness, Exactness::Exact(premises) if !premises.is_empty());
        let resting: Vec<_> =
            mutants.iter().copied().filter(|&id| self.routes[id] == Route::Inline && has_premises(id)).collect();
        resting.iter().for_each(|&id| self.step_back(body, id));
        !resting.is_empty()
    }

    /// Withdraws one more level of weaving from the body on each call. First its inline mutants move to copies, then
    /// its probes and copies are removed, and then its markers.
    fn suspect_all(&mut self, catalog: &Catalog, body: BodyId, mutants: &[MutantId]) {
        let inline: Vec<_> = mutants.iter().copied().filter(|&id| self.routes[id] == Route::Inline).collect();
        let depth = match self.depths[body] {
            Depth::Probed if !inline.is_empty() => return inline.into_iter().for_each(|id| self.step_back(body, id)),
            Depth::Probed | Depth::Counted => Depth::Marked,
            Depth::Marked | Depth::Untouched => Depth::Untouched,
        };
        self.withdraw(catalog, &BTreeSet::from([body]), depth, Detour::WeavingDoesNotCompile);
    }

    fn step_back(&mut self, body: BodyId, mutant: MutantId) {
        match self.can_copy(body) {
            true => self.routes.change(mutant, Route::Copied, Detour::SwitchDoesNotCompile),
            false => self.routes.change(mutant, Route::Rebuild, Detour::CannotBeCopied),
        }
    }

    /// Defers a mutant that is unlikely to compile to the exact build. Its failing copy would cost another round, and a
    /// round costs less there than in the survey build.
    fn defer(&mut self, body: BodyId, mutant: MutantId) {
        match self.can_copy(body) {
            true => self.routes.change(mutant, Route::Deferred, Detour::SwitchDoesNotCompile),
            false => self.step_back(body, mutant),
        }
    }

    fn reject(&mut self, mutant: MutantId, rejection: Rejection) {
        self.routes.change(mutant, Route::Unviable(rejection), None);
    }
}

/// Returns why the error makes the mutant unviable. A copy that panics in place of an endless loop is reported as the
/// lint that would reject the real diff.
fn rejection_of(mutant: &Mutant, error: &CompileError) -> Rejection {
    match &error.rejection {
        Rejection::Error(message) if mutant.endless_at.is_some() && message.contains(NEVER_ENDS) => {
            Rejection::Lint { name: ENDLESS_CONSTANT.to_owned(), message: NEVER_ENDS.to_owned() }
        }
        rejection => rejection.clone(),
    }
}

fn sort_by_body<'a>(
    catalog: &Catalog,
    woven: &WovenFiles,
    errors: &[&'a CompileError],
) -> BTreeMap<BodyId, BodyErrors<'a>> {
    let mut blamed: BTreeMap<BodyId, BodyErrors> = BTreeMap::new();
    let body_of = |mutant: MutantId| catalog.body_of(&catalog.mutants[mutant]);
    for &error in errors {
        let origins = |places: &'a [Place]| {
            places.iter().filter_map(|place| Some((place.file, woven[place.file].origin(&place.range)?)))
        };
        let is_inserted = |origin: &Origin| {
            origin.first == origin.last
                && matches!(
                    origin.first,
                    Owner::Inline(_)
                        | Owner::Copy(_)
                        | Owner::Unchanged(_)
                        | Owner::Premise(_)
                        | Owner::Comparison { .. }
                )
        };
        match origins(&error.primary).map(|(_, origin)| origin).find(is_inserted) {
            Some(Origin { first: Owner::Copy(id), .. }) => {
                blamed.entry(body_of(id)).or_default().in_copies.push((id, error))
            }
            Some(Origin { first: Owner::Comparison { mutant, .. }, .. }) => {
                blamed.entry(body_of(mutant)).or_default().unchanged_copy_fails = true
            }
            Some(Origin { first: Owner::Unchanged(body), .. }) => {
                blamed.entry(body).or_default().unchanged_copy_fails = true
            }
            Some(Origin { first: Owner::Premise(body), .. }) => blamed.entry(body).or_default().premise_fails = true,
            Some(Origin { first: Owner::Inline(id), is_whole, .. }) => {
                blamed.entry(body_of(id)).or_default().in_own_text.push((id, error, is_whole));
            }
            _ => {
                let primary = origins(&error.primary).map(|place| (place, true));
                for ((file, origin), is_primary) in primary.chain(origins(&error.related).map(|place| (place, false))) {
                    // A note that merely shows where a function is declared is no evidence against its body.
                    let is_in = |body: &BodyId| {
                        let body = &catalog.bodies[*body];
                        let range = if is_primary { &body.range } else { &body.inside };
                        body.file == file && range.start <= origin.in_source.start && origin.in_source.end <= range.end
                    };
                    if let Some(body) = catalog.bodies.indices().rev().find(is_in) {
                        blamed.entry(body).or_default().elsewhere.push((error, origin, is_primary));
                    }
                }
            }
        }
    }
    blamed
}
