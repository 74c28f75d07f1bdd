//! Reads the declarations of each file into scopes, and lists the code that can be executed.

use std::ops::Range;
use std::path::{Path, PathBuf};

use syn::spanned::Spanned;
use syn::visit::{self, Visit};

use super::macros::CONDITIONAL_ITEMS;
use super::modules::folder_of;
use super::{Entry, Item, Meaning, Names, Scope, ScopeId, Space, Target, identifiers, spelled};
use crate::prove::Source;
use crate::prove::attributes::{is_conditional, may_rewrite};

/// A function, or the value of a constant.
pub struct Body<'a> {
    pub source: usize,
    pub range: Range<usize>,
    pub code: Code<'a>,
    /// Where a function starts, attributes and all, if it can be given a symbol of our choice.
    pub start: Option<usize>,
    /// An attribute macro on it or around it may compile something other than what we read.
    pub may_be_rewritten: bool,
    /// A shared borrow may outlive its lifetime here, as a raw pointer.
    pub may_use_pointers: bool,
    pub scope: ScopeId,
    pub(super) owner: Owner<'a>,
}

#[derive(Clone, Copy)]
pub enum Code<'a> {
    Function(&'a syn::Signature, &'a syn::Block),
    Constant(&'a syn::Type, &'a syn::Expr),
}

#[derive(Clone, Copy)]
pub(super) enum Owner<'a> {
    None,
    Impl(ScopeId, &'a syn::ItemImpl),
    Trait(&'a syn::Generics),
}

/// What cannot be settled until all files are read.
#[derive(Default)]
pub(super) struct Loose<'a> {
    pub modules: Vec<FileModule>,
    pub moved_files: Vec<PathBuf>,
    pub globs: Vec<(ScopeId, Vec<String>)>,
    pub macro_calls: Vec<(ScopeId, &'a syn::Macro)>,
}

pub(super) struct FileModule {
    pub source: usize,
    pub parent: ScopeId,
    pub name: String,
    pub folder: PathBuf,
    pub is_conditional: bool,
}

impl<'a> Names<'a> {
    pub fn collect(sources: &[Source], files: &'a [Option<syn::File>]) -> Self {
        let (mut names, mut loose) = (Names::default(), Loose::default());
        names.scopes.extend(files.iter().map(|file| Scope { is_open: file.is_none(), ..Scope::default() }));
        for (source, file) in files.iter().enumerate() {
            let folder = Some(folder_of(Path::new(sources[source].path)));
            let here =
                Here { scope: source, folder, owner: Owner::None, depth: 0, conditional: false, rewritten: false };
            let mut collector =
                Collector { names: &mut names, loose: &mut loose, source, text: sources[source].text, here };
            file.iter().flat_map(|file| &file.items).for_each(|item| collector.visit_item(item));
        }
        names.link(sources, loose);
        names
    }

    pub(super) fn declare(&mut self, scope: ScopeId, name: String, entry: Entry) {
        self.scopes[scope].entries.entry(name).or_default().push(entry);
    }

    pub(super) fn declare_unknown(&mut self, scope: ScopeId, name: String) {
        for space in [Space::Types, Space::Values] {
            let target = Target::Declared(space, Meaning::Unknown);
            self.declare(scope, name.clone(), Entry { target, is_conditional: true });
        }
    }
}

struct Collector<'a, 'n> {
    names: &'n mut Names<'a>,
    loose: &'n mut Loose<'a>,
    source: usize,
    text: &'n str,
    here: Here<'a>,
}

#[derive(Clone)]
struct Here<'a> {
    scope: ScopeId,
    folder: Option<PathBuf>,
    owner: Owner<'a>,
    /// Blocks entered within the scope. A body has one scope, so an item in an inner block counts as conditional.
    depth: usize,
    conditional: bool,
    rewritten: bool,
}

impl<'a> Collector<'a, '_> {
    fn within(&mut self, attributes: &[syn::Attribute], visit: impl FnOnce(&mut Self)) {
        let outside = self.here.clone();
        self.here.conditional |= is_conditional(attributes) || self.here.depth > 1;
        self.here.rewritten |= may_rewrite(attributes);
        visit(self);
        self.here = outside;
    }

    fn enter(&mut self, scope: Scope) -> ScopeId {
        self.names.scopes.push(scope);
        (self.here.scope, self.here.depth, self.here.conditional) = (self.names.scopes.len() - 1, 0, false);
        self.here.scope
    }

    fn declare(&mut self, name: &syn::Ident, space: Space, meaning: Meaning) {
        let meaning = if self.here.rewritten || self.here.depth > 1 { Meaning::Unknown } else { meaning };
        let entry = Entry { target: Target::Declared(space, meaning), is_conditional: self.here.conditional };
        self.names.declare(self.here.scope, spelled(name), entry);
    }

    fn declare_item(&mut self, name: &syn::Ident, spaces: &[Space], item: Item<'a>) {
        self.names.items.push((self.here.scope, item));
        for &space in spaces {
            self.declare(name, space, Meaning::Item(self.names.items.len() - 1));
        }
    }

    fn body(&mut self, code: Code<'a>, start: Option<usize>) {
        let scope = self.enter(Scope { outer: Some(self.here.scope), ..Scope::default() });
        let owner = std::mem::replace(&mut self.here.owner, Owner::None);
        self.here.folder = None;
        let range = match code {
            Code::Function(_, block) => block.brace_token.span.join().byte_range(),
            Code::Constant(_, value) => value.span().byte_range(),
        };
        let (may_be_rewritten, text) = (self.here.rewritten, self.text.get(range.clone()).unwrap_or_default());
        let may_use_pointers = ["unsafe", "*const", "*mut"].iter().any(|sign| text.contains(sign));
        self.names.bodies.push(Body {
            source: self.source,
            range,
            code,
            start,
            may_be_rewritten,
            may_use_pointers,
            scope,
            owner,
        });
        match code {
            Code::Function(_, block) => self.visit_block(block),
            Code::Constant(_, value) => {
                self.here.depth = 1;
                self.visit_expr(value);
            }
        }
    }

    fn import(&mut self, tree: &syn::UseTree, mut path: Vec<String>) {
        let (name, alias) = match tree {
            syn::UseTree::Path(step) => {
                path.push(spelled(&step.ident));
                return self.import(&step.tree, path);
            }
            syn::UseTree::Group(group) => return group.items.iter().for_each(|tree| self.import(tree, path.clone())),
            syn::UseTree::Glob(_) if self.here.depth > 1 => return self.names.scopes[self.here.scope].is_open = true,
            syn::UseTree::Glob(_) => return self.loose.globs.push((self.here.scope, path)),
            syn::UseTree::Name(leaf) => (&leaf.ident, None),
            syn::UseTree::Rename(leaf) => (&leaf.ident, Some(spelled(&leaf.rename))),
        };
        path.extend((name != "self").then(|| spelled(name)));
        if let Some(name) = alias.or_else(|| path.last().cloned()) {
            let entry = Entry { target: Target::Import(path), is_conditional: self.here.conditional };
            self.names.declare(self.here.scope, name, entry);
        }
    }

    fn module(&mut self, module: &'a syn::ItemMod) {
        let name = spelled(&module.ident);
        let moved: Vec<PathBuf> = module.attrs.iter().flat_map(paths_in).collect();
        let folder = self.here.folder.as_ref().filter(|_| moved.is_empty()).map(|folder| folder.join(&name));
        self.loose.moved_files.extend(moved);
        let parent = self.names.module_of(self.here.scope);
        match (&module.content, folder) {
            (Some(_), _) if name == CONDITIONAL_ITEMS => self.here.conditional = true,
            (Some(_), folder) => {
                self.declare(&module.ident, Space::Types, Meaning::Module(self.names.scopes.len()));
                self.enter(Scope { parent: Some(parent), ..Scope::default() });
                self.here.folder = folder;
            }
            (None, Some(folder)) => {
                let is_conditional = self.here.conditional;
                self.loose.modules.push(FileModule { source: self.source, parent, name, folder, is_conditional });
            }
            (None, None) => self.declare(&module.ident, Space::Types, Meaning::Unknown),
        }
        module.content.iter().flat_map(|(_, items)| items).for_each(|item| self.visit_item(item));
    }

    fn macro_item(&mut self, defined: Option<&syn::Ident>, call: &'a syn::Macro) {
        self.names.trait_methods.extend(self.names.macros.note(defined, call.tokens.clone()));
        match defined {
            Some(name) => self.declare(name, Space::Macros, Meaning::Unknown),
            None => self.loose.macro_calls.push((self.here.scope, call)),
        }
    }

    fn item(&mut self, item: &'a syn::Item) {
        use Space::{Types, Values};
        match item {
            syn::Item::Struct(it) if matches!(it.fields, syn::Fields::Named(_)) => {
                self.declare_item(&it.ident, &[Types], Item::Struct(it));
            }
            syn::Item::Struct(it) => self.declare_item(&it.ident, &[Types, Values], Item::Struct(it)),
            syn::Item::Enum(it) => self.declare_item(&it.ident, &[Types], Item::Enum(it)),
            syn::Item::Type(it) => self.declare_item(&it.ident, &[Types], Item::Alias(it)),
            syn::Item::Union(it) => self.declare(&it.ident, Types, Meaning::Unknown),
            syn::Item::Const(it) => {
                self.declare_item(&it.ident, &[Values], Item::Const(it));
                self.body(Code::Constant(&it.ty, &it.expr), None);
            }
            syn::Item::Static(it) => {
                self.declare(&it.ident, Values, Meaning::Unknown);
                self.body(Code::Constant(&it.ty, &it.expr), None);
            }
            syn::Item::Fn(it) => {
                self.declare_item(&it.sig.ident, &[Values], Item::Function(&it.sig));
                self.body(Code::Function(&it.sig, &it.block), start_of(&it.attrs, &it.vis, &it.sig));
            }
            syn::Item::Impl(it) => {
                self.names.impls.push((self.here.scope, it));
                self.here.owner = Owner::Impl(self.here.scope, it);
                it.items.iter().for_each(|member| self.visit_impl_item(member));
            }
            syn::Item::Trait(it) => {
                self.declare(&it.ident, Types, Meaning::Unknown);
                self.here.owner = Owner::Trait(&it.generics);
                it.items.iter().for_each(|member| self.visit_trait_item(member));
            }
            syn::Item::ExternCrate(it) => {
                let name = it.rename.as_ref().map_or(&it.ident, |(_, name)| name);
                self.declare(name, Types, super::external_crate(&spelled(&it.ident)));
            }
            syn::Item::Use(it) => self.import(&it.tree, it.leading_colon.iter().map(|_| String::new()).collect()),
            syn::Item::Mod(it) => self.module(it),
            syn::Item::Macro(it) => self.macro_item(it.ident.as_ref(), &it.mac),
            syn::Item::ForeignMod(it) => it.items.iter().for_each(|member| self.visit_foreign_item(member)),
            _ => self.names.scopes[self.here.scope].is_open = true,
        }
    }
}

impl<'a> Visit<'a> for Collector<'a, '_> {
    fn visit_item(&mut self, item: &'a syn::Item) {
        let attributes: &[syn::Attribute] = match item {
            syn::Item::Const(syn::ItemConst { attrs, .. })
            | syn::Item::Enum(syn::ItemEnum { attrs, .. })
            | syn::Item::ExternCrate(syn::ItemExternCrate { attrs, .. })
            | syn::Item::Fn(syn::ItemFn { attrs, .. })
            | syn::Item::Impl(syn::ItemImpl { attrs, .. })
            | syn::Item::Mod(syn::ItemMod { attrs, .. })
            | syn::Item::Static(syn::ItemStatic { attrs, .. })
            | syn::Item::Struct(syn::ItemStruct { attrs, .. })
            | syn::Item::Trait(syn::ItemTrait { attrs, .. })
            | syn::Item::Type(syn::ItemType { attrs, .. })
            | syn::Item::Use(syn::ItemUse { attrs, .. }) => attrs,
            _ => &[],
        };
        self.within(attributes, |this| this.item(item));
    }

    fn visit_impl_item_fn(&mut self, it: &'a syn::ImplItemFn) {
        self.within(&it.attrs, |this| {
            this.body(Code::Function(&it.sig, &it.block), start_of(&it.attrs, &it.vis, &it.sig))
        });
    }

    fn visit_impl_item_const(&mut self, it: &'a syn::ImplItemConst) {
        self.within(&it.attrs, |this| this.body(Code::Constant(&it.ty, &it.expr), None));
    }

    fn visit_trait_item_fn(&mut self, it: &'a syn::TraitItemFn) {
        self.names.trait_methods.insert(spelled(&it.sig.ident));
        if let Some(block) = &it.default {
            self.within(&it.attrs, |this| this.body(Code::Function(&it.sig, block), None));
        }
    }

    fn visit_foreign_item(&mut self, it: &'a syn::ForeignItem) {
        let name = match it {
            syn::ForeignItem::Fn(function) => vec![function.sig.ident.clone()],
            syn::ForeignItem::Static(variable) => vec![variable.ident.clone()],
            other => identifiers(quote::ToTokens::to_token_stream(other)),
        };
        name.iter().for_each(|name| self.names.declare_unknown(self.here.scope, spelled(name)));
    }

    fn visit_stmt_macro(&mut self, it: &'a syn::StmtMacro) {
        self.macro_item(None, &it.mac);
    }

    fn visit_block(&mut self, block: &'a syn::Block) {
        self.here.depth += 1;
        visit::visit_block(self, block);
        self.here.depth -= 1;
    }
}

fn start_of(attributes: &[syn::Attribute], visibility: &syn::Visibility, signature: &syn::Signature) -> Option<usize> {
    let has_symbol =
        |it: &syn::Attribute| ["no_mangle", "export_name", "unsafe"].iter().any(|name| it.path().is_ident(name));
    let first = match (attributes.iter().find(|it| matches!(it.style, syn::AttrStyle::Outer)), visibility) {
        (Some(attribute), _) => attribute.pound_token.span,
        (None, syn::Visibility::Inherited) => signature.constness.map_or(signature.fn_token.span, |it| it.span),
        (None, visibility) => visibility.span(),
    };
    (!attributes.iter().any(has_symbol)).then(|| first.byte_range().start)
}

/// The files that a `#[path]` names, also from within a `cfg_attr`.
fn paths_in(attribute: &syn::Attribute) -> Vec<PathBuf> {
    let text = quote::ToTokens::to_token_stream(&attribute.meta).to_string();
    let mentions = if attribute.path().is_ident("doc") { "" } else { text.as_str() }.split("path =").skip(1);
    mentions.map(|rest| rest.split('"').nth(1).unwrap_or_default().into()).collect()
}
