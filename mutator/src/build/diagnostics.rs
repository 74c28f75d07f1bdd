//! Reads the compiler's messages as errors in woven files.

use std::collections::HashMap;

use camino::{Utf8Path, Utf8PathBuf};
use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel, DiagnosticSpan};

use crate::mutate::Catalog;
use crate::secrets::mask;
use crate::weave::{CompileError, ENDLESS_CONSTANT, Place, Rejection};
use crate::workspace::relative_to;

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

pub fn rejection(diagnostic: &Diagnostic) -> Rejection {
    let message = mask(&diagnostic.message);
    match diagnostic.code.as_ref().filter(|code| DENIED_LINTS.contains(&&*code.code)) {
        Some(lint) => Rejection::Lint { name: lint.code.clone(), message },
        None => Rejection::Error(message),
    }
}

/// Of all that rustc has printed with `--error-format=json`.
pub fn errors_in(stderr: &str) -> impl Iterator<Item = Diagnostic> {
    let messages = stderr.lines().filter_map(|line| serde_json::from_str::<Diagnostic>(line).ok());
    messages.filter(|message| message.level == DiagnosticLevel::Error)
}

/// Cargo gives rustc relative paths for the workspace's members only.
pub fn is_in_the_workspace(diagnostic: &Diagnostic) -> bool {
    diagnostic.spans.iter().any(|span| Utf8Path::new(&outermost_call(span).file_name).is_relative())
}

/// Inside a macro a span points at the definition, and the call is what was edited.
pub fn outermost_call(span: &DiagnosticSpan) -> &DiagnosticSpan {
    span.expansion.as_ref().map_or(span, |expansion| outermost_call(&expansion.span))
}

pub fn compile_errors(diagnostics: &[Diagnostic], root: &Utf8Path, catalog: &Catalog) -> Vec<CompileError> {
    let index: HashMap<_, _> = catalog.files.iter_enumerated().map(|(at, file)| (file.path.as_path(), at)).collect();
    let place = |span: &DiagnosticSpan| {
        let call = outermost_call(span);
        let file = *index.get(source_path(root, call.file_name.as_ref()).as_path())?;
        Some(Place { file, range: call.byte_start as usize..call.byte_end as usize })
    };
    let error = |diagnostic: &Diagnostic| {
        let (primary, secondary): (Vec<_>, Vec<_>) = diagnostic.spans.iter().partition(|span| span.is_primary);
        let notes =
            diagnostic.children.iter().flat_map(|note| &note.spans).filter(|span| span.suggested_replacement.is_none());
        CompileError {
            code: diagnostic.code.as_ref().map(|code| code.code.clone()).unwrap_or_default(),
            rejection: rejection(diagnostic),
            primary: primary.into_iter().filter_map(place).collect(),
            related: secondary.into_iter().chain(notes).filter_map(place).collect(),
        }
    };
    diagnostics.iter().map(error).collect()
}

/// A path that the compiler gave, as the catalog would have it.
pub fn source_path(root: &Utf8Path, path: &Utf8Path) -> Utf8PathBuf {
    relative_to(root, &root.join(path).canonicalize_utf8().unwrap_or_else(|_| path.to_owned()))
}
