//! A run in which paired controls take the place of tests.

use super::transcript::{self, Transcript};
use super::{json, snapshot, views};
use crate::project::Project;

const PROGRAM: &str = r#"fn main() {
    let word = std::env::args().nth(usize::from(true)).unwrap_or_default();
    if word.is_empty() {
        std::process::exit(3);
    }
    if word.starts_with('-') {
        std::process::exit(4);
    }
    println!("{}", word.len() + word.len());
}
"#;

const PAIRS: &str = r#"[[pair]]
claim = "No word is refused"
positive = { run = "true", exit = 0 }
negative = { run = "subject", exit = 3 }

[[pair]]
claim = "A word is counted twice"
positive = { run = "subject abc", exit = 0, stdout = "6" }
negative = { run = "false", exit = 1 }

[[pair]]
claim = "Idle"
positive = { run = "true", exit = 0 }
negative = { run = "false", exit = 1 }
"#;

#[test]
fn a_run_with_controls_alone() {
    // Only one control can kill each of the chosen mutants, so its killer is always the same.
    const CHOSEN: &str = r"--re '3 with 4|4 with 5|\+ with \*'";
    let project = Project::empty()
        .manifest(2021, "")
        .file("src/main.rs", PROGRAM)
        .file("mutants.toml", "controls = 'controls'\ntests = false\n")
        .file("controls/words.toml", PAIRS);
    let mut transcript = Transcript::new(&project);
    let run = transcript.mutator(&format!("-j2 {CHOSEN}"));
    for name in ["3 with 4", "+ with *"] {
        transcript.mutator(&format!("show {}", run.id(name)));
    }
    transcript.mutator(&format!("replay {}", run.id("+ with *")));
    snapshot("controls-run", transcript);
    snapshot("controls-json", json::compact(&views::stable(&run.report)));
    snapshot("controls", transcript::of(&project, &[&format!("controls -j2 {CHOSEN}")]));
    project.run_both_engines(&[]);
}
