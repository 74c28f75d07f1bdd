//! What Cargo, rustc and git say about the user's project.

pub mod git;
mod toolchain;

use anyhow::Context;
use camino::{Utf8Path, Utf8PathBuf};
use cargo_metadata::{DependencyKind, Edition, MetadataCommand, TargetKind};

pub use toolchain::{CargoConfig, compiler_version};

use crate::error::{Error, Result};

pub struct Workspace {
    pub root: Utf8PathBuf,
    pub target_folder: Utf8PathBuf,
    pub packages: Vec<Package>,
    /// The mutator was pointed at the root, and not at a member below it.
    pub is_at_root: bool,
}

#[derive(Default)]
pub struct Package {
    pub name: String,
    /// Cargo would pick it, from the folder that the mutator was pointed at.
    pub is_default: bool,
    /// The roots of its library and its programs.
    pub roots: Vec<CrateRoot>,
    pub has_doctests: bool,
    pub programs: Vec<String>,
    /// The members that it depends on, for tests too.
    pub depends_on: Vec<String>,
    /// Those of them whose code the compiler runs to build it: for its build script, or because it is a macro.
    pub builds_with: Vec<String>,
}

#[derive(Clone)]
pub struct CrateRoot {
    /// Relative to the workspace root.
    pub path: Utf8PathBuf,
    pub is_2015: bool,
    pub is_proc_macro: bool,
}

impl Workspace {
    pub fn containing(folder: &Utf8Path) -> Result<Self> {
        let folder = folder.canonicalize_utf8().map_err(|cause| Error::bad_input(format!("{folder}: {cause}")))?;
        // Without dependencies Cargo writes no lock file into the user's tree.
        let metadata = MetadataCommand::new().current_dir(&folder).no_deps().exec().map_err(|cause| {
            let cause = cause.to_string();
            let advice = "Run the mutator inside a Cargo workspace, or name one with -d.";
            Error::bad_input(format!("Cargo cannot read a workspace at {folder}. {advice}\n{}", cause.trim_end()))
        })?;
        let root = metadata.workspace_root.clone();
        let relative = |path: &Utf8Path| relative_to(&root, path);
        let describe = |package: &cargo_metadata::Package| {
            let is_product = |target: &&cargo_metadata::Target| {
                !(target.is_test() || target.is_bench() || target.is_example() || target.is_custom_build())
            };
            let root_of = |target: &cargo_metadata::Target| CrateRoot {
                path: relative(&target.src_path),
                is_2015: target.edition == Edition::E2015,
                is_proc_macro: target.is_kind(TargetKind::ProcMacro),
            };
            // By name, since `[patch]` can turn any dependency into a member.
            let is_member = |name: &str| metadata.packages.iter().any(|member| member.name == name);
            let on_members = package.dependencies.iter().filter(|dependency| is_member(&dependency.name));
            let is_macro = package.targets.iter().any(|target| target.is_proc_macro());
            let is_for_the_build = |dependency: &&cargo_metadata::Dependency| {
                dependency.kind == DependencyKind::Build || is_macro && dependency.kind == DependencyKind::Normal
            };
            Package {
                builds_with: on_members
                    .clone()
                    .filter(is_for_the_build)
                    .map(|dependency| dependency.name.clone())
                    .collect(),
                name: package.name.to_string(),
                is_default: metadata.workspace_default_members.contains(&package.id),
                roots: package.targets.iter().filter(is_product).map(root_of).collect(),
                programs: package
                    .targets
                    .iter()
                    .filter(|target| target.is_bin())
                    .map(|target| target.name.clone())
                    .collect(),
                has_doctests: package.targets.iter().any(|target| target.doctest),
                depends_on: on_members.map(|dependency| dependency.name.clone()).collect(),
            }
        };
        let mut packages: Vec<_> = metadata.workspace_packages().into_iter().map(describe).collect();
        packages.sort_by(|a, b| a.name.cmp(&b.name));
        let target_folder =
            camino::absolute_utf8(&metadata.target_directory).context("cannot find the target folder")?;
        Ok(Self { is_at_root: folder == root, root, target_folder, packages })
    }

    /// The members that these names or globs mean. One that matches nothing is an error.
    pub fn named(&self, patterns: &[String]) -> Result<Vec<&Package>> {
        let mut chosen = vec![false; self.packages.len()];
        for pattern in patterns {
            let name = pattern.split('@').next().unwrap_or_default();
            let glob = globset::Glob::new(name).map_err(Error::bad_input)?.compile_matcher();
            let matches: Vec<_> = (0..chosen.len()).filter(|&at| glob.is_match(&self.packages[at].name)).collect();
            if matches.is_empty() {
                let members: Vec<_> = self.packages.iter().map(|package| package.name.as_str()).collect();
                let members = members.join(", ");
                return Err(Error::bad_input(format!("no package is named `{pattern}`; the members are: {members}")));
            }
            matches.into_iter().for_each(|at| chosen[at] = true);
        }
        Ok(self.packages.iter().zip(chosen).filter_map(|(package, chosen)| chosen.then_some(package)).collect())
    }

    /// The names of the members whose code may run inside the compiler, where nothing can be switched.
    pub fn used_by_the_compiler(&self) -> Vec<&str> {
        let mut found: Vec<_> =
            self.packages.iter().flat_map(|package| &package.builds_with).map(String::as_str).collect();
        let mut next = 0;
        while let Some(&name) = found.get(next) {
            let needs =
                self.packages.iter().filter(|package| package.name == name).flat_map(|package| &package.depends_on);
            found.extend(needs.map(String::as_str).filter(|need| !found.contains(need)).collect::<Vec<_>>());
            next += 1;
        }
        found
    }

    /// These packages, and every member whose tests could run their code.
    pub fn with_dependents<'a>(&'a self, packages: &[&'a Package]) -> Vec<&'a Package> {
        let mut found = packages.to_vec();
        while let Some(next) = self.packages.iter().find(|package| {
            found.iter().all(|known| known.name != package.name)
                && found.iter().any(|known| package.depends_on.contains(&known.name))
        }) {
            found.push(next);
        }
        found.sort_by_key(|package| &package.name);
        found
    }
}

/// `path` as seen from `root`, with no `..` but at its start.
pub fn relative_to(root: &Utf8Path, path: &Utf8Path) -> Utf8PathBuf {
    let whole = Utf8PathBuf::try_from(path_clean::clean(root.join(path))).unwrap_or_else(|_| root.join(path));
    pathdiff::diff_utf8_paths(&whole, root).unwrap_or(whole)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_relative_path_goes_up_only_at_its_start() {
        for (path, expected) in
            [("a/../b/./c", "b/c"), ("/w/x/a", "a"), ("../y/a", "../y/a"), ("/z", "../../z"), (".", "")]
        {
            assert_eq!(relative_to("/w/x".into(), path.into()), expected, "{path}");
        }
    }
}
