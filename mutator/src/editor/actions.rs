//! Builds the code actions for a survivor, and the command lines that carry them out. No I/O.

use lsp_types::{
    CodeAction, CodeActionKind, Command, CreateFile, CreateFileOptions, Diagnostic, DocumentChangeOperation,
    DocumentChanges, OneOf, OptionalVersionedTextDocumentIdentifier, Position, Range, ResourceOp, TextDocumentEdit,
    TextEdit, Uri, WorkspaceEdit,
};
use serde_json::json;

use super::text::end_of;
use crate::report::text::edit_of;
use crate::report::{Mutant, Report, Suggestion};

/// This command takes a package, a file and the full name of a function.
pub const JUDGE: &str = "mutator.judge";
/// This command, `RETRY` and `SUGGEST` each take the id of a mutant.
pub const DIFF: &str = "mutator.diff";
const RETRY: &str = "mutator.retry";
const SUGGEST: &str = "mutator.suggest";
/// This command takes the id of a mutant and a reason.
const ACCEPT: &str = "mutator.accept";
pub const CANCEL: &str = "mutator.cancel";
pub const COMMANDS: [&str; 6] = [JUDGE, DIFF, RETRY, SUGGEST, ACCEPT, CANCEL];

/// The reasons for accepting a survivor, each as a short label and its full text. The list is fixed because the
/// protocol has no way to ask the user for text.
const REASONS: [(&str, &str); 2] = [
    ("equivalent", "The change makes no difference that a caller could see"),
    ("not worth a test", "The difference is not worth a test"),
];

/// Returns the code actions for a survivor. `add_test` is the edit that adds its suggested test, if it has one that is
/// not in the file yet.
pub fn actions(mutant: &Mutant, diagnostic: &Diagnostic, add_test: Option<WorkspaceEdit>) -> Vec<CodeAction> {
    let what = edit_of(mutant);
    let action = |title: &str| CodeAction {
        title: format!("{title}: {what}"),
        kind: Some(CodeActionKind::QUICKFIX),
        diagnostics: Some(vec![diagnostic.clone()]),
        ..CodeAction::default()
    };
    let command = |title: &str, name: &str, reason: Option<&str>| {
        let arguments = [mutant.id.as_str()].into_iter().chain(reason).map(|word| json!(word)).collect();
        CodeAction { command: Some(Command::new(title.to_owned(), name.to_owned(), Some(arguments))), ..action(title) }
    };
    let test = match add_test {
        Some(edit) => {
            Some(CodeAction { edit: Some(edit), is_preferred: Some(true), ..action("Add the suggested test") })
        }
        None => mutant.suggestion.is_none().then(|| command("Search for a test", SUGGEST, None)),
    };
    let accept = REASONS.map(|(short, reason)| command(&format!("Accept as {short}"), ACCEPT, Some(reason)));
    test.into_iter()
        .chain([command("Show the diff", DIFF, None), command("Retry", RETRY, None)])
        .chain(accept)
        .collect()
}

/// Offers the command of a function's lens as an action.
pub fn judging(command: Command) -> CodeAction {
    CodeAction {
        title: "Test the mutants of this function".to_owned(),
        command: Some(command),
        ..CodeAction::default()
    }
}

/// Returns the edit that adds a suggested test. `text` is the content of the test's file, if that exists. Returns
/// `None` if the test is already there, or if the test that it must be placed next to is gone.
pub fn adding(test: &Suggestion, uri: Uri, text: Option<&str>) -> Option<WorkspaceEdit> {
    let (old, code) = (text.unwrap_or_default(), test.to_paste());
    if old.contains(&format!("fn {}(", test.test)) || old.contains(test.code.trim()) {
        return None;
    }
    let (place, new_text) = match &test.beside {
        Some(neighbour) => {
            let lines: Vec<_> = old.lines().map(str::trim_start).collect();
            let signature = lines.iter().position(|line| line.contains(&format!("fn {neighbour}(")))?;
            let attributes =
                lines[..signature].iter().rev().take_while(|it| it.starts_with("#[") || it.starts_with("//"));
            (Position::new((signature - attributes.count()) as u32, 0), format!("{code}\n"))
        }
        None if old.is_empty() => (end_of(old), code.to_owned()),
        None => (end_of(old), format!("{}\n{code}", if old.ends_with('\n') { "" } else { "\n" })),
    };
    let new_text = if old.contains("\r\n") { new_text.replace('\n', "\r\n") } else { new_text };
    let options = Some(CreateFileOptions { overwrite: Some(false), ignore_if_exists: Some(true) });
    let create = ResourceOp::Create(CreateFile { uri: uri.clone(), options, annotation_id: None });
    let edit = TextDocumentEdit {
        text_document: OptionalVersionedTextDocumentIdentifier { uri, version: None },
        edits: vec![OneOf::Left(TextEdit { range: Range::new(place, place), new_text })],
    };
    let create = text.is_none().then_some(DocumentChangeOperation::Op(create));
    let changes = create.into_iter().chain([DocumentChangeOperation::Edit(edit)]).collect();
    Some(WorkspaceEdit { document_changes: Some(DocumentChanges::Operations(changes)), ..WorkspaceEdit::default() })
}

/// Translates an editor command into the mutator's subcommand and its arguments. `Task::start` adds the output folder
/// and the working directory.
pub fn command_line(
    command: &str,
    arguments: &[&str],
    last: Option<&Report>,
) -> Result<(&'static str, Vec<String>), String> {
    let is_an_id = |word: &str| !word.is_empty() && word.chars().all(|mark| mark.is_ascii_hexdigit());
    match (command, arguments) {
        (JUDGE, [package, file, function]) => {
            let (flags, function) = (last.map(Report::flags).unwrap_or_default(), regex::escape(function));
            if let Some(secret) = flags.iter().find(|flag| flag.contains("[$")) {
                return Err(format!(
                    "the last run had `{secret}`, which contains a secret that reports do not store; put that setting in mutants.toml"
                ));
            }
            let names = format!("--re= in {function}$|: replace {function} (->|with) ");
            let own = [format!("--package={package}"), format!("--file={}", globset::escape(file)), names];
            Ok(("run", own.into_iter().chain(flags).collect()))
        }
        (RETRY, [id]) if is_an_id(id) => Ok(("run", vec![format!("--id={id}")])),
        (SUGGEST, [id]) if is_an_id(id) => Ok(("suggest", vec![(*id).to_owned(), "--budget=20s".to_owned()])),
        (ACCEPT, [id, reason]) if is_an_id(id) => Ok(("accept", vec![(*id).to_owned(), format!("--reason={reason}")])),
        _ => Err(format!("`{command}` is not a command of the mutator, or has other arguments than {arguments:?}")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn added(beside: Option<&str>, text: Option<&str>) -> Option<(usize, u32, String)> {
        let (code, beside) = ("fn new() {}\n".to_owned(), beside.map(str::to_owned));
        let test = Suggestion {
            test: "new".into(),
            file: String::new(),
            code,
            standalone: None,
            beside,
            is_in_a_new_file: false,
        };
        let changes = json!(adding(&test, "file:///a.rs".parse().unwrap(), text)?)["documentChanges"].clone();
        let (count, edit) = changes.as_array().map(|all| (all.len(), &all[all.len() - 1]["edits"][0])).unwrap();
        Some((count, edit["range"]["start"]["line"].as_u64()? as u32, edit["newText"].as_str()?.to_owned()))
    }

    #[test]
    fn a_test_goes_at_the_end_or_before_its_neighbour_and_only_once() {
        assert_eq!(added(None, None), Some((2, 0, "fn new() {}\n".into())));
        assert_eq!(added(None, Some("a\r\nb")), Some((1, 1, "\r\n\r\nfn new() {}\r\n".into())));
        let module = Some("mod tests {\n    #[test]\n    fn old() {}\n}\n");
        assert_eq!(added(Some("old"), module), Some((1, 1, "fn new() {}\n\n".into())));
        assert_eq!([added(Some("gone"), module), added(None, Some("fn new() { 1 }"))], [None, None]);
    }

    #[test]
    fn no_argument_of_an_editor_becomes_a_flag() {
        assert!(command_line(SUGGEST, &["--no-sandbox"], None).is_err());
        let (_, words) = command_line(JUDGE, &["--no-sandbox", "src/[a].rs", "S<T>::f"], None).unwrap();
        assert_eq!(words[..2], ["--package=--no-sandbox", "--file=src/[[]a[]].rs"]);
    }
}
