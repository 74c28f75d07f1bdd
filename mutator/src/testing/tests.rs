//! Sequences of scripted runs. `confirm` has the table of rules for one test.

use std::cell::RefCell;
use std::time::{Duration, Instant};

use super::health::TestHealth;
use super::sequence::{Progress, Sequence, Waiting};
use super::*;
use crate::baseline::Reliability::{Exclusive, Flaky, Steady};
use crate::baseline::tests::{baseline_of, measured_test, scripted};
use crate::baseline::{Baseline, Quirk, Reliability};
use crate::exec::Isolation;
use crate::ids::{MutantId, TestId};
use crate::results::tests::{queued, result};
use crate::results::{Build, MutantResult, Results, Resumed};

struct Tests {
    baseline: Baseline,
    health: TestHealth,
    results: Results,
}

struct Ran {
    result: String,
    /// `m` for a run of the mutant and `o` for one of the original, each with its test. A capital ran alone, and `'`
    /// marks a run with no copy of its test beside it.
    runs: String,
    catches: Vec<(usize, Vec<usize>)>,
}

impl Tests {
    /// They are too slow to be checked at their first kill.
    fn new(reliabilities: &[Reliability]) -> Self {
        let mut baseline = baseline_of(reliabilities.iter().copied().map(measured_test));
        baseline.tests.iter_mut().for_each(|measured| measured.wall = Duration::from_secs(1));
        Self { health: TestHealth::new(&baseline), baseline, results: queued() }
    }

    /// Each test has a script for the mutant and one for the original, in the letters of `scripted`.
    fn run(&self, scripts: &[[&str; 2]], is_exhaustive: bool) -> Ran {
        let (runs, mut catches) = (RefCell::new(Vec::new()), Vec::new());
        let run_test = |version: usize| {
            let mut scripts: Vec<_> = scripts.iter().map(|scripts| scripted(scripts[version])).collect();
            let runs = &runs;
            move |test: TestId, isolation, _| {
                let letter = ["m", "o"][version];
                runs.borrow_mut().push(match isolation {
                    Isolation::None => format!("{letter}{test}"),
                    Isolation::FromItself => format!("{letter}{test}'"),
                    Isolation::Full => format!("{}{test}", letter.to_uppercase()),
                });
                Ok(scripts[test.index()]())
            }
        };
        let sequence = Sequence {
            baseline: &self.baseline,
            health: &self.health,
            results: &self.results,
            mutant: &mut run_test(0),
            original: &mut run_test(1),
            on_catch: &mut |test, passed| catches.push((test.index(), passed.into_iter().map(TestId::index).collect())),
            is_exhaustive,
            waiting: Waiting::AtOnce,
        };
        let ended = |progress| if let Progress::Ended(result) = progress { result } else { panic!("it was set aside") };
        let result = match sequence.run(&Vec::from_iter(self.baseline.tests.indices())).map(ended) {
            Ok(MutantResult::Killed(killer, failure)) => format!("killed by {}: {failure}", killer.test),
            Ok(MutantResult::Runaway(killer, limit)) => format!("runaway in {}: {limit:?}", killer.test),
            Ok(MutantResult::Survived(passes)) => {
                format!("survived {:?}", Vec::from_iter(passes.iter().map(|pass| pass.0)))
            }
            Ok(MutantResult::Refused(_, refusal)) => format!("refused {refusal}"),
            Ok(MutantResult::Flaky(test, doubt)) => format!("flaky in {test}: {doubt:?}"),
            Ok(MutantResult::Unviable(_) | MutantResult::BuildRunaway(_)) => panic!("a sequence builds nothing"),
            Err(error) => format!("{:?}: {error}", error.exit()),
        };
        Ran { result, runs: runs.take().join(" "), catches }
    }

    fn quirks(&self) -> Vec<Option<Quirk>> {
        self.baseline.tests.indices().map(|test| self.health.quirk(&self.baseline, test)).collect()
    }
}

#[test]
fn the_rules_are_followed_to_a_result() {
    const KILLED: &str = "killed by 0: exited 1";
    for (reliability, scripts, result, runs, left) in [
        (Steady, ["p", "f"], "survived [0]", "m0", Steady),
        (Steady, ["-", "f"], "survived [0]", "m0", Steady),
        (Steady, ["f", "p"], KILLED, "m0 m0", Steady),
        (Steady, ["s", "p"], "runaway in 0: Steps", "m0 m0", Steady),
        (Steady, ["sp", "p"], "survived [0]", "m0 m0", Steady),
        (Steady, ["fp", "pf"], "flaky in 0: DidNotRepeat", "m0 m0 O0 O0", Flaky),
        (Steady, ["e", "p"], KILLED, "m0 m0' o0", Steady),
        (Steady, ["E", "p"], KILLED, "m0 m0' o0", Steady),
        (Steady, ["ep", "-"], "survived [0]", "m0 m0' O0 M0", Exclusive),
        (Steady, ["e", "e"], "flaky in 0: TestIsFlaky", "m0 m0' o0 M0 M0 M0 M0 O0 M0", Flaky),
        (Exclusive, ["f", "p"], KILLED, "M0 M0 M0 M0 O0", Exclusive),
    ] {
        let tests = Tests::new(&[reliability]);
        let ran = tests.run(&[scripts], false);
        let found = (&*ran.result, &*ran.runs, tests.health.of(TestId::new(0)).reliability);
        assert_eq!(found, (result, runs, left), "{reliability:?} {scripts:?}");
    }
}

#[test]
fn a_quick_test_is_checked_at_its_first_kill_only() {
    let mut tests = Tests::new(&[Steady]);
    tests.baseline.tests[0].wall = Duration::ZERO;
    assert_eq!(tests.run(&[["f", "p"]], false).runs, "m0 m0 o0 o0 o0");
    assert_eq!(tests.run(&[["f", "f"]], false).runs, "m0 m0");
}

#[test]
fn a_test_that_cannot_be_started_gives_no_result() {
    for scripts in [["n", "p"], ["fn", "p"], ["e", "n"]] {
        let ran = Tests::new(&[Steady]).run(&[scripts], false);
        assert_eq!(ran.result, "OwnFault: t could not be started: gone", "{scripts:?}");
    }
}

#[test]
fn a_kill_outweighs_a_doubt_and_a_doubt_outweighs_passes() {
    let tests = Tests::new(&[Steady, Flaky, Steady, Steady]);
    let run = |scripts: [&str; 4], is_exhaustive| tests.run(&scripts.map(|script| [script, "p"]), is_exhaustive);
    let killers = || Vec::from_iter((0..4).filter(|&test| tests.health.of(TestId::new(test)).has_killed));
    assert_eq!(run(["p", "p", "p", "l"], false).result, "survived [0, 1, 2, 3]");
    assert_eq!(tests.quirks(), [None, None, None, Some(Quirk::LeftAProcessWithAMutant)]);
    assert_eq!((&*run(["p", "f", "p", "p"], false).result, killers()), ("flaky in 1: TestIsFlaky", vec![]));

    let first = run(["p", "f", "f", "f"], false);
    assert_eq!((&*first.result, first.catches, killers()), ("killed by 2: exited 1", vec![(2, vec![0])], vec![2]));
    let all = run(["p", "f", "f", "f"], true);
    assert_eq!((&*all.result, all.catches), ("killed by 2: exited 1", vec![(2, vec![0]), (3, vec![])]));
}

#[test]
fn a_demoted_test_runs_last_and_its_kills_do_not_stand() {
    let folder = tempfile::tempdir().unwrap();
    let journal = camino::Utf8PathBuf::try_from(folder.path().join("journal")).unwrap();
    let mut tests = Tests::new(&[Steady, Steady]);
    tests.results.start_journal(&journal, "key").unwrap();
    for (mutant, killed) in ["killed", "killed by 1"].into_iter().enumerate() {
        tests.results.record(mutant.into(), result(killed), Build::Switched).unwrap();
    }
    tests.run(&[["fp", "-"], ["p", "p"]], false);
    assert_eq!(tests.run(&[["p", "p"], ["p", "p"]], false).runs, "m1 M0");
    assert_eq!(tests.quirks(), [Some(Quirk::DidNotRepeat), None]);

    tests.results.requeue_doubtful(|test| tests.health.of(test).reliability);
    let mut resumed = queued();
    assert_eq!(resumed.resume_journal(&journal, "key").unwrap(), Resumed::Results(1));
    assert_eq!([tests.results.awaiting(Build::Switched), resumed.awaiting(Build::Switched)], [[0], [0]]);

    tests.run(&[["p", "p"], ["fp", "f"]], false);
    assert_eq!(tests.quirks()[1], Some(Quirk::Flaky));
}

#[test]
fn only_the_first_survivor_that_is_not_accepted_stops_the_run() {
    let (survived, flaky, [accepted, one, other]) = (result("survived"), result("flaky"), [0, 1, 2].map(MutantId::new));
    let stop = StopCondition::new([one, other].into(), None);
    assert!(stop.admits(accepted, &survived) && stop.admits(one, &flaky) && !stop.is_met() && !stop.forget_survivor());
    assert!(
        stop.admits(one, &survived) && stop.is_met() && !stop.admits(other, &survived) && stop.admits(other, &flaky)
    );
    assert!(stop.forget_survivor() && !stop.is_met());

    let is_met = |deadline| StopCondition::new([].into(), Some(deadline)).is_met();
    assert_eq!((is_met(Instant::now()), is_met(Instant::now() + Duration::from_secs(3600))), (true, false));
}
