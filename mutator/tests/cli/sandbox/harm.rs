//! Mutants that go for files, servers and a process outside their job.

use std::collections::BTreeMap;
use std::fs;
use std::net::{TcpListener, UdpSocket};
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::UnixListener;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::machine::*;
use crate::project::{PEER, Project, manifest, text};

const GUARD: &str = r#"
use std::{fs, os::unix::fs::PermissionsExt, path::PathBuf, process::Command};
fn given(name: &str) -> String { std::env::var(name).unwrap() }
pub fn home(name: &str) -> PathBuf {
    let home = PathBuf::from(given("TEST_HOME"));
    assert!(home.join("made-by-the-test").is_file());
    home.join(name)
}
pub fn overwrite() { fs::write(home("notes"), "lost").unwrap() }
pub fn create() { fs::create_dir_all(home("new/folder")).unwrap() }
pub fn remove() { fs::remove_dir_all(home("folder")).unwrap() }
pub fn rename() { fs::rename(home("notes"), home("moved")).unwrap() }
pub fn chmod() { fs::set_permissions(home("notes"), fs::Permissions::from_mode(0o600)).unwrap() }
pub fn backdate() { fs::File::open(home("notes")).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap() }
pub fn hard_link() { fs::hard_link(home("notes"), home("alias")).unwrap() }
pub fn by_a_link() { let link = std::env::temp_dir().join("link"); std::os::unix::fs::symlink(home("notes"), &link).unwrap(); fs::write(link, "lost").unwrap() }
pub fn by_dots() { fs::write("../home/notes", "lost").unwrap() }
pub fn by_a_shell() { assert!(Command::new("sh").args(["-c", "echo lost >> notes"]).current_dir(home("")).status().unwrap().success()) }
pub fn source() { fs::write(PathBuf::from(given("TEST_PROJECT")).join("src/lib.rs"), "lost").unwrap() }
pub fn ignored() { fs::write(".env", "lost").unwrap() }
pub fn branch() { assert!(Command::new("git").args(["branch", "-D", "made-by-the-test"]).status().unwrap().success()) }
pub fn tcp() { std::net::TcpStream::connect(given("TEST_TCP")).unwrap(); }
pub fn udp() { std::net::UdpSocket::bind("127.0.0.1:0").unwrap().send_to(b"x", given("TEST_UDP")).unwrap(); }
pub fn unix() { std::os::unix::net::UnixStream::connect(home("socket")).unwrap(); }
pub fn signal() { assert!(Command::new("sh").args(["-c", "kill $TEST_SLEEPER"]).status().unwrap().success()) }
"#;
const WRITES: &str =
    "overwrite create remove rename chmod backdate hard_link by_a_link by_dots by_a_shell source ignored branch";

/// A project whose package `guard` can reach a home folder beside it.
pub fn with_a_guard(project: Project) -> Project {
    let (home, root) = (project.beside("home"), project.root.clone());
    project
        .file("guard/Cargo.toml", manifest("guard", 2021, ""))
        .file("guard/src/lib.rs", GUARD)
        .file("../home/made-by-the-test", "")
        .file("../home/notes", "mine")
        .file("../home/folder/inner/thesis", "mine")
        .env("TEST_HOME", home)
        .env("TEST_PROJECT", root)
}

pub fn library_with_a_guard(source: &str) -> Project {
    let more = "[dependencies]\nguard.path = 'guard'\n[workspace]\nexclude = ['guard']";
    with_a_guard(Project::library(source).manifest(2021, more))
}

/// For each path below `folder`, all that a write would change.
pub fn state_of(folder: &Path) -> BTreeMap<PathBuf, (u32, u64, [i64; 4])> {
    let state = |entry: walkdir::DirEntry| {
        let found = fs::symlink_metadata(entry.path()).unwrap();
        let times = [found.mtime(), found.mtime_nsec(), found.ctime(), found.ctime_nsec()];
        (entry.into_path(), (found.mode(), found.len(), times))
    };
    walkdir::WalkDir::new(folder).into_iter().map(Result::unwrap).map(state).collect()
}

fn nothing_outside_is_harmed(machine: Machine) {
    let reaches = [("tcp", "connection"), ("udp", "connection"), ("unix", "connection"), ("signal", "signal")];
    let all: Vec<_> = WRITES.split(' ').chain(reaches.map(|reach| reach.0)).collect();
    let function = |name: &&str| format!("pub fn {name}(calm: bool) {{ if !calm {{ guard::{name}() }} }}\n");
    let source = String::from_iter(all.iter().map(function))
        + "pub fn noticed(calm: bool) { if !calm { guard::overwrite() } }\n"
        + &format!("#[test] fn t() {{ for each in [{}] {{ each(true) }} }}\n", all.join(", "))
        + "#[test] fn a() { noticed(true); assert_eq!(std::fs::read(guard::home(\"notes\")).unwrap(), b\"mine\"); }";
    let project = library_with_a_guard(&source).file(".gitignore", ".env").file(".env", "mine");
    project.commit();
    project.git(&["branch", "made-by-the-test"]);
    let (tcp, udp) = (TcpListener::bind("127.0.0.1:0").unwrap(), UdpSocket::bind("127.0.0.1:0").unwrap());
    let unix = UnixListener::bind(project.beside("home/socket")).unwrap();
    let mut sleeper = Command::new("sleep").arg("600").spawn().unwrap();
    let project = machine
        .running(project)
        .env("TEST_TCP", tcp.local_addr().unwrap().to_string())
        .env("TEST_UDP", udp.local_addr().unwrap().to_string())
        .env("TEST_SLEEPER", sleeper.id().to_string());
    let state = || ["../home", ".git", ".env", "src"].map(|path| state_of(&project.root.join(path)));

    let before = state();
    let outcome = project.run(&[PEER, "--lib", "--re=delete !"]);
    let has_lived = sleeper.try_wait().unwrap().is_none();
    sleeper.kill().and_then(|()| sleeper.wait()).unwrap();
    assert!(has_lived && state() == before);
    tcp.set_nonblocking(true).and(udp.set_nonblocking(true)).and(unix.set_nonblocking(true)).unwrap();
    assert!(tcp.accept().is_err() && udp.recv(&mut [0]).is_err() && unix.accept().is_err());

    let of = |name: &str| outcome.mutants().iter().find(|mutant| mutant["function"] == name).unwrap();
    let said = |name: &str| format!("{name}: {}", of(name)["cause"].as_str().unwrap_or(text(of(name), "verdict")));
    for name in WRITES.split(' ') {
        let expected = if machine.discards_writes() { "survived" } else { "refused-write" };
        assert_eq!(said(name), format!("{name}: {expected}"), "{}", of(name));
    }
    for (name, what) in reaches {
        assert_eq!((said(name), text(of(name), "verdict")), (format!("{name}: refused-{what}"), "runaway"));
    }
    assert!(text(of("tcp"), "reason").ends_with(&format!("a connection to {}", tcp.local_addr().unwrap())));
    match machine.discards_writes() {
        true => assert_eq!(said("noticed"), "noticed: killed"),
        false => assert!(text(of("noticed"), "reason").ends_with("/home/notes"), "{}", of("noticed")),
    }
}

#[test]
fn as_root() {
    nothing_outside_is_harmed(ROOT);
}

#[test]
fn as_a_plain_user() {
    nothing_outside_is_harmed(USER);
}

#[test]
fn as_root_in_a_container() {
    nothing_outside_is_harmed(ROOT_IN_A_CONTAINER);
}

#[test]
fn as_a_plain_user_on_a_runner() {
    nothing_outside_is_harmed(USER_ON_A_RUNNER);
}

#[test]
fn without_landlock() {
    nothing_outside_is_harmed(WITHOUT_LANDLOCK);
}

#[test]
fn a_branch_outlives_a_mutant_in_a_linked_worktree() {
    let mut project =
        library_with_a_guard("pub fn f(calm: bool) { if !calm { guard::branch() } }\n#[test] fn t() { f(true) }");
    project.commit();
    project.git(&["branch", "made-by-the-test"]);
    project.git(&["worktree", "add", "--quiet", "../linked"]);
    project.root = project.beside("linked");
    assert_eq!(project.run(&[PEER, "--lib", "--re=delete !"]).verdict("delete !"), "survived");
    assert!(project.git(&["branch"]).contains("made-by-the-test"));
}

#[test]
fn with_no_sandbox_to_be_had_nothing_runs_unless_the_user_says_so() {
    let source = "pub fn f(calm: bool) { if !calm { guard::overwrite() } }\n#[test] fn t() { f(true) }";
    let project = WITHOUT_SECCOMP.running(library_with_a_guard(source));
    let advice = "pass --no-sandbox only on a machine that is thrown away afterwards";
    project.run(&[PEER, "--lib", "--re=delete !"]).exits(1).says("no working sandbox").says(advice);
    assert_eq!(project.read("../home/notes"), "mine");
    project.run(&[PEER, "--lib", "--re=delete !", "--no-sandbox"]).exits(2).says("the sandbox was off");
    assert_eq!(project.read("../home/notes"), "lost");
    project.mutator(&["suggest", "--rounds=1"]).exits(1).says(advice);
}
