//! Whether a file was written during the run. The clock is never consulted: it may differ from the file system's.

use std::collections::HashMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use blake3::{Hash, Hasher};

/// The watched files as they were before the run, by real path, so that a new link to an old file is not new.
pub struct Snapshot(HashMap<PathBuf, Stamp>);

struct Stamp {
    modified: SystemTime,
    content: Option<Hash>,
}

impl Snapshot {
    pub fn take(paths: Vec<PathBuf>) -> Self {
        let stamp = |path: PathBuf| {
            Some((path.canonicalize().ok()?, Stamp { modified: modified(&path)?, content: content(&path) }))
        };
        Self(paths.into_iter().filter_map(stamp).collect())
    }

    /// Fresh means created, modified later, or holding other bytes.
    pub fn is_fresh(&self, path: &Path) -> bool {
        let Ok(path) = path.canonicalize() else { return false };
        self.0.get(&path).is_none_or(|old| modified(&path) > Some(old.modified) || content(&path) != old.content)
    }
}

fn modified(path: &Path) -> Option<SystemTime> {
    fs::metadata(path).ok()?.modified().ok()
}

fn content(path: &Path) -> Option<Hash> {
    // Opening a named pipe would block.
    let file = File::open(path.is_file().then_some(path)?).ok()?;
    Some(Hasher::new().update_reader(file).ok()?.finalize())
}
