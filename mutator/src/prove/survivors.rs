//! The prover's one edge: calls rustc as the build did, on a private copy of the tree.

use std::collections::BTreeMap;
use std::fs;
use std::time::Duration;

use super::compiler::{Compiler, Output, Rungs, of_survivors};
use super::{Candidate, Proof, Source};
use crate::build::{Lane, Unit};
use crate::error::{Error, Result};
use crate::judge::Arena;
use crate::sandbox::{Job, Limits};

/// An optimised build on one thread takes much longer than the judged one did.
const TIME_FLOOR: Duration = Duration::from_secs(60);
const TIME_FACTOR: u32 = 20;
const MAX_MEMORY: u64 = 16 << 30;

/// `survivors` numbers the candidates as the catalog does.
pub fn with_rustc(
    arena: &Arena,
    sources: &[Source],
    candidates: &[Candidate],
    survivors: &[usize],
    rungs: Rungs,
) -> Result<Vec<Option<Proof>>> {
    let mut rustc = Rustc { arena, survivors, lane: None, failure: None };
    let proofs = of_survivors(sources, candidates, &mut rustc, rungs);
    rustc.failure.map_or(Ok(proofs), Err)
}

struct Rustc<'a> {
    arena: &'a Arena<'a>,
    survivors: &'a [usize],
    /// Made when it is first needed, which in most runs is never.
    lane: Option<Lane>,
    /// Trouble of the mutator's own, or an interrupt. Nothing more is compiled after it.
    failure: Option<Error>,
}

impl Compiler for Rustc<'_> {
    /// The product's own crates, or its tests where only those were built.
    fn units_of(&self, candidate: usize) -> Vec<usize> {
        let Arena { catalog, switched, .. } = self.arena;
        let condition = catalog.mutants[self.survivors[candidate]].condition;
        let holding = (0..switched.units.len()).filter(|&unit| switched.units[unit].conditions.contains(&condition));
        let (tests, product): (Vec<_>, Vec<_>) = holding.partition(|&unit| switched.units[unit].is_test());
        if product.is_empty() { tests } else { product }
    }

    fn emit(&mut self, unit: usize, texts: BTreeMap<usize, String>, output: Output) -> Option<String> {
        if self.failure.is_some() {
            return None;
        }
        self.compile(&self.arena.switched.units[unit], texts, output)
            .map_err(|error| self.failure = Some(error))
            .ok()?
    }
}

impl Rustc<'_> {
    fn compile(&mut self, unit: &Unit, texts: BTreeMap<usize, String>, output: Output) -> Result<Option<String>> {
        let Arena { catalog, switched, workshop, pool, .. } = self.arena;
        let lane = match &mut self.lane {
            Some(lane) => lane,
            empty => empty.insert(workshop.plain_lane("proofs")?),
        };
        lane.show(texts.into_iter().map(|(file, text)| (catalog.files[file].path.clone(), text)).collect())?;
        let file = lane.folder.join("target/tmp/emitted");
        let mut job = Job::new(&unit.program).args(output.arguments(&unit.args, file.as_std_path()));
        (job.env, job.folder) = (unit.env.clone(), Some(lane.root().to_owned()));
        let limits =
            Limits { wall: TIME_FLOOR + switched.longest_build * TIME_FACTOR, memory: MAX_MEMORY, ..Limits::NONE };
        let has_compiled = pool.run_tool(&job, limits)?.succeeded();
        Ok(has_compiled.then(|| fs::read_to_string(&file).ok()).flatten())
    }
}
