//! Learns from the results of a batch: which inputs reach new code, which come near a kill, and which kill.

use std::iter::zip;

use fastrand::Rng;
use itertools::Itertools;

use super::kill::{Kill, POOR};
use super::state::Search;
use crate::ids::{MutantId, ProbeId};
use crate::suggest::scenario::Scenario;
use crate::suggest::trial::{Batch, FEATURE_BITS, Mishap, OUT_OF_STEPS, PANIC, Tried, has_no_literal};

const KEPT_NEAR: usize = 24;

impl Search<'_> {
    pub fn learn(&mut self, batch: &Batch, results: Vec<Tried>) {
        for ((scenario, only), tried) in batch.inputs.iter().zip(results) {
            self.inputs += 1;
            let ran = self.as_it_ran(scenario, &tried.seen);
            self.note_trouble(scenario, &tried);
            if tried.seen.last().is_some_and(|seen| seen != OUT_OF_STEPS) {
                self.note_features(batch.runner, &ran, &tried);
            }
            let is_unreadable =
                zip(&ran.0, &tried.seen).any(|(step, seen)| has_no_literal(seen) && !step.result(self.calls).has_debug);
            let has_an_unread_value =
                self.is_a_library(batch.runner) && tried.seen.last().is_some_and(|it| has_no_literal(it));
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
                if let Some(progress) = self.progress.get_mut(&mutant) {
                    *(if mishap == Mishap::Hang { &mut progress.hangs } else { &mut progress.crashes }) += 1;
                }
                // It is not known how far the mutant got before its process ended, so the test keeps every step.
                if mishap != Mishap::ReachedOutside && !tried.seen.is_empty() {
                    self.note_parting(mutant, scenario, &tried.seen, (tried.seen.len() - 1, OUT_OF_STEPS));
                }
            }
        }
    }

    fn note_parting(&mut self, mutant: MutantId, scenario: &Scenario, seen: &[String], parting: (usize, &str)) {
        // A mutant that has corrupted memory may have reported any number.
        let Some(body) = self.catalog.mutants.get(mutant).map(|it| self.catalog.body_of(it)) else { return };
        let function = &self.catalog.bodies[body].name;
        let Some((progress, kill)) =
            self.progress.get_mut(&mutant).zip(Kill::new(scenario, seen, parting, function, &self.readability))
        else {
            return;
        };
        if progress.best.as_ref().is_none_or(|best| kill.cost < best.cost) {
            if kill.is_poor(self.calls) {
                let last = &kill.scenario.0[kill.scenario.0.len() - 1];
                let steps = last.uses(self.calls).map(|used| used.0).chain([kill.scenario.0.len() - 1]);
                progress.leads.extend(steps.map(|step| (kill.scenario.clone(), step)));
            }
            let kills = self.corpus[scenario.runner(self.calls)].kills.entry(body).or_default();
            kills.insert(mutant, kill.scenario.clone());
            if kill.flaw < POOR {
                self.uses.learn_from_a_kill(&kill.scenario, self.calls);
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
        if !probes.is_empty() {
            let bodies = probes.iter().map(|&probe| self.catalog.probes[probe].body).unique();
            bodies.for_each(|body| corpus.by_body.entry(body).or_default().push(corpus.inputs.len()));
            probes.into_iter().for_each(|probe| corpus.by_probe.entry(probe).or_default().push(corpus.inputs.len()));
            corpus.inputs.push(ran.clone());
            self.novel.extend(self.is_a_library(runner).then(|| ran.clone()));
        } else if self.dice.u8(..100) != 0 {
            return;
        }
        let gave_a_value = |&at: &usize| tried.seen.get(at).is_some_and(|seen| !seen.starts_with([PANIC, 'N']));
        (0..ran.0.len()).filter(gave_a_value).for_each(|at| self.uses.learn(ran, at, self.calls, &mut self.dice));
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
            let found = Scenario(scenario.0[..=at].to_vec()).recipe(at, self.calls).0;
            let known = self.suspects.entry(place).or_insert_with(|| found.clone());
            *known = std::cmp::min_by_key(known.clone(), found, |it| self.readability.cost(it));
        }
    }
}

/// Adds the item to the list. If the list is full, the item replaces a random entry.
fn keep<T>(list: &mut Vec<T>, item: T, dice: &mut Rng) {
    if list.len() >= KEPT_NEAR {
        list.swap_remove(dice.usize(..list.len()));
    }
    list.push(item);
}
