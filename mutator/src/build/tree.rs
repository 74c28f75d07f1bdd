//! A copy of the user's workspace that is kept between runs.
//!
//! The compiler is shown changed files, and the tests are shown the originals, so that a test that reads the source
//! sees no mutant. Cargo goes by a file's time of change, so that moves only when the compiler's view does.

use std::collections::{BTreeMap, HashSet};
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use crate::sandbox::scratch;

/// The text that the compiler is to see in place of some files.
pub type Overlay = BTreeMap<Utf8PathBuf, String>;

/// What is copied from where.
#[derive(Clone)]
pub struct Source {
    pub root: Utf8PathBuf,
    /// Folders inside the root that are no part of the project, such as the target folder.
    pub left_out: Vec<Utf8PathBuf>,
    /// In order: files that may be overlaid, which must not be reached through a link that leaves the copy.
    pub writable: Vec<Utf8PathBuf>,
}

pub struct Tree {
    /// At the same depth below `mirror` as the source is below `/`.
    pub root: Utf8PathBuf,
    mirror: Utf8PathBuf,
    source: Source,
    ledger_file: Utf8PathBuf,
    ledger: BTreeMap<PathBuf, Entry>,
    overlay: Overlay,
    is_overlay_shown: bool,
}

#[derive(Clone, Serialize, Deserialize)]
struct Entry {
    /// `None` for what a build or Cargo made.
    source: Option<Stamp>,
    copy: Stamp,
    /// The hash of the text that the compiler last saw here, if that was not the original.
    view: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
struct Stamp {
    mode: u32,
    /// The size and the time of change, of a file only.
    content: Option<(u64, SystemTime)>,
}

impl Stamp {
    fn of(path: &Path) -> io::Result<Self> {
        let found = fs::symlink_metadata(path)?;
        let content = if found.is_dir() { None } else { Some((found.len(), found.modified()?)) };
        Ok(Self { mode: found.mode(), content })
    }
}

impl Tree {
    pub fn open(source: Source, folder: &Utf8Path) -> io::Result<Self> {
        let (mirror, ledger_file) = (folder.join("tree"), folder.join("tree.json"));
        // It is written again on a clean end. After a crash nothing in the copy is trusted.
        let ledger: Vec<_> =
            fs::read(&ledger_file).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default();
        scratch::remove(ledger_file.as_std_path())?;
        let root = mirror.join(source.root.strip_prefix("/").unwrap_or(&source.root));
        fs::create_dir_all(&root)?;
        let ledger = ledger.into_iter().map(|(path, entry): (std::ffi::OsString, _)| (path.into(), entry)).collect();
        let mut tree =
            Self { root, mirror, source, ledger_file, ledger, overlay: Overlay::new(), is_overlay_shown: false };
        tree.link_surroundings()?;
        tree.update()?;
        Ok(tree)
    }

    /// Path dependencies and tests may look above the workspace, so all that lies beside the way down to it is linked.
    fn link_surroundings(&self) -> io::Result<()> {
        for (real, mirrored) in self.source.root.ancestors().zip(self.root.ancestors()).skip(1) {
            for entry in fs::read_dir(real).into_iter().flatten().flatten() {
                match symlink(entry.path(), mirrored.as_std_path().join(entry.file_name())) {
                    Err(cause) if cause.kind() != io::ErrorKind::AlreadyExists => return Err(cause),
                    _ => {}
                }
            }
        }
        Ok(())
    }

    /// Brings in what the user has changed since the last run.
    fn update(&mut self) -> io::Result<()> {
        let mut present = HashSet::new();
        for (path, real) in self.source.entries()? {
            let (stamp, copy) = (Stamp::of(&real)?, self.path(&path));
            let is_current = |entry: &Entry| entry.source == Some(stamp) && Stamp::of(&copy).ok() == Some(entry.copy);
            if !self.ledger.get(&path).is_some_and(is_current) {
                self.copy(&real, &path)?;
                self.ledger.insert(path.clone(), Entry { source: Some(stamp), copy: Stamp::of(&copy)?, view: None });
            }
            present.insert(path);
        }
        self.ledger.retain(|path, entry| entry.source.is_none() || present.contains(path));
        self.strangers().iter().try_for_each(|path| scratch::remove(&self.path(path)))
    }

    /// Takes the copy as it is now, with whatever a build has added to it, to be the state that `repair` returns to.
    pub fn settle(&mut self) {
        self.ledger.retain(|path, entry| entry.source.is_some() || self.root.as_std_path().join(path).exists());
        for path in self.contents() {
            if let Ok(copy) = Stamp::of(&self.path(&path)) {
                self.ledger.entry(path).or_insert(Entry { source: None, copy, view: None }).copy = copy;
            }
        }
    }

    pub fn is_intact(&self) -> bool {
        self.damaged().is_empty() && self.strangers().is_empty()
    }

    /// Undoes what a test or a mutant has done to the copy.
    pub fn repair(&mut self) -> io::Result<()> {
        fs::create_dir_all(&self.root)?;
        for path in self.damaged() {
            let real = self.source.root.as_std_path().join(&path);
            if self.ledger[&path].source.is_some() {
                let real = if self.source.must_be_real(&path) { real.canonicalize()? } else { real };
                self.copy(&real, &path)?;
                let text = Utf8Path::from_path(&path)
                    .and_then(|path| self.overlay.get(path))
                    .filter(|_| self.is_overlay_shown);
                text.map_or(Ok(()), |text| fs::write(self.path(&path), text))?;
                self.keep_time(&path)?;
            }
            if let (Ok(copy), Some(entry)) = (Stamp::of(&self.path(&path)), self.ledger.remove(&path)) {
                self.ledger.insert(path, Entry { copy, ..entry });
            }
        }
        self.strangers().iter().try_for_each(|path| scratch::remove(&self.path(path)))
    }

    /// Shows these texts, and the original of every other file.
    pub fn show(&mut self, overlay: Overlay) -> io::Result<()> {
        let seen_changed = self.ledger.iter().filter(|(_, entry)| entry.view.is_some());
        let seen_changed: Vec<_> =
            seen_changed.filter_map(|(path, _)| Utf8Path::from_path(path).map(Utf8Path::to_owned)).collect();
        for path in seen_changed.iter().filter(|path| !overlay.contains_key(*path)) {
            self.write(path, &fs::read(self.source.root.join(path))?, None)?;
        }
        for (path, text) in &overlay {
            self.write(path, text.as_bytes(), Some(blake3::hash(text.as_bytes()).to_string()))?;
        }
        (self.overlay, self.is_overlay_shown) = (overlay, true);
        Ok(())
    }

    pub fn show_again(&mut self) -> io::Result<()> {
        let overlay = std::mem::take(&mut self.overlay);
        self.show(overlay)
    }

    /// Puts the originals back without Cargo noticing.
    pub fn hide(&mut self) -> io::Result<()> {
        for path in self.overlay.keys().cloned().collect::<Vec<_>>() {
            let view = self.ledger.get(path.as_std_path()).and_then(|entry| entry.view.clone());
            self.write(&path, &fs::read(self.source.root.join(&path))?, view)?;
        }
        self.is_overlay_shown = false;
        Ok(())
    }

    pub fn folders(&self) -> impl Iterator<Item = PathBuf> {
        let inner =
            self.ledger.iter().filter(|(_, entry)| entry.copy.content.is_none()).map(|(path, _)| self.path(path));
        inner.chain([self.root.clone().into()])
    }

    fn write(&mut self, path: &Utf8Path, bytes: &[u8], view: Option<String>) -> io::Result<()> {
        let (path, copy) = (path.as_std_path(), self.path(path.as_std_path()));
        let unknown = || io::Error::other(format!("{} is not among the files that are copied", path.display()));
        let is_seen_already = self.ledger.get(path).ok_or_else(unknown)?.view == view;
        fs::write(&copy, bytes)?;
        if is_seen_already { self.keep_time(path) } else { File::open(&copy)?.set_modified(SystemTime::now()) }?;
        let entry = self.ledger.get_mut(path).ok_or_else(unknown)?;
        (entry.copy, entry.view) = (Stamp::of(&copy)?, view);
        Ok(())
    }

    fn keep_time(&self, path: &Path) -> io::Result<()> {
        match self.ledger[path].copy.content {
            Some((_, time)) if !self.path(path).is_symlink() => File::open(self.path(path))?.set_modified(time),
            _ => Ok(()),
        }
    }

    fn copy(&self, real: &Path, path: &Path) -> io::Result<()> {
        let (found, copy) = (fs::symlink_metadata(real)?, self.path(path));
        if !(found.is_dir() && fs::symlink_metadata(&copy).is_ok_and(|copy| copy.is_dir())) {
            scratch::remove(&copy)?;
        }
        if found.is_symlink() {
            let target = fs::read_link(real)?;
            return symlink(
                target.strip_prefix(&self.source.root).map_or(target.clone(), |inside| self.path(inside)),
                copy,
            );
        }
        if found.is_dir() {
            fs::create_dir_all(&copy)?;
        } else if let Err(cause) = fs::copy(real, &copy) {
            // What the user cannot read, their tests cannot either.
            return if cause.kind() == io::ErrorKind::PermissionDenied { fs::write(&copy, "") } else { Err(cause) };
        }
        let must_be_writable =
            found.is_dir() || path.extension().is_some_and(|ending| ending == "lock") || self.source.must_be_real(path);
        fs::set_permissions(&copy, fs::Permissions::from_mode(found.mode() | if must_be_writable { 0o200 } else { 0 }))
    }

    fn damaged(&self) -> Vec<PathBuf> {
        let is_damaged = |(path, entry): &(&PathBuf, &Entry)| Stamp::of(&self.path(path)).ok() != Some(entry.copy);
        self.ledger.iter().filter(is_damaged).map(|(path, _)| path.clone()).collect()
    }

    fn strangers(&self) -> Vec<PathBuf> {
        self.contents().into_iter().filter(|path| !self.ledger.contains_key(path)).collect()
    }

    fn contents(&self) -> Vec<PathBuf> {
        WalkDir::new(&self.root)
            .min_depth(1)
            .into_iter()
            .flatten()
            .map(|entry| entry.relative_path().to_owned())
            .collect()
    }

    fn path(&self, relative: &Path) -> PathBuf {
        self.root.as_std_path().join(relative)
    }
}

impl Drop for Tree {
    fn drop(&mut self) {
        // Left in place, these links would lead any tool that walks the target folder around the whole disk.
        for folder in self.root.ancestors().skip(1).take_while(|folder| folder.starts_with(&self.mirror)) {
            let links = fs::read_dir(folder).into_iter().flatten().flatten().filter(|entry| entry.path().is_symlink());
            links.for_each(|link| drop(fs::remove_file(link.path())));
        }
        if self.hide().is_ok() {
            let ledger: Vec<_> = self.ledger.iter().map(|(path, entry)| (path.as_os_str(), entry)).collect();
            // Without it the next run merely copies everything again.
            let _ = fs::write(&self.ledger_file, serde_json::to_vec(&ledger).unwrap_or_default());
        }
    }
}

impl Source {
    /// Each relative path with where to copy it from, parents first.
    fn entries(&self) -> io::Result<Vec<(PathBuf, PathBuf)>> {
        let mut entries = Vec::new();
        let mut folders = vec![PathBuf::new()];
        while let Some(folder) = folders.pop() {
            for entry in fs::read_dir(self.root.as_std_path().join(&folder)).into_iter().flatten() {
                let (entry, name) = entry.map(|entry| (entry.path(), entry.file_name()))?;
                let path = folder.join(&name);
                let real = if entry.is_symlink() && self.must_be_real(&path) { entry.canonicalize()? } else { entry };
                let Ok(kind) = fs::symlink_metadata(&real).map(|found| found.file_type()) else { continue };
                let is_scratch = name.to_string_lossy().starts_with(scratch::PREFIX);
                let is_cache =
                    kind.is_dir() && real.join("CACHEDIR.TAG").exists() && real.join(".rustc_info.json").exists();
                if is_scratch || is_cache || self.left_out.iter().any(|left_out| *left_out == real) {
                    continue;
                }
                if kind.is_dir() {
                    folders.push(path.clone());
                }
                if kind.is_dir() || kind.is_file() || kind.is_symlink() {
                    entries.push((path, real));
                }
            }
        }
        Ok(entries)
    }

    fn must_be_real(&self, path: &Path) -> bool {
        let at = self.writable.partition_point(|file| file.as_std_path() < path);
        self.writable.get(at).is_some_and(|file| file.starts_with(path))
    }
}
