//! Workspaces, files and Cargo settings as real projects have them.

use std::os::unix::fs::symlink;

use crate::project::{PEER, Project, manifest};

const DOUBLE: &str = "pub fn double(a: u8) -> u8 { a * 2 } // killed: replace * with +\n";

fn workspace() -> Project {
    Project::empty()
        .file("Cargo.toml", "[workspace]\nmembers = ['core', 'app']\nresolver = '2'")
        .file("core/Cargo.toml", manifest("core-part", 2021, "[dependencies]\noutside.path = '../../outside'"))
        .file("core/src/lib.rs", format!("pub use outside::three;\n{DOUBLE}#[test]\nfn idle() {{}}"))
        .file("../outside/Cargo.toml", manifest("outside", 2021, ""))
        .file("../outside/src/lib.rs", "pub fn three() -> u8 { 1 + 2 }")
        .file("app/Cargo.toml", manifest("app", 2021, "[dependencies]\ncore-part.path = '../core'"))
        .file("app/src/lib.rs", "#[test]\nfn uses() { assert_eq!(core_part::double(core_part::three()), 6); }")
}

#[test]
fn one_member_is_killed_by_the_tests_of_another() {
    let project = workspace();
    let outcome = project.run_both_engines(&["--no-doctests", "-p", "core-part"]);
    assert_eq!(outcome.exits(0).holds_marks().mutant("* with +")["killed_by"], "uses (app)");
    let own_tests = project.run(&[PEER, "-p", "core-part", "--test-package=core-part"]);
    assert_eq!(own_tests.exits(2).says("left out: the tests of app").verdict("* with +"), "survived");
    project.run(&["-p", "nope"]).exits(1).says("no package is named `nope`; the members are: app, core-part");
    project.mutator(&["list", "-d", "app"]).exits(3).says("nothing to mutate in app");
    project.mutator(&["list", "--manifest-path", "app/Cargo.toml"]).exits(3).says("nothing to mutate in app");
    project.mutator(&["list", "--manifest-path", "Cargo.toml"]).exits(0).says("core/src/lib.rs:2");
    project.mutator(&["list", "--manifest-path", "app/src/Cargo.toml"]).exits(1).says("No such file");
}

#[test]
fn modules_are_found_as_rustc_finds_them() {
    let root = r#"
#[path = "odd/größe.rs"] mod sized;
mod nested { pub mod deep; }
#[cfg(test)] mod flat;
#[cfg(not(test))] mod flat;
mod linked;
mod shared;
include!("included.rs");
#[test]
fn t() {
    let all = [sized::double, sized::beside::double, nested::deep::double, flat::child::double, linked::double, shared::double, double];
    assert!(all.iter().all(|double| double(3) == 6));
}"#;
    let project = Project::library(root)
        .file("src/odd/größe.rs", format!("\u{feff}pub mod beside;\r\n/// é\r\n{}", DOUBLE.replace('\n', "\r\n")))
        .file("src/odd/beside.rs", format!("#!/usr/bin/env rust\n{DOUBLE}"))
        .file("src/nested/deep.rs", DOUBLE)
        .file("src/flat.rs", "pub mod child;")
        .file("src/flat/child/mod.rs", DOUBLE)
        .file("real/linked.rs", DOUBLE)
        .file("../elsewhere/mod.rs", DOUBLE)
        .file("src/included.rs", DOUBLE);
    symlink(project.root.join("real/linked.rs"), project.root.join("src/linked.rs")).unwrap();
    symlink("../../elsewhere", project.root.join("src/shared")).unwrap();
    let outcome = project.run_both_engines(&["--no-doctests"]);
    assert_eq!(outcome.exits(0).holds_marks().verdict("src/shared/mod.rs:1:32: replace * with +"), "killed");
    assert_eq!(std::fs::read_to_string(project.beside("elsewhere/mod.rs")).unwrap(), DOUBLE);
}

#[test]
fn tests_find_their_folder_their_variables_and_files_that_git_ignores() {
    let test = r#"
include!(concat!(env!("OUT_DIR"), "/made.rs"));
#[test]
fn t() {
    for file in ["ignored/data", ".git/HEAD", "../above"] {
        assert_eq!(std::fs::read_to_string(file).unwrap(), "here");
    }
    assert_eq!(std::env::current_dir().unwrap(), std::path::Path::new(env!("CARGO_MANIFEST_DIR")));
    for (name, value) in [("CARGO_PKG_NAME", "subject"), ("FROM_SCRIPT", "s"), ("FROM_CONFIG", "c"), ("FROM_RUNNER", "r")] {
        assert_eq!(std::env::var(name).unwrap(), value);
    }
    assert!(cfg!(flagged));
    assert_eq!(double(MADE), 6);
}"#;
    let script = r#"fn main() {
        std::fs::write(std::env::var("OUT_DIR").unwrap() + "/made.rs", "pub const MADE: u8 = 3;").unwrap();
        println!("cargo:rustc-env=FROM_SCRIPT=s");
    }"#;
    let config = "[build]\nrustflags = ['--cfg', 'flagged', '-Dwarnings', '-Aunexpected_cfgs']\n[env]\nFROM_CONFIG = 'c'\n\
                  [target.'cfg(unix)']\nrunner = ['env', 'FROM_RUNNER=r']";
    let doctest = "/// ```\n/// assert!(std::env::var(\"FROM_RUNNER\").is_ok());\n/// ```\n";
    let project = Project::library(&format!("{doctest}{DOUBLE}{test}"))
        .file("build.rs", script)
        .file(".cargo/config.toml", config)
        .file(".gitignore", "ignored\ntmp")
        .file("tmp/keep", "");
    ["ignored/data", ".git/HEAD", "../above"].iter().for_each(|file| project.write(file, "here"));
    let temporary = project.root.join("tmp");
    let project = project.env("TMPDIR", temporary);
    project.run_both_engines(&[]).exits(0).holds_marks().says("1 test, 1 doctest").never_says("not examined");
    assert_eq!(project.run(&[]).exits(0).count("build"), 0);
}

#[test]
fn code_that_runs_in_the_compiler_is_rebuilt() {
    let the_macro = r#"
#[proc_macro]
pub fn next(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    let n: u8 = input.to_string().parse().unwrap();
    (helper::double(n) + 1).to_string().parse().unwrap() // killed: replace + with -
}"#;
    Project::empty()
        .file("Cargo.toml", "[workspace]\nmembers = ['helper', 'macros']\nresolver = '2'")
        .file("helper/Cargo.toml", manifest("helper", 2021, ""))
        .file("helper/src/lib.rs", DOUBLE)
        .file(
            "macros/Cargo.toml",
            manifest("macros", 2021, "[lib]\nproc-macro = true\n[dependencies]\nhelper.path = '../helper'"),
        )
        .file("macros/src/lib.rs", the_macro)
        .file("macros/tests/it.rs", "#[test]\nfn t() { assert_eq!(macros::next!(3), 7); }")
        .run_both_engines(&["--no-doctests"])
        .exits(0)
        .holds_marks();
}

#[test]
fn the_profile_decides_whether_overflow_panics() {
    let source = "pub fn f(a: u8, b: u8) -> u8 { a + b }\n#[test]\nfn t() { f(1, 2); }";
    let project = Project::library(source).manifest(2021, "[profile.loose]\ninherits = 'dev'\noverflow-checks = false");
    assert_eq!(project.run_both_engines(&["--lib"]).verdict("+ with -"), "killed");
    assert_eq!(project.run_both_engines(&["--lib", "--profile=loose"]).verdict("+ with -"), "survived");
}
