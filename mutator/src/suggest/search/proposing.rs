//! Proposes the inputs of the next round: new ones for the mutants that lack a test, and simpler ones for the others.

use itertools::Itertools;

use super::literals::Literals;
use super::scenarios::Builder;
use super::shrink::simpler;
use super::state::{Corpus, MOST_MISHAPS, Search};
use crate::ids::MutantId;
use crate::suggest::scenario::{CallId, Scenario};
use crate::suggest::trial::{Batch, Pace, Target};

/// Each round has this many batches of new inputs, for libraries and for variations. The counts do not depend on the
/// number of cores.
const BATCHES_OF_CALLS: usize = 8;
const BATCHES_OF_VARIATIONS: usize = 4;
/// A mutant's leads get this many inputs in their first round. Each later round has one fewer, down to a sixth.
const TRIES_OF_A_LEAD: usize = 12;
const SIMPLER_IN_A_ROUND: usize = 48;
/// A hang takes far longer than a crash, so only hangs end the shrinking of a mutant's input.
const MOST_HANGS: usize = 2;

impl Search<'_> {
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
            let all = simpler(best, &self.readability).into_iter();
            let next = all.skip(progress.simplified).take(count).collect_vec();
            progress.simplified = if next.len() < count { usize::MAX } else { progress.simplified + count };
            inputs.extend(next.into_iter().map(|scenario| (scenario, Some(mutant))));
        }
        self.in_batches(inputs, self.targets, false)
    }

    fn next_input(&mut self, runner: usize, open: &[Target]) -> Option<Scenario> {
        let (target, calls) = (*self.dice.choice(open)?, self.calls);
        if let Some(input) = self.dice.bool().then(|| self.like_a_kill_of_a_neighbour(runner, &target)).flatten() {
            return Some(input);
        }
        let (start, own) = (self.known_input(runner, &target), &self.runners[runner].1);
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

    /// The calls that kill another mutant of the same function often kill this one too, with other literals.
    fn like_a_kill_of_a_neighbour(&mut self, runner: usize, target: &Target) -> Option<Scenario> {
        let kill = self.dice.choice(self.corpus[runner].kills.get(&target.body)?.values())?.clone();
        let near = self.dice.choice(&self.progress[&target.mutant].near).filter(|_| self.dice.bool()).cloned();
        self.built(kill, Some(target.mutant), |builder| builder.refill(near.as_ref()))
    }

    /// Picks an input to start from, mostly one that came close to the target. `None` means to start afresh.
    fn known_input(&mut self, runner: usize, target: &Target) -> Option<Scenario> {
        let (Corpus { inputs, by_body, by_probe, .. }, is_a_library) =
            (&self.corpus[runner], self.is_a_library(runner));
        let near = self.progress[&target.mutant].near.iter().filter(|it| it.runner(self.calls) == runner).collect_vec();
        // A change to a simple input more often lands where it matters, so the simpler of two is taken.
        let mut one_of = |places: &Vec<usize>| {
            let both = [(); 2].map(|()| self.dice.choice(places)).into_iter().flatten().map(|&at| &inputs[at]);
            both.min_by_key(|it| self.readability.cost(it))
        };
        let in_its_body = by_body.get(&target.body).and_then(&mut one_of);
        // This input entered the innermost block around the mutant that any input has entered.
        let on_its_path = self.catalog.outwards(target.block).find_map(|probe| by_probe.get(&probe)).and_then(one_of);
        // A variation cannot call the target's function directly, and few tests come near that function, so a variation
        // starts from a known input whenever there is one.
        let start = match self.dice.u8(..if is_a_library { 10 } else { 7 }) {
            0..=2 => self.dice.choice(near).or(on_its_path),
            3 => on_its_path,
            4 | 5 => in_its_body,
            6 | 7 => self.dice.choice(inputs),
            _ => None,
        };
        start.or_else(|| self.dice.choice(inputs).filter(|_| !is_a_library || self.dice.bool())).cloned()
    }

    fn follow_leads(&mut self, mutant: MutantId) -> Vec<(Scenario, Option<MutantId>)> {
        let Some(progress) = self.progress.get_mut(&mutant).filter(|it| !it.leads.is_empty()) else {
            return Vec::new();
        };
        let tries = TRIES_OF_A_LEAD.saturating_sub(progress.rounds_with_leads).max(TRIES_OF_A_LEAD / 6);
        progress.rounds_with_leads += 1;
        (0..tries).filter_map(|_| Some((self.follow_a_lead(mutant)?, Some(mutant)))).collect()
    }

    /// Extends an input whose result differs only internally, with calls that may make the difference visible.
    fn follow_a_lead(&mut self, mutant: MutantId) -> Option<Scenario> {
        let (lead, step) = self.dice.choice(&self.progress[&mutant].leads)?.clone();
        // The difference may have come from an earlier value, which is cheaper to make and may be easier to inspect.
        let earlier = self.dice.usize(..=step);
        let (lead, step) = if self.dice.bool() { lead.recipe(earlier, self.calls) } else { (lead, step) };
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
}
