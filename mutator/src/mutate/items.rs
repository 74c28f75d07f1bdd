//! Walks down through modules, impls and traits to each function and constant.

use std::ops::Range;

use syn::ext::IdentExt;
use syn::visit::{self, Visit};
use syn::{Attribute, Block, Expr, Signature, Type};

use super::exact::Context;
use super::model::{Body, Interface, ProbeKind};
use super::operators::{Role, Use, replaced_body};
use super::spelling::spelled;
use super::syntax::{
    Exits, inside_of, is_opaque, is_pub, item_of_a_plain_iterator, last_name, range_of, span_of, type_name,
};
use super::walker::{Scope, Walker};
use crate::source::attributes::{Exemptions, forced_inlining};
use crate::source::{SkipReason, macros};

impl<'ast> Visit<'ast> for Walker<'_> {
    fn visit_item_mod(&mut self, module: &'ast syn::ItemMod) {
        let exemptions = self.exemptions.under_item(&module.attrs);
        self.item(Some(module.ident.unraw().to_string()), &module.attrs, exemptions, |walker| {
            walker.modules.push(module.ident.to_string());
            module.content.iter().flat_map(|content| &content.1).for_each(|item| walker.visit_item(item));
            walker.modules.pop();
        });
    }

    fn visit_item_impl(&mut self, item: &'ast syn::ItemImpl) {
        let mut exemptions = self.exemptions.under_item(&item.attrs);
        let mut name = spelled(&item.self_ty);
        if let Some((implemented, _)) = &item.trait_ {
            exemptions.is_ignored_by_peer |= last_name(implemented) == "Default";
            name = format!("<impl {} for {name}>", spelled(implemented));
        }
        self.item(Some(name), &item.attrs, exemptions, |walker| {
            walker.is_generic |= is_generic(&item.generics);
            (walker.owner, walker.is_of_a_trait) = (type_name(&item.self_ty), item.trait_.is_some());
            visit::visit_item_impl(walker, item)
        });
    }

    fn visit_item_trait(&mut self, item: &'ast syn::ItemTrait) {
        let exemptions = self.exemptions.under_item(&item.attrs);
        self.item(Some(item.ident.to_string()), &item.attrs, exemptions, |walker| {
            walker.is_generic = true;
            (walker.owner, walker.is_of_a_trait) = (Some(item.ident.to_string()), true);
            visit::visit_item_trait(walker, item)
        });
    }

    fn visit_item_fn(&mut self, item: &'ast syn::ItemFn) {
        let is_exported = is_pub(&item.vis)
            && self.function.is_none()
            && self.declarations.is_exported(&item.sig.ident.to_string(), self.file, &self.modules);
        let interface = Interface { is_exported, ..interface_of(&item.sig) };
        self.function(&item.attrs, (&item.sig, interface), &item.block, self.exemptions.under_item(&item.attrs));
    }

    fn visit_impl_item_fn(&mut self, item: &'ast syn::ImplItemFn) {
        self.method(&item.attrs, &item.sig, &item.block, self.is_of_a_trait || is_pub(&item.vis));
    }

    fn visit_trait_item_fn(&mut self, item: &'ast syn::TraitItemFn) {
        item.default.iter().for_each(|block| self.method(&item.attrs, &item.sig, block, true));
    }

    fn visit_item_const(&mut self, item: &'ast syn::ItemConst) {
        self.named_constant(&item.attrs, &item.ident, &item.ty, &item.expr);
    }

    fn visit_item_static(&mut self, item: &'ast syn::ItemStatic) {
        self.named_constant(&item.attrs, &item.ident, &item.ty, &item.expr);
    }

    fn visit_impl_item_const(&mut self, item: &'ast syn::ImplItemConst) {
        self.named_constant(&item.attrs, &item.ident, &item.ty, &item.expr);
    }

    fn visit_trait_item_const(&mut self, item: &'ast syn::TraitItemConst) {
        item.default.iter().for_each(|(_, value)| self.named_constant(&item.attrs, &item.ident, &item.ty, value));
    }

    fn visit_item(&mut self, item: &'ast syn::Item) {
        use syn::Item::{Enum, Macro, Struct, Type, Union};
        let attributes = match item {
            Enum(syn::ItemEnum { attrs, .. })
            | Macro(syn::ItemMacro { attrs, .. })
            | Struct(syn::ItemStruct { attrs, .. })
            | Type(syn::ItemType { attrs, .. })
            | Union(syn::ItemUnion { attrs, .. }) => &attrs[..],
            _ => &[],
        };
        self.item(None, attributes, self.exemptions.under(attributes), |walker| visit::visit_item(walker, item));
    }

    fn visit_item_macro(&mut self, item: &'ast syn::ItemMacro) {
        let exemptions = Exemptions { is_ignored_by_peer: true, is_under_a_macro: true, ..self.exemptions.clone() };
        for (cfgs, items) in macros::items(&item.mac) {
            self.with_exemptions(exemptions.with_cfgs(cfgs), |walker| {
                items.iter().for_each(|it| walker.visit_item(it))
            });
        }
        self.macro_call(&item.mac);
    }

    fn visit_attribute(&mut self, _: &'ast Attribute) {}

    fn visit_field_value(&mut self, field: &'ast syn::FieldValue) {
        self.under(&field.attrs, |walker| walker.visit_expr(&field.expr));
    }

    fn visit_pat(&mut self, pattern: &'ast syn::Pat) {
        if let syn::Pat::Type(typed) = pattern {
            self.visit_type(&typed.ty);
        }
    }

    fn visit_type(&mut self, ty: &'ast Type) {
        self.at_compile_time(Role::Type, |walker| visit::visit_type(walker, ty));
    }

    fn visit_generic_argument(&mut self, argument: &'ast syn::GenericArgument) {
        self.at_compile_time(Role::Type, |walker| visit::visit_generic_argument(walker, argument));
    }

    fn visit_block(&mut self, block: &'ast Block) {
        self.block(&block.stmts, false);
    }

    fn visit_macro(&mut self, call: &'ast syn::Macro) {
        self.macro_call(call);
    }

    fn visit_expr(&mut self, expr: &'ast Expr) {
        match self.scope {
            Some(_) => self.expression(expr),
            // Outside any body, an expression is an array length, a generic argument or a discriminant.
            None if matches!(expr, Expr::Lit(_) | Expr::Path(_)) => {}
            None => self.constant(String::new(), range_of(expr), None, expr),
        }
    }
}

impl Walker<'_> {
    fn item(
        &mut self,
        name: Option<String>,
        attributes: &[Attribute],
        exemptions: Exemptions,
        walk: impl FnOnce(&mut Self),
    ) {
        let (depth, conditions, scope) = (self.names.len(), self.item_conditions.len(), self.scope.take());
        let outside = (self.is_generic, self.owner.clone(), self.is_of_a_trait);
        self.names.extend(name);
        self.item_conditions += &self.conditions_in(attributes);
        self.with_exemptions(exemptions, walk);
        self.names.truncate(depth);
        self.item_conditions.truncate(conditions);
        (self.scope, (self.is_generic, self.owner, self.is_of_a_trait)) = (scope, outside);
    }

    fn method(&mut self, attributes: &[Attribute], signature: &Signature, block: &Block, is_public: bool) {
        let mut exemptions = self.exemptions.under_item(attributes);
        exemptions.is_ignored_by_peer |= signature.ident == "new";
        let is_exported = is_public && self.owner.as_ref().is_some_and(|owner| self.declarations.is_public(owner));
        let interface = Interface { owner: self.owner.clone(), is_exported, ..interface_of(signature) };
        self.function(attributes, (signature, interface), block, exemptions);
    }

    fn function(
        &mut self,
        attributes: &[Attribute],
        (signature, interface): (&Signature, Interface),
        block: &Block,
        mut exemptions: Exemptions,
    ) {
        if block.stmts.is_empty() {
            return;
        }
        if matches!(signature.safety, syn::Safety::Unsafe(_)) && !self.options.mutates_unsafe {
            exemptions.skipped.get_or_insert(SkipReason::InUnsafeFunction);
        }
        self.item(Some(signature.ident.to_string()), attributes, exemptions, |walker| {
            let full_name = walker.names.join("::");
            let outer_function = walker.function.replace(full_name.clone());
            walker.visit_signature(signature);
            walker.is_generic |= is_generic(&signature.generics);
            let exits = Exits::of(block);
            let item_type = item_of_a_plain_iterator(&signature.output).filter(|_| exits.returned.is_empty());
            walker.start_body(Body {
                file: walker.catalog.files.next_idx(),
                name: signature.ident.to_string(),
                full_name: full_name.clone(),
                name_range: span_of(&signature.ident),
                range: span_of(signature).start..block.brace_token.span.close().byte_range().end,
                inside: inside_of(block),
                entry: walker.catalog.probes.next_idx(),
                is_function: true,
                interface,
                const_token: signature.constness.as_ref().map(span_of),
                forced_inlining: forced_inlining(attributes),
                value_type: None,
                has_opaque_type: signature.asyncness.is_some() || is_opaque(&signature.output),
                conditions: walker.conditions_in(attributes),
                can_be_copied: (item_type.is_some() || !is_opaque(&signature.output)) && !exits.has_impl,
                item_type: item_type.map(span_of),
                is_under_a_macro: walker.exemptions.is_under_a_macro,
                macro_inputs: macro_inputs(attributes, signature),
            });
            walker.scope().context = Context::of_function(signature, block);
            walker.scope().usage.is_formatting =
                signature.inputs.iter().any(|input| spelled(input).contains("Formatter"));
            if let [syn::Stmt::Expr(only, None)] = &block.stmts[..] {
                walker.scope().usage.note(only, Use::Whole);
            }
            // `Default::default()` as the body of a constructor would most likely call itself.
            let is_constructor = signature.ident == "new" || signature.ident == "default";
            if !(is_constructor && walker.exemptions.is_ignored_by_peer) {
                let changes = replaced_body(&full_name, signature, block, &exits, &walker.error_values);
                walker.offer(|_| changes);
                walker.forget_observers();
            }
            walker.block(&block.stmts, false);
            walker.function = outer_function;
        });
    }

    fn named_constant(&mut self, attributes: &[Attribute], name: &syn::Ident, ty: &Type, value: &Expr) {
        self.item(None, attributes, self.exemptions.under(attributes), |walker| {
            walker.item_conditions += &name.to_string();
            walker.visit_type(ty);
            walker.catalog.has_generic_constants |= walker.is_generic && !matches!(value, Expr::Lit(_) | Expr::Path(_));
            walker.constant(name.to_string(), span_of(name), Some(ty), value);
        });
    }

    fn constant(&mut self, name: String, name_range: Range<usize>, ty: Option<&Type>, value: &Expr) {
        let (range, role) = (range_of(value), if ty.is_some() { Role::Other } else { Role::Type });
        self.start_body(Body {
            file: self.catalog.files.next_idx(),
            full_name: name.clone(),
            name,
            range: name_range.start..range.end,
            name_range,
            inside: range.clone(),
            entry: self.catalog.probes.next_idx(),
            is_function: false,
            interface: Interface::default(),
            const_token: None,
            forced_inlining: Vec::new(),
            value_type: ty.map(span_of),
            has_opaque_type: false,
            conditions: String::new(),
            can_be_copied: ty.is_some(),
            item_type: None,
            is_under_a_macro: self.exemptions.is_under_a_macro,
            macro_inputs: None,
        });
        self.statement(range, |walker| walker.at_compile_time(role, |walker| walker.expression(value)));
        self.scope = None;
    }

    fn start_body(&mut self, body: Body) {
        self.scope = Some(Scope { body: self.catalog.bodies.next_idx(), block: body.entry, ..Scope::default() });
        self.add_probe(body.inside.clone(), ProbeKind::Entry);
        self.catalog.bodies.push(body);
        self.start_condition(String::new(), None);
    }
}

fn interface_of(signature: &Signature) -> Interface {
    let is_mutable = |input: &syn::FnArg| spelled(input).split_once('&').is_some_and(|(_, rest)| rest.contains("mut"));
    Interface {
        returns_a_value: signature.output != syn::ReturnType::Default,
        changes_an_input: signature.inputs.iter().any(is_mutable),
        ..Interface::default()
    }
}

fn is_generic(generics: &syn::Generics) -> bool {
    generics.params.len() > generics.lifetimes().count()
}

fn macro_inputs(attributes: &[Attribute], signature: &Signature) -> Option<Vec<Option<String>>> {
    let kinds = ["proc_macro", "proc_macro_attribute", "proc_macro_derive"];
    attributes.iter().find(|attribute| kinds.iter().any(|kind| attribute.path().is_ident(kind)))?;
    let name = |input: &syn::FnArg| match input {
        syn::FnArg::Typed(syn::PatType { pat, .. }) => match &**pat {
            syn::Pat::Ident(named) if named.by_ref.is_none() => Some(Some(named.ident.to_string())),
            syn::Pat::Wild(_) => Some(None),
            _ => None,
        },
        syn::FnArg::Receiver(_) => None,
    };
    signature.inputs.iter().map(name).collect()
}
