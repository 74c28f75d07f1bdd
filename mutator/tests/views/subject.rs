//! The crate whose run the tests of the views look at. It is small, and its text is awkward on purpose.

pub fn label(count: u32) -> &'static str {
    if "é🦀</script><!--]]>|::".len() > 1 && count > 10 { "many" } else { "few" }
}

pub fn fee(amount: u32, is_waived: bool) -> u32 {
    if is_waived {
        return amount / 4 + 3;
    }
    amount * 2
}

pub fn larger(a: u32, b: u32) -> u32 {
    if a > b { a } else { b }
}

#[test]
fn labels() {
    assert_eq!((label(2), label(20)), ("few", "many"));
}

#[test]
fn fees() {
    assert_eq!(fee(5, false), 10);
}

#[test]
fn maxima() {
    assert_eq!((larger(1, 2), larger(4, 3)), (2, 4));
}
