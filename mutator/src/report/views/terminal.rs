//! The report as a person reads it. The caller's stream strips the colours where they are not wanted.

use std::collections::{HashMap, HashSet};
use std::fmt::Write;

use anstyle::{AnsiColor, Style};
use itertools::Itertools;

use super::snippet;
use crate::report::text::{counted, now, percentage, plain, plain_lines, role, tests_of};
use crate::report::{Audit, Changes, Mutant, Remark, Report, Survival, Verdict, word};

const BAD: Style = AnsiColor::Red.on_default().bold();
const GOOD: Style = AnsiColor::Green.on_default().bold();
const NOTABLE: Style = AnsiColor::Yellow.on_default().bold();
const STRONG: Style = Style::new().bold();
const FAINT: Style = Style::new().dimmed();
/// A longer list is cut short; `mutants.json` has it whole.
const LISTED: usize = 10;

pub fn render(report: &Report) -> String {
    let by_id: HashMap<_, _> = report.mutants.iter().map(|mutant| (&mutant.id, mutant)).collect();
    let mut out = String::new();
    // Beside a baseline, what was known yesterday gets one line.
    let known: HashSet<_> = report.changes.iter().flat_map(|changes| &changes.unchanged).collect();
    let label = if report.changes.is_some() { "NEW" } else { "SURVIVED" };
    for finding in report.findings.iter().filter(|finding| finding.ids.iter().any(|id| !known.contains(id))) {
        let ids = finding.ids.iter().filter(|id| !known.contains(id));
        let mutants: Vec<_> = ids.filter_map(|id| by_id.get(id).copied()).collect();
        for mutant in &mutants {
            line(&mut out, BAD, label, &named(mutant));
        }
        if let Some((mutant, Some(survival))) = mutants.first().map(|mutant| (mutant, &mutant.survival)) {
            out += &explanation(report, mutant, survival);
        }
        out.push('\n');
    }
    let with = |verdict| report.mutants.iter().filter(move |mutant| mutant.verdict == verdict);
    let unaccepted = with(Verdict::Survived).filter(|mutant| mutant.is_new_survivor());
    let (unchanged, new): (Vec<_>, Vec<_>) = unaccepted.partition(|mutant| known.contains(&mutant.id));
    let unexplained = new.iter().filter(|mutant| mutant.survival.is_none());
    unexplained.for_each(|mutant| line(&mut out, BAD, label, &named(mutant)));
    list(&mut out, NOTABLE, "UNCHANGED", unchanged.iter().map(|mutant| named(mutant)));
    let fixed = report.changes.iter().flat_map(|changes| &changes.fixed);
    list(&mut out, GOOD, "FIXED", fixed.map(|fixed| format!("{} {}", plain(&fixed.name), now(fixed.verdict))));
    let with_reason =
        |mutant: &Mutant| format!("{}: {}", named(mutant), plain(mutant.reason.as_deref().unwrap_or_default()));
    list(&mut out, FAINT, "RUNAWAY", with(Verdict::Runaway).filter(|_| report.changes.is_none()).map(with_reason));
    list(&mut out, NOTABLE, "FLAKY", with(Verdict::Flaky).map(with_reason));
    for stale in &report.stale_acceptances {
        let (id, name) = (plain(&stale.id), stale.name.as_deref().unwrap_or(&stale.reason));
        let mutant = by_id.get(&stale.id);
        let mut alike = new.iter().chain(&unchanged).filter(|other| what(&other.name) == what(name));
        let advice = match alike.next().filter(|_| mutant.is_none()) {
            Some(other) => format!("if it has become {}, put that id in mutants.toml", plain(&other.id)),
            None => "remove it from mutants.toml".to_owned(),
        };
        let now = now(mutant.map(|mutant| mutant.verdict));
        line(&mut out, BAD, "STALE", &format!("accepted survivor {id} ({}) {now}; {advice}", plain(name)));
    }
    let audit = report.audit.iter();
    let wrong = report.false_proofs.iter().chain(audit.clone().flat_map(|audit| &audit.disagreements));
    wrong.for_each(|fault| line(&mut out, BAD, "WRONG", &plain(fault)));
    list(&mut out, NOTABLE, "UNDECIDED", audit.flat_map(|audit| &audit.undecided).map(|check| plain(check)));
    notes(report).into_iter().for_each(|notes| list(&mut out, NOTABLE, "note:", notes.iter().map(|note| plain(note))));
    out + &summary(report)
}

/// A mutant's name without its place.
fn what(name: &str) -> &str {
    name.split_once(": ").map_or(name, |(_, what)| what)
}

/// All that is known of one mutant.
pub fn render_one(report: &Report, mutant: &Mutant) -> String {
    let mut out = String::new();
    line(&mut out, STRONG, &word(&mutant.verdict).to_uppercase(), &named(mutant));
    out += &report
        .sources
        .get(&mutant.file)
        .and_then(|source| mutant.diff(source))
        .map(|diff| format!("\n{}\n", plain_lines(&diff)))
        .unwrap_or_default();
    let fields = [
        ("killed by", mutant.killed_by.clone()),
        ("reason", mutant.reason.clone()),
        ("proof", mutant.proof.as_ref().map(|proof| format!("{} ({})", proof.says, proof.rule))),
        (
            "same as",
            mutant.same_as.as_ref().map(|same| format!("{}, which ran in its place: {}", same.id, same.proof.says)),
        ),
        ("accepted", mutant.accepted.clone()),
        ("built", mutant.rebuilt.then(|| "by itself, from its diff".to_owned())),
    ];
    fields.iter().for_each(|(label, value)| out += &field(label, value.as_deref()));
    out + &mutant.survival.as_ref().map(|survival| explanation(report, mutant, survival)).unwrap_or_default()
}

fn explanation(report: &Report, mutant: &Mutant, survival: &Survival) -> String {
    let path =
        survival.path.iter().skip(1).map(|branch| format!("{} (line {})", branch.arm, branch.line)).join(", then ");
    let fields = [
        field("path", Some(&*path).filter(|_| survival.path.len() > 2)),
        field("values seen", survival.values.as_deref()),
        field(&role(survival.kind).to_lowercase(), tests_of(survival).as_deref()),
        field("to kill it", Some(&survival.to_kill)),
    ];
    let snippet = snippet::draw(report, mutant, survival);
    let gutter = snippet.chars().take_while(|&mark| mark == ' ').count();
    fields.concat().lines().fold(snippet + "\n", |explanation, field| format!("{explanation}{:gutter$}{field}\n", ""))
}

/// Each kind is cut short by itself, so that none hides another.
fn notes(report: &Report) -> [Vec<String>; 4] {
    fn grouped(remarks: &[Remark]) -> impl Iterator<Item = (String, &String)> {
        let groups = remarks.iter().into_group_map_by(|remark| &remark.says);
        remarks.iter().map(|remark| &remark.says).unique().map(move |says| {
            let group = &groups[says];
            let names = group.iter().take(3).map(|remark| &remark.name).join(", ");
            (if group.len() > 3 { format!("{names} and {} more", group.len() - 3) } else { names }, says)
        })
    }
    let not_examined = grouped(&report.not_examined).map(|(names, says)| format!("not examined: {names}: {says}"));
    let left_out = grouped(&report.suite.left_out).map(|(names, says)| format!("left out: {names}: {says}"));
    let remarks = grouped(&report.suite.remarks).map(|(names, says)| format!("{names}: {says}"));
    [not_examined.collect(), report.notes.clone(), left_out.collect(), remarks.collect()]
}

fn summary(report: &Report) -> String {
    let accepted =
        report.mutants.iter().filter(|mutant| mutant.verdict == Verdict::Survived && mutant.accepted.is_some()).count();
    let counts = report.counts.iter().map(|(verdict, count)| match verdict {
        Verdict::Survived if accepted > 0 => format!("{count} survived ({accepted} accepted)"),
        verdict => format!("{count} {}", word(verdict)),
    });
    let tests = [(report.suite.tests, "test"), (report.suite.doctests, "doctest"), (report.suite.controls, "control")];
    let tests = tests.iter().filter(|kind| kind.0 > 0).map(|&(count, noun)| counted(count, noun)).join(", ");
    let score = report.score.map_or("No score".to_owned(), |score| format!("Score {}", percentage(score)));
    let score = [
        Some(score),
        (!report.findings.is_empty()).then(|| counted(report.findings.len(), "finding")),
        (!tests.is_empty()).then(|| format!("judged by {tests}")),
        match &report.shard {
            Some(shard) => Some(format!("partial: shard {} of {}", shard.number, shard.count)),
            None => report.partial.then(|| "partial: a selection of the mutants".to_owned()),
        },
    ];
    let steps = report
        .steps
        .iter()
        .filter(|step| step.seconds >= 0.05)
        .map(|step| format!("{} {:.1}", step.name, step.seconds));
    let seconds: f64 = report.steps.iter().map(|step| step.seconds).sum();
    let tally = format!("{STRONG}{}{STRONG:#}: {}", counted(report.mutants.len(), "mutant"), counts.format(", "));
    let lines = [
        Some(tally).filter(|_| !report.mutants.is_empty()),
        match &report.nothing_to_judge {
            Some(why) => Some(format!("Nothing to judge: {}", plain(why))),
            None => Some(score.into_iter().flatten().join("; ")),
        },
        report.changes.as_ref().map(since_the_baseline),
        report.audit.as_ref().map(audited),
        report.stopped.as_ref().map(|why| {
            let advice = if report.audit.is_none() && !report.partial { " `--resume` carries on." } else { "" };
            format!("{NOTABLE}This run is not finished{NOTABLE:#}: {}.{advice}", plain(why.trim_end_matches('.')))
        }),
        Some(format!("{FAINT}{seconds:.1} s: {}{FAINT:#}", steps.format(", "))).filter(|_| seconds >= 0.5),
    ];
    format!("\n{}\n", lines.into_iter().flatten().format("\n"))
}

fn since_the_baseline(Changes { new, unchanged, fixed }: &Changes) -> String {
    format!("Survivors since the baseline: {} new, {} fixed, {} unchanged", new.len(), fixed.len(), unchanged.len())
}

fn audited(audit: &Audit) -> String {
    let (rebuilds, controls) = (counted(audit.rebuilds.len(), "verdict"), counted(audit.controls.len(), "control"));
    let wrong = counted(audit.disagreements.len(), "disagreement");
    format!("Audit: {rebuilds} checked by a plain build, {controls} of its own, {wrong}")
}

fn list(out: &mut String, style: Style, label: &str, items: impl Iterator<Item = String>) {
    let items: Vec<_> = items.collect();
    items.iter().take(LISTED).for_each(|item| line(out, style, label, item));
    if items.len() > LISTED {
        line(out, style, label, &format!("and {} more in mutants.json", items.len() - LISTED));
    }
}

fn line(out: &mut String, style: Style, label: &str, text: &str) {
    let _ = writeln!(out, "{style}{label:<9}{style:#} {text}");
}

fn field(label: &str, value: Option<&str>) -> String {
    value.map(|value| format!("= {STRONG}{label}{STRONG:#}: {}\n", plain(value))).unwrap_or_default()
}

fn named(mutant: &Mutant) -> String {
    format!("{} {FAINT}[{}]{FAINT:#}", plain(&mutant.name), plain(&mutant.id))
}
