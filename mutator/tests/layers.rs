//! Holds the source to its layers: imports point one way, and some things are known in one place only.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use walkdir::WalkDir;

/// Each path that starts so, and the only module that may name it.
const OWNERS: [(&str, &str); 10] = [
    ("std::os", "os"),
    ("libc", "os"),
    ("rustix", "os"),
    ("signal_hook", "os"),
    ("process_wrap", "os"),
    ("clap", "cli"),
    ("clap_complete", "cli"),
    ("indicatif", "cli"),
    ("anstream::eprintln", "cli"),
    ("anstream::stdout", "cli"),
];

/// Modules that must not know even all of those before them, with the ones that they may import.
const LIMITED: [(&str, &[&str]); 3] = [
    ("prove", &["error", "ids", "workspace", "source", "mutate"]),
    ("weave", &["error", "ids", "config", "source", "mutate"]),
    ("report", &["error", "os", "config"]),
];

/// By its path below `src`, the text of each file.
type Sources = BTreeMap<String, String>;

#[test]
fn the_source_keeps_to_its_layers() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let files = WalkDir::new(&root).into_iter().map(Result::unwrap);
    let files = files.filter(|file| file.path().extension().is_some_and(|ending| ending == "rs"));
    let read = |file: walkdir::DirEntry| {
        (file.relative_path().to_str().unwrap().to_owned(), fs::read_to_string(file.path()).unwrap())
    };
    let sources: Sources = files.map(read).collect();
    assert!(sources.len() > 50);
    assert_eq!(breaches(&sources), [""; 0]);
}

#[test]
fn each_kind_of_breach_is_found() {
    let with = |path: &str, text: &str| {
        let files = [
            ("lib.rs", "mod os;\n\nmod low;\nmod peer;\n\nmod report;\n"),
            ("low/a.rs", "use super::b::B;"),
            ("low/b.rs", "use super::c;"),
            (path, text),
        ];
        breaches(&files.into_iter().map(|(path, text)| (path.to_owned(), text.to_owned())).collect())
    };
    assert_eq!(with("low/c.rs", "use crate::{os::Job, low::X}; // crate::report"), [""; 0]);
    assert_eq!(with("low/c.rs", "use crate::{os::Job, report::X};"), ["low/c.rs must not import report"]);
    assert_eq!(with("low/c.rs", "fn f() { g!(crate::peer::x()) }"), ["low/c.rs must not import peer"]);
    assert_eq!(with("low/c.rs", "use super::super::peer;"), ["low/c.rs must not import peer"]);
    assert_eq!(with("report/mod.rs", "use crate::low;"), ["report/mod.rs must not import low"]);
    assert_eq!(with("low/c.rs", "use std::{fs, os::unix};"), ["low/c.rs must leave std::os to os"]);
    assert_eq!(with("low/c.rs", "use crate::low::a::A;"), ["low::a, low::b, low::c import each other in a circle"]);
}

fn breaches(sources: &Sources) -> Vec<String> {
    let layers = layers(&sources["lib.rs"]);
    let modules: BTreeSet<_> = sources.keys().map(|file| module_of(file).join("::")).collect();
    let (mut found, mut imports) = (BTreeSet::new(), BTreeMap::<_, BTreeSet<_>>::new());
    for (file, text) in sources.iter().filter(|(file, _)| layers.contains_key(&module_of(file)[0])) {
        let module = module_of(file);
        let own = &module[0];
        for path in paths(text.parse().unwrap(), &[]) {
            let is_owned = |(start, owner): &&(&str, &str)| {
                owner != own && path.len() > 1 && format!("{}::", path.join("::")).starts_with(&format!("{start}::"))
            };
            found.extend(
                OWNERS.iter().filter(is_owned).map(|(start, owner)| format!("{file} must leave {start} to {owner}")),
            );
            let Some(target) = from_the_root(&module, &path) else { continue };
            let Some(other) = target.first().filter(|other| layers.contains_key(*other)) else { continue };
            let is_allowed = LIMITED.iter().all(|(limited, allowed)| limited != own || allowed.contains(&&**other));
            if other != own && (layers[other] >= layers[own] || !is_allowed) {
                found.insert(format!("{file} must not import {other}"));
            }
            // A parent only gathers its children, so an import through it is no edge.
            let named =
                (1..=target.len()).rev().map(|length| &target[..length]).find(|it| modules.contains(&it.join("::")));
            let named = named.filter(|named| !module.starts_with(named));
            imports.entry(module.join("::")).or_default().extend(named.map(|named| named.join("::")));
        }
    }
    found.into_iter().chain(circle(imports)).collect()
}

/// By top module, the number of its paragraph in `lib.rs`.
fn layers(lib: &str) -> BTreeMap<String, usize> {
    let module = |line: &str| Some(line.strip_prefix("mod ")?.strip_suffix(';')?.to_owned());
    let paragraphs = lib.split("\n\n").enumerate();
    paragraphs.flat_map(|(layer, text)| text.lines().filter_map(module).map(move |name| (name, layer))).collect()
}

fn module_of(file: &str) -> Vec<String> {
    file.trim_end_matches(".rs").trim_end_matches("/mod").split('/').map(str::to_owned).collect()
}

/// `None` for a path that starts with neither `crate` nor `super`.
fn from_the_root(module: &[String], path: &[String]) -> Option<Vec<String>> {
    match path.iter().take_while(|segment| *segment == "super").count() {
        0 => (path[0] == "crate").then(|| path[1..].to_vec()),
        up => Some([&module[..module.len().saturating_sub(up)], &path[up..]].concat()),
    }
}

/// Every path in the tokens, with the lists of a `use` spread out.
fn paths(tokens: TokenStream, prefix: &[String]) -> Vec<Vec<String>> {
    let (mut found, mut path, mut is_open) = (Vec::new(), prefix.to_vec(), true);
    for token in tokens {
        match token {
            TokenTree::Punct(mark) if mark.as_char() == ':' => {
                is_open = is_open || mark.spacing() == proc_macro2::Spacing::Joint
            }
            TokenTree::Ident(word) if is_open => {
                path.push(word.to_string());
                is_open = false;
            }
            other => {
                let ended = std::mem::replace(&mut path, prefix.to_vec());
                match &other {
                    TokenTree::Group(list) if is_open && list.delimiter() == Delimiter::Brace => {
                        found.extend(paths(list.stream(), &ended))
                    }
                    TokenTree::Group(group) => found.extend(paths(group.stream(), &[])),
                    TokenTree::Ident(word) => path.push(word.to_string()),
                    _ => {}
                }
                is_open = !matches!(other, TokenTree::Ident(_));
                found.push(ended);
            }
        }
    }
    found.into_iter().chain([path]).filter(|path| !path.is_empty()).collect()
}

/// What is left once each module goes that imports none of the rest, or that none of the rest imports.
fn circle(mut imports: BTreeMap<String, BTreeSet<String>>) -> Option<String> {
    loop {
        let before = imports.clone();
        imports.retain(|module, targets| {
            targets.iter().any(|target| before.contains_key(target))
                && before.values().any(|other| other.contains(module))
        });
        if imports.len() == before.len() {
            let names = Vec::from_iter(imports.into_keys()).join(", ");
            return (!names.is_empty()).then(|| format!("{names} import each other in a circle"));
        }
    }
}
