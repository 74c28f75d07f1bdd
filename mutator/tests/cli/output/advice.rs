//! Each reason for which a mutant survives, and each kind of advice.

use itertools::Itertools;
use serde_json::Value;

use super::snapshot;
use super::transcript::Transcript;
use crate::project::{Project, text};

const SOURCE: &str = include_str!("../../fixtures/advice.rs");
/// Most values for a function's body only repeat the advice for another mutant.
const REPETITIVE: &str = r"-> (u8|u128|char|Option<u8>) with|fallback";

#[test]
fn each_survivor_has_its_reason_and_its_advice() {
    let project = Project::library(SOURCE);
    let run = project.run(&["--lib", &format!("--exclude-re={REPETITIVE}")]);
    let mut transcript = Transcript::new(&project);
    transcript.mutator("report --format=terminal");
    snapshot("advice", transcript);

    // The terminal explains only the first survivor of each finding.
    let survivors = run.mutants().iter().filter(|mutant| mutant["verdict"] == "survived");
    snapshot("advice-for-each", survivors.map(reason).join("\n"));
}

fn reason(mutant: &Value) -> String {
    let field = |name| text(&mutant["survival"], name);
    format!("{}\n    {}: {}\n    {}", text(mutant, "name"), field("kind"), field("says"), field("to_kill"))
}

#[test]
#[ignore = "slow; `.ci/nightly` runs it"]
fn engines_agree_on_each_kind_of_advice() {
    Project::library(SOURCE).run_both_engines(&["--lib"]).exits(2);
}
