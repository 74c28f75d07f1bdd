//! From proofs and findings to verdicts, and from those to stale acceptances. Nothing is built.

mod queues;

use clap::Parser;
use serde_json::{Value, json};

use super::{Docket, Ledger};
use crate::baseline::tests::{baseline_of, witness};
use crate::baseline::{FLAKY, Trust};
use crate::build::Target;
use crate::error::Exit;
use crate::judge::{Build, Findings, Panel};
use crate::prove::{Finding, Proof};
use crate::report::{Report, Verdict, word};
use crate::settings::{Acceptance, Cli, Settings};
use crate::suite::Kind;

/// A crate with two mutants.
struct Case {
    settings: Settings,
    docket: Docket,
}

impl Case {
    fn new(flags: &[&str]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let manifest = "package.name = 'a'\nlib.path = 'a.rs'\n[workspace]";
        std::fs::write(folder.path().join("Cargo.toml"), manifest).unwrap();
        std::fs::write(folder.path().join("a.rs"), "fn f() -> bool { g() }").unwrap();
        let arguments = Cli::parse_from([&["mutator", "-d", folder.path().to_str().unwrap()], flags].concat()).run;
        let settings = Settings::resolve(&arguments).unwrap();
        Self { docket: Docket::draw_up(&settings), settings }
    }

    fn report(&self, mutants: [&str; 2], stopped: Option<&str>) -> Report {
        self.ledger(&Findings::new(2), mutants).report(Vec::new(), stopped.map(str::to_owned))
    }

    /// Each mutant is given as `PROOF, FINDING`, where `-` is none.
    fn ledger<'a>(&'a self, findings: &'a Findings, mutants: [&str; 2]) -> Ledger<'a> {
        let mut ledger = Ledger::new(&self.settings, &self.docket, findings, Default::default());
        let baseline = baseline_of([witness(Trust::Steady)]);
        ledger.after_judging(&baseline, &Panel::new(&baseline.judges, findings), Vec::new());
        for (at, (proof, finding)) in mutants.map(|mutant| mutant.split_once(", ").unwrap()).into_iter().enumerate() {
            let by_rule = Proof { rule: proof.to_owned(), says: String::new() };
            match proof {
                "-" => None,
                "alike" => ledger.proofs.insert(at, Finding::Alike(0, by_rule)),
                _ => ledger.proofs.insert(at, Finding::NoOp(by_rule)),
            };
            let kill = json!({ "judge": 0, "why": "failed", "trust": "Steady" });
            let build = if finding.starts_with("switched ") { Build::Switched } else { Build::Real };
            let finding = match finding.trim_start_matches("switched ") {
                "killed" => json!({ "Killed": kill }),
                "runaway" => json!({ "Runaway": [kill, "time"] }),
                "slow build" => json!({ "BuildRunaway": "time" }),
                "survived" => json!({ "Survived": [[3, null]] }),
                "flaky" => json!({ "Flaky": "once" }),
                "unviable" => json!({ "Unviable": "no" }),
                other => {
                    ledger.unswitched.extend((other == "awaits a build").then_some(at));
                    Value::Null
                }
            };
            serde_json::from_value(finding).into_iter().for_each(|it| findings.set(at, it, build).unwrap());
        }
        ledger
    }
}

#[test]
fn a_proof_stands_only_where_no_run_contradicts_it() {
    let (trusting, verifying) = (Case::new(&[]), Case::new(&["--verify-proofs"]));
    for (case, mutants, verdicts, false_proofs) in [
        (&trusting, ["-, -", "-, flaky"], ["pending", "flaky"], 0),
        (&trusting, ["-, runaway", "-, slow build"], ["runaway", "runaway"], 0),
        (&trusting, ["guard, -", "guard, awaits a build"], ["no-op", "pending"], 0),
        (&trusting, ["guard, survived", "guard, unviable"], ["no-op", "unviable"], 0),
        (&trusting, ["-, killed", "alike, -"], ["killed", "killed"], 0),
        (&trusting, ["-, -", "alike, -"], ["pending", "pending"], 0),
        (&trusting, ["guard, survived", "alike, -"], ["no-op", "no-op"], 0),
        (&verifying, ["guard, flaky", "guard, killed"], ["no-op", "killed"], 1),
        (&verifying, ["guard, runaway", "guard, survived"], ["runaway", "no-op"], 1),
        (&verifying, ["-, killed", "alike, -"], ["killed", "pending"], 0),
        (&verifying, ["-, killed", "alike, runaway"], ["killed", "runaway"], 0),
        (&verifying, ["-, killed", "alike, flaky"], ["killed", "flaky"], 0),
        (&verifying, ["-, killed", "alike, survived"], ["killed", "survived"], 1),
    ] {
        let report = case.report(mutants, None);
        let found: Vec<_> = report.mutants.iter().map(|mutant| word(&mutant.verdict)).collect();
        assert_eq!(
            (found, report.false_proofs.len()),
            (verdicts.map(String::from).into(), false_proofs),
            "{mutants:?}"
        );
    }
}

#[test]
fn a_verdict_carries_its_grounds() {
    let case = Case::new(&[]);
    for (mutants, field, expected) in [
        (["-, -", "-, killed"], "/reason", json!("failed")),
        (["-, -", "-, killed"], "/rebuilt", json!(true)),
        (["-, -", "-, killed"], "/killed_by", json!("t")),
        (["-, -", "-, runaway"], "/killed_by", json!("t")),
        (["-, -", "-, runaway"], "/reason", json!("failed")),
        (["-, -", "-, runaway"], "/cause", json!("time")),
        (["-, -", "-, slow build"], "/reason", json!("its build passed its time limit")),
        (["-, -", "-, slow build"], "/cause", json!("time")),
        (["-, -", "-, flaky"], "/reason", json!("once")),
        (["-, -", "-, unviable"], "/reason", json!("no")),
        (["guard, -", "alike, -"], "/proof/rule", json!("guard")),
        (["guard, -", "alike, -"], "/same_as/id", json!(case.docket.catalog.mutants[0].id)),
    ] {
        assert_eq!(json!(case.report(mutants, None).mutants[1]).pointer(field), Some(&expected), "{mutants:?}");
    }
}

#[test]
fn the_report_counts_its_judges_and_names_those_that_lost_trust() {
    let (case, findings) = (Case::new(&[]), Findings::new(2));
    let mut baseline = baseline_of([Trust::Steady; 3].map(witness));
    let target = Target { package: String::new(), kind: String::new(), name: String::new() };
    baseline.judges[0].judge.kind = Kind::Program { target, args: Vec::new() };
    let later = [Trust::Steady, Trust::Exclusive, Trust::Flaky].map(witness);
    let mut ledger = Ledger::new(&case.settings, &case.docket, &findings, Default::default());
    ledger.after_judging(&baseline, &Panel::new(&later, &findings), Vec::new());
    let report = ledger.report(Vec::new(), None);
    assert_eq!((report.judges.tests, report.judges.doctests, report.judges.controls), (1, 2, 0));
    let remarks: Vec<_> = report.judges.remarks.iter().map(|remark| &remark.says).collect();
    assert_eq!(remarks, ["once failed and then passed, so it ran alone from then on", FLAKY]);
    assert_eq!(Vec::from_iter(report.sources.keys()), ["a.rs"]);
}

#[test]
fn a_survivor_is_one_that_ran_and_lived_with_no_proof() {
    let case = Case::new(&[]);
    for (mutants, survivors, is_complete) in [
        (["-, killed", "-, survived"], &[1][..], true),
        (["-, survived", "alike, survived"], &[0, 1], true),
        (["guard, survived", "-, flaky"], &[], true),
        (["-, survived", "-, -"], &[0], false),
    ] {
        let findings = Findings::new(2);
        let mut ledger = case.ledger(&findings, mutants);
        assert_eq!((&*ledger.survivors(), ledger.is_complete()), (survivors, is_complete), "{mutants:?}");
        assert!(ledger.passes(survivors).iter().map(|passes| passes[0].0).eq(survivors.iter().map(|_| 3)));

        let proof = || Some(Proof { rule: "compiler".to_owned(), says: String::new() });
        ledger.add_proofs(survivors, vec![None, proof()]);
        assert_eq!(ledger.survivors(), survivors[..survivors.len().min(1)]);
    }
}

#[test]
fn a_shard_may_have_nothing_to_judge_and_a_whole_run_may_not() {
    let (whole, shard) = (Case::new(&[]), Case::new(&["--shard=1/1"]));
    assert_eq!(whole.report(["-, unviable"; 2], None).exit(), Exit::NothingJudged);
    assert_eq!(shard.report(["-, unviable"; 2], None).exit(), Exit::Clean);
    assert_eq!(shard.report(["-, killed"; 2], None).nothing_to_judge, None);
}

#[test]
fn an_acceptance_is_stale_once_a_default_run_would_not_need_it() {
    let accept = |id: &str| vec![Acceptance { id: id.to_owned(), name: None, reason: "why".to_owned() }];
    let mut case = Case::new(&[]);
    case.settings.accepted = accept(&case.docket.catalog.mutants[0].id);
    let is_stale =
        |case: &Case, first, stopped| !case.report([first, "-, killed"], stopped).stale_acceptances.is_empty();
    for needed in ["-, survived", "-, flaky", "-, -", "compiler, survived"] {
        assert!(!is_stale(&case, needed, None), "{needed}");
    }
    for needless in ["-, killed", "-, runaway", "-, unviable", "guard, -"] {
        assert!(is_stale(&case, needless, None), "{needless}");
    }
    assert_eq!(case.report(["-, survived"; 2], None).mutants[0].accepted.as_deref(), Some("why"));

    for (flags, stopped, can_tell) in [
        (&[][..], None, true),
        (&[], Some("interrupted"), false),
        (&["--re=f"], None, false),
        (&["--shard=1/1"], None, false),
    ] {
        let mut case = Case::new(flags);
        case.settings.accepted = accept("gone");
        assert_eq!(is_stale(&case, "-, killed", stopped), can_tell, "{flags:?} {stopped:?}");
    }
}
