//! An audit, its document, and `--verify`.

use super::transcript::Transcript;
use super::{json, snapshot, views};
use crate::project::Project;

const SOURCE: &str = "pub fn is_ready(flag: bool) -> bool {
    !flag
}
#[test]
fn t() { assert!(is_ready(false)); }
";

#[test]
fn an_audit_and_its_evidence() {
    let project = Project::library(SOURCE);
    project.commit();
    let mut transcript = Transcript::new(&project);
    let audit = transcript.mutator("audit -j2 --lib");
    transcript.mutator("audit --verify target/mutator/audit.json");
    transcript.write("src/new.rs", "");
    transcript.write("src/lib.rs", "");
    transcript.mutator("audit --verify target/mutator/audit.json");
    transcript.mutator("audit --sample 3");
    snapshot("audit", transcript);
    assert_eq!(project.read("target/mutator/audit.json"), project.read("target/mutator/mutants.json"));
    snapshot("audit-json", json::compact(&audit.report["audit"]));
    snapshot("audit-markdown", views::drawn(&project, &audit.report, "markdown"));
}
