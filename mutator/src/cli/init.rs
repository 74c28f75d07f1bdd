//! `mutator init`: the two files that a project starts from.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};

use camino::Utf8Path;

use super::output::print;
use crate::config::CONFIG_FILE;
use crate::error::{Error, Exit, Result};
use crate::workspace::Workspace;

pub fn init(folder: &Utf8Path) -> Result<Exit> {
    let workspace = Workspace::containing(folder)?;
    let program = workspace.packages.iter().flat_map(|package| &package.programs).next();
    let pair = include_str!("templates/first.toml").replace("PROGRAM", program.map_or("my-program", String::as_str));
    let mut has_written = false;
    for (name, text) in [(CONFIG_FILE, include_str!("templates/mutants.toml")), ("controls/first.toml", &pair)] {
        let path = workspace.root.join(name);
        let file = fs::create_dir_all(path.with_file_name("")).and_then(|()| File::create_new(&path));
        match file.and_then(|mut file| file.write_all(text.as_bytes())) {
            Ok(()) => print(&format!("Wrote {path}\n")),
            Err(cause) if cause.kind() == ErrorKind::AlreadyExists && path.is_file() => {
                print(&format!("Left {path} as it is\n"));
                continue;
            }
            Err(cause) => return Err(Error::bad_input(format!("cannot write {path}: {cause}"))),
        }
        has_written = true;
    }
    if !has_written {
        return Err(Error::bad_input("both files are there already; remove one to have it written again"));
    }
    print("Now run `cargo mutator`.\n");
    Ok(Exit::Clean)
}
