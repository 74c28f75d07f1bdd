//! `mutator audit`.

use camino::Utf8Path;

use super::arguments::AuditArguments;
use super::flags::prepare_for_jobs;
use super::output::{conclude, print, print_report};
use super::progress::{lock_output, progress};
use crate::config::{Engine, Flags, Pace, ProofDepth, Settings};
use crate::error::{Error, Exit, Result};
use crate::pipeline::{self, Verification};
use crate::report::AUDIT_FILE;
use crate::report::text::{counted, plain};

pub fn audit(AuditArguments { verify: evidence, kills, run }: &AuditArguments) -> Result<Exit> {
    if let Some(evidence) = evidence {
        return verify(evidence, &run.settings()?);
    }
    let flags = run.flags()?;
    let has_history = flags.pace != Pace::default() || run.baseline.file().is_some();
    if flags.filters() || flags.scope.shard.is_some() || has_history || flags.engine == Engine::Rebuild {
        return Err(Error::bad_input(
            "an audit judges every mutant, reuses nothing and runs to its end, so it takes no filter, sample, diff, \
             shard, baseline, budget or engine. To leave code out, add a [[skip]] with its reason to mutants.toml",
        ));
    }
    let flags = Flags { proof_depth: ProofDepth::Full, verifies_proofs: true, ..flags };
    let settings = prepare_for_jobs(run.place.settings_with(flags)?)?;
    let folder = lock_output(&settings.output)?;
    let finished = pipeline::audit(&settings, &folder, *kills, &progress())?;
    conclude(&finished.report, finished.failure, &folder)
}

fn verify(path: &Utf8Path, settings: &Settings) -> Result<Exit> {
    let path = if path.is_dir() { path.join(AUDIT_FILE) } else { path.to_owned() };
    let Verification { evidence, differences } = pipeline::verify(&path, settings)?;
    if !differences.is_empty() {
        differences.iter().for_each(|difference| print(&format!("{}\n", plain(difference))));
        let files = counted(differences.len(), "file");
        let message = format!("{path} does not belong to this tree, which differs in {files}; audit it again");
        return Err(Error::new(Exit::NothingJudged, message));
    }
    print_report(&evidence, None);
    let then = &evidence.provenance;
    let commit = then.commit.as_deref().map(|commit| format!(" at commit {commit}")).unwrap_or_default();
    let files = counted(then.files.len(), "file");
    let made = plain(&format!("{commit} with {} for {}", then.toolchain, then.target));
    print(&format!("{path} belongs to this tree: all {files} are as they were audited{made}\n"));
    Ok(evidence.exit())
}
