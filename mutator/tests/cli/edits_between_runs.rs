//! A run sees each edit since the last one, even if the file has kept its size and its time of change.

use std::fs::File;

use crate::project::Project;

const ENGINES: [&str; 2] = ["--engine=switched", "--engine=rebuild"];

/// The test stands exactly at the limit, and each edit here moves one of the two away from the other.
fn assert_is_seen(path: &str, old: &str, new: &str) {
    let verdicts = ENGINES.map(|engine| {
        let project = Project::library("mod base;\npub fn big(n: u32) -> bool { n > base::BASE.pow(1) }")
            .file("src/base.rs", "pub const BASE: u32 = 3;")
            .file("tests/edge.rs", "#[test]\nfn edge() { assert!(subject::big(99) && !subject::big(3)); }");
        let verdict = || project.run(&["--test=edge", "--re=> with >=", engine]).verdict(">=").to_owned();
        let before = verdict();
        edit_unnoticeably(&project, path, old, new);
        [before, verdict()]
    });
    assert_eq!(verdicts, [["killed", "survived"]; 2], "under {ENGINES:?}");
}

fn edit_unnoticeably(project: &Project, path: &str, old: &str, new: &str) {
    assert_eq!(old.len(), new.len());
    let file = File::open(project.root.join(path)).unwrap();
    let time = file.metadata().unwrap().modified().unwrap();
    project.edit(path, old, new);
    file.set_modified(time).unwrap();
}

#[test]
fn a_weakened_test() {
    assert_is_seen("tests/edge.rs", "big(3)", "big(1)");
}

#[test]
fn a_change_to_the_mutated_file() {
    assert_is_seen("src/lib.rs", "pow(1)", "pow(2)");
}

#[test]
fn a_change_to_another_source_file() {
    assert_is_seen("src/base.rs", "= 3;", "= 9;");
}
