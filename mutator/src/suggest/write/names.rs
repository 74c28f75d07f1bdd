//! Names a test after the function that it calls, the result, and the circumstances.

use itertools::Itertools;

use super::literal_words::{MOST_WORDS, first_words, in_words, plain, snake_case, spelled_out};
use super::outcomes::{change, outcome, verb};
use super::plot::{OBSERVERS, Plot};
use crate::suggest::scenario::{Calls, Role, Scenario};
use crate::suggest::value::Value;

/// The input follows one of these words directly, and any other word after a "for".
const VERBS_OF_PARSERS: [&str; 4] = ["rejects", "accepts", "reads", "trips"];
const VERBS_OF_QUESTIONS: [&str; 5] = ["match", "matches", "contain", "contains", "with"];
/// A test is shrunk to these texts wherever the text does not matter.
const PLACEHOLDERS: [&str; 4] = ["a", "b", "0", "1"];

/// Returns a name that says nothing of the input, and then the possible names for the test, the best first. `functions`
/// names the mutated functions, and `case` describes a case in which the first mutant differs from the original.
pub fn name_of(
    scenario: &Scenario,
    seen: &str,
    calls: &Calls,
    functions: &[&str],
    case: &str,
) -> (String, Vec<String>) {
    let plot = &Plot::of(scenario, calls, functions);
    let (owner, behaviour) = (owner(plot), behaviour(plot, seen));
    let last_word = behaviour.split_whitespace().last().unwrap_or_default();
    let is_a_parser = VERBS_OF_PARSERS.contains(&last_word);
    let before_the_input = if is_a_parser || VERBS_OF_QUESTIONS.contains(&last_word) { "" } else { "for" };
    let any_input = match last_word {
        "rejects" => "invalid input",
        "holds" => "for equal values",
        _ if is_a_parser => "valid input",
        // A test must not have the name of the function that it imports.
        _ if owner.is_empty() && snake_case(&behaviour) == plot.call(plot.subject).name => "of known input",
        _ => "",
    };
    let input = input(plot, seen).filter(|_| !behaviour.contains(" reports "));
    let input = input.filter(|input| !behaviour.ends_with("the input") || plain(input).is_none());
    let input = input.map(|input| format!("{} {input}", if is_a_parser { "" } else { "for" }));
    // `case` uses the names of the code's internal variables, so it is used only if nothing else describes the input.
    let case = in_few_words(case).filter(|_| is_a_parser && input.is_none()).map(|case| format!("input where {case}"));
    let history = history(plot);
    let circumstances = [history.clone(), input, case].into_iter().flatten().collect_vec();
    let name = match question(plot) {
        Some((made_from, asked)) => format!("{owner} of {made_from} {behaviour} {before_the_input} {asked}"),
        None => format!("{owner} {behaviour} {}", circumstances.first().map_or(any_input, String::as_str)),
    };
    let longer = circumstances.get(1).map(|more| format!("{name} {more}"));
    let names = [name].into_iter().chain(longer).map(|it| snake_case(&it)).collect();
    let general = match behaviour.split_once(" reports ").filter(|_| seen.starts_with("=\"")) {
        Some((verb, _)) => format!("{owner} {verb} error messages"),
        None => format!("{owner} {behaviour} {}", history.as_deref().unwrap_or(any_input)),
    };
    (snake_case(&general), names)
}

/// Names the value that the test examines, as its users know it.
fn owner(plot: &Plot) -> String {
    let at =
        if plot.is_about_a_change() && plot.call(plot.last).role != Role::Helper { plot.last } else { plot.subject };
    let (makers, subject) = (plot.makers(at), plot.call(at));
    let views = makers.iter().copied().take_while(|&step| plot.is_a_view(step)).take(2).collect_vec();
    let origin = makers.get(views.len()).copied();
    let ty = match (views.last(), origin.map(|step| plot.call(step))) {
        (Some(&view), _) => &plot.call(view).owner,
        // A formatter is known by the free function that returns it.
        (None, Some(maker)) if maker.owner.is_empty() && OBSERVERS.contains(&&*subject.name) => &maker.name,
        (None, _) => &subject.owner,
    };
    let is_a_method = subject.template.starts_with(['‹', '(']) || subject.template.starts_with("format!");
    let is_untouched = is_a_method && !plot.is_about_a_change() && plot.changes_before(at).is_empty();
    let blank = origin.filter(|&step| is_untouched && plot.makes_a_blank_value(step));
    let (state, constructor) = match blank.map(|step| &*plot.call(step).name) {
        Some("default") => ("default", ""),
        Some("new" | "with_capacity") => ("new", ""),
        other => ("", other.unwrap_or_default()),
    };
    [state, ty, constructor]
        .into_iter()
        .chain(views.iter().rev().map(|&step| verb(plot.call(step))))
        .join(" ")
        .trim()
        .to_owned()
}

/// Says what the subject does.
fn behaviour(plot: &Plot, seen: &str) -> String {
    let Plot { subject: at, last, steps, calls, .. } = *plot;
    let (subject, shown, inputs) = (plot.call(at), plot.call(last), plot.inputs());
    let is_rejected = steps[at].wants_error && at < last || seen.starts_with('E') && at == last;
    let gives_back_the_input =
        matches!(&inputs[..], [text @ Value::Bytes(_)] if seen.get(1..) == Some(&format!("{:?}", text.text())));
    let reads_a_field = shown.reads_a_field() && plot.makers(last).first() == Some(&at);
    let is_a_parser = (steps[last].displays(at, calls) || reads_a_field) && subject.value.wrapper.is_some();
    match verb(subject) {
        verb if is_rejected && seen.starts_with("=\"") => format!("{verb} reports {}", first_words(seen)),
        verb if is_rejected && shown.template.starts_with("matches!") && seen == "=true" => {
            format!("{verb} reports {}", shown.name)
        }
        verb if is_rejected && subject.template.contains(".as_mut_slice()") => format!("{verb} reports a full writer"),
        verb if is_rejected => format!("{verb} rejects"),
        verb if is_a_parser && gives_back_the_input && !reads_a_field => format!("{verb} round trips"),
        verb if is_a_parser && matches!(plot.inputs_of(&steps[at])[..], [Value::Bytes(_)]) => format!("{verb} reads"),
        _ if gives_back_the_input && plot.makers(at).is_empty() => format!("{} gives back the input", verb(shown)),
        verb if gives_back_the_input => format!("{verb} gives back the input"),
        _ if let Some(difference) = plot.only_difference().filter(|_| seen == "=false") => {
            format!("{} depends on {}", shown.name.replace("eq", "equality"), verb(difference))
        }
        // The tests of one value's fields get one name, and so become one test.
        verb if reads_a_field && !is_a_parser => format!("{verb} fields"),
        _ if at == last => outcome(shown, seen),
        // A final `==` or `to_string()` only checks the result, so the name leaves it out.
        verb if shown.name == "eq" || is_a_parser => format!("{verb} result"),
        _ if plot.is_about_a_change() => {
            let later = plot.changes_before(last).into_iter().filter(|&step| step > at).take(1);
            let changes = [at].into_iter().chain(later).map(|step| change(plot.call(step)));
            format!("{} after {}", outcome(shown, seen), changes.dedup().join(" and "))
        }
        verb => format!("{verb} {}", outcome(shown, seen)),
    }
}

/// Names the last change to the value before the subject is called on it.
fn history(plot: &Plot) -> Option<String> {
    let changes = plot.changes_before(plot.subject).into_iter().map(|step| change(plot.call(step)));
    let (count, change) = changes.dedup_with_count().find_or_first(|it| it.1 != verb(plot.call(plot.subject)))?;
    (!plot.is_about_a_change()).then(|| format!("after {} {change}", if count > 1 { "repeated" } else { "" }))
}

/// Describes the literals that matter, if there are any and they can be put in a few words.
fn input(plot: &Plot, seen: &str) -> Option<String> {
    let (inputs, subject) = (plot.inputs(), &plot.steps[plot.subject]);
    // A small number that only sets the scene, such as a key, says nothing about the test.
    let is_filler =
        |value: &&Value| matches!(value, Value::Number(0..4)) && !plot.steps[plot.last].literals().contains(value);
    let telling = inputs.iter().copied().filter(|it| !is_filler(it)).collect_vec();
    if telling.is_empty() || telling.len() > 1 && are_placeholders(&telling) {
        return None;
    }
    let maker = plot.makers(plot.subject).first().map(|&step| &plot.steps[step]);
    let source = maker.filter(|it| it.arguments.len() == 1 && subject.literals().next().is_none()).unwrap_or(subject);
    let special = in_words(&plot.inputs_of(source)).filter(|_| inputs.len() == 1 || !seen.starts_with('='));
    special.or_else(|| spelled_out(&telling))
}

/// If the test makes a value from some texts and then asks it about others, returns both in words.
fn question(plot: &Plot) -> Option<(String, String)> {
    let inputs = plot.inputs();
    let (made_from, asked) = inputs.split_at(inputs.len() - plot.inputs_of(&plot.steps[plot.last]).len());
    let is_a_question = plot.subject == plot.last
        && plot.changes_before(plot.last).is_empty()
        && inputs.iter().all(|it| matches!(it, Value::Bytes(_)))
        && !are_placeholders(&inputs);
    let words = |texts: &[&Value]| spelled_out(texts).or_else(|| plain(&texts.iter().exactly_one().ok()?.text()));
    words(made_from).zip(words(asked)).filter(|_| is_a_question)
}

fn are_placeholders(values: &[&Value]) -> bool {
    values.iter().all(|value| PLACEHOLDERS.contains(&&*value.text()))
}

/// Returns the case in snake case, or `None` if it is too long or too technical for a name.
fn in_few_words(case: &str) -> Option<String> {
    let words = snake_case(case).replace("is_empty_is_false", "is_not_empty");
    let words = words.trim_end_matches("_is_true");
    let is_plain = !case.contains(['!', '&', '|', '=', '<', '>', '[', '\'', '"'])
        && !words.split('_').any(|word| ["returns", "self", "matches", "false"].contains(&word));
    (is_plain && words.starts_with(char::is_alphabetic) && words.split('_').count() <= MOST_WORDS)
        .then(|| words.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::suggest::scenario::{Access, Argument, Call, Parameter, Step, Type};
    use crate::suggest::value::Shape;

    #[test]
    fn a_name_says_what_the_call_gives_and_holds_no_literal_that_it_would_garble() {
        for (function, input, seen, name) in [
            ("is_root", "a", "=false", "node_is_not_root"),
            ("lt", "a", "=false", "node_does_not_compare_less"),
            ("width", "abc", "=3", "node_width_is_3_for_abc"),
            ("width", "a+", "=-3", "node_width_for_a_plus"),
            ("matches", "^1.2", "=false", "node_does_not_match_for_caret_1_2"),
            ("is_match", "*.", "=false", "node_does_not_match_for_star_dot"),
            ("from_str", "", "E", "node_parse_rejects_empty_input"),
            ("from_str", "1.@", "E", "node_parse_rejects_1_at"),
            (
                "from_str",
                "abcdefghijklmnopqrstuvwxyz abcdefghijklmnopqrstuvwxyz",
                "E",
                "node_parse_rejects_input_where_build_is_empty",
            ),
            ("body", "ab", "=&*b\"\"", "node_body_is_empty_for_ab"),
            ("name", "ab", "=\"ab\"", "node_name_gives_back_the_input"),
        ] {
            let parameters = vec![Parameter::Literal { shape: Shape::Text, is_ambiguous: false }];
            let calls =
                vec![Call { name: function.into(), owner: "Node".into(), parameters, ..Call::default() }].into();
            let arguments = vec![Argument::Literal(Value::Bytes(input.into()))];
            let scenario = Scenario(vec![Step { call: 0.into(), arguments, wants_error: false }]);
            assert_eq!(name_of(&scenario, seen, &calls, &[], "`build.is_empty()` is true").1[0], name);
        }
    }

    /// This is the type and name of a function, how it takes an earlier result, and its text, if any. A function that
    /// is not a constructor returns an `Iter`.
    type Sketch = (&'static str, Option<(Access, usize)>, &'static str);

    fn name(steps: &[Sketch], seen: &str, mutated: &str) -> String {
        let (mut calls, mut scenario) = (Calls::new(), Scenario::default());
        for &(path, receiver, text) in steps {
            let (owner, name) = path.split_once("::").unwrap();
            let value = |(access, step)| {
                (Parameter::Value { access, written: "".into(), name: "".into() }, Argument::Result(step))
            };
            let literal = (
                Parameter::Literal { shape: Shape::Text, is_ambiguous: false },
                Argument::Literal(Value::Bytes(text.into())),
            );
            let (parameters, arguments) =
                receiver.map(value).into_iter().chain((!text.is_empty()).then_some(literal)).unzip();
            let value =
                Type { name: format!("it::{}", if receiver.is_some() { "Iter" } else { owner }), ..Type::default() };
            let (template, owner, name) = (format!("‹0›.{name}()"), owner.into(), name.into());
            let call = calls.push(Call { template, owner, name, parameters, value, ..Call::default() });
            scenario.0.push(Step { call, arguments, wants_error: false });
        }
        name_of(&scenario, seen, &calls, &[mutated], "").1.remove(0)
    }

    #[test]
    fn a_name_follows_the_chain_of_calls_and_names_the_changes_that_decide_the_result() {
        let (reads, changes) = (|step| Some((Access::Shared, step)), Some((Access::Mutable, 0)));
        let (new, put) = (("Cache::new", None, ""), ("Cache::put", changes, "a"));
        let counted = [new, ("Cache::iter", reads(0), ""), ("Iter::count", reads(1), "")];
        assert_eq!(name(&counted, "=0", "count"), "new_cache_iter_count_is_0");
        assert_eq!(
            name(&[new, put, put, ("Cache::pop", changes, "")], "N", "pop"),
            "cache_pop_is_none_after_repeated_put"
        );
        let cleared = [new, put, ("Cache::clear", changes, ""), ("Cache::len", reads(0), "")];
        assert_eq!(name(&cleared, "=0", "put"), "cache_len_is_0_after_put_and_clear");
        let asked = [("Glob::new", None, "a*"), ("Glob::is_match", reads(0), "ba")];
        assert_eq!(name(&asked, "=false", "is_match"), "glob_of_a_star_does_not_match_ba");
    }
}
