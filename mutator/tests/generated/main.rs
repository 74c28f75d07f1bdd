//! Holds every switch and every proof against a plain build of the diff, on seeded crates of generated code.
//!
//! `GENERATED_MUTANTS` says how many mutants to go through, `GENERATED_SEED` where to start, and `GENERATED_MUTATOR`
//! which program to try in place of this one.

mod generate;
mod grammar;
mod reference;
mod subject;

use std::collections::BTreeMap;

use serde_json::{Value, json};

use reference::Log;
use subject::Subject;

/// Roughly.
const MUTANTS_IN_A_CASE: u64 = 20;
const MOST_CASES_IN_A_CRATE: u64 = 40;

#[test]
fn switches_and_proofs_agree_with_plain_builds() {
    let setting = |name, default| std::env::var(name).map_or(default, |text: String| text.parse::<u64>().unwrap());
    let (wanted, mut seed) = (setting("GENERATED_MUTANTS", 400), setting("GENERATED_SEED", 0));
    let size = (wanted / MUTANTS_IN_A_CASE / grammar::EDITIONS.len() as u64).clamp(1, MOST_CASES_IN_A_CRATE);
    let mut tally = Tally::default();
    while tally.mutants < wanted {
        try_crate(seed, size, &mut tally);
        println!(
            "seed {seed}: {} mutants so far, {} disagreements, {:?}",
            tally.mutants,
            tally.faults.len(),
            tally.verdicts
        );
        seed += 1;
    }
    assert!(tally.faults.is_empty(), "{}", tally.faults.join("\n"));
    assert!(["killed", "survived", "no-op", "unviable"].iter().all(|verdict| tally.verdicts.contains_key(*verdict)));
}

#[derive(Default)]
struct Tally {
    mutants: u64,
    verdicts: BTreeMap<String, usize>,
    faults: Vec<String>,
}

fn try_crate(seed: u64, size: u64, tally: &mut Tally) {
    let edition = grammar::EDITIONS[seed as usize % grammar::EDITIONS.len()];
    let mut dice = fastrand::Rng::with_seed(seed);
    let texts: Vec<_> = (0..size).map(|_| generate::case(&mut dice, edition)).collect();
    let logs = reference::logs(&texts, edition);
    let cases: Vec<_> = texts.into_iter().zip(logs).filter_map(|(text, log)| Some((text, log?))).collect();
    assert!(!cases.is_empty(), "seed {seed} gives no case that compiles");

    let subject = Subject::new(&cases, edition);
    let case_of = |mutant: &Value| {
        let number = mutant["file"].as_str().unwrap().trim_matches(|mark: char| !mark.is_ascii_digit());
        &cases[number.parse::<usize>().unwrap()]
    };
    let listed = subject.list();
    let diffs: Vec<_> = listed.iter().map(|mutant| with_diff(&case_of(mutant).0, mutant)).collect();
    let logs = reference::logs(&diffs, edition);
    tally.mutants += listed.len() as u64;

    for is_lenient in [false, true] {
        let mutants = subject.run(is_lenient);
        assert!(mutants.iter().map(|mutant| &mutant["id"]).eq(listed.iter().map(|mutant| &mutant["id"])));
        for (mutant, log) in mutants.iter().zip(&logs) {
            let (text, original) = case_of(mutant);
            *tally.verdicts.entry(mutant["verdict"].as_str().unwrap().to_owned()).or_default() +=
                usize::from(!is_lenient);
            if !agrees(mutant, original, log.as_ref(), is_lenient) {
                let [name, verdict, reason, proof] = ["name", "verdict", "reason", "proof"].map(|field| &mutant[field]);
                let found = format!("seed {seed}, edition {edition}: {name} is {verdict} ({reason}, {proof})");
                println!("{found}, but its diff logs {log:?} and the original {original:?}:\n{text}");
                tally.faults.push(found);
            }
        }
    }
}

fn with_diff(text: &str, mutant: &Value) -> String {
    let [start, end] = ["start", "end"].map(|field| mutant["span"][field].as_u64().unwrap() as usize);
    let replacement = mutant["replacement"].as_str().unwrap();
    // A mutant is built with no later line moved.
    let lost = text[start..end].matches('\n').count().saturating_sub(replacement.matches('\n').count());
    [&text[..start], replacement, &"\n".repeat(lost), &text[end..]].concat()
}

/// A killed mutant must also have logged just what its diff does, so it cannot be right by luck.
fn agrees(mutant: &Value, original: &Log, of_the_diff: Option<&Log>, is_lenient: bool) -> bool {
    let says = |text: &str| mutant["reason"].as_str().unwrap().contains(text);
    match (mutant["verdict"].as_str().unwrap(), of_the_diff) {
        ("unviable", None) => true,
        ("no-op", Some(log)) => log == original,
        ("survived", Some(log)) => log.hash == original.hash && !log.leaks || is_lenient,
        ("killed", Some(log)) if log.hash != original.hash => says(&log.hash),
        ("killed", Some(log)) => log.leaks && says("leaked"),
        _ => false,
    }
}

#[test]
fn only_the_verdict_of_the_diff_agrees() {
    let log = |hash: &str| Log { hash: hash.to_owned(), leaks: false, notified: "1".to_owned() };
    let agreeing = |of_the_diff: Option<Log>, is_lenient| {
        let verdicts = ["unviable", "no-op", "survived", "killed", "runaway"].into_iter();
        let mutant = |verdict: &str| json!({ "verdict": verdict, "reason": "logged 22, or leaked" });
        let agrees = |verdict: &&str| agrees(&mutant(verdict), &log("11"), of_the_diff.as_ref(), is_lenient);
        verdicts.filter(agrees).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(agreeing(None, false), "unviable");
    assert_eq!(agreeing(Some(log("11")), false), "no-op survived");
    assert_eq!(agreeing(Some(log("22")), false), "killed");
    assert_eq!(agreeing(Some(log("33")), false), "");
    assert_eq!(agreeing(Some(log("33")), true), "survived");
    assert_eq!(agreeing(Some(Log { leaks: true, ..log("11") }), false), "killed");
    assert_eq!(agreeing(Some(Log { notified: "0".to_owned(), ..log("11") }), false), "survived");
}
