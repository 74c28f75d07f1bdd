//! Over a table of set-ups, each test must get from the mutator what it gets from plain `cargo test`.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use itertools::Itertools;
use regex::Regex;

use crate::project::{PEER, Project, manifest};

/// Each line starts with the name of its test.
const RECORDER: &str = r#"
pub const FEATURES: [bool; 2] = [cfg!(feature = "fast"), cfg!(feature = "wide")];
pub fn twice(n: u8) -> u8 { n * 2 }
pub fn record(test: &str, has_own_arguments: bool) {
    let mut facts = vec![
        format!("folder {}", std::env::current_dir().unwrap().display()),
        format!("features {FEATURES:?}"),
        format!("cfg {:?}", [cfg!(flagged), cfg!(wrapped), cfg!(member), cfg!(debug_assertions)]),
        format!("built with {:?}", option_env!("DATA")),
    ];
    facts.extend(has_own_arguments.then(|| format!("arguments {:?}", Vec::from_iter(std::env::args().skip(1)))));
    facts.extend(std::env::vars().map(|(name, value)| format!("{name}={value:?}")));
    let text = String::from_iter(facts.iter().map(|fact| format!("{test}: {fact}\n")));
    std::fs::write(format!("{}/{test}", std::env::var("RECORDS").unwrap()), text).unwrap();
    twice(2);
}
#[test]
fn unit() { record("unit", false) }"#;

/// The variables that the manual says the mutator sets.
const DOCUMENTED: &str = "^\\w+: (CARGO|CARGO_TARGET_DIR|INSTA_\\w+|MUTATOR_SLOT|PROPTEST_\\w+|\
                          RUST_BACKTRACE|RUST_TEST_NOCAPTURE|TMPDIR)=";

/// A folder to start in, Cargo's configuration there, and the arguments of both commands.
const SET_UPS: [(&str, &str, &[&str]); 7] = [
    ("", "", &[]),
    ("base", "", &["--features=fast", "--", "--test-threads", "1", "--nocapture", "--skip", "x y"]),
    ("", "", &["-p", "base@0.1.0", "--release", "--config", "env.DATA='by flag'"]),
    ("base", "[env]\nDATA = { value = 'data', relative = true }\n[build]\nrustflags = ['--cfg', 'flagged']", &[]),
    ("", "[env]\nPATH = { value = '/forced:/usr/bin:/bin:RUST', force = true }", &[]),
    ("", "[build]\nrustc-wrapper = 'tools/wrapper'\nrustc-workspace-wrapper = 'tools/member'", &[]),
    ("", "[target.'cfg(unix)']\nrunner = ['tools/runner', 'two words']", &[]),
];

fn workspace() -> Project {
    let base = "[lib]\ndoctest = false\n[features]\nfast = []\nwide = []\n[[test]]\nname = 'own'\nharness = false";
    let app = "[lib]\ndoctest = false\n[dependencies]\nbase = { path = '../base', features = ['wide'] }";
    let project = Project::empty()
        .file("Cargo.toml", "[workspace]\nmembers = ['base', 'app']\ndefault-members = ['base']\nresolver = '2'")
        .file("base/Cargo.toml", manifest("base", 2021, base))
        .file("base/src/lib.rs", RECORDER)
        .file("base/tests/own.rs", "fn main() { base::record(\"own\", true) }")
        .file("app/Cargo.toml", manifest("app", 2021, app))
        .file("app/src/lib.rs", "");
    let scripts = [
        ("wrapper", "exec \"$@\" --cfg wrapped"),
        ("member", "exec \"$@\" --cfg member"),
        ("runner", "export RUNNER=\"$0 $1\"; shift; exec \"$@\""),
    ];
    for (name, line) in scripts {
        project.write(&format!("tools/{name}"), format!("#!/bin/sh\n{line}\n"));
        fs::set_permissions(project.root.join("tools").join(name), fs::Permissions::from_mode(0o755)).unwrap();
    }
    let records = project.beside("records");
    project.writing_beside().env("RECORDS", records)
}

/// What the tests of this command recorded.
fn records(project: &Project, mut command: Command, exit: i32) -> String {
    let folder = project.beside("records");
    fs::create_dir(&folder).unwrap();
    let output = command.output().unwrap();
    assert_eq!(output.status.code(), Some(exit), "{}", String::from_utf8_lossy(&output.stderr));
    let files = fs::read_dir(&folder).unwrap().map(|file| fs::read_to_string(file.unwrap().path()).unwrap());
    let text = files.collect();
    fs::remove_dir_all(folder).unwrap();
    text
}

/// Gives `cargo test` with the folder and the variables of this command.
fn cargo_test(ours: &Command, args: &[&str]) -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.arg("test").args(args).current_dir(ours.get_current_dir().unwrap());
    for (name, value) in ours.get_envs() {
        match value {
            Some(value) => cargo.env(name, value),
            None => cargo.env_remove(name),
        };
    }
    cargo
}

fn facts(text: &str) -> BTreeSet<&str> {
    let documented = Regex::new(DOCUMENTED).unwrap();
    text.lines().filter(|line| !documented.is_match(line)).collect()
}

#[test]
fn each_test_gets_the_arguments_folder_environment_and_features_that_cargo_gives_it() {
    let project = workspace();
    let root = project.root.to_str().unwrap();
    let switched = format!("{root}/target/mutator-work/switched");
    let rust = std::path::Path::new(env!("CARGO")).parent().unwrap().to_str().unwrap();
    for (folder, config, args) in SET_UPS {
        let file = project.root.join(folder).join(".cargo/config.toml");
        project.write(file.to_str().unwrap(), config.replace("RUST", rust));

        let mut ours = project.command(&[&["run", "-j1", PEER, "--re=twice -> u8 with 0"], args].concat());
        ours.current_dir(project.root.join(folder)).env("CARGO", env!("CARGO"));
        let cargo = cargo_test(&ours, args);
        let (expected, found) = (records(&project, cargo, 0), records(&project, ours, 2));

        // A path into the user's own tree must show as a difference.
        let found = found
            .replace(&format!("{switched}/tree{root}"), "ROOT")
            .replace(&format!("{switched}/target"), "ROOT/target")
            .replace(&format!("{switched}/shim:"), "");
        let expected = expected.replace(root, "ROOT");
        let (expected, found) = (facts(&expected), facts(&found));
        assert!(["unit: folder ROOT/base", "own: folder ROOT/base"].iter().all(|fact| expected.contains(fact)));
        let only = |one: &BTreeSet<&str>, other| one.difference(other).join("\n");
        assert!(
            expected == found,
            "{config} {args:?}\nonly under Cargo:\n{}\nonly under the mutator:\n{}",
            only(&expected, &found),
            only(&found, &expected)
        );
        fs::remove_file(file).unwrap();
    }
}

/// The build script and the wrapper each write the variables that they get to a file.
const BUILD_SCRIPT: &str = r#"fn main() {
    let facts = String::from_iter(std::env::vars().map(|(name, value)| format!("script: {name}={value:?}\n")));
    std::fs::write(format!("{}/script", std::env::var("RECORDS").unwrap()), facts).unwrap();
    println!("cargo:rerun-if-changed=always");
}"#;
const WRAPPER: &str = "#!/bin/sh\n[ -z \"$CARGO_CRATE_NAME\" ] || env | sed 's/^/wrapper: /' >\"$RECORDS/$CARGO_CRATE_NAME\"\nexec \"$@\"\n";
/// These name the mutator's shims or a place in its copy, and change nothing in what is built.
const OF_THE_COPY: &str = "^\\w+: (MUTATOR_\\w+|RUSTC_(WORKSPACE_)?WRAPPER|RUSTDOC|TMPDIR|OUT_DIR|(LD_|DYLD_FALLBACK_)LIBRARY_PATH|\
                           CARGO|CARGO_MANIFEST_(DIR|PATH)|CARGO_MAKEFLAGS|PWD|_)=";

#[test]
fn build_scripts_and_wrappers_get_the_variables_that_cargo_gives_them_in_switched_and_plain_builds() {
    let project = Project::library("pub fn f() -> u8 { 1 }\n#[test]\nfn t() { assert_eq!(f(), 1); }")
        .file("build.rs", BUILD_SCRIPT);
    let (wrapper, folder) = (project.beside("wrapper"), project.beside("records"));
    fs::write(&wrapper, WRAPPER)
        .and_then(|()| fs::set_permissions(&wrapper, fs::Permissions::from_mode(0o755)))
        .unwrap();
    let project = project.writing_beside().env("RECORDS", folder).env("RUSTC_WRAPPER", wrapper);
    let of_the_copy = Regex::new(OF_THE_COPY).unwrap();
    let facts =
        |text: String| BTreeSet::from_iter(text.lines().filter(|it| !of_the_copy.is_match(it)).map(str::to_owned));
    let ours = |engine| project.command(&["run", "-j1", PEER, "--lib", engine]);
    let expected = facts(records(&project, cargo_test(&ours(""), &["--lib"]), 0));
    assert!(expected.contains("script: DEBUG=\"true\"") && expected.contains("wrapper: CARGO_CRATE_NAME=subject"));
    for engine in ["--engine=switched", "--engine=rebuild"] {
        let found = facts(records(&project, ours(engine), 0));
        let is_recorded = |fact: &&String| found.iter().any(|other| other[..6] == fact[..6]);
        let lacking = expected.difference(&found).filter(is_recorded).filter(|it| !it.contains("_NAME=build_script"));
        let differing = found.difference(&expected).chain(lacking).join("\n");
        assert!(!found.is_empty() && differing.is_empty(), "{engine}\n{differing}");
    }
}

#[test]
fn a_build_script_may_run_cargo_and_a_flag_may_come_from_two_places() {
    let script = r#"fn main() {
    let target = format!("--target-dir={}", std::env::var("OUT_DIR").unwrap());
    let mut cargo = std::process::Command::new(std::env::var("CARGO").unwrap());
    assert!(cargo.args(["build", "--manifest-path=tool/Cargo.toml", &target]).status().unwrap().success());
}"#;
    let project = Project::library("pub fn f() -> u8 { 2 } // killed: with 0\n#[test]\nfn t() { assert_eq!(f(), 2); }")
        .file("build.rs", script)
        .file("tool/Cargo.toml", manifest("tool", 2021, "[workspace]"))
        .file("tool/src/lib.rs", "")
        .file(".cargo/mutants.toml", "additional_cargo_args = ['--offline']");
    project.run(&[PEER, "--lib", "--offline", "--budget=100s"]).exits(0).holds_marks();
}

#[test]
fn an_example_is_built_only_if_a_test_may_run_it() {
    let test = "#[test]\nfn t() {
    let example = std::env::current_exe().unwrap().with_file_name(\"../examples/show\");
    assert_eq!(std::process::Command::new(example).output().unwrap().stdout, b\"6\");
}";
    let project = Project::library("pub fn f(a: u8) -> u8 { a * 2 } // killed: replace * with +")
        .file("examples/show.rs", "fn main() { print!(\"{}\", subject::f(3)) }")
        .file("tests/it.rs", test);
    project.run(&[PEER, "--no-doctests"]).holds_marks();
    project.write("tests/it.rs", "#[test]\nfn t() { assert_eq!(subject::f(3), 6); }");
    project.write("examples/show.rs", "not built");
    project.run(&[PEER, "--no-doctests"]).holds_marks();
}

#[test]
fn a_test_that_passes_only_under_plain_cargo_is_the_mutators_fault() {
    let source = "pub fn f() -> u8 { 1 }\n#[test]\nfn t() { f(); assert!(std::env::var(\"INSTA_UPDATE\").is_err()); }";
    let project = Project::library(source);
    project.run(&[PEER, "--lib"]).exits(70).says("the fault is the mutator's").says("INSTA_UPDATE=no");
    project.edit("src/lib.rs", "f();", "assert_eq!(f(), 2);");
    project.run(&[PEER, "--lib"]).exits(4).says("Plain `cargo test` fails in a copy of the workspace too");
}
