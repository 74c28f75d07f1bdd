//! Real pytest and real Cargo, through the real gate.

mod cargo;
mod pytest;
mod pytest_census;

use std::fs;
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

struct Project(TempDir);

impl Project {
    fn new(files: &[(&str, &str)]) -> Self {
        let folder = tempfile::Builder::new().prefix("café project ").tempdir().unwrap();
        for (path, text) in files {
            let path = folder.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        Self(folder)
    }

    fn gate(&self, words: &[&str]) -> Output {
        let mut gate = Command::new(env!("CARGO_BIN_EXE_gate"));
        gate.args(words).current_dir(&self.0).env("CARGO_TARGET_DIR", self.0.path().join("target")).output().unwrap()
    }

    /// The exit code and the result, for a line that asks for JSON.
    fn json(&self, words: &[&str]) -> (i32, Value) {
        let output = self.gate(words);
        let result = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("no JSON: {output:?}"));
        (output.status.code().unwrap(), result)
    }
}

/// The names of the hidden tests in a census, sorted.
fn hidden(census: &Value) -> Vec<&str> {
    let files = census["files"].as_array().unwrap_or_else(|| panic!("no count: {census}"));
    let tests = files.iter().flat_map(|file| file["tests"].as_array().unwrap());
    let mut names: Vec<&str> = tests.map(|test| test["name"].as_str().unwrap()).collect();
    names.sort();
    names
}
