//! `mutator audit`: a run from nothing, two more that check it, and one document.

use std::collections::HashSet;

use camino::{Utf8Path, Utf8PathBuf};

use super::{conclude, print, ready};
use crate::audit::{self, FILE};
use crate::discover::relative_to;
use crate::error::{Error, Exit, Result};
use crate::provenance;
use crate::report::terminal::{self, counted, plain};
use crate::report::{Audit, Folder, Report};
use crate::run::{self, Docket, Finished, Purpose};
use crate::settings::{Engine, ProofDepth, RunArguments, Settings};

#[derive(clap::Args)]
pub struct AuditArguments {
    /// Say whether this audit.json belongs to the tree as it is now, and run nothing
    #[arg(long, value_name = "FILE")]
    verify: Option<Utf8PathBuf>,
    /// How many kills to check by a real build, drawn by --seed
    #[arg(long, value_name = "N", default_value_t = 50)]
    kills: usize,
    #[command(flatten)]
    run: RunArguments,
}

pub fn audit(arguments: AuditArguments) -> Result<Exit> {
    let AuditArguments { verify: evidence, kills, run: arguments } = arguments;
    if let Some(evidence) = evidence {
        return verify(&evidence, &Settings::resolve(&arguments)?);
    }
    refuse_shortcuts(&arguments)?;
    let mut settings = ready(&RunArguments { prove: ProofDepth::Full, verify_proofs: true, ..arguments })?;
    let folder = Folder::lock(&settings.output)?;
    folder.remove(FILE)?;
    let Finished { mut report, mut failure, .. } = run::run(&settings, Purpose::Evidence(&folder))?;
    if failure.is_none() {
        match check(&report, &mut settings, kills) {
            Ok(audit) => report.audit = Some(audit),
            Err(cause) => (report.stopped, failure) = (Some(format!("its audit did not finish: {cause}")), Some(cause)),
        }
    }
    if report.audit.is_some() {
        report.write(&folder.path.join(FILE))?;
    }
    conclude(&report, failure, &folder)
}

fn refuse_shortcuts(arguments: &RunArguments) -> Result<()> {
    let which = &arguments.mutants;
    let has_filter = [&which.file, &which.exclude, &which.re, &which.exclude_re].iter().any(|list| !list.is_empty());
    let has_scope = which.in_diff.is_some() || which.since.is_some() || which.shard.is_some() || which.iterate;
    let has_history = arguments.pace != Default::default() || arguments.baseline != Default::default();
    if has_filter || has_scope || which.sample.is_some() || has_history || arguments.engine == Engine::Rebuild {
        return Err(Error::bad_input(
            "an audit judges every mutant, reuses nothing and runs to its end, so it takes no filter, sample, diff, \
             shard, baseline, budget or engine. To leave code out, add a [[skip]] with its reason to mutants.toml",
        ));
    }
    Ok(())
}

fn check(report: &Report, settings: &mut Settings, kills: usize) -> Result<Audit> {
    let (seed, hosts) = (settings.selection.seed, audit::hosts(report));
    let mut again = |what: &str, engine: Engine, ids: &HashSet<String>| {
        anstream::eprintln!("Checking {what}");
        (settings.engine, settings.selection.ids) = (engine, Some(ids.clone()));
        let Finished { report: again, failure, .. } = run::run(settings, Purpose::Check { hosts: &hosts })?;
        match audit::differences(&report.provenance.files, &again.provenance.files).first() {
            Some(change) => Err(Error::bad_input(format!("{change} since the audit began; run it again"))),
            None => failure.map_or(Ok(again), Err),
        }
    };
    let asked = audit::to_rebuild(report, kills, seed);
    let switched = again("the audit's own controls", Engine::Switched, &HashSet::new())?;
    let rebuilt = again(&format!("{} by real builds", counted(asked.len(), "verdict")), Engine::Rebuild, &asked)?;
    let audit = audit::conclude(report, &asked, [&rebuilt, &switched], seed);
    let members = settings.workspace.packages.iter().filter(|package| !settings.packages.contains(&package.name));
    let others: Vec<_> = members.map(|package| package.name.as_str()).collect();
    Ok(Audit { not_examined: audit::not_examined(report, &audit, &others), ..audit })
}

fn verify(path: &Utf8Path, settings: &Settings) -> Result<Exit> {
    let path = if path.is_dir() { path.join(FILE) } else { path.to_owned() };
    let evidence = Report::read(&path)?;
    if let Some(why) = audit::inconsistency(&evidence) {
        return Err(Error::bad_input(format!("{path} is not as `mutator audit` writes it: {why}")));
    }
    let (docket, then) = (Docket::draw_up(settings), &evidence.provenance);
    let mut now = provenance::take(settings, docket.source_paths().chain(then.files.keys().map(Into::into)));
    now.files.remove(relative_to(&settings.workspace.root, &camino::absolute_utf8(&path).unwrap_or_default()).as_str());
    let differences = audit::differences(&then.files, &now.files);
    if !differences.is_empty() {
        differences.iter().for_each(|difference| print(&format!("{}\n", plain(difference))));
        let files = counted(differences.len(), "file");
        let message = format!("{path} does not belong to this tree, which differs in {files}; audit it again");
        return Err(Error::new(Exit::NothingJudged, message));
    }
    print(&terminal::render(&evidence));
    let commit = then.commit.as_deref().map(|commit| format!(" at commit {commit}")).unwrap_or_default();
    let files = counted(then.files.len(), "file");
    let made = plain(&format!("{commit} with {} for {}", then.toolchain, then.target));
    print(&format!("{path} belongs to this tree: all {files} are as they were audited{made}\n"));
    Ok(evidence.exit())
}
