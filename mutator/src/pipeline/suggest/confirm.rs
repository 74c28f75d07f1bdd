//! From the chosen inputs to a patch of the tests that hold on plain builds.

use std::collections::HashSet;
use std::sync::{Mutex, PoisonError};

use camino::Utf8Path;
use itertools::Itertools;

use super::Context;
use crate::describe::{Found, case_of};
use crate::error::Result;
use crate::ids::MutantId;
use crate::os::{again_after_an_interrupt, until_an_interrupt};
use crate::pipeline::events::{Step, Timer};
use crate::report::Suggestion;
use crate::secrets::mask;
use crate::suggest::{self, Additions, Choice, Confirmer, Draft, Drafter, Formatter, Subjects, text_of};

pub fn drafts(context: &Context, subjects: &Subjects, chosen: Vec<Choice>) -> Vec<Draft> {
    let Context { project, switched, controls, .. } = *context;
    let (catalog, workspace, snapshot) =
        (&project.source.catalog, &project.settings.workspace, &*project.work.snapshot);
    let case_of = &|id| case_of(catalog, id);
    let drafter = Drafter { catalog, switched, workspace, snapshot, subjects, controls, case_of };
    let drafts = chosen.into_iter().filter_map(|choice| drafter.draft(choice));
    let holds_a_secret = |draft: &Draft| draft.body.iter().any(|line| mask(line) != *line);
    let drafts = drafts.filter(|draft| !holds_a_secret(draft)).collect_vec();
    let files = drafts.iter().map(|it| &it.place.file).unique();
    let texts = files.filter_map(|file| text_of(snapshot, file)).collect_vec();
    suggest::merged(drafts, |name| {
        texts.iter().any(|text| text.contains(&format!("fn {name}(")) || text.contains(&format!("{name:?}")))
    })
}

/// Gives the patch, and notes in `found` the test of each mutant that it kills.
pub fn confirm(context: &Context, drafts: Vec<Draft>, timer: &mut Timer, found: &mut Found) -> Result<String> {
    let Context { project, cargo, controls, .. } = *context;
    let (work, formatter) = (&project.work, Formatter::new(cargo.pool, context.directory.root()));
    let additions = &|drafts: &[Draft]| {
        Additions::of(drafts, &|file| text_of(&work.snapshot, file), &|code, place, is_nested| {
            formatter.format(code, place, is_nested)
        })
    };
    let (catalog, switched, jobs) = (&project.source.catalog, context.switched, project.settings.exec.jobs);
    let confirmer = Confirmer { catalog, switched, cargo, work, controls, jobs, additions };
    let drafts = timer.step(Step::Confirm, 0, |_| again_after_an_interrupt(|| confirmer.passing(drafts.clone())))?;
    let (groups, confirmed) = (confirmer.groups(&drafts), Mutex::default());
    timer.step(Step::Confirm, groups.iter().map(Vec::len).sum(), |tick| {
        until_an_interrupt(confirmer.failing(&drafts, &groups, &confirmed, tick))
    })?;

    let confirmed: HashSet<MutantId> = confirmed.into_inner().unwrap_or_else(PoisonError::into_inner);
    let killed = |draft: &Draft| draft.claims.iter().map(|it| it.0).filter(|it| confirmed.contains(it)).collect_vec();
    let kept = drafts.into_iter().filter(|draft| !killed(draft).is_empty()).collect_vec();
    let additions = additions(&kept);
    for (draft, code) in kept.iter().zip(&additions.codes) {
        let test = Suggestion { test: draft.name.clone(), file: draft.place.file.to_string(), code: code.clone() };
        found.offered.extend(killed(draft).into_iter().map(|mutant| (mutant, test.clone())));
    }
    let has_a_bom = |file: &Utf8Path| {
        let bytes = work.snapshot.stored(file.as_std_path()).and_then(std::fs::read);
        bytes.is_ok_and(|it| it.starts_with("\u{feff}".as_bytes()))
    };
    Ok(suggest::patch(&additions, has_a_bom))
}
