//! Hands mutants to the prover, which knows them only as edits, and lends it the compiler.

use std::collections::BTreeMap;

use crate::build::{Emitter, Switched};
use crate::config::ProofDepth;
use crate::error::{Error, Result};
use crate::ids::MutantId;
use crate::mutate::Catalog;
use crate::prove::{self, Candidate, Compiler, Counterexample, Finding, Output, Proof, Rungs, Source};
use crate::results::Claim;

/// The proofs that need no compiler.
pub fn by_reasoning(catalog: &Catalog, mutants: &[MutantId]) -> BTreeMap<MutantId, Claim> {
    let findings = prove::by_reasoning(&sources(catalog), &candidates(catalog, mutants));
    let claims = mutants.iter().zip(findings).filter_map(|(&mutant, finding)| match finding {
        Finding::Alike(earlier, proof) => Some((mutant, Claim::SameAs(mutants[earlier], proof))),
        Finding::NoOp(proof) => Some((mutant, Claim::NoOp(proof))),
        Finding::Unproven => None,
    });
    claims.collect()
}

/// One answer for each survivor.
pub fn of_survivors(
    catalog: &Catalog,
    switched: &Switched,
    emitter: Emitter,
    survivors: &[MutantId],
    depth: ProofDepth,
) -> Result<Vec<Option<Proof>>> {
    let rungs = if depth == ProofDepth::Full { Rungs::Full } else { Rungs::Reasoning };
    let mut rustc = Rustc { catalog, switched, survivors, emitter, failure: None };
    let proofs = prove::of_survivors(&sources(catalog), &candidates(catalog, survivors), &mut rustc, rungs);
    rustc.failure.map_or(Ok(proofs), Err)
}

pub fn counterexamples(catalog: &Catalog, survivors: &[MutantId]) -> Vec<Option<Counterexample>> {
    prove::counterexamples(&sources(catalog), &candidates(catalog, survivors))
}

struct Rustc<'a, 'b> {
    catalog: &'a Catalog,
    switched: &'a Switched,
    survivors: &'a [MutantId],
    emitter: Emitter<'b>,
    /// Trouble of the mutator's own, or an interrupt. Nothing more is compiled after it.
    failure: Option<Error>,
}

impl Compiler for Rustc<'_, '_> {
    /// The product's own crates, or its tests where only those were built.
    fn units_of(&self, candidate: usize) -> Vec<usize> {
        let (units, condition) = (&self.switched.units, self.catalog.mutants[self.survivors[candidate]].condition);
        let holding = (0..units.len()).filter(|&unit| units[unit].conditions.contains(&condition));
        let (tests, product): (Vec<_>, Vec<_>) = holding.partition(|&unit| units[unit].is_test());
        if product.is_empty() { tests } else { product }
    }

    fn emit(&mut self, unit: usize, texts: BTreeMap<usize, String>, output: Output) -> Option<String> {
        if self.failure.is_some() {
            return None;
        }
        let texts = texts.into_iter().map(|(file, text)| (self.catalog.files[file].path.clone(), text)).collect();
        let unit = &self.switched.units[unit];
        let emitted = self.emitter.emit(unit, texts, |file| output.arguments(&unit.args, file));
        emitted.map_err(|error| self.failure = Some(error)).ok()?
    }
}

fn sources(catalog: &Catalog) -> Vec<Source<'_>> {
    let files = catalog.files.iter();
    files.map(|file| Source { path: file.path.as_str(), package: &file.package, text: &file.text }).collect()
}

fn candidates<'a>(catalog: &'a Catalog, mutants: &[MutantId]) -> Vec<Candidate<'a>> {
    let mutants = mutants.iter().map(|&mutant| &catalog.mutants[mutant]);
    mutants
        .map(|mutant| Candidate { source: mutant.file.index(), edit: &mutant.edit, site: mutant.node.clone() })
        .collect()
}
