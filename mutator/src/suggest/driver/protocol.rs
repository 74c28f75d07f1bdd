//! Writes a batch in the format that `driver/serve.rs` reads, and parses the driver's output. No I/O.

use std::fmt::Write;

use crate::ids::{MutantId, ProbeId};
use crate::suggest::scenario::{Argument, Call, Calls, Parameter, Type, Wrapper};
use crate::suggest::trial::{Batch, Parting, Tried};

const MARK: char = '\u{1}';
/// This tells `driver/calls.rs` that no later step takes a step's value or its error.
const NOTHING_WANTED: u8 = 2;

/// Returns the driver's standard input for the inputs of the batch from index `first` on.
pub fn request(batch: &Batch, first: usize, calls: &Calls, probes: usize) -> String {
    let mut text = format!("n{probes} n{} ", u8::from(batch.is_detailed));
    for target in &batch.targets {
        let observer = target.observer.map_or(probes, ProbeId::index);
        let _ = write!(text, "[ n{} n{} n{} n{observer} ] ", target.mutant + 1, target.switch, target.block);
    }
    for (scenario, only) in &batch.inputs[first..] {
        let _ = write!(text, "\nn{} [ ", only.map_or(0, |mutant| mutant.index() + 1));
        for (at, ended) in scenario.lifetimes(calls).into_iter().flat_map(|it| it.ended).enumerate() {
            let step = &scenario.0[at];
            let wanted =
                if step.wants_error || scenario.is_used(at) { u8::from(step.wants_error) } else { NOTHING_WANTED };
            let ended: String = ended.iter().map(|slot| format!("n{slot} ")).collect();
            let _ = write!(text, "[ n{} n{wanted} [ {ended}] [ ", calls[step.call].number);
            for argument in &step.arguments {
                match argument {
                    Argument::Literal(value) => value.send(&mut text),
                    Argument::Result(step) => drop(write!(text, "n{step} ")),
                }
            }
            text.push_str("] ] ");
        }
        text.push(']');
    }
    text
}

/// Parses the driver's output. Returns a result for each input on which the original finished, and whether the whole
/// batch finished. Returns `None` if the driver never started.
pub fn reply(output: &str, probes: usize) -> Option<(Vec<Tried>, bool)> {
    let mut lines = marked(output);
    lines.next()?;
    let mut all = Vec::<Tried>::new();
    for line in lines {
        let mut fields = line.split('\t');
        match (fields.next(), all.last_mut()) {
            (Some("done"), _) => return Some((all, true)),
            (Some("original"), _) => all.push(Tried { seen: fields.map(str::to_owned).collect(), ..Tried::default() }),
            // A mutant may have corrupted any memory, so a malformed line is skipped.
            (Some(kind), Some(tried)) => drop(read_line(kind, fields, tried, probes)),
            _ => {}
        }
    }
    Some((all, false))
}

fn read_line<'a>(
    kind: &str,
    mut fields: impl Iterator<Item = &'a str>,
    tried: &mut Tried,
    probes: usize,
) -> Option<()> {
    let mut number = || fields.next()?.parse::<u32>().ok().map(|number| number as usize);
    match kind {
        "features" => tried.features = fields.filter_map(|it| it.parse().ok()).collect(),
        "unsteady" => {
            let seen = tried.seen.get_mut(number()?)?;
            *seen = seen.chars().take(1).collect();
        }
        "visits" => {
            let visits = std::iter::from_fn(number).filter(|&probe| probe < probes).map(ProbeId::new);
            tried.partings.last_mut().map_or(&mut tried.visits, |parting| &mut parting.visits).extend(visits);
        }
        _ => {
            let (mutant, at) = (MutantId::new(number()?.checked_sub(1)?), number()?);
            match kind {
                "reached" => tried.reached.push((mutant, at != 0)),
                "varies" => tried.unsteady.push(mutant),
                "state" => tried.leads.push((mutant, at)),
                _ => {
                    tried.partings.push(Parting { mutant, at, mutated: fields.next()?.to_owned(), visits: Vec::new() })
                }
            }
        }
    }
    Some(())
}

/// Fills in the types of each call from the signatures that the driver printed. Returns `None` if a call has no line.
pub fn read_signatures(output: &str, calls: &mut [Call]) -> Option<()> {
    let mut lines = marked(output);
    for call in calls {
        let mut fields = lines.next()?.split('\t');
        let mut result = || {
            let (flags, name) = fields.next()?.split_once(' ')?;
            let [is_copy, needs_drop, has_debug] = ['c', 'd', 'g'].map(|flag| flags.contains(flag));
            let wrapper = [('o', Wrapper::Option), ('r', Wrapper::Result)]
                .into_iter()
                .find(|it| flags.contains(it.0))
                .map(|it| it.1);
            Some(Type { name: name.to_owned(), is_copy, needs_drop, has_debug, wrapper })
        };
        (call.value, call.error) = (result()?, result()?);
        call.borrows |= call.value.name.contains(['&', '\'']);
        for (parameter, found) in call.parameters.iter_mut().zip(fields) {
            if let Parameter::Value { name, .. } = parameter {
                found.clone_into(name);
            }
        }
    }
    Some(())
}

fn marked(output: &str) -> impl Iterator<Item = &str> {
    output.split('\n').filter_map(|line| line.strip_prefix(MARK))
}

#[test]
fn a_reply_is_read_among_other_output_and_one_that_is_cut_off_is_not_whole() {
    let output = "\n\u{1}\n\u{1}original\t=1\tN\nnoise\n\u{1}reached\t3\t1\n\u{1}parts\t3\t0\t=2\n\u{1}parts\tx\n";
    let (tried, is_whole) = reply(output, 9).unwrap();
    assert_eq!((&tried[0].seen[..], tried[0].partings.len(), is_whole), (&["=1".into(), "N".into()][..], 1, false));
    assert!(reply(&format!("{output}\u{1}done"), 9).unwrap().1 && reply("no such program", 9).is_none());
    assert_eq!(reply(&format!("{output}\u{1}unsteady\t0"), 9).unwrap().0[0].seen, ["=", "N"]);
}
