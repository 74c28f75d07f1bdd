//! The state that a search keeps from one round to the next.

use std::collections::{BTreeMap, HashMap, HashSet};

use fastrand::Rng;
use itertools::{Itertools, izip};

use super::kill::Kill;
use super::readability::Readability;
use super::scenarios::Uses;
use crate::ids::{BodyId, MutantId, ProbeId};
use crate::mutate::Catalog;
use crate::suggest::scenario::{CallId, Calls, Scenario};
use crate::suggest::sources::Words;
use crate::suggest::trial::{Batch, Pace, Target};

/// After a mutant's first test is found, the search spends up to this many rounds on replacing a poor test.
const PATIENCE: usize = 25;
/// After this many crashes, hangs or sandbox refusals, a mutant is given up and a call is mostly avoided.
pub(super) const MOST_MISHAPS: usize = 6;
/// A hang takes far longer than a crash, so it counts as this many mishaps.
const WEIGHT_OF_A_HANG: usize = 3;

/// What the search knows about one mutant.
#[derive(Default)]
pub struct Progress {
    pub reached: u64,
    pub changed: u64,
    /// Counts the inputs that reached the mutant and returned a value with neither a literal nor `Debug` text.
    pub unreadable: u64,
    pub best: Option<Kill>,
    /// Whether any input has shown a difference, even one that no test could assert.
    pub has_differed: bool,
    /// Counts the inputs on which the mutant crashed or was refused by the sandbox.
    pub(super) crashes: usize,
    pub(super) hangs: usize,
    pub(super) words: Words,
    pub(super) near: Vec<Scenario>,
    pub(super) leads: Vec<(Scenario, usize)>,
    pub(super) rounds_with_leads: usize,
    pub(super) found_in: usize,
    /// How many simpler variants of `best` have been tried, or `usize::MAX` once all have.
    pub(super) simplified: usize,
}

/// The data that a search starts from. `near_words` and `near_tests` have one entry for each target.
pub struct Hints {
    /// The literals of the whole project.
    pub words: Words,
    pub near_words: Vec<Words>,
    /// The names of the tests that came nearest to killing each target.
    pub near_tests: Vec<Vec<String>>,
}

/// The inputs of one runner that produced a new coverage feature.
#[derive(Default)]
pub(super) struct Corpus {
    pub(super) inputs: Vec<Scenario>,
    /// The indices into `inputs` of the inputs that produced a new feature in each body, and below at each probe.
    pub(super) by_body: HashMap<BodyId, Vec<usize>>,
    pub(super) by_probe: HashMap<ProbeId, Vec<usize>>,
    /// The best input for each mutant that has one, by the mutant's body. Such an input is short, and shows in a result
    /// what the body does.
    pub(super) kills: HashMap<BodyId, BTreeMap<MutantId, Scenario>>,
}

pub struct Search<'a> {
    pub rounds: usize,
    pub inputs: u64,
    pub progress: BTreeMap<MutantId, Progress>,
    /// The simplest input on which the original panics or hangs, keyed by the panic's location or the hanging call's
    /// name.
    pub suspects: BTreeMap<String, Scenario>,
    pub reached_outside: HashSet<CallId>,
    pub(super) catalog: &'a Catalog,
    pub(super) calls: &'a Calls,
    pub(super) targets: &'a [Target],
    /// The pace and the calls of each runner.
    pub(super) runners: Vec<(Pace, Vec<CallId>)>,
    pub(super) readability: Readability<'a>,
    pub(super) words: Words,
    pub(super) dice: Rng,
    pub(super) uses: Uses,
    pub(super) features: HashSet<(usize, u64)>,
    /// The corpus of each runner.
    pub(super) corpus: Vec<Corpus>,
    /// The calls that joined a corpus in the last round. The next round runs them against every open target.
    pub(super) novel: Vec<Scenario>,
    pub(super) mishaps: HashMap<CallId, usize>,
}

impl Progress {
    /// Returns the weighted number of inputs on which the mutant ended its process.
    pub fn mishaps(&self) -> usize {
        self.crashes + WEIGHT_OF_A_HANG * self.hangs
    }
}

impl<'a> Search<'a> {
    pub fn new(
        catalog: &'a Catalog,
        calls: &'a Calls,
        targets: &'a [Target],
        paces: Vec<Pace>,
        hints: Hints,
        seed: u64,
    ) -> Self {
        let of = |runner: usize| calls.indices().filter(|&call| calls[call].runner == runner).collect();
        let near = |tests: Vec<String>| {
            let named = calls.iter_enumerated().filter(|(_, call)| tests.contains(&call.name));
            named.filter_map(|(id, _)| Scenario::as_it_stands(id, calls)).collect()
        };
        let progress = izip!(targets, hints.near_words, hints.near_tests)
            .map(|(it, words, tests)| (it.mutant, Progress { words, near: near(tests), ..Progress::default() }));
        Self {
            rounds: 0,
            inputs: 0,
            progress: progress.collect(),
            suspects: BTreeMap::new(),
            reached_outside: HashSet::new(),
            catalog,
            calls,
            targets,
            corpus: paces.iter().map(|_| Corpus::default()).collect(),
            runners: paces.into_iter().enumerate().map(|(runner, pace)| (pace, of(runner))).collect(),
            readability: Readability::new(calls, &hints.words),
            words: hints.words,
            dice: Rng::with_seed(seed),
            uses: Uses::of(calls),
            features: HashSet::new(),
            novel: Vec::new(),
            mishaps: HashMap::new(),
        }
    }

    /// Returns the targets that still need a test, or a better test.
    pub fn open_targets(&self) -> Vec<Target> {
        let is_open = |it: &Progress| {
            it.mishaps() < MOST_MISHAPS
                && it.best.as_ref().is_none_or(|best| best.is_poor(self.calls) && self.rounds < it.found_in + PATIENCE)
        };
        self.targets.iter().filter(|target| is_open(&self.progress[&target.mutant])).copied().collect()
    }

    /// Groups the inputs into batches, ordered by runner.
    pub fn in_batches(
        &self,
        inputs: Vec<(Scenario, Option<MutantId>)>,
        targets: &[Target],
        is_detailed: bool,
    ) -> Vec<Batch> {
        let by_runner = inputs.into_iter().into_group_map_by(|input| input.0.runner(self.calls));
        let batches = by_runner.into_iter().sorted_by_key(|group| group.0).flat_map(|(runner, inputs)| {
            let batch =
                |inputs: &[_]| Batch { runner, targets: targets.to_vec(), inputs: inputs.to_vec(), is_detailed };
            inputs.chunks(2 * self.runners[runner].0.inputs).map(batch).collect_vec()
        });
        batches.collect()
    }

    pub(super) fn is_a_library(&self, runner: usize) -> bool {
        self.runners[runner].1.first().is_some_and(|&call| self.calls[call].seed.is_none())
    }
}
