//! What one package declares: its enums, the signatures of its functions, and which of its names other crates can use.
//!
//! Everything is matched by name, without name resolution, so the answers are guesses. The compiler decides whether a
//! mutant that rests on one is viable.

use std::collections::{HashMap, HashSet};

use quote::ToTokens;
use syn::visit::{self, Visit};
use syn::{Attribute, FnArg, GenericArgument, PathArguments, ReturnType, Signature, Type, Visibility};

use super::spelling::spelled;
use super::syntax::{is_pub, last_name, type_name};
use crate::source::attributes::{Exemptions, conditions};
use crate::source::{Parsed, SourceFile, macros};

const TYPES_WITH_A_DEFAULT: [&str; 25] = [
    "bool", "char", "f32", "f64", "i8", "i16", "i32", "i64", "i128", "isize", "u8", "u16", "u32", "u64", "u128",
    "usize", "BTreeMap", "BTreeSet", "Duration", "HashMap", "HashSet", "Option", "PathBuf", "String", "Vec",
];

#[derive(Default)]
pub struct Declarations {
    /// The variants of each enum, keyed by its name. Several enums may share a name.
    enums: HashMap<String, Vec<Vec<Variant>>>,
    functions: HashMap<String, Vec<Function>>,
    types_with_a_default: HashSet<String>,
    /// Maps each type, trait and module that is declared `pub` to the modules around it, from that of its file inwards.
    public: HashMap<String, Vec<String>>,
    /// The names in the result of a `pub fn`, in a `pub` field or alias, or in an associated type, other than the name
    /// of their owner.
    handed_out: HashSet<String>,
    /// The names that a `pub use` re-exports, and the modules that it re-exports with a glob.
    exported: HashSet<String>,
}

struct Variant {
    name: String,
    fields: String,
}

pub struct Function {
    pub owner: Option<String>,
    pub has_a_receiver: bool,
    /// The type of each parameter but the receiver.
    pub parameters: Vec<String>,
    pub output: Option<Type>,
}

impl Declarations {
    /// Returns the declarations of each package, without those of test code.
    pub fn by_package(files: &[Parsed]) -> HashMap<String, Self> {
        let mut packages = HashMap::<_, Self>::new();
        for Parsed { file, tree, exemptions } in files.iter().filter(|parsed| !parsed.exemptions.is_test) {
            let found = packages.entry(file.package.clone()).or_default();
            Search { found, exemptions, owner: None, modules: vec![module_of(file).to_owned()] }.visit_file(tree);
        }
        packages
    }

    /// Returns the next variant of the enum `owner` that has the same fields as `name`, wrapping around at the end.
    /// Returns `None` if several enums are called `owner`.
    pub fn other_variant(&self, owner: &str, name: &str, has_fields: bool) -> Option<&str> {
        let [variants] = &self.enums.get(owner)?[..] else { return None };
        let at = variants.iter().position(|it| it.name == name && it.fields.is_empty() != has_fields)?;
        let mut others = variants[at + 1..].iter().chain(&variants[..at]);
        others.find(|other| other.fields == variants[at].fields).map(|other| other.name.as_str())
    }

    pub fn functions(&self, name: &str) -> &[Function] {
        self.functions.get(name).map_or(&[], Vec::as_slice)
    }

    /// Guesses whether `ty` implements `Default`. `owner` is the type that `Self` stands for.
    pub fn has_a_default(&self, ty: &Type, owner: Option<&str>) -> bool {
        match ty {
            Type::Tuple(tuple) => tuple.elems.iter().all(|part| self.has_a_default(part, owner)),
            Type::Reference(to) => matches!(*to.elem, Type::Slice(_)) || type_name(&to.elem).as_deref() == Some("str"),
            _ => type_name(ty).is_some_and(|name| {
                let name = owner.filter(|_| name == "Self").unwrap_or(&name);
                TYPES_WITH_A_DEFAULT.contains(&name) || self.types_with_a_default.contains(name)
            }),
        }
    }

    /// Guesses whether another crate can name the function or type `name` that `file` declares.
    pub fn is_exported(&self, name: &str, file: &SourceFile, inline_modules: &[String]) -> bool {
        self.can_be_named(name, inline_modules.iter().map(String::as_str).chain([module_of(file)]))
    }

    /// Guesses whether another crate can call the methods of this type or trait. A method call needs no path, so it is
    /// enough that the package hands out such a value.
    pub fn is_public(&self, name: &str) -> bool {
        let is_within_reach = |modules: &Vec<String>| {
            self.handed_out.contains(name) || self.can_be_named(name, modules.iter().map(String::as_str))
        };
        self.public.get(name).is_some_and(is_within_reach)
    }

    fn can_be_named<'a>(&self, name: &str, mut modules: impl Iterator<Item = &'a str>) -> bool {
        let is_open = |it: &str| it == "lib" || self.public.contains_key(it) || self.exported.contains(it);
        self.exported.contains(name) || modules.all(is_open)
    }
}

fn module_of(file: &SourceFile) -> &str {
    let stem = file.path.file_stem().unwrap_or_default();
    if stem == "mod" { file.path.parent().and_then(|it| it.file_name()).unwrap_or(stem) } else { stem }
}

impl Function {
    /// Returns `T` if the function returns `Result<T, _>` or `Option<T>`.
    pub fn success(&self) -> Option<&Type> {
        let Type::Path(named) = self.output.as_ref()? else { return None };
        let last = named.path.segments.last().filter(|it| it.ident == "Option" || it.ident == "Result")?;
        let PathArguments::AngleBracketed(generics) = &last.arguments else { return None };
        generics.args.iter().find_map(|it| if let GenericArgument::Type(ty) = it { Some(ty) } else { None })
    }

    /// Returns whether this is a method that returns its own type, as a builder's setter does.
    pub fn is_a_setter(&self) -> bool {
        let output = self.output.as_ref().map(|ty| if let Type::Reference(to) = ty { &*to.elem } else { ty });
        let is_own_type = output.and_then(type_name).is_some_and(|it| it == "Self" || Some(it) == self.owner);
        self.has_a_receiver && is_own_type
    }
}

struct Search<'a> {
    found: &'a mut Declarations,
    exemptions: &'a Exemptions,
    owner: Option<String>,
    modules: Vec<String>,
}

impl Search<'_> {
    fn add_type(&mut self, attributes: &[Attribute], visibility: &Visibility, name: &syn::Ident) {
        let derives_default = |it: &Attribute| it.path().is_ident("derive") && spelled(&it.meta).contains("Default");
        self.found.types_with_a_default.extend(attributes.iter().any(derives_default).then(|| name.to_string()));
        self.found.public.extend(is_pub(visibility).then(|| (name.to_string(), self.modules.clone())));
    }

    fn hand_out(&mut self, ty: &impl ToTokens) {
        let code = spelled(ty);
        let names = code.split(|mark: char| !mark.is_alphanumeric() && mark != '_');
        self.found.handed_out.extend(names.filter(|name| self.owner.as_deref() != Some(name)).map(str::to_owned));
    }

    fn is_test_code(&self, attributes: &[Attribute]) -> bool {
        self.exemptions.under(attributes).is_test
    }
}

impl<'ast> Visit<'ast> for Search<'_> {
    fn visit_item_mod(&mut self, module: &'ast syn::ItemMod) {
        if !self.is_test_code(&module.attrs) {
            self.add_type(&[], &module.vis, &module.ident);
            self.modules.push(module.ident.to_string());
            visit::visit_item_mod(self, module);
            self.modules.pop();
        }
    }

    fn visit_item_struct(&mut self, item: &'ast syn::ItemStruct) {
        self.add_type(&item.attrs, &item.vis, &item.ident);
        item.fields.iter().filter(|field| is_pub(&field.vis)).for_each(|field| self.hand_out(&field.ty));
    }

    fn visit_item_type(&mut self, item: &'ast syn::ItemType) {
        if is_pub(&item.vis) {
            self.hand_out(&item.ty);
        }
    }

    fn visit_impl_item_type(&mut self, item: &'ast syn::ImplItemType) {
        self.hand_out(&item.ty);
    }

    fn visit_impl_item_fn(&mut self, item: &'ast syn::ImplItemFn) {
        if is_pub(&item.vis) {
            self.hand_out(&item.sig.output);
        }
        self.visit_signature(&item.sig);
    }

    fn visit_item_enum(&mut self, item: &'ast syn::ItemEnum) {
        self.add_type(&item.attrs, &item.vis, &item.ident);
        let always_there = item.variants.iter().filter(|variant| conditions(&variant.attrs).next().is_none());
        let variants = always_there.map(|it| Variant { name: it.ident.to_string(), fields: spelled(&it.fields) });
        self.found.enums.entry(item.ident.to_string()).or_default().push(variants.collect());
    }

    fn visit_item_trait(&mut self, item: &'ast syn::ItemTrait) {
        self.add_type(&[], &item.vis, &item.ident);
        self.owner = Some(item.ident.to_string());
        visit::visit_item_trait(self, item);
        self.owner = None;
    }

    fn visit_item_impl(&mut self, item: &'ast syn::ItemImpl) {
        if !self.is_test_code(&item.attrs) {
            self.owner = type_name(&item.self_ty);
            let is_default = item.trait_.as_ref().is_some_and(|(name, _)| last_name(name) == "Default");
            self.found.types_with_a_default.extend(self.owner.clone().filter(|_| is_default));
            visit::visit_item_impl(self, item);
            self.owner = None;
        }
    }

    fn visit_item_fn(&mut self, item: &'ast syn::ItemFn) {
        if !self.is_test_code(&item.attrs) {
            if is_pub(&item.vis) {
                self.hand_out(&item.sig.output);
            }
            self.visit_signature(&item.sig);
        }
    }

    fn visit_signature(&mut self, signature: &'ast Signature) {
        let types =
            signature.inputs.iter().filter_map(|it| if let FnArg::Typed(it) = it { Some(&it.ty) } else { None });
        let function = Function {
            owner: self.owner.clone(),
            has_a_receiver: signature.receiver().is_some(),
            parameters: types.map(spelled).collect(),
            output: if let ReturnType::Type(_, ty) = &signature.output { Some((**ty).clone()) } else { None },
        };
        self.found.functions.entry(signature.ident.to_string()).or_default().push(function);
    }

    fn visit_item_use(&mut self, item: &'ast syn::ItemUse) {
        if is_pub(&item.vis) {
            self.visit_use_tree(&item.tree);
        }
    }

    fn visit_use_tree(&mut self, tree: &'ast syn::UseTree) {
        match tree {
            syn::UseTree::Name(syn::UseName { ident }) | syn::UseTree::Rename(syn::UseRename { ident, .. }) => {
                self.found.exported.insert(ident.to_string());
            }
            syn::UseTree::Path(path) if matches!(*path.tree, syn::UseTree::Glob(_)) => {
                self.found.exported.insert(path.ident.to_string());
            }
            _ => visit::visit_use_tree(self, tree),
        }
    }

    fn visit_item_macro(&mut self, item: &'ast syn::ItemMacro) {
        macros::items(&item.mac).iter().flat_map(|branch| &branch.1).for_each(|item| Visit::visit_item(self, item));
    }

    fn visit_block(&mut self, _: &'ast syn::Block) {}

    fn visit_expr(&mut self, _: &'ast syn::Expr) {}
}
