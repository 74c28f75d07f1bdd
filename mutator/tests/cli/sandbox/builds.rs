//! Mutants that run inside a build script or the compiler.

use super::harm::{state_of, with_a_guard};
use super::machine::*;
use crate::project::{PEER, Project, manifest};

const HELPER: &str = "pub fn number(calm: bool) -> u32 { if !calm { guard::remove() } 7 }";
const MACRO: &str = r#"
#[proc_macro]
pub fn eight(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    if !input.is_empty() { guard::overwrite() }
    "8".parse().unwrap()
}"#;

fn workspace(in_the_script: &str) -> Project {
    let guard = "[dependencies]\nguard.path = '../guard'";
    let uses = "[dependencies]\nderive.path = '../derive'\n[build-dependencies]\nhelper.path = '../helper'\nguard.path = '../guard'";
    let script = format!("fn main() {{ {in_the_script} println!(\"cargo:rustc-env=N={{}}\", helper::number(true)); }}");
    let project = Project::empty()
        .file("Cargo.toml", "[workspace]\nmembers = ['app', 'helper', 'derive']\nexclude = ['guard']\nresolver = '2'")
        .file("helper/Cargo.toml", manifest("helper", 2021, guard))
        .file("helper/src/lib.rs", HELPER)
        .file("derive/Cargo.toml", manifest("derive", 2021, &format!("[lib]\nproc-macro = true\n{guard}")))
        .file("derive/src/lib.rs", MACRO)
        .file("app/Cargo.toml", manifest("app", 2021, uses))
        .file("app/build.rs", script)
        .file("app/src/lib.rs", "#[test] fn t() { assert_eq!((env!(\"N\"), derive::eight!()), (\"7\", 8)); }");
    with_a_guard(project)
}

#[test]
fn a_mutant_in_a_build_script_or_a_macro_harms_nothing() {
    for (machine, expected) in [(ROOT, "survived"), (USER_ON_A_RUNNER, "runaway")] {
        let project = machine.running(workspace(""));
        let before = state_of(&project.beside("home"));
        let outcome = project.run(&[PEER, "--no-doctests", "--re=delete !|with 0"]);
        assert_eq!(state_of(&project.beside("home")), before);
        assert_eq!(
            ["! in number", "! in eight", "with 0"].map(|it| outcome.verdict(it)),
            [expected, expected, "killed"]
        );
        let reason = outcome.mutant("! in eight")["reason"].as_str().unwrap_or_default();
        assert_eq!(reason.starts_with("its build failed after the sandbox refused a write to"), expected == "runaway");
    }
}

#[test]
fn a_build_script_that_always_writes_outside_kills_no_mutant() {
    let writes = "std::fs::write(guard::home(\"folder/stamp\"), \"\").unwrap();";
    let flags = [PEER, "--no-doctests", "--re=! in number"];
    assert_eq!(ROOT.running(workspace(writes)).run(&flags).verdict("! in number"), "survived");
    let outcome = ROOT_IN_A_CONTAINER.running(workspace(writes)).run(&flags);
    outcome.exits(1).says("the build of helper/src/lib.rs: it was refused").says("home/folder\"]");
}
