//! A service or a compiler that fails in mid-run decides no verdict.

use std::fs;
use std::io::Write;
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use crate::project::{Outcome, PEER, Project, text};

/// No test checks `fee`. The first mutant of it tells `outage` to begin.
fn unchecked(outage: &str) -> Project {
    Project::library(&format!(
        "pub fn checked(n: u32) -> u32 {{ n + 2 }}
pub fn fee(n: u32) -> u32 {{ n * 3 + 1 }}
#[test]
fn t() {{ assert_eq!(checked(3), 5); let is_mutated = fee(5) != 16; {outage} }}"
    ))
}

#[test]
fn a_service_that_begins_to_refuse_kills_nothing() {
    let (listener, is_down) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(AtomicBool::new(false)));
    let address = listener.local_addr().unwrap();
    std::thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            let mut asked = [0];
            let _ = std::io::Read::read(&mut client, &mut asked);
            is_down.fetch_or(asked == [1], SeqCst);
            let _ = client.write_all(&[is_down.load(SeqCst).into()]);
        }
    });
    let call = format!(
        "use std::io::*; let (mut service, mut answer) = (std::net::TcpStream::connect(\"{address}\").unwrap(), [9]);
        service.write_all(&[is_mutated as u8]).unwrap(); service.read_exact(&mut answer).unwrap(); assert!(answer == [0]);"
    );
    assert_no_kill_in_fee(&unchecked(&call));
}

#[test]
fn kills_are_taken_back_if_their_test_fails_afterwards_with_no_mutant_on() {
    let mark = "let mark = std::path::PathBuf::from(std::env::var(\"MARK\").unwrap());
        if is_mutated { std::fs::create_dir_all(&mark).unwrap() } assert!(!mark.exists());";
    let project = unchecked(mark).writing_beside();
    let mark = project.beside("mark");
    assert_no_kill_in_fee(&project.env("MARK", mark));
}

#[track_caller]
fn assert_no_kill_in_fee(project: &Project) {
    let outcome = project.mutator(&["-j1", PEER, "--lib"]);
    let in_fee: Vec<_> = outcome.exits(5).verdicts().into_iter().filter(|(name, _)| name.contains("fee")).collect();
    assert!(in_fee.len() > 3 && in_fee.iter().all(|(_, verdict)| *verdict == "flaky"), "{in_fee:#?}");
}

/// The compiler runs `fault` in place of its first `times` compiles of the mutant, which needs a build of its own.
fn with_a_failing_compiler(fault: &str, times: u32) -> Outcome {
    let source = "pub const WIDTH: usize = 2 + 3;\npub struct Row(pub [u8; WIDTH]);
#[test]\nfn t() { assert!(std::mem::size_of::<Row>() > 0); }";
    let project = Project::library(source);
    let (wrapper, count) = (project.beside("wrapper"), project.beside("count"));
    let sees_the_mutant =
        "[ -n \"$CARGO_CRATE_NAME\" ] && grep -q '2 *[*] *3' src/lib.rs && ! grep -q '2 + 3' src/lib.rs";
    let is_due = format!("echo >>\"$COUNT\" && [ $(wc -l <\"$COUNT\") -le {times} ]");
    fs::write(&wrapper, format!("#!/bin/sh\nif {sees_the_mutant} && {is_due}; then {fault}; fi\nexec \"$@\"\n"))
        .unwrap();
    fs::set_permissions(&wrapper, fs::Permissions::from_mode(0o755)).unwrap();
    let project = project.env("RUSTC_WRAPPER", wrapper).env("COUNT", &count);
    let outcome = project.run(&[PEER, "--lib", "--re=with \\*"]);
    assert!(count.exists(), "the compiler never failed");
    outcome
}

#[test]
fn a_compiler_that_dies_twice_makes_no_mutant_unviable() {
    assert_eq!(with_a_failing_compiler("exit 137", 2).verdict("+ with *"), "survived");
}

#[test]
fn a_linker_that_keeps_failing_leaves_the_mutant_undecided_with_the_cause() {
    let outcome = with_a_failing_compiler("exec \"$@\" -Clinker=false", 99);
    let reason = text(outcome.exits(5).mutant("+ with *"), "reason");
    assert!(
        reason.starts_with("its build kept failing with no error in the code: linking with `false` failed"),
        "{reason}"
    );
}
