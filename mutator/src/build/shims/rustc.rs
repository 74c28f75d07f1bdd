//! Wraps rustc: links the runtime, silences style lints, and records the call.

use std::fs;
use std::io::{self, BufRead, BufReader, Write};
use std::process::{Command, ExitCode, Stdio};

use camino::{Utf8Path, Utf8PathBuf};

use crate::build::diagnostics::DENIED_LINTS;
use crate::build::layout::{self, CARGO_SHIM, INHERITED_VARIABLE, units_folder, work_dir_of};
use crate::build::runtime;
use crate::build::unit::Unit;
use crate::os::process::{environment, replace_with};
use crate::weave::ENDLESS_CONSTANT;

pub fn run(directory: &Utf8Path, args: &[String]) -> io::Result<ExitCode> {
    let Some((program, args)) = args.split_first() else { return Ok(ExitCode::FAILURE) };
    let mut unit = Unit { program: program.clone(), args: args.to_vec(), ..Unit::default() };
    let mut command = Command::new(program);
    command.args(args);
    // Cargo and build scripts also ask the compiler questions through its wrapper.
    if unit.values("-L", "dependency=").next().is_none() || unit.values("--print", "").next().is_some() {
        return Err(replace_with(&mut command));
    }
    // Capped and not allowed, so that a lint that a plain build denies is still heard of.
    command.args(["--cap-lints=warn", "-Aunused", "-Anonstandard-style"]);
    if unit.is_test() {
        command.env("CARGO", directory.join(CARGO_SHIM));
    }
    let is_switched = layout::is_switched(directory);
    if is_switched {
        command.arg(format!("--extern={}={}", runtime::CRATE, runtime_for(&unit, directory)?));
    }
    // Merely warned of, an endless constant would keep the compiler going for ever.
    if !compile(command, if is_switched { &[ENDLESS_CONSTANT] } else { &DENIED_LINTS })? {
        return Ok(ExitCode::FAILURE);
    }
    unit.read_dep_info(&fs::read_to_string(unit.output_folder().join(unit.stem() + ".d")).unwrap_or_default());
    unit.folder = Utf8PathBuf::try_from(std::env::current_dir()?).map_err(io::Error::other)?;
    // The user's own variables may be secrets, and whoever repeats this call has them anyway.
    let inherited = std::env::var(INHERITED_VARIABLE).unwrap_or_default();
    let is_from_cargo = |name: &String| !inherited.split(' ').any(|known| known == name) && name != "CARGO_MAKEFLAGS";
    unit.env = environment().into_iter().filter(|(name, _)| is_from_cargo(name)).collect();
    fs::write(units_folder(directory).join(unit.stem()), serde_json::to_vec(&unit)?)?;
    Ok(ExitCode::SUCCESS)
}

/// It goes among the crate's dependencies, where rustdoc and every crate further down will look for it.
fn runtime_for(unit: &Unit, directory: &Utf8Path) -> io::Result<Utf8PathBuf> {
    let built = runtime::library(work_dir_of(directory), &unit.program, unit.values("--target", "").next())?;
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
