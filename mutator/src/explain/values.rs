//! Compares the values that a survivor gave with those of the original.

use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;
use rayon::prelude::*;

use super::Survivor;
use crate::error::Result;
use crate::judge::Court;
use crate::mutate::{Catalog, Difference, ProbeId, ProbeKind, Shape};
use crate::sandbox::{Event, LOG_LENGTH, Order, Seen, Trace};
use crate::weave::{Plan, Route};

/// How many judges are run again in search of one that shows a difference plainly.
const RETRIES: usize = 3;
const OPERANDS_SHOWN: usize = 4;

pub enum Comparison {
    Same {
        times: u64,
        operands: Vec<String>,
    },
    /// `parting` is the first probe at which the original and the mutant went different ways.
    Differs {
        judges: Vec<usize>,
        change: Option<String>,
        parting: Option<(Option<ProbeId>, Option<ProbeId>)>,
    },
    Unknown(&'static str),
}

#[derive(PartialEq, Eq)]
enum Likeness {
    Same,
    Different,
    /// Alike as far as they could be read.
    Unreadable,
}

/// What the original gives at every survivor's site, from one more run of each judge.
pub struct Originals<'a> {
    catalog: &'a Catalog,
    plan: &'a Plan,
    court: &'a Court<'a>,
    seen: HashMap<(usize, ProbeId), Seen>,
}

impl<'a> Originals<'a> {
    pub fn record(catalog: &'a Catalog, plan: &'a Plan, court: &'a Court<'a>, survivors: &[Survivor]) -> Result<Self> {
        let mut wanted: BTreeMap<usize, Vec<ProbeId>> = BTreeMap::new();
        for survivor in survivors {
            let Some(observer) = plan.observer(catalog, survivor.mutant) else { continue };
            for (judge, _) in survivor.passes.iter().filter(|pass| pass.1.is_some()) {
                wanted.entry(*judge).or_default().extend([catalog.mutants[survivor.mutant].site, observer]);
            }
        }
        let record = |(judge, probes): (usize, Vec<ProbeId>)| {
            let order = Order { watched: probes.into_iter().sorted_unstable().dedup().collect(), ..Order::default() };
            let seen = court.rerun(judge, &order)?.map(|run| run.trace.seen).unwrap_or_default();
            Ok(order.watched.into_iter().map(|probe| (judge, probe)).zip(seen).collect::<Vec<_>>())
        };
        let seen = wanted.into_par_iter().map(record).collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
        Ok(Self { catalog, plan, court, seen })
    }

    pub fn compare(&self, survivor: &Survivor) -> Result<Comparison> {
        let mutant = &self.catalog.mutants[survivor.mutant];
        let judges = || survivor.passes.iter().map(|pass| pass.0);
        let is_inline = self.plan.routes[survivor.mutant] == Route::Inline;
        let Some(observer) = self.plan.observer(self.catalog, survivor.mutant) else {
            return Ok(match (&mutant.difference, judges().min()) {
                (Difference::Literal(_), Some(judge)) if is_inline => {
                    let parting = self
                        .replay(survivor.mutant, judge)?
                        .and_then(|[original, mutated]| self.parting(&original.log, &mutated.log));
                    Comparison::Differs { judges: judges().collect(), change: None, parting }
                }
                (Difference::Effect(_) | Difference::GoesOn(_), _) => {
                    Comparison::Unknown("it ran, and no check missed its effect")
                }
                _ if self.plan.is_probed(self.catalog.body_of(mutant)) => {
                    Comparison::Unknown("it ran, and its values cannot be compared")
                }
                _ => Comparison::Unknown(
                    "every test passed on a build with it; what the compiler evaluates cannot be traced",
                ),
            });
        };
        let (mut differing, mut is_unreadable, mut times, mut operands) = (Vec::new(), false, 0, Vec::new());
        for (judge, mutated) in survivor.passes.iter().sorted_by_key(|pass| pass.0) {
            let original = self.seen.get(&(*judge, mutant.site)).zip(self.seen.get(&(*judge, observer)));
            let Some(((site, original), mutated)) = original.zip(mutated.as_ref()) else { continue };
            match self.likeness(survivor.mutant, site, original, mutated) {
                Likeness::Different => differing.push((*judge, original)),
                likeness => is_unreadable |= likeness == Likeness::Unreadable,
            }
            times += site.entries;
            operands.extend(&site.operands);
        }
        for &(judge, first_seen) in differing.iter().take(RETRIES) {
            let Some([original, mutated]) = self.replay(survivor.mutant, judge)? else { continue };
            let is_repeatable = first_seen.is_cut_short || original.seen[1] == *first_seen;
            let change = change(&original.log, &mutated.log);
            let is_shown = change.is_some() || !original.seen[1].is_cut_short;
            if is_repeatable
                && is_shown
                && self.likeness(survivor.mutant, &original.seen[0], &original.seen[1], &mutated.seen[1])
                    == Likeness::Different
            {
                let judges =
                    differing.iter().map(|differing| differing.0).skip_while(|&earlier| earlier != judge).collect();
                return Ok(Comparison::Differs { judges, change, parting: self.parting(&original.log, &mutated.log) });
            }
        }
        Ok(if !differing.is_empty() {
            Comparison::Unknown("it ran, and its values are too many or vary from run to run")
        } else if is_unreadable || times == 0 {
            Comparison::Unknown("it ran, and its values cannot be compared")
        } else {
            Comparison::Same { times, operands: operands.into_iter().unique().take(OPERANDS_SHOWN).cloned().collect() }
        })
    }

    fn likeness(&self, mutant: usize, site: &Seen, original: &Seen, mutated: &Seen) -> Likeness {
        let mutant = &self.catalog.mutants[mutant];
        // A function that gave fewer values than it had calls left by `?`, or by a panic.
        let left_early =
            *self.catalog.shape_of(mutant) == Shape::Return && site.entries > original.values && !original.is_cut_short;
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

    /// The first arm that only one of the two took.
    fn parting(&self, original: &[Event], mutated: &[Event]) -> Option<(Option<ProbeId>, Option<ProbeId>)> {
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

    /// The original and the mutant once more, each with a log from the site on.
    fn replay(&self, mutant: usize, judge: usize) -> Result<Option<[Trace; 2]>> {
        let site = self.catalog.mutants[mutant].site;
        let watched = self.plan.observer(self.catalog, mutant).map_or_else(Vec::new, |observer| vec![site, observer]);
        let trace = |mutant| {
            let order = Order { site: Some(site), mutant, watched: watched.clone(), logs: true, ..Order::default() };
            Ok(self.court.rerun(judge, &order)?.map(|run| run.trace))
        };
        Ok(trace(None)?.zip(trace(Some(mutant))?).map(Into::into))
    }
}

/// The first value that differs.
fn change(original: &[Event], mutated: &[Event]) -> Option<String> {
    fn values(log: &[Event]) -> impl Iterator<Item = &(u64, String)> {
        log.iter().filter_map(|event| event.value.as_ref())
    }
    let (was, became) = values(original).zip(values(mutated)).find(|(was, became)| was.0 != became.0)?;
    Some(format!("`{}` became `{}`", was.1, became.1))
}
