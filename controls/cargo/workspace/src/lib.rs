#[cfg(off)]
#[test]
fn in_shop() {}
