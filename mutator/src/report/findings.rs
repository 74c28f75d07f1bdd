//! Groups survivors by their cause, and ranks the groups by what the gap means.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;

use super::{Finding, Kind, Mutant, Report, Survival};
use crate::config::Rule;

/// Taken off a finding's weight for each better one in its function, so that no function fills the top of the list.
const PENALTY_FOR_A_NEIGHBOUR: i32 = 12;
const DECIDING_OPERATORS: [&str; 6] = ["condition", "exit", "match-arm", "match-guard", "side", "twin"];

#[derive(PartialEq, Eq, Hash)]
enum Cause<'a> {
    Rule(Rule),
    /// With the file and the start of the branch.
    TurnedAway(&'a str, usize, &'a str),
    /// With the file and the function, whose whole body may go.
    IgnoredResult(&'a str, &'a str),
    /// One case, or one assertion, serves the mutants of a line that ask for the same.
    SameAdvice(&'a str, usize, Kind, &'a str),
}

impl Report {
    pub fn group_findings(&mut self) {
        let finding = |ids: Vec<String>| Finding { retry: self.retry_command(ids.iter()), ids };
        self.findings = group(&self.mutants).into_iter().map(finding).collect();
    }
}

/// Gives the ids of each finding.
fn group(mutants: &[Mutant]) -> Vec<Vec<String>> {
    let survivors = mutants.iter().filter(|mutant| mutant.is_new_survivor());
    let survivors = survivors.filter_map(|mutant| Some((cause(mutant, mutant.survival.as_ref()?), mutant)));
    let mut findings = with_repeats_joined(in_groups(survivors));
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

fn cause<'a>(mutant: &'a Mutant, survival @ Survival { branch, .. }: &'a Survival) -> Cause<'a> {
    match (mutant.rule, survival.kind) {
        (Some(rule), _) => Cause::Rule(rule),
        (None, Kind::NeverReached) => Cause::TurnedAway(&branch.file, branch.span.start, &branch.arm),
        (None, _) if mutant.operator == "body" => Cause::IgnoredResult(&mutant.file, &mutant.function),
        (None, kind) => Cause::SameAdvice(&mutant.file, mutant.line, kind, &survival.to_kill),
    }
}

/// In the order in which their keys first come.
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

/// Accessors of one file that nothing calls, and that have the same mutants, are one finding.
fn with_repeats_joined(findings: Vec<Vec<&Mutant>>) -> Vec<Vec<&Mutant>> {
    let keyed = findings.into_iter().enumerate().map(|(at, finding)| {
        let edits: BTreeSet<_> =
            finding.iter().map(|mutant| (&mutant.file, &mutant.operator, &mutant.replacement)).collect();
        (if is_an_uncalled_accessor(&finding) { Ok(edits) } else { Err(at) }, finding)
    });
    in_groups(keyed).into_iter().map(|alike| alike.concat()).collect_vec()
}

fn is_an_uncalled_accessor(finding: &[&Mutant]) -> bool {
    let is_uncalled = |mutant: &&Mutant| mutant.operator == "body" && kind(mutant) == Some(Kind::NeverReached);
    // Its branch lies in a caller if that one ran, and then the gap is in the caller's logic.
    let is_own_branch = |mutant: &&Mutant| {
        mutant.survival.as_ref().is_some_and(|survival| survival.test_count == 0) && mutant.rule.is_none()
    };
    finding.iter().any(is_uncalled) && finding.iter().all(is_own_branch) && !finding.iter().any(|it| decides(it))
}

fn weight(finding: &[&Mutant]) -> i32 {
    if is_an_uncalled_accessor(finding) { 25 } else { finding.iter().map(|it| weight_of(it)).max().unwrap_or_default() }
}

fn weight_of(mutant: &Mutant) -> i32 {
    match (mutant.operator.as_str(), kind(mutant)) {
        _ if mutant.is_likely_equivalent() => 10,
        // What a destructor frees is hard for any test to see.
        _ if mutant.function.contains("Drop for ") => 35,
        // The tests run the function, and ignore its result.
        ("body", Some(Kind::Unnoticed)) => 100,
        ("body", Some(Kind::Reached)) => 90,
        // No test has a case for this logic.
        ("body", Some(Kind::NeverReached)) => 81,
        (_, Some(Kind::NeverReached)) => 80,
        ("body", Some(Kind::NeverDiffered)) => 75,
        (_, Some(Kind::NeverDiffered)) => 70,
        ("statement" | "match-arm" | "struct-field", _) => 60,
        // Tuning, and shortcuts that only save time.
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
