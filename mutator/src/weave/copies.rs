//! Whole copies of a body with one edit made. The compiler treats such a copy as it would the plain diff.

use std::ops::Range;

use itertools::Itertools;

use super::exact::SPARE_COPY_BYTES;
use super::plan::evaluated_edit;
use super::routes::Route;
use super::splice::{Layer, Owner, Text};
use super::switches::{BodyWeaver, scaffold};
use super::text::{Edits, in_place, on_one_line, with_steps};
use crate::ids::MutantId;
use crate::mutate::{Body, Operator};

/// The types whose `==` the compiler can evaluate, and whose equal values cannot be told apart.
const COMPARABLE: [&str; 14] =
    ["u8", "u16", "u32", "u64", "u128", "usize", "i8", "i16", "i32", "i64", "i128", "isize", "bool", "char"];

impl BodyWeaver<'_> {
    /// Returns an unused twin for each mutant of this constant. The compiler evaluates the twins, which finds the
    /// mutants that overflow without a build for each. Where the type is comparable, each twin also gets two index
    /// expressions. One is out of bounds only if the twin equals the original, and the other only if it differs, so the
    /// compiler's warning reveals which holds.
    pub fn constant_twins(&self) -> Text {
        let code = &self.file.text[self.body.inside.clone()];
        let budget = SPARE_COPY_BYTES / code.len();
        let is_open = |&&id: &&MutantId| matches!(self.plan.routes[id], Route::Rebuild | Route::Twinned);
        let mutants: Vec<_> = self.parts.mutants.iter().filter(is_open).take(budget).collect();
        let Some(ty) = self.body.value_type.as_ref().filter(|_| self.plan.can_copy(self.index) && !mutants.is_empty())
        else {
            return Vec::new();
        };
        let ty = self.file.one_line(ty);
        // The twins are items of their own, in which `Self` means nothing.
        if self.file.tokens_in(&self.body.range).iter().any(|token| self.file.text[token.clone()] == *"Self") {
            return Vec::new();
        }
        // A macro such as `line!` may give a copy another value, and a crate may declare a `u8` of its own.
        let has_macro = self.file.tokens_in(&self.body.inside).windows(2).any(|pair| {
            let [name, mark] = [0, 1].map(|at| &self.file.text[pair[at].clone()]);
            mark == "!" && name.ends_with(char::is_alphanumeric) && name != "cfg"
        });
        let declares = |kind: &str| self.catalog.outline.types.contains(&format!("{kind} {ty}"));
        let is_renamed = declares("type") || declares("struct") || self.file.text.contains(&format!("type {ty}"));
        // Only an enum without fields can be cast, and no two of its variants cast to the same number.
        let cast = if declares("enum") { " as i128" } else { "" };
        let is_comparable = (COMPARABLE.contains(&&*ty) || declares("enum")) && !has_macro && !is_renamed;
        let copy = |mutant| self.edited(&self.body.inside, self.edits_of_copy(mutant));
        let mut text = vec![(Owner::Unchanged(self.index), format!("const __ORIGINAL: {ty} = {}; ", copy(None)))];
        for &id in mutants {
            text.push((Owner::Copy(id), format!("const __MUTANT_{id}: {ty} = {}; ", copy(Some(id)))));
            for (are_equal, name, test) in
                [(true, "same", "=="), (false, "other", "!=")].into_iter().filter(|_| is_comparable)
            {
                let index = format!("((__MUTANT_{id}{cast}) {test} (__ORIGINAL{cast})) as usize");
                let comparison = format!("fn __{name}_{id}() {{ const AT: usize = {index}; [()][AT] }} ");
                text.push((Owner::Comparison { mutant: id, are_equal }, comparison));
            }
        }
        text
    }

    /// Adds unused `const fn` twins for the mutants of a `const fn`. The woven function loses its `const`, so only in
    /// such a twin does the compiler check a mutant against the rules for a `const fn`.
    pub fn const_twins(&mut self) {
        if self.body.const_token.is_none() || !self.plan.can_copy(self.index) {
            return;
        }
        let twin = |name: String, range: &Range<usize>, replacement: &str| {
            let edits = vec![(self.body.name_range.clone(), name), (range.clone(), replacement.to_owned())];
            format!(" {} {}", self.body.conditions, self.edited(&self.body.range, edits))
        };
        let is_worth_a_twin = |&&id: &&MutantId| match self.plan.routes[id] {
            Route::Off | Route::Unviable(_) | Route::Twinned => false,
            _ => !self.plan.is_probed(self.index) || self.catalog.mutants[id].operator == Operator::Body,
        };
        let mut text: Text = Vec::new();
        for &id in self.parts.mutants.iter().filter(is_worth_a_twin) {
            let edit = &self.catalog.mutants[id].edit;
            text.push((Owner::Copy(id), twin(format!("__mutant_{id}"), &edit.range, &edit.replacement)));
        }
        if !text.is_empty() {
            text.push((
                Owner::Unchanged(self.index),
                twin(format!("__control_{}", self.index), &self.body.inside, "loop {}"),
            ));
            self.splices.wrap(&self.body.range, Layer::Marker, Vec::new(), text);
        }
    }

    /// Counts a step at the start of the function, and switches to the copy of whichever mutant is on there. Each
    /// version is an arm of a `match` and none returns early, so that a macro which wraps the body wraps them all.
    pub fn entry(&mut self) {
        let (Body { entry, inside, .. }, runtime) = (self.body, self.runtime);
        let is_copied =
            |&id: &MutantId| self.plan.routes[id] != Route::Twinned && self.plan.has_real_text(self.catalog, id);
        let mut copies = self.parts.mutants.iter().copied().filter(is_copied).map(Some).collect_vec();
        copies.extend((!copies.is_empty()).then_some(None));
        let count = copies.len() + 1;
        let (before_original, after_original) = if count > 1 { self.as_one_type(0, count) } else { Default::default() };
        let mut arms = scaffold(*entry, after_original);
        for (at, &mutant) in copies.iter().enumerate() {
            let (owner, number) = mutant
                .map_or((Owner::Unchanged(self.index), "_".to_owned()), |id| (Owner::Copy(id), (id + 1).to_string()));
            let ((before, after), edits) = (self.as_one_type(at + 1, count), self.edits_of_copy(mutant));
            let copy = in_place((self.file, self.splices), (inside, edits), ['{', '}'], self.body.is_under_a_macro);
            arms.extend([format!(", {number} => {before}"), copy, after].map(|text| (owner, text)));
        }
        let start = match copies.is_empty() {
            true => format!("{runtime}::step({entry}); {{ "),
            false => format!("match {runtime}::step({entry}) {{ 0 => {before_original}{{ "),
        };
        let end = scaffold(*entry, if copies.is_empty() { "" } else { " }" });
        self.splices.wrap(inside, Layer::Entry, scaffold(*entry, start), [scaffold(*entry, " }"), arms, end].concat());
    }

    /// Returns the text to put before and after one of `count` versions of the body, so that all have the same type. If
    /// the function returns an iterator, each version becomes a leaf of a tree of `Either`.
    fn as_one_type(&self, version: usize, count: usize) -> (String, String) {
        let Some(item) = &self.body.item_type else { return Default::default() };
        let half = count / 2;
        if half == 0 {
            // Each leaf states the item type, so that rustc reports a wrong one there and not only in the signature.
            return (format!("{}::yielding::<{}, _>(", self.runtime, self.file.one_line(item)), ")".to_owned());
        }
        let (side, (before, after)) = match version.checked_sub(half) {
            None => ("Left", self.as_one_type(version, half)),
            Some(version) => ("Right", self.as_one_type(version, count - half)),
        };
        (format!("{}::Either::{side}({before}", self.runtime), after + ")")
    }

    /// Returns the edits that turn the body into this mutant's copy, or into the unchanged copy for `None`.
    fn edits_of_copy(&self, mutant: Option<MutantId>) -> Edits {
        let edit = mutant.map(|id| &self.catalog.mutants[id]);
        let edit = edit.map(|mutant| if self.body.is_function { mutant.edit.clone() } else { evaluated_edit(mutant) });
        // The unchanged copy has every observer, so that an error in an observer is not blamed on a mutant.
        let copied = self.parts.mutants.iter().filter(|&&id| self.plan.routes[id] == Route::Copied);
        let observers = copied.filter(|&&id| mutant.is_none_or(|own| own == id));
        let observers = observers.filter_map(|&id| self.plan.observer(self.catalog, id)).unique();
        let readings = observers.flat_map(|observer| {
            let Range { start, end } = self.catalog.probes[observer].range;
            [(start..start, self.reader(observer)), (end..end, ")".to_owned())]
        });
        let own = edit.iter().map(|edit| (edit.range.clone(), edit.replacement.clone()));
        with_steps(self.catalog, self.index, edit.as_ref(), readings.chain(own).collect())
    }

    pub fn edited(&self, range: &Range<usize>, edits: Edits) -> String {
        on_one_line(self.file, range, edits)
    }
}
