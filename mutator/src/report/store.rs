//! Reads and writes `mutants.json`.

use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;

use camino::{Utf8Path, Utf8PathBuf};
use serde::Deserialize;

use super::{FORMAT, Report};
use crate::error::{Doing, Error, Result};

pub const REPORT_FILE: &str = "mutants.json";

impl Report {
    pub fn write(&self, path: &Utf8Path) -> Result<()> {
        write_whole(path, serde_json::to_string_pretty(self).doing("write JSON")? + "\n")
    }

    /// From a file, or from the `mutants.json` of a folder.
    pub fn read(place: &Utf8Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Envelope {
            format: u32,
            #[expect(dead_code, reason = "it only has to be there")]
            mutants: serde::de::IgnoredAny,
        }
        let path = file_at(place);
        let bytes = std::fs::read(&path)
            .map_err(|cause| Error::bad_input(format!("cannot read {path}: {cause}. Run the mutator to write it")))?;
        let text = encoding_rs::UTF_8.decode(&bytes).0;
        let unreadable = |cause| Error::bad_input(format!("{path} is no whole report of the mutator: {cause}"));
        match serde_json::from_str::<Envelope>(&text).map_err(unreadable)?.format {
            FORMAT => serde_json::from_str(&text).map_err(unreadable),
            other => Err(Error::bad_input(format!("{path} has format {other}; install a mutator that reads it"))),
        }
    }
}

fn file_at(place: &Utf8Path) -> Utf8PathBuf {
    if place.is_dir() { place.join(REPORT_FILE) } else { place.to_owned() }
}

/// The file is whole or as it was, whenever this is cut off.
pub fn write_whole(path: &Utf8Path, content: impl AsRef<[u8]>) -> Result<()> {
    let write = || {
        let folder = path.parent().filter(|folder| !folder.as_str().is_empty()).unwrap_or(".".into());
        let permissions = std::fs::metadata(path).map_or(PermissionsExt::from_mode(0o666), |old| old.permissions());
        let mut file = tempfile::Builder::new().permissions(permissions).tempfile_in(folder)?;
        file.write_all(content.as_ref())?;
        file.persist(path).map_err(|failure| failure.error)?;
        io::Result::Ok(())
    };
    write().doing(format!("write {path}"))
}
