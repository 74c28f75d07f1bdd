//! Asks the compiler for the types of operands, where a proof hangs on one that no declaration gives.
//!
//! Each operand is passed through a generic function, and the MIR then names the instance that is called.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::{Assessment, Compiler, Output, by_unit, edited, insertion};
use crate::prove::budget::Budget;
use crate::prove::compare::Comparison;
use crate::prove::execute::{Hints, Operand, Run, Subject};
use crate::prove::names::{Code, Scalar, Ty};
use crate::prove::site::quoted;
use crate::prove::{Candidate, Mutants, Proof, Source, for_each_body};
use crate::source::Edit;

const PROBES: &str = "const fn __mutator_type<const N: usize, T>(it: T) -> T { it } \
    const fn __mutator_type_at<const N: usize, T: ?Sized>(it: &T) -> &T { it }";
/// The widest and the narrowest: guards hold for any width, and ranges for small ones.
const USUAL_TYPES: [Scalar; 2] = [Scalar::USIZE, Scalar::U8];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Question {
    source: usize,
    /// Just inside the opening brace of the operand's function.
    body: usize,
    operand: Operand,
}

/// Tries each unproven mutant as if all untyped operands were integers. Only one that is proven so is worth a compile.
pub(super) fn add_questions<'a>(
    subject: Subject<'a>,
    text: &'a str,
    mutants: &Mutants<'a>,
    found: &mut [(usize, Assessment)],
) {
    let (mut guesses, mut next) = (USUAL_TYPES.to_vec(), 0);
    let (source, body) = (subject.body.source, subject.body.range.start + 1);
    while let (Some(&guess), Code::Function(..)) = (guesses.get(next), subject.body.code) {
        let hints = Hints::Guess(guess);
        let Some(mut comparison) = Comparison::new(Subject { hints: &hints, budget: Budget::QUICK, ..subject }, text)
        else {
            return;
        };
        let Run { notes, facts, .. } = &comparison.original;
        let questions: Vec<_> = facts.guessed.iter().map(|&operand| Question { source, body, operand }).collect();
        if questions.is_empty() {
            return;
        }
        let others: Vec<Scalar> = notes.better_guesses.iter().copied().filter(|it| !guesses.contains(it)).collect();
        guesses.extend(others);
        for ((_, candidate), (_, it)) in mutants.iter().zip(&mut *found) {
            if it.proof.is_none() && it.questions.is_empty() && comparison.proof(candidate.edit).is_some() {
                it.questions.clone_from(&questions);
            }
        }
        next += 1;
    }
}

pub(super) fn prove(
    sources: &[Source],
    survivors: &[Candidate],
    compiler: &mut dyn Compiler,
    found: &mut [Assessment],
) {
    // An answer counts only if every crate that was asked gives it.
    let mut answers: BTreeMap<Question, Option<String>> = BTreeMap::new();
    for (unit, asking) in by_unit(compiler, found, |it| !it.questions.is_empty()) {
        let questions: BTreeSet<Question> = asking.iter().flat_map(|&index| &found[index].questions).copied().collect();
        let mir = compiler.emit(unit, edited(sources, probes(&questions)), Output::Types).unwrap_or_default();
        let mut types = types_in(&mir);
        for (number, question) in questions.into_iter().enumerate() {
            let ty = types.remove(&number).flatten().map(str::to_owned);
            answers
                .entry(question)
                .and_modify(|known| *known = known.take().filter(|it| Some(it) == ty.as_ref()))
                .or_insert(ty);
        }
    }
    let answers: Vec<(Question, String)> =
        answers.into_iter().filter_map(|(question, ty)| Some((question, ty?))).collect();
    let is_answered =
        |it: &Assessment| it.questions.iter().any(|asked| answers.iter().any(|(known, _)| known == asked));
    let asking: Vec<usize> = (0..found.len()).filter(|&index| is_answered(&found[index])).collect();
    let candidates: Vec<Candidate> = asking.iter().map(|&index| survivors[index].clone()).collect();
    let proofs = for_each_body(sources, &candidates, Budget::THOROUGH, |subject, text, mutants| {
        with_types(subject, text, mutants, &answers)
    });
    for (index, proof) in asking.into_iter().zip(proofs) {
        found[index].proof = proof;
    }
}

fn with_types<'a>(
    subject: Subject<'a>,
    text: &'a str,
    mutants: &Mutants<'a>,
    answers: &[(Question, String)],
) -> Vec<(usize, Option<Proof>)> {
    let is_here =
        |question: &Question| (question.source, question.body) == (subject.body.source, subject.body.range.start + 1);
    let known = answers.iter().filter(|(question, _)| is_here(question));
    let known: Vec<_> =
        known.filter_map(|(question, name)| Some((question.operand, name, primitive(subject, name)?))).collect();
    let hints = Hints::Known(known.iter().map(|(operand, _, ty)| ((operand.start, operand.end), ty.clone())).collect());
    let Some(mut comparison) = Comparison::new(Subject { hints: &hints, ..subject }, text) else { return Vec::new() };
    let note = |candidate: &Candidate| {
        let (operand, name, _) =
            known.iter().min_by_key(|(operand, ..)| operand.end.abs_diff(candidate.edit.range.start))?;
        Some(format!("; the compiler gives {} the type `{name}`", quoted(&text[operand.start..operand.end])))
    };
    let proofs = mutants.iter().map(|&(index, candidate)| {
        let proof = comparison.proof(candidate.edit);
        (index, proof.map(|proof| Proof { says: proof.says + &note(candidate).unwrap_or_default(), ..proof }))
    });
    proofs.collect()
}

/// The compiler prints a struct or a parameter that is named `u8` as it prints the primitive.
fn primitive(subject: Subject, name: &str) -> Option<Ty> {
    match name.strip_prefix('&') {
        Some(target) => Some(Ty::Shared(primitive(subject, target)?.into())),
        None => Scalar::named(name).filter(|_| !subject.names.may_be_declared(subject.body, name)).map(Ty::Scalar),
    }
}

fn probes(questions: &BTreeSet<Question>) -> Vec<(usize, Edit)> {
    let bodies: BTreeSet<_> = questions.iter().map(|question| (question.source, question.body)).collect();
    let mut edits: Vec<_> = bodies.into_iter().map(|(source, body)| (source, insertion(body, PROBES))).collect();
    let mut outermost_first: Vec<_> = questions.iter().enumerate().collect();
    outermost_first.sort_by_key(|(_, question)| Reverse(question.operand.end));
    for (number, &Question { source, operand, .. }) in outermost_first {
        // A comparison borrows its operands, so they must not be moved. Both forms end alike, in any order.
        let open = match operand.is_borrowed {
            true => format!("(*__mutator_type_at::<{number}, _>(&("),
            false => format!("(__mutator_type::<{number}, _>(("),
        };
        edits.extend([(source, insertion(operand.start, open)), (source, insertion(operand.end, ")))"))]);
    }
    edits
}

/// The type that each probe was called with, unless it was called with two.
fn types_in(mir: &str) -> BTreeMap<usize, Option<&str>> {
    let mut types = BTreeMap::new();
    let calls = mir.split("__mutator_type").skip(1).filter_map(|rest| {
        let (number, rest) = rest.trim_start_matches("_at").strip_prefix("::<")?.split_once(", ")?;
        Some((number.parse::<usize>().ok()?, rest.split_once(">(")?.0))
    });
    for (number, ty) in calls {
        types
            .entry(number)
            .and_modify(|known: &mut Option<&str>| *known = known.filter(|it| *it == ty))
            .or_insert(Some(ty));
    }
    types
}
