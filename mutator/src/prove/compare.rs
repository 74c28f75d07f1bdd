//! Holds the mutants of one function against the original, and against each other.

use std::cell::OnceCell;

use super::execute::{Ending, Run, Stop, Subject};
use super::patch::{Outline, Patch};
use super::terms::{FALSE, Term, Terms};
use super::{Candidate, Finding, Proof, rules, unread};
use crate::source::Edit;

pub struct Comparison<'a> {
    pub subject: Subject<'a>,
    pub text: &'a str,
    pub outline: Outline<'a>,
    pub terms: Terms,
    pub original: Run,
    runs_as_written: OnceCell<bool>,
}

struct Unproven<'a> {
    index: usize,
    patch: Patch<'a>,
    endings: Vec<Ending>,
}

impl<'a> Comparison<'a> {
    pub fn new(subject: Subject<'a>, text: &'a str) -> Option<Self> {
        let mut terms = Terms::new(subject.budget);
        let original = subject.record(&mut terms, None, None)?;
        Some(Comparison {
            subject,
            text,
            outline: Outline::of(subject.body),
            terms,
            original,
            runs_as_written: OnceCell::new(),
        })
    }

    /// The findings on the mutants of one site, each given with its index among all candidates.
    pub fn site(&mut self, candidates: &[(usize, &'a Candidate<'a>)]) -> Vec<(usize, Finding)> {
        let (start, mut findings, mut unproven) = (self.terms.count(), Vec::new(), Vec::<Unproven>::new());
        for &(index, candidate) in candidates {
            let Some(patch) = self.outline.patch(self.text, candidate.edit) else { continue };
            let endings = match self.attempt(&patch) {
                Some(Ok(proof)) => {
                    findings.push((index, Finding::NoOp(proof)));
                    continue;
                }
                Some(Err(endings)) => endings,
                None => continue,
            };
            let mutant = Unproven { index, patch, endings };
            match unproven.iter().find(|earlier| self.are_alike(earlier, &mutant)) {
                Some(earlier) => {
                    let proof = rules::alike(self.text, &candidate.site, earlier.patch.edit, candidate.edit);
                    findings.push((index, Finding::Alike(earlier.index, proof)));
                }
                None => unproven.push(mutant),
            }
        }
        self.terms.truncate(start);
        findings
    }

    pub fn proof(&mut self, edit: &Edit) -> Option<Proof> {
        let (start, patch) = (self.terms.count(), self.outline.patch(self.text, edit)?);
        let attempt = self.attempt(&patch);
        self.terms.truncate(start);
        attempt?.ok()
    }

    /// A proof, or else how the mutant ended or where it parted from the original.
    fn attempt(&mut self, patch: &Patch) -> Option<Result<Proof, Vec<Ending>>> {
        let endings = match self.subject.follow(&mut self.terms, patch, &self.original) {
            Ok(endings) => endings,
            Err(Stop::Parted(step)) => return Some(Err(vec![step])),
            Err(Stop::GaveUp) => return None,
        };
        let differences = Ending::differences(&self.original.endings, &endings, &mut self.terms);
        let is_proven = self.terms.never(differences) && self.confirms(None, patch);
        Some(is_proven.then(|| rules::no_op(self.subject, self.text, patch, differences == FALSE)).ok_or(endings))
    }

    /// When a mutant does something that the original does not, where that can be put as a condition on values.
    pub fn differences(&mut self, patch: &Patch, original: &Run) -> Option<Term> {
        match self.subject.follow(&mut self.terms, patch, original) {
            Ok(endings) => Some(Ending::differences(&original.endings, &endings, &mut self.terms)),
            Err(Stop::Parted(step)) => step.is_unmatched(&original.record, &mut self.terms),
            Err(Stop::GaveUp) => None,
        }
    }

    fn are_alike(&mut self, earlier: &Unproven, later: &Unproven) -> bool {
        // Mutants that behave alike part from the original in the same way, and that is cheap to refute.
        let one_way = Ending::differences(&earlier.endings, &later.endings, &mut self.terms);
        let other_way = Ending::differences(&later.endings, &earlier.endings, &mut self.terms);
        let differences = self.terms.or(one_way, other_way);
        self.terms.search(differences).is_none()
            && agree(self.subject, Some(&earlier.patch), &later.patch)
            && self.confirms(Some(&earlier.patch), &later.patch)
    }

    fn infers_the_same_types(&self, patch: &Patch) -> bool {
        let inferred = &self.original.facts.types;
        let alone = || self.subject.record(&mut Terms::new(self.subject.budget), Some(patch), None);
        inferred.is_empty() || alone().is_some_and(|run| run.facts.types == *inferred)
    }

    /// The rest of a proof, once two versions have been seen to end alike.
    fn confirms(&self, reference: Option<&Patch>, patch: &Patch) -> bool {
        let Subject { names, body, .. } = self.subject;
        let is_understood = |patch: &Patch| {
            unread::alters_only_what_is_run(names, body, patch)
                && !unread::may_change_inference(&self.original.notes, patch, self.text)
                && self.infers_the_same_types(patch)
        };
        let is_portable = !self.original.notes.uses_pointer_width && reference.is_none();
        *self.runs_as_written.get_or_init(|| unread::runs_as_written(names, body))
            && reference.into_iter().chain([patch]).all(is_understood)
            && (is_portable || agree(Subject { pointer_bits: 32, ..self.subject }, reference, patch))
    }
}

fn agree(subject: Subject, reference: Option<&Patch>, patch: &Patch) -> bool {
    let mut terms = Terms::new(subject.budget);
    let Some(run) = subject.record(&mut terms, reference, None) else { return false };
    let Ok(endings) = subject.follow(&mut terms, patch, &run) else { return false };
    let differences = Ending::differences(&run.endings, &endings, &mut terms);
    terms.never(differences)
}
