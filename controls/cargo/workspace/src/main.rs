#[cfg(off)]
#[test]
fn in_cli() {}
