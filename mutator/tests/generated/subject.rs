//! A crate of generated cases, and what the mutator makes of it.

use std::env;
use std::fs;
use std::process::{Command, Output};

use itertools::Itertools;
use serde_json::Value;
use tempfile::TempDir;

use crate::reference::{LOGGING, Log};

/// With this variable set the tests pass whatever is logged, so that every mutant lives and meets the prover.
const LENIENT: &str = "GENERATED_LENIENT";

pub struct Subject(TempDir);

impl Subject {
    /// Each case comes with the hash of its log, which its test expects.
    pub fn new(cases: &[(String, Log)], edition: u32) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let write = |path: &str, text: &str| fs::write(folder.path().join(path), text).unwrap();
        fs::create_dir(folder.path().join("src")).unwrap();
        write(
            "Cargo.toml",
            &format!("[package]\nname = 'subject'\nedition = '{edition}'\n[profile.dev]\ndebug = false"),
        );
        write("src/logging.rs", LOGGING);
        let module = |(at, (text, Log { hash: log, .. })): (usize, &(String, Log))| {
            write(&format!("src/case{at}.rs"), text);
            format!("pub mod case{at};\n#[test] fn test{at}() {{ check(logging::drive(case{at}::case), 0x{log}) }}")
        };
        let modules = cases.iter().enumerate().map(module).join("\n");
        let holds = format!("found == wanted || std::env::var_os({LENIENT:?}).is_some()");
        let check = format!(
            "#[cfg(test)] fn check(found: u64, wanted: u64) {{ assert!({holds}, \"logged {{:016x}}\", found) }}"
        );
        let is_released = "logging::HELD.load(std::sync::atomic::Ordering::SeqCst) == 0";
        let last = format!(
            "#[test] fn the_last() {{ assert!({is_released} || std::env::var_os({LENIENT:?}).is_some(), \"leaked\") }}"
        );
        write("src/lib.rs", &format!("#[macro_use] pub mod logging;\n{modules}\n{check}\n{last}\n"));
        Self(folder)
    }

    pub fn list(&self) -> Vec<Value> {
        serde_json::from_slice(&self.mutator(&["list", "--json"], false).stdout).unwrap()
    }

    pub fn run(&self, is_lenient: bool) -> Vec<Value> {
        let output = self.mutator(&["run", "--lib"], is_lenient);
        // 70 is for a false proof, which the comparison then names.
        assert!(matches!(output.status.code(), Some(0 | 2 | 70)), "{}", String::from_utf8_lossy(&output.stderr));
        let report = fs::read(self.0.path().join("target/mutator/mutants.json")).unwrap();
        serde_json::from_value(serde_json::from_slice::<Value>(&report).unwrap()["mutants"].take()).unwrap()
    }

    fn mutator(&self, args: &[&str], is_lenient: bool) -> Output {
        let program = env::var_os("GENERATED_MUTATOR").unwrap_or(env!("CARGO_BIN_EXE_mutator").into());
        let mut mutator = Command::new(program);
        mutator.args(args).arg("--file=case*.rs").current_dir(&self.0).envs(is_lenient.then_some((LENIENT, "1")));
        mutator.env_remove("CARGO_TARGET_DIR").env_remove("RUSTFLAGS").output().unwrap()
    }
}
