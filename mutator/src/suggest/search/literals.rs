//! Generates a random literal, or makes a small random change to one.

use std::ops::Range;

use fastrand::Rng;
use itertools::Itertools;

use crate::suggest::sources::Words;
use crate::suggest::value::{Shape, Value};

const LONGEST_TEXT: usize = 600;
/// Sizes in this range are avoided, since as capacities they are slow and reveal little. A larger size fails at once.
const SLOW_SIZES: Range<i128> = 70_000..1 << 32;
const LONGEST_LIST: usize = 12;
const ODD_TEXTS: [&str; 12] = ["é", "日", "😀", " ", "\n", "\r\n", "\t", "0", "9", "a", "Z", "\0"];

pub struct Literals<'a> {
    pub dice: &'a mut Rng,
    /// The literals of the whole project, and the literals near the targeted mutant.
    pub words: [&'a Words; 2],
    /// The other literals of the same input. A tie or a match needs one of them to occur twice.
    pub others: Vec<Value>,
}

impl Literals<'_> {
    pub fn draw(&mut self, shape: &Shape) -> Value {
        match shape {
            Shape::Integer(..) => fitted(shape, Value::Number(self.number())),
            Shape::Float(_) => Value::Float(match self.word(|words| &words.floats).filter(|_| self.dice.bool()) {
                Some(float) => float,
                None => self.number().clamp(-1 << 60, 1 << 60) as f64 / [1.0, 2.0, 10.0][self.dice.usize(..3)],
            }),
            Shape::Bool => Value::Number(self.dice.bool().into()),
            Shape::Char => {
                let text = String::from_utf8_lossy(&self.piece()).into_owned();
                Value::Number(u32::from(text.chars().next().unwrap_or('a')).into())
            }
            Shape::Text | Shape::Bytes => {
                let text = Value::Bytes(if self.dice.u8(..5) == 0 { self.piece() } else { self.text() });
                if self.dice.u8(..4) == 0 { self.change(shape, &text) } else { fitted(shape, text) }
            }
            Shape::List(item) => Value::List((0..self.dice.usize(..6)).map(|_| self.draw(item)).collect()),
            Shape::Pair(both) => Value::List(both.iter().map(|shape| self.draw(shape)).collect()),
        }
    }

    pub fn change(&mut self, shape: &Shape, value: &Value) -> Value {
        match (shape, value.clone()) {
            (Shape::Integer(..), Value::Number(number)) if self.dice.bool() => {
                fitted(shape, Value::Number(self.near(number)))
            }
            (Shape::Text | Shape::Bytes, Value::Bytes(mut bytes)) => {
                (0..1 << self.dice.u8(..3).saturating_sub(self.dice.u8(..2))).for_each(|_| self.edit(&mut bytes));
                bytes.truncate(LONGEST_TEXT.max(value.text().len()));
                fitted(shape, Value::Bytes(bytes))
            }
            (Shape::List(item), Value::List(mut items)) if !items.is_empty() => {
                let at = self.dice.usize(..items.len());
                match self.dice.u8(..3) {
                    0 => drop(items.remove(at)),
                    1 if items.len() < LONGEST_LIST => items.insert(at, self.draw(item)),
                    _ => items[at] = self.change(item, &items[at]),
                }
                Value::List(items)
            }
            _ => self.draw(shape),
        }
    }

    fn edit(&mut self, bytes: &mut Vec<u8>) {
        let digits = bytes.iter().positions(u8::is_ascii_digit).collect_vec();
        if let Some(at) = self.dice.choice(digits).filter(|_| self.dice.u8(..4) == 0) {
            let digits = word_at(bytes, at, u8::is_ascii_digit);
            let number = String::from_utf8_lossy(&bytes[digits.clone()]).parse().unwrap_or(0);
            let number = if self.dice.u8(..3) == 0 { self.near(number) } else { self.number() };
            // Half of the time the number is padded with zeros, in case it is a fixed-width field.
            let width = if self.dice.bool() { digits.len() } else { 0 };
            return drop(bytes.splice(digits, format!("{:0width$}", number.unsigned_abs()).bytes()));
        }
        if self.dice.u8(..4) == 0
            && let Some((keyword, other)) = self.another_keyword(bytes)
        {
            return drop(bytes.splice(keyword, other));
        }
        let start = if self.dice.u8(..5) == 0 { bytes.len() } else { self.dice.usize(..=bytes.len()) };
        let length = if self.dice.bool() { 1 } else { self.dice.usize(..12) };
        let span = start..bytes.len().min(start + length);
        let word =
            word_at(bytes, start, if self.dice.bool() { u8::is_ascii_alphanumeric } else { u8::is_ascii_alphabetic });
        let (range, text) = match self.dice.u8(..28) {
            0 | 1 => (span, Vec::new()),
            2..=4 => (start..start, self.piece()),
            5 => (span, self.piece()),
            6 => (word, self.piece()),
            7 => (word, self.number().unsigned_abs().to_string().into()),
            8 => (start..bytes.len(), if self.dice.bool() { self.piece() } else { Vec::new() }),
            9 => (
                start..start,
                bytes[span].repeat(if self.dice.u8(..4) == 0 { self.number().clamp(1, 300) as usize } else { 1 }),
            ),
            10 => (start..start, self.text()),
            13 if self.dice.bool() => {
                // Many different letters fill a hash table, and evenly spaced letters collide in it.
                let (first, stride) = ([0x61, 0x100, 0x4e00][self.dice.usize(..3)], 1 << self.dice.u8(..6));
                let letters = (0..self.dice.u32(2..30)).filter_map(|at| char::from_u32(first + at * stride));
                (start..start, letters.collect::<String>().into())
            }
            11 => (0..bytes.len(), self.text()),
            15..=19 => {
                let Words { texts, numbers, .. } = self.words[1];
                let near = texts.iter().cloned().chain(numbers.iter().map(|it| it.to_string().into())).collect_vec();
                (word_at(bytes, start, is_in_a_name), self.dice.choice(near).unwrap_or_default())
            }
            23..=27 => {
                // A function that compares with several marks or keywords has branches for their combinations.
                let (near, count) = (&self.words[1].texts, self.dice.usize(1..4));
                let marks = (0..count).filter_map(|_| self.dice.choice(near)).filter(|it| it.len() <= 4);
                (start..if count == 1 { span.end.min(start + 1) } else { start }, marks.flatten().copied().collect())
            }
            20..=22 => {
                // Copy a line or a bracketed part, of this text or another, to where a part with the same first byte
                // starts.
                let other = if self.dice.bool() { bytes.clone() } else { self.text() };
                let part = self.dice.choice(parts_of(&other)).map_or(&other[..], |part| &other[part]);
                let alike = parts_of(bytes).into_iter().filter(|it| bytes.get(it.start) == part.first()).collect_vec();
                match (self.dice.choice(alike), self.dice.u8(..6)) {
                    (Some(old), 0 | 1) => (old, part.into()),
                    (Some(old), 2) => (old.start..old.start, part.repeat(self.number().clamp(2, 150) as usize)),
                    (Some(old), _) if part.starts_with(b"{") => (old.start..old.start, [part, b","].concat()),
                    (Some(old), _) => (old.start..old.start, part.into()),
                    (None, _) => (start..start, part.into()),
                }
            }
            12 => (
                span.clone(),
                bytes[span].iter().map(|byte| byte.wrapping_add([1, 255, 32, 224][self.dice.usize(..4)])).collect(),
            ),
            _ => (
                start..bytes.len().min(start + 1),
                vec![if self.dice.bool() { self.dice.u8(b'0'..=b'9') } else { self.dice.u8(32..127) }],
            ),
        };
        bytes.splice(range, text);
    }

    /// Finds one of the literals near the mutant in `bytes`, and returns its place with another of those literals. A
    /// function that reads one keyword or separator at some place usually reads its others there too.
    fn another_keyword(&mut self, bytes: &[u8]) -> Option<(Range<usize>, Vec<u8>)> {
        let near = &self.words[1].texts;
        let other = self.dice.choice(near)?;
        let alike = near.iter().filter(|it| *it != other && !it.is_empty() && (it.len() > 1) == (other.len() > 1));
        let places = alike.flat_map(|word| memchr::memmem::find_iter(bytes, word).map(|at| at..at + word.len()));
        Some((self.dice.choice(places.collect_vec())?, other.clone()))
    }

    fn text(&mut self) -> Vec<u8> {
        let others = self.others.iter().filter_map(|it| if let Value::Bytes(bytes) = it { Some(bytes) } else { None });
        let other = self.dice.choice(others.collect::<Vec<_>>()).filter(|_| self.dice.bool()).cloned();
        let other = other.map(|other| self.relative_of(other));
        other.or_else(|| self.word(|words| &words.texts)).unwrap_or_default()
    }

    /// Returns a text that is like `text` in a way that may matter to a function which takes both.
    fn relative_of(&mut self, mut text: Vec<u8>) -> Vec<u8> {
        match self.dice.u8(..4) {
            // Without its leading sign or operator, a text may be valid input for another parser.
            0 => text = text.into_iter().skip_while(|byte| !byte.is_ascii_alphanumeric()).collect(),
            // Without its wildcards and brackets, a pattern often matches itself.
            1 => text.retain(|byte| !b"*?+^$[]{}()\\".contains(byte)),
            _ => {}
        }
        // A near miss shows whether a comparison is anchored, and whether it ignores case.
        match self.dice.u8(..8) {
            0 => text.insert(0, b'z'),
            1 => text.push(b'z'),
            2 => text.make_ascii_uppercase(),
            _ => {}
        }
        text
    }

    /// Returns a short text, or a part of a longer one.
    fn piece(&mut self) -> Vec<u8> {
        let text = self.text();
        let start = if self.dice.bool() { 0 } else { self.dice.usize(..=text.len()) };
        match self.dice.u8(..6) {
            0 => ODD_TEXTS[self.dice.usize(..ODD_TEXTS.len())].into(),
            1..=3 if text.len() <= 12 => text,
            _ => text[start..self.dice.usize(start..=text.len())].to_vec(),
        }
    }

    fn number(&mut self) -> i128 {
        let others = self.others.iter().filter_map(|it| match it {
            Value::Number(number) => Some(*number),
            Value::Bytes(bytes) => Some(bytes.len() as i128),
            Value::List(items) => Some(items.len() as i128),
            Value::Float(_) => None,
        });
        let other = self.dice.choice(others.collect::<Vec<_>>());
        let known = match self.dice.u8(..12) {
            0..=4 => return self.dice.i128(0..6),
            5 => other,
            6 if let Some(near) = self.dice.choice(&self.words[1].numbers) => return *near,
            6..=8 => self.word(|words| &words.numbers),
            9 => Some(1 << [7, 8, 10, 15, 16, 20, 30, 31, 32, 40, 50, 60, 63, 64][self.dice.usize(..14)]),
            10 => Some(10i128.pow(self.dice.u32(..19))),
            _ => Some(self.dice.i128(-3..300)),
        };
        if self.dice.bool() { known.unwrap_or(1) } else { self.near(known.unwrap_or(1)) }
    }

    fn near(&mut self, number: i128) -> i128 {
        let other = self.word(|words| &words.numbers).unwrap_or(2);
        match self.dice.u8(..10) {
            0..=2 => number.saturating_add(1),
            3..=5 => number.saturating_sub(1),
            6 => number.saturating_mul(other),
            7 => number.saturating_add(if self.dice.bool() { other } else { -other }),
            8 => number / 2,
            _ => number.saturating_add(self.dice.i128(-1..=1).saturating_mul(number >> self.dice.u8(..20))),
        }
    }

    fn word<T: Clone>(&mut self, of: impl Fn(&Words) -> &Vec<T>) -> Option<T> {
        let [all, near] = self.words.map(of);
        let list = if near.is_empty() || self.dice.u8(..3) != 0 { all } else { near };
        self.dice.choice(list).cloned()
    }
}

fn is_in_a_name(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_-".contains(byte)
}

/// Returns the range of each line, and of each pair of matching brackets with its contents.
fn parts_of(bytes: &[u8]) -> Vec<Range<usize>> {
    let (mut parts, mut open, mut line) = (Vec::new(), Vec::new(), 0);
    for (at, byte) in bytes.iter().enumerate() {
        match byte {
            b'(' | b'[' | b'{' | b'<' => open.push(at),
            b')' | b']' | b'}' | b'>' => parts.extend(open.pop().map(|start| start..at + 1)),
            b'\n' => parts.push(std::mem::replace(&mut line, at + 1)..at + 1),
            _ => {}
        }
    }
    parts
}

fn word_at(bytes: &[u8], at: usize, is_alike: fn(&u8) -> bool) -> Range<usize> {
    let before = bytes[..at].iter().rev().take_while(|it| is_alike(it)).count();
    at - before..at + bytes[at..].iter().take_while(|it| is_alike(it)).count()
}

/// Makes a value fit its shape. A number is clamped to its bounds, a size in `SLOW_SIZES` is made small, and a string
/// loses the bytes that are not valid UTF-8.
pub fn fitted(shape: &Shape, value: Value) -> Value {
    match (shape, value) {
        (Shape::Integer("usize", ..), Value::Number(size)) if SLOW_SIZES.contains(&size) => Value::Number(size % 300),
        (Shape::Integer(_, min, max), Value::Number(number)) => Value::Number(number.clamp(*min, *max)),
        (Shape::Text, Value::Bytes(bytes)) => {
            Value::Bytes(bytes.utf8_chunks().flat_map(|it| it.valid().bytes()).collect())
        }
        (_, value) => value,
    }
}

#[test]
fn whatever_is_drawn_or_changed_is_spelled_as_an_expression_and_fits_its_type() {
    let mut words = Words::default();
    words.add_source(r#"f("é a1", b"\xff", 170141183460469231731687303715884105727, 1e308)"#);
    let (byte, dice) = (Shape::of_primitive("i8").unwrap(), &mut Rng::with_seed(1));
    let mut literals = Literals { dice, words: [&words; 2], others: Vec::new() };
    for shape in [Shape::Text, Shape::Bytes, Shape::Char, Shape::Float("f64"), Shape::List(byte.clone().into()), byte] {
        let mut value = literals.draw(&shape);
        for _ in 0..500 {
            value = literals.change(&shape, &value);
            syn::parse_str::<syn::Expr>(&shape.spell(&value, true)).unwrap();
            match (&shape, &value) {
                (Shape::Text, Value::Bytes(bytes)) => assert!(str::from_utf8(bytes).is_ok()),
                (Shape::Integer(..), Value::Number(number)) => assert!(i8::try_from(*number).is_ok()),
                _ => {}
            }
        }
    }
}

#[test]
fn a_keyword_of_the_function_is_replaced_by_another_of_its_keywords() {
    let mut words = Words::default();
    words.add_source(r#"match name { "GET" => 1, "PUT" => 2 }"#);
    let mut literals = Literals { dice: &mut Rng::with_seed(1), words: [&words; 2], others: Vec::new() };
    let mut changed = |text: &str| (0..20).find_map(|_| literals.another_keyword(text.as_bytes()));
    assert_eq!([changed("a:GET:b"), changed("a:POST:b")], [Some((2..5, b"PUT".to_vec())), None]);
}

#[test]
fn a_pattern_leads_to_a_text_that_matches_it_and_to_near_misses() {
    let words = Words::default();
    let mut literals = Literals { dice: &mut Rng::with_seed(1), words: [&words; 2], others: Vec::new() };
    let texts = (0..500).map(|_| literals.relative_of(b"a*.rs".to_vec())).collect_vec();
    assert!(["a.rs", "za.rs", "a.rsz", "A.RS"].iter().all(|text| texts.contains(&text.as_bytes().to_vec())));
}
