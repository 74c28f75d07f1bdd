//! Every file of the workspace as it was when the run began. All builds are made from here, so that a later edit
//! changes no verdict.
//!
//! Each file is kept under the SHA-256 of its content. Its size and times are never taken as a sign of that content.

use std::collections::{BTreeMap, HashSet};
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};

use camino::{Utf8Path, Utf8PathBuf};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::modules::Texts;
use crate::os::SCRATCH_PREFIX;
use crate::os::fs::{Mode, remove};

pub struct Snapshot {
    /// The user's own workspace root.
    pub root: Utf8PathBuf,
    /// By relative path, so that a folder comes before what is in it.
    pub entries: BTreeMap<PathBuf, Entry>,
    store: Utf8PathBuf,
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    pub mode: Mode,
    pub content: Content,
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Content {
    Folder,
    Link(std::ffi::OsString),
    File {
        sha256: String,
    },
    /// What the user cannot read, their tests cannot either.
    Unreadable,
}

impl Snapshot {
    /// Keeps the files in `store`. `texts` were read before, and count as they were then. `left_out` are files and
    /// folders inside the root that are no part of the project, such as the target folder.
    pub fn take(root: &Utf8Path, texts: &Texts, left_out: &[Utf8PathBuf], store: &Utf8Path) -> io::Result<Self> {
        fs::create_dir_all(store)?;
        let mut snapshot = Self { root: root.to_owned(), entries: BTreeMap::new(), store: store.to_owned() };
        let entry = |(path, real): (PathBuf, PathBuf)| {
            let text = Utf8Path::from_path(&path).and_then(|path| texts.get(path));
            match snapshot.entry(&real, text, leads_to_a_module(&path, texts)) {
                // An editor's temporary file may be gone by now.
                Err(cause) if cause.kind() == io::ErrorKind::NotFound && !real.exists() => None,
                entry => Some(entry.map(|entry| (path, entry))),
            }
        };
        snapshot.entries = list(root, texts, left_out)?.into_par_iter().filter_map(entry).collect::<io::Result<_>>()?;
        snapshot.remove_unused()?;
        Ok(snapshot)
    }

    /// `None` for what is no file of the snapshot.
    pub fn sha256_of(&self, path: &Path) -> Option<&str> {
        match &self.entries.get(path)?.content {
            Content::File { sha256 } => Some(sha256),
            _ => None,
        }
    }

    /// Where the content of a file is kept.
    pub fn stored(&self, path: &Path) -> io::Result<Utf8PathBuf> {
        let unknown = || io::Error::other(format!("{} is not among the files that are copied", path.display()));
        Ok(self.store.join(self.sha256_of(path).ok_or_else(unknown)?))
    }

    fn entry(&self, real: &Path, text: Option<&String>, may_be_mutated: bool) -> io::Result<Entry> {
        let found = fs::symlink_metadata(real)?;
        let content = if found.is_dir() {
            Content::Folder
        } else if found.is_symlink() {
            Content::Link(fs::read_link(real)?.into())
        } else if let Some(text) = text {
            self.keep(|| Ok(text.as_bytes()))?
        } else if File::open(real).is_err_and(|cause| cause.kind() == io::ErrorKind::PermissionDenied) {
            Content::Unreadable
        } else {
            self.keep(|| File::open(real))?
        };
        let is_lock_file = real.extension().is_some_and(|ending| ending == "lock");
        let mode = Mode::of(&found);
        Ok(Entry {
            mode: if found.is_dir() || is_lock_file || may_be_mutated { mode.writable() } else { mode },
            content,
        })
    }

    fn keep<R: Read>(&self, open: impl Fn() -> io::Result<R>) -> io::Result<Content> {
        let sha256 = hash_while_copying(open()?, &mut io::sink())?;
        if self.store.join(&sha256).exists() {
            return Ok(Content::File { sha256 });
        }
        // The file may have changed since it was hashed, so the name comes from what is really copied.
        let mut copy = tempfile::NamedTempFile::new_in(&self.store)?;
        let sha256 = hash_while_copying(open()?, &mut copy)?;
        copy.persist(self.store.join(&sha256))?;
        Ok(Content::File { sha256 })
    }

    fn remove_unused(&self) -> io::Result<()> {
        let used: HashSet<_> = self.entries.keys().filter_map(|path| self.sha256_of(path)).collect();
        let mut unused = self.store.read_dir_utf8()?.flatten().filter(|file| !used.contains(file.file_name()));
        unused.try_for_each(|file| remove(file.path()))
    }
}

/// Each relative path, with where to read it.
fn list(root: &Utf8Path, texts: &Texts, left_out: &[Utf8PathBuf]) -> io::Result<Vec<(PathBuf, PathBuf)>> {
    let mut found = Vec::new();
    let mut folders = vec![PathBuf::new()];
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(root.as_std_path().join(&folder)).into_iter().flatten() {
            let (entry, name) = entry.map(|entry| (entry.path(), entry.file_name()))?;
            let path = folder.join(&name);
            // Through a link, a mutant would be written into the user's own file.
            let real =
                if entry.is_symlink() && leads_to_a_module(&path, texts) { entry.canonicalize()? } else { entry };
            let Ok(kind) = fs::symlink_metadata(&real).map(|found| found.file_type()) else { continue };
            let is_scratch = name.to_string_lossy().starts_with(SCRATCH_PREFIX);
            let is_cache =
                kind.is_dir() && real.join("CACHEDIR.TAG").exists() && real.join(".rustc_info.json").exists();
            if is_scratch || is_cache || left_out.iter().any(|left_out| *left_out == real) {
                continue;
            }
            if kind.is_dir() {
                folders.push(path.clone());
            }
            if kind.is_dir() || kind.is_file() || kind.is_symlink() {
                found.push((path, real));
            }
        }
    }
    Ok(found)
}

/// It is one of `texts`, or a folder around one.
fn leads_to_a_module(path: &Path, texts: &Texts) -> bool {
    let Some(path) = Utf8Path::from_path(path) else { return false };
    texts.range(path.to_owned()..).next().is_some_and(|(module, _)| module.starts_with(path))
}

pub fn sha256(bytes: &[u8]) -> String {
    hex(&Sha256::digest(bytes))
}

/// `None` for what is no readable file.
pub fn sha256_of_file(path: &Utf8Path) -> Option<String> {
    let file = path.is_file().then(|| File::open(path).ok())??;
    hash_while_copying(file, &mut io::sink()).ok()
}

fn hash_while_copying(from: impl Read, to: &mut impl Write) -> io::Result<String> {
    let (mut reader, mut hasher) = (BufReader::with_capacity(1 << 16, from), Sha256::new());
    while let chunk @ [_, ..] = reader.fill_buf()? {
        hasher.update(chunk);
        to.write_all(chunk)?;
        let length = chunk.len();
        reader.consume(length);
    }
    Ok(hex(&hasher.finalize()))
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_counts_as_it_was_first_read_and_only_current_files_are_kept() {
        let folder = tempfile::tempdir().unwrap();
        let root = Utf8Path::from_path(folder.path()).unwrap();
        let store = root.join("store");
        let take = |texts: &Texts| Snapshot::take(root, texts, std::slice::from_ref(&store), &store).unwrap();
        let text =
            |snapshot: &Snapshot, name: &str| fs::read_to_string(snapshot.stored(name.as_ref()).unwrap()).unwrap();
        fs::write(root.join("a.rs"), "edited").unwrap();
        fs::write(root.join("data"), "one").unwrap();

        let first = take(&Texts::from([("a.rs".into(), "parsed".to_owned())]));
        fs::write(root.join("data"), "two").unwrap();
        assert_eq!([text(&first, "a.rs"), text(&first, "data")], ["parsed", "one"]);
        assert_eq!(first.sha256_of("data".as_ref()), Some(&*sha256(b"one")));

        let second = take(&Texts::new());
        assert_eq!([text(&second, "a.rs"), text(&second, "data")], ["edited", "two"]);
        assert_eq!((second.entries.len(), store.read_dir().unwrap().count()), (2, 2));
    }
}
