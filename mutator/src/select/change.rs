//! Reads a diff, or asks git for one, and finds what it touches.

use std::io::Read;

use camino::{Utf8Path, Utf8PathBuf};

use super::diff::{self, Touched};
use crate::config::Change;
use crate::error::{Error, Exit, Result};
use crate::source::Texts;
use crate::workspace::git;

/// The change must fit `texts`, which are the modules as this run has read them.
pub fn touched_by(change: &Change, root: &Utf8Path, texts: &Texts) -> Result<Touched> {
    match change {
        Change::InDiff(file) => in_diff(root, texts, file),
        Change::Since(reference) => since(root, texts, reference),
    }
}

/// `-` is standard input.
fn in_diff(root: &Utf8Path, texts: &Texts, file: &Utf8Path) -> Result<Touched> {
    let mut bytes = Vec::new();
    let read = match file.as_str() {
        "-" => std::io::stdin().read_to_end(&mut bytes),
        _ => std::fs::File::open(file).and_then(|mut file| file.read_to_end(&mut bytes)),
    };
    read.map_err(|cause| Error::bad_input(format!("cannot read the diff {file}: {cause}")))?;
    let text = encoding_rs::UTF_8.decode(&bytes).0;
    if text.trim().is_empty() {
        let advice = "the command that wrote it may have failed. `--since REF` can tell that from no change";
        return Err(Error::new(
            Exit::NothingJudged,
            format!("the diff {file} is empty, which verifies nothing: {advice}"),
        ));
    }
    // Git writes paths from its own root, or with `--relative` from the folder that it ran in.
    let repository = git::line(root, &["rev-parse", "--show-toplevel"]).ok().map(Utf8PathBuf::from);
    let here = Utf8Path::new(".").canonicalize_utf8().ok();
    let folders = repository.into_iter().chain(root.ancestors().map(Utf8Path::to_owned)).chain(here);
    let bases: Vec<_> = folders.collect();
    read_in(root, texts, &text, &bases).map_err(|why| Error::bad_input(format!("the diff {file} {why}")))
}

/// From where the branch left `reference` to the working tree, untracked files included.
fn since(root: &Utf8Path, texts: &Texts, reference: &str) -> Result<Touched> {
    let refuse = |why: String| Error::bad_input(format!("cannot tell what changed since `{reference}`: {why}"));
    if !git::covers(root) {
        return Err(refuse(format!("git does not track {root}")));
    }
    let base = git::line(root, &["merge-base", "--end-of-options", reference, "HEAD"]).map_err(|why| {
        refuse(format!("git finds no commit that it shares with HEAD. In a shallow clone, fetch more history.\n{why}"))
    })?;
    // Plumbing, on which the user's settings for `git diff` have no bearing.
    let text = git::ask(root, &["diff-index", "-U0", "--find-renames", "--relative", &base]).map_err(refuse)?;
    let mut touched = match text.is_empty() {
        true => Touched::default(),
        false => read_in(root, texts, &text, &[root.to_owned()]).map_err(|why| refuse(format!("git's diff {why}")))?,
    };
    git::untracked_files(root).map_err(refuse)?.into_iter().for_each(|path| touched.add_whole(path));
    Ok(touched)
}

fn read_in(root: &Utf8Path, texts: &Texts, text: &str, bases: &[Utf8PathBuf]) -> std::result::Result<Touched, String> {
    let look = |path: &Utf8Path| {
        let (known, path) = (texts.get(path), root.join(path));
        let found = std::fs::symlink_metadata(&path).ok()?;
        if let Some(text) = known.filter(|_| found.is_file()) {
            return Some(Some(text.clone()));
        }
        let bytes = found.is_file().then(|| std::fs::read(&path).ok()).flatten();
        Some(bytes.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()))
    };
    diff::read(text, root, bases, &look)
}
