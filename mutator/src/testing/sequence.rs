//! Takes one mutant through its tests, as `confirm` directs, to a result. It starts nothing itself.

use std::collections::VecDeque;
use std::time::Duration;

use super::confirm::{Attempt, AttemptEnding, Known, Next, decide};
use super::health::TestHealth;
use crate::baseline::Baseline;
use crate::error::{Error, Result};
use crate::exec::{Isolation, Patience, Run, Seen};
use crate::harness::TestOutcome;
use crate::ids::TestId;
use crate::os::{Ending, Limit, Network, Outcome};
use crate::results::{Doubt, Killer, MutantResult, Results};

/// To confirm a runaway takes a second, and another test may fail at once. So many tests are put off for others, and by
/// so many places.
const MOST_PUT_OFF: usize = 2;
const PUT_OFF_BY: usize = 30;

/// Runs one test. Gives `None` if the build has no such test.
pub type RunTest<'a> = dyn FnMut(TestId, Isolation, Patience) -> Result<Option<Run>> + 'a;

pub struct Sequence<'a> {
    pub baseline: &'a Baseline,
    pub health: &'a TestHealth,
    /// Told when a test turns out less reliable.
    pub results: &'a Results,
    pub mutant: &'a mut RunTest<'a>,
    pub original: &'a mut RunTest<'a>,
    /// Told of each test that catches the mutant, and of those that passed since the last that did.
    pub on_catch: &'a mut dyn FnMut(TestId, Vec<TestId>),
    /// Runs every test, not only those up to the first that catches the mutant.
    pub is_exhaustive: bool,
    pub waiting: Waiting,
}

/// When a test that has passed its time limit once is run again.
#[derive(Clone, Copy)]
pub enum Waiting {
    AtOnce,
    /// The mutant is set aside, so that many can wait together.
    Later,
    /// It was set aside, and is back.
    Resumed(Wait),
}

/// A test, and the run in which it passed its time limit.
pub type Wait = (TestId, Attempt);

pub enum Progress {
    Ended(MutantResult),
    SetAside(Wait),
}

/// What one test makes of the mutant.
enum Answer {
    Passed(Option<Seen>),
    Caught(MutantResult),
    Unsure(Doubt),
    /// The first run was stopped at one of these limits, and the second has yet to be made.
    OutOfSteps(Attempt),
    OutOfTime(Attempt),
}

enum Turn {
    First,
    /// With the run that was stopped, if that is why the test was put off.
    Again(Option<Attempt>),
}

impl Sequence<'_> {
    pub fn run(mut self, tests: &[TestId]) -> Result<Progress> {
        let (mut passes, mut caught, mut flaky) = (Vec::new(), None, None);
        let mut killers = Vec::new();
        let turn = |&test: &TestId| match self.waiting {
            Waiting::Resumed((blocked, attempt)) if blocked == test => (test, Turn::Again(Some(attempt))),
            _ => (test, Turn::First),
        };
        let mut queue: VecDeque<_> = tests.iter().map(turn).collect();
        let mut may_put_off = MOST_PUT_OFF;
        while let Some((test, turn)) = queue.pop_front() {
            // A test that was demoted runs alone, and if the mutant blocks in it, every core waits for the limit.
            if matches!(turn, Turn::First) && self.health.of(test).reliability < self.baseline.tests[test].reliability {
                queue.push_back((test, Turn::Again(None)));
                continue;
            }
            let (earlier, is_patient) = match turn {
                Turn::First => (None, may_put_off == 0 || queue.is_empty()),
                Turn::Again(earlier) => (earlier, true),
            };
            match self.ask(test, earlier, is_patient)? {
                Answer::OutOfSteps(attempt) => {
                    may_put_off -= 1;
                    queue.insert(queue.len().min(PUT_OFF_BY), (test, Turn::Again(Some(attempt))));
                }
                Answer::OutOfTime(attempt) => return Ok(Progress::SetAside((test, attempt))),
                Answer::Passed(seen) => passes.push((test, seen)),
                Answer::Unsure(doubt) => flaky = Some(MutantResult::Flaky(test, doubt)),
                Answer::Caught(result) => {
                    self.health.note_kill(test);
                    (self.on_catch)(test, passes.drain(..).map(|pass| pass.0).collect());
                    caught.get_or_insert(result);
                    killers.push(test);
                    if !self.is_exhaustive {
                        break;
                    }
                }
            }
        }
        if let [only] = killers[..] {
            self.health.lock(only).has_killed_alone = true;
        }
        Ok(Progress::Ended(caught.or(flaky).unwrap_or_else(|| MutantResult::Survived(passes.into()))))
    }

    /// `earlier` is the first run, if it has been made. Unless `is_patient`, a runaway is left unconfirmed.
    fn ask(&mut self, test: TestId, earlier: Option<Attempt>, is_patient: bool) -> Result<Answer> {
        let (measured, health) = (&self.baseline.tests[test], self.health.of(test));
        let known = Known {
            reliability: health.reliability,
            wall: measured.wall,
            writes_files: measured.wrote,
            uses_the_network: measured.needs.access.network != Network::default(),
            has_killed: health.has_killed,
        };
        let (mut of_mutant, mut of_original, mut last) = (Vec::from_iter(earlier), Vec::new(), None);
        loop {
            let (next, reliability) = decide(known, &of_mutant, &of_original);
            self.health.demote(test, reliability, self.results)?;
            match next {
                Next::RunMutant(isolation) => {
                    let patience = if of_mutant.is_empty() { Patience::Short } else { Patience::Full };
                    let run = (self.mutant)(test, isolation, patience)?;
                    run.iter().for_each(|run| self.note(test, &run.outcome));
                    let attempt = self.attempt(test, run.as_ref())?;
                    match (attempt.ending, self.waiting) {
                        _ if patience == Patience::Full => {}
                        (AttemptEnding::Stopped(Limit::Steps), _) if !is_patient => {
                            return Ok(Answer::OutOfSteps(attempt));
                        }
                        (AttemptEnding::Stopped(Limit::Time), Waiting::Later) => return Ok(Answer::OutOfTime(attempt)),
                        _ => {}
                    }
                    of_mutant.push(attempt);
                    last = run;
                }
                Next::RunOriginal(isolation) => {
                    let run = (self.original)(test, isolation, Patience::Full)?;
                    of_original.push(self.attempt(test, run.as_ref())?);
                }
                // Another mutant may have shown the test less reliable meanwhile.
                Next::Catch if self.health.of(test).reliability < known.reliability => {
                    return self.ask(test, None, true);
                }
                Next::StartOver => return self.ask(test, None, true),
                Next::Doubt(doubt) => return Ok(Answer::Unsure(doubt)),
                Next::Pass | Next::Catch => return Ok(self.answer(Killer { test, reliability }, last)),
            }
        }
    }

    fn note(&self, test: TestId, outcome: &Outcome) {
        let mut health = self.health.lock(test);
        health.left_strays |= outcome.left_strays;
        health.time.runs += 1;
        health.time.in_all += outcome.wall;
        if matches!(outcome.ending, Ending::Stopped(_)) {
            health.time.up_to_a_limit += outcome.wall;
        }
    }

    fn answer(&self, killer: Killer, run: Option<Run>) -> Answer {
        let Some(mut run) = run else { return Answer::Passed(None) };
        match (self.baseline.tests[killer.test].test.read(&run.outcome), run.outcome.encounters.refusals.pop_first()) {
            (TestOutcome::Passed, _) => Answer::Passed(run.trace.seen.pop()),
            (_, Some(refusal)) => Answer::Caught(MutantResult::Refused(Some(killer), refusal)),
            (TestOutcome::Failed(failure), None) => Answer::Caught(MutantResult::Killed(killer, failure)),
            (TestOutcome::Stopped(limit), None) => Answer::Caught(MutantResult::Runaway(killer, limit)),
        }
    }

    fn attempt(&self, test: TestId, run: Option<&Run>) -> Result<Attempt> {
        let Some(Run { outcome, .. }) = run else {
            return Ok(Attempt { ending: AttemptEnding::Absent, wall: Duration::ZERO, met_os_error: false });
        };
        let test = &self.baseline.tests[test].test;
        if let Ending::NotStarted(cause) = &outcome.ending {
            return Err(Error::own_fault(format!("{} could not be started: {cause}", test.name)));
        }
        let ending = match test.read(outcome) {
            TestOutcome::Passed => AttemptEnding::Passed,
            TestOutcome::Failed(_) => AttemptEnding::Failed,
            TestOutcome::Stopped(limit) => AttemptEnding::Stopped(limit),
        };
        // These are how `std::io::Error` prints, with `Display` and with `Debug`.
        let names_os_error = |output: &&String| output.contains("os error") || output.contains("Os {");
        let met_os_error = [&outcome.stdout, &outcome.stderr].iter().any(names_os_error);
        Ok(Attempt { ending, wall: outcome.wall, met_os_error })
    }
}
