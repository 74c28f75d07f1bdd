//! A copy of the snapshot that is kept between runs.
//!
//! The compiler is shown changed files, and the tests are shown the originals, so that a test that reads the source
//! sees no mutant. Cargo goes by a file's time of modification, so that moves only when the compiler's view does.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use crate::os::fs::{Stamp, remove, symlink};
use crate::source::{Content, Entry, Snapshot};

/// The text that the compiler is to see in place of some files.
pub type Overlay = BTreeMap<Utf8PathBuf, String>;

pub struct WorkCopy {
    /// At the same depth below `mirror` as the user's root is below `/`.
    pub root: Utf8PathBuf,
    pub snapshot: Arc<Snapshot>,
    mirror: Utf8PathBuf,
    index_file: Utf8PathBuf,
    index: BTreeMap<PathBuf, Copied>,
    overlay: Overlay,
    is_overlay_shown: bool,
}

#[derive(Clone, Serialize, Deserialize)]
struct Copied {
    /// What it is a copy of. `None` for what a build or Cargo made.
    source: Option<Entry>,
    /// As the mutator left it.
    stamp: Stamp,
    /// The hash of the text that the compiler last saw here, if that was not the original.
    view: Option<String>,
}

impl WorkCopy {
    pub fn open(snapshot: Arc<Snapshot>, folder: &Utf8Path) -> io::Result<Self> {
        let (mirror, index_file) = (folder.join("tree"), folder.join("tree.json"));
        // It is written again on a clean end. After a crash nothing in the copy is trusted.
        let index: Vec<(OsString, Copied)> =
            fs::read(&index_file).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default();
        remove(&index_file)?;
        let root = mirror.join(snapshot.root.strip_prefix("/").unwrap_or(&snapshot.root));
        fs::create_dir_all(&root)?;
        let index = index.into_iter().map(|(path, copied)| (path.into(), copied)).collect();
        let mut copy =
            Self { root, snapshot, mirror, index_file, index, overlay: Overlay::new(), is_overlay_shown: false };
        copy.link_surroundings()?;
        copy.update()?;
        Ok(copy)
    }

    pub fn counterpart(&self, path: &Utf8Path) -> Option<Utf8PathBuf> {
        let (root, clean) = (self.snapshot.root.as_std_path(), path_clean::clean(path));
        let is_related = |path: &Path| path.starts_with(root) || root.starts_with(path) && path.parent().is_some();
        let related = [Some(clean), path.canonicalize().ok()].into_iter().flatten().find(|it| is_related(it));
        let copy =
            self.mirror.join(Utf8Path::from_path(related.filter(|_| path.is_absolute())?.strip_prefix("/").ok()?)?);
        // Code may append a name to a folder with no slash of its own.
        Some(if path.as_str().ends_with('/') { copy.join("") } else { copy })
    }

    /// Path dependencies and tests may look above the workspace, so all that lies beside the way down to it is linked.
    fn link_surroundings(&self) -> io::Result<()> {
        for (real, mirrored) in self.snapshot.root.ancestors().zip(self.root.ancestors()).skip(1) {
            for entry in fs::read_dir(real).into_iter().flatten().flatten() {
                match symlink(entry.path(), mirrored.as_std_path().join(entry.file_name())) {
                    Err(cause) if cause.kind() != io::ErrorKind::AlreadyExists => return Err(cause),
                    _ => {}
                }
            }
        }
        Ok(())
    }

    /// Brings in each file whose content is not what the last run copied.
    fn update(&mut self) -> io::Result<()> {
        let snapshot = self.snapshot.clone();
        for (path, entry) in &snapshot.entries {
            let is_current = |copied: &Copied| copied.source.as_ref() == Some(entry) && self.is_untouched(path, copied);
            if !self.index.get(path).is_some_and(is_current) {
                self.restore(path, entry, SystemTime::now())?;
                let stamp = Stamp::of(&self.path(path))?;
                self.index.insert(path.clone(), Copied { source: Some(entry.clone()), stamp, view: None });
            }
        }
        self.index.retain(|path, copied| copied.source.is_none() || snapshot.entries.contains_key(path));
        self.remove_unknown()
    }

    /// Takes the copy as it is now, with whatever a build has added to it, to be the state that `repair` returns to.
    pub fn take_as_intact(&mut self) {
        self.index.retain(|path, copied| copied.source.is_some() || self.root.as_std_path().join(path).exists());
        for path in self.contents() {
            if let Ok(stamp) = Stamp::of(&self.path(&path)) {
                self.index.entry(path).or_insert(Copied { source: None, stamp, view: None }).stamp = stamp;
            }
        }
    }

    pub fn is_intact(&self) -> bool {
        self.damaged().is_empty() && self.unknown().is_empty()
    }

    /// Undoes what a test or a mutant has done to the copy.
    pub fn repair(&mut self) -> io::Result<()> {
        fs::create_dir_all(&self.root)?;
        for path in self.damaged() {
            if let Copied { source: Some(entry), stamp, .. } = &self.index[&path] {
                let modified = stamp.modified.unwrap_or_else(SystemTime::now);
                self.restore(&path, entry, modified)?;
                let text = Utf8Path::from_path(&path).and_then(|path| self.overlay.get(path));
                if let Some(text) = text.filter(|_| self.is_overlay_shown) {
                    write_dated(&self.path(&path), text.as_bytes(), modified)?;
                }
            }
            match (Stamp::of(&self.path(&path)), self.index.get_mut(&path)) {
                (Ok(stamp), Some(copied)) => copied.stamp = stamp,
                // What a build made cannot be brought back.
                (Err(_), Some(Copied { source: None, .. })) => drop(self.index.remove(&path)),
                (found, _) => drop(found?),
            }
        }
        self.remove_unknown()
    }

    /// Shows these texts, and the original of every other file.
    pub fn show(&mut self, overlay: Overlay) -> io::Result<()> {
        let seen_changed = self.index.iter().filter(|(_, copied)| copied.view.is_some());
        let seen_changed: Vec<_> =
            seen_changed.filter_map(|(path, _)| Utf8Path::from_path(path).map(Utf8Path::to_owned)).collect();
        for path in seen_changed.iter().filter(|path| !overlay.contains_key(*path)) {
            self.write(path, &self.original(path)?, None)?;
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
            let view = self.index.get(path.as_std_path()).and_then(|copied| copied.view.clone());
            self.write(&path, &self.original(&path)?, view)?;
        }
        self.is_overlay_shown = false;
        Ok(())
    }

    pub fn folders(&self) -> impl Iterator<Item = PathBuf> {
        let inner = self.index.iter().filter(|(_, copied)| copied.stamp.is_of_a_folder());
        inner.map(|(path, _)| self.path(path)).chain([self.root.clone().into()])
    }

    fn original(&self, path: &Utf8Path) -> io::Result<Vec<u8>> {
        fs::read(self.snapshot.stored(path.as_std_path())?)
    }

    fn write(&mut self, path: &Utf8Path, bytes: &[u8], view: Option<String>) -> io::Result<()> {
        let file = self.path(path.as_std_path());
        let unknown = || io::Error::other(format!("{path} is not among the files that are copied"));
        let copied = self.index.get_mut(path.as_std_path()).ok_or_else(unknown)?;
        let modified = copied.stamp.modified.filter(|_| copied.view == view).unwrap_or_else(SystemTime::now);
        write_dated(&file, bytes, modified)?;
        (copied.stamp, copied.view) = (Stamp::of(&file)?, view);
        Ok(())
    }

    /// Makes one path of the copy what it is in the snapshot.
    fn restore(&self, path: &Path, entry: &Entry, modified: SystemTime) -> io::Result<()> {
        let copy = self.path(path);
        if !(entry.content == Content::Folder && fs::symlink_metadata(&copy).is_ok_and(|found| found.is_dir())) {
            remove(&copy)?;
        }
        match &entry.content {
            Content::Link(target) => {
                let inside = Path::new(target).strip_prefix(&self.snapshot.root);
                return symlink(inside.map_or(target.into(), |inside| self.path(inside)), copy);
            }
            Content::Folder => fs::create_dir_all(&copy)?,
            Content::Unreadable => return fs::write(&copy, ""),
            Content::File { .. } => {
                fs::copy(self.snapshot.stored(path)?, &copy)?;
                if path.ends_with("Cargo.toml") {
                    self.redirect_absolute_paths(&copy)?;
                }
                File::open(&copy)?.set_modified(modified)?;
            }
        }
        entry.mode.apply_to(&copy)
    }

    /// A dependency that a manifest names by its absolute path must be the copy too.
    fn redirect_absolute_paths(&self, manifest: &Path) -> io::Result<()> {
        let text = fs::read_to_string(manifest).ok().filter(|text| text.contains(self.snapshot.root.as_str()));
        let Some(text) = text else { return Ok(()) };
        let start = regex::Regex::new(&format!(r#"(["']){}([/"'])"#, regex::escape(self.snapshot.root.as_str())));
        let to_the_copy = |found: &regex::Captures| format!("{}{}{}", &found[1], self.root, &found[2]);
        let redirected = start.map_err(io::Error::other)?.replace_all(&text, to_the_copy);
        if redirected == text { Ok(()) } else { fs::write(manifest, &*redirected) }
    }

    fn is_untouched(&self, path: &Path, copied: &Copied) -> bool {
        Stamp::of(&self.path(path)).ok() == Some(copied.stamp)
    }

    fn damaged(&self) -> Vec<PathBuf> {
        let damaged = self.index.iter().filter(|(path, copied)| !self.is_untouched(path, copied));
        damaged.map(|(path, _)| path.clone()).collect()
    }

    fn unknown(&self) -> Vec<PathBuf> {
        self.contents().into_iter().filter(|path| !self.index.contains_key(path)).collect()
    }

    fn remove_unknown(&self) -> io::Result<()> {
        self.unknown().iter().try_for_each(|path| remove(self.path(path)))
    }

    fn contents(&self) -> Vec<PathBuf> {
        let entries = WalkDir::new(&self.root).min_depth(1).into_iter().flatten();
        entries.map(|entry| entry.relative_path().to_owned()).collect()
    }

    fn path(&self, relative: &Path) -> PathBuf {
        self.root.as_std_path().join(relative)
    }
}

impl Drop for WorkCopy {
    fn drop(&mut self) {
        // Left in place, these links would lead any tool that walks the target folder around the whole disk.
        for folder in self.root.ancestors().skip(1).take_while(|folder| folder.starts_with(&self.mirror)) {
            let links = fs::read_dir(folder).into_iter().flatten().flatten().filter(|entry| entry.path().is_symlink());
            links.for_each(|link| drop(fs::remove_file(link.path())));
        }
        if self.hide().is_ok() {
            let index: Vec<_> = self.index.iter().map(|(path, copied)| (path.as_os_str(), copied)).collect();
            // Without it the next run merely copies everything again.
            let _ = fs::write(&self.index_file, serde_json::to_vec(&index).unwrap_or_default());
        }
    }
}

fn write_dated(file: &Path, bytes: &[u8], modified: SystemTime) -> io::Result<()> {
    fs::write(file, bytes)?;
    File::open(file)?.set_modified(modified)
}
