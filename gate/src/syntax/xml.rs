//! XML as a stream of tags. Entities are never expanded and a DOCTYPE is passed over, so nothing is fetched.

use std::io::{BufRead, Read};

use anyhow::{Context, Result, bail};
use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

use super::{Input, check_depth, split_at_byte, too_long};

pub enum Node<'a> {
    Open(&'a str, Element<'a>),
    Close(&'a str),
    Comment(&'a str),
}

/// The attributes of a tag, as they are written.
pub struct Element<'a>(&'a str);

impl<'a> Element<'a> {
    /// The values of the named attributes, with no entity expanded, and empty for those that are absent.
    #[inline]
    pub fn attributes<const N: usize>(&self, names: [&str; N]) -> [&'a str; N] {
        let (mut values, mut rest) = ([""; N], self.0);
        while let Some((key, value, after)) = first_attribute(rest) {
            if let Some(index) = names.iter().position(|name| *name == key) {
                values[index] = value;
            }
            rest = after;
        }
        values
    }
}

/// quick-xml's own iterator checks far more, and took a quarter of the time on a large report.
#[inline]
fn first_attribute(text: &str) -> Option<(&str, &str, &str)> {
    let (key, rest) = split_at_byte(text, b'=')?;
    let (quote, rest) = rest.trim_ascii_start().split_at_checked(1)?;
    let end = memchr::memchr(*quote.as_bytes().first()?, rest.as_bytes())?;
    Some((key.trim_ascii(), &rest[..end], &rest[end + 1..]))
}

#[inline]
fn local(name: &str) -> &str {
    split_at_byte(name, b':').map_or(name, |(_prefix, local)| local)
}

/// Visits a whole document, whose root must have one of the names in `roots`.
pub fn walk(input: &mut Input, roots: &[&str], mut visit: impl FnMut(Node) -> Result<()>) -> Result<()> {
    let mut reader = Reader::from_reader(input.text.by_ref().take(u64::MAX));
    let mut buffer = Vec::new();
    let mut document = Document { roots, depth: 0, has_root: false };
    loop {
        // Text is never needed. Skipping it here keeps captured output of any size out of memory.
        reader.get_mut().set_limit(u64::MAX);
        skip_text(&mut reader.stream())?;
        reader.get_mut().set_limit(input.max_token as u64);
        buffer.clear();
        let start = reader.buffer_position();
        let outcome = match reader.read_event_into(&mut buffer) {
            _ if reader.get_ref().limit() == 0 => Err(too_long(input.max_token)),
            Ok(Event::Eof) => return document.end(),
            Ok(event) => document.step(&event, &mut visit),
            Err(error) => Err(anyhow::anyhow!("it is cut off or malformed ({error}); see that the runner finished")),
        };
        outcome.with_context(|| format!("at byte {start}"))?;
    }
}

fn skip_text(text: &mut impl BufRead) -> Result<()> {
    loop {
        let buffer = text.fill_buf()?;
        let length = memchr::memchr(b'<', buffer).unwrap_or(buffer.len());
        if length == 0 {
            return Ok(());
        }
        text.consume(length);
    }
}

struct Document<'a> {
    roots: &'a [&'a str],
    depth: usize,
    has_root: bool,
}

impl Document<'_> {
    fn step(&mut self, event: &Event, visit: &mut impl FnMut(Node) -> Result<()>) -> Result<()> {
        match event {
            Event::Start(tag) => self.open(tag, visit),
            Event::Empty(tag) => self.open(tag, visit).and_then(|()| self.close(local(tag.name().into_inner()), visit)),
            Event::End(tag) => self.close(local(tag.name().into_inner()), visit),
            Event::Comment(text) => visit(Node::Comment(text)),
            _ => Ok(()),
        }
    }

    fn open(&mut self, tag: &BytesStart, visit: &mut impl FnMut(Node) -> Result<()>) -> Result<()> {
        let name = local(tag.name().into_inner());
        if self.depth == 0 && !self.roots.contains(&name) {
            bail!(
                "its root is <{name:.40}>, not <{}>; see that the flag fits what the runner writes",
                self.roots.join("> or <")
            );
        }
        self.has_root = true;
        self.depth += 1;
        check_depth(self.depth)?;
        visit(Node::Open(name, Element(tag.attributes_raw())))
    }

    fn close(&mut self, name: &str, visit: &mut impl FnMut(Node) -> Result<()>) -> Result<()> {
        self.depth -= 1;
        visit(Node::Close(name))
    }

    fn end(&self) -> Result<()> {
        if !self.has_root {
            bail!("it holds no XML element; see that the runner started, and writes its report there");
        }
        if self.depth != 0 {
            bail!("it is cut off, with {} of its elements still open; see that the runner finished", self.depth);
        }
        Ok(())
    }
}
