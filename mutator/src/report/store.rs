//! Reads and writes `mutants.json`.

use std::io::{BufWriter, Write};
use std::os::unix::fs::PermissionsExt;

use camino::{Utf8Path, Utf8PathBuf};

use super::{FORMAT, Report};
use crate::error::{Doing, Error, Result};

impl Report {
    pub fn path(folder: &Utf8Path) -> Utf8PathBuf {
        folder.join("mutants.json")
    }

    /// The file is whole or as it was, whenever this is cut off.
    pub fn write(&self, folder: &Utf8Path) -> Result<()> {
        let write = || {
            let mut file =
                tempfile::Builder::new().permissions(PermissionsExt::from_mode(0o666)).tempfile_in(folder)?;
            let mut writer = BufWriter::new(&mut file);
            serde_json::to_writer_pretty(&mut writer, self)?;
            writer.write_all(b"\n")?;
            writer.flush()?;
            drop(writer);
            file.persist(Self::path(folder)).map(drop).map_err(|failure| failure.error)
        };
        write().doing(format!("write {}", Self::path(folder)))
    }

    pub fn read(folder: &Utf8Path) -> Result<Self> {
        let path = Self::path(folder);
        let unreadable = |cause: &dyn std::fmt::Display| {
            Error::bad_input(format!("cannot read {path}: {cause}. Run the mutator to write it"))
        };
        let bytes = std::fs::read(&path).map_err(|cause| unreadable(&cause))?;
        let report: Self =
            serde_json::from_str(&encoding_rs::UTF_8.decode(&bytes).0).map_err(|cause| unreadable(&cause))?;
        if report.format == FORMAT { Ok(report) } else { Err(unreadable(&format!("it is not of format {FORMAT}"))) }
    }
}
