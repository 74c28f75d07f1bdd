//! Estimates how hard an input is to read. What a project's own code and tests often do is easy for its authors to
//! read, so a test prefers the functions that they call, and texts that look like theirs.

use std::collections::HashMap;

use index_vec::IndexVec;
use itertools::Itertools;

use crate::suggest::scenario::{Call, CallId, Calls, Scenario, Step};
use crate::suggest::sources::Words;
use crate::suggest::value::Value;

/// A byte is judged by up to this many bytes before it.
const CONTEXT: usize = 3;
/// A call costs this much more than the project's most common one, for each halving of how often the project makes it.
const COST_OF_RARITY: usize = 2;
const COST_OF_A_REPEAT: usize = 2;
/// A test of this cost is worth a search for a simpler one. A variation starts here, because it repeats much of a test
/// that is already there.
pub const HARD_TO_READ: usize = 160;

pub struct Readability<'a> {
    pub calls: &'a Calls,
    of_calls: IndexVec<CallId, usize>,
    /// Counts the bytes that follow each context in the project's texts. A context that is shorter than `CONTEXT` is
    /// the start of a text.
    followers: HashMap<Vec<u8>, HashMap<u8, usize>>,
}

impl<'a> Readability<'a> {
    pub fn new(calls: &'a Calls, words: &Words) -> Self {
        let mut followers = HashMap::<_, HashMap<_, _>>::new();
        for (text, at) in words.texts.iter().flat_map(|text| (0..text.len()).map(move |at| (text, at))) {
            *followers.entry(context(text, at).to_vec()).or_default().entry(text[at]).or_default() += 1;
        }
        // An operator or a field has no name that could be counted.
        let is_named = |call: &&Call| call.template.contains(&format!("{}(", call.name));
        let familiarity = |call: &Call| (words.callees.get(&call.name).unwrap_or(&0) + 1).ilog2() as usize;
        let most = calls.iter().filter(is_named).map(familiarity).max().unwrap_or(0);
        let rarity = |call| if is_named(&call) { most - familiarity(call) } else { 0 };
        let of_calls = calls.iter().map(|call| by_its_text(call) + COST_OF_RARITY * rarity(call)).collect();
        Self { calls, of_calls, followers }
    }

    /// A variation is charged for the literals that changed and the statements that run.
    pub fn cost(&self, scenario: &Scenario) -> usize {
        let of_a_step = |step: &Step| match &self.calls[step.call].seed {
            Some(seed) => {
                let changed = step.literals().zip(seed).filter(|(now, was)| now != was && **now != Value::Number(0));
                let statements = step.literals().filter(|value| **value == Value::Number(1)).count();
                HARD_TO_READ + changed.map(|(now, _)| 10 + self.of_a_value(now)).sum::<usize>() + 20 * statements
            }
            None => self.of_calls[step.call] + self.of_values(&step.literals().collect_vec()),
        };
        scenario.0.iter().map(of_a_step).sum()
    }

    /// Returns the byte that the project's texts most often have after the bytes before index `at`.
    pub fn likeliest(&self, text: &[u8], at: usize) -> Option<u8> {
        self.followers.get(context(text, at))?.iter().max_by_key(|(byte, count)| (*count, *byte)).map(|it| *it.0)
    }

    /// A literal that one call or list holds twice costs more, since a test of `put(1, 1)` cannot tell key from value.
    fn of_values(&self, values: &[&Value]) -> usize {
        let repeats = (0..values.len()).filter(|&at| values[..at].contains(&values[at])).count();
        values.iter().map(|value| self.of_a_value(value)).sum::<usize>() + COST_OF_A_REPEAT * repeats
    }

    /// Zero and the empty string cost more than 1 and "a", so a test contains them only if they matter.
    fn of_a_value(&self, value: &Value) -> usize {
        match value {
            Value::Number(0) => 6,
            Value::Number(number) => {
                let digits = number.to_string();
                2 * digits.trim_end_matches('0').len() + digits.len() + number.unsigned_abs().min(4) as usize
            }
            Value::Float(float) => 3 * format!("{float:?}").len(),
            Value::Bytes(text) if text.is_empty() => 5,
            Value::Bytes(text) => (0..text.len()).map(|at| self.of_a_byte(text, at)).sum(),
            Value::List(items) => 3 * items.len() + self.of_values(&items.iter().collect_vec()),
        }
    }

    fn of_a_byte(&self, text: &[u8], at: usize) -> usize {
        let is_familiar = at == 0 || self.followers.get(context(text, at)).is_some_and(|it| it.contains_key(&text[at]));
        let by_itself = match text[at] {
            b'a' => 1,
            b'b' | b'0' | b'1' => 2,
            b' '..=b'~' => 3,
            _ => 8,
        };
        by_itself + if is_familiar { 0 } else { 3 }
    }
}

fn context(text: &[u8], at: usize) -> &[u8] {
    &text[at.saturating_sub(CONTEXT)..at]
}

/// Returns the cost of a call from its length, without its arguments and paths.
fn by_its_text(call: &Call) -> usize {
    let length = call.template.split(['«', '»']).step_by(2).map(str::len).sum::<usize>();
    let is_roundabout = ["format!", "*‹", "(|", ", |"].iter().any(|mark| call.template.contains(mark));
    15 + length / 4 + if is_roundabout { 15 } else { 0 }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::suggest::scenario::Argument;

    #[test]
    fn the_calls_and_texts_of_the_project_are_easier_to_read() {
        let call = |name: &str| Call { name: name.into(), template: format!("{name}(‹0›)"), ..Call::default() };
        let (calls, mut words) = (["add", "insert"].map(call).into_iter().collect(), Words::default());
        words.add_source(r#"insert("2018-02-14"); insert("2019-03-15"); insert(a); add"#);
        let readability = Readability::new(&calls, &words);
        let cost = |call: usize, text: &str| {
            let arguments = vec![Argument::Literal(Value::Bytes(text.into()))];
            readability.cost(&Scenario(vec![Step { call: call.into(), arguments, wants_error: false }]))
        };
        assert!(cost(1, "a") < cost(0, "a"));
        assert!(cost(0, "2018-02-1a") < cost(0, "2a18-02-1a") && cost(0, "a") < cost(0, "2018"));
        assert_eq!([1, 4].map(|at| readability.likeliest(b"2a18-", at)), [Some(b'0'), None]);
    }
}
