//! The mutator's folder under the target directory, and the lanes in it. A lane is one copy of the workspace with a
//! target directory of its own.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::symlink;

use camino::{Utf8Path, Utf8PathBuf};

use super::tree::{Overlay, Source, Tree};
use super::{seed, stand_ins};
use crate::discover::Workspace;
use crate::error::{Doing, Result};
use crate::report::own_files;
use crate::sandbox::{Alarm, scratch, wait_for_lock};

const SWITCHED: &str = "switched";
const LOCK: &str = "lock";

pub struct Workshop {
    pub folder: Utf8PathBuf,
    source: Source,
    _lock: File,
}

impl Workshop {
    /// Waits if another run has the folder.
    pub fn open(workspace: &Workspace, output: &Utf8Path, mut writable: Vec<Utf8PathBuf>) -> Result<Self> {
        let folder = workspace.target_folder.join("mutator/work");
        let lock = fs::create_dir_all(&folder).and_then(|()| File::create(folder.join(LOCK)));
        let lock = lock.doing(format!("write in {folder}"))?;
        wait_for_lock(&lock, &folder)?;
        let folder = folder.canonicalize_utf8().doing("find the work folder")?;
        let mut left_out = vec![workspace.target_folder.clone(), folder.clone()];
        left_out.extend(own_files().map(|name| output.join(name)));
        left_out.extend(workspace.target_folder.canonicalize_utf8());
        writable.sort();
        Ok(Self { folder, source: Source { root: workspace.root.clone(), left_out, writable }, _lock: lock })
    }

    /// Removes all that earlier runs have built or remembered.
    pub fn empty(&self) -> Result<()> {
        let remove_all = || {
            let mut entries = fs::read_dir(&self.folder)?.flatten().filter(|entry| entry.file_name() != LOCK);
            entries.try_for_each(|entry| scratch::remove(&entry.path()))
        };
        remove_all().doing(format!("empty {}", self.folder))
    }

    pub fn slots_folder(&self) -> Utf8PathBuf {
        slots_folder(&self.folder)
    }

    pub fn switched_lane(&self) -> Result<Lane> {
        self.lane(SWITCHED)
    }

    /// For real builds. It starts with the dependencies that the switched lane has built.
    pub fn plain_lane(&self, name: &str) -> Result<Lane> {
        let (built, target) = (self.folder.join(SWITCHED).join("target"), self.folder.join(name).join("target"));
        seed::seed(built.as_std_path(), target.as_std_path()).doing(format!("copy built dependencies to {target}"))?;
        self.lane(name)
    }

    fn lane(&self, name: &str) -> Result<Lane> {
        let folder = self.folder.join(name);
        let open = || {
            fs::create_dir_all(folder.join("target/tmp"))?;
            stand_ins::install(&folder)?;
            let tree = Tree::open(self.source.clone(), &folder)?;
            // Some tests look for their package's programs there.
            if fs::symlink_metadata(tree.root.join("target")).is_err() {
                symlink(folder.join("target"), tree.root.join("target"))?;
            }
            io::Result::Ok(tree)
        };
        let tree = open().doing(format!("copy {} to {folder}", self.source.root))?;
        Ok(Lane { users_root: self.source.root.clone(), folder, tree, alarm: None })
    }
}

pub fn slots_folder(workshop: &Utf8Path) -> Utf8PathBuf {
    workshop.join("slots")
}

pub fn is_switched(lane: &Utf8Path) -> bool {
    lane.file_name() == Some(SWITCHED)
}

pub struct Lane {
    pub folder: Utf8PathBuf,
    pub users_root: Utf8PathBuf,
    tree: Tree,
    alarm: Option<Alarm>,
}

impl Lane {
    /// The copy of the workspace root.
    pub fn root(&self) -> &Utf8Path {
        &self.tree.root
    }

    pub fn show(&mut self, overlay: Overlay) -> Result<()> {
        self.tree.show(overlay).doing("write into the working copy")
    }

    /// Lets tests see the text that was built, or else the original.
    pub fn set_shown(&mut self, is_shown: bool) -> Result<()> {
        if is_shown { self.tree.show_again() } else { self.tree.hide() }.doing("write into the working copy")?;
        self.alarm.iter().for_each(Alarm::reset);
        Ok(())
    }

    /// From now on any change to the copy is damage.
    pub fn start_guarding(&mut self) -> Result<()> {
        self.tree.settle();
        self.alarm = self.alarm.take().or_else(|| Alarm::new().ok());
        self.rearm()
    }

    pub fn is_damaged(&self) -> bool {
        match &self.alarm {
            Some(alarm) => alarm.has_rung(),
            None => {
                !self.tree.is_intact()
                    || fs::read_dir(self.shared_tmp()).is_ok_and(|mut entries| entries.next().is_some())
            }
        }
    }

    pub fn repair(&mut self) -> Result<()> {
        self.tree.repair().doing("repair the working copy")?;
        self.rearm()
    }

    fn rearm(&mut self) -> Result<()> {
        let tmp = self.shared_tmp();
        scratch::remove(tmp.as_std_path()).and_then(|()| fs::create_dir_all(&tmp)).doing(format!("empty {tmp}"))?;
        let mut folders = self.tree.folders().chain([tmp.into()]);
        // The system may limit how many folders can be watched.
        self.alarm = self.alarm.take().filter(|alarm| folders.all(|folder| alarm.cover(&folder).is_ok()));
        self.alarm.iter().for_each(Alarm::reset);
        Ok(())
    }

    /// `CARGO_TARGET_TMPDIR`, which is compiled into tests.
    fn shared_tmp(&self) -> Utf8PathBuf {
        self.folder.join("target/tmp")
    }
}
