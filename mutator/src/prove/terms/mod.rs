//! Hash-consed terms: bit-vectors, and handles that name what has no bits (a place, an object, a history of effects).
//!
//! Two equal handles name the same thing. Two different handles may or may not, so no program logic depends on them.

mod arithmetic;
mod circuit;
mod search;
mod solve;
#[cfg(test)]
mod tests;

use rustc_hash::FxHashMap;

pub use search::Model;
pub use solve::Answer;

use super::budget::Budget;

/// An index into [`Terms`]. A term's operands always have smaller indices.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Term(u32);

pub const FALSE: Term = Term(0);
pub const TRUE: Term = Term(1);
const HANDLE: u32 = 0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    And,
    Or,
    Xor,
    Add,
    Sub,
    Mul,
    /// Unsigned; all ones when the divisor is zero.
    Div,
    /// Unsigned; the dividend when the divisor is zero.
    Rem,
    /// Shifts take their amount modulo the width.
    Shl,
    Shr,
    ShrSigned,
    Equal,
    Below,
    MulOverflows,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    Constant(u128),
    /// The unknown bits of whatever a handle names.
    Free(Term),
    Not(Term),
    Binary(Op, Term, Term),
    Choose(Term, Term, Term),
    /// Truncates, or extends with zeros.
    Resize(Term),
    SignExtend(Term),
    Word(usize),
    Number(usize),
    Pair(Term, Term),
    /// A piece that lies within the first handle, such as a field.
    Part(Term, Term),
}

pub struct Terms {
    budget: Budget,
    nodes: Vec<(Node, u32)>,
    index: FxHashMap<(Node, u32), Term>,
    words: FxHashMap<Box<str>, usize>,
    memo: FxHashMap<(Memo, Term, Term), Term>,
}

/// The recursive operations whose results are remembered, since handles share structure.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Memo {
    Part,
    Free(u32),
    Equal,
}

impl Terms {
    pub fn new(budget: Budget) -> Self {
        let mut terms = Terms {
            budget,
            nodes: Vec::new(),
            index: Default::default(),
            words: Default::default(),
            memo: Default::default(),
        };
        terms.constant(0, 1);
        terms.constant(1, 1);
        terms
    }

    pub fn count(&self) -> usize {
        self.nodes.len()
    }

    /// Forgets all but the first `count` terms, so that one mutant's work cannot sway the next one's.
    pub fn truncate(&mut self, count: usize) {
        for node in self.nodes.drain(count..) {
            self.index.remove(&node);
        }
        self.memo.clear();
    }

    pub fn node(&self, term: Term) -> Node {
        self.nodes[term.0 as usize].0
    }

    pub fn width(&self, term: Term) -> u32 {
        self.nodes[term.0 as usize].1
    }

    pub fn value(&self, term: Term) -> Option<u128> {
        if let Node::Constant(value) = self.node(term) { Some(value) } else { None }
    }

    fn intern(&mut self, node: Node, width: u32) -> Term {
        *self.index.entry((node, width)).or_insert_with(|| {
            self.nodes.push((node, width));
            Term(self.nodes.len() as u32 - 1)
        })
    }

    pub fn constant(&mut self, value: u128, width: u32) -> Term {
        self.intern(Node::Constant(value & ones(width)), width)
    }

    pub fn word(&mut self, text: &str) -> Term {
        let next = self.words.len();
        let id = self.words.get(text).copied().unwrap_or_else(|| *self.words.entry(text.into()).or_insert(next));
        self.intern(Node::Word(id), HANDLE)
    }

    pub fn number(&mut self, number: usize) -> Term {
        self.intern(Node::Number(number), HANDLE)
    }

    pub fn pair(&mut self, first: Term, second: Term) -> Term {
        self.intern(Node::Pair(first, second), HANDLE)
    }

    pub fn tagged(&mut self, tag: &str, term: Term) -> Term {
        let tag = self.word(tag);
        self.pair(tag, term)
    }

    pub fn label(&mut self, tag: &str, number: usize) -> Term {
        let number = self.number(number);
        self.tagged(tag, number)
    }

    pub fn part(&mut self, whole: Term, name: Term) -> Term {
        match self.node(whole) {
            Node::Choose(test, a, b) => self.remember((Memo::Part, whole, name), |terms| {
                let (a, b) = (terms.part(a, name), terms.part(b, name));
                terms.choose(test, a, b)
            }),
            _ => self.intern(Node::Part(whole, name), HANDLE),
        }
    }

    pub fn named_part(&mut self, whole: Term, name: &str) -> Term {
        let name = self.word(name);
        self.part(whole, name)
    }

    pub fn free(&mut self, handle: Term, width: u32) -> Term {
        match self.node(handle) {
            Node::Choose(test, a, b) => self.remember((Memo::Free(width), handle, handle), |terms| {
                let (a, b) = (terms.free(a, width), terms.free(b, width));
                terms.choose(test, a, b)
            }),
            _ => self.intern(Node::Free(handle), width),
        }
    }

    /// A setting of the build, unknown but the same for both versions.
    pub fn flag(&mut self, name: &str) -> Term {
        let handle = self.word(name);
        self.free(handle, 1)
    }

    fn remember(&mut self, key: (Memo, Term, Term), compute: impl FnOnce(&mut Self) -> Term) -> Term {
        if let Some(&known) = self.memo.get(&key) {
            return known;
        }
        let result = compute(self);
        self.memo.insert(key, result);
        result
    }

    /// When two handles are known to name the same thing.
    pub fn same_handle(&mut self, a: Term, b: Term) -> Term {
        const MAX_MEMO: usize = 200_000;
        let (older, newer) = (a.min(b), a.max(b));
        let (test, yes, no, other) = match (self.node(newer), self.node(older)) {
            _ if a == b => return TRUE,
            _ if self.memo.len() > MAX_MEMO => return FALSE,
            (Node::Choose(test, yes, no), _) => (test, yes, no, older),
            (_, Node::Choose(test, yes, no)) => (test, yes, no, newer),
            _ => return FALSE,
        };
        self.remember((Memo::Equal, older, newer), |terms| {
            let (yes, no) = (terms.same_handle(yes, other), terms.same_handle(no, other));
            terms.choose(test, yes, no)
        })
    }

    pub fn not(&mut self, term: Term) -> Term {
        let width = self.width(term);
        match self.node(term) {
            Node::Constant(value) => self.constant(!value, width),
            Node::Not(inner) => inner,
            _ => self.intern(Node::Not(term), width),
        }
    }

    pub fn and(&mut self, a: Term, b: Term) -> Term {
        self.binary(Op::And, a, b)
    }

    pub fn and_not(&mut self, a: Term, b: Term) -> Term {
        let b = self.not(b);
        self.and(a, b)
    }

    pub fn or(&mut self, a: Term, b: Term) -> Term {
        self.binary(Op::Or, a, b)
    }

    pub fn equal(&mut self, a: Term, b: Term) -> Term {
        self.binary(Op::Equal, a, b)
    }

    pub fn equals(&mut self, term: Term, value: u128) -> Term {
        let value = self.constant(value, self.width(term));
        self.equal(term, value)
    }

    pub fn choose(&mut self, test: Term, yes: Term, no: Term) -> Term {
        match (self.node(test), yes, no) {
            _ if test == TRUE || yes == no => yes,
            _ if test == FALSE => no,
            (Node::Not(inner), ..) => self.choose(inner, no, yes),
            (_, TRUE, _) => self.or(test, no),
            (_, _, FALSE) => self.and(test, yes),
            (_, FALSE, _) => self.and_not(no, test),
            _ => self.intern(Node::Choose(test, yes, no), self.width(yes)),
        }
    }

    pub fn resize(&mut self, term: Term, signed: bool, width: u32) -> Term {
        let from = self.width(term);
        match self.value(term) {
            _ if from == width => term,
            Some(value) => self.constant(if signed { to_signed(value, from) as u128 } else { value }, width),
            None if signed && width > from => self.intern(Node::SignExtend(term), width),
            None => self.intern(Node::Resize(term), width),
        }
    }

    pub fn binary(&mut self, op: Op, a: Term, b: Term) -> Term {
        use Op::*;
        let commutes = matches!(op, And | Or | Xor | Add | Mul | Equal | MulOverflows);
        let rank = |term| (self.value(term).is_some(), term);
        let (a, b) = if commutes && rank(a) > rank(b) { (b, a) } else { (a, b) };
        let width = self.width(a);
        let result_width = if matches!(op, Equal | Below | MulOverflows) { 1 } else { width };
        let full = Some(ones(width));
        match (op, self.value(a), self.value(b)) {
            (_, Some(a), Some(b)) => self.constant(apply(op, a, b, width), result_width),
            (Or | Xor | Add | Sub | Shl | Shr | ShrSigned, _, Some(0)) | (Mul | Div, _, Some(1)) => a,
            (And | Mul, _, Some(0)) => b,
            (Below, _, Some(0)) | (MulOverflows, _, Some(0 | 1)) => FALSE,
            (And, _, value) if value == full => a,
            (Or, _, value) if value == full => b,
            (Div, _, Some(power)) if power.is_power_of_two() => {
                let amount = self.constant(power.ilog2().into(), width);
                self.binary(Shr, a, amount)
            }
            (Rem, _, Some(power)) if power.is_power_of_two() => {
                let mask = self.constant(power - 1, width);
                self.and(a, mask)
            }
            (And | Or, ..) if a == b => a,
            (Xor | Sub | Below, ..) if a == b => self.constant(0, result_width),
            (Equal, ..) if a == b => TRUE,
            (Equal, ..) if let Some(equal) = self.equal_choices(a, b) => equal,
            (And, ..) if self.opposite(a, b) => self.constant(0, width),
            (Or, ..) if self.opposite(a, b) => self.constant(u128::MAX, width),
            (Or, ..) if let Some(shared) = self.rejoined(a, b) => shared,
            _ => self.intern(Node::Binary(op, a, b), result_width),
        }
    }

    /// Two picks from the same two values are equal if they pick alike, or if the values tie.
    fn equal_choices(&mut self, a: Term, b: Term) -> Option<Term> {
        let (picks_alike, x, y) = match (self.node(a), self.node(b)) {
            (Node::Choose(c, x, y), Node::Choose(d, p, q)) if (x, y) == (p, q) => (self.equal(c, d), x, y),
            (Node::Choose(c, x, y), Node::Choose(d, p, q)) if (x, y) == (q, p) => (self.binary(Op::Xor, c, d), x, y),
            _ => return None,
        };
        let tie = self.equal(x, y);
        Some(self.or(picks_alike, tie))
    }

    fn opposite(&self, a: Term, b: Term) -> bool {
        self.node(a) == Node::Not(b) || self.node(b) == Node::Not(a)
    }

    /// `x` when the two are `x & c` and `x & !c`, as the paths are after an `if`.
    fn rejoined(&self, a: Term, b: Term) -> Option<Term> {
        let (Node::Binary(Op::And, p, q), Node::Binary(Op::And, r, s)) = (self.node(a), self.node(b)) else {
            return None;
        };
        [(p, q, r, s), (p, q, s, r), (q, p, r, s), (q, p, s, r)]
            .into_iter()
            .find_map(|(x, c, y, d)| (x == y && self.opposite(c, d)).then_some(x))
    }

    /// The bit-vector terms that `roots` depend on, operands first.
    fn cone(&self, roots: &[Term]) -> Vec<Term> {
        let mut seen = vec![false; self.nodes.len()];
        let (mut found, mut waiting) = (Vec::new(), roots.to_vec());
        while let Some(term) = waiting.pop() {
            if std::mem::replace(&mut seen[term.0 as usize], true) {
                continue;
            }
            found.push(term);
            match self.node(term) {
                Node::Not(a) | Node::Resize(a) | Node::SignExtend(a) => waiting.push(a),
                Node::Binary(_, a, b) => waiting.extend([a, b]),
                Node::Choose(test, a, b) => waiting.extend([test, a, b]),
                _ => {}
            }
        }
        found.sort_unstable();
        found
    }
}

pub fn ones(width: u32) -> u128 {
    u128::MAX.checked_shr(128 - width).unwrap_or(0)
}

pub fn to_signed(value: u128, width: u32) -> i128 {
    ((value << (128 - width)) as i128) >> (128 - width)
}

fn apply(op: Op, a: u128, b: u128, width: u32) -> u128 {
    let amount = b as u32 & (width - 1);
    let result = match op {
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::Add => a.wrapping_add(b),
        Op::Sub => a.wrapping_sub(b),
        Op::Mul => a.wrapping_mul(b),
        Op::Div => a.checked_div(b).unwrap_or(u128::MAX),
        Op::Rem => a.checked_rem(b).unwrap_or(a),
        Op::Shl => a << amount,
        Op::Shr => a >> amount,
        Op::ShrSigned => (to_signed(a, width) >> amount) as u128,
        Op::Equal => (a == b).into(),
        Op::Below => (a < b).into(),
        Op::MulOverflows => a.checked_mul(b).is_none_or(|product| product > ones(width)).into(),
    };
    result & ones(width)
}
