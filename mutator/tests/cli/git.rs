//! What counts as changed depends on the files alone, however git is set up and whoever calls the mutator.

use crate::project::{PEER, Project, manifest};

const SOURCE: &str = "pub mod inner;\npub fn first() -> bool { true }\npub fn second() -> bool { true }\n";

fn committed() -> Project {
    let project =
        Project::empty().file("rust/Cargo.toml", manifest("subject", 2021, "")).file("rust/src/lib.rs", SOURCE);
    project.write("rust/src/inner/mod.rs", "pub fn third() -> bool { true }\npub fn fourth() -> bool { true }\n");
    project
}

#[track_caller]
fn assert_changed(project: &Project, folder: &str, functions: &[&str]) {
    let listed = project.mutator(&["list", PEER, "--since=HEAD", "-d", folder]);
    let found: Vec<_> = listed.exits(0).printed.lines().map(|name| name.split(' ').nth(2).unwrap()).collect();
    assert_eq!(found, functions);
}

#[test]
fn settings_attributes_and_marks_in_the_index_hide_no_change() {
    let project = committed().file(".gitattributes", "*.rs -diff\n").env("GIT_LITERAL_PATHSPECS", "1");
    project.commit();
    for setting in [["diff.noprefix", "true"], ["diff.renameLimit", "1"], ["diff.external", "false"]] {
        project.git(&["config", setting[0], setting[1]]);
    }
    project.git(&["update-index", "--assume-unchanged", "rust/src/lib.rs"]);
    project.git(&["update-index", "--skip-worktree", "--chmod=+x", "rust/src/inner/mod.rs"]);
    assert_changed(&project, "rust", &[]);
    project.edit("rust/src/lib.rs", "second() -> bool { true }", "second() -> bool { true } pub mod own;");
    project.edit("rust/src/inner/mod.rs", "third() -> bool { true }", "third() -> bool {  true }");
    project.write("rust/src/own.rs", "pub fn fifth() -> bool { true }");
    project.write(".git/info/exclude", "target\nown.rs\n");
    assert_changed(&project, "rust", &["third", "second", "fifth"]);
}

#[test]
fn the_variables_of_a_hook_in_a_linked_worktree_change_nothing() {
    let project = committed();
    project.commit();
    project.git(&["worktree", "add", "--quiet", "../other"]);
    let own = project.root.join(".git/worktrees/other");
    let project = project.env("GIT_DIR", &own).env("GIT_INDEX_FILE", own.join("index"));
    assert_changed(&project, "../other/rust", &[]);
    project.edit("../other/rust/src/lib.rs", "first() -> bool { true }", "first() -> bool {  true }");
    assert_changed(&project, "../other/rust", &["first"]);
}

#[test]
fn a_change_in_a_submodule_counts_line_by_line_whether_or_not_it_is_committed() {
    let project = committed();
    let inside = |args: &[&str]| project.git(&[&["-C", "rust/src/inner"], args].concat());
    [&["init", "--quiet"][..], &["add", "."], &["commit", "-qm", "One"]].iter().for_each(|args| drop(inside(args)));
    project.commit();
    project.git(&["config", "diff.ignoreSubmodules", "all"]);
    assert_changed(&project, "rust", &[]);
    project.edit("rust/src/inner/mod.rs", "third() -> bool { true }", "third() -> bool {  true }");
    assert_changed(&project, "rust", &["third"]);
    inside(&["commit", "-qam", "Two"]);
    assert_changed(&project, "rust", &["third"]);
}
