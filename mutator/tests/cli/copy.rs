//! What the copy of the workspace holds, and what it costs.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use crate::project::{PEER, Project};
use crate::sandbox::machine::{ROOT, ROOT_IN_A_CONTAINER, USER};

const ON: &str = "pub fn on() -> bool { true } // killed: with false\n";

/// Its ignored folder `data` is too large to be copied.
fn with_ignored_data(test: &str) -> Project {
    let project = Project::library(&format!("{ON}#[test] fn t() {{ {test} assert!(on()); }}"))
        .file(".gitignore", "data\nsmall\n.env")
        .file("data/dump", vec![b'x'; 5 << 20])
        .file("data/old/a", "old")
        .file("small/a", "small")
        .file(".env", "KEY=made-up-1");
    project.commit();
    project
}

/// The names of the files below `target` that hold this text.
fn files_with(project: &Project, text: &str) -> Vec<String> {
    let files = walkdir::WalkDir::new(project.root.join("target")).into_iter().flatten();
    let holds = |bytes: Vec<u8>| memchr::memmem::find(&bytes, text.as_bytes()).is_some();
    let files = files.filter(|file| file.file_type().is_file() && fs::read(file.path()).is_ok_and(holds));
    files.map(|file| file.path().display().to_string()).collect()
}

#[test]
fn what_git_ignores_is_seen_in_place_and_the_reports_stand_alone() {
    let test = r#"assert_eq!(std::fs::read("data/dump").unwrap().len(), 5 << 20);
        assert!(std::fs::read_to_string(".env").unwrap().starts_with("KEY="));
        assert!(std::fs::symlink_metadata("small/a").unwrap().is_file() && !std::path::Path::new("small").is_symlink());
        assert!(std::process::Command::new("git").arg("log").status().unwrap().success());"#;
    let project = with_ignored_data(test).file("target/mutator/work/snapshot/left", "made-up-3");
    project.git(&["config", "http.extraheader", "made-up-2"]);
    project.run(&[PEER, "--lib", "--engine=rebuild"]).holds_marks();
    assert_eq!([files_with(&project, "made-up-"), files_with(&project, &"x".repeat(9999))], [[""; 0]; 2]);
    assert!(fs::read_dir(project.root.join("target/mutator")).unwrap().all(|entry| entry.unwrap().path().is_file()));
}

#[test]
fn a_test_may_write_to_an_ignored_folder_and_the_users_own_stays() {
    let test = r#"std::fs::remove_dir_all("data/old").unwrap(); std::fs::create_dir("data/new").unwrap();"#;
    for machine in [ROOT, ROOT_IN_A_CONTAINER] {
        let project = machine.running(with_ignored_data(test));
        for engine in ["rebuild", "switched"] {
            project.run(&[PEER, "--lib", "--engine", engine]).holds_marks();
        }
        assert!(!project.root.join("data/new").exists());
        assert_eq!(files_with(&project, &"x".repeat(9999)).is_empty(), machine.discards_writes());
    }
}

#[test]
fn a_build_script_may_write_to_an_ignored_folder_and_the_users_own_stays() {
    let project = with_ignored_data(r#"assert_eq!(std::fs::read("data/old/a").unwrap(), b"built");"#).file(
        "build.rs",
        r#"fn main() { let _ = std::fs::write("data/old/a", "built"); println!("cargo:rerun-if-changed=build.rs"); }"#,
    );
    for engine in ["switched", "switched", "rebuild"] {
        project.run(&[PEER, "--lib", "--engine", engine]).holds_marks();
    }
}

#[test]
fn files_and_folders_keep_their_modes() {
    let test = r#"
#[test]
fn t() {
    use std::{fs, os::unix::fs::PermissionsExt};
    let modes = ["locked", "shelf", "shelf/book.lock", "src/lib.rs", "vault"].map(|it| fs::metadata(it).unwrap().permissions().mode() & 0o777);
    assert_eq!(modes, [0, 0o555, 0o440, 0o444, 0]);
    assert!(fs::read("locked").is_err() && fs::write("shelf/new", "").is_err() && fs::read_dir("vault").is_err());
    fs::set_permissions("shelf", fs::Permissions::from_mode(0o755)).unwrap();
    fs::remove_file("shelf/book.lock").unwrap();
    assert!(on());
}"#;
    let project =
        Project::library(&format!("{ON}{test}")).file("locked", "").file("shelf/book.lock", "").file("vault/a", "");
    let (root, project) = (project.root.clone(), USER.running(project));
    let set = |modes: &[(&str, u32)]| {
        modes
            .iter()
            .for_each(|(path, mode)| fs::set_permissions(root.join(path), Permissions::from_mode(*mode)).unwrap())
    };
    set(&[("locked", 0), ("shelf/book.lock", 0o440), ("shelf", 0o555), ("src/lib.rs", 0o444), ("vault", 0)]);
    let outcomes = ["switched", "rebuild"].map(|engine| project.run(&[PEER, "--lib", "--engine", engine]));
    set(&[("shelf", 0o755), ("vault", 0o755)]);
    outcomes.iter().for_each(|outcome| _ = outcome.holds_marks());
    let copy = root.join("target/mutator-work/switched/tree").join(root.strip_prefix("/").unwrap());
    assert_eq!(fs::metadata(copy.join("shelf")).unwrap().permissions().mode() & 0o700, 0o700, "cargo clean needs this");
}

#[test]
fn a_full_disk_gives_a_message_and_no_signal() {
    let source = r#"pub fn double(x: u32) -> u32 { x * 2 }
#[test] fn t() { let _ = std::fs::write(concat!(env!("CARGO_TARGET_DIR"), "/other/filler"), vec![1; 64 << 20]); assert_eq!(double(3), 6); }"#;
    let project =
        Project::library(source).file("mutants.toml", "writable = ['../disk/other']").file("../disk/keep", "");
    let mut command = std::process::Command::new("unshare");
    command.args(["-Urm", "sh", "-c", r#"mount -t tmpfs -o size=64m small "$CARGO_TARGET_DIR" && "$@""#, "sh"]);
    command.args([env!("CARGO_BIN_EXE_mutator"), "--lib", "-j2", "-o", "../out"]).current_dir(&project.root);
    let output = command.env("CARGO_TARGET_DIR", project.beside("disk")).output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(
        matches!(output.status.code(), Some(0)) || output.status.code() == Some(70) && said.contains("No space left"),
        "{output:?}"
    );
}
