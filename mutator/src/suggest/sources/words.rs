//! Collects literals from source code and data files, as starting points for inputs, and the names that the code calls.

use std::collections::HashMap;

use itertools::Itertools;
use proc_macro2::{Delimiter, TokenStream, TokenTree};
use syn::Lit;

const LONGEST_TEXT: usize = 400;

#[derive(Clone, Default)]
pub struct Words {
    pub texts: Vec<Vec<u8>>,
    pub numbers: Vec<i128>,
    pub floats: Vec<f64>,
    /// Counts how often each name stands before an argument list.
    pub callees: HashMap<String, usize>,
}

impl Words {
    /// Adds the literals of Rust source, including those in the examples of its doc comments.
    pub fn add_source(&mut self, source: &str) {
        self.add_tokens(source.parse().unwrap_or_default());
        let documentation =
            source.lines().filter_map(|line| line.trim_start().strip_prefix("//")?.strip_prefix(['/', '!']));
        let documentation = documentation.collect_vec().join("\n");
        documentation
            .split("```")
            .skip(1)
            .step_by(2)
            .for_each(|code| self.add_tokens(code.parse().unwrap_or_default()));
    }

    /// Adds the text of a data file as a whole, and each of its first lines separately.
    pub fn add_data(&mut self, text: &str) {
        text.lines().take(20).chain([text]).for_each(|text| self.add_text(text.trim().as_bytes()));
    }

    pub fn add_number(&mut self, text: &str) {
        self.numbers.extend(text.parse::<i128>());
    }

    pub fn without_repeats(self) -> Self {
        let floats = self.floats.into_iter().unique_by(|float| float.to_bits()).collect();
        Self {
            texts: self.texts.into_iter().unique().collect(),
            numbers: self.numbers.into_iter().unique().collect(),
            floats,
            callees: self.callees,
        }
    }

    fn add_tokens(&mut self, tokens: TokenStream) {
        let mut is_an_attribute = false;
        let mut tokens = tokens.into_iter().peekable();
        while let Some(token) = tokens.next() {
            let is_called =
                matches!(tokens.peek(), Some(TokenTree::Group(it)) if it.delimiter() == Delimiter::Parenthesis);
            match &token {
                TokenTree::Ident(name) if is_called => *self.callees.entry(name.to_string()).or_default() += 1,
                TokenTree::Group(group) if !is_an_attribute => self.add_tokens(group.stream()),
                TokenTree::Literal(literal) => self.add(Lit::new(literal.clone())),
                _ => {}
            }
            is_an_attribute =
                matches!(&token, TokenTree::Punct(it) if it.as_char() == '#' || is_an_attribute && it.as_char() == '!');
        }
    }

    fn add(&mut self, literal: Lit) {
        match literal {
            Lit::Str(text) => self.add_text(text.value().as_bytes()),
            Lit::ByteStr(bytes) => self.add_text(&bytes.value()),
            Lit::Byte(byte) => self.add_text(&[byte.value()]),
            Lit::Char(mark) => self.add_text(mark.value().to_string().as_bytes()),
            Lit::Int(number) => self.add_number(number.base10_digits()),
            Lit::Float(float) => self.floats.extend(float.base10_parse::<f64>().ok().filter(|it| it.is_finite())),
            _ => {}
        }
    }

    fn add_text(&mut self, text: &[u8]) {
        self.texts.extend((text.len() <= LONGEST_TEXT).then(|| text.to_vec()));
    }
}

#[test]
fn literals_are_taken_from_code_and_examples_and_not_from_prose_or_attributes() {
    let mut words = Words::default();
    words.add_source(
        "/// Says \"no\".\n/// ```\n/// f(\"a\")\n/// ```\n#[cfg(feature = \"b\")] fn f() { g('c', 0x10) }",
    );
    assert_eq!((words.texts, words.numbers), (vec![b"c".to_vec(), b"a".to_vec()], vec![16]));
}
