//! The mutants that a run is about, before anything is built.

use std::collections::HashSet;

use camino::Utf8PathBuf;
use itertools::Itertools;

use crate::build::Workshop;
use crate::discover::{Discovered, Unparsed, discover};
use crate::error::{Error, Exit, Result};
use crate::mutate::{Catalog, mutate, plant};
use crate::report::Shard;
use crate::report::terminal::counted;
use crate::scope::Share;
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
    pub shard: Option<Shard>,
    /// How many mutants the filters leave, and how many of those are not skipped.
    admitted: (usize, usize),
}

impl Docket {
    /// Steps 1 and 2, on one thread, since syntax trees cannot leave it.
    pub fn draw_up(settings: &Settings) -> Self {
        let draw_up = || {
            let Discovered { parsed, unparsed, test_files } =
                discover(&settings.workspace.root, &settings.mutated_packages());
            let mut catalog = mutate(parsed, &settings.mutate);
            let mut chosen = settings.selection.filter(&mut catalog);
            let admitted = || catalog.mutants.iter().zip(&chosen).filter(|(_, is_chosen)| **is_chosen);
            let admitted = (admitted().count(), admitted().filter(|(mutant, _)| mutant.skipped.is_none()).count());
            settings.selection.narrow(&catalog, &mut chosen);
            let other_files: Vec<_> =
                unparsed.iter().map(|file| &*file.path).chain(test_files.iter().map(|path| &**path)).collect();
            let notes = [settings.notes.clone(), settings.selection.idle_filters(&catalog, &other_files)].concat();
            let mut docket = Self { catalog, chosen, unparsed, test_files, notes, shard: None, admitted };
            docket.shard = settings.selection.shard.map(|share| docket.deal(share, settings));
            docket.note_gone_ids(settings);
            docket
        };
        std::thread::scope(|scope| {
            match std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, draw_up) {
                Ok(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
                Err(_) => draw_up(),
            }
        })
    }

    /// Leaves only this shard's mutants chosen.
    fn deal(&mut self, share: Share, settings: &Settings) -> Shard {
        let all: Vec<_> = self.chosen().collect();
        let mutants = || all.iter().map(|&at| &self.catalog.mutants[at]);
        let positions = share.deal(mutants());
        self.chosen.fill(false);
        positions.iter().for_each(|&position| self.chosen[all[position]] = true);
        let ids: HashSet<_> = mutants().map(|mutant| &mutant.id).collect();
        let gone = settings.accepted.iter().filter(|accepted| settings.is_whole() && !ids.contains(&accepted.id));
        Shard {
            number: share.number,
            count: share.count,
            total: all.len(),
            selection: blake3::hash(mutants().map(|mutant| &mutant.id).join(" ").as_bytes()).to_hex()[..12].to_owned(),
            is_of_a_selection: settings.selection.is_narrowed,
            positions,
            gone_acceptances: gone.cloned().collect(),
        }
    }

    fn note_gone_ids(&mut self, settings: &Settings) {
        let Some(ids) = &settings.selection.ids else { return };
        let gone =
            ids.len().saturating_sub(self.catalog.mutants.iter().filter(|mutant| ids.contains(&mutant.id)).count());
        if gone > 0 {
            let gone = counted(gone, "mutant");
            self.notes.push(format!("the code of {gone} of the last run has changed; only a whole run judges it now"));
        }
    }

    /// Adds an audit's own two mutants, in the function of one of these.
    pub fn plant(&mut self, hosts: &[String]) {
        plant(&mut self.catalog, hosts);
        self.chosen.resize(self.catalog.mutants.len(), true);
    }

    pub fn chosen(&self) -> impl Iterator<Item = usize> {
        (0..self.chosen.len()).filter(|&mutant| self.chosen[mutant])
    }

    /// Those that are not skipped either.
    pub fn wanted(&self) -> impl Iterator<Item = usize> {
        self.chosen().filter(|&mutant| self.catalog.mutants[mutant].skipped.is_none())
    }

    /// False for a selection that is verifiably empty, and an error for any other empty one.
    pub fn has_work(&self, settings: &Settings) -> Result<bool> {
        if self.wanted().next().is_some() {
            return Ok(true);
        }
        self.check_parsed(settings, |_| true)?;
        let why = match (self.catalog.mutants.len(), self.admitted) {
            (0, _) => format!("there is nothing to mutate in {}", settings.packages.join(", ")),
            (all, (0, _)) => format!("the filters leave none of the {all}"),
            (_, (admitted, 0)) => format!("all {admitted} are skipped"),
            _ => return Ok(false),
        };
        Err(Error::new(Exit::NothingJudged, format!("no mutants: {why}")))
    }

    /// What to say if no mutant gets a score, where that is no fault.
    pub fn why_there_may_be_nothing(settings: &Settings) -> Option<String> {
        let selection = &settings.selection;
        let reasons = [
            selection.ids.as_ref().map(|_| "no survivor of the last run is left"),
            selection.touched.as_ref().map(|_| "the change touches nothing mutable"),
            selection.shard.map(|_| "this shard has no mutant that can be judged"),
        ];
        reasons.into_iter().flatten().next().map(str::to_owned)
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

    /// Every file of Rust that was found.
    pub fn source_paths(&self) -> impl Iterator<Item = Utf8PathBuf> {
        let unparsed = self.unparsed.iter().map(|file| &file.path);
        self.catalog.files.iter().map(|file| &file.path).chain(unparsed).chain(&self.test_files).cloned()
    }

    pub fn workshop(&self, settings: &Settings) -> Result<Workshop> {
        let files = self.catalog.files.iter().map(|file| file.path.clone()).collect();
        Workshop::open(&settings.workspace, &settings.output, files)
    }
}
