#[cfg(off)]
#[test]
fn in_tax() {}
