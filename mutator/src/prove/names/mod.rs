//! What a name means, as far as the declarations say. Where two readings are possible, the answer is `Unknown`.

mod collect;
mod macros;
mod modules;
mod types;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use syn::ext::IdentExt;

pub use collect::{Body, Code};
pub use macros::{identifiers, parse_file};
pub use types::{Context, Integer, Scalar, Sequence, Ty};

pub type ScopeId = usize;
pub type ItemId = usize;

/// Glob imports can form cycles, so one lookup may take only so many steps.
const MAX_STEPS: u32 = 400;

#[derive(Default)]
pub struct Names<'a> {
    pub bodies: Vec<Body<'a>>,
    scopes: Vec<Scope>,
    items: Vec<(ScopeId, Item<'a>)>,
    impls: Vec<(ScopeId, &'a syn::ItemImpl)>,
    impls_of: FxHashMap<ItemId, Vec<(ScopeId, &'a syn::ItemImpl)>>,
    /// Methods of the workspace's traits, any of which could be picked before the one we expect.
    trait_methods: FxHashSet<String>,
    macros: macros::Macros,
    cache: RefCell<FxHashMap<(ScopeId, Space, String), Meaning>>,
    steps: Cell<u32>,
}

#[derive(Clone, Copy)]
pub enum Item<'a> {
    Struct(&'a syn::ItemStruct),
    Enum(&'a syn::ItemEnum),
    Alias(&'a syn::ItemType),
    Const(&'a syn::ItemConst),
    Function(&'a syn::Signature),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Space {
    Types,
    Values,
    Macros,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Meaning {
    Item(ItemId),
    Variant(ItemId, usize),
    Module(ScopeId),
    /// A path within the standard library, without its crate: `cmp::min`.
    Std(Rc<str>),
    /// Declared in the workspace, but we cannot tell as what.
    Unknown,
    /// From another crate, if it exists at all.
    Foreign,
    Absent,
}

/// A module, or the body of a function.
#[derive(Default)]
struct Scope {
    /// For a body, the scope whose names it also sees.
    outer: Option<ScopeId>,
    parent: Option<ScopeId>,
    is_root: bool,
    entries: FxHashMap<String, Vec<Entry>>,
    globs: Vec<Meaning>,
    /// Something we cannot read may declare any name here.
    is_open: bool,
}

struct Entry {
    target: Target,
    is_conditional: bool,
}

enum Target {
    Declared(Space, Meaning),
    Import(Vec<String>),
}

impl<'a> Names<'a> {
    pub fn item(&self, id: ItemId) -> (ScopeId, Item<'a>) {
        self.items[id]
    }

    pub fn is_trait_method(&self, name: &str) -> bool {
        self.trait_methods.contains(name)
    }

    /// An item of a function's body can shadow one of its variables.
    pub fn declares_in_body(&self, scope: ScopeId, name: &str) -> bool {
        self.steps.set(0);
        let found = self.search(scope, name, Space::Values, &mut Vec::new(), absent);
        !matches!(found, Meaning::Absent | Meaning::Foreign)
    }

    /// The name of the standard macro that `path` calls, if it surely does.
    pub fn std_macro(&self, scope: ScopeId, path: &syn::Path) -> Option<String> {
        let name = path.segments.last()?.ident.to_string();
        self.is_std_macro(scope, &segments(path)).then_some(name)
    }

    fn is_std_macro(&self, scope: ScopeId, path: &[String]) -> bool {
        self.steps.set(0);
        match (self.follow(scope, path, Space::Macros), path) {
            (Meaning::Std(found), [.., name]) => *found == **name,
            (Meaning::Absent, [name]) => !self.macros.defines(name),
            _ => false,
        }
    }

    pub fn resolve(&self, context: &Context, path: &syn::Path, space: Space) -> Meaning {
        self.resolve_segments(context, &segments(path), space)
    }

    pub fn resolve_segments(&self, context: &Context, path: &[String], space: Space) -> Meaning {
        self.steps.set(0);
        match (path, &context.this) {
            ([first, ..], _) if context.parameters.iter().any(|(name, _)| name == first) => Meaning::Unknown,
            ([first, rest @ ..], this) if first == "Self" => match this.item() {
                Some(id) => self.descend(Meaning::Item(id), rest, space),
                None => Meaning::Unknown,
            },
            ([name], _) => {
                let key = (context.scope, space, name.clone());
                let known = self.cache.borrow().get(&key).cloned();
                known.unwrap_or_else(|| {
                    let meaning = self.follow(context.scope, path, space);
                    self.cache.borrow_mut().insert(key, meaning.clone());
                    meaning
                })
            }
            _ => self.follow(context.scope, path, space),
        }
    }

    fn follow(&self, scope: ScopeId, path: &[String], space: Space) -> Meaning {
        let module = self.module_of(scope);
        let (start, rest) = match path {
            [] => return Meaning::Unknown,
            [first, name, rest @ ..] if first.is_empty() => (external_crate(name), rest),
            [first, rest @ ..] if first == "self" => (Meaning::Module(module), rest),
            [first, ..] if first == "super" => (Meaning::Module(module), path),
            [first, rest @ ..] if first == "crate" => {
                let root = self.ancestors(module).find(|&id| self.scopes[id].is_root);
                (root.map_or(Meaning::Unknown, Meaning::Module), rest)
            }
            [name] => return self.lookup(scope, name, space),
            [first, rest @ ..] => match self.lookup(scope, first, Space::Types) {
                Meaning::Absent => (Meaning::Foreign, rest),
                found => (found, rest),
            },
        };
        self.descend(start, rest, space)
    }

    fn descend(&self, start: Meaning, path: &[String], space: Space) -> Meaning {
        path.iter().enumerate().fold(start, |within, (index, name)| {
            self.member(&within, name, if index + 1 == path.len() { space } else { Space::Types })
        })
    }

    fn member(&self, within: &Meaning, name: &str, space: Space) -> Meaning {
        match within {
            Meaning::Module(id) if name == "super" => self.scopes[*id].parent.map_or(Meaning::Unknown, Meaning::Module),
            Meaning::Module(id) => self.search(*id, name, space, &mut Vec::new(), || Meaning::Absent),
            Meaning::Std(path) if matches!(&**path, "" | "primitive") => Meaning::Std(name.into()),
            Meaning::Std(path) => Meaning::Std(format!("{path}::{name}").into()),
            Meaning::Item(id) => self.variant(*id, name).unwrap_or(Meaning::Unknown),
            Meaning::Foreign => Meaning::Foreign,
            _ => Meaning::Unknown,
        }
    }

    fn variant(&self, id: ItemId, name: &str) -> Option<Meaning> {
        let Item::Enum(item) = self.items[id].1 else { return None };
        let mut found = item.variants.iter().enumerate().filter(|(_, variant)| variant.ident.unraw() == name);
        let (index, variant) = found.next()?;
        let is_sure = found.next().is_none() && !crate::prove::attributes::is_conditional(&variant.attrs);
        Some(if is_sure { Meaning::Variant(id, index) } else { Meaning::Unknown })
    }

    fn lookup(&self, scope: ScopeId, name: &str, space: Space) -> Meaning {
        self.search(scope, name, space, &mut Vec::new(), || match self.scopes[scope].outer {
            Some(outer) => self.lookup(outer, name, space),
            None => prelude(name, space),
        })
    }

    /// Looks in one scope: its own declarations, then its globs, then `beyond`.
    fn search(
        &self,
        id: ScopeId,
        name: &str,
        space: Space,
        visited: &mut Vec<ScopeId>,
        beyond: impl FnOnce() -> Meaning,
    ) -> Meaning {
        self.steps.set(self.steps.get() + 1);
        if self.steps.get() > MAX_STEPS {
            return Meaning::Unknown;
        }
        visited.push(id);
        let scope = &self.scopes[id];
        let (mut found, mut is_sure) = (Meaning::Absent, false);
        for entry in scope.entries.get(name).into_iter().flatten() {
            let meaning = match &entry.target {
                Target::Declared(declared, meaning) if *declared == space => meaning.clone(),
                Target::Declared(..) => Meaning::Absent,
                Target::Import(path) if path == &[name] => Meaning::Foreign,
                Target::Import(path) => self.follow(id, path, space),
            };
            is_sure |= !entry.is_conditional && meaning != Meaning::Absent;
            found = either(found, meaning);
        }
        if is_sure {
            return found;
        }
        // A glob hides private names, so what it seems to give counts only if nothing else could be meant.
        for glob in &scope.globs {
            let meaning = match glob {
                Meaning::Module(module) if visited.contains(module) => Meaning::Absent,
                Meaning::Module(module) => match self.search(*module, name, space, visited, absent) {
                    // In a pattern, the name of a constant that is out of sight is a new variable.
                    Meaning::Item(item) if self.is_hidden_constant(item, id) => Meaning::Unknown,
                    meaning => meaning,
                },
                Meaning::Item(item) => self.variant(*item, name).unwrap_or(Meaning::Absent),
                Meaning::Std(_) if name != "Result" && prelude(name, space) != Meaning::Absent => Meaning::Absent,
                Meaning::Std(_) if space == Space::Macros => Meaning::Absent,
                _ => Meaning::Foreign,
            };
            found = either(found, meaning);
        }
        either(either(found, if scope.is_open { Meaning::Foreign } else { Meaning::Absent }), beyond())
    }

    fn is_hidden_constant(&self, id: ItemId, from: ScopeId) -> bool {
        matches!(self.items[id], (scope, Item::Const(item)) if !self.is_visible(&item.vis, scope, from))
    }

    fn module_of(&self, scope: ScopeId) -> ScopeId {
        std::iter::successors(Some(scope), |&id| self.scopes[id].outer).last().unwrap_or(scope)
    }

    fn ancestors(&self, module: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(module), |&id| self.scopes[id].parent).take(self.scopes.len())
    }

    /// A field or method that is out of sight is passed over by the compiler, in favour of one behind `Deref`.
    fn is_visible(&self, visibility: &syn::Visibility, declared: ScopeId, from: ScopeId) -> bool {
        let home = self.module_of(declared);
        let home = match visibility {
            syn::Visibility::Public(_) => return true,
            syn::Visibility::Restricted(within) if within.path.is_ident("crate") => return true,
            syn::Visibility::Restricted(within) if within.path.is_ident("super") => {
                self.scopes[home].parent.unwrap_or(home)
            }
            _ => home,
        };
        self.ancestors(self.module_of(from)).any(|module| module == home)
    }
}

fn absent() -> Meaning {
    Meaning::Absent
}

fn either(a: Meaning, b: Meaning) -> Meaning {
    match (a, b) {
        (Meaning::Absent, only) | (only, Meaning::Absent) => only,
        (a, b) if a == b => a,
        _ => Meaning::Unknown,
    }
}

/// The segments of a path. A leading `::` is an empty one.
pub fn segments(path: &syn::Path) -> Vec<String> {
    let leading = path.leading_colon.map(|_| String::new());
    leading.into_iter().chain(path.segments.iter().map(|segment| spelled(&segment.ident))).collect()
}

/// `r#a` and `a` are one name.
pub fn spelled(ident: &syn::Ident) -> String {
    let text = ident.to_string();
    text.strip_prefix("r#").map(str::to_owned).unwrap_or(text)
}

fn external_crate(name: &str) -> Meaning {
    if matches!(name, "std" | "core" | "alloc") { Meaning::Std("".into()) } else { Meaning::Foreign }
}

fn prelude(name: &str, space: Space) -> Meaning {
    let path = match (space, name) {
        (Space::Types, "std" | "core" | "alloc") => "",
        (Space::Types, "Option") => "option::Option",
        (Space::Types, "Result") => "result::Result",
        (Space::Types, "Vec") => "vec::Vec",
        (Space::Types, "String") => "string::String",
        (Space::Types, "Default") => "default::Default",
        (Space::Types, "str" | "f32" | "f64") => name,
        (Space::Types, _) if Scalar::named(name).is_some() => name,
        (Space::Values, "Some") => "option::Option::Some",
        (Space::Values, "None") => "option::Option::None",
        (Space::Values, "Ok") => "result::Result::Ok",
        (Space::Values, "Err") => "result::Result::Err",
        _ => return Meaning::Absent,
    };
    Meaning::Std(path.into())
}
