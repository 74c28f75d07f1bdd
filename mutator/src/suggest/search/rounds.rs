//! The state that a search keeps from one round to the next.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::iter::zip;

use fastrand::Rng;
use itertools::{Itertools, izip};

use super::kill::{Kill, POOR};
use super::literals::Literals;
use super::scenarios::{Builder, Uses};
use super::shrink::simpler;
use crate::ids::{BodyId, MutantId, ProbeId};
use crate::mutate::Catalog;
use crate::suggest::scenario::{CallId, Calls, Scenario};
use crate::suggest::sources::Words;
use crate::suggest::trial::{Batch, FEATURE_BITS, Mishap, OUT_OF_STEPS, PANIC, Pace, Target, Tried};

/// Each round has this many batches of new inputs, for libraries and for variations. The counts do not depend on the
/// number of cores.
const BATCHES_OF_CALLS: usize = 8;
const BATCHES_OF_VARIATIONS: usize = 4;
/// After a mutant's first test is found, the search spends up to this many rounds on replacing a poor test.
const PATIENCE: usize = 25;
/// A mutant's leads get this many inputs in their first round. Each later round has one fewer, down to a third.
const TRIES_OF_A_LEAD: usize = 12;
const SIMPLER_IN_A_ROUND: usize = 48;
const KEPT_NEAR: usize = 24;
/// After this many crashes, hangs or sandbox refusals, a mutant is given up and a call is mostly avoided.
const MOST_MISHAPS: usize = 6;
/// A hang takes far longer than a crash, so only hangs end the shrinking of a mutant's input.
const MOST_HANGS: usize = 2;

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
    /// Counts the inputs on which the mutant crashed, hung or was refused by the sandbox. A hang counts as three.
    pub mishaps: usize,
    hangs: usize,
    words: Words,
    near: Vec<Scenario>,
    leads: Vec<(Scenario, usize)>,
    rounds_with_leads: usize,
    found_in: usize,
    /// How many simpler variants of `best` have been tried, or `usize::MAX` once all have.
    simplified: usize,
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
struct Corpus {
    inputs: Vec<Scenario>,
    /// The indices into `inputs` of the inputs that produced a new feature in each body, and below at each probe.
    by_body: HashMap<BodyId, Vec<usize>>,
    by_probe: HashMap<ProbeId, Vec<usize>>,
}

pub struct Search<'a> {
    pub rounds: usize,
    pub inputs: u64,
    pub progress: BTreeMap<MutantId, Progress>,
    /// The simplest input on which the original panics or hangs, keyed by the panic's location or the hanging call's
    /// name.
    pub suspects: BTreeMap<String, Scenario>,
    pub reached_outside: HashSet<CallId>,
    catalog: &'a Catalog,
    calls: &'a Calls,
    targets: &'a [Target],
    /// The pace and the calls of each runner.
    runners: Vec<(Pace, Vec<CallId>)>,
    words: Words,
    dice: Rng,
    uses: Uses,
    features: HashSet<(usize, u64)>,
    /// The corpus of each runner.
    corpus: Vec<Corpus>,
    /// The calls that joined a corpus in the last round. The next round runs them against every open target.
    novel: Vec<Scenario>,
    mishaps: HashMap<CallId, usize>,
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
            it.mishaps < MOST_MISHAPS
                && it.best.as_ref().is_none_or(|best| best.flaw >= POOR && self.rounds < it.found_in + PATIENCE)
        };
        self.targets.iter().filter(|target| is_open(&self.progress[&target.mutant])).copied().collect()
    }

    /// Returns the next round's batches of new inputs for the open targets.
    pub fn exploring(&mut self) -> Vec<Batch> {
        let open = self.open_targets();
        let (libraries, variations): (Vec<_>, Vec<_>) = (0..self.runners.len()).partition(|&it| self.is_a_library(it));
        let mut batches = Vec::new();
        if self.rounds == 0 {
            let seeds = variations.iter().flat_map(|&it| self.runners[it].1.clone()).collect_vec();
            let seeds = seeds.into_iter().filter_map(|call| Some((Scenario::as_it_stands(call, self.calls)?, None)));
            // The unchanged tests kill no survivor, so they run against no mutant and only record what they reach.
            let (seeds, open) = (seeds.collect_vec(), []);
            batches = self.in_batches(seeds, &open, false);
        }
        // Runners of variations are drawn at random. Each gets one lot for each open target whose function it reaches,
        // and one more if it reaches any function.
        let lots = variations.iter().flat_map(|&runner| {
            let bodies = &self.corpus[runner].by_body;
            open.iter()
                .filter(|target| bodies.contains_key(&target.body))
                .map(move |_| runner)
                .chain(bodies.keys().take(1).map(move |_| runner))
        });
        let lots = lots.collect_vec();
        let count = BATCHES_OF_VARIATIONS + if libraries.is_empty() { BATCHES_OF_CALLS } else { 0 };
        let drawn = (0..count).filter_map(|_| self.dice.choice(&lots).copied()).collect_vec();
        let of_libraries =
            libraries.iter().copied().cycle().skip(self.rounds * BATCHES_OF_CALLS).take(BATCHES_OF_CALLS);
        for runner in drawn.into_iter().chain(of_libraries).filter(|_| !open.is_empty()) {
            let (Pace { inputs: size, often_reached, .. }, aims) = (self.runners[runner].0, self.aims(runner, &open));
            let inputs =
                (0..4 * size).filter_map(|_| Some((self.next_input(runner, aims)?, None))).take(size).collect();
            let is_wanted = |it: &&Target| {
                aims.iter().any(|aim| aim.body == it.body) || self.progress[&it.mutant].reached < often_reached
            };
            let targets = open.iter().filter(is_wanted).copied().collect();
            batches.push(Batch { runner, targets, inputs, is_detailed: false });
        }
        let leads = open.iter().flat_map(|target| self.follow_leads(target.mutant)).collect_vec();
        let novel = std::mem::take(&mut self.novel).into_iter().map(|scenario| (scenario, None));
        batches.extend(self.in_batches(novel.filter(|_| !open.is_empty()).chain(leads).collect(), &open, false));
        batches
    }

    /// Picks neighbouring targets for one batch. Of two random places, the one that fewer inputs have reached wins.
    fn aims<'t>(&mut self, runner: usize, open: &'t [Target]) -> &'t [Target] {
        let [one, other] = [(); 2].map(|()| self.dice.usize(..open.len()));
        let place = std::cmp::min_by_key(one, other, |&at| self.progress[&open[at].mutant].reached);
        let count = self.runners[runner].0.aims.min(open.len());
        &open[place.saturating_sub(count / 2).min(open.len() - count)..][..count]
    }

    /// Returns batches with simpler variants of each mutant's best input. The result is empty once all have been tried.
    pub fn shrinking(&mut self) -> Vec<Batch> {
        let mut inputs = Vec::new();
        for (&mutant, progress) in
            self.progress.iter_mut().filter(|it| it.1.hangs < MOST_HANGS && it.1.simplified != usize::MAX)
        {
            let Some(best) = &progress.best else { continue };
            let count = SIMPLER_IN_A_ROUND.min(4 * self.runners[best.scenario.runner(self.calls)].0.inputs);
            let next =
                simpler(&best.scenario, self.calls).into_iter().skip(progress.simplified).take(count).collect_vec();
            progress.simplified = if next.len() < count { usize::MAX } else { progress.simplified + count };
            inputs.extend(next.into_iter().map(|scenario| (scenario, Some(mutant))));
        }
        self.in_batches(inputs, self.targets, false)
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

    pub fn learn(&mut self, batch: &Batch, results: Vec<Tried>) {
        for ((scenario, only), tried) in batch.inputs.iter().zip(results) {
            self.inputs += 1;
            let ran = self.as_it_ran(scenario, &tried.seen);
            self.note_trouble(scenario, &tried);
            if tried.seen.last().is_some_and(|seen| seen != OUT_OF_STEPS) {
                self.note_features(batch.runner, &ran, &tried);
            }
            let is_unread = |seen: &String| ["=", "O", "S"].contains(&&**seen);
            let is_unreadable =
                zip(&ran.0, &tried.seen).any(|(step, seen)| is_unread(seen) && !step.result(self.calls).has_debug);
            let has_an_unread_value = self.is_a_library(batch.runner) && tried.seen.last().is_some_and(is_unread);
            for &(mutant, has_changed) in &tried.reached {
                let Some(progress) = self.progress.get_mut(&mutant) else { continue };
                (progress.reached, progress.changed) =
                    (progress.reached + 1, progress.changed + u64::from(has_changed));
                progress.unreadable += u64::from(is_unreadable);
                // An input that changes the mutated value is closer to a kill than one that only reaches the mutant.
                if only.is_none()
                    && (has_changed && self.dice.u8(..4) == 0
                        || progress.changed == 0 && self.dice.u64(..progress.reached) < 24)
                {
                    keep(&mut progress.near, ran.clone(), &mut self.dice);
                    // The last value may differ in a way that its `Debug` text does not show.
                    if has_an_unread_value && !progress.has_differed {
                        keep(&mut progress.leads, (ran.clone(), ran.0.len() - 1), &mut self.dice);
                    }
                }
            }
            let differing = tried.leads.iter().map(|it| it.0).chain(tried.partings.iter().map(|it| it.mutant));
            for mutant in differing.chain(tried.unsteady.iter().copied()).chain(tried.mishap.and_then(|it| it.0)) {
                self.progress.entry(mutant).and_modify(|it| it.has_differed = true);
            }
            for &(mutant, step) in tried.leads.iter().filter(|lead| lead.1 < ran.0.len()) {
                let Some(progress) = self.progress.get_mut(&mutant) else { continue };
                keep(&mut progress.leads, ran.recipe(step, self.calls), &mut self.dice);
            }
            tried
                .partings
                .iter()
                .for_each(|it| self.note_parting(it.mutant, scenario, &tried.seen, (it.at, &it.mutated)));
            if let Some((Some(mutant), mishap)) = tried.mishap {
                let hangs = usize::from(mishap == Mishap::Hang);
                self.progress
                    .entry(mutant)
                    .and_modify(|it| (it.mishaps, it.hangs) = (it.mishaps + 1 + 2 * hangs, it.hangs + hangs));
                // It is not known how far the mutant got before its process ended, so the test keeps every step.
                if mishap != Mishap::ReachedOutside && !tried.seen.is_empty() {
                    self.note_parting(mutant, scenario, &tried.seen, (tried.seen.len() - 1, OUT_OF_STEPS));
                }
            }
        }
    }

    fn note_parting(&mut self, mutant: MutantId, scenario: &Scenario, seen: &[String], parting: (usize, &str)) {
        let Some((progress, kill)) = self.progress.get_mut(&mutant).zip(Kill::new(scenario, seen, parting, self.calls))
        else {
            return;
        };
        if progress.best.as_ref().is_none_or(|best| kill.cost < best.cost) {
            if kill.flaw >= POOR {
                let last = &kill.scenario.0[kill.scenario.0.len() - 1];
                let steps = last.uses(self.calls).map(|used| used.0).chain([kill.scenario.0.len() - 1]);
                progress.leads.extend(steps.map(|step| (kill.scenario.clone(), step)));
            }
            progress.found_in = if progress.best.is_none() { self.rounds } else { progress.found_in };
            (progress.best, progress.simplified) = (Some(kill), 0);
        }
    }

    /// Returns the scenario up to the last step that ran. If that step returned an error, it is marked so that steps
    /// added later use the error.
    fn as_it_ran(&self, scenario: &Scenario, seen: &[String]) -> Scenario {
        let mut ran = Scenario(scenario.0.iter().take(seen.len().max(1)).cloned().collect());
        let last = ran.0.len() - 1;
        if self.calls[ran.0[last].call].seed.is_none() {
            ran.0[last].wants_error = seen.get(last).is_some_and(|seen| seen.starts_with('E'));
        }
        ran
    }

    fn note_features(&mut self, runner: usize, ran: &Scenario, tried: &Tried) {
        let new = tried.features.iter().filter(|&&feature| self.features.insert((runner, feature)));
        let probes = new.map(|feature| (feature >> FEATURE_BITS) as usize).filter(|&it| it < self.catalog.probes.len());
        let (probes, corpus) = (probes.map(ProbeId::new).unique().collect_vec(), &mut self.corpus[runner]);
        let has_failed = tried.seen.last().is_none_or(|seen| seen.starts_with([PANIC, 'N']));
        if !probes.is_empty() {
            let bodies = probes.iter().map(|&probe| self.catalog.probes[probe].body).unique();
            bodies.for_each(|body| corpus.by_body.entry(body).or_default().push(corpus.inputs.len()));
            probes.into_iter().for_each(|probe| corpus.by_probe.entry(probe).or_default().push(corpus.inputs.len()));
            corpus.inputs.push(ran.clone());
            self.novel.extend(self.is_a_library(runner).then(|| ran.clone()));
        } else if self.dice.u8(..100) != 0 {
            return;
        }
        self.uses.learn(&ran.filtered(|at| !has_failed || at + 1 < ran.0.len()), self.calls, &mut self.dice);
    }

    fn note_trouble(&mut self, scenario: &Scenario, tried: &Tried) {
        let at =
            if tried.mishap.is_some() { scenario.0.len() } else { tried.seen.len().clamp(1, scenario.0.len()) } - 1;
        let (id, call) = (scenario.0[at].call, &self.calls[scenario.0[at].call]);
        let place = match (tried.mishap, tried.seen.last()) {
            // Only a short input is counted, since in a longer one it is not known which call was at fault.
            (Some((None, mishap)), _) if scenario.0.len() <= 2 => {
                *self.mishaps.entry(id).or_default() += 1;
                self.reached_outside.extend((mishap == Mishap::ReachedOutside).then_some(id));
                (mishap == Mishap::Hang).then(|| call.name.clone())
            }
            (None, Some(seen)) if seen.starts_with(PANIC) && !call.may_panic => {
                seen.split(' ').nth(2).map(str::to_owned)
            }
            _ => None,
        };
        if let Some(place) = place.filter(|_| call.seed.is_none()) {
            let (found, calls) = (Scenario(scenario.0[..=at].to_vec()).recipe(at, self.calls).0, self.calls);
            let known = self.suspects.entry(place).or_insert_with(|| found.clone());
            *known = std::cmp::min_by_key(known.clone(), found, |it| it.cost(calls));
        }
    }

    fn next_input(&mut self, runner: usize, open: &[Target]) -> Option<Scenario> {
        let (target, calls) = (*self.dice.choice(open)?, self.calls);
        let (Corpus { inputs, by_body, by_probe }, (_, own)) = (&self.corpus[runner], &self.runners[runner]);
        let near = self.progress[&target.mutant].near.iter().filter(|it| it.runner(calls) == runner).collect_vec();
        let in_its_body = by_body.get(&target.body).and_then(|it| self.dice.choice(it)).map(|&at| &inputs[at]);
        // Start from an input that entered the innermost block around the mutant that any input has entered.
        let on_its_path = self.catalog.outwards(target.block).find_map(|probe| by_probe.get(&probe));
        let on_its_path = on_its_path.and_then(|it| self.dice.choice(it)).map(|&at| &inputs[at]);
        // A variation cannot call the target's function directly, and few tests come near that function, so a variation
        // starts from a known input whenever there is one.
        let start = match self.dice.u8(..if calls[own[0]].seed.is_some() { 7 } else { 10 }) {
            0..=2 => self.dice.choice(near).or(on_its_path),
            3 => on_its_path,
            4 | 5 => in_its_body,
            6 | 7 => self.dice.choice(inputs),
            _ => None,
        };
        let start = start
            .or_else(|| self.dice.choice(inputs).filter(|_| calls[own[0]].seed.is_some() || self.dice.bool()))
            .cloned();
        let body = &self.catalog.bodies[target.body];
        let is_its_own =
            |call: &&CallId| calls[**call].name == body.name && body.full_name.contains(&calls[**call].owner);
        let direct = self.dice.choice(own.iter().filter(is_its_own).collect_vec()).filter(|_| self.dice.u8(..3) != 0);
        let start = start.filter(|_| direct.is_none() || self.progress[&target.mutant].reached > 0);
        let call = *direct.or_else(|| self.dice.choice(own))?;
        let start = start.or_else(|| Scenario::as_it_stands(call, calls));
        let changes = 1 + self.dice.usize(..3).saturating_sub(self.dice.usize(..3));
        let built = match start {
            Some(start) => self.built(start, Some(target.mutant), |it| (0..changes).try_for_each(|_| it.change())),
            None => self.built(Scenario::default(), Some(target.mutant), |it| it.add(call, None, 0).map(drop)),
        };
        // A call that keeps ending the process is still made now and then, since other arguments may be harmless.
        let is_shunned = |call: CallId| {
            self.mishaps.get(&call).is_some_and(|&count| count >= MOST_MISHAPS) && calls[call].seed.is_none()
        };
        built.filter(|scenario| !scenario.0.iter().any(|step| is_shunned(step.call)) || self.dice.u8(..40) == 0)
    }

    fn follow_leads(&mut self, mutant: MutantId) -> Vec<(Scenario, Option<MutantId>)> {
        let Some(progress) = self.progress.get_mut(&mutant).filter(|it| !it.leads.is_empty()) else {
            return Vec::new();
        };
        let tries = TRIES_OF_A_LEAD.saturating_sub(progress.rounds_with_leads).max(TRIES_OF_A_LEAD / 3);
        progress.rounds_with_leads += 1;
        (0..tries).filter_map(|_| Some((self.follow_a_lead(mutant)?, Some(mutant)))).collect()
    }

    /// Extends an input whose result differs only internally, with calls that may make the difference visible.
    fn follow_a_lead(&mut self, mutant: MutantId) -> Option<Scenario> {
        let (lead, step) = self.dice.choice(&self.progress[&mutant].leads)?.clone();
        self.built(lead, Some(mutant), |builder| {
            builder.use_result(step)?;
            let last = builder.scenario.0.len() - 1;
            let next = if builder.literals.dice.u8(..3) == 0 { step } else { last };
            builder.use_result(next).or(Some(()))
        })
    }

    fn built(
        &mut self,
        scenario: Scenario,
        aim: Option<MutantId>,
        build: impl FnOnce(&mut Builder) -> Option<()>,
    ) -> Option<Scenario> {
        let words = [&self.words, aim.map_or(&self.words, |mutant| &self.progress[&mutant].words)];
        let literals = Literals { dice: &mut self.dice, words, others: Vec::new() };
        let mut builder = Builder { calls: self.calls, uses: &self.uses, literals, scenario };
        build(&mut builder).and_then(|()| builder.finish())
    }

    fn is_a_library(&self, runner: usize) -> bool {
        self.runners[runner].1.first().is_some_and(|&call| self.calls[call].seed.is_none())
    }
}

/// Adds the item to the list. If the list is full, the item replaces a random entry.
fn keep<T>(list: &mut Vec<T>, item: T, dice: &mut Rng) {
    if list.len() >= KEPT_NEAR {
        list.swap_remove(dice.usize(..list.len()));
    }
    list.push(item);
}
