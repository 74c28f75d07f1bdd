//! Passes survivors to the prover as plain edits, and runs the compiler on the prover's behalf.

use std::collections::HashSet;

use itertools::Itertools;
use rayon::ThreadPool;
use rayon::prelude::*;

use crate::build::{Emitter, Switched, Unit};
use crate::config::ProofDepth;
use crate::error::{Error, Result};
use crate::ids::MutantId;
use crate::mutate::Catalog;
use crate::prove::{self, Candidate, Compiler, Conclusion, Depth, Output, Request, Source};

/// Runs the prover, and returns one conclusion for each survivor, in the same order.
pub fn of_survivors(
    catalog: &Catalog,
    switched: &Switched,
    emitter: Emitter,
    threads: ThreadPool,
    survivors: &[MutantId],
    depth: ProofDepth,
) -> Result<Vec<Conclusion>> {
    let depth = if depth == ProofDepth::Full { Depth::Full } else { Depth::Likely };
    let sources: Vec<_> =
        catalog.files.iter().map(|file| Source { path: file.path.as_str(), text: &file.text }).collect();
    let candidates: Vec<_> = survivors.iter().map(|&survivor| candidate(catalog, survivor)).collect();
    let units = with_shipped_builds(catalog, &switched.units, survivors);
    let jobs = threads.current_num_threads();
    let mut rustc = Rustc { catalog, units, survivors, emitter, threads, failure: None };
    let conclusions = prove::examine(&sources, &candidates, &mut rustc, (depth, jobs));
    rustc.failure.map_or(Ok(conclusions), Err)
}

/// Returns the units that compile the survivors' code, plus the builds of that code that no test run makes: without
/// `cfg(test)`, and with debug assertions reversed.
fn with_shipped_builds(catalog: &Catalog, built: &[Unit], survivors: &[MutantId]) -> Vec<Unit> {
    let conditions: HashSet<_> = survivors.iter().map(|&survivor| catalog.mutants[survivor].condition).collect();
    let mut units =
        built.iter().filter(|unit| unit.conditions.iter().any(|it| conditions.contains(it))).cloned().collect_vec();
    let shipped: HashSet<_> =
        units.iter().filter(|unit| !unit.is_test()).flat_map(|unit| unit.conditions.clone()).collect();
    let only_in_tests = |unit: &Unit| {
        let conditions = unit.conditions.iter().copied().filter(|condition| !shipped.contains(condition)).collect();
        Unit { conditions, ..unit.without_tests() }
    };
    units.extend(units.iter().filter(|unit| unit.is_test() && unit.is_product()).map(only_in_tests).collect_vec());
    // A macro from any dependency may test `cfg(debug_assertions)`, so every non-test unit is built both ways.
    units.extend(units.iter().filter(|unit| !unit.is_test()).map(Unit::with_debug_assertions_reversed).collect_vec());
    units.iter().map(Unit::without_test_functions).collect()
}

fn candidate(catalog: &Catalog, mutant: MutantId) -> Candidate<'_> {
    let mutant = &catalog.mutants[mutant];
    let item = catalog.bodies[catalog.body_of(mutant)].range.clone();
    Candidate { source: mutant.file.index(), edit: &mutant.edit, node: mutant.node.clone(), item }
}

struct Rustc<'a, 'b> {
    catalog: &'a Catalog,
    units: Vec<Unit>,
    survivors: &'a [MutantId],
    emitter: Emitter<'b>,
    threads: ThreadPool,
    /// This holds an internal error or an interrupt. Once it is set, nothing more is compiled.
    failure: Option<Error>,
}

impl Compiler for Rustc<'_, '_> {
    fn units_of(&self, candidate: usize) -> Vec<usize> {
        let (units, condition) = (&self.units, self.catalog.mutants[self.survivors[candidate]].condition);
        let holding = (0..units.len()).filter(|&unit| units[unit].conditions.contains(&condition));
        holding.sorted_by_key(|&unit| units[unit].is_test()).collect()
    }

    fn emit(&mut self, unit: usize, requests: Vec<Request>) -> Vec<Option<String>> {
        let (unit, count) = (&self.units[unit], requests.len());
        let emit = |(texts, output): Request| {
            let texts = texts.into_iter().map(|(file, text)| (self.catalog.files[file].path.clone(), text)).collect();
            self.emitter.emit(unit, texts, Output::VARIABLE, |file| output.arguments(&unit.args, file))
        };
        let emitted = match self.failure.take() {
            Some(failure) => Err(failure),
            None => self.threads.install(|| requests.into_par_iter().with_max_len(1).map(emit).collect()),
        };
        emitted.unwrap_or_else(|failure| {
            self.failure = Some(failure);
            vec![None; count]
        })
    }
}
