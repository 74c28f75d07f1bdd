//! What rustc makes of some modules, with no mutator involved. They share one build, each in a file of its own.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use itertools::Itertools;
use serde_json::Value;

pub const LOGGING: &str = include_str!("../fixtures/logging.rs");

/// What a `case` does.
#[derive(Clone, Debug, PartialEq)]
pub struct Log {
    pub hash: String,
    /// It leaves something held, which only a later test of the same process can see.
    pub leaks: bool,
    /// How often it calls a function that is a stub under `cfg(test)`, which no test can see.
    pub notified: String,
}

/// Gives the log of each module, or `None` if it does not compile.
pub fn logs(modules: &[String], edition: u32) -> Vec<Option<Log>> {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    fs::write(folder.join("logging.rs"), LOGGING).unwrap();
    modules.iter().enumerate().for_each(|(at, text)| fs::write(folder.join(format!("m{at}.rs")), text).unwrap());
    let mut left: BTreeSet<_> = (0..modules.len()).collect();
    // One error can hide others, and some show only when code is generated.
    while let Err(refused) = compile(folder, &left, edition) {
        left.retain(|at| !refused.contains(at));
    }
    let output = Command::new(folder.join("main")).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let mut printed = str::from_utf8(&output.stdout).unwrap().lines();
    let mut next = || {
        let (hash, held, notified) = printed.next().unwrap().split(' ').map(str::to_owned).collect_tuple().unwrap();
        Log { hash, leaks: held != "0", notified }
    };
    (0..modules.len()).map(|at| left.contains(&at).then(&mut next)).collect()
}

/// The error holds the modules that rustc refuses.
fn compile(folder: &Path, modules: &BTreeSet<usize>, edition: u32) -> Result<(), BTreeSet<usize>> {
    let declarations = modules.iter().map(|at| format!("mod m{at};")).join("\n");
    let calls = modules.iter().map(|at| format!("print(logging::drive(m{at}::case));")).join("\n");
    let print = "fn print(hash: u64) {
        let take = |count: &std::sync::atomic::AtomicI32| count.swap(0, std::sync::atomic::Ordering::SeqCst);
        println!(\"{:016x} {} {}\", hash, take(&logging::HELD), take(&logging::NOTIFIED))
    }";
    let main = format!("#[macro_use] mod logging;\n{declarations}\n{print}\nfn main() {{\n{calls}\n}}");
    fs::write(folder.join("main.rs"), main).unwrap();
    let mut rustc = Command::new("rustc");
    rustc.args(["main.rs", "-Awarnings", "-Ccodegen-units=2", "--error-format=json", &format!("--edition={edition}")]);
    // The logs hold the names of types, and those the name of the crate.
    let output = rustc.args(["--crate-name=subject", "-omain"]).current_dir(folder).output().unwrap();
    if output.status.success() {
        return Ok(());
    }
    let stderr = String::from_utf8_lossy(&output.stderr);
    let messages: Vec<Value> = stderr.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
    let errors = messages.iter().filter(|message| message["level"] == "error");
    let spans = errors.flat_map(|error| error["spans"].as_array().unwrap()).filter(|span| span["is_primary"] == true);
    let refused: BTreeSet<_> = spans.filter_map(module_of).collect();
    assert!(!refused.is_empty(), "no module is to blame:\n{stderr}");
    Err(refused)
}

/// An error inside a macro belongs to the module that calls it.
fn module_of(span: &Value) -> Option<usize> {
    let number = span["file_name"].as_str()?.strip_prefix('m').and_then(|name| name.strip_suffix(".rs")?.parse().ok());
    number.or_else(|| module_of(&span["expansion"]["span"]))
}

#[test]
fn a_module_has_a_log_only_if_it_compiles_and_the_log_shows_types_and_drops() {
    let bodies = ["show(1u8)", "show(1u8)", "show(1u16)", "show(1u8); loud(1)", "show(a + flag)", "show(1u8 << 9)"];
    let module = |body| format!("use crate::logging::*; pub fn case(a: u8, b: u8, flag: bool) -> u8 {{ {body}; b }}");
    let logs = logs(&bodies.map(module), 2021);
    assert_eq!(logs[0], logs[1]);
    assert_eq!(logs[1..4].iter().flatten().unique_by(|log| &log.hash).count(), 3);
    assert_eq!(logs[4..], [None, None]);
}
