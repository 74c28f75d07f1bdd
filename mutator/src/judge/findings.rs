//! What has been found so far, by mutant. It outlives an interrupt, and with a journal it outlives the process.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Write;
use std::sync::{Mutex, OnceLock};

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

use super::{Finding, locked};
use crate::baseline::Trust;
use crate::error::{Doing, Result};

pub struct Findings {
    by_mutant: Vec<Mutex<Option<Found>>>,
    journal: OnceLock<(Utf8PathBuf, Mutex<File>)>,
}

type Found = (Finding, Build);

/// What a mutant was judged in. The later one has the last word.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Build {
    Switched,
    Real,
}

/// One line of the journal.
#[derive(Serialize, Deserialize)]
enum Entry {
    /// Comes first, and stands for all that a finding depends on.
    Key(String),
    Found(usize, Finding, Build),
    /// A judge has lost trust, and its earlier kills with it.
    Doubted(usize, Trust),
}

/// What `--resume` made of the journal.
pub enum Resumed {
    Findings(usize),
    NoJournal,
    OtherKey,
}

impl Findings {
    pub fn new(mutants: usize) -> Self {
        Self { by_mutant: (0..mutants).map(|_| Mutex::default()).collect(), journal: OnceLock::new() }
    }

    pub fn get(&self, mutant: usize) -> Option<Finding> {
        locked(&self.by_mutant[mutant]).as_ref().map(|(finding, _)| finding.clone())
    }

    pub fn build_of(&self, mutant: usize) -> Option<Build> {
        locked(&self.by_mutant[mutant]).as_ref().map(|(_, build)| *build)
    }

    pub fn set(&self, mutant: usize, finding: Finding, build: Build) -> Result<()> {
        *locked(&self.by_mutant[mutant]) = Some((finding.clone(), build));
        self.append(&Entry::Found(mutant, finding, build))
    }

    pub fn clear(&self, mutant: usize) {
        *locked(&self.by_mutant[mutant]) = None;
    }

    pub(super) fn note_doubt(&self, judge: usize, trust: Trust) -> Result<()> {
        self.append(&Entry::Doubted(judge, trust))
    }

    /// Starts an empty journal.
    pub fn keep_in(&self, path: &Utf8Path, key: &str) -> Result<()> {
        self.keep(path, File::create(path))?;
        self.append(&Entry::Key(key.to_owned()))
    }

    /// Takes over what the journal holds if it has this key, and adds to it.
    pub fn resume_from(&self, path: &Utf8Path, key: &str) -> Result<Resumed> {
        let Ok(bytes) = fs::read(path) else { return self.keep_in(path, key).map(|()| Resumed::NoJournal) };
        let Some((found, length)) = replay(&bytes, key) else {
            return self.keep_in(path, key).map(|()| Resumed::OtherKey);
        };
        let file = File::options().append(true).open(path);
        self.keep(path, file.and_then(|file| file.set_len(length as u64).map(|()| file)))?;
        let count = found.len();
        for (mutant, found) in found {
            self.by_mutant.get(mutant).into_iter().for_each(|cell| *locked(cell) = Some(found.clone()));
        }
        Ok(Resumed::Findings(count))
    }

    fn keep(&self, path: &Utf8Path, file: std::io::Result<File>) -> Result<()> {
        let file = file.doing(format!("write {path}"))?;
        self.journal.get_or_init(|| (path.to_owned(), Mutex::new(file)));
        Ok(())
    }

    fn append(&self, entry: &Entry) -> Result<()> {
        let Some((path, file)) = self.journal.get() else { return Ok(()) };
        let line = serde_json::to_string(entry).doing("write JSON")? + "\n";
        locked(file).write_all(line.as_bytes()).doing(format_args!("write {path}"))
    }
}

/// The findings that still stand, and how many bytes are whole lines. `None` for a journal with another key.
fn replay(journal: &[u8], key: &str) -> Option<(HashMap<usize, Found>, usize)> {
    let lines = journal.split_inclusive(|&byte| byte == b'\n').take_while(|line| line.ends_with(b"\n"));
    let mut entries = lines.map_while(|line| Some((serde_json::from_slice::<Entry>(line).ok()?, line.len())));
    let (_, mut length) = entries.next().filter(|first| matches!(&first.0, Entry::Key(written) if written == key))?;
    let (mut found, mut doubted) = (HashMap::new(), HashMap::new());
    for (entry, line) in entries {
        length += line;
        match entry {
            Entry::Found(mutant, finding, build) => drop(found.insert(mutant, (finding, build))),
            Entry::Doubted(judge, trust) => drop(doubted.insert(judge, trust)),
            Entry::Key(_) => return None,
        }
    }
    // What could not be told may have come of whatever ended the run, such as a full disk.
    let trust = |judge| doubted.get(&judge).copied().unwrap_or(Trust::Steady);
    found.retain(|_, (finding, _)| !matches!(finding, Finding::Flaky(_)) && !finding.is_in_doubt(trust));
    Some((found, length))
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    const JOURNAL: &str = r#"{"Key":"k"}
{"Found":[0,{"Killed":{"judge":7,"why":"failed","trust":"Steady"}},"Switched"]}
{"Found":[1,{"Flaky":"failed once"},"Switched"]}
{"Found":[2,{"Survived":[[7,null]]},"Real"]}
"#;

    fn standing(journal: &str, key: &str) -> Option<Vec<usize>> {
        replay(journal.as_bytes(), key).map(|(found, _)| found.into_keys().sorted().collect())
    }

    #[test]
    fn only_sure_findings_under_the_same_key_stand() {
        assert_eq!(standing(JOURNAL, "k"), Some(vec![0, 2]));
        assert_eq!(standing(JOURNAL, "other"), None);
        assert_eq!(standing(&format!("{JOURNAL}{{\"Doubted\":[7,\"Exclusive\"]}}\n"), "k"), Some(vec![2]));
        assert_eq!(standing(&format!("{JOURNAL}{{\"Doubted\":[6,\"Flaky\"]}}\n"), "k"), Some(vec![0, 2]));
    }

    #[test]
    fn a_journal_cut_anywhere_keeps_its_whole_lines() {
        for cut in 0..=JOURNAL.len() {
            let whole = JOURNAL[..cut].rfind('\n').map(|end| end + 1);
            assert_eq!(replay(&JOURNAL.as_bytes()[..cut], "k").map(|(_, length)| length), whole);
        }
    }
}
