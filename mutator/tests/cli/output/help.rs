//! `--help` of the program and of each subcommand, and what `init` writes.

use super::{snapshot, transcript};
use crate::project::Project;

#[test]
fn every_subcommand_has_its_help() {
    let project = Project::empty();
    let (overview, of_run) = (project.mutator(&["--help"]).stdout, project.mutator(&["run", "--help"]).stdout);
    snapshot("help-short", transcript::of(&project, &["-h"]));
    snapshot("help-run", transcript::of(&project, &["run --help"]));

    // Several commands share most of their flags, and one copy of those is enough to read.
    let shared = &of_run[of_run.find("Which mutants:").unwrap()..];
    let help = |line: &str| transcript::of(&project, &[line]).to_string().replace(shared, "[THE REST AS FOR run]\n");
    snapshot("help", help("--help"));
    let commands = overview.split_once("Commands:\n").unwrap().1.split_once("\n\n").unwrap().0;
    let commands = commands.lines().map(|line| line.split_whitespace().next().unwrap());
    for command in commands.filter(|command| !["run", "help"].contains(command)) {
        snapshot(&format!("help-{command}"), help(&format!("{command} --help")));
    }
}

#[test]
fn init_writes_two_files() {
    let project = Project::empty().manifest(2021, "").file("src/main.rs", "fn main() {}");
    let mut transcript = transcript::of(&project, &["init"]);
    transcript.cat("mutants.toml");
    transcript.cat("controls/first.toml");
    transcript.mutator("init");
    std::fs::remove_file(project.root.join("mutants.toml")).unwrap();
    transcript.mutator("init");
    snapshot("init", transcript);
}
