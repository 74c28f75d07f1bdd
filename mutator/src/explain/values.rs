//! Compares the values that a survivor's expression produced with those of the original.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::sync::{Arc, Mutex, PoisonError};

use itertools::Itertools;
use rayon::prelude::*;

use super::model::Uncompared;
use crate::error::Result;
use crate::exec::{Event, Instructions, Seen, Trace, Version};
use crate::ids::{MutantId, ProbeId, TestId};
use crate::mutate::{Catalog, Difference, Operator, Probe, ProbeKind, Shape};
use crate::os::shared_memory::LOG_LENGTH;
use crate::prove::Counterexample;
use crate::results::Passes;
use crate::secrets::mask;
use crate::testing::MutantRunner;
use crate::weave::{Plan, Route};

/// Up to this many tests are run again, to find one that shows a difference clearly.
const RETRIES: usize = 3;
/// A divergence outside the mutant's function must repeat this many times, because the mutant is rarely its cause.
const REPEATS_ELSEWHERE: usize = 4;
const TRACES_KEPT: usize = 32;
const OPERANDS_SHOWN: usize = 4;

pub struct Survivor {
    pub mutant: MutantId,
    pub passes: Passes,
    pub counterexample: Option<Counterexample>,
}

pub enum Comparison {
    Same {
        times: u64,
        operands: Vec<String>,
    },
    /// The values differ in `tests`. `divergence` holds the first arms at which the original and the mutant diverged.
    Differs {
        tests: Vec<TestId>,
        change: Option<[String; 2]>,
        divergence: Option<Parting>,
    },
    Unknown(Uncompared),
}

/// The arm that the original took, and the one that the mutant took in its place.
type Parting = (Option<ProbeId>, Option<ProbeId>);

#[derive(PartialEq, Eq)]
enum Likeness {
    Same,
    Different,
    /// The values are equal as far as they could be read.
    Unreadable,
}

/// The values of the original code at every survivor's site, from one more run of each test.
pub struct Originals<'a> {
    catalog: &'a Catalog,
    plan: &'a Plan,
    runner: &'a MutantRunner<'a>,
    seen: HashMap<(TestId, ProbeId), Seen>,
    /// This caches the latest replays of the original. The survivors of one site are adjacent, so they can share a
    /// replay.
    latest: Mutex<VecDeque<(Replayed, Arc<Trace>)>>,
}

/// The cache key of a replay: the test, the switch, the site, the observer, and the number of the repetition.
type Replayed = (TestId, Option<ProbeId>, ProbeId, Option<ProbeId>, usize);

impl<'a> Originals<'a> {
    pub fn record(
        catalog: &'a Catalog,
        plan: &'a Plan,
        runner: &'a MutantRunner<'a>,
        survivors: &[Survivor],
    ) -> Result<Self> {
        let mut wanted: BTreeMap<TestId, Vec<ProbeId>> = BTreeMap::new();
        for survivor in survivors {
            let Some(observer) = plan.observer(catalog, survivor.mutant) else { continue };
            for (test, _) in
                survivor.passes.iter().filter(|pass| pass.1.is_some() || can_be_watched_later(runner, pass.0))
            {
                wanted.entry(*test).or_default().extend([catalog.mutants[survivor.mutant].site, observer]);
            }
        }
        let record = |(test, probes): (TestId, Vec<ProbeId>)| {
            let probes = probes.into_iter().sorted_unstable().dedup().collect_vec();
            let seen = runner.watch(test, None, probes.clone())?.map(|run| run.trace.seen).unwrap_or_default();
            Ok(probes.into_iter().map(|probe| (test, probe)).zip(seen).collect::<Vec<_>>())
        };
        let seen = wanted.into_par_iter().map(record).collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
        Ok(Self { catalog, plan, runner, seen, latest: Mutex::default() })
    }

    pub fn compare(&self, survivor: &Survivor) -> Result<Comparison> {
        if self.plan.expands_alike(self.catalog, survivor.mutant) && survivor.passes.is_empty() {
            return Ok(Comparison::Unknown(Uncompared::ExpandsAlike));
        }
        let mutant = &self.catalog.mutants[survivor.mutant];
        let tests = || survivor.passes.iter().map(|pass| pass.0);
        // Short tests come first, because the first test that shows a difference is run several more times.
        let short_first = |&test: &TestId| (self.runner.baseline.tests[test].is_long(), test);
        let is_inline = self.plan.routes[survivor.mutant] == Route::Inline;
        let Some(observer) = self.plan.observer(self.catalog, survivor.mutant) else {
            return Ok(match (&mutant.difference, tests().min_by_key(short_first)) {
                (Difference::Literal(_), Some(test)) if is_inline => {
                    let runs = self.replay(survivor.mutant, test)?;
                    let divergence =
                        runs.map(|runs| self.divergence(survivor.mutant, test, &runs)).transpose()?.flatten();
                    Comparison::Differs { tests: tests().collect(), change: None, divergence }
                }
                (Difference::Effect(_) | Difference::GoesOn, _) => Comparison::Unknown(Uncompared::EffectOnly),
                _ if self.plan.is_probed(self.catalog.body_of(mutant)) => Comparison::Unknown(Uncompared::Unreadable),
                _ => Comparison::Unknown(Uncompared::EvaluatedByTheCompiler),
            });
        };
        let (mut differing, mut is_unreadable, mut times, mut operands) = (Vec::new(), false, 0, Vec::new());
        let passes = survivor.passes.iter().sorted_by_key(|pass| (pass.1.is_none(), short_first(&pass.0)));
        for (test, mutated) in passes {
            // The tests that the survey has left out are run now, until one shows a difference.
            let is_wanted = mutated.is_none() && differing.is_empty() && can_be_watched_later(self.runner, *test);
            let later = is_wanted.then(|| self.watch(survivor.mutant, *test, observer)).transpose()?.flatten();
            let original = self.seen.get(&(*test, mutant.site)).zip(self.seen.get(&(*test, observer)));
            let Some(((site, original), mutated)) = original.zip(mutated.as_ref().or(later.as_ref())) else {
                // The mutant has passed this test only in a build that records no values.
                is_unreadable = true;
                continue;
            };
            match self.likeness(survivor.mutant, site, original, mutated) {
                Likeness::Different => differing.push((*test, original)),
                likeness => is_unreadable |= likeness == Likeness::Unreadable,
            }
            times += site.entries.max(original.values);
            operands.extend(&site.operands);
        }
        for &(test, first_seen) in differing.iter().take(RETRIES) {
            let Some([original, mutated]) = self.replay(survivor.mutant, test)? else { continue };
            let is_repeatable = first_seen.is_cut_short || original.seen[1] == *first_seen;
            let change = change(&original.log, &mutated.log);
            let is_shown = change.is_some() || !original.seen[1].is_cut_short;
            if is_repeatable
                && is_shown
                && self.likeness(survivor.mutant, &original.seen[0], &original.seen[1], &mutated.seen[1])
                    == Likeness::Different
            {
                let tests =
                    differing.iter().map(|differing| differing.0).skip_while(|&earlier| earlier != test).collect();
                return Ok(Comparison::Differs {
                    tests,
                    change,
                    divergence: self.divergence(survivor.mutant, test, &[original, mutated])?,
                });
            }
        }
        Ok(if !differing.is_empty() {
            Comparison::Unknown(Uncompared::TooManyOrVarying)
        } else if is_unreadable || times == 0 {
            Comparison::Unknown(Uncompared::Unreadable)
        } else {
            Comparison::Same { times, operands: operands.into_iter().unique().take(OPERANDS_SHOWN).cloned().collect() }
        })
    }

    /// Runs the test against the mutant, and returns what the observer saw if the test passed.
    fn watch(&self, mutant: MutantId, test: TestId, observer: ProbeId) -> Result<Option<Seen>> {
        let run = self.runner.watch(test, Some(mutant), vec![observer])?;
        let run = run.filter(|run| self.runner.baseline.tests[test].test.passes(&run.outcome));
        Ok(run.and_then(|mut run| run.trace.seen.pop()))
    }

    fn likeness(&self, mutant: MutantId, site: &Seen, original: &Seen, mutated: &Seen) -> Likeness {
        let mutant = &self.catalog.mutants[mutant];
        // A function that returned fewer values than it had calls must have exited through `?` or a panic.
        let left_early =
            *self.catalog.shape_of(mutant) == Shape::Return && site.entries > original.values && !original.is_cut_short;
        // A `?` that produced a value every time has never failed.
        if mutant.operator == Operator::Try && !original.is_cut_short {
            return if site.entries == original.values { Likeness::Same } else { Likeness::Different };
        }
        let value = mutant.edit.replacement.as_str();
        let is_one_value =
            original.constant.is_some() && original.constant == mutated.constant || left_early && original.values == 0;
        let is_alike = is_one_value || (original.values, original.sequence) == (mutated.values, mutated.sequence);
        if !is_alike || left_early && value != "None" && !value.starts_with("Err(") {
            Likeness::Different
        } else if original.is_partial
            || mutated.is_partial
            || original.is_cut_short
            || mutated.values == 0
            || left_early && value != "None"
        {
            Likeness::Unreadable
        } else {
            Likeness::Same
        }
    }

    /// Returns the arms at which the original and the mutant diverge. A divergence counts only if further runs of both
    /// versions repeat it, which a test with threads may not do.
    fn divergence(
        &self,
        mutant: MutantId,
        test: TestId,
        [original, mutated]: &[Arc<Trace>; 2],
    ) -> Result<Option<Parting>> {
        // A copy has no probes in its branches.
        let parting = self.parting(&original.log, &mutated.log).filter(|_| self.plan.routes[mutant] == Route::Inline);
        let Some((was, became)) = parting else { return Ok(None) };
        let own = self.catalog.body_of(&self.catalog.mutants[mutant]);
        // An edit that removes a call shifts the rest of the log. So two arms show a divergence only if they belong to
        // the same decision in the mutant's function, or if the other version never reaches that arm at all.
        let decision = |arm: Option<ProbeId>| match &self.catalog.probes[arm?] {
            Probe { body, kind: ProbeKind::Arm(arm), .. } if *body == own => Some(&arm.decider),
            _ => None,
        };
        let is_missing_from =
            |log: &[Event], arm: &ProbeId| log.len() < LOG_LENGTH && log.iter().all(|it| it.probe != *arm);
        let shown = match decision(was).is_some_and(|it| Some(it) == decision(became)) {
            true if self.catalog.mutants[mutant].operator != Operator::Body => (was, became),
            _ => (
                was.filter(|it| is_missing_from(&mutated.log, it)),
                became.filter(|it| is_missing_from(&original.log, it)),
            ),
        };
        if shown == (None, None) {
            return Ok(None);
        }
        let is_near = was.into_iter().chain(became).all(|arm| self.catalog.probes[arm].body == own);
        for number in 1..=if is_near { 1 } else { REPEATS_ELSEWHERE } {
            let again =
                self.original(mutant, test, number)?.filter(|it| self.parting(&original.log, &it.log).is_none());
            let mutated = again.map(|_| self.logged(mutant, test, Version::Mutant(mutant))).transpose()?.flatten();
            if mutated.and_then(|mutated| self.parting(&original.log, &mutated.log)) != parting {
                return Ok(None);
            }
        }
        Ok(Some(shown))
    }

    /// Returns the first pair of arms at which the two logs differ.
    fn parting(&self, original: &[Event], mutated: &[Event]) -> Option<Parting> {
        let arms = |log: &[Event]| -> Vec<_> {
            log.iter()
                .map(|event| event.probe)
                .filter(|&probe| matches!(self.catalog.probes[probe].kind, ProbeKind::Arm(_)))
                .collect()
        };
        let is_whole = original.len().max(mutated.len()) < LOG_LENGTH;
        let pairs = arms(original).into_iter().zip_longest(arms(mutated)).filter(|pair| is_whole || pair.is_both());
        pairs.map(|pair| pair.left_and_right()).find(|(was, became)| was != became)
    }

    /// Runs the test again with a log, on the original and on the mutant.
    fn replay(&self, mutant: MutantId, test: TestId) -> Result<Option<[Arc<Trace>; 2]>> {
        Ok(self.original(mutant, test, 0)?.zip(self.logged(mutant, test, Version::Mutant(mutant))?).map(Into::into))
    }

    fn original(&self, mutant: MutantId, test: TestId, number: usize) -> Result<Option<Arc<Trace>>> {
        let (switch, observer) = (self.plan.switch(self.catalog, mutant), self.plan.observer(self.catalog, mutant));
        let key = (test, switch, self.catalog.mutants[mutant].site, observer, number);
        let latest = || self.latest.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = latest().iter().find(|known| known.0 == key) {
            return Ok(Some(known.1.clone()));
        }
        let trace = self.logged(mutant, test, Version::Original)?;
        let mut kept = latest();
        trace.iter().for_each(|trace| kept.push_front((key, trace.clone())));
        kept.truncate(TRACES_KEPT);
        Ok(trace)
    }

    /// Runs the test on this version, with a log that starts at the mutant's site.
    fn logged(&self, mutant: MutantId, test: TestId, version: Version) -> Result<Option<Arc<Trace>>> {
        let observer = self.plan.observer(self.catalog, mutant);
        let watched = observer.map_or_else(Vec::new, |observer| vec![self.catalog.mutants[mutant].site, observer]);
        let site = self.plan.switch(self.catalog, mutant);
        let instructions = Instructions { site, version, watched, logs: true, ..Instructions::default() };
        Ok(self.runner.rerun(test, &instructions)?.map(|run| Arc::new(run.trace)))
    }
}

/// Returns whether a test that the survey has left out is worth running only for its values.
fn can_be_watched_later(runner: &MutantRunner, test: TestId) -> bool {
    let measured = &runner.baseline.tests[test];
    measured.job.is_some() && !measured.is_long()
}

/// Returns the first value that differs between the logs, as masked text for the original and for the mutant.
fn change(original: &[Event], mutated: &[Event]) -> Option<[String; 2]> {
    fn values(log: &[Event]) -> impl Iterator<Item = &(u64, String)> {
        log.iter().filter_map(|event| event.value.as_ref())
    }
    let (was, became) = values(original).zip(values(mutated)).find(|(was, became)| was.0 != became.0)?;
    Some([mask(&was.1), mask(&became.1)])
}
