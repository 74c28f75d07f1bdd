//! Whole copies of a body with one edit made. The compiler treats such a copy as it would the plain diff.

use std::ops::Range;

use itertools::Itertools;

use super::plan::{Route, evaluated_edit};
use super::splice::{Layer, Owner, Text};
use super::switches::{BodyWeaver, OPTIMISED, UNCHANGED, runtime_in, scaffold};
use crate::ids::{BodyId, MutantId};
use crate::mutate::{ArmForm, Body, Catalog, Operator, Probe, ProbeKind, Viability};
use crate::source::{Edit, SourceFile};

/// The most bytes of copies that one function gets merely to settle doubts.
const SPARE_COPY_BYTES: usize = 40_000;

/// Types whose `==` the compiler can work out, and means that two values cannot be told apart.
const COMPARABLE: [&str; 14] =
    ["u8", "u16", "u32", "u64", "u128", "usize", "i8", "i16", "i32", "i64", "i128", "isize", "bool", "char"];

impl BodyWeaver<'_> {
    /// The compiler evaluates each mutant of a constant beside it, which finds those that overflow without a build each.
    /// An index that is out of bounds only if the two are equal, and one that is only if they differ, make it say which.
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
        // A macro such as `line!` may give a copy another value, and a crate may declare a `u8` of its own.
        let has_macro = self.file.tokens_in(&self.body.inside).windows(2).any(|pair| {
            let [name, mark] = [0, 1].map(|at| &self.file.text[pair[at].clone()]);
            mark == "!" && name.ends_with(char::is_alphanumeric) && name != "cfg"
        });
        let declares = |kind: &str| self.catalog.outline.types.contains(&format!("{kind} {ty}"));
        let is_renamed = declares("type") || declares("struct") || self.file.text.contains(&format!("type {ty}"));
        // Only an enum without fields can be cast, and no two of its variants give one number.
        let cast = if declares("enum") { " as i128" } else { "" };
        let is_comparable = (COMPARABLE.contains(&&*ty) || declares("enum")) && !has_macro && !is_renamed;
        let mut text = vec![(Owner::Unchanged(self.index), format!("const __ORIGINAL: {ty} = {}; ", self.copy(None)))];
        for &id in mutants {
            text.push((Owner::Copy(id), format!("const __MUTANT_{id}: {ty} = {}; ", self.copy(Some(id)))));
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

    /// Only as a `const fn` does the compiler hold a mutant to the rules of one, so each gets an unused twin that is.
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

    /// A function with no mutant on runs without its switches. In a debug build they cost less, so there the copy is
    /// worth compiling only for code that is likely to repeat.
    pub fn plain_copy(&mut self) {
        let Body { entry, inside, has_opaque_type, .. } = self.body;
        if *has_opaque_type || self.file.is_proc_macro || !self.plan.can_copy(self.index) || self.parts.has_twins {
            return;
        }
        // The copy also holds the functions inside this one, without their switches.
        let (runtime, last) = (self.runtime, self.catalog.probes_within(self.index).last().unwrap_or(*entry));
        let steps =
            loop_steps(self.catalog, self.index, None).map(|(at, _)| (at, format!("{runtime}::count_a_step();")));
        let copy = self.edited(inside, steps.collect());
        let condition = if self.parts.repeats { String::new() } else { format!("#[cfg({OPTIMISED})] ") };
        let text = format!("{condition}if {runtime}::is_idle({entry}, {last}) {{ return {{ {copy} }}; }} ");
        self.splices.insert(inside.start, Layer::Entry, vec![(Owner::Unchanged(self.index), text)]);
    }

    /// A doubtful inline mutant gets a copy too. It is compiled, and never switched to.
    pub fn entry(&mut self) {
        let entry = self.body.entry;
        let mut budget =
            if self.plan.can_copy(self.index) { SPARE_COPY_BYTES / self.body.inside.len().max(1) } else { 0 };
        let is_copied = |&id: &MutantId| match self.plan.routes[id] {
            Route::Inline if self.catalog.mutants[id].viability == Viability::Doubtful && budget > 0 => {
                budget -= 1;
                true
            }
            ref route => *route == Route::Copied,
        };
        let mut copies = self.parts.mutants.iter().copied().filter(is_copied).map(Some).collect_vec();
        copies.extend((!copies.is_empty()).then_some(None));
        let mut text = scaffold(entry, format!("match {} {{ ", self.step(entry)));
        for (at, &mutant) in copies.iter().enumerate() {
            let (owner, number) =
                mutant.map_or((Owner::Unchanged(self.index), UNCHANGED), |id| (Owner::Copy(id), id.raw() + 1));
            let (before, after) = self.as_one_type(at, copies.len() + 1);
            text.push((owner, format!("{number} => return {before}{}{after}, ", self.copy(mutant))));
        }
        text.extend(scaffold(entry, "_ => {} } "));
        self.splices.insert(self.body.inside.start, Layer::Entry, text);
        // The block also keeps the body's items and imports out of the scope of a mutant that replaces it.
        let (before, after) = self.as_one_type(copies.len(), copies.len() + 1);
        self.splices.wrap(&self.body.inside, Layer::Body, scaffold(entry, before), scaffold(entry, after));
    }

    /// What stands around the statements of one of so many versions. Their iterators are the leaves of a tree of types.
    fn as_one_type(&self, version: usize, count: usize) -> (String, String) {
        let half = count / 2;
        if half == 0 || !self.body.returns_an_iterator {
            return ("{ ".to_owned(), " }".to_owned());
        }
        let (side, (before, after)) = match version.checked_sub(half) {
            None => ("Left", self.as_one_type(version, half)),
            Some(version) => ("Right", self.as_one_type(version, count - half)),
        };
        (format!("{}::Either::{side}({before}", self.runtime), after + ")")
    }

    /// The body with a mutant's edit, and with a step in each loop so that it can be found to run away.
    fn copy(&self, mutant: Option<MutantId>) -> String {
        let edit = mutant.map(|id| &self.catalog.mutants[id]);
        let edit = edit.map(|mutant| if self.body.is_function { mutant.edit.clone() } else { evaluated_edit(mutant) });
        let edit = edit.as_ref();
        let steps = loop_steps(self.catalog, self.index, edit);
        // The unchanged copy has them all, so that no error of theirs is laid to a mutant.
        let copied = self.parts.mutants.iter().filter(|&&id| self.plan.routes[id] == Route::Copied);
        let observers = copied.filter(|&&id| mutant.is_none_or(|own| own == id));
        let observers = observers.filter_map(|&id| self.plan.observer(self.catalog, id)).unique();
        let readings = observers.flat_map(|observer| {
            let Range { start, end } = self.catalog.probes[observer].range;
            [(start..start, self.reader(observer)), (end..end, ")".to_owned())]
        });
        let edit = edit.map(|edit| (edit.range.clone(), edit.replacement.clone()));
        self.edited(&self.body.inside, steps.chain(readings).chain(edit).collect())
    }

    pub fn edited(&self, range: &Range<usize>, edits: Vec<(Range<usize>, String)>) -> String {
        edited(self.file, range, edits)
    }
}

/// The edits that put a step into each loop of a function, but for those that `edit` takes away.
pub fn loop_steps(
    catalog: &Catalog,
    body: BodyId,
    edit: Option<&Edit>,
) -> impl Iterator<Item = (Range<usize>, String)> {
    let runtime = runtime_in(&catalog.files[catalog.bodies[body].file]);
    let loops = catalog.probes_of(body).filter_map(|id| match &catalog.probes[id] {
        Probe { kind: ProbeKind::Arm(arm), range, .. } if arm.form == ArmForm::LoopBody => Some((id, range.start)),
        _ => None,
    });
    let kept = loops.filter(move |(_, start)| edit.is_none_or(|it| *start <= it.range.start || *start >= it.range.end));
    kept.map(move |(id, start)| (start..start, format!("{runtime}::step({id});")))
}

/// The code in `range` on one line, with these edits made.
pub fn edited(file: &SourceFile, range: &Range<usize>, mut edits: Vec<(Range<usize>, String)>) -> String {
    edits.sort_by_key(|(range, _)| (range.start, range.end));
    let (mut parts, mut from) = (Vec::new(), range.start);
    for (cut, replacement) in edits {
        parts.extend([file.one_line(&(from..cut.start)), replacement]);
        from = cut.end;
    }
    parts.push(file.one_line(&(from..range.end)));
    parts.retain(|part| !part.is_empty());
    parts.join(" ")
}
