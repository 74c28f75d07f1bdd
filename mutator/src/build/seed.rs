//! Starts a target directory from another, so that dependencies are built once for all build directories.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use walkdir::WalkDir;

use crate::os::fs::symlink;

/// Adds what `target` lacks. The workspace's own crates come along unused: each builds them under other hashes.
pub fn seed(built: &Path, target: &Path) -> io::Result<()> {
    for entry in WalkDir::new(built).min_depth(1) {
        let entry = entry?;
        let (source, copy) = (entry.path(), target.join(entry.relative_path()));
        let is_in = |name: &str| entry.relative_path().iter().any(|part| part == name);
        let is_wanted = is_in("deps") || is_in("build") || is_in(".fingerprint");
        if !is_wanted || fs::symlink_metadata(&copy).is_ok() {
            continue;
        }
        if entry.file_type().is_dir() {
            fs::create_dir_all(&copy)?;
        } else if entry.path_is_symlink() {
            symlink(fs::read_link(source)?, &copy)?;
        // The compiler replaces its outputs and never writes into them, so only those can be shared.
        } else if !is_in("deps")
            || source.extension().is_some_and(|ending| ending == "d")
            || fs::hard_link(source, &copy).is_err()
        {
            fs::copy(source, &copy)?;
            File::open(&copy)?.set_modified(fs::metadata(source)?.modified()?)?;
        }
    }
    Ok(())
}
