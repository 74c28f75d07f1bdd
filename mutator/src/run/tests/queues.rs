//! Which mutants a build and the proofs settle, and how the others are run.

use std::time::Duration;

use super::*;
use crate::build::{Switched, Unit};
use crate::weave::{Depth, Plan, Route};

fn built(case: &Case, routes: &[Route; 2]) -> Switched {
    let mut plan = Plan::new(&case.docket.catalog, &case.docket.chosen);
    plan.routes = routes.to_vec();
    let (built, doctests, product_files) = Default::default();
    let (units, files) = (vec![Unit { conditions: vec![0], ..Unit::default() }], ["a.rs".into()].into());
    Switched { plan, built, doctests, units, files, product_files, rounds: 1, longest_build: Duration::ZERO }
}

/// For each mutant its queue, or else the verdict that it has already.
fn fates(case: &Case, switched: &Switched, proofs: [&str; 2]) -> [String; 2] {
    let findings = Findings::new(2);
    let mut ledger = case.ledger(&findings, proofs.map(|proof| format!("{proof}, -")).each_ref().map(|it| &**it));
    let proofs = std::mem::take(&mut ledger.proofs);
    let queues = ledger.after_build(switched, proofs, true).unwrap();
    let rebuilt = ledger.needing_a_build(&queues, &baseline_of([]));
    let report = ledger.report(Vec::new(), None);
    [0, 1].map(|at| match (queues.switched.contains(&at), rebuilt.contains(&at), &report.mutants[at]) {
        (true, false, _) => "switch".to_owned(),
        (false, true, mutant) => format!("build, {}", word(&mutant.verdict)),
        (false, false, mutant) if mutant.same_as.is_some() => "as the first".to_owned(),
        (false, false, mutant) => word(&mutant.verdict),
        (true, true, _) => panic!("mutant {at} is in both queues"),
    })
}

#[test]
fn a_mutant_is_spared_a_run_only_by_a_proof_or_the_compiler() {
    use Route::{Copied, Inline, SameValue};
    const BUILD: &str = "build, pending";
    let (rebuild, unviable) = (|| Route::Rebuild(String::new()), || Route::Unviable(String::new()));
    let [plain, verifying, rebuilding] = [&[][..], &["--verify-proofs"], &["--engine=rebuild"]].map(Case::new);
    for (case, routes, proofs, expected) in [
        (&plain, [Inline, Copied], ["-", "-"], ["switch", "switch"]),
        (&plain, [Inline, Copied], ["guard", "guard"], ["no-op", "no-op"]),
        (&plain, [rebuild(), unviable()], ["guard", "guard"], [BUILD, "unviable"]),
        (&plain, [SameValue, rebuild()], ["-", "-"], ["no-op", BUILD]),
        (&plain, [Copied, Inline], ["-", "alike"], ["switch", "as the first"]),
        (&plain, [unviable(), Inline], ["-", "alike"], ["unviable", "switch"]),
        (&plain, [rebuild(), Inline], ["-", "alike"], [BUILD, "switch"]),
        (&plain, [Inline, rebuild()], ["-", "alike"], ["switch", BUILD]),
        (&plain, [Inline, Inline], ["guard", "alike"], ["no-op", "switch"]),
        (&verifying, [Inline, SameValue], ["guard", "-"], ["switch", BUILD]),
        (&verifying, [Inline, Inline], ["-", "alike"], ["switch", "switch"]),
        (&rebuilding, [Inline, unviable()], ["-", "-"], [BUILD, BUILD]),
        (&rebuilding, [Inline, Inline], ["-", "alike"], [BUILD, BUILD]),
        (&rebuilding, [Inline, Inline], ["guard", "-"], ["no-op", BUILD]),
    ] {
        assert_eq!(fates(case, &built(case, &routes), proofs), expected, "{routes:?} {proofs:?}");
    }
}

#[test]
fn a_mutant_that_is_run_after_all_does_not_borrow_its_twins_verdict() {
    for (flags, keeps_the_claim) in [(&[][..], false), (&["--verify-proofs"], true)] {
        let (case, findings) = (Case::new(flags), Findings::new(2));
        let mut ledger = case.ledger(&findings, ["-, -", "alike, -"]);
        let (switched, proofs) = (built(&case, &[Route::Inline, Route::Rebuild(String::new())]), ledger.proofs.clone());
        ledger.after_build(&switched, proofs, true).unwrap();
        assert_eq!(ledger.proofs.contains_key(&1), keeps_the_claim);
    }
}

#[test]
fn code_is_built_if_its_mark_was_seen_or_it_has_none_and_its_file_was_read() {
    let case = Case::new(&[]);
    for (depth, has_mark, has_file, expected) in [
        (Depth::Probed, true, false, "switch"),
        (Depth::Marked, false, true, "not-built"),
        (Depth::Untouched, false, true, "switch"),
        (Depth::Untouched, true, false, "not-built"),
    ] {
        let mut switched = built(&case, &[Route::Inline, Route::Inline]);
        switched.plan.depths[0] = depth;
        switched.units.retain(|_| has_mark);
        switched.files.retain(|_| has_file);
        assert_eq!(fates(&case, &switched, ["-", "-"]), [expected; 2], "{depth:?}");
    }
}

#[test]
fn what_the_switched_judges_spare_is_pending_while_another_judge_needs_a_real_build() {
    let case = Case::new(&[]);
    for (mutants, needs_real_builds, half_judged) in [
        (["-, switched survived", "-, switched flaky"], true, &[0, 1][..]),
        (["-, switched survived", "-, switched flaky"], false, &[]),
        (["-, switched killed", "-, survived"], true, &[]),
    ] {
        let (findings, mut baseline) = (Findings::new(2), baseline_of([witness(Trust::Steady)]));
        baseline.judges[0].job.take_if(|_| needs_real_builds);
        let mut ledger = case.ledger(&findings, mutants);
        assert_eq!(ledger.needing_a_build(&Default::default(), &baseline), half_judged, "{mutants:?}");
        ledger.after_judging(&baseline, &Panel::new(&baseline.judges, &findings), Vec::new());
        assert_eq!(ledger.report(Vec::new(), None).count(Verdict::Pending), half_judged.len());
    }
}

#[test]
fn a_file_that_only_the_compiler_found_is_reported() {
    let (mut case, findings) = (Case::new(&[]), Findings::new(2));
    case.docket.test_files = vec!["unit.rs".into(), "checks/mod.rs".into()];
    let mut switched = built(&case, &[Route::Inline, Route::Inline]);
    let files = ["a.rs", "hidden.rs", "data.txt", "../out.rs", "unit.rs", "unit/more.rs", "checks/more.rs"];
    switched.product_files.extend(files.map(Into::into));
    for (is_isolated, notes) in [(true, 0), (false, 1)] {
        let mut ledger = case.ledger(&findings, ["-, -"; 2]);
        ledger.after_build(&switched, Default::default(), is_isolated).unwrap();
        let report = ledger.report(Vec::new(), None);
        let names = Vec::from_iter(report.not_examined.iter().map(|remark| &*remark.name));
        assert_eq!((names, report.notes.len()), (vec!["hidden.rs"], notes));
    }
}
