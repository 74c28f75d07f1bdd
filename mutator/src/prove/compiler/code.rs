//! The Compiler rung: a mutant whose crate compiles to the same optimised code is a no-op.
//!
//! Code that is never emitted is the same too. So the function is exported, which makes the compiler emit it whole and
//! for any caller, and a proof needs a positive control: a blatant change at the same site must change the code.

use std::collections::{BTreeMap, BTreeSet};

use quote::ToTokens;

use super::{Assessment, Compiler, Output, by_unit, edited, insertion};
use crate::prove::execute::Subject;
use crate::prove::names::{Code, identifiers};
use crate::prove::patch::Patch;
use crate::prove::site::{Kind, Site};
use crate::prove::{Proof, Source};
use crate::source::Edit;

const BLATANT: &str = "core::hint::black_box(31907_u32);";
/// Small enough to be one immediate operand on any processor.
const MARK: &str = "31907";

/// How one mutant is put to the compiler.
pub struct Trial {
    function: Function,
    mutant: Edit,
    control: Edit,
}

/// A source, and where in it an attribute of the function can go.
type Function = (usize, usize);

impl Trial {
    /// Nothing for code whose instances we cannot all see, or where equal code may rest on undefined behaviour.
    pub fn of(subject: Subject, text: &str, patch: &Patch) -> Option<Trial> {
        let (body, site) = (subject.body, Site::of(patch, text));
        let Code::Function(signature, block) = body.code else { return None };
        let mentions = |node: &dyn ToTokens, words: &[&str]| {
            identifiers(node.to_token_stream()).iter().any(|word| words.iter().any(|wanted| word == wanted))
        };
        if body.may_be_rewritten
            || subject.names.is_generic(body)
            || mentions(signature, &["impl", "async", "unsafe", "extern"])
            || mentions(block, &["unsafe"])
        {
            return None;
        }
        let old = text.get(site.range.clone())?;
        let control = match site.kind {
            Kind::Arm => insertion(site.range.start, format!("{old} if {{ {BLATANT} false }} => loop {{}}, ")),
            Kind::Statement | Kind::Assignment | Kind::Body => insertion(site.range.start, BLATANT),
            _ => Edit { range: site.range, replacement: format!("({{ {BLATANT} {old} }})") },
        };
        Some(Trial { function: (body.source, body.start?), mutant: in_place(patch.edit, text), control })
    }
}

/// The edit, padded or squeezed so that what follows keeps its line and column, which panics have compiled into them.
fn in_place(edit: &Edit, text: &str) -> Edit {
    let (old, mut edit) = (&text[edit.range.clone()], edit.clone());
    let width = |text: &str| text.chars().count();
    match old.rsplit_once('\n') {
        Some((_, last)) if !edit.replacement.contains('\n') => {
            edit.replacement += &("\n".repeat(old.matches('\n').count()) + &" ".repeat(width(last)));
        }
        _ if edit.replacement == format!("{old}=") && text[edit.range.end..].starts_with(' ') => edit.range.end += 1,
        _ => edit.replacement += &" ".repeat(width(old).saturating_sub(width(&edit.replacement))),
    }
    edit
}

pub(super) fn prove(sources: &[Source], compiler: &mut dyn Compiler, found: &mut [Assessment]) {
    let mut is_same: BTreeMap<usize, bool> = BTreeMap::new();
    for (unit, indices) in by_unit(compiler, found, |it| it.trial.is_some()) {
        let trials: Vec<_> = indices.iter().filter_map(|&index| Some((index, found[index].trial.as_ref()?))).collect();
        let exported = trials.iter().map(|(_, trial)| trial.function).collect();
        let proven = Bench { sources, compiler, unit, exported }.same_code(trials);
        for index in indices {
            *is_same.entry(index).or_insert(true) &= proven.contains(&index);
        }
    }
    let says = "with the function compiled for any caller, the crate's optimised code is the same, \
        and a blatant change at this site does alter it";
    for (index, _) in is_same.into_iter().filter(|(_, is_same)| *is_same) {
        found[index].proof = Some(Proof { rule: "compiler".into(), says: says.into() });
    }
}

struct Bench<'a> {
    sources: &'a [Source<'a>],
    compiler: &'a mut dyn Compiler,
    unit: usize,
    exported: BTreeSet<Function>,
}

impl Bench<'_> {
    fn same_code(&mut self, mut trials: Vec<(usize, &Trial)>) -> Vec<usize> {
        let Some(original) = self.compile([]) else { return Vec::new() };
        trials.retain(|(_, trial)| original.contains(&symbol(trial.function)));
        let mut proven = Vec::new();
        while !trials.is_empty() {
            // A sieve: one compile tries a mutant in each function, and most of them change their function's code.
            let mut taken = BTreeSet::new();
            let round: Vec<_> = trials.extract_if(.., |(_, trial)| taken.insert(trial.function)).collect();
            let together = self.compile(round.iter().map(|(_, trial)| (trial.function.0, trial.mutant.clone())));
            for &(index, trial) in &round {
                let [before, after] = [Some(&original), together.as_ref()].map(|code| outline(code?, trial.function));
                if before.is_some() && after.is_some() && before != after {
                    continue;
                }
                let source = trial.function.0;
                let alone =
                    if round.len() == 1 { together.clone() } else { self.compile([(source, trial.mutant.clone())]) };
                if alone.as_ref() == Some(&original)
                    && self
                        .compile([(source, trial.control.clone())])
                        .is_some_and(|control| shows_control(&control, &original))
                {
                    proven.push(index);
                }
            }
        }
        proven
    }

    fn compile(&mut self, changes: impl IntoIterator<Item = (usize, Edit)>) -> Option<String> {
        let export = |&function: &Function| {
            let attributes = format!("#[inline(never)] #[unsafe(export_name = \"{}\")] ", symbol(function));
            (function.0, insertion(function.1, attributes))
        };
        let edits: Vec<_> = self.exported.iter().map(export).chain(changes).collect();
        // A function within a function can lie inside another's edit.
        let clash = |(source, edit): &(usize, Edit)| {
            edits.iter().any(|(other, it)| {
                other == source && edit.range.start < it.range.start && it.range.start < edit.range.end
            })
        };
        if edits.iter().any(clash) {
            return None;
        }
        self.compiler.emit(self.unit, edited(self.sources, edits), Output::Code)
    }
}

/// Any insertion moves columns and so changes the code. The control's own number must have got there.
fn shows_control(control: &str, original: &str) -> bool {
    control.matches(MARK).count() > original.matches(MARK).count()
}

fn symbol((source, start): Function) -> String {
    format!("mutator_{source}_{start}_")
}

/// A function's instructions without their operands' numbered labels, which other functions' changes would shift.
fn outline(code: &str, function: Function) -> Option<Vec<&str>> {
    let lines = code.split_once(&format!("{}:\n", symbol(function)))?.1.lines();
    let instructions = lines.take_while(|line| !line.contains("func_end") && !line.contains(".cfi_endproc"));
    Some(instructions.map(|line| line.split(".L").next().unwrap_or(line)).collect())
}
