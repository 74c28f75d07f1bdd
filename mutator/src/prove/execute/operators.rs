//! Operators and casts. On anything but primitives an operator is someone's method, and so an event.

use super::control::holds_let;
use super::places::Place;
use super::trace::Source;
use super::value::{LITERAL_BITS, same_variant};
use super::{Machine, Step, Stop, Value};
use crate::prove::names::{Integer, Scalar, Ty};
use crate::prove::terms::{FALSE, Op, TRUE, Term};

/// The largest value that every integer type holds.
const SMALL: u128 = 127;

impl Machine<'_> {
    pub(super) fn binary(&mut self, expr: &syn::ExprBinary, wanted: &Ty) -> Step<Value> {
        let (symbol, span) = symbol_of(&expr.op).ok_or(Stop::GaveUp)?;
        let position = self.at(span);
        let value = match symbol {
            "&&" | "||" => return self.lazy(expr, symbol == "&&"),
            _ if is_comparison(symbol) => {
                let (left, right) = self.operands(expr, symbol, &Ty::Unknown)?;
                self.comparison(symbol, position, left, right)?
            }
            _ if let Some(symbol) = symbol.strip_suffix('=') => return self.compound(expr, symbol, position),
            _ => {
                let (left, right) = self.operands(expr, symbol, wanted)?;
                self.arithmetic(symbol, position, left, right)?
            }
        };
        Ok(self.align_value(position, value))
    }

    fn lazy(&mut self, expr: &syn::ExprBinary, is_and: bool) -> Step<Value> {
        let left = self.condition(&expr.left)?;
        let right = |this: &mut Self| this.condition(&expr.right).map(Value::bool);
        let source = || (!holds_let(&expr.left)).then(|| Source::test(&expr.left));
        match is_and {
            true => self.branch(left, source, right, |_| Ok(Value::bool(FALSE))),
            false => self.branch(left, source, |_| Ok(Value::bool(TRUE)), right),
        }
    }

    /// A side made of literals alone takes its type from the other side.
    fn operands(&mut self, expr: &syn::ExprBinary, symbol: &str, wanted: &Ty) -> Step<(Value, Value)> {
        let is_shift = matches!(symbol, "<<" | ">>");
        let operand = if is_comparison(symbol) { Self::compared_operand } else { Self::operand };
        let (left_is_literal, right_is_literal) = (is_literal(&expr.left), is_literal(&expr.right));
        if left_is_literal && !right_is_literal && !is_shift && !is_single_literal(&expr.left) {
            let right = operand(self, &expr.right, &Ty::Unknown)?;
            return Ok((self.literal_operand(&expr.left, &right.peeled().ty())?, right));
        }
        let left = operand(self, &expr.left, if left_is_literal && right_is_literal { wanted } else { &Ty::Unknown })?;
        let ty = if right_is_literal && !is_shift { left.peeled().ty() } else { Ty::Unknown };
        Ok((left, operand(self, &expr.right, &ty)?))
    }

    /// Evaluates literals out of turn, which is sound only if they cannot panic.
    fn literal_operand(&mut self, expr: &syn::Expr, ty: &Ty) -> Step<Value> {
        let path = self.state.path;
        let value = self.expr(expr, ty)?;
        if self.state.path == path { Ok(value) } else { Err(Stop::GaveUp) }
    }

    /// The two as primitives of one type, if that is what they are.
    fn primitives(&mut self, left: &Value, right: &Value) -> Option<(Term, Term, Scalar)> {
        if let (Value::Scalar(_, s), Value::Scalar(_, t)) = (left, right)
            && s != t
        {
            self.note_mismatch([*s, *t]);
        }
        let mut typed_as = |value: &Value, scalar: Scalar| match value {
            Value::Scalar(term, own) => (*own == scalar).then_some(*term),
            Value::Literal(_) | Value::Opaque(_, Ty::Pending(_)) => match self.refine(value, &Ty::Scalar(scalar))? {
                Value::Scalar(term, _) => Some(term),
                _ => None,
            },
            _ => None,
        };
        match (left, right) {
            (Value::Scalar(_, scalar), _) | (_, Value::Scalar(_, scalar)) => {
                Some((typed_as(left, *scalar)?, typed_as(right, *scalar)?, *scalar))
            }
            _ => None,
        }
    }

    pub(super) fn comparison(&mut self, symbol: &str, position: usize, left: Value, right: Value) -> Step<Value> {
        match self.compare(symbol, &left, &right) {
            Some(result) => Ok(Value::bool(result)),
            None => self.event(symbol, position, vec![left, right], &Ty::BOOL),
        }
    }

    fn compare(&mut self, symbol: &str, left: &Value, right: &Value) -> Option<Term> {
        if let (Value::Shared(_, left), Value::Shared(_, right)) = (left, right) {
            return self.compare(symbol, left, right);
        }
        if let "==" | "!=" = symbol {
            let equal = self.equality(left, right)?;
            return Some(if symbol == "==" { equal } else { self.terms.not(equal) });
        }
        let (a, b, signed) = match (left, right) {
            (Value::Literal(a), Value::Literal(b)) if self.is_small(*a) && self.is_small(*b) => (*a, *b, false),
            _ => match self.primitives(left, right)? {
                (_, _, Scalar::Enum(_)) => return None,
                (a, b, scalar) => (a, b, scalar.is_signed()),
            },
        };
        Some(match symbol {
            "<" => self.terms.less(a, b, signed),
            ">" => self.terms.less(b, a, signed),
            "<=" => self.terms.at_most(a, b, signed),
            _ => self.terms.at_most(b, a, signed),
        })
    }

    fn equality(&mut self, left: &Value, right: &Value) -> Option<Term> {
        match (left, right) {
            (Value::Literal(a), Value::Literal(b)) if self.is_small(*a) && self.is_small(*b) => {
                Some(self.terms.equal(*a, *b))
            }
            (Value::Option(p, a), Value::Option(q, b)) => {
                let some = if *p == FALSE || *q == FALSE { TRUE } else { self.equality(a, b)? };
                Some(same_variant(self.terms, (*p, *q), some, TRUE))
            }
            (Value::Tuple(a), Value::Tuple(b)) if a.len() == b.len() => {
                a.iter().zip(&**b).try_fold(TRUE, |all, (a, b)| {
                    let equal = self.equality(a, b)?;
                    Some(self.terms.and(all, equal))
                })
            }
            _ => match self.primitives(left, right)? {
                (_, _, Scalar::Enum(id)) if !self.names.derives(id, "PartialEq") => None,
                (a, b, _) => Some(self.terms.equal(a, b)),
            },
        }
    }

    fn is_small(&self, literal: Term) -> bool {
        self.terms.value(literal).is_some_and(|value| value <= SMALL)
    }

    fn arithmetic(&mut self, symbol: &str, position: usize, left: Value, right: Value) -> Step<Value> {
        if let Some(result) = self.builtin(symbol, left.peeled(), right.peeled()) {
            return Ok(result);
        }
        let is_integer = |value: &Value| matches!(value, Value::Literal(_) | Value::Opaque(_, Ty::Pending(_)));
        let ty = match (left.ty(), right.ty()) {
            _ if !is_integer(&left) || !is_integer(&right) => Ty::Unknown,
            (ty @ Ty::Pending(_), _) => ty,
            (_, ty @ Ty::Pending(_)) if !matches!(symbol, "<<" | ">>") => ty,
            _ => Ty::Inert,
        };
        self.event(symbol, position, vec![left, right], &ty)
    }

    fn builtin(&mut self, symbol: &str, left: &Value, right: &Value) -> Option<Value> {
        let (a, b, scalar) = match (left, right) {
            (Value::Literal(a), Value::Literal(b)) => return self.small_literals(symbol, *a, *b),
            (Value::Scalar(a, scalar), _) if matches!(symbol, "<<" | ">>") => match right {
                Value::Scalar(b, Scalar::Integer(_)) => (*a, *b, *scalar),
                Value::Literal(b) if self.is_small(*b) => (*a, *b, *scalar),
                _ => return None,
            },
            _ if matches!(symbol, "<<" | ">>") => return None,
            _ => self.primitives(left, right)?,
        };
        if !(scalar.is_integer() || scalar == Scalar::Bool && matches!(symbol, "&" | "|" | "^")) {
            return None;
        }
        if let "/" | "%" = symbol {
            let is_zero = self.terms.equals(b, 0);
            self.panic_if(is_zero, &format!("zero in {symbol}"));
        }
        let (result, overflows) = self.operate(symbol, a, b, scalar.is_signed())?;
        self.check_overflow(symbol, overflows);
        Some(Value::Scalar(result, scalar))
    }

    pub(super) fn operate(&mut self, symbol: &str, a: Term, b: Term, signed: bool) -> Option<(Term, Term)> {
        Some(match symbol {
            "+" => self.terms.add(a, b, signed),
            "-" => self.terms.subtract(a, b, signed),
            "*" => self.terms.multiply(a, b, signed),
            "/" => self.terms.divide(a, b, signed),
            "%" => self.terms.remainder(a, b, signed),
            "<<" => self.terms.shift(Op::Shl, a, b),
            ">>" => self.terms.shift(if signed { Op::ShrSigned } else { Op::Shr }, a, b),
            "&" => (self.terms.and(a, b), FALSE),
            "|" => (self.terms.or(a, b), FALSE),
            "^" => (self.terms.binary(Op::Xor, a, b), FALSE),
            _ => return None,
        })
    }

    fn check_overflow(&mut self, symbol: &str, overflows: Term) {
        if overflows != FALSE {
            let is_checked = if matches!(symbol, "/" | "%") { TRUE } else { self.terms.flag("overflow checks") };
            let panics = self.terms.and(is_checked, overflows);
            self.panic_if(panics, &format!("overflow in {symbol}"));
        }
    }

    /// Arithmetic on literals of no known type, where every integer type gives the same answer.
    fn small_literals(&mut self, symbol: &str, a: Term, b: Term) -> Option<Value> {
        if !self.is_small(a) || !self.is_small(b) || (matches!(symbol, "/" | "%") && self.terms.value(b) == Some(0)) {
            return None;
        }
        let (a, b) = (self.terms.resize(a, false, 8), self.terms.resize(b, false, 8));
        let (result, overflows) = self.operate(symbol, a, b, false)?;
        let lost_bits = symbol == "<<" && self.terms.binary(Op::Shr, result, b) != a;
        let result = self.terms.resize(result, false, LITERAL_BITS);
        (overflows == FALSE && !lost_bits && self.is_small(result)).then_some(Value::Literal(result))
    }

    /// Primitives evaluate the right side first, and overloaded operators the left. Where it matters, both are tried.
    fn compound(&mut self, expr: &syn::ExprBinary, symbol: &str, position: usize) -> Step<Value> {
        let left_first = |this: &mut Self| {
            let place = this.place(&expr.left)?;
            let right = this.operand(&expr.right, &Ty::Unknown)?;
            this.update(&place, symbol, position, right).map(|_| Value::unit())
        };
        let right_first = |this: &mut Self| {
            let start = this.progress();
            let wanted = match &*expr.left {
                syn::Expr::Path(path) if is_literal(&expr.right) && !matches!(symbol, "<<" | ">>") => {
                    this.local_named(path).map(|index| this.locals[index].ty.clone())
                }
                _ => None,
            };
            let right = this.operand(&expr.right, &wanted.unwrap_or_default())?;
            let middle = this.progress();
            let place = this.place(&expr.left)?;
            if this.trace.is_some() {
                let old = this.peek(&place);
                this.watch_atom(&expr.left, &old);
            }
            let may_matter = this.progress() != middle || start.2 != middle.2 || start.1 != middle.1;
            if !this.update(&place, symbol, position, right)? && may_matter && !is_literal(&expr.right) {
                this.facts.unordered.insert(position);
            }
            Ok(Value::unit())
        };
        if !self.facts.unordered.contains(&position) {
            return right_first(self);
        }
        let order = self.terms.label("overloaded", position);
        let is_overloaded = self.terms.free(order, 1);
        self.branch(is_overloaded, || None, left_first, right_first)
    }

    fn progress(&self) -> (Term, Term, Vec<Value>) {
        (self.state.path, self.state.world, self.state.slots.clone())
    }

    /// Tells whether the operator was the built-in one.
    fn update(&mut self, place: &Place, symbol: &str, position: usize, right: Value) -> Step<bool> {
        let old = self.peek(place);
        let is_integer = |value: &Value| {
            matches!(value, Value::Literal(_) | Value::Opaque(_, Ty::Pending(_)) | Value::Scalar(_, Scalar::Integer(_)))
        };
        let are_bools = old.ty() == Ty::BOOL && right.ty() == Ty::BOOL;
        if (is_integer(&old) && is_integer(right.peeled())) || are_bools {
            let new = self.arithmetic(symbol, position, old, right)?;
            let new = self.align_value(position, new);
            self.watch_update(&new);
            return self.write(place, position, new).map(|()| true);
        }
        let target = self.hand_over(place);
        self.event(&format!("{symbol}="), position, vec![target, right], &Ty::Unknown).map(|_| false)
    }

    pub(super) fn unary(&mut self, expr: &syn::ExprUnary, wanted: &Ty) -> Step<Value> {
        let wanted = if is_literal(&expr.expr) { wanted } else { &Ty::Unknown };
        let value = self.expr(&expr.expr, wanted)?;
        match (&expr.op, value.peeled()) {
            (syn::UnOp::Not(_), &Value::Scalar(term, scalar @ (Scalar::Bool | Scalar::Integer(_)))) => {
                Ok(Value::Scalar(self.terms.not(term), scalar))
            }
            (syn::UnOp::Neg(_), &Value::Literal(term)) if is_single_literal(&expr.expr) => {
                Ok(Value::Literal(self.terms.negate(term).0))
            }
            (syn::UnOp::Neg(_), &Value::Scalar(term, scalar @ Scalar::Integer(Integer { signed: true, .. }))) => {
                let (negated, overflows) = self.terms.negate(term);
                // `-128i8` is one literal, and does not overflow.
                if !is_single_literal(&expr.expr) {
                    self.check_overflow("negation", overflows);
                }
                Ok(Value::Scalar(negated, scalar))
            }
            (syn::UnOp::Not(bang), _) => self.event("!", self.at(bang.span), vec![value], &Ty::Unknown),
            (syn::UnOp::Neg(minus), _) => self.event("negate", self.at(minus.span), vec![value], &Ty::Unknown),
            _ => Err(Stop::GaveUp),
        }
    }

    pub(super) fn cast(&mut self, expr: &syn::ExprCast) -> Step<Value> {
        let (value, ty) = (self.operand(&expr.expr, &Ty::Unknown)?, self.names.ty(&self.context, &expr.ty));
        match self.convert(&value, &ty) {
            Some(converted) => Ok(converted),
            None => self.event("as", self.at(expr.as_token.span), vec![value], &ty),
        }
    }

    pub(super) fn convert(&mut self, value: &Value, ty: &Ty) -> Option<Value> {
        let &Ty::Scalar(to @ Scalar::Integer(_)) = ty else { return None };
        let (term, signed) = match *value {
            Value::Scalar(_, Scalar::Enum(_)) => return None,
            Value::Scalar(term, from) => (term, from.is_signed()),
            Value::Literal(term) if self.is_small(term) => (term, false),
            _ => return None,
        };
        let bits = self.bits(to);
        Some(Value::Scalar(self.terms.resize(term, signed, bits), to))
    }
}

fn is_comparison(symbol: &str) -> bool {
    matches!(symbol, "==" | "!=" | "<" | "<=" | ">" | ">=")
}

/// Integer literals and arithmetic on them, which all have one type but for the amounts of shifts.
fn is_literal(expr: &syn::Expr) -> bool {
    match expr {
        syn::Expr::Paren(it) => is_literal(&it.expr),
        syn::Expr::Unary(it) => !matches!(it.op, syn::UnOp::Deref(_)) && is_literal(&it.expr),
        syn::Expr::Binary(it) => {
            let is_arithmetic =
                |(symbol, _)| matches!(symbol, "+" | "-" | "*" | "/" | "%" | "&" | "|" | "^" | "<<" | ">>");
            symbol_of(&it.op).is_some_and(is_arithmetic) && is_literal(&it.right) && is_literal(&it.left)
        }
        other => is_single_literal(other),
    }
}

fn is_single_literal(expr: &syn::Expr) -> bool {
    match expr {
        syn::Expr::Paren(it) => is_single_literal(&it.expr),
        other => matches!(other, syn::Expr::Lit(syn::ExprLit { lit: syn::Lit::Int(_), .. })),
    }
}

fn symbol_of(op: &syn::BinOp) -> Option<(&'static str, proc_macro2::Span)> {
    macro_rules! table {
        ($($name:ident $symbol:literal)*) => {
            match op {
                $(syn::BinOp::$name(token) => Some(($symbol, token.spans[0])),)*
                _ => None,
            }
        };
    }
    table! {
        Add "+" Sub "-" Mul "*" Div "/" Rem "%" BitAnd "&" BitOr "|" BitXor "^" Shl "<<" Shr ">>" And "&&" Or "||"
        Eq "==" Ne "!=" Lt "<" Le "<=" Gt ">" Ge ">="
        AddAssign "+=" SubAssign "-=" MulAssign "*=" DivAssign "/=" RemAssign "%="
        BitAndAssign "&=" BitOrAssign "|=" BitXorAssign "^=" ShlAssign "<<=" ShrAssign ">>="
    }
}
