//! Links, permissions and the signs that a file has changed.

use std::fs::{self, Metadata, Permissions};
use std::io::{self, Write};
pub use std::os::unix::fs::symlink;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

/// A file's permissions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mode(u32);

impl Mode {
    pub const PLAIN_FILE: Self = Self(0o644);
    pub const PRIVATE: Self = Self(0o700);

    pub fn of(metadata: &Metadata) -> Self {
        Self(metadata.mode())
    }

    pub fn writable(self) -> Self {
        Self(self.0 | 0o200)
    }

    /// A folder with this mode lets its owner list, add and remove entries.
    pub fn open_to_its_owner(self) -> Self {
        Self(self.0 | 0o700)
    }

    pub fn unreadable(self) -> Self {
        Self(self.0 & !0o444)
    }

    pub fn is_executable(self) -> bool {
        self.0 & 0o100 != 0
    }

    pub fn apply_to(self, path: &Path) -> io::Result<()> {
        fs::set_permissions(path, Permissions::from_mode(self.0))
    }
}

/// File metadata that differs after any write. It is used only to check that nothing has touched the mutator's own
/// copies of files.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    mode: Mode,
    /// The file's size and `changed_at` time. This is `None` for a folder, where both change with its entries.
    file: Option<(u64, SystemTime)>,
    /// The modification time, from which Cargo decides what to rebuild.
    pub modified: Option<SystemTime>,
}

impl Stamp {
    pub fn of(path: &Path) -> io::Result<Self> {
        let found = fs::symlink_metadata(path)?;
        let is_file = !found.is_dir();
        let file = is_file.then(|| (found.len(), changed_at(&found)));
        Ok(Self { mode: Mode::of(&found), file, modified: is_file.then(|| found.modified()).transpose()? })
    }

    pub fn is_of_a_folder(&self) -> bool {
        self.file.is_none()
    }
}

/// Returns the file's ctime, which every write or rename updates. Unlike the modification time, no program can set it
/// back.
fn changed_at(metadata: &Metadata) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::new(metadata.ctime().max(0) as u64, metadata.ctime_nsec() as u32)
}

/// Removes whatever is at `path`, even if a job took away the permissions that are needed for that.
pub fn remove(path: impl AsRef<Path>) -> io::Result<()> {
    let path = path.as_ref();
    match fs::symlink_metadata(path) {
        Err(cause) if matches!(cause.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => Ok(()),
        Err(cause) => Err(cause),
        Ok(found) if !found.is_dir() => fs::remove_file(path),
        Ok(_) => fs::remove_dir_all(path).or_else(|_| {
            Mode::PRIVATE.apply_to(path)?;
            fs::read_dir(path)?.try_for_each(|entry| remove(entry?.path()))?;
            fs::remove_dir(path)
        }),
    }
}

/// Replaces a file atomically. If the process is killed meanwhile, the file is either complete or unchanged.
pub fn write_whole(path: &Path, content: &[u8]) -> io::Result<()> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let permissions = fs::metadata(path).map_or(Permissions::from_mode(0o666), |old| old.permissions());
    let mut file = tempfile::Builder::new().permissions(permissions).tempfile_in(folder)?;
    file.write_all(content)?;
    file.persist(path).map(drop).map_err(|failure| failure.error)
}

#[test]
fn removing_succeeds_where_nothing_is_and_fails_where_that_cannot_be_told() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name| folder.path().join(name);
    fs::write(path("file"), "").and_then(|()| symlink("loop", path("loop"))).unwrap();
    assert_eq!(["none", "file/below", "loop/below"].map(|name| remove(path(name)).is_ok()), [true, true, false]);
}
