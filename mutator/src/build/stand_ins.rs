//! The mutator's binary under other names, where Cargo or a test expects another program.
//! Each is a link inside a lane, and finds the lane by the path that it was called by.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::fs::symlink;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, ExitCode, Stdio};
use std::sync::OnceLock;

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

use super::diagnostics::DENIED_LINTS;
use super::unit::Unit;
use super::{doctests, lane, runtime};
use crate::sandbox::{self, Job, scratch};
use crate::weave::ENDLESS_CONSTANT;

/// Wraps rustc for the workspace's own crates.
pub const RUSTC: &str = "bin/mutator-rustc";
/// Stands where Cargo would start a test, and says how it would have.
pub const RUNNER: &str = "bin/mutator-runner";
/// The same for rustdoc, which is run later and only if a doctest is wanted.
pub const RUSTDOC: &str = "bin/mutator-rustdoc";
/// Notes that a test has Cargo build something.
pub const CARGO: &str = "shim/cargo";
const REAL_CARGO: &str = "bin/real-cargo";

/// The line that the runner prints among Cargo's own messages.
#[derive(Serialize, Deserialize)]
pub struct Launch {
    pub mutator_launch: Job,
}

pub fn install(lane: &Utf8Path) -> io::Result<()> {
    let on_path = std::env::var_os("PATH").unwrap_or_default();
    let cargo = std::env::split_paths(&on_path).map(|folder| folder.join("cargo")).find(|cargo| cargo.is_file());
    let cargo = cargo.or(std::env::var_os("CARGO").map(Into::into)).ok_or(io::Error::other("cargo is not on PATH"))?;
    // Asked once: after an upgrade in mid-run, the system names a file that is gone.
    static OWN: OnceLock<PathBuf> = OnceLock::new();
    let own = std::env::current_exe().map(|own| OWN.get_or_init(|| own))?;
    for (name, target) in
        [(RUSTC, own), (RUNNER, own), (RUSTDOC, own), (CARGO, own), (REAL_CARGO, &std::path::absolute(cargo)?)]
    {
        let link = lane.join(name);
        fs::create_dir_all(link.with_file_name(""))?;
        scratch::remove(link.as_std_path())?;
        symlink(target, link)?;
    }
    fs::create_dir_all(Unit::records_folder(lane))
}

/// Plays the part that the program was called as, if it was called as one.
pub fn play(called_as: &str, args: &[String]) -> Option<io::Result<ExitCode>> {
    let lane = |name: &str| called_as.strip_suffix(name).map(Utf8Path::new);
    if Utf8Path::new(called_as).file_name() == Utf8Path::new(RUNNER).file_name() {
        return Some(runner(args));
    }
    if lane(RUSTDOC).is_some() {
        return Some(runner(&[&[RUSTDOC.to_owned()], args].concat()));
    }
    if called_as == "cargo" {
        // Found through `PATH`, which then names the lane.
        let on_path = std::env::var("PATH").unwrap_or_default();
        return on_path.split(':').find_map(|folder| folder.strip_suffix("/shim")).map(|lane| cargo(lane.into(), args));
    }
    lane(RUSTC).map(|lane| rustc(lane, args)).or_else(|| lane(CARGO).map(|lane| cargo(lane, args)))
}

fn runner(args: &[String]) -> io::Result<ExitCode> {
    let mut job = Job::new(args.first().cloned().unwrap_or_default()).args(args.iter().skip(1));
    job.env = environment();
    job.folder = Some(Utf8PathBuf::try_from(std::env::current_dir()?).map_err(io::Error::other)?);
    if let Some(folder) = job.env.remove(doctests::FOLDER_VARIABLE) {
        return doctests::capture(job, Utf8Path::new(&folder));
    }
    writeln!(io::stdout(), "{}", serde_json::to_string(&Launch { mutator_launch: job })?)?;
    Ok(ExitCode::SUCCESS)
}

fn cargo(lane: &Utf8Path, args: &[String]) -> io::Result<ExitCode> {
    let subcommand = args.iter().find(|arg| !arg.starts_with(['-', '+']));
    let only_reads = ["metadata", "locate-project", "version", "pkgid", "tree", "read-manifest"];
    if subcommand.is_some_and(|subcommand| !only_reads.contains(&subcommand.as_str())) {
        sandbox::flag_cargo(&lane::slots_folder(lane.parent().unwrap_or(lane)))?;
    }
    let mut command = Command::new(lane.join(REAL_CARGO));
    // Its builds must not replace the lane's programs.
    if std::env::var_os("CARGO_TARGET_DIR").is_none_or(|folder| lane.join("target").as_std_path() == folder) {
        command.env("CARGO_TARGET_DIR", lane.join("nested-target"));
    }
    Err(command.arg0("cargo").args(args).env_remove("CARGO").exec())
}

fn rustc(lane: &Utf8Path, args: &[String]) -> io::Result<ExitCode> {
    let Some((program, args)) = args.split_first() else { return Ok(ExitCode::FAILURE) };
    let mut unit = Unit { program: program.clone(), args: args.to_vec(), ..Unit::default() };
    let mut command = Command::new(program);
    command.args(args);
    // Cargo and build scripts also ask the compiler questions through its wrapper.
    if unit.values("-L", "dependency=").next().is_none() || unit.values("--print", "").next().is_some() {
        return Err(command.exec());
    }
    // Capped and not allowed, so that a lint that a plain build denies is still heard of.
    command.args(["--cap-lints=warn", "-Aunused", "-Anonstandard-style"]);
    if unit.is_test() {
        command.env("CARGO", lane.join(CARGO));
    }
    let is_switched = lane::is_switched(lane);
    if is_switched {
        command.arg(format!("--extern={}={}", runtime::CRATE, runtime_for(&unit, lane)?));
    }
    // Merely warned of, an endless constant would keep the compiler going for ever.
    if !compile(command, if is_switched { &[ENDLESS_CONSTANT] } else { &DENIED_LINTS })? {
        return Ok(ExitCode::FAILURE);
    }
    unit.read_dep_info(&fs::read_to_string(unit.output_folder().join(unit.stem() + ".d")).unwrap_or_default());
    unit.folder = Utf8PathBuf::try_from(std::env::current_dir()?).map_err(io::Error::other)?;
    // The user's own variables may be secrets, and whoever repeats this call has them anyway.
    let inherited = std::env::var(super::cargo::INHERITED_VARIABLE).unwrap_or_default();
    let is_from_cargo = |name: &String| !inherited.split(' ').any(|known| known == name) && name != "CARGO_MAKEFLAGS";
    unit.env = environment().into_iter().filter(|(name, _)| is_from_cargo(name)).collect();
    fs::write(Unit::records_folder(lane).join(unit.stem()), serde_json::to_vec(&unit)?)?;
    Ok(ExitCode::SUCCESS)
}

/// It goes among the crate's dependencies, where rustdoc and every crate further down will look for it.
fn runtime_for(unit: &Unit, lane: &Utf8Path) -> io::Result<Utf8PathBuf> {
    let built = runtime::library(lane.parent().unwrap_or(lane), &unit.program, unit.values("--target", "").next())?;
    let folder = Utf8Path::new(unit.values("-L", "dependency=").next().unwrap_or_default());
    let library = folder.join(built.file_name().unwrap_or_default());
    match fs::hard_link(built, &library) {
        Err(cause) if cause.kind() != io::ErrorKind::AlreadyExists => Err(cause),
        _ => Ok(library),
    }
}

/// Passes the compiler's messages on, but for style lints. One of the `fatal` lints ends it, as it would without a cap.
fn compile(mut command: Command, fatal: &[&str]) -> io::Result<bool> {
    let mut compiler = command.stderr(Stdio::piped()).spawn()?;
    for line in compiler.stderr.take().map(BufReader::new).into_iter().flat_map(BufRead::lines) {
        let line = line?;
        let mut message: serde_json::Value = serde_json::from_str(&line).unwrap_or_default();
        let lint = message["code"]["code"].as_str().unwrap_or_default();
        if message["level"] == "warning" && fatal.contains(&lint) {
            message["level"] = "error".into();
            writeln!(io::stderr(), "{message}")?;
            compiler.kill()?;
            return compiler.wait().map(|_| false);
        }
        if message["level"] != "warning" || DENIED_LINTS.contains(&lint) {
            io::stderr().write_all((line + "\n").as_bytes())?;
        }
    }
    Ok(compiler.wait()?.success())
}

fn environment() -> BTreeMap<String, String> {
    std::env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
        .collect()
}
