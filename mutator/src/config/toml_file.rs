//! A TOML file that a user wrote, with errors that name its lines.

use std::fmt::Display;
use std::ops::Range;

use camino::Utf8Path;
use serde::de::DeserializeOwned;

use crate::error::{Error, Result};

pub struct TomlFile {
    name: String,
    text: String,
}

impl TomlFile {
    pub fn read(path: &Utf8Path) -> Result<Self> {
        let bytes = std::fs::read(path).map_err(|cause| Error::bad_input(format!("cannot read {path}: {cause}")))?;
        let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
        let file = Self::new(path.as_str(), &text);
        match text.find(char::REPLACEMENT_CHARACTER) {
            Some(at) if malformed => Err(file.error(at..at, "this line is not valid UTF-8; save the file as UTF-8")),
            _ => Ok(file),
        }
    }

    pub fn new(name: &str, text: &str) -> Self {
        Self { name: name.to_owned(), text: text.replace("\r\n", "\n") }
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        toml::from_str(&self.text).map_err(|error| self.error(error.span().unwrap_or(0..0), error.message()))
    }

    pub fn line(&self, span: Range<usize>) -> usize {
        memchr::memchr_iter(b'\n', &self.text.as_bytes()[..span.start.min(self.text.len())]).count() + 1
    }

    pub fn error(&self, span: Range<usize>, message: impl Display) -> Error {
        Error::bad_input(format!("{}:{}: {message}", self.name, self.line(span)))
    }
}

/// One string, or a list of them.
#[derive(serde::Deserialize)]
#[serde(untagged, expecting = "expected a string or a list of strings")]
pub enum Words {
    One(String),
    Many(Vec<String>),
}

impl Words {
    pub fn all(&self) -> &[String] {
        match self {
            Self::One(word) => std::slice::from_ref(word),
            Self::Many(words) => words,
        }
    }
}

impl Default for Words {
    fn default() -> Self {
        Self::Many(Vec::new())
    }
}
