//! Follows `mod` and `include!` from each crate root, as rustc does. Every `cfg` is taken to hold: the compiler says
//! later what was really built.

use std::collections::{HashSet, VecDeque};

use camino::{Utf8Path, Utf8PathBuf};
use syn::ext::IdentExt;
use syn::visit::{self, Visit};

use super::attributes::{self, Standing};
use super::macros;
use super::source::SourceFile;
use super::workspace::{Package, relative_to};

/// A larger file is generated code, and syn would need gigabytes for it.
const LARGEST_FILE: u64 = 16 << 20;

#[derive(Default)]
pub struct Discovered {
    /// In the order of their paths.
    pub parsed: Vec<Parsed>,
    pub unparsed: Vec<Unparsed>,
    /// Modules of tests, which were not opened.
    pub test_files: Vec<Utf8PathBuf>,
}

pub struct Parsed {
    pub file: SourceFile,
    pub tree: syn::File,
    pub standing: Standing,
}

pub struct Unparsed {
    pub path: Utf8PathBuf,
    pub why: String,
}

pub fn discover(root: &Utf8Path, packages: &[&Package]) -> Discovered {
    let mut found = Discovered::default();
    let mut seen = HashSet::new();
    for (package, crate_root) in
        packages.iter().flat_map(|package| package.roots.iter().map(move |root| (package, root)))
    {
        let mut queue = VecDeque::from([Module::beside(root.join(&crate_root.path), Standing::default())]);
        while let Some(module) = queue.pop_front() {
            // A missing file is behind a false `cfg`, or else the build will say so.
            let Ok(real_path) = module.path.canonicalize_utf8() else { continue };
            let path = relative_to(root, if real_path.starts_with(root) { &real_path } else { &module.path });
            if module.standing.is_out_of_sight() {
                found.test_files.push(path);
                continue;
            }
            if !seen.insert(real_path.clone()) {
                continue;
            }
            match read(&real_path, &path).and_then(|text| SourceFile::parse(path.clone(), &text)) {
                Err(why) => found.unparsed.push(Unparsed { path, why }),
                Ok((mut file, tree)) => {
                    let standing = module.standing.under_item(&tree.attrs);
                    let mut search = Search::new(&module, standing.clone());
                    search.visit_file(&tree);
                    // A file that is declared both for tests and for the product is met as the product first.
                    for inner in search.found {
                        if inner.standing.is_test { queue.push_back(inner) } else { queue.push_front(inner) }
                    }
                    file.package.clone_from(&package.name);
                    (file.is_2015, file.is_proc_macro) = (crate_root.is_2015, crate_root.is_proc_macro);
                    found.parsed.push(Parsed { file, tree, standing });
                }
            }
        }
    }
    found.parsed.sort_by(|a, b| a.file.path.cmp(&b.file.path));
    found
}

fn read(real_path: &Utf8Path, relative: &Utf8Path) -> Result<String, String> {
    if relative.starts_with("..") {
        return Err("it lies outside the workspace".to_owned());
    }
    if real_path.metadata().is_ok_and(|file| file.len() > LARGEST_FILE) {
        return Err(format!("it is larger than {} MiB", LARGEST_FILE >> 20));
    }
    std::fs::read_to_string(real_path).map_err(|cause| cause.to_string())
}

struct Module {
    path: Utf8PathBuf,
    /// Where its `mod child;` is looked for.
    children: Utf8PathBuf,
    standing: Standing,
}

impl Module {
    /// A crate root, a `mod.rs`, or a file named by a path.
    fn beside(path: Utf8PathBuf, standing: Standing) -> Self {
        Self { children: path.with_file_name(""), path, standing }
    }
}

struct Search {
    file_folder: Utf8PathBuf,
    /// What `#[path]` is relative to.
    path_base: Utf8PathBuf,
    children: Utf8PathBuf,
    standing: Standing,
    found: Vec<Module>,
}

impl Search {
    fn new(module: &Module, standing: Standing) -> Self {
        let file_folder = module.path.with_file_name("");
        let children = module.children.clone();
        Self { path_base: file_folder.clone(), file_folder, children, standing, found: Vec::new() }
    }
}

impl<'ast> Visit<'ast> for Search {
    fn visit_item_mod(&mut self, module: &'ast syn::ItemMod) {
        let standing = self.standing.under_item(&module.attrs);
        let (path, conditional_paths) = attributes::paths(&module.attrs);
        let folder = self.children.join(module.ident.unraw().to_string());
        if module.content.is_some() {
            let inner = path.map_or(folder, |path| self.path_base.join(path));
            let (path_base, children) = (inner.clone(), inner);
            let file_folder = self.file_folder.clone();
            let mut search = Self { file_folder, path_base, children, standing, found: Vec::new() };
            visit::visit_item_mod(&mut search, module);
            self.found.append(&mut search.found);
            return;
        }
        let flat = folder.with_extension("rs");
        self.found.push(match path {
            Some(path) => Module::beside(self.path_base.join(path), standing.clone()),
            None if flat.is_file() => Module { path: flat, children: folder, standing: standing.clone() },
            None => Module::beside(folder.join("mod.rs"), standing.clone()),
        });
        let standing = Standing { peer_passes_over: true, ..standing };
        let conditional =
            conditional_paths.iter().map(|path| Module::beside(self.path_base.join(path), standing.clone()));
        self.found.extend(conditional);
    }

    fn visit_item_macro(&mut self, item: &'ast syn::ItemMacro) {
        let inside = Standing { peer_passes_over: true, ..self.standing.under(&item.attrs) };
        let outside = std::mem::replace(&mut self.standing, inside);
        if let Some(path) = macros::included(&item.mac) {
            self.found.push(Module::beside(self.file_folder.join(path), self.standing.clone()));
        }
        macros::items(&item.mac).iter().for_each(|item| self.visit_item(item));
        self.standing = outside;
    }
}
