//! `mutator report`: draws the views of a stored report again, with no run.

use std::io::{self, Write};

use camino::{Utf8Path, Utf8PathBuf};

use super::print;
use crate::error::{Doing, Exit, Result};
use crate::report::views::{self, View};
use crate::report::{Folder, REPORT_FILE, Report, terminal};
use crate::settings::{PlaceArguments, Settings};

#[derive(clap::Args)]
pub struct ReportArguments {
    /// A mutants.json, or its folder [default: that of the last run]
    report: Option<Utf8PathBuf>,
    /// Print this one view, and write no file
    #[arg(long, value_name = "VIEW")]
    format: Option<View>,
    #[command(flatten)]
    place: PlaceArguments,
}

pub fn redraw(arguments: ReportArguments) -> Result<Exit> {
    let stored = arguments.report.map_or_else(|| Settings::output_of(&arguments.place), Ok)?;
    let destination = arguments.place.output.as_deref().or(folder_of(&stored));
    // Locked before reading, or the views of a run that is under way could replace its final ones.
    let folder = destination.filter(|_| arguments.format.is_none() && stored.exists()).map(Folder::lock).transpose()?;
    let mut report = Report::read(&stored)?;
    // The counts of an edited file may no longer be those of its mutants.
    report.tally();
    if let Some(folder) = folder {
        views::write_all(&report, &folder.path)?;
    }
    match arguments.format.unwrap_or(View::Terminal) {
        View::Terminal => print(&terminal::render(&report)),
        view => print_exactly(&view.render(&report))?,
    }
    Ok(Exit::Clean)
}

/// `None` for a file of another name, since the views in its folder are those of the `mutants.json` there.
fn folder_of(stored: &Utf8Path) -> Option<&Utf8Path> {
    match stored {
        _ if stored.is_dir() => Some(stored),
        _ if stored == REPORT_FILE => Some(".".into()),
        _ => stored.parent().filter(|_| stored.ends_with(REPORT_FILE)),
    }
}

/// A program will read it, so no byte is stripped and a short write is an error.
fn print_exactly(text: &str) -> Result<()> {
    match io::stdout().write_all(text.as_bytes()) {
        Err(cause) if cause.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.doing("print the report"),
    }
}
