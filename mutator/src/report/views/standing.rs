//! How a run came out, and all that keeps it from being whole. Every view takes its words from here.

use std::collections::HashMap;
use std::fmt;

use serde::Serialize;

use super::digest::printable;
use crate::report::terminal::{counted, now, percentage};
use crate::report::{Mutant, Report, Verdict};

#[derive(Serialize)]
pub struct Standing {
    pub level: Level,
    pub headline: String,
    /// As a percentage.
    pub score: Option<String>,
    /// The gravest first.
    pub caveats: Vec<Caveat>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Level {
    Clean,
    /// Only some mutants were asked for.
    Partial,
    /// Some that were asked for have no verdict.
    Undecided,
    Failed,
}

/// What a reader must know besides the survivors.
#[derive(Serialize)]
pub struct Caveat {
    pub level: Level,
    pub title: &'static str,
    pub says: String,
}

impl fmt::Display for Caveat {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {}", self.title, printable(&self.says))
    }
}

impl Standing {
    pub fn of(report: &Report, by_id: &HashMap<&str, &Mutant>, new: usize) -> Self {
        let caveats: Vec<_> = failures(report, by_id).chain(doubts(report)).chain(limits(report)).collect();
        let survivors = report.mutants.iter().filter(|mutant| mutant.is_new_survivor()).count();
        let gravest = caveats.first().map_or(Level::Clean, |caveat| caveat.level);
        let survived = format!("{} survived", counted(survivors, "mutant"));
        let outcome = match caveats.first() {
            _ if survivors > 0 && report.changes.is_some() => format!("{survived}, {new} new"),
            _ if survivors > 0 => survived,
            Some(caveat) => caveat.title.to_owned(),
            None if report.count(Verdict::Survived) > 0 => "Every survivor is accepted".to_owned(),
            None => "No mutant survived".to_owned(),
        };
        let also = caveats.iter().find(|caveat| caveat.level < Level::Failed && caveat.title != outcome);
        Self {
            level: if survivors > 0 { Level::Failed } else { gravest },
            headline: also.map_or(outcome.clone(), |caveat| format!("{outcome} ({})", caveat.title.to_lowercase())),
            score: report.score.map(percentage),
            caveats,
        }
    }
}

fn failures(report: &Report, by_id: &HashMap<&str, &Mutant>) -> impl Iterator<Item = Caveat> {
    let failure = |title, says| Caveat { level: Level::Failed, title, says };
    let proofs = report.false_proofs.iter().map(move |says| failure("False proof", says.clone()));
    let disagreements = report.audit.iter().flat_map(|audit| &audit.disagreements);
    let stale = report.stale_acceptances.iter().map(move |stale| {
        let now = now(by_id.get(&*stale.id).map(|mutant| mutant.verdict));
        let name = stale.name.as_ref().unwrap_or(&stale.reason);
        let says =
            format!("accepted survivor {} ({name}) {now}; remove it from mutants.toml, or give its new id", stale.id);
        failure("Stale acceptance", says)
    });
    proofs.chain(disagreements.map(move |says| failure("Audit disagrees", says.clone()))).chain(stale)
}

fn doubts(report: &Report) -> impl Iterator<Item = Caveat> {
    let with = |verdict, what| {
        let count = report.count(verdict);
        (count > 0).then(|| format!("{count} of {} {what}", counted(report.mutants.len(), "mutant")))
    };
    let is_vacuous = report.nothing_to_judge.is_none() && !report.mutants.iter().any(is_judged);
    let undecided = report.audit.iter().flat_map(|audit| &audit.undecided);
    let doubts = [
        ("Stopped early", report.stopped.clone()),
        ("Verdicts pending", with(Verdict::Pending, "had no verdict when the run ended")),
        ("Flaky verdicts", with(Verdict::Flaky, "gave results that did not repeat")),
        ("Nothing was judged", is_vacuous.then(|| "no mutant was run or proven".to_owned())),
    ];
    caveats(Level::Undecided, doubts.into_iter().chain(undecided.map(|says| ("Audit undecided", Some(says.clone())))))
}

fn limits(report: &Report) -> impl Iterator<Item = Caveat> {
    let shard = report.shard.as_ref().map(|shard| {
        let (held, total) = (report.mutants.len(), counted(shard.total, "mutant"));
        format!("shard {} of {} holds {held} of {total}; `mutator merge` joins them", shard.number, shard.count)
    });
    let is_selection = report.shard.as_ref().map_or(report.partial, |shard| shard.is_of_a_selection);
    let limits = [
        ("Nothing to judge", report.nothing_to_judge.clone()),
        ("One shard only", shard),
        ("Partial run", is_selection.then(|| "only a selection of the mutants was judged".to_owned())),
    ];
    caveats(Level::Partial, limits.into_iter())
}

fn caveats(level: Level, all: impl Iterator<Item = (&'static str, Option<String>)>) -> impl Iterator<Item = Caveat> {
    all.filter_map(move |(title, says)| Some(Caveat { level, title, says: says? }))
}

pub fn is_judged(mutant: &Mutant) -> bool {
    matches!(mutant.verdict, Verdict::Killed | Verdict::Runaway | Verdict::Survived | Verdict::NoOp)
}
