//! The judges: every control and test that may object to a mutant, and how to read its outcome.

mod libtest;
mod listing;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

pub use listing::{Suite, Tool, Wanted};

use crate::build::{Built, Doctest, Lane, Request, Target};
use crate::controls::Control;
use crate::sandbox::{Ending, Job, Limit, Outcome};

#[derive(Clone)]
pub struct Judge {
    pub name: String,
    pub kind: Kind,
}

#[derive(Clone)]
pub enum Kind {
    Control(Box<Control>),
    /// One test of a libtest binary, or several that need each other.
    Tests {
        target: Target,
        names: Vec<String>,
        in_parallel: bool,
    },
    /// A `harness = false` target, of which only the exit code is known.
    Program {
        target: Target,
        args: Vec<String>,
    },
    Doctest {
        should_panic: bool,
    },
    /// A whole suite behind another tool, which calls Cargo itself.
    Tool(Tool),
}

/// What one run of a judge says.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ruling {
    Pass,
    Fail(String),
    Stopped(Limit),
}

/// What a lane holds, from which a judge's job is made.
pub struct Executables<'a> {
    pub request: &'a Request,
    pub lane: &'a Lane,
    pub built: &'a Built,
    pub doctests: &'a BTreeMap<String, Doctest>,
}

impl Judge {
    /// `None` if what it runs is not among the executables.
    pub fn job(&self, at: &Executables) -> Option<Job> {
        let job = match &self.kind {
            Kind::Control(control) => return Some(quiet(control.job_with(at.built.programs.as_deref()?))),
            Kind::Tests { target, names, in_parallel } => {
                libtest::running(at.built.tests.get(target)?.clone(), names, *in_parallel)
            }
            Kind::Program { target, args } => at.built.tests.get(target)?.clone().args(args),
            Kind::Doctest { .. } => at.doctests.get(self.name.as_str())?.job.clone(),
            Kind::Tool(tool) => tool.job(at),
        };
        Some(repeatable(quiet(job)).env("INSTA_WORKSPACE_ROOT", at.lane.root()))
    }

    pub fn ruling(&self, outcome: &Outcome) -> Ruling {
        if let Ending::Stopped(limit) = outcome.ending {
            return Ruling::Stopped(limit);
        }
        // The allocator gave up before the limit was seen.
        if matches!(outcome.ending, Ending::Signal(_)) && outcome.stderr.contains("memory allocation of ") {
            return Ruling::Stopped(Limit::Memory);
        }
        let objection = match &self.kind {
            Kind::Control(control) => control.expectation.objection(outcome),
            Kind::Tests { names, .. } => libtest::objection(outcome, names.len()),
            Kind::Doctest { should_panic: true } => outcome.succeeded().then(|| "did not panic".to_owned()),
            _ => (!outcome.succeeded()).then(|| libtest::failure(outcome)),
        };
        objection.map_or(Ruling::Pass, Ruling::Fail)
    }

    pub fn is_control(&self) -> bool {
        matches!(self.kind, Kind::Control(_))
    }

    pub fn is_doctest(&self) -> bool {
        matches!(self.kind, Kind::Doctest { .. })
    }

    pub fn is_tool(&self) -> bool {
        matches!(self.kind, Kind::Tool(_))
    }
}

/// A backtrace takes longer to print than most tests take to run.
fn quiet(mut job: Job) -> Job {
    job.env.entry("RUST_BACKTRACE".to_owned()).or_insert_with(|| "0".to_owned());
    job
}

/// Fixes the seeds that can be fixed, and lets a snapshot test fail without writing.
fn repeatable(mut job: Job) -> Job {
    for seed in ["PROPTEST_RNG_SEED", "QUICKCHECK_RNG_SEED"].into_iter().filter(|seed| std::env::var_os(seed).is_none())
    {
        job.env.entry(seed.to_owned()).or_insert_with(|| "1".to_owned());
    }
    job.env("PROPTEST_MAX_SHRINK_ITERS", 0).env("INSTA_UPDATE", "no").env("RUST_TEST_NOCAPTURE", 0)
}
