//! What a run judged: the commit, the toolchain, the settings, and a hash of each file.

use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;

use camino::{Utf8Path, Utf8PathBuf};
use rayon::prelude::*;
use sha2::{Digest, Sha256};
use walkdir::WalkDir;

use crate::discover::relative_to;
use crate::git;
use crate::report::{Provenance, REPORT_FILE, own_files};
use crate::settings::Settings;

/// `sources` count even if git ignores them.
pub fn take(settings: &Settings, sources: impl Iterator<Item = Utf8PathBuf>) -> Provenance {
    let root = &settings.workspace.root;
    let is_in_git = git::covers(root);
    let ask = |args: &[&str]| is_in_git.then(|| git::line(root, args).ok()).flatten();
    let (tracked, untracked) = match is_in_git {
        true => (
            git::files(root, &["--cached", "--recurse-submodules"]).unwrap_or_default(),
            git::untracked_files(root).unwrap_or_default(),
        ),
        false => (Vec::new(), files_below(root, root)),
    };
    let untracked = without_by_products(settings, untracked);
    let dirty = is_in_git
        && (!untracked.is_empty()
            || ask(&["status", "--porcelain", "--untracked-files=no", "."]).as_deref() != Some(""));
    let controls = settings.controls.iter().flat_map(|folder| files_below(root, folder));
    let controls = hashes(root, controls.collect());
    let mut files =
        hashes(root, tracked.into_iter().chain(untracked).chain(sources).chain(["Cargo.lock".into()]).collect());
    files.extend(controls.clone());
    let compiler = compiler(root);
    let host = compiler.lines().find_map(|line| line.strip_prefix("host: "));
    Provenance {
        commit: ask(&["rev-parse", "--verify", "HEAD"]),
        dirty,
        path_in_repository: ask(&["rev-parse", "--show-prefix"]).unwrap_or_default(),
        toolchain: compiler.lines().next().unwrap_or_default().to_owned(),
        target: settings.target.as_deref().or(host).unwrap_or_default().to_owned(),
        settings: settings.described(),
        source_hash: hash_of_all(&files),
        controls_hash: settings.controls.is_some().then(|| hash_of_all(&controls)),
        files,
    }
}

pub fn hash_of_all(files: &BTreeMap<String, String>) -> String {
    sha256(files.iter().map(|(path, hash)| format!("{hash}  {path}\n")).collect::<String>().as_bytes())
}

pub fn sha256(bytes: &[u8]) -> String {
    hex(&Sha256::digest(bytes))
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// What is no readable file is left out.
fn hashes(root: &Utf8Path, paths: BTreeSet<Utf8PathBuf>) -> BTreeMap<String, String> {
    let hash = |path: &Utf8PathBuf| {
        let file = std::fs::File::open(Some(root.join(path)).filter(|path| path.is_file())?).ok()?;
        let (mut reader, mut hasher) = (std::io::BufReader::with_capacity(1 << 16, file), Sha256::new());
        while let chunk @ [_, ..] = std::io::BufRead::fill_buf(&mut reader).ok()? {
            hasher.update(chunk);
            let length = chunk.len();
            std::io::BufRead::consume(&mut reader, length);
        }
        Some((path.to_string(), hex(&hasher.finalize())))
    };
    paths.par_iter().filter_map(hash).collect()
}

fn files_below(root: &Utf8Path, folder: &Utf8Path) -> Vec<Utf8PathBuf> {
    let is_own = |path: &std::path::Path| !path.ends_with(".git") && !path.join("CACHEDIR.TAG").exists();
    let entries = WalkDir::new(folder).into_iter().filter_entry(|entry| entry.path() == folder || is_own(entry.path()));
    entries.flatten().filter_map(|entry| Some(relative_to(root, Utf8Path::from_path(entry.path())?))).collect()
}

/// Reports, and the logs and diffs that a job leaves at the top of the workspace, must not make it another tree.
fn without_by_products(settings: &Settings, mut untracked: Vec<Utf8PathBuf>) -> Vec<Utf8PathBuf> {
    let root = &settings.workspace.root;
    untracked.retain(|path| {
        let whole = root.join(path);
        let folder = whole.parent().unwrap_or(root);
        let is_beside_reports =
            folder == settings.output || folder.join(REPORT_FILE).exists() || folder.join(crate::audit::FILE).exists();
        let is_source = matches!(path.extension(), Some("rs" | "toml" | "lock"));
        let is_document = folder == root && path.extension() == Some("md") && own_files().all(|own| path != own);
        whole.is_file()
            && !whole.starts_with(&settings.workspace.target_folder)
            && (is_source || is_document || folder != root && !is_beside_reports)
    });
    untracked
}

fn compiler(root: &Utf8Path) -> String {
    let configured = cargo_config2::Config::load_with_cwd(root).ok().and_then(|cargo| cargo.build.rustc);
    let output = Command::new(configured.unwrap_or("rustc".into())).arg("-vV").current_dir(root).output();
    output.map(|output| String::from_utf8_lossy(&output.stdout).into_owned()).unwrap_or_default()
}
