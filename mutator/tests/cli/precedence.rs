//! A flag wins over `mutants.toml`, and that wins over cargo-mutants' `.cargo/mutants.toml`.

use crate::project::{PEER, Project, manifest};
use Place::{Flag, Ours, Theirs};

#[derive(Debug)]
enum Place {
    Flag(&'static str),
    Ours(&'static str),
    Theirs(&'static str),
}

fn workspace() -> Project {
    let project = Project::empty().file("Cargo.toml", "[workspace]\nmembers = ['a', 'b', 'c']\nresolver = '2'");
    ["a", "b", "c"].iter().fold(project, |project, name| {
        project
            .file(&format!("{name}/Cargo.toml"), manifest(name, 2021, "[features]\nx = []\ny = []\nz = []"))
            .file(&format!("{name}/src/lib.rs"), format!("pub fn in_{name}() -> bool {{ true }}"))
    })
}

/// Takes the places from the strongest down, each with the value that the report must record when it is the strongest.
#[track_caller]
fn assert_order(setting: &str, places: &[(Place, &str)]) {
    let project = workspace();
    for strongest in 0..places.len() {
        let given = &places[strongest..];
        // With no mutant left, a run records its settings and builds nothing.
        let mut args = vec!["--exclude-re=."];
        project.write("mutants.toml", "");
        project.write(".cargo/mutants.toml", "");
        for (place, _) in given {
            match place {
                Flag(flags) => args.extend(flags.split(' ')),
                Ours(text) => project.write("mutants.toml", text),
                Theirs(text) => project.write(".cargo/mutants.toml", text),
            }
        }
        let outcome = project.run(&args);
        let recorded = outcome.exits(3).report["provenance"]["settings"][setting].as_str().unwrap_or_default();
        assert_eq!(recorded, given[0].1, "{setting}, given {given:?}");
    }
}

#[test]
fn packages() {
    assert_order("packages", &[(Flag("-p a"), "a"), (Ours("package = 'b'"), "b")]);
    assert_order("packages", &[(Flag("--workspace"), "a b c"), (Ours("package = 'b'"), "b")]);
}

#[test]
fn operators() {
    let ours = Ours("operators = 'cargo-mutants'");
    assert_order("operators", &[(Flag("--operators all"), "all"), (ours, "cargo-mutants")]);
}

#[test]
fn controls() {
    assert_order("controls", &[(Flag("--controls x"), "x"), (Ours("controls = 'y'"), "y")]);
}

#[test]
fn timeout() {
    assert_order("timeout", &[(Flag("--timeout 1"), "1s"), (Ours("timeout = 2"), "2s")]);
}

#[test]
fn profile() {
    let places = [(Flag("--profile x"), "x"), (Ours("profile = 'y'"), "y"), (Theirs("profile = 'z'"), "z")];
    assert_order("profile", &places);
}

const FEATURES: &str = "features and cargo arguments";

#[test]
fn features() {
    let places = [
        (Flag("--features x"), "--features=x"),
        (Ours("features = ['y']"), "--features=y"),
        (Theirs("features = ['z']"), "--features=z"),
    ];
    assert_order(FEATURES, &places);
}

#[test]
fn all_features() {
    let on = "--all-features";
    assert_order(FEATURES, &[(Flag(on), on), (Ours("all_features = false"), ""), (Theirs("all_features = true"), on)]);
}

#[test]
fn no_default_features() {
    let on = "--no-default-features";
    let places =
        [(Flag(on), on), (Ours("no_default_features = false"), ""), (Theirs("no_default_features = true"), on)];
    assert_order(FEATURES, &places);
}

#[test]
fn test_packages() {
    let places =
        [(Flag("--test-package a"), "a"), (Ours("test_package = 'b'"), "b"), (Theirs("test_package = ['c']"), "c")];
    assert_order("test packages", &places);
    assert_order("test packages", &[(Flag("--test-workspace"), "a b c"), (Ours("test_package = 'b'"), "b")]);
}

#[test]
fn test_packages_against_the_whole_workspace() {
    let places = [
        (Flag("--test-package a"), "a"),
        (Ours("package = 'c'\ntest_package = 'b'"), "b"),
        (Theirs("test_workspace = true"), "a b c"),
    ];
    assert_order("test packages", &places);
}

#[test]
fn test_arguments() {
    let places = [
        (Flag("-- x"), "x"),
        (Ours("test_args = ['y']"), "y"),
        (Theirs("additional_cargo_test_args = ['--', 'z']"), "z"),
    ];
    assert_order("test arguments", &places);
}

#[test]
fn test_targets() {
    let theirs = Theirs("additional_cargo_test_args = ['--bins']");
    assert_order("test targets", &[(Flag("--lib"), "--lib"), (theirs, "--bins")]);
}

#[test]
fn test_targets_against_no_tests() {
    let theirs = Theirs("additional_cargo_test_args = ['--bins']");
    assert_order("test targets", &[(Flag("--lib"), "--lib"), (Ours("tests = false"), ""), (theirs, "--bins")]);
}

#[test]
fn doctests() {
    assert_order("doctests", &[(Flag("--doc"), "yes"), (Ours("doctests = false"), "")]);
    assert_order("doctests", &[(Flag("--no-doctests"), ""), (Ours("doctests = true"), "yes")]);
}

#[test]
fn test_tool() {
    let nextest = || (Theirs("test_tool = 'nextest'"), "nextest");
    assert_order(
        "test command",
        &[(Flag("--test-tool nextest"), "nextest"), (Ours("test_tool = 'cargo'"), ""), nextest()],
    );
    assert_order("test command", &[(Flag("--test-command x"), "x"), (Ours("test_command = 'y'"), "y"), nextest()]);
}

#[test]
fn test_tool_against_a_test_command() {
    for flag in [(Flag("--test-tool cargo"), ""), (Flag("--test-tool nextest"), "nextest")] {
        assert_order("test command", &[flag, (Ours("test_command = 'y'"), "y")]);
    }
}

#[test]
fn the_test_tool_of_a_flag_is_the_one_that_runs() {
    let source = "pub fn double(n: u32) -> u32 { n * 2 } // killed: replace * with +
#[test]
fn five() { assert_eq!(double(5), 10); }";
    let project = Project::library(source).file("mutants.toml", "test_command = 'true'");
    project.run(&[PEER, "--test-tool=cargo"]).exits(0).holds_marks();
}

#[test]
fn output() {
    let project = workspace().file("mutants.toml", "output = 'target/ours'");
    let written = || ["target/flag", "target/ours"].map(|folder| !project.report_in(folder).is_null());
    project.run(&["--exclude-re=.", "--output=target/flag"]).exits(3);
    assert_eq!(written(), [true, false]);
    project.run(&["--exclude-re=."]).exits(3);
    assert_eq!(written(), [true, true]);
}

/// The packages of the mutants that are listed.
fn listed(theirs: &str, flags: &[&str]) -> String {
    let outcome = workspace().file(".cargo/mutants.toml", theirs).mutator(&[&["list"], flags].concat());
    outcome.exits(0).stdout.lines().map(|name| &name[..1]).collect()
}

#[test]
fn a_flag_that_chooses_mutants_replaces_their_choice() {
    for (theirs, flag) in [("examine_globs = ['b']", "--file=a"), ("examine_re = ['in_b']", "--re=in_a")] {
        assert_eq!([listed(theirs, &[flag]), listed(theirs, &[])], ["a", "b"]);
    }
}

#[test]
fn exclusions_add_up_since_none_contradicts_another() {
    for (theirs, flag) in [("exclude_globs = ['b']", "--exclude=a"), ("exclude_re = ['in_b']", "--exclude-re=in_a")] {
        assert_eq!([listed(theirs, &[flag]), listed(theirs, &[])], ["c", "ac"]);
    }
}
