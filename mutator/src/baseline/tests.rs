//! What the baseline makes of scripted runs.

use std::time::Duration;

use super::Trust::{Exclusive, Flaky, Steady};
use super::*;
use crate::sandbox::{Ending, Job, Limit, Outcome, Run, Trace};

fn judge() -> Judge {
    Judge { name: "t".to_owned(), kind: Kind::Doctest { should_panic: false } }
}

pub fn witness(trust: Trust) -> Witness {
    Witness::of(judge(), Some(Job::default()), &[], trust)
}

pub fn baseline_of(judges: impl Into<Vec<Witness>>) -> Baseline {
    Baseline { judges: judges.into(), ..Baseline::default() }
}

/// One run for each letter, and then the last for ever. `-` is a judge that is not there.
pub fn scripted(script: &str) -> impl FnMut() -> Option<Run> {
    let mut letters = script.chars().chain(std::iter::repeat(script.chars().last().unwrap()));
    move || {
        let ended = |ending| Outcome { wrote: false, ..Outcome::of(ending) };
        let (passed, failed, mut trace) = (ended(Ending::Exit(0)), ended(Ending::Exit(1)), Trace::default());
        let letter = letters.next()?;
        trace.reached.extend(matches!(letter, 'r' | 'R').then_some(7));
        trace.called_cargo = letter == 'c';
        let outcome = match letter {
            'p' | 'r' | 'c' => passed,
            'l' => Outcome { left_strays: true, ..passed },
            'f' | 'R' => failed,
            'e' => Outcome { stderr: "No space left on device (os error 28)".to_owned(), ..failed },
            'E' => Outcome { stdout: "Os { code: 98, kind: AddrInUse }".to_owned(), ..failed },
            's' => ended(Ending::Stopped(Limit::Steps)),
            't' => ended(Ending::Stopped(Limit::Time)),
            'd' => ended(Ending::Stopped(Limit::Deadlock)),
            'n' => ended(Ending::NotStarted("gone".to_owned())),
            _ => return None,
        };
        Some(Run { outcome, trace })
    }
}

/// An empty `in_company` stands for one job. `writes` says which runs alone change the working copy.
fn measured(in_company: &str, alone: &str, writes: &[bool]) -> Measured {
    let mut paired = scripted(if in_company.is_empty() { "n" } else { in_company });
    let (mut alone, mut writes) = (scripted(alone), writes.iter());
    let runs = Runs {
        has_company: !in_company.is_empty(),
        two_at_once: &mut || Ok(paired().and_then(|first| Some([first, paired()?]))),
        alone: &mut || Ok((alone().unwrap(), writes.next() == Some(&true))),
    };
    runs.measure(judge(), &Job::default()).unwrap()
}

#[test]
fn a_judge_is_trusted_as_far_as_it_passes() {
    for (in_company, alone, writes, trust, remark) in [
        ("p", "f", &[][..], Steady, ""),
        ("", "p", &[true], Steady, ""),
        ("pf", "p", &[], Exclusive, "beside a copy of itself"),
        ("-", "p", &[true, true, false], Exclusive, "writes into the working copy"),
        ("-p", "p", &[], Steady, ""),
        ("f", "ppf", &[], Flaky, FLAKY),
        ("", "fp", &[], Flaky, FLAKY),
        ("rp", "f", &[], Steady, "another path each time"),
        ("pl", "f", &[], Steady, "leaves a process behind"),
        ("", "pc", &[], Steady, "has Cargo build something"),
    ] {
        let witness = measured(in_company, alone, writes).ok().unwrap();
        let found = witness.remark.unwrap_or_default();
        assert!(found.contains(remark) && found.is_empty() == remark.is_empty(), "{in_company} {alone}: {found}");
        assert_eq!((witness.trust, witness.job.is_none()), (trust, alone.contains('c')), "{in_company} {alone}");
    }
}

#[test]
fn a_judge_that_always_fails_is_no_witness() {
    let failure = |alone| measured("f", alone, &[]).err().map(|failing| (failing.why, failing.reached_code)).unwrap();
    assert_eq!(failure("e"), ("exited 1\n    No space left on device (os error 28)".to_owned(), false));
    assert_eq!(failure("R"), ("exited 1\n".to_owned(), true));
    assert_eq!(failure("t").0, "passed its time limit\n");
}

#[test]
fn a_witness_has_the_reach_of_all_its_runs_and_the_cost_of_the_dearest() {
    let run = |cost: u64, reached: &[u32]| Run {
        outcome: Outcome {
            wall: Duration::from_secs(cost),
            memory: cost,
            wrote: cost == 1,
            ..Outcome::of(Ending::Exit(0))
        },
        trace: Trace { steps: cost, reached: reached.to_vec(), ..Trace::default() },
    };
    let both = Witness::of(judge(), None, &[run(1, &[2, 0]), run(9, &[2])], Steady);
    assert_eq!((both.steps, both.wall.as_secs(), both.memory, both.wrote), (9, 9, 9, true));

    let mut baseline = baseline_of([witness(Steady)]);
    assert!(!baseline.needs_real_builds());
    baseline.judges.push(both);
    baseline.index(3);
    assert!(baseline.needs_real_builds() && baseline.is_reached(0) && !baseline.is_reached(1));
    assert_eq!(Vec::from_iter(baseline.reaching(2)), [1]);
}
