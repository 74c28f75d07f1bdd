//! Reads the compiler's messages as faults in woven files.

use std::collections::HashMap;

use camino::{Utf8Path, Utf8PathBuf};
use cargo_metadata::diagnostic::{Diagnostic, DiagnosticSpan};

use crate::discover::relative_to;
use crate::mutate::Catalog;
use crate::weave::{ENDLESS_CONSTANT, Fault, Place};

/// Lints that are denied by default, say that code is wrong rather than untidy, and can follow from one edit.
pub const DENIED_LINTS: [&str; 7] = [
    "arithmetic_overflow",
    "enum_intrinsics_non_enums",
    "invalid_null_arguments",
    ENDLESS_CONSTANT,
    "never_type_fallback_flowing_into_unsafe",
    "overflowing_literals",
    "unconditional_panic",
];

const BY_A_LINT: &str = "; only a lint rejects this: ";

pub fn headline(diagnostic: &Diagnostic) -> String {
    match diagnostic.code.as_ref().filter(|code| DENIED_LINTS.contains(&&*code.code)) {
        Some(lint) => format!("{}{BY_A_LINT}{}", diagnostic.message, lint.code),
        None => diagnostic.message.clone(),
    }
}

pub fn is_of_a_lint(headline: &str) -> bool {
    headline.contains(BY_A_LINT)
}

pub fn faults(diagnostics: &[Diagnostic], root: &Utf8Path, catalog: &Catalog) -> Vec<Fault> {
    let index: HashMap<_, _> = catalog.files.iter().enumerate().map(|(at, file)| (file.path.as_path(), at)).collect();
    let place = |span: &DiagnosticSpan| {
        // Inside a macro a span points at the definition, and the call is what was woven.
        let call = std::iter::successors(Some(span), |span| Some(&span.expansion.as_ref()?.span)).last()?;
        let file = *index.get(source_path(root, call.file_name.as_ref()).as_path())?;
        Some(Place { file, range: call.byte_start as usize..call.byte_end as usize })
    };
    let fault = |diagnostic: &Diagnostic| {
        let (primary, secondary): (Vec<_>, Vec<_>) = diagnostic.spans.iter().partition(|span| span.is_primary);
        let notes =
            diagnostic.children.iter().flat_map(|note| &note.spans).filter(|span| span.suggested_replacement.is_none());
        Fault {
            code: diagnostic.code.as_ref().map(|code| code.code.clone()).unwrap_or_default(),
            message: headline(diagnostic),
            primary: primary.into_iter().filter_map(place).collect(),
            related: secondary.into_iter().chain(notes).filter_map(place).collect(),
        }
    };
    diagnostics.iter().map(fault).collect()
}

/// A path that the compiler gave, as the catalog would have it.
pub fn source_path(root: &Utf8Path, path: &Utf8Path) -> Utf8PathBuf {
    relative_to(root, &root.join(path).canonicalize_utf8().unwrap_or_else(|_| path.to_owned()))
}
