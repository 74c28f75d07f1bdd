//! `mutator list`: the mutants, with nothing built.

use anyhow::Context;

use super::arguments::RunArguments;
use super::output::{print, print_notes};
use super::progress::progress;
use crate::describe::{selection_notes, unjudged};
use crate::error::{Exit, Result};
use crate::pipeline::{History, Source};
use crate::report::text::plain;

pub fn list(arguments: &RunArguments, as_json: bool) -> Result<Exit> {
    let settings = &arguments.settings()?;
    let last = History::read(None, &settings.output, settings.select.scope.iterates)?.last_report;
    let baseline = arguments.baseline.file().map(|file| file.read(&progress())).transpose()?.flatten();
    let source = Source::read(settings);
    let ids = source.to_retry(settings, last.as_ref());
    let (catalog, selection) = (&source.catalog, source.select(settings, ids, baseline.as_ref())?);
    print_notes(&selection_notes(settings, catalog, &source.other_files));
    if as_json {
        let mutants: Vec<_> = selection.selected().map(|mutant| unjudged(catalog, mutant)).collect();
        print(&(serde_json::to_string_pretty(&mutants).context("cannot write JSON")? + "\n"));
    } else {
        print(
            &selection.to_test(catalog).map(|mutant| plain(&catalog.mutants[mutant].name) + "\n").collect::<String>(),
        );
    }
    selection.check_parsed(&source.other_files, &settings.select, |_| true)?;
    source.has_work(settings, &selection).map(|_| Exit::Clean)
}
