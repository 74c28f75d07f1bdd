//! The literals of an input: their types, and how each is sent to the driver and written as source. No I/O.

use std::fmt::Write;

use itertools::Itertools;

#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    /// An integer, with the name of its type and its minimum and maximum.
    Integer(&'static str, i128, i128),
    Float(&'static str),
    Bool,
    Char,
    Text,
    Bytes,
    /// A list, which a test writes as an array although the driver receives a `Vec`.
    List(Box<Shape>),
    Pair(Box<[Shape; 2]>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// An integer, a `bool` or a `char`.
    Number(i128),
    Float(f64),
    /// A byte string or a string.
    Bytes(Vec<u8>),
    /// A list or a pair.
    List(Vec<Value>),
}

impl Shape {
    pub fn of_primitive(name: &str) -> Option<Self> {
        macro_rules! integers {
            ($($integer:ident)*) => {
                [$((stringify!($integer), $integer::MIN as i128, i128::try_from($integer::MAX).unwrap_or(i128::MAX))),*]
            };
        }
        let integers = integers!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);
        let integer =
            integers.into_iter().find(|it| it.0 == name).map(|(name, min, max)| Self::Integer(name, min, max));
        integer.or(match name {
            "f32" => Some(Self::Float("f32")),
            "f64" => Some(Self::Float("f64")),
            "bool" => Some(Self::Bool),
            "char" => Some(Self::Char),
            _ => None,
        })
    }

    pub fn plainest(&self) -> Value {
        match self {
            Self::Integer(..) | Self::Bool => Value::Number(1),
            Self::Char => Value::Number(b'a'.into()),
            Self::Float(_) => Value::Float(1.0),
            Self::Text | Self::Bytes => Value::Bytes(b"a".into()),
            Self::List(item) => Value::List(vec![item.plainest()]),
            Self::Pair(both) => Value::List(both.iter().map(Self::plainest).collect()),
        }
    }

    /// Returns the Rust type in which the driver receives a literal of this shape.
    pub fn rust_type(&self) -> String {
        match self {
            Self::Integer(name, ..) | Self::Float(name) => (*name).to_owned(),
            Self::Bool => "bool".to_owned(),
            Self::Char => "char".to_owned(),
            Self::Text => "&'static str".to_owned(),
            Self::Bytes => "&'static [u8]".to_owned(),
            Self::List(item) => format!("Vec<{}>", item.rust_type()),
            Self::Pair(both) => format!("({}, {})", both[0].rust_type(), both[1].rust_type()),
        }
    }

    /// Writes the value as a Rust expression. `is_ambiguous` means that the context does not fix the expression's type,
    /// so the expression must state it.
    pub fn spell(&self, value: &Value, is_ambiguous: bool) -> String {
        let suffix = |name: &str| {
            if is_ambiguous && name != "i32" && name != "f64" { format!("_{name}") } else { String::new() }
        };
        match (self, value) {
            (Self::Integer(name, _, max), Value::Number(number))
                if number == max && *max > 255 && is_whole(name, *max) =>
            {
                format!("{name}::MAX")
            }
            (Self::Integer(name, ..), Value::Number(number)) => format!("{}{}", grouped(*number), suffix(name)),
            (Self::Float(name), Value::Float(float)) => format!("{float:?}{}", suffix(name)),
            (Self::Bool, Value::Number(number)) => (*number != 0).to_string(),
            (Self::Char, Value::Number(number)) => format!("{:?}", char::from_u32(*number as u32).unwrap_or('a')),
            (Self::Text, _) => format!("{:?}", value.text()),
            (Self::Bytes, Value::Bytes(bytes)) if is_ambiguous => format!("b\"{}\".as_slice()", bytes.escape_ascii()),
            (Self::Bytes, Value::Bytes(bytes)) => format!("b\"{}\"", bytes.escape_ascii()),
            (Self::List(item), Value::List(items)) if items.is_empty() && is_ambiguous => {
                format!("[{}; 0]", item.spell(&item.plainest(), true))
            }
            (Self::List(item), Value::List(items)) => {
                format!(
                    "[{}]",
                    items.iter().enumerate().map(|(at, it)| item.spell(it, is_ambiguous && at == 0)).join(", ")
                )
            }
            (Self::Pair(both), Value::List(items)) => {
                format!("({})", both.iter().zip(items).map(|(shape, it)| shape.spell(it, is_ambiguous)).join(", "))
            }
            _ => String::new(),
        }
    }
}

fn is_whole(name: &str, most: i128) -> bool {
    name != "u128" && matches!(Shape::of_primitive(name), Some(Shape::Integer(_, _, max)) if max == most)
}

/// Formats a number, with underscores between the thousands if it has more than five digits.
pub fn grouped(number: i128) -> String {
    let digits = number.unsigned_abs().to_string();
    let groups = digits.as_bytes().rchunks(if digits.len() > 5 { 3 } else { 5 }).rev().map(String::from_utf8_lossy);
    format!("{}{}", if number < 0 { "-" } else { "" }, groups.format("_"))
}

impl Value {
    pub fn text(&self) -> String {
        if let Self::Bytes(bytes) = self { String::from_utf8_lossy(bytes).into_owned() } else { String::new() }
    }

    /// Appends the value to `line`, in the format that `driver/data.rs` parses.
    pub fn send(&self, line: &mut String) {
        let _ = match self {
            Self::Number(number) => write!(line, "n{number} "),
            Self::Float(float) => write!(line, "f{float:?} "),
            Self::Bytes(bytes) => write!(line, "b{:02x} ", bytes.iter().format("")),
            Self::List(items) => {
                line.push_str("[ ");
                items.iter().for_each(|item| item.send(line));
                write!(line, "] ")
            }
        };
    }
}

#[test]
fn a_literal_is_spelled_with_its_type_only_where_nothing_else_gives_it() {
    let (number, text) = (Shape::of_primitive("u64").unwrap(), Value::Bytes("a\"é\n".into()));
    assert_eq!([true, false].map(|it| number.spell(&Value::Number(1_234_567), it)), ["1_234_567_u64", "1_234_567"]);
    assert_eq!(number.spell(&Value::Number(u64::MAX.into()), false), "u64::MAX");
    assert_eq!(Shape::Integer("u64", 0, 999).spell(&Value::Number(999), false), "999");
    assert_eq!([Shape::Text, Shape::Bytes].map(|it| it.spell(&text, false)), [r#""a\"é\n""#, r#"b"a\"\xc3\xa9\n""#]);
}
