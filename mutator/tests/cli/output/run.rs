//! One run with a mutant of each verdict, and all that is drawn from it.

use super::transcript::{self, Transcript};
use super::{json, snapshot, views};
use crate::project::{Outcome, Project};

/// Few mutants keep the snapshots short. Only one test reaches each, so its killer is always the same.
const CHOSEN: &str = r"with [+/] in double|>= in|bool with false|record with|delete !|\+ with -|\* with \+$";

fn project() -> Project {
    let project = Project::library(include_str!("../../fixtures/verdicts.rs"))
        .manifest(2021, "[features]\nextra = []")
        .file(".cargo/mutants.toml", format!("examine_re = ['{CHOSEN}']\n"))
        .file(
            "mutants.toml",
            "operators = 'cargo-mutants'\n[[skip]]\nname = 'generated'\nreason = 'A tool writes it'\n",
        );
    let listed = project.mutator(&["list", "--json", "--re=is_cached"]);
    let id = &serde_json::from_str::<serde_json::Value>(&listed.stdout).unwrap()[0]["id"];
    let accepted = format!("[[accepted]]\nid = {id}\nreason = 'It only saves <time> & memory'\n");
    project.write("mutants.toml", project.read("mutants.toml") + &accepted);
    project.commit();
    project
}

#[test]
fn a_run_and_all_that_is_drawn_from_it() {
    let project = project();
    let mut transcript = Transcript::new(&project);
    let run = transcript.mutator("-j2");
    snapshot("run", transcript);
    snapshot("run-json", json::compact(&views::stable(&run.report)));
    snapshot("list", transcript::of(&project, &["list", "list --json --re 'double|generated' -E 'with [01/]'"]));
    check_views(&project, &run);

    let mut shown = Transcript::new(&project);
    for mutant in run.mutants() {
        shown.mutator(&format!("show {}", &mutant["id"].as_str().unwrap()[..6]));
    }
    snapshot("show", shown);

    let mut replayed = Transcript::new(&project);
    for name in ["* with / in double", "* with + in double", "+ with - in shout"] {
        replayed.mutator(&format!("replay {} --lib", run.id(name)));
    }
    replayed.mutator(&format!("replay {} --lib -- loose", run.id("delete !")));
    snapshot("replay", replayed);

    let mut accepted = Transcript::new(&project);
    accepted.mutator(&format!("accept {} --reason Wrong", run.id("* with / in double")));
    accepted.mutator(&format!("accept {} --reason ' '", run.id("uncalled")));
    accepted.mutator(&format!("accept {} {} --reason 'Not yet'", run.id("uncalled"), run.id("record")));
    accepted.cat("mutants.toml");
    snapshot("accept", accepted);

    let in_colour = project.env("CLICOLOR_FORCE", "1").env("NO_COLOR", "");
    snapshot("view-colour", views::printed(&in_colour, &run.report, "terminal").replace('\x1b', "␛"));
}

fn check_views(project: &Project, run: &Outcome) {
    snapshot("view-terminal", views::drawn(project, &run.report, "terminal"));
    for (format, file) in views::FORMATS {
        snapshot(&format!("view-{format}"), views::drawn(project, &run.report, format));
        if let Some(file) = file {
            let written = project.read(&format!("target/mutator/{file}"));
            assert!(written == project.mutator(&["report", "--format", format]).stdout, "{file} is not that view");
        }
    }
    let folder = std::fs::read_dir(project.root.join("target/mutator")).unwrap();
    let mut names: Vec<_> = folder.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    snapshot("output-folder", names.join("\n"));
}

#[test]
#[ignore = "slow; `.ci/nightly` runs it"]
fn engines_agree_on_each_verdict() {
    project().file(".cargo/mutants.toml", "").run_both_engines(&["--lib", "--operators=all"]).exits(2);
}
