//! `mutator report` and `mutator show`: draw a stored report again, with no run.

use std::io::{self, Write};

use anyhow::Context;
use camino::Utf8Path;

use super::arguments::{PlaceArguments, ReportArguments};
use super::output::{print, print_report};
use super::progress::lock_output;
use crate::error::{Exit, Result};
use crate::report::views::{self, View, findings, terminal};
use crate::report::{REPORT_FILE, Report};

pub fn show(place: &PlaceArguments, id: &str, as_json: bool) -> Result<Exit> {
    let report = Report::read(&place.settings()?.output)?;
    match as_json {
        true => print_exactly(&findings::render_one(&report, report.mutant(id)?))?,
        false => print(&terminal::render_one(&report, report.mutant(id)?)),
    }
    Ok(Exit::Clean)
}

pub fn redraw(arguments: ReportArguments) -> Result<Exit> {
    let stored = arguments.report.map_or_else(|| arguments.place.output_folder(), Ok)?;
    let destination = arguments.place.output.as_deref().or(folder_of(&stored));
    // Locked before reading, or the views of a run that is under way could replace its final ones.
    let folder = destination.filter(|_| arguments.format.is_none() && stored.exists()).map(lock_output).transpose()?;
    let mut report = Report::read(&stored)?;
    // The counts of an edited file may no longer be those of its mutants.
    report.tally();
    if let Some(folder) = folder {
        views::write_all(&report, &folder.path)?;
    }
    let top = arguments.top.unwrap_or(usize::MAX);
    match arguments.format {
        None => print_report(&report, arguments.top),
        Some(View::Terminal) => print(&View::Terminal.render(&report, top)),
        Some(view) => print_exactly(&view.render(&report, top))?,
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
        written => Ok(written.context("cannot print the report")?),
    }
}
