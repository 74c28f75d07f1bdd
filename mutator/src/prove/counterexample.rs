//! Values at a site that tell a mutant from the original.

use super::compare::Comparison;
use super::execute::{Trace, Value};
use super::names::Scalar;
use super::site::{Kind, Site, quoted};
use super::terms::{Answer, Model, Op, TRUE, Term, Terms, to_signed};
use crate::source::Edit;

const MAX_OPERANDS: usize = 4;
/// Values below these bounds are tried first, since they make better tests.
const PLEASANT: [u128; 2] = [10, 300];

pub fn find<'a>(comparison: &mut Comparison<'a>, edit: &'a Edit) -> Option<super::Counterexample> {
    let (text, patch) = (comparison.text, comparison.outline.patch(comparison.text, edit)?);
    let site = Site::of(&patch, text);
    comparison.terms = Terms::new(comparison.subject.budget);
    let run = comparison.subject.record(&mut comparison.terms, None, Some(Trace::of(site.range.clone())))?;
    let seen = run.trace.as_ref()?.sighting.as_ref()?;
    let differences = comparison.differences(&patch, &run)?;
    let terms = &mut comparison.terms;
    let mutated = comparison.subject.watch(terms, &patch, &run, Trace::of(patch.image(text, &site.range)?))?.sighting;
    // A call that is no longer made is a difference too, but not one that these values would show.
    let differs_here = match mutated {
        Some(mutated) => seen.difference(&mutated, terms)?,
        // The new operator has regrouped the expression, so no node matches the site.
        None if site.kind == Kind::Operator && !matches!(edit.replacement.trim(), "&&" | "||") => TRUE,
        None => return None,
    };
    let differences = terms.and(differences, differs_here);
    let mut operands: Vec<(String, &Value)> = Vec::new();
    for (range, value) in &seen.atoms {
        let (name, value) = (quoted(text.get(range.clone())?), value.peeled());
        let is_constant =
            matches!(value, Value::Scalar(term, _) | Value::Literal(term) if terms.value(*term).is_some());
        // A block is a step of the computation, and nothing that a test could choose.
        if !is_constant && !name.starts_with("`{") && !operands.iter().any(|(known, _)| *known == name) {
            operands.push((name, value));
        }
    }
    // A test cannot choose the value of a constant.
    let is_constant = |(name, _): &(String, &Value)| !name.contains(char::is_lowercase);
    if operands.is_empty() || operands.iter().any(is_constant) || operands.len() > MAX_OPERANDS {
        return None;
    }
    let goal = terms.and(seen.before, differences);
    let model = smallest(terms, goal, &operands)?;
    let shown = operands.iter().map(|(name, value)| Some((name.clone(), show(terms, &model, value)?)));
    shown.collect()
}

fn smallest(terms: &mut Terms, goal: Term, operands: &[(String, &Value)]) -> Option<Model> {
    for bound in PLEASANT {
        let mut bounded = goal;
        for (_, value) in operands {
            if let Value::Scalar(term, Scalar::Integer(_)) = value {
                let bound = terms.constant(bound.min(super::terms::ones(terms.width(*term))), terms.width(*term));
                let is_small = terms.binary(Op::Below, *term, bound);
                bounded = terms.and(bounded, is_small);
            }
        }
        if let Some(model) = terms.search(bounded) {
            return Some(model);
        }
    }
    if let Answer::Sometimes(model) = terms.solve(goal) { Some(model) } else { None }
}

fn show(terms: &Terms, model: &Model, value: &Value) -> Option<String> {
    match *value {
        Value::Scalar(term, scalar) => {
            let bits = model.evaluate(terms, term);
            match scalar {
                Scalar::Bool => Some((bits == 1).to_string()),
                Scalar::Char => char::from_u32(bits as u32).map(|letter| format!("{letter:?}")),
                Scalar::Integer(_) if scalar.is_signed() => Some(to_signed(bits, terms.width(term)).to_string()),
                Scalar::Integer(_) => Some(bits.to_string()),
                Scalar::Enum(_) => None,
            }
        }
        Value::Option(is_some, _) if model.evaluate(terms, is_some) == 0 => Some("None".into()),
        Value::Option(_, ref content) => {
            Some(format!("Some({})", show(terms, model, content.peeled()).unwrap_or("..".into())))
        }
        _ => None,
    }
}
