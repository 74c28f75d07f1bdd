//! What the runs of one judge with no mutant on say about it. It starts nothing itself.

use std::time::Duration;

use itertools::Itertools;

use crate::error::Result;
use crate::sandbox::{Job, Run};
use crate::suite::{Judge, Ruling};

const RUNS_ALONE: usize = 3;
pub const FLAKY: &str = "is flaky: it fails at times with no mutant on, so it kills nothing";

/// A judge, with what is known of it.
pub struct Witness {
    pub judge: Judge,
    /// In the switched lane. `None` for one that only a real build will do for.
    pub job: Option<Job>,
    pub steps: u64,
    pub wall: Duration,
    pub memory: u64,
    pub wrote: bool,
    pub trust: Trust,
    /// What a user should know about it.
    pub remark: Option<&'static str>,
    pub(super) reached: Vec<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub enum Trust {
    /// It fails at times with no mutant on, so it can kill nothing.
    Flaky,
    /// It may share a file or a port, so it runs with nothing beside it.
    Exclusive,
    Steady,
}

/// A judge that failed every time.
pub(super) struct Failing {
    pub judge: Judge,
    pub why: String,
    pub reached_code: bool,
}

pub(super) type Measured = std::result::Result<Witness, Box<Failing>>;

/// The ways to run one judge.
pub(super) struct Runs<'a> {
    pub has_company: bool,
    /// Gives `None` if the working copy changed meanwhile.
    pub two_at_once: &'a mut dyn FnMut() -> Result<Option<[Run; 2]>>,
    /// Also says whether the run changed the working copy.
    pub alone: &'a mut dyn FnMut() -> Result<(Run, bool)>,
}

impl Runs<'_> {
    pub fn measure(self, judge: Judge, job: &Job) -> Result<Measured> {
        let passes = |run: &Run| judge.ruling(&run.outcome) == Ruling::Pass;
        let in_company = if self.has_company { (self.two_at_once)()? } else { None };
        if let Some(runs) = in_company.as_ref().filter(|runs| runs.iter().all(passes)) {
            return Ok(Ok(Witness::of(judge, Some(job.clone()), runs, Trust::Steady)));
        }
        let (mut runs, mut changes_the_copy) = (Vec::new(), false);
        for _ in 0..RUNS_ALONE {
            let (run, changed) = (self.alone)()?;
            changes_the_copy |= changed;
            runs.push(run);
        }
        let (passed, failed): (Vec<_>, Vec<_>) = runs.into_iter().partition(passes);
        let (trust, remark) = match (failed.first(), passed.is_empty()) {
            (Some(run), true) => {
                let (why, reached_code) = (account_of(&judge, run), !run.trace.reached.is_empty() || judge.is_tool());
                return Ok(Err(Box::new(Failing { judge, why, reached_code })));
            }
            (Some(_), false) => (Trust::Flaky, Some(FLAKY)),
            (None, _) if !self.has_company => (Trust::Steady, None),
            (None, _) if changes_the_copy => {
                (Trust::Exclusive, Some("runs alone, since it writes into the working copy"))
            }
            (None, _) if in_company.is_some() => {
                (Trust::Exclusive, Some("runs alone, since it fails beside a copy of itself"))
            }
            // A neighbour changed the copy, so this one has yet to be tried in company.
            (None, _) => return self.measure(judge, job),
        };
        let witness = Witness::of(judge, Some(job.clone()), &passed, trust);
        Ok(Ok(Witness { remark: remark.or(witness.remark), ..witness }))
    }
}

fn account_of(judge: &Judge, run: &Run) -> String {
    let why = match judge.ruling(&run.outcome) {
        Ruling::Fail(why) => why,
        _ => run.outcome.ending.to_string(),
    };
    let output: Vec<_> =
        run.outcome.stdout.lines().chain(run.outcome.stderr.lines()).filter(|line| !line.is_empty()).collect();
    format!(
        "{why}\n{}",
        output[output.len().saturating_sub(30)..]
            .iter()
            .format_with("\n", |line, add| add(&format_args!("    {line}")))
    )
}

impl Witness {
    pub fn of(judge: Judge, job: Option<Job>, runs: &[Run], trust: Trust) -> Self {
        let reached: Vec<_> =
            runs.iter().flat_map(|run| &run.trace.reached).copied().sorted_unstable().dedup().collect();
        let calls_cargo = runs.iter().any(|run| run.trace.called_cargo);
        let remark = if calls_cargo {
            Some("has Cargo build something, so each survivor needs a real build")
        } else if runs.iter().any(|run| run.trace.reached.len() != reached.len()) {
            Some("takes another path each time, so a verdict that rests on it may vary")
        } else {
            runs.iter().any(|run| run.outcome.left_strays).then_some("leaves a process behind, which is ended")
        };
        Self {
            judge,
            job: job.filter(|_| !calls_cargo),
            steps: runs.iter().map(|run| run.trace.steps).max().unwrap_or_default(),
            wall: runs.iter().map(|run| run.outcome.wall).max().unwrap_or_default(),
            memory: runs.iter().map(|run| run.outcome.memory).max().unwrap_or_default(),
            wrote: runs.iter().any(|run| run.outcome.wrote),
            trust,
            remark,
            reached,
        }
    }
}
