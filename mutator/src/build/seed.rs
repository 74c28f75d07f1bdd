//! Seeds a new target directory from an existing one, so that dependencies are built once for all build directories.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use camino::Utf8Path;
use walkdir::WalkDir;

use super::leftovers::leftovers_in;
use super::unit::{Unit, size_and_time};
use crate::os::fs::{Mode, symlink};

/// Copies into the build directory `new` whatever its target directory lacks of the one in `built`. The outputs of the
/// workspace's own crates are left out, since each build directory compiles those itself.
pub fn seed(built: &Utf8Path, new: &Utf8Path) -> io::Result<()> {
    let (units, target) = (Unit::recorded(built), new.join("target").into_std_path_buf());
    let caches = units.iter().flat_map(|unit| unit.values("-C", "incremental=")).map(PathBuf::from);
    let unwanted: HashSet<_> = caches.chain(leftovers_in(built)).collect();
    let own: HashSet<_> = units.iter().flat_map(Unit::outputs).filter_map(size_and_time).collect();
    fs::create_dir_all(&target)?;
    let entries = WalkDir::new(built.join("target")).min_depth(1).into_iter();
    for entry in entries.filter_entry(|entry| !unwanted.contains(entry.path())) {
        let entry = entry?;
        let (source, copy) = (entry.path(), target.join(entry.relative_path()));
        if fs::symlink_metadata(&copy).is_ok() {
            continue;
        }
        if entry.file_type().is_dir() {
            fs::create_dir_all(&copy)?;
        } else if entry.path_is_symlink() {
            symlink(fs::read_link(source)?, &copy)?;
        } else if entry.file_type().is_file() && size_and_time(source).is_none_or(|file| !own.contains(&file)) {
            link_or_copy(source, &copy)?;
        }
    }
    Ok(())
}

/// Hard-links a library or an executable, and copies any other file. The compiler and the linker replace their outputs
/// and never write into them, so only those outputs are safe to share.
fn link_or_copy(source: &Path, copy: &Path) -> io::Result<()> {
    let found = fs::metadata(source)?;
    let is_a_library = source.extension().is_some_and(|ending| ending == "rlib" || ending == "rmeta");
    if (is_a_library || Mode::of(&found).is_executable()) && fs::hard_link(source, copy).is_ok() {
        return Ok(());
    }
    fs::copy(source, copy)?;
    File::open(copy)?.set_modified(found.modified()?)
}

#[test]
fn a_file_may_be_the_first_thing_that_is_copied() {
    let folder = tempfile::tempdir().unwrap();
    let [built, new] = ["built", "new"].map(|name| Utf8Path::from_path(folder.path()).unwrap().join(name));
    fs::create_dir_all(built.join("target")).unwrap();
    fs::write(built.join("target/.future-incompat-report.json"), "{}").unwrap();
    seed(&built, &new).unwrap();
    assert_eq!(fs::read_to_string(new.join("target/.future-incompat-report.json")).unwrap(), "{}");
}
