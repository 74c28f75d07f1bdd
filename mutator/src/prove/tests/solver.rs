//! The terms and their circuits, held against the machine's own arithmetic.

use crate::prove::budget::Budget;
use crate::prove::terms::{Answer, Op, TRUE, Term, Terms};

type Symbolic = fn(&mut Terms, Term, Term, bool) -> (Term, Term);
type Unsigned = fn(u8, u8) -> (u8, bool);
type Signed = fn(i8, i8) -> (i8, bool);

const EDGES: [u8; 9] = [0, 1, 2, 7, 8, 16, 127, 128, 255];

const OPERATIONS: [(Symbolic, Unsigned, Signed); 7] = [
    (Terms::add, u8::overflowing_add, i8::overflowing_add),
    (Terms::subtract, u8::overflowing_sub, i8::overflowing_sub),
    (Terms::multiply, u8::overflowing_mul, i8::overflowing_mul),
    (Terms::divide, u8::overflowing_div, i8::overflowing_div),
    (Terms::remainder, u8::overflowing_rem, i8::overflowing_rem),
    (
        |terms, a, b, _| terms.shift(Op::Shl, a, b),
        |a, b| a.overflowing_shl(b.into()),
        |a, b| a.overflowing_shl(b as u32),
    ),
    (
        |terms, a, b, signed| terms.shift(if signed { Op::ShrSigned } else { Op::Shr }, a, b),
        |a, b| a.overflowing_shr(b.into()),
        |a, b| a.overflowing_shr(b as u32),
    ),
];

#[test]
fn circuits_compute_what_the_machine_does() {
    let inputs = EDGES.iter().flat_map(|&a| EDGES[1..].iter().map(move |&b| (a, b)));
    for ((a, b), signed) in inputs.flat_map(|input| [(input, false), (input, true)]) {
        let mut terms = Terms::new(Budget::THOROUGH);
        let [x, y] = ["x", "y"].map(|name| {
            let handle = terms.word(name);
            terms.free(handle, 8)
        });
        let mut all_right = TRUE;
        for (symbolic, unsigned, with_sign) in OPERATIONS {
            let (result, overflows) = symbolic(&mut terms, x, y, signed);
            let (value, flag) =
                if signed { with_sign(a as i8, b as i8) } else { (unsigned(a, b).0 as i8, unsigned(a, b).1) };
            for (term, expected) in [(result, value as u8), (overflows, flag.into())] {
                let right = terms.equals(term, expected.into());
                all_right = terms.and(all_right, right);
            }
        }
        let (is_a, is_b) = (terms.equals(x, a.into()), terms.equals(y, b.into()));
        let given = terms.and(is_a, is_b);
        let (right, wrong) = (terms.and(given, all_right), terms.and_not(given, all_right));
        assert!(matches!(terms.solve_exactly(wrong), Answer::Never), "{a} and {b}, signed: {signed}");
        assert!(matches!(terms.solve(right), Answer::Sometimes(_)), "{a} and {b}, signed: {signed}");
    }
}

#[test]
fn a_hard_question_is_left_undecided() {
    let distributes = |width| {
        let mut terms = Terms::new(Budget::THOROUGH);
        let [x, y] = ["x", "y"].map(|name| {
            let handle = terms.word(name);
            terms.free(handle, width)
        });
        let (sum, square, product) =
            (terms.binary(Op::Add, x, y), terms.binary(Op::Mul, x, x), terms.binary(Op::Mul, x, y));
        let (left, right) = (terms.binary(Op::Mul, x, sum), terms.binary(Op::Add, square, product));
        let equal = terms.equal(left, right);
        let differs = terms.not(equal);
        terms.solve(differs)
    };
    assert!(matches!(distributes(4), Answer::Never));
    assert!(matches!(distributes(16), Answer::Undecided));
    assert!(matches!(distributes(128), Answer::Undecided));
}
