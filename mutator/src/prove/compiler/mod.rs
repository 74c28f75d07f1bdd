//! A second look at the mutants that survived, with a larger budget and with the compiler's help.

mod arguments;
mod code;
mod types;

use std::collections::BTreeMap;

use super::budget::Budget;
use super::compare::Comparison;
use super::patch::Outline;
use super::{Candidate, Proof, Source, for_each_body};
use crate::source::Edit;

/// The user's compiler, called as the build called it.
pub trait Compiler {
    /// The crates, by any numbering, that hold the candidate with this index.
    fn units_of(&self, candidate: usize) -> Vec<usize>;

    /// What a crate compiles to with these texts in place of some sources. Nothing if it does not compile.
    fn emit(&mut self, unit: usize, texts: BTreeMap<usize, String>, output: Output) -> Option<String>;
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Output {
    /// Unoptimised MIR, which spells out every type.
    Types,
    /// Optimised assembly, with the build's own overflow checks and debug assertions.
    Code,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Rungs {
    Reasoning,
    /// Compare the compiled code too.
    Full,
}

#[derive(Default)]
struct Assessment {
    proof: Option<Proof>,
    /// The operands whose types a proof hangs on.
    questions: Vec<types::Question>,
    trial: Option<code::Trial>,
}

pub fn of_survivors(
    sources: &[Source],
    survivors: &[Candidate],
    compiler: &mut dyn Compiler,
    rungs: Rungs,
) -> Vec<Option<Proof>> {
    let mut found: Vec<Assessment> = for_each_body(sources, survivors, Budget::THOROUGH, |subject, text, mutants| {
        let mut comparison = Comparison::new(subject, text);
        let outline = (rungs == Rungs::Full).then(|| Outline::of(subject.body));
        let assess = |&(index, candidate): &(usize, &Candidate)| {
            let edit = candidate.edit;
            let proof = comparison.as_mut().and_then(|comparison| comparison.proof(edit));
            let trial =
                outline.as_ref().and_then(|outline| code::Trial::of(subject, text, &outline.patch(text, edit)?));
            (index, Assessment { proof, trial, questions: Vec::new() })
        };
        let mut found: Vec<_> = mutants.iter().map(assess).collect();
        types::add_questions(subject, text, mutants, &mut found);
        found
    });
    types::prove(sources, survivors, compiler, &mut found);
    code::prove(sources, compiler, &mut found);
    found.into_iter().map(|assessment| assessment.proof).collect()
}

/// The sources with edits made. Edits that start at one spot are made in the order given.
fn edited(sources: &[Source], mut edits: Vec<(usize, Edit)>) -> BTreeMap<usize, String> {
    edits.sort_by_key(|(source, edit)| (*source, edit.range.start));
    let apply = |edits: &[(usize, Edit)]| {
        let (source, mut text) = (edits[0].0, sources[edits[0].0].text.to_owned());
        edits.iter().rev().for_each(|(_, edit)| text.replace_range(edit.range.clone(), &edit.replacement));
        (source, text)
    };
    edits.chunk_by(|a, b| a.0 == b.0).map(apply).collect()
}

fn insertion(at: usize, text: impl Into<String>) -> Edit {
    Edit { range: at..at, replacement: text.into() }
}

/// The candidates that `is_wanted` picks, by the crates that hold them.
fn by_unit(
    compiler: &dyn Compiler,
    found: &[Assessment],
    is_wanted: fn(&Assessment) -> bool,
) -> BTreeMap<usize, Vec<usize>> {
    let mut groups: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    for (index, _) in found.iter().enumerate().filter(|(_, it)| it.proof.is_none() && is_wanted(it)) {
        compiler.units_of(index).into_iter().for_each(|unit| groups.entry(unit).or_default().push(index));
    }
    groups
}
