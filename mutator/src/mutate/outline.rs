//! Lists the outermost constants, functions and imports of each file, tests included, and every place that may name one
//! of the constants. Matching is by name alone, so it finds some false mentions but misses no real one.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use syn::visit::{self, Visit};
use syn::{Attribute, Block, Signature, Visibility};

use super::syntax::{Exits, inside_of, is_opaque, is_pub, span_of};
use crate::ids::{FileId, ItemId};
use crate::source::attributes::conditions;
use crate::source::{SourceFile, macros};

/// An item with only these attributes can have a twin. Any other attribute could create a use that does not name the
/// item, or clash with the same attribute on its twin.
const PLAIN_ATTRIBUTES: [&str; 9] =
    ["allow", "cfg", "cold", "deprecated", "doc", "expect", "inline", "must_use", "rustfmt"];

#[derive(Default)]
pub struct Outline {
    /// The items are sorted by file, then by position.
    pub items: index_vec::IndexVec<ItemId, Item>,
    /// The mentions of each constant, static and `const fn`, keyed by its name. A declaration counts as a mention.
    pub mentions: HashMap<String, Vec<Mention>>,
    /// The declared types, each as `type Name`, `struct Name` or `enum Name`. An enum with fields counts as a `struct`.
    pub types: HashSet<String>,
    /// Some file uses `paste`, which builds names out of parts, so a use may not spell out the name.
    pub has_pasted_names: bool,
}

pub struct Item {
    pub file: FileId,
    /// The range of the item, without its attributes.
    pub range: Range<usize>,
    pub name: Range<usize>,
    /// The `cfg` attributes on the item itself.
    pub conditions: String,
    pub is_public: bool,
    /// A copy of the item can be declared beside it under another name.
    pub can_have_a_twin: bool,
    pub kind: ItemKind,
}

pub enum ItemKind {
    /// A `const` or a `static`.
    Constant,
    Function {
        inside: Range<usize>,
        is_const: bool,
        is_async: bool,
        can_be_copied: bool,
    },
    Import,
}

pub struct Mention {
    pub file: FileId,
    /// The token that holds the name. For a name inside a string literal, this is the whole literal.
    pub token: Range<usize>,
}

impl Outline {
    pub(super) fn add_items(&mut self, id: FileId, file: &SourceFile, tree: &syn::File) {
        Search { outline: self, id, file, is_of_a_trait: false }.visit_file(tree);
    }

    pub(super) fn find_mentions(&mut self, files: &index_vec::IndexVec<FileId, SourceFile>) {
        let declared = self.items.iter().filter(|item| item.is_evaluable());
        let names: HashSet<_> = declared.map(|item| &files[item.file].text[item.name.clone()]).collect();
        for (id, file) in files.iter_enumerated() {
            self.has_pasted_names |= file.text.contains("paste!") || file.text.contains("paste::");
            for token in file.tokens_in(&(0..file.text.len())) {
                let text = &file.text[token.clone()];
                // A string can name an item only if it is a format string or part of an attribute.
                let may_name = !text.contains('"') || text.contains('{') || self.item_at(id, token.start).is_none();
                let words = text.split(|mark: char| !mark.is_alphanumeric() && mark != '_').filter(|_| may_name);
                for name in words.filter(|word| *word != "_" && names.contains(word)) {
                    self.mentions.entry(name.to_owned()).or_default().push(Mention { file: id, token: token.clone() });
                }
            }
        }
    }

    pub fn item_at(&self, file: FileId, offset: usize) -> Option<ItemId> {
        let after = self.items.raw.partition_point(|item| (item.file, item.range.start) <= (file, offset));
        let id = ItemId::new(after.checked_sub(1)?);
        (self.items[id].file == file && self.items[id].range.contains(&offset)).then_some(id)
    }
}

impl Item {
    /// Returns whether the item may be evaluated at compile time.
    pub fn is_evaluable(&self) -> bool {
        matches!(self.kind, ItemKind::Constant | ItemKind::Function { is_const: true, .. })
    }
}

struct Search<'a> {
    outline: &'a mut Outline,
    id: FileId,
    file: &'a SourceFile,
    is_of_a_trait: bool,
}

impl Search<'_> {
    fn add(
        &mut self,
        attributes: &[Attribute],
        vis: &Visibility,
        rest: Range<usize>,
        name: Range<usize>,
        kind: ItemKind,
    ) {
        let is_plain = |it: &Attribute| PLAIN_ATTRIBUTES.iter().any(|plain| it.path().segments[0].ident == plain);
        let cfgs = conditions(attributes).map(|cfg| format!("#[{}]", self.file.one_line(&span_of(&cfg.meta))));
        self.outline.items.push(Item {
            file: self.id,
            range: if matches!(vis, Visibility::Inherited) { rest } else { span_of(vis).start..rest.end },
            name,
            conditions: cfgs.collect(),
            is_public: is_pub(vis),
            can_have_a_twin: !self.is_of_a_trait && attributes.iter().all(is_plain),
            kind,
        });
    }

    fn function(&mut self, attributes: &[Attribute], vis: &Visibility, signature: &Signature, block: &Block) {
        let kind = ItemKind::Function {
            inside: inside_of(block),
            is_const: signature.constness.is_some(),
            is_async: signature.asyncness.is_some(),
            can_be_copied: !is_opaque(&signature.output) && !Exits::of(block).has_impl,
        };
        let range = span_of(signature).start..block.brace_token.span.close().byte_range().end;
        self.add(attributes, vis, range, span_of(&signature.ident), kind);
    }

    fn in_a_trait(&mut self, is_of_a_trait: bool, walk: impl FnOnce(&mut Self)) {
        self.is_of_a_trait = is_of_a_trait;
        walk(self);
        self.is_of_a_trait = false;
    }
}

impl Visit<'_> for Search<'_> {
    fn visit_item_const(&mut self, item: &syn::ItemConst) {
        let range = span_of(&item.const_token).start..span_of(&item.semi_token).end;
        self.add(&item.attrs, &item.vis, range, span_of(&item.ident), ItemKind::Constant);
    }

    fn visit_item_static(&mut self, item: &syn::ItemStatic) {
        let range = span_of(&item.static_token).start..span_of(&item.semi_token).end;
        self.add(&item.attrs, &item.vis, range, span_of(&item.ident), ItemKind::Constant);
    }

    fn visit_impl_item_const(&mut self, item: &syn::ImplItemConst) {
        let range = span_of(&item.const_token).start..span_of(&item.semi_token).end;
        self.add(&item.attrs, &item.vis, range, span_of(&item.ident), ItemKind::Constant);
    }

    fn visit_item_type(&mut self, item: &syn::ItemType) {
        self.outline.types.insert(format!("type {}", item.ident));
    }

    fn visit_item_struct(&mut self, item: &syn::ItemStruct) {
        self.outline.types.insert(format!("struct {}", item.ident));
    }

    fn visit_item_enum(&mut self, item: &syn::ItemEnum) {
        let kind = if item.variants.iter().all(|variant| variant.fields.is_empty()) { "enum" } else { "struct" };
        self.outline.types.insert(format!("{kind} {}", item.ident));
    }

    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        let range = span_of(&item.use_token).start..span_of(&item.semi_token).end;
        self.add(&item.attrs, &item.vis, range, 0..0, ItemKind::Import);
    }

    fn visit_item_fn(&mut self, item: &syn::ItemFn) {
        self.function(&item.attrs, &item.vis, &item.sig, &item.block);
    }

    fn visit_impl_item_fn(&mut self, item: &syn::ImplItemFn) {
        self.function(&item.attrs, &item.vis, &item.sig, &item.block);
    }

    fn visit_trait_item_fn(&mut self, item: &syn::TraitItemFn) {
        item.default.iter().for_each(|block| self.function(&item.attrs, &Visibility::Inherited, &item.sig, block));
    }

    fn visit_item_impl(&mut self, item: &syn::ItemImpl) {
        self.in_a_trait(item.trait_.is_some(), |search| visit::visit_item_impl(search, item));
    }

    fn visit_item_trait(&mut self, item: &syn::ItemTrait) {
        self.in_a_trait(true, |search| visit::visit_item_trait(search, item));
    }

    fn visit_item_macro(&mut self, item: &syn::ItemMacro) {
        macros::items(&item.mac).iter().flat_map(|branch| &branch.1).for_each(|item| self.visit_item(item));
    }

    fn visit_expr(&mut self, _: &syn::Expr) {}
}
