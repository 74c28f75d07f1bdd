//! The types that the prover understands, and how declarations give them.

use std::rc::Rc;

use super::collect::{Body, Code, Owner};
use super::{Entry, Item, ItemId, Meaning, Names, ScopeId, Space, Target, spelled};
use crate::prove::attributes::{derives, is_conditional, may_rewrite};

const MAX_DEPTH: usize = 8;
const MAX_TUPLE: usize = 12;

/// Methods that a derive or a blanket impl gives to any type. One may be picked before an inherent method.
const UNIVERSAL_METHODS: &[&str] = &[
    "borrow",
    "borrow_mut",
    "clamp",
    "clone",
    "cmp",
    "eq",
    "fmt",
    "ge",
    "gt",
    "hash",
    "into",
    "le",
    "lt",
    "max",
    "min",
    "ne",
    "partial_cmp",
    "to_owned",
    "to_string",
    "try_into",
    "type_id",
];

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Ty {
    #[default]
    Unknown,
    /// Unknown, but without a destructor: a float, say.
    Inert,
    /// The integer type, not yet inferred, of the variable declared at this position.
    Pending(usize),
    Scalar(Scalar),
    Tuple(Rc<[Ty]>),
    Option(Rc<Ty>),
    Result(Rc<Ty>, Rc<Ty>),
    Shared(Rc<Ty>),
    Unique(Rc<Ty>),
    Sequence(Sequence, Rc<Ty>),
    Declared(ItemId),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sequence {
    Slice,
    Array(Option<u64>),
    Vec,
    Str,
    String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scalar {
    Bool,
    Char,
    Integer(Integer),
    /// An enum that is `Copy` and has no fields, as the index of its variant.
    Enum(ItemId),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Integer {
    /// `None` for `usize` and `isize`.
    pub bits: Option<u32>,
    pub signed: bool,
}

impl Scalar {
    pub const USIZE: Scalar = Scalar::Integer(Integer { bits: None, signed: false });
    pub const U8: Scalar = Scalar::Integer(Integer { bits: Some(8), signed: false });

    pub fn named(name: &str) -> Option<Scalar> {
        let bits = match name.strip_prefix(['u', 'i']) {
            _ if name == "bool" => return Some(Scalar::Bool),
            _ if name == "char" => return Some(Scalar::Char),
            Some("size") => None,
            Some(bits @ ("8" | "16" | "32" | "64" | "128")) => bits.parse().ok(),
            _ => return None,
        };
        Some(Scalar::Integer(Integer { bits, signed: name.starts_with('i') }))
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Scalar::Integer(Integer { signed: true, .. }))
    }

    pub fn is_integer(self) -> bool {
        matches!(self, Scalar::Integer(_))
    }
}

impl Ty {
    pub const BOOL: Ty = Ty::Scalar(Scalar::Bool);

    pub fn unit() -> Ty {
        Ty::Tuple(Rc::new([]))
    }

    pub fn item(&self) -> Option<ItemId> {
        if let Ty::Declared(id) | Ty::Scalar(Scalar::Enum(id)) = self { Some(*id) } else { None }
    }

    pub fn is_reference(&self) -> bool {
        matches!(self, Ty::Shared(_) | Ty::Unique(_))
    }

    /// No part of it is left to inference.
    pub fn is_settled(&self) -> bool {
        match self {
            Ty::Scalar(_) => true,
            Ty::Unknown | Ty::Inert | Ty::Pending(_) | Ty::Declared(_) => false,
            Ty::Tuple(parts) => parts.iter().all(Ty::is_settled),
            Ty::Result(ok, error) => ok.is_settled() && error.is_settled(),
            Ty::Option(inner) | Ty::Shared(inner) | Ty::Unique(inner) | Ty::Sequence(_, inner) => inner.is_settled(),
        }
    }
}

/// Where a path is written.
#[derive(Clone, Default)]
pub struct Context {
    pub scope: ScopeId,
    pub(super) this: Ty,
    pub(super) parameters: Vec<(String, Ty)>,
}

impl Context {
    pub fn at(scope: ScopeId) -> Self {
        Context { scope, ..Context::default() }
    }

    pub fn this(&self) -> &Ty {
        &self.this
    }

    pub fn with(mut self, generics: &syn::Generics) -> Self {
        let types = generics.type_params().map(|parameter| &parameter.ident);
        let constants = generics.const_params().map(|parameter| &parameter.ident);
        self.parameters.extend(types.chain(constants).map(|name| (spelled(name), Ty::Unknown)));
        self
    }
}

impl<'a> Names<'a> {
    pub fn context_of(&self, body: &Body) -> Context {
        let outer = match body.owner {
            Owner::None => Context::default(),
            Owner::Impl(scope, block) => self.impl_context(scope, block),
            Owner::Trait(generics) => Context::default().with(generics),
        };
        let context = Context { scope: body.scope, ..outer };
        if let Code::Function(signature, _) = body.code { context.with(&signature.generics) } else { context }
    }

    pub fn is_generic(&self, body: &Body) -> bool {
        matches!(body.owner, Owner::Trait(_)) || !self.context_of(body).parameters.is_empty()
    }

    /// Something in the workspace may be a type with this name.
    pub fn may_be_declared(&self, body: &Body, name: &str) -> bool {
        let is_declared = |entry: &Entry| matches!(entry.target, Target::Declared(Space::Types, ref it) if !matches!(it, Meaning::Module(_)));
        self.context_of(body).parameters.iter().any(|(parameter, _)| parameter == name)
            || self.scopes.iter().filter_map(|scope| scope.entries.get(name)).flatten().any(is_declared)
    }

    /// A signature does not see the items that its body declares.
    pub fn outside(&self, context: &Context) -> Context {
        Context { scope: self.scopes[context.scope].outer.unwrap_or(context.scope), ..context.clone() }
    }

    pub(super) fn impl_context(&self, scope: ScopeId, block: &syn::ItemImpl) -> Context {
        let context = Context::at(scope).with(&block.generics);
        Context { this: self.ty(&context, &block.self_ty), ..context }
    }

    pub fn ty(&self, context: &Context, ty: &syn::Type) -> Ty {
        self.nested_ty(context, ty, 0)
    }

    pub fn output(&self, context: &Context, output: &syn::ReturnType) -> Ty {
        if let syn::ReturnType::Type(_, ty) = output { self.ty(context, ty) } else { Ty::unit() }
    }

    fn nested_ty(&self, context: &Context, ty: &syn::Type, depth: usize) -> Ty {
        let inner = |ty| self.nested_ty(context, ty, depth + 1);
        match ty {
            _ if depth > MAX_DEPTH => Ty::Unknown,
            syn::Type::Paren(it) => inner(&it.elem),
            syn::Type::Reference(it) if it.mutability.is_some() => Ty::Unique(inner(&it.elem).into()),
            syn::Type::Reference(it) => Ty::Shared(inner(&it.elem).into()),
            syn::Type::Slice(it) => Ty::Sequence(Sequence::Slice, inner(&it.elem).into()),
            syn::Type::Array(it) => {
                let length = match &it.len {
                    syn::Expr::Lit(syn::ExprLit { lit: syn::Lit::Int(length), .. }) => length.base10_parse().ok(),
                    _ => None,
                };
                Ty::Sequence(Sequence::Array(length), inner(&it.elem).into())
            }
            syn::Type::Tuple(it) if it.elems.len() <= MAX_TUPLE => {
                Ty::Tuple(it.elems.iter().map(|ty| self.nested_ty(context, ty, depth + 2)).collect())
            }
            syn::Type::Path(it) if it.qself.is_none() => self.path_ty(context, &it.path, depth),
            _ => Ty::Unknown,
        }
    }

    fn path_ty(&self, context: &Context, path: &syn::Path, depth: usize) -> Ty {
        if path.is_ident("Self") {
            return context.this.clone();
        }
        if let Some(name) = path.get_ident().map(spelled)
            && let Some((_, ty)) = context.parameters.iter().find(|(parameter, _)| *parameter == name)
        {
            return ty.clone();
        }
        let argument = |index: usize| {
            let Some(syn::PathArguments::AngleBracketed(all)) = path.segments.last().map(|last| &last.arguments) else {
                return Ty::Unknown;
            };
            match all.args.iter().filter(|it| !matches!(it, syn::GenericArgument::Lifetime(_))).nth(index) {
                Some(syn::GenericArgument::Type(ty)) => self.nested_ty(context, ty, depth + 1),
                _ => Ty::Unknown,
            }
        };
        match self.resolve(context, path, Space::Types) {
            Meaning::Std(name) => match &*name {
                "option::Option" => Ty::Option(argument(0).into()),
                "result::Result" => Ty::Result(argument(0).into(), argument(1).into()),
                "io::Result" => Ty::Result(argument(0).into(), Ty::Unknown.into()),
                "fmt::Result" => Ty::Result(Ty::unit().into(), Ty::Inert.into()),
                "vec::Vec" => Ty::Sequence(Sequence::Vec, argument(0).into()),
                "string::String" => Ty::Sequence(Sequence::String, Ty::Inert.into()),
                "str" => Ty::Sequence(Sequence::Str, Ty::Inert.into()),
                "f32" | "f64" => Ty::Inert,
                other => Scalar::named(other).map_or(Ty::Unknown, Ty::Scalar),
            },
            Meaning::Item(id) => match self.items[id] {
                (scope, Item::Alias(alias)) if alias.generics.const_params().next().is_none() => {
                    let names = alias.generics.type_params().map(|parameter| spelled(&parameter.ident));
                    let parameters = names.zip((0..).map(argument)).collect();
                    self.nested_ty(&Context { scope, this: Ty::Unknown, parameters }, &alias.ty, depth + 1)
                }
                _ => self.declared(id),
            },
            _ => Ty::Unknown,
        }
    }

    pub fn declared(&self, id: ItemId) -> Ty {
        match self.items[id].1 {
            Item::Enum(it) if it.variants.iter().all(|v| v.fields.is_empty()) && self.derives(id, "Copy") => {
                Ty::Scalar(Scalar::Enum(id))
            }
            Item::Enum(_) | Item::Struct(_) => Ty::Declared(id),
            _ => Ty::Unknown,
        }
    }

    /// The type has the standard derive of this trait, whatever its arguments.
    pub fn derives(&self, id: ItemId, name: &str) -> bool {
        let (scope, attributes, generics) = match self.items[id] {
            (scope, Item::Enum(it)) => (scope, &it.attrs, &it.generics),
            (scope, Item::Struct(it)) => (scope, &it.attrs, &it.generics),
            _ => return false,
        };
        generics.type_params().next().is_none()
            && derives(attributes, name)
            && self.is_std_macro(scope, &[name.to_owned()])
    }

    pub fn variant_count(&self, id: ItemId) -> usize {
        if let Item::Enum(it) = self.items[id].1 { it.variants.len() } else { 1 }
    }

    pub fn is_unit_variant(&self, id: ItemId, index: usize) -> bool {
        matches!(self.fields(id, Some(index)), Some((syn::Fields::Unit, _)))
    }

    fn fields(&self, id: ItemId, variant: Option<usize>) -> Option<(&'a syn::Fields, &'a syn::Generics)> {
        match (self.items[id].1, variant) {
            (Item::Struct(it), None) => Some((&it.fields, &it.generics)),
            (Item::Enum(it), Some(index)) => Some((&it.variants.iter().nth(index)?.fields, &it.generics)),
            _ => None,
        }
    }

    /// The type of a field, by name or by number, if the code in `from` surely means that field.
    pub fn field(&self, id: ItemId, variant: Option<usize>, name: &str, from: ScopeId) -> Option<Ty> {
        let (fields, generics) = self.fields(id, variant)?;
        let field = match name.parse::<usize>() {
            Ok(_) if fields.iter().any(|field| is_conditional(&field.attrs)) => None,
            Ok(index) => fields.iter().nth(index).filter(|field| field.ident.is_none()),
            Err(_) => fields.iter().find(|field| field.ident.as_ref().is_some_and(|ident| ident == name)),
        }?;
        let scope = self.items[id].0;
        let is_sure = !is_conditional(&field.attrs) && (variant.is_some() || self.is_visible(&field.vis, scope, from));
        is_sure.then(|| self.ty(&Context { this: self.declared(id), ..Context::at(scope) }.with(generics), &field.ty))
    }

    /// The inherent function of a type with this name, unless a trait's might be called in its place.
    pub fn method(&self, id: ItemId, name: &str, from: ScopeId) -> Option<(Context, &'a syn::Signature)> {
        let mut found = None;
        for &(scope, block) in self.impls_of.get(&id)? {
            let named = block.items.iter().filter_map(|item| match item {
                syn::ImplItem::Fn(function) if function.sig.ident == name => Some(function),
                _ => None,
            });
            let implements = block.trait_.as_ref().and_then(|(path, _)| path.segments.last());
            if implements.is_some_and(|last| last.ident == "Iterator") {
                return None;
            }
            for function in named {
                let is_plain = |attributes| !is_conditional(attributes) && !may_rewrite(attributes);
                let is_sure = implements.is_none()
                    && is_plain(&block.attrs)
                    && is_plain(&function.attrs)
                    && self.is_visible(&function.vis, scope, from);
                if !is_sure || found.replace((scope, block, &function.sig)).is_some() {
                    return None;
                }
            }
        }
        let (scope, block, signature) = found?;
        let is_contested = self.is_trait_method(name) || UNIVERSAL_METHODS.contains(&name);
        (!is_contested).then(|| (self.impl_context(scope, block), signature))
    }
}
