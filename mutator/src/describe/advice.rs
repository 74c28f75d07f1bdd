//! Puts into words what a test must do to kill a survivor: which function to call, with what, and what to assert on.

use itertools::Itertools;

use super::cases::{case, is_fixed};
use super::run::Words;
use crate::explain::{Advice, Explanation, Spread, Way};
use crate::mutate::{Body, Case, Catalog, Effect, Interface, Mutant, Relation};
use crate::prove::Counterexample;
use crate::source::SourceFile;

pub fn advice(&Words { catalog, test_name }: &Words, mutant: &Mutant, explanation: &Explanation) -> String {
    let (file, own) = (&catalog.files[mutant.file], catalog.body_of(mutant));
    if let Some(Spread::PublicResultChanged(function, test)) = explanation.spread {
        let (function, test) = (name(&catalog.bodies[function]), test_name(test));
        return format!("assert on what `{function}` returns in {test}, where the mutant changes that");
    }
    let (body, entry) = (&catalog.bodies[own], &catalog.bodies[explanation.way_in.unwrap_or(own)]);
    let (subject, is_indirect) = (subject(entry), explanation.way_in.is_some_and(|way_in| way_in != own));
    let add_a_case = if is_indirect { format!("call `{}` with a case", name(entry)) } else { "add a case".to_owned() };
    let where_it_decides = || format!("assert on {subject}, in a case that depends on this value");
    match &explanation.advice {
        Advice::Reach { way: Way::Case { case: when, .. }, .. }
            if is_fixed(when, &catalog.files[explanation.branch.file]) =>
        {
            "a constant decides this branch, so test a build in which it has another value, or accept the mutant"
                .to_owned()
        }
        Advice::Reach { way, leads_to } => {
            let (first, leads_to) = match way {
                Way::Call(function) if catalog.bodies[*function].is_main() => {
                    ("add a test or a control that runs the program".to_owned(), *leads_to)
                }
                Way::Call(function) => {
                    let function = explanation.way_in.unwrap_or(*function);
                    (
                        format!("add a test that calls `{}`", name(&catalog.bodies[function])),
                        Some(own).filter(|_| function != own),
                    )
                }
                Way::Case { case: when, on_every_turn } => {
                    let always = if *on_every_turn { " in every iteration" } else { "" };
                    (
                        format!(
                            "{add_a_case} in which {}{always}",
                            case(when, &catalog.files[explanation.branch.file])
                        ),
                        *leads_to,
                    )
                }
                Way::GetPast => (format!("{add_a_case} that gets past it"), *leads_to),
            };
            let leads_to = leads_to.map(|body| format!(", which leads to `{}`", catalog.bodies[body].name));
            format!("{first}{}, and assert on {subject}", leads_to.unwrap_or_default())
        }
        Advice::AddCase(when, _) | Advice::AssertInTest(_, Some(when)) if is_fixed(when, file) => where_it_decides(),
        Advice::AddCase(when, values) => {
            let values = values.as_ref().filter(|values| !only_repeat(values, when, file));
            let example = values.map(|all| all.iter().map(|(name, value)| format!("`{name}` = {value}")).join(" and "));
            let example = example.map(|example| format!(", such as {example}")).unwrap_or_default();
            format!("{add_a_case} in which {}{example}, and assert on {subject}", case(when, file))
        }
        Advice::AddCaseThatGoesOn => {
            format!(
                "{add_a_case} in which the code after {} would change {subject}, and assert on that",
                file.quote(&mutant.node)
            )
        }
        Advice::AssertWhereItDecides => where_it_decides(),
        Advice::AssertOnEffect(Effect::Statement) => match reader_of(catalog, mutant) {
            Some(reader) => format!("call `{}`, and then assert on what `{}` returns", name(entry), name(reader)),
            None => format!("assert on {subject}, in a case that depends on {}", file.quote(&mutant.node)),
        },
        Advice::AssertOnEffect(Effect::Arm(when)) => format!("assert on {subject} when {}", case(when, file)),
        Advice::AssertOnEffect(Effect::Field(field)) => {
            format!("assert on {subject}, in a case in which the field `{field}` differs from that of the base")
        }
        Advice::AssertOnEffect(Effect::Function | Effect::FunctionAndResult) if is_indirect => {
            format!("assert on {subject}, in a case that depends on `{}`", body.name)
        }
        Advice::AssertOnEffect(Effect::Function | Effect::FunctionAndResult) => format!("assert on {subject}"),
        Advice::AssertInTest(test, Some(when)) => {
            format!("assert on {subject} when {}; {} has such a case", case(when, file), test_name(*test))
        }
        Advice::AssertInTest(test, None) => format!("{}; {} runs this code", where_it_decides(), test_name(*test)),
    }
}

/// Returns the name by which a caller knows the function, such as `Type::method`. A type may implement a trait with
/// arguments several times, so such a trait is named too, as in `<Type as From<u8>>::from`.
fn name(body: &Body) -> String {
    let of_an_impl = body.full_name.rsplit_once("<impl ").and_then(|(_, rest)| rest.split_once(" for "));
    match of_an_impl.and_then(|(with_trait, rest)| Some((with_trait, rest.strip_suffix(&format!(">::{}", body.name))?)))
    {
        Some((with_trait, ty)) if with_trait.contains('<') => format!("<{ty} as {with_trait}>::{}", body.name),
        _ => body.interface.owner.iter().chain([&body.name]).join("::"),
    }
}

/// Says what a test should assert on.
fn subject(body: &Body) -> String {
    let Interface { returns_a_value, changes_an_input, .. } = body.interface;
    match (body.is_function, name(body)) {
        _ if body.is_main() => "the program's output and exit code".to_owned(),
        (true, name) if body.name == "fmt" => format!("the text that `{name}` writes"),
        (true, name) => match (returns_a_value, changes_an_input) {
            (true, false) => format!("what `{name}` returns"),
            (true, true) => format!("what `{name}` returns or changes"),
            (false, true) => format!("what `{name}` changes"),
            (false, false) => format!("what `{name}` does"),
        },
        (false, name) if name.is_empty() => "something that depends on this constant".to_owned(),
        (false, name) => format!("something that depends on `{name}`"),
    }
}

/// For a statement that starts with a field of `self`, finds the shortest exported method of the same type that reads
/// that field, returns a value and changes nothing.
fn reader_of<'a>(catalog: &'a Catalog, mutant: &Mutant) -> Option<&'a Body> {
    let (file, own) = (&catalog.files[mutant.file], &catalog.bodies[catalog.body_of(mutant)]);
    let words = |range| file.tokens_in(range).iter().map(|token| &file.text[token.clone()]);
    let field @ ("self", ".", _) = words(&mutant.node).next_tuple()? else { return None };
    let first = catalog.bodies.raw.partition_point(|body| body.file < mutant.file);
    let in_the_file = catalog.bodies.raw[first..].iter().take_while(|body| body.file == mutant.file);
    let only_reads = |body: &&Body| {
        let Interface { owner, is_exported, returns_a_value, changes_an_input } = &body.interface;
        *owner == own.interface.owner && *is_exported && *returns_a_value && !changes_an_input
    };
    let is_a_method = words(&mutant.node).nth(3) == Some("(");
    let readers =
        in_the_file.filter(only_reads).filter(|body| words(&body.inside).tuple_windows::<(_, _, _)>().contains(&field));
    readers.min_by_key(|body| body.inside.len()).filter(|_| !is_a_method)
}

/// Returns whether the example values only repeat the case, as `x` = 0 does for the case "`x` equals `0`".
fn only_repeat(values: &Counterexample, when: &Case, file: &SourceFile) -> bool {
    let (Case::Compares(left, Relation::Equals, right), [(name, value)]) = (when, &values[..]) else { return false };
    format!("`{name}`") == file.quote(left) && *value == file.text[right.clone()]
}
