#[cfg(off)]
#[test]
fn in_speed() {}
