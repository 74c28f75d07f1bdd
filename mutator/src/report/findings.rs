//! Groups survivors into findings by their cause, and ranks the findings by how serious a gap in the tests each shows.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;

use super::text::edit_of;
use super::{Finding, Kind, Mutant, Report, SHORTCUT, Span, Spread, Survival, Traffic, Verdict};
use crate::config::Rule;

/// A finding loses this much weight for each higher-ranked finding in the same function, so that no function fills the
/// top of the list.
const PENALTY_FOR_A_NEIGHBOUR: i32 = 12;
const MANY_TESTS: usize = 15;
const DECIDING_OPERATORS: [&str; 6] = ["condition", "exit", "match-arm", "match-guard", "side", "twin"];

#[derive(Clone, PartialEq, Eq, Hash)]
enum Cause<'a> {
    Rule(Rule),
    /// The survivors are in the same idiom. Holds the file and the idiom.
    Idiom(&'a str, &'a str),
    /// No test reaches the survivors, because of the same branch. Holds the branch's file, span and description.
    TurnedAway(&'a str, Span, &'a str),
    /// No test fails if an `if` does not take its early exit. Holds the file and the span of the condition.
    Exit(&'a str, Span),
    /// No test fails if a function's whole body is replaced. Holds the file and the function.
    IgnoredResult(&'a str, &'a str),
    /// The survivors change what one public function returns in one test, so one assertion there kills them all. Holds
    /// the advice, which names both.
    MissingAssertion(&'a str),
    /// The survivors on one line have the same advice, so one test case or assertion may kill them all. Holds the file,
    /// the line, the kind and the advice.
    SameAdvice(&'a str, usize, Kind, &'a str),
}

impl Report {
    pub fn group_findings(&mut self) {
        let finding = |ids: Vec<String>| Finding { retry: self.retry_command(ids.iter()), ids };
        self.findings = group(&self.mutants).into_iter().map(finding).collect();
    }

    /// Returns the functions and arms that no test reaches, except those that a never-reached, skipped or not-built
    /// mutant already points to.
    pub fn unreached(&self) -> Vec<&Traffic> {
        if self.partial || self.stopped.is_some() {
            return Vec::new();
        }
        let speaks = |it: &&Mutant| {
            kind(it) == Some(Kind::NeverReached) || [Verdict::Skipped, Verdict::NotBuilt].contains(&it.verdict)
        };
        let mutants = self.mutants.iter().filter(speaks).into_group_map_by(|mutant| &mutant.file);
        let gaps = self.branches.iter().filter(|it| it.is_a_gap).sorted_by_key(|it| (&it.branch.file, it.code.start));
        let outermost = gaps.coalesce(|outer, next| {
            if outer.branch.file == next.branch.file && next.code.end <= outer.code.end {
                Ok(outer)
            } else {
                Err((outer, next))
            }
        });
        let has_no_mutant = |gap: &&Traffic| {
            let mut spans = mutants.get(&gap.branch.file).into_iter().flatten().map(|mutant| mutant.span);
            spans.all(|span| span.end <= gap.code.start || gap.code.end <= span.start)
        };
        outermost.filter(has_no_mutant).collect()
    }
}

/// Groups the survivors into findings, and returns the mutant ids of each finding, highest rank first.
fn group(mutants: &[Mutant]) -> Vec<Vec<String>> {
    let survivors = mutants.iter().filter(|mutant| mutant.is_new_survivor());
    let mut findings =
        with_repeats_joined(in_groups(causes(survivors.filter_map(|it| Some((it, it.survival.as_ref()?))).collect())));
    for finding in &mut findings {
        finding.sort_by_key(|mutant| Reverse(weight_of(mutant)));
    }
    findings.sort_by_cached_key(|finding| Reverse((weight(finding), finding.len())));
    let mut neighbours: HashMap<_, i32> = HashMap::new();
    let mut ranked = Vec::new();
    for finding in findings {
        let better = neighbours.entry((&finding[0].file, &finding[0].function)).or_default();
        ranked.push((finding[0].rule.is_some(), PENALTY_FOR_A_NEIGHBOUR * *better - weight(&finding), finding));
        *better += 1;
    }
    ranked.sort_by_key(|(is_by_a_rule, rank, _)| (*is_by_a_rule, *rank));
    ranked.into_iter().map(|(.., finding)| finding.iter().map(|it| it.id.clone()).collect()).collect()
}

/// Pairs each survivor with its cause. A mutant that forces a condition shares the cause of the survivors in the code
/// under that condition, if their cause refers to the same condition.
fn causes<'a>(survivors: Vec<(&'a Mutant, &'a Survival)>) -> impl Iterator<Item = (Cause<'a>, &'a Mutant)> {
    let own = survivors.into_iter().map(|(mutant, survival)| (cause(mutant, survival), mutant)).collect_vec();
    let with_its_condition = |(cause, _): &(Cause<'a>, _)| match *cause {
        Cause::TurnedAway(file, span, _) => Some(((file, span, true), cause.clone())),
        Cause::Exit(file, span) => Some(((file, span, false), cause.clone())),
        _ => None,
    };
    let of_conditions: HashMap<_, _> = own.iter().rev().filter_map(with_its_condition).collect();
    own.into_iter().map(move |(cause, mutant)| {
        let never_differed = kind(mutant) == Some(Kind::NeverDiffered);
        let is_forced = mutant.operator == "condition" && (never_differed || mutant.replacement.trim() == "false");
        let shared = of_conditions.get(&(&*mutant.file, mutant.span, never_differed));
        (shared.filter(|_| is_forced && matches!(cause, Cause::SameAdvice(..))).cloned().unwrap_or(cause), mutant)
    })
}

fn cause<'a>(mutant: &'a Mutant, survival @ Survival { branch, .. }: &'a Survival) -> Cause<'a> {
    match (mutant.rule, survival.kind, &survival.idiom) {
        (Some(rule), ..) => Cause::Rule(rule),
        // A function that no test reaches is a single gap, even if it contains idioms.
        (_, Kind::NeverReached, idiom) if idiom.is_none() || survival.test_count == 0 => {
            Cause::TurnedAway(&branch.file, branch.span, &branch.arm)
        }
        _ if survival.spread == Some(Spread::PublicResultChanged) => Cause::MissingAssertion(&survival.to_kill),
        (.., Some(idiom)) => Cause::Idiom(&mutant.file, idiom),
        _ if mutant.operator == "body" => Cause::IgnoredResult(&mutant.file, &mutant.function),
        _ if mutant.operator == "exit" || mutant.operator == "jump" => Cause::Exit(&branch.file, branch.span),
        (_, kind, _) => Cause::SameAdvice(&mutant.file, mutant.line, kind, &survival.to_kill),
    }
}

/// Groups items by key. The groups are in the order in which their keys first appear.
fn in_groups<K: Eq + std::hash::Hash, T>(keyed: impl Iterator<Item = (K, T)>) -> Vec<Vec<T>> {
    let (mut groups, mut places) = (Vec::<Vec<T>>::new(), HashMap::new());
    for (key, item) in keyed {
        let place = *places.entry(key).or_insert(groups.len());
        match groups.get_mut(place) {
            Some(group) => group.push(item),
            None => groups.push(vec![item]),
        }
    }
    groups
}

/// Joins the findings of a file that make the same edits to identical code. Also joins the accessors of a file that no
/// test reaches, and a file's implementations of one trait method, if they have the same edits.
fn with_repeats_joined(findings: Vec<Vec<&Mutant>>) -> Vec<Vec<&Mutant>> {
    let keyed = findings.into_iter().enumerate().map(|(at, finding)| {
        let is_an_accessor = is_an_uncalled_accessor(&finding);
        let replaces_a_body = finding.iter().any(|it| it.operator == "body");
        let method = trait_method(finding[0]).filter(|_| replaces_a_body && !is_an_accessor);
        let ignores_the_function = is_an_accessor || method.is_some();
        let edit = |it: &&Mutant| {
            let what =
                if ignores_the_function { format!("{} {}", it.operator, it.replacement) } else { edit_of(it).into() };
            (it.file.clone(), what)
        };
        let edits: BTreeSet<_> = finding.iter().map(edit).collect();
        // Equal mutant names imply identical code only if the names quote that code.
        let is_known = ignores_the_function || edits.iter().any(|(_, what)| what.contains('`'));
        (if is_known { Ok((kind(finding[0]), method, edits)) } else { Err(at) }, finding)
    });
    in_groups(keyed).into_iter().map(|alike| alike.concat()).collect_vec()
}

/// Returns the trait, without its arguments, and the method, if the mutant is in the implementation of a trait.
fn trait_method(mutant: &Mutant) -> Option<(&str, &str)> {
    let (implementation, method) = mutant.function.split_once("<impl ")?.1.rsplit_once(">::")?;
    Some((implementation.split(['<', ' ']).next()?, method))
}

fn is_an_uncalled_accessor(finding: &[&Mutant]) -> bool {
    let is_uncalled = |mutant: &&Mutant| mutant.operator == "body" && kind(mutant) == Some(Kind::NeverReached);
    // If a test ran a caller of the function, the survivor's branch is in that caller, and so is the gap.
    let is_own_branch = |mutant: &&Mutant| {
        mutant.survival.as_ref().is_some_and(|survival| survival.test_count == 0) && mutant.rule.is_none()
    };
    finding.iter().any(is_uncalled) && finding.iter().all(is_own_branch) && !finding.iter().any(|it| decides(it))
}

fn weight(finding: &[&Mutant]) -> i32 {
    if is_an_uncalled_accessor(finding) { 25 } else { finding.iter().map(|it| weight_of(it)).max().unwrap_or_default() }
}

fn weight_of(mutant: &Mutant) -> i32 {
    let Some(Survival { kind, spread, is_public, idiom, test_count, .. }) = &mutant.survival else { return 0 };
    match (mutant.operator.as_str(), kind) {
        _ if mutant.is_likely_equivalent() => 10,
        // A test already makes the public API give a wrong answer, and only lacks the assertion.
        _ if *spread == Some(Spread::PublicResultChanged) => 100,
        // In these two cases the function returns the same with and without the mutant, or most likely would.
        _ if *spread == Some(Spread::OwnResultSame) => 20,
        _ if idiom.as_deref() == Some(SHORTCUT) => 20,
        _ if idiom.is_some() => 30,
        // What a destructor frees is hard for any test to see.
        _ if mutant.function.contains("Drop for ") => 35,
        // Replacing the body of a private function changes no public result, so the function is probably an
        // optimisation.
        ("body", Kind::Unnoticed | Kind::Reached) if *spread == Some(Spread::PublicResultsSame) && !is_public => 50,
        // That may be so here too, but the public results could not be read.
        ("body", Kind::Unnoticed | Kind::Reached) if !is_public => 72,
        // The tests run the function, and ignore its result.
        ("body", Kind::Unnoticed) => 95,
        ("body", Kind::Reached) => 90,
        // If many tests come here and none has the case, the code around it often rules that case out.
        (_, Kind::NeverReached) if *test_count >= MANY_TESTS => 66,
        (_, Kind::NeverDiffered) if *test_count >= MANY_TESTS => 54,
        // An exit that gives neither a value nor an error often only saves work.
        ("exit", Kind::NeverReached) if mutant.name.contains("`return;`") => 68,
        // No test has a case for this logic.
        ("body", Kind::NeverReached) => 81,
        (_, Kind::NeverReached) => 80,
        ("body", Kind::NeverDiffered) => 75,
        (_, Kind::NeverDiffered) => 70,
        ("arguments" | "chain" | "method" | "none" | "range" | "variant", _) => 65,
        ("statement" | "match-arm" | "struct-field", _) => 60,
        // These mutants tend to be in tuning values, and in shortcuts that only save time.
        ("literal", _) => 30,
        ("exit", _) => 40,
        ("condition", _) if mutant.replacement.trim() == "false" => 40,
        _ => 55,
    }
}

fn kind(mutant: &Mutant) -> Option<Kind> {
    mutant.survival.as_ref().map(|survival| survival.kind)
}

fn decides(mutant: &Mutant) -> bool {
    DECIDING_OPERATORS.contains(&&*mutant.operator)
        || mutant.operator == "binary" && mutant.replacement.contains(['<', '>', '!'])
}
