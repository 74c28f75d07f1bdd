//! Turns the build's call of rustc into one that writes what a proof reads.

use std::path::Path;

use super::Output;

/// Options that we set ourselves, or that would write into the build's folders.
const REPLACED: &[&str] = &["--emit", "--out-dir", "-o", "--error-format", "--json", "--cap-lints"];
const REPLACED_CODEGEN: &[&str] = &[
    "opt-level",
    "debug-assertions",
    "overflow-checks",
    "debuginfo",
    "split-debuginfo",
    "codegen-units",
    "incremental",
    "extra-filename",
    "lto",
    "linker-plugin-lto",
];

impl Output {
    /// The recorded arguments, changed to write this output to `file` and nothing else that lasts.
    pub fn arguments(self, recorded: &[String], file: &Path) -> Vec<String> {
        let (mut kept, mut codegen, mut rest) = (Vec::new(), Vec::new(), recorded.iter());
        while let Some(argument) = rest.next() {
            let (name, value) =
                argument.split_once('=').map_or((argument.as_str(), None), |(name, value)| (name, Some(value)));
            match argument.as_str() {
                "-C" | "--codegen" => codegen.extend(rest.next().map(String::as_str)),
                "-O" => codegen.push("opt-level=3"),
                "-g" => {}
                _ if name == "--codegen" => codegen.extend(value),
                _ if let Some(option) = argument.strip_prefix("-C") => codegen.push(option),
                _ if REPLACED.contains(&name) => drop(value.is_none().then(|| rest.next())),
                _ => kept.push(argument.clone()),
            }
        }
        let setting = |wanted: &str| {
            codegen.iter().rev().map(|option| split(option)).find(|(name, _)| name == wanted).map(|it| it.1)
        };
        let is_on = |name| setting(name).map(|value| !matches!(value, "off" | "n" | "no" | "false"));
        // Both follow the level of optimisation unless they are given, and we are about to change that.
        let assertions = is_on("debug-assertions").unwrap_or(setting("opt-level").is_none_or(|level| level == "0"));
        let overflow = is_on("overflow-checks").unwrap_or(assertions);
        let (kind, level) = if self == Output::Types { ("mir", 0) } else { ("asm", 3) };
        let others = codegen.iter().filter(|option| !REPLACED_CODEGEN.contains(&split(option).0.as_str()));
        kept.extend(others.map(|option| format!("-C{option}")));
        kept.extend([
            format!("-Copt-level={level}"),
            format!("-Cdebug-assertions={assertions}"),
            format!("-Coverflow-checks={overflow}"),
            "-Ccodegen-units=1".into(),
            "--cap-lints=allow".into(),
            format!("--emit={kind}={}", file.display()),
            format!("--out-dir={}", file.with_file_name(".").display()),
        ]);
        kept
    }
}

fn split(option: &str) -> (String, &str) {
    let (name, value) = option.split_once('=').unwrap_or((option, ""));
    (name.replace('_', "-"), value)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn checks_with(recorded: &str) -> String {
        let recorded: Vec<String> = recorded.split(' ').map(String::from).collect();
        let arguments = Output::Code.arguments(&recorded, "out/code".as_ref());
        assert!(!arguments.iter().any(|argument| argument.contains("target/")), "{arguments:?}");
        arguments
            .into_iter()
            .filter(|it| it.contains("assertions") || it.contains("overflow"))
            .collect::<Vec<_>>()
            .join(" ")
    }

    #[test]
    fn what_decides_the_meaning_of_the_code_is_kept() {
        let recorded = ["a.rs", "--cfg", "x", "-g", "-o", "old", "-C", "panic=abort"].map(String::from);
        assert_eq!(Output::Code.arguments(&recorded, "new".as_ref())[..4], ["a.rs", "--cfg", "x", "-Cpanic=abort"]);
    }

    #[test]
    fn the_profiles_checks_outlive_the_change_of_optimisation() {
        let dev = "src/lib.rs --out-dir target/deps -C incremental=target/incremental --emit=dep-info,link";
        assert_eq!(checks_with(dev), "-Cdebug-assertions=true -Coverflow-checks=true");
        assert_eq!(checks_with("-C opt-level=3"), "-Cdebug-assertions=false -Coverflow-checks=false");
        assert_eq!(
            checks_with("-Copt-level=1 -C overflow-checks=on"),
            "-Cdebug-assertions=false -Coverflow-checks=true"
        );
        assert_eq!(checks_with("-O"), checks_with("-C opt-level=3"));
        assert_eq!(checks_with("--codegen=opt-level=3"), checks_with("-C opt-level=3"));
        assert_eq!(checks_with("-C overflow-checks=off"), "-Cdebug-assertions=true -Coverflow-checks=false");
    }
}
