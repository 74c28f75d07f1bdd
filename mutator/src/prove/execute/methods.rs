//! Method calls, and the standard methods whose results we know.

use super::places::Place;
use super::{Machine, Step, Stop, Value};
use crate::prove::names::{Scalar, Sequence, Ty, spelled};
use crate::prove::terms::{FALSE, TRUE, Term, ones};

/// Methods of integers that take `self` by value and give the same type.
const INTEGER_TO_INTEGER: &[&str] = &[
    "abs",
    "clamp",
    "div_ceil",
    "div_euclid",
    "max",
    "min",
    "next_power_of_two",
    "pow",
    "rem_euclid",
    "rotate_left",
    "rotate_right",
    "saturating_add",
    "saturating_mul",
    "saturating_sub",
    "signum",
    "wrapping_add",
    "wrapping_mul",
    "wrapping_neg",
    "wrapping_shl",
    "wrapping_shr",
    "wrapping_sub",
];
const INTEGER_TO_OPTION: &[&str] = &["checked_add", "checked_div", "checked_mul", "checked_sub"];

impl Machine<'_> {
    pub(super) fn method_call(&mut self, expr: &syn::ExprMethodCall) -> Step<Value> {
        let (name, position) = (spelled(&expr.method), self.at(expr.method.span()));
        let receiver = self.place(&expr.receiver)?;
        if self.trace.is_some() {
            let value = self.peek(&receiver);
            self.watch_atom(&expr.receiver, &value);
        }
        if !self.names.is_trait_method(&name)
            && let Some(value) = self.std_method(&name, position, &receiver, expr)?
        {
            return Ok(value);
        }
        let target = self.through_references(receiver.clone());
        let declaration = self.type_at(&target).item().and_then(|id| self.names.method(id, &name, self.context.scope));
        let declaration = declaration.map(|(context, signature)| (context.with(&signature.generics), signature));
        let declaration = declaration.filter(|(_, signature)| signature.receiver().is_some());
        let result = match &declaration {
            Some((context, signature)) => self.result_of(context, signature),
            None => Ty::Unknown,
        };
        // The receiver may be copied before the arguments are evaluated, or only borrowed.
        let (before, world) = (self.peek(&receiver), self.state.world);
        let mut arguments = self.arguments(&expr.args, declaration.as_ref(), 1)?;
        arguments.push(self.hand_over(&receiver));
        arguments.extend((world != self.state.world).then_some(before));
        self.event(&format!(".{name}"), position, arguments, &result)
    }

    fn std_method(
        &mut self,
        name: &str,
        at: usize,
        receiver: &Place,
        call: &syn::ExprMethodCall,
    ) -> Step<Option<Value>> {
        let target = self.through_references(receiver.clone());
        let value = match (self.type_at(&target), name, call.args.len()) {
            (Ty::Sequence(kind, _), "len", 0) => self.length(&target, kind),
            (Ty::Sequence(kind, _), "is_empty", 0) => self.emptiness(&target, kind)?,
            (Ty::Option(_), "is_some" | "is_none", 0) | (Ty::Result(..), "is_ok" | "is_err", 0) => {
                let (Value::Option(tag, _) | Value::Result(tag, ..)) = self.peek(&target) else { return Ok(None) };
                Value::bool(if matches!(name, "is_some" | "is_ok") { tag } else { self.terms.not(tag) })
            }
            (Ty::Option(_), "or" | "unwrap_or", 1) | (Ty::Option(_), "unwrap", 0) => {
                self.option_method(name, at, &target, call.args.first())?
            }
            // On a reference, `min` and `max` compare and give references.
            (ty @ Ty::Scalar(Scalar::Integer(_)), ..) if self.type_at(receiver) == ty => {
                let result = match name {
                    _ if INTEGER_TO_INTEGER.contains(&name) => ty,
                    _ if INTEGER_TO_OPTION.contains(&name) => Ty::Option(ty.into()),
                    _ => return Ok(None),
                };
                let (receiver, mut arguments) = (self.peek(receiver), self.each(&call.args)?);
                if let Some(value) = self.integer_method(name, &receiver, &arguments) {
                    return Ok(Some(self.align_value(at, value)));
                }
                arguments.push(receiver);
                self.event(&format!(".{name}"), at, arguments, &result)?
            }
            _ => return Ok(None),
        };
        Ok(Some(value))
    }

    fn emptiness(&mut self, sequence: &Place, kind: Sequence) -> Step<Value> {
        let Value::Scalar(length, _) = self.length(sequence, kind) else { return Err(Stop::GaveUp) };
        Ok(Value::bool(self.terms.equals(length, 0)))
    }

    fn option_method(&mut self, name: &str, at: usize, option: &Place, fallback: Option<&syn::Expr>) -> Step<Value> {
        let option = self.take(option)?;
        let Value::Option(is_some, content) = &option else { return Err(Stop::GaveUp) };
        let Some(fallback) = fallback else {
            let is_none = self.terms.not(*is_some);
            self.panic_if(is_none, "unwrap");
            return Ok((**content).clone());
        };
        let kept = if name == "or" { option.clone() } else { (**content).clone() };
        let fallback = self.expr(fallback, &kept.ty())?;
        let fallback = self.coerce(fallback, &kept.ty())?;
        let owns = self.owns(&fallback);
        let is_dropped = self.terms.and(*is_some, owns);
        self.event_if(is_dropped, "discard", at, vec![fallback.clone()])?;
        Ok(if *is_some == FALSE { fallback } else { self.merge(*is_some, &kept, &fallback) })
    }

    pub(super) fn integer_method(&mut self, name: &str, receiver: &Value, arguments: &[Value]) -> Option<Value> {
        let (&Value::Scalar(a, scalar @ Scalar::Integer(_)), [other]) = (receiver, arguments) else { return None };
        let signed = scalar.is_signed();
        let (family, operation) = name.split_once('_').unwrap_or((name, ""));
        let symbol = match (family, operation) {
            ("min" | "max", "") => "",
            (_, "add") => "+",
            (_, "sub") => "-",
            (_, "mul") => "*",
            _ => return None,
        };
        let b = self.same_integer(other, scalar)?;
        let result = match (family, self.operate(symbol, a, b, signed)) {
            ("min" | "max", _) => {
                let is_less = self.terms.less(a, b, signed);
                if family == "min" { self.terms.choose(is_less, a, b) } else { self.terms.choose(is_less, b, a) }
            }
            ("wrapping", Some((result, _))) => result,
            ("checked", Some((result, overflows))) => {
                let fits = self.terms.choose(overflows, FALSE, TRUE);
                return Some(Value::Option(fits, Value::Scalar(result, scalar).into()));
            }
            ("saturating", Some((result, overflows))) if !signed => {
                let bits = self.terms.width(a);
                let limit = self.terms.constant(if symbol == "-" { 0 } else { ones(bits) }, bits);
                self.terms.choose(overflows, limit, result)
            }
            _ => return None,
        };
        Some(Value::Scalar(result, scalar))
    }

    fn same_integer(&mut self, value: &Value, scalar: Scalar) -> Option<Term> {
        match self.refine(value, &Ty::Scalar(scalar)).as_ref().unwrap_or(value) {
            Value::Scalar(term, own) if *own == scalar => Some(*term),
            _ => None,
        }
    }
}
