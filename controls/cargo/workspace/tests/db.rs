#[cfg(off)]
#[test]
fn in_db() {}
