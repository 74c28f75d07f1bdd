//! A build directory: one copy of the workspace, with a target directory and shims of its own.

use std::sync::Arc;
use std::{fs, io};

use anyhow::Context;
use camino::{Utf8Path, Utf8PathBuf};

use super::copy::{Overlay, WorkCopy};
use super::layout::{
    CARGO_SHIM, OUTER_SHIM, REAL_CARGO, RUNNER_SHIM, RUSTC_SHIM, RUSTDOC_SHIM, own_program, units_folder,
};
use super::leftovers::Leftovers;
use crate::error::Result;
use crate::os::Watcher;
use crate::os::fs::{remove, symlink};
use crate::source::Snapshot;

const CANNOT_WRITE: &str = "cannot write into the working copy";
const CANNOT_CLEAN: &str = "cannot clean the target directory";

pub struct BuildDir {
    pub folder: Utf8PathBuf,
    copy: WorkCopy,
    watcher: Option<Watcher>,
    leftovers: Leftovers,
}

impl BuildDir {
    pub(super) fn open(folder: Utf8PathBuf, snapshot: Arc<Snapshot>) -> Result<Self> {
        let open = || {
            fs::create_dir_all(folder.join("target/tmp"))?;
            install_shims(&folder)?;
            let copy = WorkCopy::open(snapshot.clone(), &folder)?;
            // Some tests look for their package's programs there.
            if fs::symlink_metadata(copy.root.join("target")).is_err() {
                symlink(folder.join("target"), copy.root.join("target"))?;
            }
            io::Result::Ok((copy, Leftovers::open(&folder)?))
        };
        let (copy, leftovers) = open().with_context(|| format!("cannot copy {} to {folder}", snapshot.root))?;
        Ok(Self { folder, copy, leftovers, watcher: None })
    }

    /// The copy of the workspace root.
    pub fn root(&self) -> &Utf8Path {
        &self.copy.root
    }

    pub fn snapshot(&self) -> &Snapshot {
        &self.copy.snapshot
    }

    pub fn users_root(&self) -> &Utf8Path {
        &self.copy.snapshot.root
    }

    /// `None` for a path that neither leads into the workspace nor names a folder above it.
    pub fn in_the_copy(&self, path: &Utf8Path) -> Option<Utf8PathBuf> {
        self.copy.counterpart(path)
    }

    /// Runs `setup`. What that adds to the target directory stays until the next call, or until `undo_setup`.
    pub fn with_setup<T>(&mut self, setup: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.undo_setup()?;
        self.leftovers.take_as_built().context(CANNOT_CLEAN)?;
        let result = setup(self)?;
        self.leftovers.keep_for_now();
        Ok(result)
    }

    pub fn undo_setup(&mut self) -> Result<()> {
        Ok(self.leftovers.expect_a_build().context(CANNOT_CLEAN)?)
    }

    /// Readies the copy for a build: it gets these texts, and the original of every other file.
    pub fn show(&mut self, overlay: Overlay) -> Result<()> {
        self.leftovers.expect_a_build().context(CANNOT_CLEAN)?;
        Ok(self.copy.show(overlay).context(CANNOT_WRITE)?)
    }

    /// For a test that calls Cargo, which must find the text that was built.
    pub fn show_built_text(&mut self) -> Result<()> {
        self.copy.show_again().context(CANNOT_WRITE)?;
        self.watcher.iter().for_each(Watcher::reset);
        Ok(())
    }

    /// For all other tests, so that one that reads the source sees no mutant.
    pub fn show_original(&mut self) -> Result<()> {
        self.copy.hide().context(CANNOT_WRITE)?;
        self.watcher.iter().for_each(Watcher::reset);
        Ok(())
    }

    /// From now on any change to the copy is damage.
    pub fn start_guarding(&mut self) -> Result<()> {
        self.copy.take_as_intact();
        self.leftovers.take_as_built().context(CANNOT_CLEAN)?;
        self.watcher = self.watcher.take().or_else(|| Watcher::new().ok());
        self.watch()
    }

    pub fn is_damaged(&mut self) -> bool {
        self.leftovers.exist()
            || match &self.watcher {
                Some(watcher) => watcher.has_seen_a_change(),
                None => {
                    !self.copy.is_intact()
                        || fs::read_dir(self.shared_tmp()).is_ok_and(|mut entries| entries.next().is_some())
                }
            }
    }

    pub fn repair(&mut self) -> Result<()> {
        self.copy.repair().context("cannot repair the working copy")?;
        self.watch()
    }

    fn watch(&mut self) -> Result<()> {
        let tmp = self.shared_tmp();
        empty_folder(&tmp)?;
        self.leftovers.remove().context(CANNOT_CLEAN)?;
        let mut folders = self.copy.folders().chain([tmp.into()]);
        // The system may limit how many folders can be watched.
        self.watcher = self.watcher.take().filter(|watcher| folders.all(|folder| watcher.watch(&folder).is_ok()));
        self.watcher.iter().for_each(Watcher::reset);
        Ok(())
    }

    /// `CARGO_TARGET_TMPDIR`, which is compiled into tests.
    fn shared_tmp(&self) -> Utf8PathBuf {
        self.folder.join("target/tmp")
    }
}

pub fn empty_folder(folder: &Utf8Path) -> Result<()> {
    Ok(remove(folder).and_then(|()| fs::create_dir_all(folder)).with_context(|| format!("cannot empty {folder}"))?)
}

/// Each shim is a link to the mutator's own binary.
fn install_shims(folder: &Utf8Path) -> io::Result<()> {
    let cargo = which::which("cargo").ok().or(std::env::var_os("CARGO").map(Into::into));
    let cargo = std::path::absolute(cargo.ok_or(io::Error::other("cargo is not on PATH"))?)?;
    let own = own_program()?;
    let shims = [RUSTC_SHIM, OUTER_SHIM, RUNNER_SHIM, RUSTDOC_SHIM, CARGO_SHIM].map(|name| (name, own));
    for (name, target) in shims.into_iter().chain([(REAL_CARGO, &cargo)]) {
        let link = folder.join(name);
        fs::create_dir_all(link.with_file_name(""))?;
        remove(&link)?;
        symlink(target, link)?;
    }
    fs::create_dir_all(units_folder(folder))
}
