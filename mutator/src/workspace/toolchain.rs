//! The user's compiler, and what Cargo's configuration says about running what it builds.

use std::process::Command;

use camino::Utf8Path;
use rustc_version::VersionMeta;

use crate::error::{Error, Result};

#[derive(Clone, Debug, Default)]
pub struct CargoConfig {
    pub triple: String,
    /// The program, with its arguments, that starts each executable of that target.
    pub runner: Vec<String>,
    pub rustdoc: String,
}

impl CargoConfig {
    /// `target` is the one that the user named, if any.
    pub fn read(root: &Utf8Path, target: Option<&str>) -> Result<Self> {
        let unreadable = |cause| Error::bad_input(format!("cannot read Cargo's configuration: {cause}"));
        let cargo = cargo_config2::Config::load_with_cwd(root).map_err(unreadable)?;
        let targets = cargo.build_target_for_config(target).map_err(unreadable)?;
        let [target] = &targets[..] else {
            return Err(Error::bad_input("Cargo is set to build several targets; name one with --target"));
        };
        let runner = cargo.runner(target).map_err(unreadable)?;
        let runner =
            runner.into_iter().flat_map(|runner| std::iter::once(runner.path.into_os_string()).chain(runner.args));
        Ok(Self {
            triple: target.triple().to_owned(),
            runner: runner.map(|word| word.to_string_lossy().into_owned()).collect(),
            rustdoc: cargo.build.rustdoc.as_ref().map_or("rustdoc".into(), |path| path.to_string_lossy().into_owned()),
        })
    }
}

/// Of the compiler that Cargo would use in this folder. `None` if it cannot be started, which a build will report.
pub fn compiler_version(root: &Utf8Path) -> Option<VersionMeta> {
    let configured = cargo_config2::Config::load_with_cwd(root).ok().and_then(|cargo| cargo.build.rustc);
    let mut rustc = Command::new(configured.unwrap_or("rustc".into()));
    rustc.current_dir(root);
    VersionMeta::for_command(rustc).ok()
}
