//! The folder that a run writes to. One command at a time has it, and nothing in it outlives its run unmarked.

use std::fs::{self, File};
use std::io::ErrorKind;

use camino::{Utf8Path, Utf8PathBuf};

use super::{REPORT_FILE, Report, views};
use crate::error::{Error, Result};
use crate::os::wait_for_lock;

/// The last finished report, once another run has begun.
pub const OLD_FILE: &str = "mutants.old.json";
pub const AUDIT_FILE: &str = "audit.json";
pub const PATCH_FILE: &str = "suggested.patch";
pub const JOURNAL_FILE: &str = "mutants.journal";

/// The name of each file that the mutator may write there.
pub fn own_files() -> impl Iterator<Item = &'static str> {
    [REPORT_FILE, OLD_FILE, JOURNAL_FILE, AUDIT_FILE, PATCH_FILE].into_iter().chain(views::FILES)
}

pub struct OutputFolder {
    pub path: Utf8PathBuf,
    _lock: File,
}

impl OutputFolder {
    pub fn lock(path: &Utf8Path, on_wait: &dyn Fn(&Utf8Path)) -> Result<Self> {
        let lock = fs::create_dir_all(path).and_then(|()| tempfile::tempfile_in(path)).and_then(|_| File::open(path));
        let lock = lock.map_err(|cause| Error::bad_input(format!("cannot write in {path}: {cause}")))?;
        if let Some(folder) = own_files().map(|name| path.join(name)).find(|file| file.is_dir()) {
            return Err(Error::bad_input(format!(
                "{folder} is a folder, where a report goes; move it, or use --output"
            )));
        }
        wait_for_lock(&lock, path, on_wait)?;
        Ok(Self { path: path.to_owned(), _lock: lock })
    }

    /// After this, a run that is killed leaves `unfinished`, and no earlier report that could pass for its own.
    pub fn begin(&self, unfinished: &Report) -> Result<()> {
        let report = self.path.join(REPORT_FILE);
        views::FILES.iter().try_for_each(|name| self.remove(name))?;
        let old = self.path.join(OLD_FILE);
        // What cannot be read may be cut off, or of a newer format, so it is kept but replaces nothing.
        if Report::read(&report).map_or(report.exists() && !old.exists(), |last| last.stopped.is_none()) {
            fs::rename(&report, old)
                .map_err(|cause| Error::bad_input(format!("cannot set {report} aside: {cause}")))?;
        }
        unfinished.write(&report)
    }

    pub fn publish(&self, report: &Report) -> Result<()> {
        report.write(&self.path.join(REPORT_FILE))?;
        views::write_all(report, &self.path)?;
        // Last, so that a run which is killed before this can be resumed.
        if report.stopped.is_none() { self.remove(JOURNAL_FILE) } else { Ok(()) }
    }

    pub fn remove(&self, name: &str) -> Result<()> {
        let path = self.path.join(name);
        match fs::remove_file(&path) {
            Err(cause) if cause.kind() != ErrorKind::NotFound => {
                Err(Error::bad_input(format!("cannot remove {path}: {cause}")))
            }
            _ => Ok(()),
        }
    }
}
