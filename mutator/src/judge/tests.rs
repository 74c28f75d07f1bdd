//! Hearings on scripted runs.

use std::cell::RefCell;
use std::time::Duration;

use super::hearing::Hearing;
use super::*;
use crate::baseline::Trust::{Exclusive, Flaky, Steady};
use crate::baseline::tests::{scripted, witness};
use crate::baseline::{Trust, Witness};

struct Heard {
    finding: String,
    /// `m` for a run of the mutant and `o` for one of the original, each with its judge. A capital ran alone, and `'`
    /// marks a run with no copy of its judge beside it.
    runs: String,
    objections: Vec<(usize, Vec<usize>)>,
}

/// Each judge has a script for the mutant and one for the original, in the letters of `scripted`.
fn hear(panel: &Panel, scripts: &[[&str; 2]], is_exhaustive: bool) -> Heard {
    let (runs, mut objections) = (RefCell::new(Vec::new()), Vec::new());
    let attempt = |version: usize| {
        let mut scripts: Vec<_> = scripts.iter().map(|scripts| scripted(scripts[version])).collect();
        let runs = &runs;
        move |judge: usize, company| {
            let letter = ["m", "o"][version];
            runs.borrow_mut().push(match company {
                Company::Any(own) => format!("{letter}{own}"),
                Company::OtherJudges(own) => format!("{letter}{own}'"),
                Company::Nobody => format!("{}{judge}", letter.to_uppercase()),
            });
            Ok(scripts[judge]())
        }
    };
    let hearing = Hearing {
        panel,
        mutant: &mut attempt(0),
        original: &mut attempt(1),
        on_objection: &mut |judge, passed| objections.push((judge, passed)),
        is_exhaustive,
    };
    let finding = match hearing.hold(&Vec::from_iter(0..scripts.len())) {
        Ok(Finding::Killed(kill)) => format!("killed by {}: {}", kill.judge, kill.why),
        Ok(Finding::Runaway(kill, limit)) => format!("runaway under {}: {limit:?}", kill.judge),
        Ok(Finding::Survived(passes)) => format!("survived {:?}", Vec::from_iter(passes.iter().map(|pass| pass.0))),
        Ok(Finding::Flaky(why)) => format!("flaky: {why}"),
        Ok(Finding::Unviable(_) | Finding::BuildRunaway(_)) => panic!("a hearing builds nothing"),
        Err(error) => format!("{:?}: {error}", error.exit()),
    };
    Heard { finding, runs: runs.take().join(" "), objections }
}

/// The finding, the runs, and the trust that is left in the one judge.
fn before(witness: Witness, scripts: [&str; 2]) -> (String, String, Trust) {
    let (witnesses, findings) = ([witness], Findings::new(0));
    let panel = Panel::new(&witnesses, &findings);
    let Heard { finding, runs, .. } = hear(&panel, &[scripts], false);
    (finding, runs, panel.trust(0))
}

/// Too slow to be vetted at its first kill, so that no count below depends on the clock.
fn slow(trust: Trust) -> Witness {
    let mut slow = witness(trust);
    slow.wall = Duration::from_millis(100);
    slow
}

const KILLED: &str = "killed by 0: exited 1";
const NOT_REPEATED: &str = "flaky: t failed once, and passed when it was run again";
const UNTRUSTED: &str = "flaky: t failed, but it also fails at times with no mutant on";

#[test]
fn a_failure_kills_only_if_it_repeats_and_the_original_passes() {
    for (trust, scripts, finding, runs, trust_left) in [
        (Steady, ["p", "f"], "survived [0]", "m0", Steady),
        (Steady, ["-", "f"], "survived [0]", "m0", Steady),
        (Steady, ["f", "p"], KILLED, "m0 m0", Steady),
        (Steady, ["fp", "f"], NOT_REPEATED, "m0 m0 O0", Flaky),
        (Steady, ["f-", "-"], NOT_REPEATED, "m0 m0 O0", Exclusive),
        (Exclusive, ["f", "p"], KILLED, "M0 M0 M0 M0 O0", Exclusive),
        (Exclusive, ["fffp", "-"], NOT_REPEATED, "M0 M0 M0 M0 O0", Exclusive),
        (Exclusive, ["f", "f"], UNTRUSTED, "M0 M0 M0 M0 O0 M0", Flaky),
        (Flaky, ["f", "p"], UNTRUSTED, "M0", Flaky),
        (Flaky, ["s", "p"], UNTRUSTED, "M0", Flaky),
        (Flaky, ["p", "p"], "survived [0]", "M0", Flaky),
    ] {
        assert_eq!(before(slow(trust), scripts), (finding.into(), runs.into(), trust_left), "{trust:?} {scripts:?}");
    }
}

#[test]
fn of_the_runaways_only_a_deadlock_must_repeat() {
    for (script, finding, runs) in [
        ("sp", "runaway under 0: Steps", "m0"),
        ("tp", "runaway under 0: Time", "m0"),
        ("d", "runaway under 0: Deadlock", "m0 m0"),
        ("dp", NOT_REPEATED, "m0 m0 O0"),
    ] {
        let (found, ran, _) = before(slow(Steady), [script, "-"]);
        assert_eq!((&*found, &*ran), (finding, runs), "{script}");
    }
}

#[test]
fn a_failure_that_a_neighbour_or_the_machine_may_have_caused_is_heard_again() {
    let writer = |trust| {
        let mut writer = slow(trust);
        writer.wrote = true;
        writer
    };
    for (witness, scripts, finding, runs, trust_left) in [
        (writer(Steady), ["f", "p"], KILLED, "m0 m0'", Steady),
        (writer(Steady), ["fp", "-"], "survived [0]", "m0 m0' O0 M0", Exclusive),
        (writer(Exclusive), ["fp", "-"], NOT_REPEATED, "M0 M0 O0", Exclusive),
        (slow(Steady), ["e", "p"], KILLED, "m0 m0' o0", Steady),
        (slow(Steady), ["E", "p"], KILLED, "m0 m0' o0", Steady),
        (slow(Steady), ["e", "e"], UNTRUSTED, "m0 m0' o0 M0 M0 M0 M0 O0 M0", Flaky),
    ] {
        assert_eq!(before(witness, scripts), (finding.into(), runs.into(), trust_left), "{scripts:?}");
    }
}

#[test]
fn a_quick_judge_is_vetted_at_its_first_kill_only() {
    assert_eq!(before(witness(Steady), ["f", "f"]).0, UNTRUSTED);
    let (witnesses, findings) = ([witness(Steady)], Findings::new(0));
    let panel = Panel::new(&witnesses, &findings);
    assert!(hear(&panel, &[["f", "p"]], false).runs.starts_with("m0 m0 o0"));
    assert_eq!(hear(&panel, &[["f", "f"]], false).runs, "m0 m0");
}

#[test]
fn a_suspect_judge_is_vetted_more_than_once() {
    let (_, runs, trust) = before(slow(Steady), ["fp", "pf"]);
    assert_eq!((&*runs, trust), ("m0 m0 O0 O0", Flaky));
}

#[test]
fn a_judge_that_cannot_be_started_is_no_verdict() {
    for scripts in [["n", "p"], ["fn", "p"], ["f", "n"]] {
        assert_eq!(before(witness(Steady), scripts).0, "OwnFault: t could not be started: gone", "{scripts:?}");
    }
}

#[test]
fn an_objection_outweighs_a_doubt_and_a_doubt_outweighs_passes() {
    let (witnesses, findings) = ([slow(Steady), slow(Flaky), slow(Steady), slow(Steady)], Findings::new(0));
    let panel = Panel::new(&witnesses, &findings);
    let hear = |scripts: [&str; 4], is_exhaustive| hear(&panel, &scripts.map(|script| [script, "p"]), is_exhaustive);
    let objectors = || Vec::from_iter((0..4).filter(|&judge| panel.has_objected(judge)));
    assert_eq!(hear(["p", "p", "p", "l"], false).finding, "survived [0, 1, 2, 3]");
    assert_eq!(Vec::from_iter((0..4).filter(|&judge| panel.left_strays(judge))), [3]);
    assert_eq!((hear(["p", "f", "p", "p"], false).finding, objectors()), (UNTRUSTED.to_owned(), vec![]));

    let first = hear(["p", "f", "f", "f"], false);
    assert_eq!(
        (&*first.finding, first.objections, objectors()),
        ("killed by 2: exited 1", vec![(2, vec![0])], vec![2])
    );
    let all = hear(["p", "f", "f", "f"], true);
    assert_eq!((&*all.finding, all.objections), ("killed by 2: exited 1", vec![(2, vec![0]), (3, vec![])]));
}

#[test]
fn a_judge_that_loses_trust_is_heard_last_and_its_kills_do_not_stand() {
    let folder = tempfile::tempdir().unwrap();
    let journal = camino::Utf8PathBuf::try_from(folder.path().join("journal")).unwrap();
    let (witnesses, findings) = ([slow(Steady), slow(Steady)], Findings::new(2));
    findings.keep_in(&journal, "key").unwrap();
    for judge in 0..2 {
        let kill = serde_json::json!({ "Killed": { "judge": judge, "why": "", "trust": "Steady" } });
        findings.set(judge, serde_json::from_value(kill).unwrap(), Build::Switched).unwrap();
    }
    let panel = Panel::new(&witnesses, &findings);
    hear(&panel, &[["fp", "-"], ["p", "p"]], false);
    assert_eq!(hear(&panel, &[["p", "p"], ["p", "p"]], false).runs, "m1 M0");
    assert_eq!((panel.company(0), panel.company(1)), (Company::Nobody, Company::Any(1)));

    let resumed = Findings::new(2);
    assert!(matches!(resumed.resume_from(&journal, "key"), Ok(Resumed::Findings(1))));
    assert_eq!((resumed.get(0).is_some(), resumed.get(1).is_some()), (false, true));
}

#[test]
fn only_the_first_survivor_that_is_not_accepted_halts_the_run() {
    let (survived, flaky) = (Finding::Survived(Passes::default()), Finding::Flaky(String::new()));
    let halt = Halt::new(vec![false, true, true], None);
    assert!(halt.admits(0, &survived) && halt.admits(1, &flaky) && !halt.is_called() && !halt.lift());
    assert!(halt.admits(1, &survived) && halt.is_called() && !halt.admits(2, &survived) && halt.admits(2, &flaky));
    assert!(halt.lift() && !halt.is_called());

    let now = std::time::Instant::now();
    let is_called = |deadline| Halt::new(Vec::new(), Some(deadline)).is_called();
    assert_eq!((is_called(now), is_called(now + Duration::from_secs(3600))), (true, false));
}
