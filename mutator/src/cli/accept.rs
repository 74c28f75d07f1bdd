//! `mutator accept`: adds survivors to `mutants.toml`, and leaves the rest of that file as it was.

use super::arguments::AcceptArguments;
use super::output::print;
use super::progress::lock_output;
use crate::config::{Acceptance, CONFIG_FILE, with_acceptances};
use crate::error::{Error, Exit, Result};
use crate::report::text::plain;
use crate::report::{Report, Verdict, word, write_whole};

pub fn accept(AcceptArguments { ids, reason, place }: AcceptArguments) -> Result<Exit> {
    if reason.trim().is_empty() {
        return Err(Error::bad_input("give a reason that a reviewer could agree with"));
    }
    let settings = place.settings()?;
    let folder = lock_output(&settings.output)?;
    let report = Report::read(&folder.path)?;
    let acceptance = |id: &String| {
        let mutant = report.mutant(id)?;
        if mutant.verdict != Verdict::Survived {
            let verdict = word(&mutant.verdict);
            return Err(Error::bad_input(format!("{} is {verdict}, and only a survivor can be accepted", mutant.name)));
        }
        Ok(Acceptance { id: mutant.id.clone(), name: Some(mutant.name.clone()), reason: reason.clone() })
    };
    let acceptances: Vec<_> = ids.iter().map(acceptance).collect::<Result<_>>()?;
    let path = settings.workspace.root.join(CONFIG_FILE);
    let path = path.canonicalize_utf8().unwrap_or(path);
    let refuse = |cause: &dyn std::fmt::Display| Error::bad_input(format!("cannot edit {path}: {cause}"));
    let bytes = if path.exists() { std::fs::read(&path).map_err(|cause| refuse(&cause))? } else { Vec::new() };
    // A mark of UTF-8 stays. UTF-16 comes back as UTF-8, which is all that TOML allows.
    let mark = if bytes.starts_with("\u{feff}".as_bytes()) { "\u{feff}" } else { "" };
    let edited =
        with_acceptances(&encoding_rs::UTF_8.decode(&bytes).0, &acceptances).map_err(|cause| refuse(&cause))?;
    write_whole(&path, format!("{mark}{edited}"))?;
    for Acceptance { id, name, .. } in &acceptances {
        print(&format!("Accepted {} [{id}] in {CONFIG_FILE}\n", plain(name.as_deref().unwrap_or_default())));
    }
    Ok(Exit::Clean)
}
