//! Switches a mutant of a constant, a static or a `const fn` without a build of its own.
//!
//! Beside the constant stands a twin with the edit, under another name, and so does a twin of each constant that depends
//! on it. Each function that names any of them is switched to a copy that names the twins. All that have one name get a
//! twin, so the compiler resolves a twin's name as it does the original's, or refuses it.

use std::collections::BTreeMap;
use std::ops::Range;

use index_vec::IndexVec;

use super::copies::{edited, loop_steps};
use super::plan::{Plan, Route, Treatment, Twins, evaluated_edit};
use super::splice::{Layer, Owner, Splices, Text};
use super::switches::{UNCHANGED, runtime_in};
use crate::ids::{BodyId, FileId, MutantId};
use crate::mutate::{Catalog, Item, ItemKind};

/// The original, or one mutant.
struct Version {
    mutant: Option<MutantId>,
    owner: Owner,
    suffix: String,
}

pub fn weave_twins(catalog: &Catalog, plan: &Plan, splices: &mut IndexVec<FileId, Splices>) {
    let mut versions: BTreeMap<BodyId, Vec<Version>> = BTreeMap::new();
    for (id, mutant) in catalog.mutants.iter_enumerated().filter(|(id, _)| plan.routes[*id] == Route::Twinned) {
        let body = catalog.body_of(mutant);
        let unchanged =
            || vec![Version { mutant: None, owner: Owner::UnchangedTwin(body), suffix: format!("__u{body}") }];
        let version = Version { mutant: Some(id), owner: Owner::Twin(id), suffix: format!("__m{id}") };
        versions.entry(body).or_insert_with(unchanged).push(version);
    }
    for (body, versions) in versions {
        let twins = &plan.twins[&body];
        for (&item, &treatment) in &twins.items {
            let item = &catalog.outline.items[item];
            ItemWeaver { catalog, body, twins, item }.weave(treatment, &versions, &mut splices[item.file]);
        }
    }
}

/// Weaves one item, for the mutants of one body.
struct ItemWeaver<'a> {
    catalog: &'a Catalog,
    body: BodyId,
    twins: &'a Twins,
    item: &'a Item,
}

impl ItemWeaver<'_> {
    fn weave(&self, treatment: Treatment, versions: &[Version], splices: &mut Splices) {
        let (item, file) = (self.item, &self.catalog.files[self.item.file]);
        let each =
            |text: &dyn Fn(&Version) -> String| -> Text { versions.iter().map(|it| (it.owner, text(it))).collect() };
        let scaffold = |text: &str| vec![(Owner::UnchangedTwin(self.body), text.to_owned())];
        match (treatment, &item.kind) {
            (Treatment::Copy(body), ItemKind::Function { inside, .. }) => {
                let arms = each(&|version| {
                    let number = version.mutant.map_or(UNCHANGED, |id| id.raw() + 1);
                    let copy = self.written(version, inside, body);
                    format!("{number} => return {{ {copy} }}, ")
                });
                let start = format!("match {}::at({}) {{ ", runtime_in(file), self.catalog.bodies[self.body].entry);
                splices.insert(inside.start, Layer::Entry, [scaffold(&start), arms, scaffold("_ => {} } ")].concat());
            }
            (Treatment::Import, _) => {
                for token in self.mentions() {
                    let names = each(&|version| format!(", {}{}", &file.text[token.clone()], version.suffix));
                    splices.wrap(token, Layer::Marker, scaffold("{"), [names, scaffold("}")].concat());
                }
            }
            _ => {
                let twin =
                    |version: &Version| format!(" {} {}", item.conditions, self.written(version, &item.range, None));
                splices.wrap(&item.range, Layer::Marker, Vec::new(), each(&twin));
            }
        }
    }

    /// This part of the item as that version has it. The loops of `function` count their steps.
    fn written(&self, version: &Version, range: &Range<usize>, function: Option<BodyId>) -> String {
        let file = &self.catalog.files[self.item.file];
        let mutant = version.mutant.map(|id| &self.catalog.mutants[id]);
        let edit = mutant.filter(|it| it.file == self.item.file && range.contains(&it.edit.range.start));
        let edit = edit.map(evaluated_edit);
        let edit = edit.as_ref();
        let kept = self.mentions().filter(|token| edit.is_none_or(|edit| !edit.range.contains(&token.start)));
        let renamed = kept.map(|token| (token.clone(), format!("{}{}", &file.text[token.clone()], version.suffix)));
        let steps = function.into_iter().flat_map(|function| loop_steps(self.catalog, function, edit));
        let edits = renamed.chain(steps).chain(edit.map(|edit| (edit.range.clone(), edit.replacement.clone())));
        edited(file, range, edits.collect())
    }

    fn mentions(&self) -> impl Iterator<Item = &Range<usize>> {
        let file = &self.catalog.files[self.item.file];
        file.tokens_in(&self.item.range).iter().filter(|token| self.twins.names.contains(&file.text[(*token).clone()]))
    }
}
