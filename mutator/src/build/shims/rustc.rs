//! Wraps rustc: links the runtime, silences style lints, and records the call.

use std::fs;
use std::io::{self, BufRead, BufReader, Write};
use std::process::{Child, Command, ExitCode, Stdio};
use std::time::Instant;

use camino::{Utf8Path, Utf8PathBuf};
use serde_json::Value;

use crate::build::diagnostics::DENIED_LINTS;
use crate::build::layout::{self, CARGO_SHIM, RUSTC_SHIM, Tuning, WRAPPERS_VARIABLE, added_variables, work_dir_of};
use crate::build::runtime;
use crate::build::unit::Unit;
use crate::os::process::{replace_with, was_killed};
use crate::weave::{ENDLESS_CONSTANT, USE_MARKER};
use crate::workspace::Wrappers;

/// Runs in place of the user's `RUSTC_WRAPPER`, which Cargo calls for every crate.
pub fn run_outermost(directory: &Utf8Path, args: &[String]) -> io::Result<ExitCode> {
    match args.split_first() {
        Some((inner, rest)) if inner.ends_with(RUSTC_SHIM) => run(directory, rest),
        _ => Err(replace_with(&mut command(wrappers().of_all_crates.iter().chain(args)))),
    }
}

pub fn run(directory: &Utf8Path, args: &[String]) -> io::Result<ExitCode> {
    let Some((program, args)) = args.split_first() else { return Ok(ExitCode::FAILURE) };
    let Wrappers { of_all_crates, of_members } = wrappers();
    let compiler: Vec<_> = of_all_crates.into_iter().chain(of_members).chain([program.clone()]).collect();
    let mut unit = Unit { compiler: compiler.clone(), args: args.to_vec(), ..Unit::default() };
    // Cargo and build scripts also query the compiler through its wrapper. Only a real compilation has its crate's name
    // in `CARGO_CRATE_NAME`.
    let is_a_compile = std::env::var("CARGO_CRATE_NAME").is_ok_and(|name| name == unit.crate_name());
    // A build script may run its own Cargo, whose crates are compiled unchanged.
    let is_nested = added_variables().contains_key("CARGO_CFG_TARGET_OS");
    if !is_a_compile || is_nested || unit.values("--print", "").next().is_some() {
        return Err(replace_with(command(&compiler).args(args)));
    }
    let mut args = Tuning::of_this_process().apply(args, directory);
    let package = std::env::var("CARGO_PKG_NAME").unwrap_or_default();
    let gains = || !unit.is_test() || layout::is_an_optimised_test(directory, (&package, unit.crate_name()));
    if layout::is_optimised(directory) && !unit.is_optimised() && !unit.runs_in_the_compiler() && gains() {
        // Optimisation turns off debug assertions, and with them overflow checks, so turn them back on. The flag comes
        // first, so that a later flag of the user's overrides it.
        args = [vec!["-Cdebug-assertions=on".to_owned()], args, vec!["-Copt-level=1".to_owned()]].concat();
    }
    let args = &args;
    unit.args.clone_from(args);
    let is_switched = layout::is_switched(directory);
    let runtime = is_switched.then(|| runtime_for(&unit, program, directory)).transpose()?;
    let rustc = || {
        let mut command = command(&compiler);
        command.args(args).args(["-Aunused", "-Anonstandard-style"]).stderr(Stdio::piped());
        command.args(runtime.iter().map(|library| format!("--extern={}={library}", runtime::CRATE)));
        command.args(is_switched.then_some("--force-warn=deprecated"));
        command.envs(unit.is_test().then(|| ("CARGO", directory.join(CARGO_SHIM))));
        command
    };
    let started = Instant::now();
    // The lint for endless constants is always fatal: as a mere warning it would let the compiler run for ever.
    if !compile(&rustc, if is_switched { &[ENDLESS_CONSTANT] } else { &DENIED_LINTS })? {
        return Ok(ExitCode::FAILURE);
    }
    unit.wall = started.elapsed();
    let dep_info = unit.output_folder().join(unit.stem() + ".d");
    unit.read_dep_info(&fs::read_to_string(&dep_info).unwrap_or_default());
    // Cargo sees only the shim as the wrapper, so this dependency makes it rebuild when the user's wrappers change.
    if let (Ok(mut file), Ok(value)) =
        (fs::File::options().append(true).open(dep_info), std::env::var(WRAPPERS_VARIABLE))
    {
        writeln!(file, "# env-dep:{WRAPPERS_VARIABLE}={}", value.replace('\\', r"\\"))?;
    }
    unit.folder = Utf8PathBuf::try_from(std::env::current_dir()?).map_err(io::Error::other)?;
    unit.env = added_variables();
    unit.env.retain(|name, _| !name.starts_with("MUTATOR_") && name != "CARGO_MAKEFLAGS" && name != "TMPDIR");
    unit.record(directory)?;
    Ok(ExitCode::SUCCESS)
}

fn wrappers() -> Wrappers {
    std::env::var(WRAPPERS_VARIABLE).ok().and_then(|json| serde_json::from_str(&json).ok()).unwrap_or_default()
}

fn command<'a>(words: impl IntoIterator<Item = &'a String>) -> Command {
    let mut words = words.into_iter();
    let mut command = Command::new(words.next().map_or("", String::as_str));
    command.args(words);
    command
}

/// Links the runtime library into the crate's output folder, where rustdoc and every dependent crate will look for it.
fn runtime_for(unit: &Unit, rustc: &str, directory: &Utf8Path) -> io::Result<Utf8PathBuf> {
    let built = runtime::library(work_dir_of(directory), rustc, unit.values("--target", "").next())?;
    let library = unit.output_folder().join(built.file_name().unwrap_or_default());
    match fs::hard_link(built, &library) {
        Err(cause) if cause.kind() != io::ErrorKind::AlreadyExists => Err(cause),
        _ => Ok(library),
    }
}

/// Compiles with every lint capped to a warning, forwards all messages except style lints, and returns whether the
/// compiler succeeded. A `fatal` lint fails the compilation as it would without the cap, unless the user has lowered
/// it.
fn compile(rustc: &dyn Fn() -> Command, fatal: &[&str]) -> io::Result<bool> {
    let mut compiler = rustc().arg("--cap-lints=warn").spawn()?;
    for line in lines_of(&mut compiler) {
        let line = line?;
        let mut message: Value = serde_json::from_str(&line).unwrap_or_default();
        if message["level"] == "warning" && fatal.contains(&lint_of(&message)) {
            compiler.kill()?;
            compiler.wait()?;
            if may_be_lowered(&message, &rustc()) && only_warns(rustc(), fatal)? {
                return compile(rustc, &[]);
            }
            message["level"] = "error".into();
            return writeln!(io::stderr(), "{message}").map(|()| false);
        }
        let is_a_use_of_a_twin = message["message"].as_str().is_some_and(|text| text.contains(USE_MARKER));
        if message["level"] != "warning" || DENIED_LINTS.contains(&lint_of(&message)) || is_a_use_of_a_twin {
            io::stderr().write_all((line + "\n").as_bytes())?;
        }
    }
    let status = compiler.wait()?;
    if was_killed(status) {
        // Cargo would see only that the shim has failed.
        let message = "the compiler was killed, perhaps for lack of memory";
        let error = serde_json::json!({ "message": message, "level": "error", "spans": [], "children": [], "rendered": message });
        writeln!(io::stderr(), "{error}")?;
    }
    Ok(status.success())
}

/// Returns whether the user may have lowered this lint to a warning. rustc notes where a lint's level comes from, and
/// if that is the default, compiling again without the cap would only repeat the finding.
fn may_be_lowered(message: &Value, rustc: &Command) -> bool {
    let mut notes = message["children"].as_array().into_iter().flatten().filter_map(|note| note["message"].as_str());
    !notes.any(|note| note.ends_with("on by default"))
        || rustc.get_args().any(|arg| arg.to_string_lossy().starts_with("--cap-lints"))
}

/// Compiles without the cap, and returns whether the user has lowered each of these lints wherever it fires.
fn only_warns(mut rustc: Command, lints: &[&str]) -> io::Result<bool> {
    let (mut compiler, mut has_warned) = (rustc.spawn()?, false);
    for line in lines_of(&mut compiler) {
        let message: Value = serde_json::from_str(&line?).unwrap_or_default();
        if lints.contains(&lint_of(&message)) {
            has_warned = message["level"] == "warning";
            if !has_warned {
                compiler.kill()?;
                break;
            }
        }
    }
    compiler.wait().map(|_| has_warned)
}

fn lines_of(compiler: &mut Child) -> impl Iterator<Item = io::Result<String>> + use<> {
    compiler.stderr.take().map(BufReader::new).into_iter().flat_map(BufRead::lines)
}

fn lint_of(message: &Value) -> &str {
    message["code"]["code"].as_str().unwrap_or_default()
}
