//! Runs a batch of inputs in the sandbox. If an input ends the process early, a new process resumes at the next input.

use std::time::Duration;

use camino::Utf8PathBuf;

use super::controls::try_control;
use super::protocol::{reply, request};
use crate::error::Result;
use crate::exec::{Instructions, Run, Workers};
use crate::os::{Access, Ending, Job, Limit, Limits, Watch};
use crate::suggest::scenario::Calls;
use crate::suggest::sources::Variant;
use crate::suggest::trial::{Batch, Mishap, Pace, Tried};

/// The driver's own timeout ends a blocked run long before this time limit.
const LIMITS: Limits = Limits { wall: Duration::from_secs(60), memory: 2 << 30, output: 1 << 30, ..Limits::NONE };
const HAS_HUNG: i32 = 98;
const READ_A_VARIABLE: i32 = 113;

pub enum Runner {
    /// The program that makes a library's calls.
    Calls(Job),
    /// A test binary, with the arguments that run one copy of a test.
    Test { job: Job, is_async: bool },
    /// Each control with its job, indexed by `Call::number`.
    Controls(Vec<(Variant, Job)>),
}

impl Runner {
    pub fn pace(&self) -> Pace {
        let in_one_process = |inputs| Pace { inputs, aims: 8, often_reached: 200 };
        match self {
            Self::Calls(_) => in_one_process(96),
            Self::Test { is_async: false, .. } => in_one_process(16),
            Self::Test { is_async: true, .. } => in_one_process(3),
            // Each mutant needs its own process for each input.
            Self::Controls(_) => Pace { inputs: 12, aims: 1, often_reached: 20 },
        }
    }
}

pub struct Runners<'a> {
    pub all: &'a [Runner],
    pub workers: &'a Workers<'a>,
    /// The git-ignored paths in the copy of the workspace, which no test may depend on.
    pub private: Vec<Utf8PathBuf>,
    pub probes: usize,
}

impl Runners<'_> {
    /// Runs the batch, and returns one result for each input.
    pub fn run(&self, batch: &Batch, calls: &Calls) -> Result<Vec<Tried>> {
        let watch = Watch { private: self.private.clone(), ..Watch::default() };
        let (job, watch) = match &self.all[batch.runner] {
            Runner::Calls(job) => (job, Watch { refuses_missing_files: true, ..watch }),
            Runner::Test { job, .. } => (job, watch),
            Runner::Controls(controls) => {
                let access = Access::watched(Watch { may_start_programs: true, ..watch });
                let run = |job: Job, limits, orders: &Instructions| {
                    self.workers.run_now(&job, limits, orders, access.clone())
                };
                return batch.inputs.iter().map(|input| try_control(input, batch, controls, calls, &run)).collect();
            }
        };
        let mut all = Vec::new();
        while all.len() < batch.inputs.len() {
            let job = Job { stdin: request(batch, all.len(), calls, self.probes), ..job.clone() };
            let Run { outcome, trace } =
                self.workers.run_now(&job, LIMITS, &Instructions::default(), Access::watched(watch.clone()))?;
            let Some((mut tried, is_whole)) = reply(&outcome.stdout, self.probes) else { break };
            let mishap = match outcome.ending {
                _ if outcome.was_refused() => Mishap::ReachedOutside,
                Ending::Exit(READ_A_VARIABLE) => Mishap::ReachedOutside,
                Ending::Exit(HAS_HUNG) | Ending::Stopped(Limit::Time | Limit::Deadlock) => Mishap::Hang,
                _ => Mishap::Crash,
            };
            match (trace.on_trial, tried.last_mut()) {
                _ if is_whole => {}
                (Some(mutant), Some(last)) => last.mishap = Some((Some(mutant), mishap)),
                _ => tried.push(Tried { mishap: Some((None, mishap)), ..Tried::default() }),
            }
            all.extend(tried);
            if is_whole {
                break;
            }
        }
        all.resize_with(batch.inputs.len(), Tried::default);
        Ok(all)
    }
}
