//! What each subcommand does, and the one place where a result becomes an exit code.

mod accept;
mod audit;
mod controls;
mod history;
mod init;
mod merge;
mod replay;
mod report;

use std::io::Write;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

pub use accept::AcceptArguments;
pub use audit::AuditArguments;
pub use merge::MergeArguments;
pub use report::ReportArguments;

use crate::build::stand_ins;
use crate::error::{Doing, Error, Exit, Result};
use crate::report::terminal::{self, plain, plain_lines};
use crate::report::{Folder, Mutant, REPORT_FILE, Report};
use crate::run::{self, Budget, Docket, Finished, Purpose};
use crate::sandbox::{self, worker};
use crate::settings::{Cli, Command, RunArguments, Settings};
use history::History;

/// Runs the program with the arguments that it was started with.
#[doc(hidden)]
pub fn main() -> ExitCode {
    let mut args: Vec<_> = std::env::args_os().map(|arg| arg.to_string_lossy().into_owned()).collect();
    let helper = match &args[..] {
        [_, command, rest @ ..] if command == worker::COMMAND => Some(worker::main(rest).map(|()| ExitCode::SUCCESS)),
        [called_as, rest @ ..] => stand_ins::play(called_as, rest),
        [] => None,
    };
    // Cargo passes the name of its subcommand on.
    if args.get(1).is_some_and(|first| first == "mutator") {
        args.remove(1);
    }
    let result = match helper {
        Some(result) => result.map_err(Error::own_fault),
        None => std::panic::catch_unwind(|| command_line(&args))
            .unwrap_or(Ok(Exit::OwnFault))
            .map(|exit| ExitCode::from(exit as u8)),
    };
    result.unwrap_or_else(|error| {
        anstream::eprint!("error: {}", plain_lines(&error.to_string()));
        ExitCode::from(error.exit() as u8)
    })
}

fn command_line(args: &[String]) -> Result<Exit> {
    let cli = match Cli::try_parse_from(args) {
        Ok(cli) => cli,
        Err(message) => {
            // As in `print`, the reader may have gone away.
            let _ = message.print();
            return Ok(if message.use_stderr() { Exit::BadInput } else { Exit::Clean });
        }
    };
    match cli.command.unwrap_or(Command::Run(cli.run)) {
        Command::Run(arguments) => judge(&arguments),
        Command::List { json, run } => list(&run, json),
        Command::Show { id, place } => {
            show(&Settings::resolve(&RunArguments { place, ..RunArguments::default() })?, &id)
        }
        Command::Report(arguments) => report::redraw(arguments),
        Command::Accept(arguments) => accept::accept(arguments),
        Command::Merge(arguments) => merge::merge(&arguments),
        Command::Audit(arguments) => audit::audit(arguments),
        Command::Init(workspace) => init::init(&workspace.dir),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "mutator", &mut script);
            print(&String::from_utf8_lossy(&script));
            Ok(Exit::Clean)
        }
        Command::Replay { id, run } => replay::replay(&ready(&run)?, &id),
        Command::Controls(mut arguments) => {
            arguments.judges.no_tests = true;
            controls::review(&ready(&arguments)?)
        }
    }
}

/// For a command that starts jobs.
fn ready(arguments: &RunArguments) -> Result<Settings> {
    let settings = Settings::resolve(arguments)?;
    rayon::ThreadPoolBuilder::new().num_threads(settings.jobs).build_global().doing("start threads")?;
    ctrlc::set_handler(sandbox::interrupt).doing("listen for Ctrl-C")?;
    Ok(settings)
}

fn judge(arguments: &RunArguments) -> Result<Exit> {
    let budget = &Budget::start(arguments.pace.budget);
    let mut settings = ready(arguments)?;
    // Earlier reports are read under the lock, and before this run replaces them.
    let folder = &Folder::lock(&settings.output)?;
    let baseline = history::baseline(&arguments.baseline)?;
    let history = History::read(baseline.as_ref(), &folder.path, arguments.mutants.iterate)?;
    settings.selection.ids = history.left_open;
    let last_killers = &history.killers;
    let Finished { mut report, failure, .. } = run::run(&settings, Purpose::Report { folder, last_killers, budget })?;
    report.partial |= arguments.pace.fail_fast && report.stopped.is_some();
    baseline.iter().for_each(|baseline| report.compare_with(baseline));
    conclude(&report, failure, folder)
}

/// Writes and prints a report, and gives its exit code. One that cannot be written is still printed.
fn conclude(report: &Report, failure: Option<Error>, folder: &Folder) -> Result<Exit> {
    let written = folder.publish(report);
    if let Some(failure) = failure.filter(|failure| !failure.is_interrupt()) {
        report.notes.iter().for_each(|note| anstream::eprintln!("note: {}", plain(note)));
        return Err(failure);
    }
    print(&terminal::render(report));
    written?;
    let path = folder.path.join(if report.audit.is_some() { crate::audit::FILE } else { REPORT_FILE });
    let shown = std::env::current_dir().ok().and_then(|here| path.strip_prefix(here).ok()).unwrap_or(&path);
    print(&format!("Wrote {shown}, and mutants.html beside it\n"));
    match report.exit() {
        Exit::NothingJudged => {
            Err(Error::new(Exit::NothingJudged, "nothing was judged: every mutant is unviable, skipped or not built"))
        }
        exit => Ok(exit),
    }
}

fn list(arguments: &RunArguments, as_json: bool) -> Result<Exit> {
    let settings = &mut Settings::resolve(arguments)?;
    let left_open = || history::left_open(&Report::read(&settings.output), &settings.output);
    settings.selection.ids = arguments.mutants.iterate.then(left_open).transpose()?;
    let docket = Docket::draw_up(settings);
    docket.notes.iter().for_each(|note| anstream::eprintln!("note: {}", plain(note)));
    let catalog = &docket.catalog;
    if as_json {
        let mutants: Vec<_> =
            docket.chosen().map(|mutant| Mutant::pending(catalog, &catalog.mutants[mutant])).collect();
        print(&(serde_json::to_string_pretty(&mutants).doing("write JSON")? + "\n"));
    } else {
        print(&docket.wanted().map(|mutant| plain(&catalog.mutants[mutant].name) + "\n").collect::<String>());
    }
    docket.check_parsed(settings, |_| true)?;
    docket.has_work(settings).map(|_| Exit::Clean)
}

fn show(settings: &Settings, id: &str) -> Result<Exit> {
    let report = Report::read(&settings.output)?;
    let mutant = by_id(report.mutants.iter().map(|mutant| (&*mutant.id, mutant)), id, "the last run")?;
    print(&terminal::render_one(&report, mutant));
    Ok(Exit::Clean)
}

/// The one whose id starts so.
fn by_id<'a, T>(all: impl Iterator<Item = (&'a str, T)>, start: &str, place: &str) -> Result<T> {
    let mut found = all.filter(|(id, _)| id.starts_with(start)).map(|(_, mutant)| mutant);
    match (found.next(), found.count()) {
        (Some(mutant), 0) => Ok(mutant),
        (Some(_), more) => Err(Error::bad_input(format!("{} ids start with `{start}`; give more of it", more + 1))),
        (None, _) => Err(Error::bad_input(format!(
            "{place} has no mutant `{start}`; an id stands in brackets after a mutant's name"
        ))),
    }
}

/// A reader that has gone away, as `head` does, is no fault of the run.
fn print(text: &str) {
    let _ = anstream::stdout().write_all(text.as_bytes());
}
