//! Lays JSON out with sorted keys and full lines, which makes its snapshot a third as long.

use itertools::Itertools;
use serde_json::Value;

const WIDTH: usize = 120;

pub fn compact(value: &Value) -> String {
    lines(value, 0)
}

pub fn compact_text(text: &str) -> String {
    compact(&serde_json::from_str(text).unwrap())
}

fn lines(value: &Value, indent: usize) -> String {
    let (open, close, parts): (_, _, Vec<_>) = match value {
        Value::Array(items) => ('[', ']', items.iter().map(|item| lines(item, indent + 2)).collect()),
        Value::Object(fields) => {
            let fields = fields.iter().sorted_by_key(|field| field.0);
            ('{', '}', fields.map(|(key, value)| format!("{key:?}: {}", lines(value, indent + 2))).collect())
        }
        plain => return plain.to_string(),
    };
    let mut rows: Vec<String> = Vec::new();
    for part in parts {
        let fits = |row: &str| indent + row.len() + part.len() < WIDTH && !row.contains('\n') && !part.contains('\n');
        match rows.last_mut() {
            Some(row) if fits(row) => *row += &format!(", {part}"),
            _ => rows.push(part),
        }
    }
    let margin = " ".repeat(indent);
    match rows.join(&format!(",\n{margin}  ")) {
        inside if inside.contains('\n') => format!("{open}\n{margin}  {inside}\n{margin}{close}"),
        inside => format!("{open}{inside}{close}"),
    }
}
