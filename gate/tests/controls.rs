//! The paired controls hold for the real gate, and for no gate that ignores its input.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

/// The objections to the `gate` in `programs`, and how many sides were run.
fn objections(programs: &Path) -> (Vec<String>, usize) {
    let controls = Path::new(env!("CARGO_MANIFEST_DIR")).join("../controls");
    let results = mutator::check_controls(&controls, programs).unwrap();
    let sides = results.len();
    (results.into_iter().filter_map(|side| Some(format!("{}: {}", side.name, side.objection?))).collect(), sides)
}

#[test]
fn the_gate_meets_every_control() {
    let (objections, sides) = objections(Path::new(env!("CARGO_BIN_EXE_gate")).parent().unwrap());
    assert!(objections.is_empty(), "{}", objections.join("\n"));
    assert!(sides > 400, "only {sides} sides were found");
}

#[test]
fn a_gate_that_always_passes_or_always_refuses_fails_every_pair() {
    for exit in [0, 3] {
        let programs = tempfile::tempdir().unwrap();
        let script = programs.path().join("gate");
        fs::write(&script, format!("#!/bin/sh\nexit {exit}\n")).unwrap();
        fs::set_permissions(&script, fs::Permissions::from_mode(0o755)).unwrap();
        let (objections, sides) = objections(programs.path());
        assert!(objections.len() * 2 >= sides, "exit {exit} met all but {} of {sides} sides", objections.len());
    }
}
