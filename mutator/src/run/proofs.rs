//! Step 6: hands mutants to the prover, which knows them only as edits.

use std::collections::BTreeMap;

use super::Docket;
use crate::error::Result;
use crate::explain::Survivor;
use crate::judge::{Arena, Passes};
use crate::mutate::Catalog;
use crate::prove::{self, Candidate, Finding, Proof, Rungs, Source};
use crate::settings::{ProofDepth, Settings};

/// By mutant. `Finding::Alike` names a mutant too.
pub type Proofs = BTreeMap<usize, Finding>;

pub fn by_reasoning(docket: &Docket) -> Proofs {
    let mutants: Vec<_> = docket.wanted().collect();
    let findings = prove::by_reasoning(&sources(&docket.catalog), &candidates(&docket.catalog, &mutants));
    let proven = mutants.iter().zip(findings).filter_map(|(&mutant, finding)| match finding {
        Finding::Alike(earlier, proof) => Some((mutant, Finding::Alike(mutants[earlier], proof))),
        Finding::NoOp(proof) => Some((mutant, Finding::NoOp(proof))),
        Finding::Unproven => None,
    });
    proven.collect()
}

/// The rungs that need the compiler. One answer for each survivor.
pub fn on_survivors(settings: &Settings, arena: &Arena, survivors: &[usize]) -> Result<Vec<Option<Proof>>> {
    let rungs = if settings.proof_depth == ProofDepth::Full { Rungs::Full } else { Rungs::Reasoning };
    prove::with_rustc(arena, &sources(arena.catalog), &candidates(arena.catalog, survivors), survivors, rungs)
}

pub fn with_witnesses<'a>(catalog: &Catalog, survivors: &[usize], passes: &'a [Passes]) -> Vec<Survivor<'a>> {
    let witnesses = prove::witnesses(&sources(catalog), &candidates(catalog, survivors));
    itertools::izip!(survivors, passes, witnesses)
        .map(|(&mutant, passes, witness)| Survivor { mutant, passes, witness })
        .collect()
}

fn sources(catalog: &Catalog) -> Vec<Source<'_>> {
    catalog
        .files
        .iter()
        .map(|file| Source { path: file.path.as_str(), package: &file.package, text: &file.text })
        .collect()
}

fn candidates<'a>(catalog: &'a Catalog, mutants: &[usize]) -> Vec<Candidate<'a>> {
    let mutants = mutants.iter().map(|&mutant| &catalog.mutants[mutant]);
    mutants.map(|mutant| Candidate { source: mutant.file, edit: &mutant.edit, site: mutant.node.clone() }).collect()
}
