//! Makes the tests of a binary that holds quickcheck draw the same cases each time. Only on Linux with glibc.

use std::fs;
use std::process::Command;

use camino::Utf8PathBuf;

use super::cargo::Cargo;
use super::directory::BuildDir;
use crate::os::Job;

const SOURCE: &str = include_str!("../../runtime/random.rs");
pub const PRELOAD: &str = "LD_PRELOAD";
const TARGETS: [&str; 2] = ["x86_64-unknown-linux-gnu", "aarch64-unknown-linux-gnu"];

impl Cargo<'_> {
    /// Gives the variable that the job of this executable needs besides.
    pub(super) fn fixed_randomness(&self, directory: &BuildDir, job: &Job) -> Option<(String, String)> {
        let library = self.random_library.get_or_init(|| self.build_random_library(directory)).as_ref()?;
        memchr::memmem::find(&fs::read(&job.program).ok()?, b"QUICKCHECK_TESTS")?;
        Some((PRELOAD.to_owned(), library.to_string()))
    }

    /// Without it such a test is merely named as one that takes another path each time.
    fn build_random_library(&self, directory: &BuildDir) -> Option<Utf8PathBuf> {
        let triple = &self.toolchain.triple;
        let fits = TARGETS.contains(&&**triple) && triple.starts_with(std::env::consts::ARCH);
        let lock = fs::read_to_string(directory.root().join("Cargo.lock")).ok();
        lock.filter(|lock| fits && lock.contains("name = \"quickcheck\"") && std::env::var_os(PRELOAD).is_none())?;
        let [source, library] = ["random.rs", "random.so"].map(|name| self.temporary().join(name));
        fs::write(&source, SOURCE).ok()?;
        let mut rustc = Command::new(&self.toolchain.rustc);
        rustc.args([
            "--edition=2021",
            "--crate-type=cdylib",
            "-Cpanic=abort",
            "-O",
            source.as_str(),
            "-o",
            library.as_str(),
        ]);
        rustc.current_dir(directory.users_root()).output().ok()?.status.success().then_some(library)
    }
}
