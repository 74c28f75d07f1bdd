//! Asks git about the user's repository, and never writes to it.

use std::process::{Command, Stdio};

use camino::{Utf8Path, Utf8PathBuf};

/// What git prints, or what it complains of.
pub fn ask(folder: &Utf8Path, args: &[&str]) -> Result<String, String> {
    let mut git = Command::new("git");
    git.args(args).current_dir(folder).env("GIT_OPTIONAL_LOCKS", "0").stdin(Stdio::null());
    let output = git.output().map_err(|cause| format!("cannot start git: {cause}"))?;
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr).trim_end().to_owned()) }
}

/// For an answer of one line.
pub fn line(folder: &Utf8Path, args: &[&str]) -> Result<String, String> {
    ask(folder, args).map(|line| line.trim_end_matches('\n').to_owned())
}

/// Relative to `folder`.
pub fn files(folder: &Utf8Path, which: &[&str]) -> Result<Vec<Utf8PathBuf>, String> {
    Ok(ask(folder, &[&["ls-files", "-z"], which].concat())?.split_terminator('\0').map(Utf8PathBuf::from).collect())
}

pub fn untracked_files(folder: &Utf8Path) -> Result<Vec<Utf8PathBuf>, String> {
    files(folder, &["--others", "--exclude-standard"])
}

/// False outside a repository, and in a folder that the repository around it ignores.
pub fn covers(workspace_root: &Utf8Path) -> bool {
    files(workspace_root, &["--cached", "--others", "--exclude-standard", "Cargo.toml"])
        .is_ok_and(|found| !found.is_empty())
}

/// What git ignores below `workspace_root`, with a folder in place of all that is in it. Empty outside a repository.
pub fn ignored_paths(workspace_root: &Utf8Path) -> Vec<Utf8PathBuf> {
    let found = files(workspace_root, &["--others", "--ignored", "--exclude-standard", "--directory"]);
    let paths = found.into_iter().flatten().map(|path| Utf8PathBuf::from_iter(path.components()));
    let mut paths: Vec<_> = paths.collect();
    // In a folder that the repository around it ignores, git names the folder itself.
    paths.retain(|path| path.file_name().is_some());
    paths.sort();
    paths.dedup_by(|inner, outer| inner.starts_with(outer));
    paths
}
