//! Names the rule behind a proof, and puts it in a sentence that a reader can check.
//!
//! The proof itself is always the same: both versions end alike. This looks for the smallest reason why.

use std::ops::Range;

use super::Proof;
use super::execute::{Guard, GuardSource, Sighting, Subject, Trace, Value};
use super::patch::Patch;
use super::site::{Kind, Site, edited, quoted};
use super::terms::{TRUE, Term, Terms};
use crate::source::Edit;

/// Only so many of the nearest guards are tried for a sentence.
const MAX_GUARDS: usize = 16;

fn proof(rule: &str, says: String) -> Proof {
    Proof { rule: rule.into(), says }
}

pub fn same_tokens(text: &str, edit: &Edit) -> Option<Proof> {
    let solid = |text: &'_ str| text.bytes().filter(|byte| !byte.is_ascii_whitespace()).collect::<Vec<_>>();
    let tokens = |text: &str| text.parse::<proc_macro2::TokenStream>().ok().map(|tokens| tokens.to_string());
    let old = text.get(edit.range.clone())?;
    (solid(old) == solid(&edit.replacement) && tokens(old)? == tokens(&edit.replacement)?)
        .then(|| proof("same-tokens", format!("the code is {} already", quoted(old))))
}

pub fn alike(text: &str, site: &Range<usize>, earlier: &Edit, later: &Edit) -> Proof {
    let version = |edit: &Edit| match edited(text, site, edit) {
        code if code.trim().is_empty() => "leaving it out".to_owned(),
        code => quoted(&code),
    };
    proof(
        "alike",
        format!("{} and {} give the same results, effects and panics here", version(later), version(earlier)),
    )
}

/// `ends_in_same_terms` says that the two runs' endings needed no solver.
pub fn no_op(subject: Subject, text: &str, patch: &Patch, ends_in_same_terms: bool) -> Proof {
    let (site, mut terms) = (Site::of(patch, text), Terms::new(subject.budget));
    let run = subject.record(&mut terms, None, Some(Trace::of(site.range.clone())));
    let focus = Trace::of(patch.image(text, &site.range).unwrap_or_default());
    let mutated = run.as_ref().and_then(|run| subject.watch(&mut terms, patch, run, focus));
    let seen = run.and_then(|run| run.trace?.sighting);
    let is_unused = ends_in_same_terms && mutated.as_ref().is_some_and(|trace| !trace.needed_solver);
    let mut reasons = Reasons {
        terms,
        text,
        kind: site.kind,
        old: quoted(&text[site.range.clone()]),
        new: quoted(&edited(text, &site.range, patch.edit)),
        tokens: (text[patch.edit.range.clone()].trim(), patch.edit.replacement.trim()),
    };
    let local = seen.and_then(|seen| {
        reasons
            .unreachable(&seen)
            .or_else(|| reasons.known_none(&seen))
            .or_else(|| reasons.agreement(&seen, &mutated?.sighting?))
    });
    local.unwrap_or_else(|| if is_unused { reasons.unused() } else { None }.unwrap_or_else(|| reasons.outcome()))
}

struct Reasons<'a> {
    terms: Terms,
    text: &'a str,
    kind: Kind,
    /// The site before and after, quoted.
    old: String,
    new: String,
    /// What the edit replaces, and with what.
    tokens: (&'a str, &'a str),
}

impl Reasons<'_> {
    fn unreachable(&mut self, seen: &Sighting) -> Option<Proof> {
        if !self.terms.never(seen.before) {
            return None;
        }
        let because = self
            .needed(&seen.guards, TRUE)
            .map(|guards| format!(", since it cannot be that {}", self.listed(&guards, "")));
        Some(proof("unreachable", format!("no input reaches {}{}", self.old, because.unwrap_or_default())))
    }

    fn known_none(&mut self, seen: &Sighting) -> Option<Proof> {
        let (receiver, value) = seen.atoms.first().filter(|_| self.kind == Kind::Fallback)?;
        let &Value::Option(is_some, _) = value.peeled() else { return None };
        let conclusion =
            format!("{} is `None` and {} gives {}", quoted(self.text.get(receiver.clone())?), self.old, self.new);
        let premise = self.premise(seen, is_some)?.unwrap_or("here".into());
        Some(proof("known-none", format!("{premise} {conclusion}")))
    }

    /// The two versions of the site give the same value.
    fn agreement(&mut self, seen: &Sighting, mutated: &Sighting) -> Option<Proof> {
        let differs = seen.difference(mutated, &mut self.terms)?;
        let premise = self.premise(seen, differs)?;
        let (old, new, (token, replacement)) = (&self.old, &self.new, self.tokens);
        let conclusion = match self.kind {
            Kind::Operator if premise.is_some() => format!("`{token}` and `{replacement}` agree"),
            _ if matches!(replacement, "true" | "false") => format!("{old} is always {replacement}"),
            _ => format!("{old} and {new} agree"),
        };
        let is_bitwise = |token: &str| matches!(token.trim_end_matches('='), "|" | "^");
        Some(match (premise, &seen.value) {
            (Some(premise), _) => proof("guard", format!("{premise} {conclusion}")),
            _ if self.kind == Kind::Operator && is_bitwise(token) && is_bitwise(replacement) => {
                let says = format!(
                    "the two sides of {old} never have a set bit in common, so `{token}` and `{replacement}` agree"
                );
                proof("disjoint-bits", says)
            }
            (_, Value::Scalar(term, _)) if self.terms.width(*term) == 1 => {
                proof("range", format!("{conclusion}, whichever values the operands can have here"))
            }
            _ => proof("identity", format!("{old} and {new} always give the same value here, and panic alike")),
        })
    }

    fn unused(&self) -> Option<Proof> {
        let says = match self.kind {
            Kind::Assignment => format!("nothing reads a new value from {}", self.old),
            Kind::Operator | Kind::Expression | Kind::Fallback => {
                format!("nothing depends on the value of {}", self.old)
            }
            _ => return None,
        };
        Some(proof("dead-store", says))
    }

    fn outcome(&self) -> Proof {
        let (old, new) = (&self.old, &self.new);
        let says = match (self.kind, self.tokens) {
            (Kind::Operator, ("<", "<=") | ("<=", "<") | (">", ">=") | (">=", ">")) => {
                return proof(
                    "tie",
                    format!("{old} and {new} differ only on a tie, and on a tie both ways end the same"),
                );
            }
            (Kind::Arm, _) => format!("whatever the arm {old} takes, a later arm treats in the same way"),
            (Kind::Assignment | Kind::Statement, _) => format!("the function ends the same way with or without {old}"),
            (Kind::Body, _) => format!("the body has no effects, and always gives what {new} gives"),
            _ => format!("wherever {old} and {new} differ, the function still ends the same way"),
        };
        proof("same-outcome", says)
    }

    /// If `condition` cannot hold at the site: the start of a sentence that says why, where a guard is needed.
    fn premise(&mut self, seen: &Sighting, condition: Term) -> Option<Option<String>> {
        let at_site = self.terms.and(seen.before, condition);
        self.terms.never(at_site).then(|| match self.needed(&seen.guards, condition) {
            Some(guards) if guards.is_empty() => None,
            Some(guards) => Some(format!("{}, so", self.listed(&guards, " here"))),
            None => Some("on every path that comes here,".into()),
        })
    }

    /// A few guards that rule `condition` out, if all of them together do.
    fn needed(&mut self, guards: &[Guard], condition: Term) -> Option<Vec<Guard>> {
        let mut rules_out = |guards: &[Guard]| {
            let all = guards.iter().fold(condition, |all, guard| self.terms.and(all, guard.term));
            self.terms.never(all)
        };
        if rules_out(&[]) {
            return Some(Vec::new());
        }
        let mut needed = guards[guards.len().saturating_sub(MAX_GUARDS)..].to_vec();
        if let Some(one) = needed.iter().rev().find(|guard| rules_out(std::slice::from_ref(guard))) {
            return Some(vec![one.clone()]);
        }
        if !rules_out(&needed) {
            return None;
        }
        for index in (0..needed.len()).rev() {
            let without = [&needed[..index], &needed[index + 1..]].concat();
            if rules_out(&without) {
                needed = without;
            }
        }
        Some(needed)
    }

    fn listed(&self, guards: &[Guard], place: &str) -> String {
        let describe = |guard: &Guard| {
            let (range, verb) = match (&guard.source, guard.holds) {
                (GuardSource::Test(range), true) => (range, "holds"),
                (GuardSource::Test(range), false) => (range, "is false"),
                (GuardSource::Pattern(range), true) => (range, "has matched"),
                (GuardSource::Pattern(range), false) => (range, "has not matched"),
            };
            let line = self.text.bytes().take(range.start).filter(|&byte| byte == b'\n').count() + 1;
            format!("{} {verb}{place} (line {line})", quoted(self.text.get(range.clone()).unwrap_or_default()))
        };
        guards.iter().map(describe).collect::<Vec<_>>().join(" and ")
    }
}
