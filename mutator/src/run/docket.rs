//! The mutants that a run is about, before anything is built.

use camino::Utf8PathBuf;

use crate::build::Workshop;
use crate::discover::{Discovered, Unparsed, discover};
use crate::error::{Error, Exit, Result};
use crate::mutate::{Catalog, mutate};
use crate::settings::Settings;

/// Syntax trees are walked by recursion. The pages of a stack cost nothing until they are used.
const STACK_BYTES: usize = 1 << 30;

pub struct Docket {
    pub catalog: Catalog,
    /// By mutant.
    pub chosen: Vec<bool>,
    pub unparsed: Vec<Unparsed>,
    pub test_files: Vec<Utf8PathBuf>,
    pub notes: Vec<String>,
}

impl Docket {
    /// Steps 1 and 2, on one thread, since syntax trees cannot leave it.
    pub fn draw_up(settings: &Settings) -> Self {
        let draw_up = || {
            let Discovered { parsed, unparsed, test_files } =
                discover(&settings.workspace.root, &settings.mutated_packages());
            let mut catalog = mutate(parsed, &settings.mutate);
            let chosen = settings.selection.choose(&mut catalog);
            let other_files: Vec<_> =
                unparsed.iter().map(|file| &*file.path).chain(test_files.iter().map(|path| &**path)).collect();
            let notes = [settings.notes.clone(), settings.selection.idle_filters(&catalog, &other_files)].concat();
            Self { catalog, chosen, unparsed, test_files, notes }
        };
        std::thread::scope(|scope| {
            match std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, draw_up) {
                Ok(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
                Err(_) => draw_up(),
            }
        })
    }

    pub fn chosen(&self) -> impl Iterator<Item = usize> {
        (0..self.chosen.len()).filter(|&mutant| self.chosen[mutant])
    }

    /// Those that are not skipped either.
    pub fn wanted(&self) -> impl Iterator<Item = usize> {
        self.chosen().filter(|&mutant| self.catalog.mutants[mutant].skipped.is_none())
    }

    pub fn check_not_empty(&self, settings: &Settings) -> Result<()> {
        if self.wanted().next().is_some() {
            return Ok(());
        }
        self.check_parsed(settings, |_| true)?;
        let why = match (self.catalog.mutants.len(), self.chosen().count()) {
            (0, _) => format!("there is nothing to mutate in {}", settings.packages.join(", ")),
            (all, 0) => format!("the filters leave none of the {all}"),
            (_, chosen) => format!("all {chosen} are skipped"),
        };
        Err(Error::new(Exit::NothingJudged, format!("no mutants: {why}")))
    }

    /// A report that lacks a file must not pass for the whole.
    pub fn check_parsed(&self, settings: &Settings, is_built: impl Fn(&Unparsed) -> bool) -> Result<()> {
        let is_wanted = |file: &&Unparsed| settings.selection.covers(&file.path) && !file.path.starts_with("..");
        match self.unparsed.iter().filter(is_wanted).find(|file| is_built(file)) {
            None => Ok(()),
            Some(Unparsed { path, why }) => Err(Error::bad_input(format!(
                "cannot mutate {path}: {why}\nTo judge the rest without it, add `--exclude {path}`."
            ))),
        }
    }

    pub fn workshop(&self, settings: &Settings) -> Result<Workshop> {
        let files = self.catalog.files.iter().map(|file| file.path.clone()).collect();
        Workshop::open(&settings.workspace, &settings.output, files, || {
            anstream::eprintln!("Waiting for another run in this workspace")
        })
    }
}
