//! Paths and calls. A call is an event, typed by its declaration, unless it is one of a few standard functions.

use super::{Machine, Step, Value};
use crate::prove::names::{Context, Item, ItemId, Meaning, Scalar, Space, Ty, segments};
use crate::prove::terms::{FALSE, TRUE, ones};

impl Machine<'_> {
    pub(super) fn path(&mut self, expr: &syn::ExprPath) -> Step<Value> {
        let meaning = self.meaning(expr);
        if let Some(value) = self.constant_meant(&meaning) {
            return Ok(value);
        }
        let ty = match meaning {
            Meaning::Variant(id, index) if self.names.is_unit_variant(id, index) => self.names.declared(id),
            _ => Ty::Unknown,
        };
        let name = self.path_name(&expr.path);
        let position = expr.path.segments.last().map_or(0, |last| self.at(last.ident.span()));
        self.event("path", position, vec![name], &ty)
    }

    fn meaning(&self, expr: &syn::ExprPath) -> Meaning {
        let has_arguments = expr.path.segments.iter().any(|segment| !segment.arguments.is_none());
        if expr.qself.is_some() || has_arguments || self.local_named(expr).is_some() {
            return Meaning::Unknown;
        }
        self.names.resolve(&self.context, &expr.path, Space::Values)
    }

    fn path_name(&mut self, path: &syn::Path) -> Value {
        Value::Opaque(self.terms.word(&segments(path).join("::")), Ty::Inert)
    }

    pub(super) fn named_constant(&mut self, path: &syn::Path) -> Option<Value> {
        self.constant_meant(&self.names.resolve(&self.context, path, Space::Values))
    }

    fn constant_meant(&mut self, meaning: &Meaning) -> Option<Value> {
        match meaning {
            Meaning::Item(id) => self.declared_constant(*id),
            Meaning::Variant(id, index) => match self.names.declared(*id) {
                Ty::Scalar(scalar) if self.names.is_unit_variant(*id, *index) => {
                    Some(self.constant(*index as u128, scalar))
                }
                _ => None,
            },
            Meaning::Std(path) if &**path == "option::Option::None" => Some(Value::Option(FALSE, Value::Never.into())),
            Meaning::Std(path) => {
                let (ty, name) = path.split_once("::")?;
                let scalar = Scalar::named(ty).filter(|scalar| scalar.is_integer())?;
                let highest = ones(self.bits(scalar) - u32::from(scalar.is_signed()));
                match name {
                    "MAX" => Some(self.constant(highest, scalar)),
                    "MIN" => Some(self.constant(!highest, scalar)),
                    _ => None,
                }
            }
            _ => None,
        }
    }

    fn declared_constant(&mut self, id: ItemId) -> Option<Value> {
        let (scope, Item::Const(item)) = self.names.item(id) else { return None };
        let ty @ Ty::Scalar(_) = self.names.ty(&Context::at(scope), &item.ty) else { return None };
        let outer = std::mem::replace(&mut self.context, Context::at(scope));
        let value = self.constant_expression(&item.expr, &ty).filter(|value| value.ty() == ty);
        self.context = outer;
        let handle = self.terms.label("constant", id);
        Some(value.unwrap_or_else(|| self.value_of(handle, &ty)))
    }

    /// The value of an expression made of literals, constants and operators, if it is the same in every build.
    pub(super) fn constant_expression(&mut self, expr: &syn::Expr, ty: &Ty) -> Option<Value> {
        if !is_plain(expr) {
            return None;
        }
        let outer =
            (std::mem::replace(&mut self.in_constant, true), self.patch.take(), std::mem::take(&mut self.endings));
        let state = self.state.clone();
        self.state.path = TRUE;
        let value = self.expr(expr, ty).ok().filter(|_| self.endings.is_empty());
        (self.in_constant, self.patch, self.endings) = outer;
        self.state = state;
        value.filter(|value| matches!(value, Value::Scalar(term, _) if self.terms.value(*term).is_some()))
    }

    pub(super) fn call(&mut self, expr: &syn::ExprCall, wanted: &Ty) -> Step<Value> {
        let position = self.at(expr.paren_token.span.open());
        let path = match &*expr.func {
            syn::Expr::Path(path) if self.local_named(path).is_none() => path,
            callee => {
                let callee = self.place(callee)?;
                let mut arguments = vec![self.hand_over(&callee)];
                arguments.extend(self.each(&expr.args)?);
                return self.event("call", position, arguments, &Ty::Unknown);
            }
        };
        let meaning = self.meaning(path);
        if let Meaning::Std(name) = &meaning
            && let Some(value) = self.constructor(name, expr, wanted)?
        {
            return Ok(value);
        }
        let declaration = self.declaration(&meaning, path);
        let mut arguments = self.arguments(&expr.args, declaration.as_ref(), 0)?;
        let result = match (&meaning, declaration) {
            (Meaning::Std(name), _) if let Some(value) = self.std_function(name, &arguments) => return Ok(value),
            (_, Some((context, signature))) => self.result_of(&context, signature),
            (Meaning::Item(id) | Meaning::Variant(id, _), _) => self.names.declared(*id),
            _ => Ty::Unknown,
        };
        arguments.push(self.path_name(&path.path));
        self.event("call", position, arguments, &result)
    }

    fn declaration<'n>(&self, meaning: &Meaning, path: &syn::ExprPath) -> Option<(Context, &'n syn::Signature)>
    where
        Self: 'n,
    {
        let (context, signature) = match (meaning, &segments(&path.path)[..]) {
            (Meaning::Item(id), _) => match self.names.item(*id) {
                (scope, Item::Function(signature)) => (Context::at(scope), signature),
                _ => return None,
            },
            (Meaning::Unknown, [owner @ .., name]) if path.qself.is_none() => {
                let Meaning::Item(id) = self.names.resolve_segments(&self.context, owner, Space::Types) else {
                    return None;
                };
                self.names.method(id, name, self.context.scope)?
            }
            _ => return None,
        };
        Some((context.with(&signature.generics), signature))
    }

    pub(super) fn result_of(&self, context: &Context, signature: &syn::Signature) -> Ty {
        if signature.asyncness.is_some() { Ty::Unknown } else { self.names.output(context, &signature.output) }
    }

    /// Evaluates the arguments, the first of which is the parameter at `skipped`. Integers take their declared types.
    pub(super) fn arguments<'e>(
        &mut self,
        exprs: impl IntoIterator<Item = &'e syn::Expr>,
        declaration: Option<&(Context, &syn::Signature)>,
        skipped: usize,
    ) -> Step<Vec<Value>> {
        let declaration = declaration.filter(|(_, signature)| {
            signature.inputs.iter().all(|input| !matches!(input, syn::FnArg::Typed(it) if !it.attrs.is_empty()))
        });
        let mut values = Vec::new();
        for (index, expr) in exprs.into_iter().enumerate() {
            let ty =
                match declaration.map(|(context, signature)| (context, signature.inputs.iter().nth(skipped + index))) {
                    Some((context, Some(syn::FnArg::Typed(input)))) => self.names.ty(context, &input.ty),
                    _ => Ty::Unknown,
                };
            let ty = if matches!(ty, Ty::Scalar(_)) { ty } else { Ty::Unknown };
            let value = self.expr(expr, &ty)?;
            values.push(self.refine(&value, &ty).unwrap_or(value));
        }
        Ok(values)
    }

    fn constructor(&mut self, name: &str, call: &syn::ExprCall, wanted: &Ty) -> Step<Option<Value>> {
        let Some(argument) = call.args.first() else {
            return Ok(if name == "default::Default::default" { self.default_of(wanted) } else { None });
        };
        let inner = match (name, wanted) {
            ("option::Option::Some", Ty::Option(ty))
            | ("result::Result::Ok", Ty::Result(ty, _))
            | ("result::Result::Err", Ty::Result(_, ty)) => &**ty,
            _ => &Ty::Unknown,
        };
        let never = || Value::Never.into();
        Ok(Some(match name {
            "option::Option::Some" => Value::Option(TRUE, self.expr(argument, inner)?.into()),
            "result::Result::Ok" => Value::Result(TRUE, self.expr(argument, inner)?.into(), never()),
            "result::Result::Err" => Value::Result(FALSE, never(), self.expr(argument, inner)?.into()),
            _ => return Ok(None),
        }))
    }

    fn default_of(&mut self, ty: &Ty) -> Option<Value> {
        match ty {
            Ty::Scalar(Scalar::Enum(_)) => None,
            Ty::Scalar(scalar) => Some(self.constant(0, *scalar)),
            Ty::Option(_) => Some(Value::Option(FALSE, Value::Never.into())),
            Ty::Tuple(types) => types.iter().map(|ty| self.default_of(ty)).collect::<Option<_>>().map(Value::Tuple),
            _ => None,
        }
    }

    fn std_function(&mut self, path: &str, arguments: &[Value]) -> Option<Value> {
        match (path.split_once("::")?, arguments) {
            (("cmp", name @ ("min" | "max")), [a @ Value::Scalar(..), b])
            | (("cmp", name @ ("min" | "max")), [b, a]) => self.integer_method(name, a, std::slice::from_ref(b)),
            ((ty, "from"), [value @ Value::Scalar(..)]) if !self.names.is_trait_method("from") => {
                self.convert(value, &Ty::Scalar(Scalar::named(ty)?))
            }
            _ => None,
        }
    }
}

fn is_plain(expr: &syn::Expr) -> bool {
    match expr {
        syn::Expr::Lit(_) | syn::Expr::Path(_) => true,
        syn::Expr::Paren(syn::ExprParen { expr, .. })
        | syn::Expr::Unary(syn::ExprUnary { expr, .. })
        | syn::Expr::Cast(syn::ExprCast { expr, .. }) => is_plain(expr),
        syn::Expr::Binary(it) => is_plain(&it.right) && is_plain(&it.left),
        _ => false,
    }
}
