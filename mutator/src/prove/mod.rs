//! Proves that no input can tell a mutant from the original. When in doubt, it is not proven.
//!
//! `names` reads the declarations, `patch` parses each mutant, `execute` runs both versions into `terms`, `compare`
//! asks whether they can end differently, and `rules` says why not. Plain data goes in and out.

mod attributes;
mod budget;
mod compare;
mod compiler;
mod counterexample;
mod execute;
mod names;
mod patch;
mod rules;
mod site;
mod terms;
#[cfg(test)]
mod tests;
mod unread;

use std::collections::BTreeMap;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use budget::Budget;
use compare::Comparison;
pub use compiler::{Compiler, Output, Rungs, of_survivors};
use execute::{Hints, Subject};
use names::Names;

use crate::source::Edit;

/// Syntax trees are walked by recursion. The pages of a stack cost nothing until they are used.
const STACK_BYTES: usize = 512 << 20;

/// The rule that only `--prove full` applies.
pub const COMPILER_RULE: &str = "compiler";

/// A file of a mutated package. The text has no byte order mark and no shebang.
pub struct Source<'a> {
    pub path: &'a str,
    pub package: &'a str,
    pub text: &'a str,
}

#[derive(Clone)]
pub struct Candidate<'a> {
    pub source: usize,
    pub edit: &'a Edit,
    /// The node that the operator rewrote, which is the same for all mutants of one site.
    pub site: Range<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Proof {
    pub rule: String,
    pub says: String,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Finding {
    NoOp(Proof),
    /// It behaves as the earlier candidate with this index, at the same site, provided that both compile.
    Alike(usize, Proof),
    #[default]
    Unproven,
}

/// The rungs that need no compiler. A finding holds for any profile, any cfg, and pointers of 32 or 64 bits.
pub fn by_reasoning(sources: &[Source], candidates: &[Candidate]) -> Vec<Finding> {
    let mut findings = for_each_body(sources, candidates, Budget::QUICK, |subject, text, mutants| {
        let Some(mut comparison) = Comparison::new(subject, text) else { return Vec::new() };
        let sites = mutants.chunk_by(|(_, a), (_, b)| a.site == b.site);
        sites.flat_map(|site| comparison.site(site)).collect()
    });
    for (finding, candidate) in findings.iter_mut().zip(candidates) {
        if let Some(proof) = rules::same_tokens(sources[candidate.source].text, candidate.edit) {
            *finding = Finding::NoOp(proof);
        }
    }
    findings
}

/// Values at a site that tell the two versions apart: each operand, quoted, with its value.
pub type Counterexample = Vec<(String, String)>;

pub fn counterexamples(sources: &[Source], candidates: &[Candidate]) -> Vec<Option<Counterexample>> {
    for_each_body(sources, candidates, Budget::QUICK, |subject, text, mutants| {
        let Some(mut comparison) = Comparison::new(subject, text) else { return Vec::new() };
        mutants
            .iter()
            .map(|(index, candidate)| (*index, counterexample::find(&mut comparison, candidate.edit)))
            .collect()
    })
}

type Mutants<'a> = [(usize, &'a Candidate<'a>)];

/// Hands `work` each function with its mutants, in the order of their sites, and gathers its answers by index.
fn for_each_body<T: Default + Send>(
    sources: &[Source],
    candidates: &[Candidate],
    budget: Budget,
    work: impl for<'a> Fn(Subject<'a>, &'a str, &Mutants<'a>) -> Vec<(usize, T)> + Sync,
) -> Vec<T> {
    let mut answers: Vec<T> = candidates.iter().map(|_| T::default()).collect();
    let answer_all = || {
        let files: Vec<_> = sources.iter().map(|source| names::parse_file(source.text)).collect();
        let (names, hints) = (Names::collect(sources, &files), Hints::None);
        for (body, mutants) in by_body(&names, candidates) {
            let body = &names.bodies[body];
            let subject = Subject { names: &names, body, pointer_bits: 64, budget, hints: &hints };
            // A fault of ours must cost a proof, not the user's run.
            let found = catch_unwind(AssertUnwindSafe(|| work(subject, sources[body.source].text, &mutants)));
            debug_assert!(found.is_ok());
            for (index, answer) in found.unwrap_or_default() {
                answers[index] = answer;
            }
        }
    };
    if !candidates.is_empty() {
        std::thread::scope(|scope| {
            let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, answer_all);
            let finished = thread.is_ok_and(|thread| thread.join().is_ok());
            debug_assert!(finished);
        });
    }
    answers
}

fn by_body<'a>(names: &Names, candidates: &'a [Candidate<'a>]) -> BTreeMap<usize, Vec<(usize, &'a Candidate<'a>)>> {
    let mut groups: BTreeMap<usize, Vec<_>> = BTreeMap::new();
    for (index, candidate) in candidates.iter().enumerate() {
        // Bodies are listed by file and then by their start, so the last that holds the edit is the innermost.
        let (source, edit) = (candidate.source, &candidate.edit.range);
        let earlier = names.bodies.partition_point(|body| (body.source, body.range.start) <= (source, edit.start));
        let mut same_file = (0..earlier).rev().take_while(|&body| names.bodies[body].source == source);
        if let Some(body) = same_file.find(|&body| edit.end <= names.bodies[body].range.end) {
            groups.entry(body).or_default().push((index, candidate));
        }
    }
    for mutants in groups.values_mut() {
        mutants.sort_by_key(|(index, candidate)| (candidate.site.start, candidate.site.end, *index));
    }
    groups
}
