//! From the runs of a mutant's judges to a finding. It starts nothing itself.
//!
//! One failure is never a kill: it must repeat, and the judge must pass without the mutant.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::{Company, Findings, locked};
use crate::baseline::{Trust, Witness};
use crate::error::{Error, Result};
use crate::sandbox::{Ending, Limit, Run, Seen};
use crate::suite::Ruling;

/// How often a failure must repeat, alone, if its judge is not steady.
const REPEATS_ALONE: usize = 3;
/// How often, and for how long at most, the original is rerun to see whether a judge is flaky.
const FIRST_KILL_VETTING: (usize, Duration) = (3, Duration::from_millis(100));
const SUSPECT_VETTING: (usize, Duration) = (20, Duration::from_secs(2));

/// Each judge that was run, and what the mutant's observer saw there.
pub type Passes = Arc<Vec<(usize, Option<Seen>)>>;

#[derive(Clone, Serialize, Deserialize)]
pub enum Finding {
    Killed(Kill),
    Runaway(Kill, Limit),
    Survived(Passes),
    Flaky(String),
    Unviable(String),
    /// The compiler itself ran away.
    BuildRunaway(Limit),
}

impl Finding {
    /// Whether it rests on a judge that is trusted less now than it was then.
    pub(super) fn is_in_doubt(&self, trust: impl Fn(usize) -> Trust) -> bool {
        matches!(self, Self::Killed(kill) | Self::Runaway(kill, _) if trust(kill.judge) < kill.trust)
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Kill {
    pub judge: usize,
    pub why: String,
    trust: Trust,
}

/// The judges, and what the run has shown of each since the baseline.
pub struct Panel<'a> {
    witnesses: &'a [Witness],
    standings: Vec<Standing>,
    /// Told of each loss of trust.
    findings: &'a Findings,
}

struct Standing {
    trust: Mutex<Trust>,
    has_objected: AtomicBool,
    left_strays: AtomicBool,
}

impl<'a> Panel<'a> {
    pub fn new(witnesses: &'a [Witness], findings: &'a Findings) -> Self {
        let standing = |witness: &Witness| Standing {
            trust: Mutex::new(witness.trust),
            has_objected: false.into(),
            left_strays: false.into(),
        };
        Self { witnesses, standings: witnesses.iter().map(standing).collect(), findings }
    }

    pub fn trust(&self, judge: usize) -> Trust {
        *locked(&self.standings[judge].trust)
    }

    pub fn has_objected(&self, judge: usize) -> bool {
        self.standings[judge].has_objected.load(SeqCst)
    }

    /// With some mutant on, if not with the original.
    pub fn left_strays(&self, judge: usize) -> bool {
        self.standings[judge].left_strays.load(SeqCst)
    }

    /// What the judge is trusted to run beside.
    pub(super) fn company(&self, judge: usize) -> Company {
        company_for(judge, self.trust(judge))
    }

    fn lower_trust(&self, judge: usize, to: Trust) -> Result<()> {
        let mut trust = locked(&self.standings[judge].trust);
        *trust = to.min(*trust);
        self.findings.note_doubt(judge, *trust)
    }

    fn ruling(&self, judge: usize, run: &Run) -> Result<Ruling> {
        let judge = &self.witnesses[judge].judge;
        match &run.outcome.ending {
            Ending::NotStarted(cause) => Err(Error::own_fault(format!("{} could not be started: {cause}", judge.name))),
            _ => Ok(judge.ruling(&run.outcome)),
        }
    }
}

/// Runs one judge. Gives `None` if the judge is no longer there to run.
pub(super) type Attempt<'a> = dyn FnMut(usize, Company) -> Result<Option<Run>> + 'a;

/// One mutant before the panel.
pub(super) struct Hearing<'a> {
    pub panel: &'a Panel<'a>,
    pub mutant: &'a mut Attempt<'a>,
    pub original: &'a mut Attempt<'a>,
    /// Told of each judge that objects, and of those that passed since the last that did.
    pub on_objection: &'a mut dyn FnMut(usize, Vec<usize>),
    /// Hears every judge, not only those up to the first that objects.
    pub is_exhaustive: bool,
}

enum Say {
    Pass(Option<Seen>),
    Objection(Finding),
    /// It failed, and then that was not borne out.
    Doubt(&'static str),
}

impl Hearing<'_> {
    pub fn hold(mut self, judges: &[usize]) -> Result<Finding> {
        let Panel { witnesses, standings, .. } = self.panel;
        let (mut passes, mut objection, mut doubt) = (Vec::new(), None, None);
        let mut queue: VecDeque<_> = judges.iter().map(|&judge| (judge, true)).collect();
        while let Some((judge, may_wait)) = queue.pop_front() {
            // One that has lost trust runs alone, and if the mutant blocks under it, every core waits for the limit.
            if may_wait && self.panel.trust(judge) < witnesses[judge].trust {
                queue.push_back((judge, false));
                continue;
            }
            match self.hear(judge)? {
                Say::Pass(seen) => passes.push((judge, seen)),
                Say::Doubt(why) => doubt = Some(format!("{} {why}", witnesses[judge].judge.name)),
                Say::Objection(finding) => {
                    standings[judge].has_objected.store(true, SeqCst);
                    (self.on_objection)(judge, passes.drain(..).map(|pass| pass.0).collect());
                    objection.get_or_insert(finding);
                    if !self.is_exhaustive {
                        break;
                    }
                }
            }
        }
        Ok(objection.or(doubt.map(Finding::Flaky)).unwrap_or_else(|| Finding::Survived(passes.into())))
    }

    fn hear(&mut self, judge: usize) -> Result<Say> {
        let panel = self.panel;
        let (witness, trust) = (&panel.witnesses[judge], panel.trust(judge));
        let company = company_for(judge, trust);
        let Some(mut run) = (self.mutant)(judge, company)? else { return Ok(Say::Pass(None)) };
        panel.standings[judge].left_strays.fetch_or(run.outcome.left_strays, SeqCst);
        let kill = |why| Kill { judge, why, trust };
        let finding = match panel.ruling(judge, &run)? {
            Ruling::Pass => return Ok(Say::Pass(run.trace.seen.pop())),
            _ if trust == Trust::Flaky => {
                return Ok(Say::Doubt("failed, but it also fails at times with no mutant on"));
            }
            Ruling::Fail(why) => Finding::Killed(kill(why)),
            Ruling::Stopped(limit) => Finding::Runaway(kill(limit.to_string()), limit),
        };
        // Two mutants of one test may meet in a file that the original alone never noticed sharing.
        let met_os_error = [&run.outcome.stdout, &run.outcome.stderr].iter().any(|text| names_os_error(text));
        let may_be_a_neighbour = trust == Trust::Steady && (witness.wrote || met_os_error);
        let repeats = match (&finding, trust) {
            // A neighbour causes neither steps nor memory, and a second wait for the clock would tell little.
            (Finding::Runaway(_, limit), _) if *limit != Limit::Deadlock => 0,
            (_, Trust::Steady) => 1,
            _ => REPEATS_ALONE,
        };
        if !self.fails_again(judge, repeats, if may_be_a_neighbour { Company::OtherJudges(judge) } else { company })? {
            panel.lower_trust(judge, Trust::Exclusive)?;
            self.vet(judge, SUSPECT_VETTING)?;
            return match may_be_a_neighbour {
                true => self.hear(judge),
                false => Ok(Say::Doubt("failed once, and passed when it was run again")),
            };
        }
        // The machine may be the cause, by a full disk for one, and then the original fails too.
        if trust < Trust::Steady || met_os_error {
            self.vet(judge, (1, Duration::MAX))?;
        } else if !panel.has_objected(judge) && witness.wall < FIRST_KILL_VETTING.1 {
            self.vet(judge, FIRST_KILL_VETTING)?;
        }
        if panel.trust(judge) < trust { self.hear(judge) } else { Ok(Say::Objection(finding)) }
    }

    fn fails_again(&mut self, judge: usize, times: usize, company: Company) -> Result<bool> {
        for _ in 0..times {
            let Some(run) = (self.mutant)(judge, company)? else { return Ok(false) };
            if self.panel.ruling(judge, &run)? == Ruling::Pass {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Runs the original again, and trusts the judge less if it fails.
    fn vet(&mut self, judge: usize, (times, longest): (usize, Duration)) -> Result<()> {
        let (started, trust) = (Instant::now(), self.panel.trust(judge));
        for _ in 0..times {
            let Some(run) = (self.original)(judge, company_for(judge, trust))? else { break };
            if self.panel.ruling(judge, &run)? != Ruling::Pass {
                let less = if trust == Trust::Steady { Trust::Exclusive } else { Trust::Flaky };
                return self.panel.lower_trust(judge, less);
            }
            if started.elapsed() >= longest {
                break;
            }
        }
        Ok(())
    }
}

fn company_for(judge: usize, trust: Trust) -> Company {
    if trust == Trust::Steady { Company::Any(judge) } else { Company::Nobody }
}

fn names_os_error(output: &str) -> bool {
    output.contains("os error") || output.contains("Os {")
}
