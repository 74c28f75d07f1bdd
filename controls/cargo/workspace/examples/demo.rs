#[cfg(off)]
#[test]
fn in_demo() {}
