//! Spells a varied control as one side of a new pair, whose other side is a control that the project has.

use itertools::Itertools;

use crate::harness::control::{Control, Expectation, Texts};
use crate::os::Content;
use crate::suggest::search::Kill;
use crate::suggest::sources::Variant;

const LONGEST_EXPECTED: usize = 100;

/// Its claim, and its lines after that. `exit` and the streams are what the original gives.
pub fn pair(variant: &Variant, kill: &Kill, seen: &[String]) -> Option<(String, Vec<String>)> {
    let [exit, stdout, stderr] = seen else { return None };
    let (streams, mutated) = ([&stdout[1..], &stderr[1..]], kill.mutated.get(1..).unwrap_or_default());
    let mut texts = [Texts::default(), Texts::default()];
    let only_in = |one: &str, other: &str| {
        one.lines().map(str::trim).find(|line| !other.contains(line)).map(|line| shortened(line, other))
    };
    if let Some(at) = kill.seen.len().checked_sub(2) {
        texts[at].holds.extend(only_in(streams[at], mutated));
        texts[at].lacks.extend(only_in(mutated, streams[at]).filter(|_| texts[at].holds.is_empty()));
    }
    let says = texts.iter().find_map(|it| {
        it.holds.first().map(|it| format!("says {it:?}")).or(it.lacks.first().map(|it| format!("does not say {it:?}")))
    });
    let [stdout, stderr] = texts;
    let (job, expectation) = (
        variant.applied(variant.control.job.clone(), &kill.scenario.0[0]),
        Expectation { exit: exit[1..].parse().ok()?, stdout, stderr },
    );
    let mut varied = Control { job, expectation, ..variant.control.clone() };
    let others = [&variant.partner, &variant.control].into_iter().filter(|other| other.job != varied.job);
    let other = others.clone().find(|other| other.expectation.excludes(&varied.expectation)).cloned().or_else(|| {
        // The two then differ in a text that only the other prints.
        others.into_iter().find_map(|other| {
            let lacked = |texts: &Texts, stream: &str| texts.holds.iter().find(|text| !stream.contains(*text)).cloned();
            varied.expectation.stdout.lacks.extend(lacked(&other.expectation.stdout, streams[0]));
            varied.expectation.stderr.lacks.extend(lacked(&other.expectation.stderr, streams[1]));
            other.expectation.excludes(&varied.expectation).then(|| other.clone())
        })
    });
    let other = other.or_else(|| {
        let mut own = Some(variant.control.clone()).filter(|own| own.job != varied.job)?;
        own.expectation.stdout.lacks.extend(varied.expectation.stdout.holds.clone());
        own.expectation.stderr.lacks.extend(varied.expectation.stderr.holds.clone());
        own.expectation.excludes(&varied.expectation).then_some(own)
    })?;
    let near = variant.control.pair.split_once(": ").map_or("", |it| it.1);
    let claim = format!("A neighbour of \"{near}\" {}", says.unwrap_or(format!("exits {}", varied.expectation.exit)));
    let sides = if varied.expectation.exit <= other.expectation.exit { [varied, other] } else { [other, varied] };
    Some((claim, ["positive", "negative"].iter().zip(&sides).flat_map(|(name, side)| lines(name, side)).collect()))
}

/// The start of the line, for as long as the other text still lacks it.
fn shortened(line: &str, other: &str) -> String {
    let start: String = line.chars().take(LONGEST_EXPECTED).collect();
    if other.contains(&start) { line.to_owned() } else { start }
}

fn lines(side: &str, Control { job, expectation, .. }: &Control) -> Vec<String> {
    let quoted = |text: &str| toml_edit::Value::from(text).to_string();
    let words = [&job.program].into_iter().chain(&job.args).map(|word| shlex::try_quote(word).unwrap_or_default());
    let mut keys = vec![("run".to_owned(), quoted(&words.into_iter().join(" ")))];
    keys.extend((!job.stdin.is_empty()).then(|| ("stdin".to_owned(), quoted(&job.stdin))));
    keys.extend(job.env.iter().map(|(name, value)| (format!("env.{}", toml_edit::Key::new(name)), quoted(value))));
    for (name, content) in &job.files {
        let Content::Text(text) = content else { continue };
        keys.push((format!("files.{}", toml_edit::Key::new(name.as_str())), quoted(text)));
    }
    keys.push(("exit".to_owned(), expectation.exit.to_string()));
    for (name, texts) in [("stdout", &expectation.stdout), ("stderr", &expectation.stderr)] {
        for (key, texts) in [(name.to_owned(), &texts.holds), (format!("{name}_lacks"), &texts.lacks)] {
            match &texts[..] {
                [] => {}
                [only] => keys.push((key, quoted(only))),
                all => keys.push((key, format!("[{}]", all.iter().map(|it| quoted(it)).join(", ")))),
            }
        }
    }
    keys.into_iter().map(|(key, value)| format!("{side}.{key} = {value}")).collect()
}
