//! Makes one case, a module of safe Rust, by filling the holes of the grammar's forms.

use std::sync::LazyLock;

use regex::Regex;

use crate::grammar::*;

static HOLE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\$(T|[a-z_]+)").unwrap());
const DEPTH: usize = 3;

/// A few do not compile, which the reference build finds out.
pub fn case(dice: &mut fastrand::Rng, edition: u32) -> String {
    let ty = dice.choice(TYPES).unwrap();
    let scope = [("int", "a"), ("int", "b")].map(|(kind, name)| (kind.to_owned(), name.to_owned())).into();
    let tag = dice.u32(..);
    let function = Generator { dice, edition, ty, tag, scope, declared: 0 }.one_of(FUNCTIONS, DEPTH);
    format!("use crate::logging::*;\n{function}\n")
}

struct Generator<'a> {
    dice: &'a mut fastrand::Rng,
    edition: u32,
    ty: &'static str,
    tag: u32,
    /// The kind and the name of each variable.
    scope: Vec<(String, String)>,
    declared: usize,
}

impl Generator<'_> {
    fn one_of(&mut self, forms: &[&str], depth: usize) -> String {
        let usable: Vec<_> = forms.iter().filter(|form| self.can_use(form, depth)).collect();
        let form = self.dice.choice(usable).unwrap();
        let (mut declared, mut named) = (None, String::new());
        let text = HOLE.replace_all(form, |hole: &regex::Captures| match hole[1].split_once('_') {
            Some(("new", kind)) => {
                self.declared += 1;
                declared.insert((kind.to_owned(), format!("v{}", self.declared))).1.clone()
            }
            Some((usage, kind)) => {
                named = self.variable(kind, usage == "moved");
                named.clone()
            }
            None if &hole[1] == "it" => declared.clone().unwrap().1,
            None if &hole[1] == "same" => named.clone(),
            None => self.fill(&hole[1], depth.saturating_sub(1), form.starts_with("pub") || form.starts_with("use")),
        });
        self.scope.extend(declared);
        text.into_owned()
    }

    /// The variables that the statements of a function declare stay in scope to its end.
    fn fill(&mut self, hole: &str, depth: usize, is_in_a_function: bool) -> String {
        let is_leaf = depth == 0 || self.dice.usize(..3) == 0;
        match hole {
            "T" => self.ty.to_owned(),
            "tag" => self.tag.to_string(),
            "number" => self.one_of(NUMBERS, 0),
            "operator" => self.one_of(OPERATORS, 0),
            "comparison" => self.one_of(COMPARISONS, 0),
            "int" => self.one_of(if is_leaf { INT_LEAVES } else { INTS }, depth),
            "bool" => self.one_of(if is_leaf { BOOL_LEAVES } else { BOOLS }, depth),
            "statement" | "statements" => {
                let outer = self.scope.clone();
                let count = if hole == "statement" { 1 } else { self.dice.usize(1..=2 * depth + 1) };
                let statements: Vec<_> = (0..count).map(|_| self.statement(depth)).collect();
                self.scope.retain(|variable| is_in_a_function || outer.contains(variable));
                statements.join("\n")
            }
            other => panic!("the grammar has an unknown hole, ${other}"),
        }
    }

    /// Half of them use a variable, if one is in scope, since few forms could be chosen otherwise.
    fn statement(&mut self, depth: usize) -> String {
        let uses_a_variable =
            |form: &&&str| form.contains("$moved_") || form.contains("$a_") && !form.contains("$a_int");
        let users: Vec<_> =
            STATEMENTS.iter().filter(uses_a_variable).filter(|form| self.can_use(form, depth)).copied().collect();
        match self.dice.usize(..300) {
            0 => self.one_of(RARE_STATEMENTS, depth),
            1..150 if !users.is_empty() => self.one_of(&users, depth),
            _ => self.one_of(STATEMENTS, depth),
        }
    }

    fn variable(&mut self, kind: &str, is_moved: bool) -> String {
        let fitting: Vec<_> = (0..self.scope.len()).filter(|&at| self.scope[at].0 == kind).collect();
        // An earlier hole of the same form may have moved it.
        let Some(at) = self.dice.choice(fitting) else { return "loud(a)".to_owned() };
        if is_moved { self.scope.remove(at).1 } else { self.scope[at].1.clone() }
    }

    fn can_use(&self, form: &str, depth: usize) -> bool {
        let has_its_variable = |hole: regex::Captures| match hole[1].split_once('_') {
            Some(("a" | "moved", wanted)) => self.scope.iter().any(|(kind, _)| kind == wanted),
            _ => true,
        };
        HOLE.captures_iter(form).all(has_its_variable)
            && (self.edition > 2015 || !form.contains("async"))
            && (depth > 0 || !form.contains("$statement"))
    }
}
