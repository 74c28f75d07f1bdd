//! One member of the workspace, as `cargo metadata` describes it.

use camino::{Utf8Path, Utf8PathBuf};
use cargo_metadata::{Dependency, DependencyKind, Edition, Metadata, Target};

use super::paths::relative_to;

#[derive(Clone, Default)]
pub struct Package {
    pub name: String,
    pub version: String,
    /// Relative to the workspace root.
    pub folder: Utf8PathBuf,
    /// Cargo would pick it, from the folder that the mutator was pointed at.
    pub is_default: bool,
    /// All but its build script.
    pub targets: Vec<CrateRoot>,
    pub has_doctests: bool,
    pub features: Vec<String>,
    /// By the names that its manifest gives them.
    pub dependencies: Vec<String>,
    /// The members that it depends on, for tests too.
    pub depends_on: Vec<String>,
    /// Those of them whose code the compiler runs to build it: for its build script, or because it is a macro.
    pub builds_with: Vec<String>,
}

#[derive(Clone, Default)]
pub struct CrateRoot {
    pub name: String,
    /// As in Cargo's flags: `lib`, `bin`, `test`, `example` or `bench`.
    pub kind: &'static str,
    /// Relative to the workspace root.
    pub path: Utf8PathBuf,
    pub is_2015: bool,
    pub is_proc_macro: bool,
    /// `cargo test` runs its tests.
    pub is_tested: bool,
    pub required_features: Vec<String>,
}

impl Package {
    pub(super) fn of(package: &cargo_metadata::Package, metadata: &Metadata) -> Self {
        let root = &metadata.workspace_root;
        // By name, since `[patch]` can turn any dependency into a member.
        let is_member = |dependency: &&Dependency| metadata.packages.iter().any(|it| it.name == dependency.name);
        let on_members = package.dependencies.iter().filter(is_member);
        let is_macro = package.targets.iter().any(Target::is_proc_macro);
        let is_for_the_build = |dependency: &&Dependency| {
            dependency.kind == DependencyKind::Build || is_macro && dependency.kind == DependencyKind::Normal
        };
        let targets = package.targets.iter().filter(|target| !target.is_custom_build());
        Self {
            name: package.name.to_string(),
            version: package.version.to_string(),
            folder: relative_to(root, &package.manifest_path.with_file_name("")),
            is_default: metadata.workspace_default_members.contains(&package.id),
            targets: targets.map(|target| CrateRoot::of(target, root)).collect(),
            has_doctests: package.targets.iter().any(|target| target.doctest),
            features: package.features.keys().cloned().collect(),
            dependencies: package
                .dependencies
                .iter()
                .map(|it| it.rename.as_ref().unwrap_or(&it.name).clone())
                .collect(),
            builds_with: on_members.clone().filter(is_for_the_build).map(|it| it.name.clone()).collect(),
            depends_on: on_members.map(|it| it.name.clone()).collect(),
        }
    }

    pub fn targets_of_kind(&self, kind: &str) -> impl Iterator<Item = &CrateRoot> {
        self.targets.iter().filter(move |target| target.kind == kind)
    }

    /// Its library and its programs.
    pub fn products(&self) -> impl Iterator<Item = &CrateRoot> {
        self.targets.iter().filter(|target| ["lib", "bin"].contains(&target.kind))
    }

    /// Whether a file at this path could be a module of its library or of a program, to judge by the path alone.
    pub fn may_hold_a_module_at(&self, path: &Utf8Path) -> bool {
        let is_beside_the_product =
            ["build.rs", "tests", "benches", "examples"].iter().any(|it| path.starts_with(self.folder.join(it)));
        let is_below_a_root = self.products().any(|root| path.starts_with(root.path.with_file_name("")));
        path.extension() == Some("rs") && is_below_a_root && !is_beside_the_product
    }

    /// Whether `--features` can name this with the package selected. It may be `DEPENDENCY/FEATURE`.
    pub fn takes_feature(&self, feature: &str) -> bool {
        match feature.split_once('/') {
            Some((owner, _)) => {
                self.dependencies.iter().chain([&self.name]).any(|it| it == owner.trim_end_matches('?'))
            }
            None => self.features.iter().any(|known| known == feature),
        }
    }
}

impl CrateRoot {
    fn of(target: &Target, root: &Utf8Path) -> Self {
        Self {
            name: target.name.clone(),
            kind: kind_of(target),
            path: relative_to(root, &target.src_path),
            is_2015: target.edition == Edition::E2015,
            is_proc_macro: target.is_proc_macro(),
            is_tested: target.test,
            required_features: target.required_features.clone(),
        }
    }
}

pub fn kind_of(target: &Target) -> &'static str {
    let is_named = |kind: &&str| target.kind.iter().any(|own| own.to_string() == *kind);
    ["bin", "test", "example", "bench"].into_iter().find(is_named).unwrap_or("lib")
}
