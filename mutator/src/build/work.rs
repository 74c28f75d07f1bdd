//! The work directory: the mutator's folder under the target directory, with the snapshot and the build directories.

use std::collections::HashSet;
use std::fs::{self, File};
use std::sync::Arc;

use anyhow::Context;
use camino::{Utf8Path, Utf8PathBuf};

use super::built::Target;
use super::directory::{BuildDir, empty_folder};
use super::layout::{EXACT, OPTIMISED_EXACT, SWITCHED, channels_folder, set_optimised_tests};
use super::leftovers::Leftovers;
use super::runtime;
use super::seed::seed;
use super::unit::Unit;
use crate::error::{Error, Result};
use crate::os::fs::remove;
use crate::os::{Boundary, wait_for_lock};
use crate::source::{Snapshot, Texts};
use crate::workspace::{Workspace, cargo_home, git, relative_to};

const LOCK: &str = "lock";

/// An exclusive lock on the work directory, so that only one command uses it at a time.
pub struct WorkLock {
    folder: Utf8PathBuf,
    _file: File,
}

impl WorkLock {
    pub fn take(workspace: &Workspace, on_wait: &dyn Fn(&Utf8Path)) -> Result<Self> {
        let folder = workspace.target_folder.join("mutator-work");
        // Remove any copies that lie among the reports, where a CI job would upload them with any secret in them.
        let among_the_reports = workspace.target_folder.join("mutator/work");
        if among_the_reports.join("snapshot").is_dir() {
            remove(&among_the_reports).with_context(|| format!("cannot remove {among_the_reports}"))?;
        }
        let file = fs::create_dir_all(&folder).and_then(|()| File::create(folder.join(LOCK)));
        let file = file.map_err(|cause| Error::bad_input(format!("cannot write in {folder}: {cause}")))?;
        wait_for_lock(&file, &folder, on_wait)?;
        Ok(Self { folder: folder.canonicalize_utf8().context("cannot find the work directory")?, _file: file })
    }

    /// Removes everything that earlier runs have built or cached.
    pub fn empty(&self) -> Result<()> {
        let remove_all = || {
            let mut entries = fs::read_dir(&self.folder)?.flatten().filter(|entry| entry.file_name() != LOCK);
            entries.try_for_each(|entry| remove(entry.path()))
        };
        Ok(remove_all().with_context(|| format!("cannot empty {}", self.folder))?)
    }
}

pub struct WorkDir {
    pub snapshot: Arc<Snapshot>,
    lock: WorkLock,
}

impl WorkDir {
    /// Takes the snapshot, without the files in `left_out`. `texts` holds the modules that have already been read.
    pub fn open(lock: WorkLock, workspace: &Workspace, texts: &Texts, mut left_out: Vec<Utf8PathBuf>) -> Result<Self> {
        let Workspace { root, target_folder, .. } = workspace;
        left_out.extend([target_folder.clone(), lock.folder.clone()]);
        left_out.extend(target_folder.canonicalize_utf8());
        let outside = workspace.folders_outside();
        let ignored_in = |folder: &Utf8PathBuf| {
            git::ignored_paths(folder).into_iter().map(|path| relative_to(root, &folder.join(path))).collect::<Vec<_>>()
        };
        let ignored = outside.iter().chain([root]).flat_map(ignored_in).collect();
        let snapshot = Snapshot::take((root, &outside), texts, (&left_out, ignored), &lock.folder.join("snapshot"));
        let snapshot = snapshot.with_context(|| format!("cannot copy {root} to {}", lock.folder))?;
        Ok(Self { snapshot: Arc::new(snapshot), lock })
    }

    pub fn folder(&self) -> &Utf8Path {
        &self.lock.folder
    }

    /// Returns an empty folder of this name in the work directory.
    pub fn new_folder(&self, name: &str) -> Result<Utf8PathBuf> {
        let folder = self.folder().join(name);
        empty_folder(&folder).map(|()| folder)
    }

    /// Removes all channels, since one left by an earlier run may still have a mutant switched on.
    pub fn remove_channels(&self) -> Result<()> {
        empty_folder(&self.channels())
    }

    fn channels(&self) -> Utf8PathBuf {
        channels_folder(self.folder())
    }

    /// Returns the sandbox's boundary. `writable` lists the folders that the user lets tests change, and any that is
    /// missing is created.
    pub fn boundary(&self, writable: &[Utf8PathBuf]) -> Result<Boundary> {
        let existing = |path: &Utf8PathBuf| {
            let made = if path.exists() { Ok(()) } else { fs::create_dir_all(path) };
            let refusal = |cause| Error::bad_input(format!("cannot make {path}, which `writable` names: {cause}"));
            made.and_then(|()| path.canonicalize_utf8()).map_err(refusal)
        };
        // The runtime's folder is shared, because a test that has Cargo build something takes the lock in it.
        let shared = [self.channels(), runtime::folder(self.folder())].to_vec();
        shared.iter().try_for_each(fs::create_dir_all).with_context(|| format!("cannot write in {}", self.folder()))?;
        let (work, workspace) = (self.folder().to_owned(), self.snapshot.root.clone());
        let cargo_home = cargo_home(&workspace).and_then(|home| home.canonicalize_utf8().ok());
        Ok(Boundary {
            work,
            shared,
            cargo_home,
            writable: writable.iter().map(existing).collect::<Result<_>>()?,
            workspace,
        })
    }

    /// Returns the runtime library that this crate of the survey build was linked with.
    pub fn runtime_of(&self, unit: &Unit) -> Option<Utf8PathBuf> {
        runtime::library(self.folder(), unit.compiler.last()?, unit.values("--target", "").next()).ok()
    }

    pub fn switched_dir(&self) -> Result<BuildDir> {
        BuildDir::open(self.folder().join(SWITCHED), self.snapshot.clone())
    }

    /// Opens the directory of the exact build. That build is optimised if `optimised_tests` is given, although of the
    /// test binaries only those are.
    pub fn exact_dir(&self, optimised_tests: Option<&HashSet<&Target>>) -> Result<BuildDir> {
        let Some(tests) = optimised_tests else { return self.plain_dir(EXACT) };
        let (directory, tests) = (self.plain_dir(OPTIMISED_EXACT)?, tests.iter().map(|it| (&*it.package, &*it.name)));
        set_optimised_tests(&directory.folder, tests).with_context(|| format!("cannot write in {}", self.folder()))?;
        Ok(directory)
    }

    /// Opens a build directory for direct calls of rustc, which find their dependencies in the survey build.
    pub fn source_dir(&self, number: usize) -> Result<BuildDir> {
        BuildDir::open(self.folder().join(format!("proofs-{number}")), self.snapshot.clone())
    }

    /// Opens a build directory that is seeded with the dependencies of the survey build.
    pub fn plain_dir(&self, name: &str) -> Result<BuildDir> {
        let (built, new) = (self.folder().join(SWITCHED), self.folder().join(name));
        if built.join("target").exists() {
            // Remove an earlier run's leftovers first, or the seeded files would be mistaken for leftovers.
            let seeded = Leftovers::open(&new).and_then(|_| seed(&built, &new));
            seeded.with_context(|| format!("cannot copy built dependencies to {new}"))?;
        }
        BuildDir::open(new, self.snapshot.clone())
    }
}
