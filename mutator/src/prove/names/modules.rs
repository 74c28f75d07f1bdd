//! Joins the scopes of separate files into crates, once every file has been read.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::collect::Loose;
use super::{Entry, Meaning, Names, ScopeId, Space, Target};
use crate::prove::Source;

impl Names<'_> {
    /// The scope of the file at index `n` has the id `n`.
    pub(super) fn link(&mut self, sources: &[Source], loose: Loose) {
        self.link_files(sources, &loose);
        for (scope, call) in loose.macro_calls {
            let declares = self.macros.declared_by(call);
            self.scopes[scope].is_open |= declares.anything;
            for name in declares.names {
                self.declare_unknown(scope, name);
            }
        }
        self.link_globs(loose.globs);
        for (scope, block) in std::mem::take(&mut self.impls) {
            if let Some(id) = self.impl_context(scope, block).this.item() {
                self.impls_of.entry(id).or_default().push((scope, block));
            }
        }
    }

    fn link_files(&mut self, sources: &[Source], loose: &Loose) {
        let files: FxHashMap<(&str, &Path), ScopeId> =
            sources.iter().enumerate().map(|(id, source)| ((source.package, Path::new(source.path)), id)).collect();
        let mut parents: Vec<Vec<ScopeId>> = vec![Vec::new(); sources.len()];
        for module in &loose.modules {
            let package = sources[module.source].package;
            let choices = [module.folder.with_extension("rs"), module.folder.join("mod.rs")];
            let file = choices.iter().find_map(|path| files.get(&(package, path.as_path())).copied());
            if let Some(file) = file {
                parents[file].push(module.parent);
            }
            let target = Target::Declared(Space::Types, file.map_or(Meaning::Unknown, Meaning::Module));
            self.declare(module.parent, module.name.clone(), Entry { target, is_conditional: module.is_conditional });
        }
        for (id, source) in sources.iter().enumerate() {
            let path = Path::new(source.path);
            // A file that a `#[path]` may name can have any parent.
            if !loose.moved_files.iter().any(|moved| moved.file_name() == path.file_name()) {
                self.scopes[id].parent = if let [only] = parents[id][..] { Some(only) } else { None };
                self.scopes[id].is_root = parents[id].is_empty() && is_crate_root(path);
            }
        }
    }

    /// A glob's own path may go through another glob, so each round uses those that the last one settled.
    fn link_globs(&mut self, mut globs: Vec<(ScopeId, Vec<String>)>) {
        for _ in 0..3 {
            globs.retain(|(scope, path)| {
                self.steps.set(0);
                let meaning = self.follow(*scope, path, Space::Types);
                let is_settled = matches!(meaning, Meaning::Module(_) | Meaning::Item(_) | Meaning::Std(_));
                self.scopes[*scope].globs.extend(is_settled.then_some(meaning));
                !is_settled
            });
        }
        for (scope, _) in globs {
            self.scopes[scope].is_open = true;
        }
    }
}

fn is_crate_root(path: &Path) -> bool {
    path.ends_with("lib.rs")
        || path.ends_with("main.rs")
        || path.parent().is_some_and(|folder| folder.ends_with("src/bin"))
}

/// The folder in which the files of this file's modules lie.
pub fn folder_of(path: &Path) -> PathBuf {
    if is_crate_root(path) || path.ends_with("mod.rs") { path.with_file_name("") } else { path.with_extension("") }
}
