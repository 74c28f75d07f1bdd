//! The settings that bear on a verdict, in words that are the same on every machine.

use std::collections::BTreeMap;

use super::Settings;
use crate::discover::relative_to;
use crate::report::word;
use crate::suite::Tool;

pub const CHANGE_SETTING: &str = "change";
pub const FILTERS_SETTING: &str = "filters";

impl Settings {
    pub fn described(&self) -> BTreeMap<String, String> {
        let (request, selection) = (&self.request, &self.selection);
        let given = |text: Option<String>| text.unwrap_or_default();
        let flag = |is_set: bool| given(is_set.then(|| "yes".to_owned()));
        let tool = self.tool.as_ref().map(|tool| match tool {
            Tool::Command(command) => command.clone(),
            Tool::Nextest(_) => "nextest".to_owned(),
        });
        let all = [
            ("packages", self.packages.join(" ")),
            ("operators", word(&self.mutate.operators)),
            ("engine", word(&self.engine)),
            ("prove", word(&self.proof_depth)),
            ("verify proofs", flag(self.verifies_proofs)),
            ("features and cargo arguments", request.flags.join(" ")),
            ("profile", given(request.profile.clone())),
            ("RUSTFLAGS", given(std::env::var("RUSTFLAGS").ok())),
            ("test packages", request.test_packages.join(" ")),
            ("test targets", request.targets.flags.join(" ")),
            ("doctests", flag(request.targets.doctests)),
            ("test arguments", self.test_args.join(" ")),
            ("test command", given(tool)),
            ("timeout", given(self.timeout.map(|timeout| humantime::format_duration(timeout).to_string()))),
            ("controls", given(self.controls.as_ref().map(|folder| relative_to(&self.workspace.root, folder).into()))),
            (FILTERS_SETTING, selection.filters()),
            ("sample", given(selection.sample.map(|size| format!("{size}, by seed {}", selection.seed)))),
            (CHANGE_SETTING, given(selection.touched.as_ref().map(|_| "only what a change touches".to_owned()))),
        ];
        all.into_iter().filter(|(_, value)| !value.is_empty()).map(|(name, value)| (name.to_owned(), value)).collect()
    }
}
