//! Finds what a test has left in the target directory, where the next job would see it.
//!
//! Cargo itself may write there while a test runs, so a leftover is known by being nothing that Cargo makes.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use crate::os::Watcher;
use crate::os::fs::{Mode, remove};

const AT_THE_TOP: [&str; 7] = [
    ".future-incompat-report.json",
    ".rustc_info.json",
    ".rustdoc_fingerprint.json",
    "CACHEDIR.TAG",
    "doc",
    "nextest",
    "tmp",
];
const IN_A_PROFILE: [&str; 5] = [".fingerprint", "build", "deps", "examples", "incremental"];
const OUTPUT_ENDINGS: [&str; 11] = ["a", "d", "dSYM", "dwo", "dwp", "dylib", "o", "rlib", "rmeta", "so", "wasm"];

pub struct Leftovers {
    target: PathBuf,
    watcher: Option<Watcher>,
    has_found_some: bool,
    /// What a setup script has made.
    kept: Vec<PathBuf>,
}

impl Leftovers {
    pub fn new(target: PathBuf) -> Self {
        Self { target, watcher: Watcher::new().ok(), has_found_some: false, kept: Vec::new() }
    }

    pub fn keep(&mut self, keeps: bool) {
        self.kept.clear();
        self.kept = if keeps { self.list() } else { Vec::new() };
    }

    pub fn exist(&mut self) -> bool {
        if !self.has_found_some && self.watcher.as_ref().is_none_or(Watcher::has_seen_a_change) {
            self.watcher.iter().for_each(Watcher::reset);
            self.has_found_some = !self.list().is_empty();
        }
        self.has_found_some
    }

    /// Also starts to watch for the next.
    pub fn remove(&mut self) -> io::Result<()> {
        self.list().iter().try_for_each(remove)?;
        let folders = || self.output_folders().into_iter().chain([self.target.clone()]);
        let is_watching =
            self.watcher.as_ref().is_some_and(|watcher| folders().all(|folder| watcher.watch(&folder).is_ok()));
        self.watcher.take_if(|_| !is_watching);
        self.watcher.iter().for_each(Watcher::reset);
        self.has_found_some = false;
        Ok(())
    }

    fn list(&self) -> Vec<PathBuf> {
        let is_named = |path: &Path, names: &[&str]| names.iter().any(|name| path.ends_with(name));
        let at_the_top =
            entries(&self.target).filter(|path| !is_named(path, &AT_THE_TOP) && profiles_in(path).is_empty());
        let is_cargos = |path: &PathBuf| {
            is_named(path, &IN_A_PROFILE)
                || path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(".cargo-"))
                || path.extension().is_some_and(|ending| OUTPUT_ENDINGS.iter().any(|known| ending == *known))
                || fs::metadata(path).is_ok_and(|found| found.is_file() && Mode::of(&found).is_executable())
        };
        let beside_outputs = self.output_folders().into_iter().flat_map(|folder| entries(&folder));
        at_the_top
            .chain(beside_outputs.filter(|path| !is_cargos(path)))
            .filter(|path| !self.kept.contains(path))
            .collect()
    }

    /// Those that a test can find from the path of its own executable or of a program.
    fn output_folders(&self) -> Vec<PathBuf> {
        let profiles = entries(&self.target).flat_map(|folder| profiles_in(&folder));
        profiles.flat_map(|profile| [profile.join("deps"), profile]).collect()
    }
}

/// The folder itself if it is that of a profile, or those inside the folder of a target triple.
fn profiles_in(folder: &Path) -> Vec<PathBuf> {
    let is_profile = |folder: &Path| folder.join(".fingerprint").is_dir();
    if is_profile(folder) {
        vec![folder.to_owned()]
    } else {
        entries(folder).filter(|inner| is_profile(inner)).collect()
    }
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_cargo_makes_stays_and_all_else_goes() {
        let target = tempfile::tempdir().unwrap();
        let write = |path: &str| {
            let path = target.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, "")).unwrap();
        };
        let cargos = [
            "CACHEDIR.TAG",
            "debug/.fingerprint/a",
            "debug/deps/liba.rlib",
            "arm/debug/.fingerprint/a",
            "arm/debug/deps/a.d",
        ];
        cargos.into_iter().for_each(write);
        let mut leftovers = Leftovers::new(target.path().to_owned());
        leftovers.remove().unwrap();
        write("debug/deps/libb.rmeta");
        assert!(!leftovers.exist());
        for left in ["memo", "cache/memo", "debug/memo", "debug/deps/memo.json", "arm/debug/memo"] {
            write(left);
            assert!(leftovers.exist() && leftovers.exist(), "{left}");
            leftovers.remove().unwrap();
            assert!(!leftovers.exist() && !target.path().join(left).exists(), "{left}");
        }
        assert!(cargos.iter().all(|path| target.path().join(path).exists()));
    }
}
