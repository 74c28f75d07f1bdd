//! The mutants that can be searched for, and the literals to start from.

use std::collections::HashMap;

use camino::Utf8Path;

use super::sources::Words;
use super::subjects::text_of;
use super::trial::Target;
use crate::ids::{MutantId, ProbeId};
use crate::mutate::{ArmForm, Catalog, ProbeKind};
use crate::prove::Counterexample;
use crate::source::Snapshot;
use crate::weave::{Plan, Route};

const LARGEST_DATA_FILE: usize = 2000;

/// `None` for a mutant that no switch turns on in a test.
pub fn target(catalog: &Catalog, plan: &Plan, id: MutantId) -> Option<Target> {
    let (mutant, switch) = (&catalog.mutants[id], plan.switch(catalog, id)?);
    let has_a_probe =
        |probe: &ProbeId| !matches!(&catalog.probes[*probe].kind, ProbeKind::Arm(arm) if arm.form == ArmForm::Operand);
    let around = catalog.outwards(mutant.site).skip(1).find(has_a_probe).filter(|_| plan.routes[id] == Route::Copied);
    Some(Target {
        mutant: id,
        body: catalog.body_of(mutant),
        switch,
        block: around.unwrap_or(switch),
        observer: plan.observer(catalog, id),
    })
}

/// Those of these packages' sources and of their tests' data, and those near each target, with the solver's values.
pub fn words(
    catalog: &Catalog,
    snapshot: &Snapshot,
    folders: &[&Utf8Path],
    targets: &[Target],
    solved: &HashMap<MutantId, Counterexample>,
) -> (Words, Vec<Words>) {
    let mut all = Words::default();
    let files = snapshot.entries.keys().filter_map(|path| Utf8Path::from_path(path));
    for file in files.filter(|file| folders.iter().any(|folder| file.starts_with(folder) || *folder == ".")) {
        let is_data = file.iter().any(|part| part == "tests" || part == "controls");
        match text_of(snapshot, file).filter(|_| is_data || file.extension() == Some("rs")) {
            Some(text) if file.extension() == Some("rs") => all.add_source(&text),
            Some(text) if text.len() <= LARGEST_DATA_FILE => all.add_data(&text),
            _ => {}
        }
    }
    let near = |target: &Target| {
        let (mut words, body) = (Words::default(), &catalog.bodies[target.body]);
        words.add_source(&catalog.files[body.file].text[body.inside.clone()]);
        solved.get(&target.mutant).into_iter().flatten().for_each(|(_, value)| words.add_number(value));
        words.without_repeats()
    };
    (all.without_repeats(), targets.iter().map(near).collect())
}
