//! Each rung through the real binary, beside a look-alike that it must leave a survivor.

use std::fs;
use std::process::Command;

const MANIFEST: &str = "[package]\nname = \"rungs\"\nversion = \"0.0.0\"\nedition = \"2021\"\n[workspace]\n";
const LIBRARY: &str = include_str!("fixtures/proofs.rs");

/// For each function, the rule that proved its `>=` or `/` mutant, or else that mutant's verdict.
fn outcomes(options: &[&str]) -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("src")).unwrap();
    fs::write(folder.path().join("Cargo.toml"), MANIFEST).unwrap();
    fs::write(folder.path().join("src/lib.rs"), LIBRARY).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_mutator"));
    command.args(["run", "-o", "out", "--operators", "cargo-mutants", "--no-doctests"]).args(options);
    let run = command.current_dir(&folder).env_remove("CARGO_TARGET_DIR").output().unwrap();
    assert_eq!(run.status.code(), Some(2), "{}", String::from_utf8_lossy(&run.stderr));
    let report: serde_json::Value =
        serde_json::from_slice(&fs::read(folder.path().join("out/mutants.json")).unwrap()).unwrap();
    let is_chosen = |mutant: &&serde_json::Value| {
        ["with >= in", "with / in"].iter().any(|it| mutant["name"].as_str().unwrap().contains(it))
    };
    let outcome = |mutant: &serde_json::Value| {
        mutant["proof"]["rule"].as_str().or(mutant["verdict"].as_str()).unwrap().to_owned()
    };
    report["mutants"].as_array().unwrap().iter().filter(is_chosen).map(outcome).collect()
}

#[test]
fn by_default_types_come_from_declarations_and_from_the_compiler() {
    assert_eq!(outcomes(&[]), ["tie", "survived", "tie", "survived", "survived", "survived"]);
}

#[test]
fn a_full_run_compares_compiled_code_too() {
    assert_eq!(outcomes(&["--prove", "full"]), ["tie", "survived", "tie", "survived", "compiler", "survived"]);
}
