//! Proofs through the real binary, each beside a look-alike that it must leave a survivor.

use std::fs;
use std::process::Command;

const MANIFEST: &str = "[package]\nname = \"proofs\"\nversion = \"0.0.0\"\nedition = \"2021\"\n[workspace]\n";
const LIBRARY: &str = include_str!("fixtures/proofs.rs");

/// For each function, the rule that proved its `>=` or `true` mutant, or else that mutant's verdict.
fn outcomes(options: &[&str]) -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("src")).unwrap();
    fs::write(folder.path().join("Cargo.toml"), MANIFEST).unwrap();
    fs::write(folder.path().join("src/lib.rs"), LIBRARY).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_mutator"));
    command.args(["run", "-o", "out", "--operators", "cargo-mutants", "--re", "with >= in|with true"]).args(options);
    let run = command.current_dir(&folder).env_remove("CARGO_TARGET_DIR").output().unwrap();
    assert_eq!(run.status.code(), Some(2), "{}", String::from_utf8_lossy(&run.stderr));
    let report: serde_json::Value =
        serde_json::from_slice(&fs::read(folder.path().join("out/mutants.json")).unwrap()).unwrap();
    let outcome = |mutant: &serde_json::Value| {
        mutant["proof"]["rule"].as_str().or(mutant["verdict"].as_str()).unwrap().to_owned()
    };
    report["mutants"].as_array().unwrap().iter().map(outcome).collect()
}

#[test]
fn a_default_run_proves_what_a_guess_picks_and_every_crate_bears_out() {
    assert_eq!(outcomes(&[]), ["tie", "survived", "tie", "survived", "survived", "survived", "survived"]);
}

#[test]
fn a_full_run_compiles_every_survivor() {
    let expected = ["tie", "survived", "tie", "survived", "survived", "compiler", "survived"];
    assert_eq!(outcomes(&["--prove", "full"]), expected);
}
