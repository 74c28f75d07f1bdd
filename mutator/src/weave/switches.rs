//! Writes the text of each probe and switch. That text has no line breaks, so line numbers are preserved. The original
//! comes first in every switch, so that it decides the types and a type error is reported in the mutant.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use itertools::Itertools;

use super::plan::{Depth, Plan};
use super::routes::Route;
use super::splice::{Layer, Owner, Splices, Text};
use super::text::{in_place, on_one_line, turn_in};
use crate::ids::{BodyId, ConditionId, MutantId, ProbeId};
use crate::mutate::{ArmForm, Body, Catalog, Exactness, Premise, Probe, ProbeKind, Reading, Shape};
use crate::source::SourceFile;

/// Woven code reads a variable whose name is this prefix plus a condition's number. rustc then lists the variable in
/// its dep-info, unless `cfg` removed the code.
pub const BUILT_MARKER: &str = "MUTATOR_BUILT_";

/// A value to use in place of a mutant's number. It switches to an unedited copy, which is woven like the mutants'
/// copies.
pub const UNCHANGED: u32 = u32::MAX;

#[derive(Default)]
pub struct Parts {
    pub probes: Vec<ProbeId>,
    pub conditions: Vec<ConditionId>,
    pub mutants: Vec<MutantId>,
}

/// Weaves one body.
pub struct BodyWeaver<'a> {
    pub catalog: &'a Catalog,
    pub plan: &'a Plan,
    pub file: &'a SourceFile,
    pub index: BodyId,
    pub body: &'a Body,
    pub parts: &'a Parts,
    pub runtime: &'static str,
    pub splices: &'a mut Splices,
}

impl BodyWeaver<'_> {
    pub fn weave(&mut self) {
        if self.plan.depths[self.index] == Depth::Untouched {
            return;
        }
        self.markers();
        self.const_twins();
        if !self.plan.has_switches(self.index) {
            return;
        }
        // Woven code cannot be `const`. It must not be forced inline either: every copy of a caller would then hold
        // every copy of this function, and the compiler would take minutes.
        for range in self.body.const_token.iter().chain(&self.body.forced_inlining) {
            let line_breaks: String = self.file.text[range.clone()].matches('\n').collect();
            self.splices.replace(range, scaffold(self.body.entry, line_breaks));
        }
        self.entry();
        self.parts.probes.iter().for_each(|&id| self.branch(id, &self.catalog.probes[id]));
        if !self.plan.is_probed(self.index) {
            return;
        }
        self.compared_expansions();
        let mut sites: BTreeMap<ProbeId, Vec<MutantId>> = BTreeMap::new();
        let (mut observers, mut premises) = (BTreeSet::new(), BTreeSet::new());
        for &mutant in &self.parts.mutants {
            let is_of_body = *self.catalog.shape_of(&self.catalog.mutants[mutant]) == Shape::Return;
            observers.extend(self.plan.observer(self.catalog, mutant).map(|observer| (observer, is_of_body)));
            if self.plan.routes[mutant] != Route::Inline {
                continue;
            }
            if let Exactness::Exact(needed) = &self.catalog.mutants[mutant].exactness {
                premises.extend(needed.iter().copied());
            }
            sites.entry(self.catalog.mutants[mutant].site).or_default().push(mutant);
        }
        premises.into_iter().for_each(|premise| self.premise(&self.catalog.premises[premise]));
        sites.iter().for_each(|(&site, mutants)| self.switch(site, mutants));
        observers.iter().for_each(|&(observer, is_of_body)| self.observer(observer, is_of_body));
    }

    fn markers(&mut self) {
        let entry = self.body.entry;
        let mut at_start = String::new();
        for &id in &self.parts.conditions {
            let condition = &self.catalog.conditions[id];
            let marker =
                format!("{} let _ = {}::option_env!(\"{BUILT_MARKER}{id}\"); ", condition.attributes, self.runtime);
            match condition.place {
                Some(place) => self.splices.insert(place, Layer::Marker, scaffold(entry, marker)),
                None => at_start += &marker,
            }
        }
        if self.body.is_function {
            self.splices.insert(self.body.inside.start, Layer::Marker, scaffold(entry, at_start));
        } else {
            let before = [scaffold(entry, format!("{{ {at_start}")), self.constant_twins()].concat();
            self.splices.wrap(&self.body.inside, Layer::Marker, before, scaffold(entry, " }"));
        }
    }

    /// Makes a procedural macro compare its mutants' output with the original's. The call goes before any probe, so
    /// that nothing woven runs outside the comparison.
    fn compared_expansions(&mut self) {
        let Some(inputs) = &self.body.macro_inputs else { return };
        let input =
            |name: &Option<String>| name.as_ref().map_or("Default::default()".into(), |it| format!("{it}.clone()"));
        let call = format!("self::{}({})", self.body.name, inputs.iter().map(input).join(", "));
        let caught = format!("::std::panic::catch_unwind(::std::panic::AssertUnwindSafe(|| {call}))");
        let text = format!(
            "for __r in {}::compare_expansions(|| {caught}) {{ return __r.unwrap_or_else(|__p| ::std::panic::resume_unwind(__p)); }} ",
            self.runtime
        );
        self.splices.insert(self.body.inside.start, Layer::Marker, scaffold(self.body.entry, text));
    }

    fn branch(&mut self, id: ProbeId, probe: &Probe) {
        let repeats = matches!(&probe.kind, ProbeKind::Arm(arm) if arm.repeats());
        let turn = repeats.then(|| turn_in(self.catalog, self.index));
        let step: String =
            turn.into_iter().chain(self.plan.is_probed(self.index).then(|| self.at(id) + "; ")).collect();
        if step.is_empty() {
            return;
        }
        match &probe.kind {
            ProbeKind::After { next } => self.splices.insert(*next, Layer::Branch, scaffold(id, step)),
            ProbeKind::Try => {
                self.wrap(id, &probe.range, Layer::Try, format!(" {}::passing({id}, ", self.runtime), ")")
            }
            ProbeKind::Arm(arm) => match arm.form {
                ArmForm::Block | ArmForm::LoopBody => {
                    self.splices.insert(probe.range.start, Layer::Branch, scaffold(id, step))
                }
                ArmForm::Expression => self.wrap(id, &probe.range, Layer::Branch, format!("{{ {step}"), " }"),
                ArmForm::MissingElse => self.wrap(id, &probe.range, Layer::Else, "", format!(" else {{ {step}}}")),
                ArmForm::Operand => {}
            },
            ProbeKind::Entry | ProbeKind::Site(_) | ProbeKind::Observer(_) => {}
        }
    }

    fn switch(&mut self, site: ProbeId, mutants: &[MutantId]) {
        let Probe { range, kind: ProbeKind::Site(shape), .. } = &self.catalog.probes[site] else { return };
        let (at, runtime) = (self.at(site), self.runtime);
        let catalog = self.catalog;
        let replacement = |id: MutantId| catalog.mutants[id].edit.replacement.trim();
        // Builds the arms that follow the original's. The last arm is the wildcard.
        let arms = |original_end: &str, version: &dyn Fn(MutantId) -> String, end: &str| {
            let mut text = scaffold(site, original_end);
            for &id in mutants {
                let number = if Some(&id) == mutants.last() { "_".to_owned() } else { (id + 1).to_string() };
                text.extend([(Owner::Scaffold(site), format!(", {number} => ")), (Owner::Inline(id), version(id))]);
            }
            [text, scaffold(site, end)].concat()
        };
        match shape {
            // Each version is in parentheses, since an arm that starts with a `match` or an `if` would end with it.
            Shape::Expression => {
                let mut version = |id: Option<MutantId>, is_a_copy: bool| {
                    let edit = id.map(|id| &self.catalog.mutants[id].edit);
                    let edits = Vec::from_iter(edit.map(|edit| (edit.range.clone(), edit.replacement.clone())));
                    match is_a_copy {
                        true => {
                            in_place((self.file, self.splices), (range, edits), ['(', ')'], self.body.is_under_a_macro)
                        }
                        false => format!("( {} )", on_one_line(self.file, range, edits)),
                    }
                };
                let is_a_copy = |id: MutantId| self.plan.is_switched_to_a_copy(self.catalog, id);
                let versions: BTreeMap<_, _> =
                    mutants.iter().map(|&id| (id, version(Some(id), is_a_copy(id)))).collect();
                let mut after = scaffold(site, ")");
                if mutants.iter().any(|&id| is_a_copy(id)) {
                    after.extend(
                        [format!(", {UNCHANGED} => "), version(None, true)].map(|it| (Owner::Scaffold(site), it)),
                    );
                }
                after.extend(arms("", &|id| versions[&id].clone(), " })"));
                self.splices.wrap(range, Layer::Switch, scaffold(site, format!("(match {at} {{ 0 => (")), after);
            }
            Shape::Operands { operator, by_reference } => {
                let (borrow, read, at) = match by_reference {
                    true => ("&", "*", format!("{runtime}::at_pair({site}, __l, __r)")),
                    false => ("", "", at),
                };
                let joined = |operator: &str| format!("{read}__l {operator} {read}__r");
                let original =
                    format!(")) {{ (__l, __r) => match {at} {{ 0 => {}", joined(&self.file.text[operator.clone()]));
                let after = arms(&original, &|id| joined(replacement(id)), " } })");
                self.splices.wrap(range, Layer::Operands, scaffold(site, format!("(match ({borrow}(")), after);
                self.splices.replace(operator, scaffold(site, format!("), {borrow}(")));
            }
            Shape::Operand { operator } => {
                let original = format!(",) {{ (__v,) => match {at} {{ 0 => {}__v", &self.file.text[operator.clone()]);
                let after = arms(&original, &|_| "__v".to_owned(), " } })");
                self.splices.wrap(range, Layer::Operands, scaffold(site, "(match ("), after);
                self.splices.replace(operator, Vec::new());
            }
            Shape::Statement { .. } => self.wrap(site, range, Layer::Statement, format!("if {at} == 0 {{ "), " }"),
            Shape::Pattern => self.wrap(site, range, Layer::Switch, "", format!(" if {at} == 0")),
            Shape::Return => {
                let version = |id| match self.plan.observer(self.catalog, id) {
                    Some(observer) => format!("{}{})", self.reader(observer), replacement(id)),
                    None => format!("({})", replacement(id)),
                };
                let after = arms(" }", &version, " }");
                self.splices.wrap(range, Layer::Return, scaffold(site, format!("match {at} {{ 0 => {{ ")), after);
            }
            Shape::Constant => {}
        }
    }

    /// Checks a premise by adding a second copy of the expression, which nothing uses and which never runs. The
    /// compiler rejects that copy if it cannot infer its type without context.
    fn premise(&mut self, Premise { body, range, numbers }: &Premise) {
        let runtime = self.runtime;
        let untyped = numbers.iter().map(|number| (number.clone(), format!("{runtime}::untyped()")));
        let copy = self.edited(range, untyped.collect());
        let before = format!(" {runtime}::second(if false {{ loop {{}} let _ = {copy}; }}, ");
        let text = |text: String| vec![(Owner::Premise(*body), text)];
        self.splices.wrap(range, Layer::Premise, text(before), text(")".to_owned()));
    }

    fn observer(&mut self, id: ProbeId, is_of_body: bool) {
        let ProbeKind::Observer(observer) = &self.catalog.probes[id].kind else { return };
        let reader = self.reader(id);
        for (at, range) in observer.ranges.iter().enumerate() {
            match &observer.reading {
                Reading::Place(place) => {
                    let after = format!("; {reader}&{}); }})", self.file.one_line(place));
                    self.wrap(id, range, Layer::Observer, "({ ", after);
                }
                _ if is_of_body && at == 0 => self.wrap(id, range, Layer::BodyObserver, format!("{reader}{{ "), " })"),
                _ => self.wrap(id, range, Layer::Observer, format!(" {reader}"), ")"),
            }
        }
    }

    /// Returns the start of the runtime call that reads this observer's value, up to where the value goes.
    pub fn reader(&self, id: ProbeId) -> String {
        let function = match &self.catalog.probes[id].kind {
            ProbeKind::Observer(observer) => match observer.reading {
                Reading::Value => "seen",
                Reading::Option => "seen_option",
                Reading::Result => "seen_result",
                Reading::Vec => "seen_vec",
                Reading::Place(_) => "seen_place",
            },
            _ => "seen",
        };
        format!("{}::{function}({id}, ", self.runtime)
    }

    fn at(&self, probe: ProbeId) -> String {
        format!("{}::at({probe})", self.runtime)
    }

    fn wrap(
        &mut self,
        probe: ProbeId,
        range: &Range<usize>,
        layer: Layer,
        before: impl Into<String>,
        after: impl Into<String>,
    ) {
        self.splices.wrap(range, layer, scaffold(probe, before), scaffold(probe, after));
    }
}

pub fn scaffold(probe: ProbeId, text: impl Into<String>) -> Text {
    vec![(Owner::Scaffold(probe), text.into())]
}
