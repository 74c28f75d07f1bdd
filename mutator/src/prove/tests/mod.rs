//! Text in, findings out. An edit is written in place as `«old→new»`.

mod alike;
mod compiler;
mod edits;
mod effects;
mod generator;
mod library;
mod names;
mod operators;
mod patterns;
mod property;
mod rules;
mod sentences;
mod traps;

use super::{Candidate, Finding, Proof, Source, by_reasoning};
use crate::source::Edit;

/// The original text, and one edit for each replacement in `«old→new→other»`.
fn unmark(marked: &str) -> (String, Vec<Edit>) {
    let Some((before, rest)) = marked.split_once('«') else { return (marked.to_owned(), Vec::new()) };
    let (inside, after) = rest.split_once('»').unwrap();
    let mut versions = inside.split('→');
    let old = versions.next().unwrap();
    let text = format!("{before}{old}{after}");
    let range = before.len()..before.len() + old.len();
    let edits: Vec<Edit> = versions.map(|new| Edit { range: range.clone(), replacement: new.into() }).collect();
    // A case that does not parse would be refused for the wrong reason.
    for version in edits.iter().map(|edit| edit.apply(&text)).chain([text.clone()]) {
        assert!(syn::parse_file(&version).is_ok(), "does not parse: {version}");
    }
    (text, edits)
}

/// Runs one of the prover's entry points on a crate. A line `//- PATH` starts another file.
fn ask<T>(marked: &str, prover: impl Fn(&[Source], &[Candidate]) -> Vec<T>) -> Vec<T> {
    let marked = format!("src/lib.rs\n{marked}");
    let files = marked.split("//- ").map(|file| file.split_once('\n').unwrap());
    let files: Vec<_> = files.map(|(path, text)| (path, unmark(text))).collect();
    let sources: Vec<Source> = files.iter().map(|(path, (text, _))| Source { path, package: "case", text }).collect();
    let edits =
        files.iter().enumerate().flat_map(|(source, (_, (_, edits)))| edits.iter().map(move |edit| (source, edit)));
    let candidates: Vec<_> = edits.map(|(source, edit)| Candidate { source, edit, site: edit.range.clone() }).collect();
    assert!(!candidates.is_empty(), "no edit in {marked}");
    prover(&sources, &candidates)
}

fn proof_of(marked: &str) -> Option<Proof> {
    match ask(marked, by_reasoning).remove(0) {
        Finding::NoOp(proof) => Some(proof),
        _ => None,
    }
}

/// With `accepted` in place of each `§` the rule proves the edit. With any of `refused`, nothing does.
#[track_caller]
fn pair(rule: &str, template: &str, accepted: &str, refused: &[&str]) {
    let case = template.replace('§', accepted);
    let proof = proof_of(&case);
    assert_eq!(proof.as_ref().map(|proof| proof.rule.as_str()), Some(rule), "{case}\n{proof:?}");
    for filling in refused {
        let case = template.replace('§', filling);
        assert_eq!(proof_of(&case), None, "false proof of {case}");
    }
}

/// With each of these in place of `§`, only the first is proven, by whichever rule.
#[track_caller]
fn only_first(template: &str, fillings: &[&str]) {
    let proven: Vec<_> = fillings.iter().filter(|new| proof_of(&template.replace('§', new)).is_some()).collect();
    assert_eq!(proven, [&fillings[0]], "{template}");
}
