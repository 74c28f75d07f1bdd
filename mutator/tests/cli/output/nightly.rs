//! Shards, a baseline, stale acceptances, and reports that are not those of a whole run.

use serde_json::json;

use super::transcript::Transcript;
use super::{snapshot, views};
use crate::project::Project;

const SOURCE: &str = "pub fn a() -> bool { true }
pub fn b() -> bool { true }
pub fn c() -> bool { true }
pub fn d() -> bool { true }
#[test]
fn t() { assert!(a() && d()); }
";

#[test]
fn runs_that_build_on_other_runs() {
    let project = Project::library(SOURCE).file("mutants.toml", "doctests = false\n");
    let mut shards = Transcript::new(&project);
    shards.mutator("-j2 --shard 1/2 -o target/1");
    shards.mutator("-j2 --shard 2/2 -o target/2");
    shards.mutator("merge target/1");
    shards.mutator("merge target/1 target/1 target/2");
    let merged = shards.mutator("merge target/1 target/2");
    shards.mutator("merge target/1 target/mutator");
    snapshot("merge", shards);

    project.edit("src/lib.rs", "a() && d()", "b() && d()");
    let mut next = Transcript::new(&project);
    next.write(
        "mutants.toml",
        &format!("doctests = false\n[[accepted]]\nid = '{}'\nreason = 'r'\n", merged.id("d ->")),
    );
    let mut report = next.mutator("-j2 --baseline target/mutator").report;
    next.mutator("-j2 --iterate");
    next.mutator("-j1 --fail-fast --resume");
    project.commit();
    next.mutator("-j2 --since HEAD");
    snapshot("baseline", next);

    // The rarer caveats are written into the report, since a run gives them only by chance or by a fault.
    report["partial"] = true.into();
    report["stopped"] = "interrupted".into();
    report["false_proofs"] = json!(["the rule `tie` called a mutant a no-op, but it was killed"]);
    for (at, verdict) in [(1, "pending"), (3, "flaky")] {
        let mutant = report["mutants"][at].as_object_mut().unwrap();
        mutant.remove("killed_by");
        mutant["verdict"] = verdict.into();
    }
    report["counts"] = json!({ "survived": 2, "flaky": 1, "pending": 1 });
    report["score"] = 0.0.into();
    for format in views::FORMATS.map(|view| view.0).into_iter().chain(["terminal"]) {
        snapshot(&format!("caveats-{format}"), views::drawn(&project, &report, format));
    }
}
