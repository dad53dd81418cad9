//! What each operation makes of intervals.

use super::interval::{Ends, Interval};
use crate::ir::{BinaryOp, Ty, UnaryOp, evaluate_binary};

/// `op` on an integer or a boolean, with a result of type `to`.
pub fn unary(op: UnaryOp, a: Interval, to: Ty) -> Interval {
    match op {
        UnaryOp::Not => a.with((-1, -1)).sub(a),
        UnaryOp::CountOnes | UnaryOp::LeadingZeros => Interval::new(to, (0, 32)),
        UnaryOp::Resize if to == Ty::I32 => Interval::new(to, a.unsigned()).narrower(Interval::new(to, a.signed())),
        UnaryOp::Resize => Interval::new(to, a.unsigned()),
        UnaryOp::SignExtend => Interval::new(to, a.signed()),
        _ => Interval::all(to),
    }
}

/// A boolean that is known if `always` or `never` holds.
pub fn decide(always: bool, never: bool) -> Interval {
    Interval::new(Ty::Bool, (always.into(), (always || !never).into()))
}

/// `op` on two integers or booleans of type `ty`.
pub fn binary(op: BinaryOp, ty: Ty, a: Interval, b: Interval) -> Interval {
    use BinaryOp::*;
    let (a0, a1) = a.unsigned();
    let (b0, b1) = b.unsigned();
    let is_undefined = match op {
        UDiv | URem => b0 == 0,
        SDiv => b.signed().0 <= 0,
        Shl | UShr | SShr => b1 >= ty.bits().into(),
        _ => false,
    };
    if is_undefined {
        return Interval::all(ty);
    }
    if let (Some(x), Some(y)) = (a.known(), b.known()) {
        return Interval::single(if op.compares() { Ty::Bool } else { ty }, evaluate_binary(op, ty, x, y));
    }
    let filled = || (a1.max(b1) as u128 + 1).next_power_of_two() as i128 - 1;
    match op {
        Add | Offset => a.add(b),
        Sub => a.sub(b),
        Mul => product(a, b),
        MulHigh => a.with((0, ((a1 as u128 * b1 as u128) >> ty.bits()) as i128)),
        UDiv => a.with((a0 / b1, a1 / b0)),
        SDiv => corners(a.signed(), b.signed(), i128::checked_div).map_or(a.widest(), |ends| a.with(ends)),
        URem if a1 < b0 => a,
        URem => a.with((0, a1.min(b1 - 1))),
        And if ty == Ty::Bool => a.with((a0 & b0, a1 & b1)),
        And => a.with((0, a1.min(b1))),
        Or => a.with((a0.max(b0), filled().min(a1 + b1))),
        Xor => a.with((0, filled().min(a1 + b1))),
        Shl => product(a, a.with((1 << b0, 1 << b1))),
        UShr => a.with((a0 >> b1, a1 >> b0)),
        SShr => corners(a.signed(), (b0, b1), |x, by| Some(x >> by)).map_or(a.widest(), |ends| a.with(ends)),
        UMin => a.with((a0.min(b0), a1.min(b1))),
        UMax => a.with((a0.max(b0), a1.max(b1))),
        Eq => decide(false, a.intersection(b).is_none()),
        ULt => decide(a1 < b0, a0 >= b1),
        SLt => decide(a.signed().1 < b.signed().0, a.signed().0 >= b.signed().1),
        _ => Interval::all(if op.compares() { Ty::Bool } else { ty }),
    }
}

pub fn product(a: Interval, b: Interval) -> Interval {
    let read = |is_signed| {
        corners(a.ends(is_signed), b.ends(is_signed), i128::checked_mul).map_or(a.widest(), |ends| a.with(ends))
    };
    read(false).narrower(read(true))
}

/// The ends of a function that rises or falls with each operand.
fn corners((a0, a1): Ends, (b0, b1): Ends, f: impl Fn(i128, i128) -> Option<i128>) -> Option<Ends> {
    let values = [f(a0, b0)?, f(a0, b1)?, f(a1, b0)?, f(a1, b1)?];
    Some((values.into_iter().min()?, values.into_iter().max()?))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::evaluate_unary;

    /// An interval near a place where numbers wrap, and one of its numbers.
    fn sample(rng: &mut fastrand::Rng, ty: Ty) -> (Interval, u64) {
        let near = rng.choice([0, 0, 20, 1 << 31, 1 << 32, 1 << 63]).unwrap();
        let low = near + rng.i128(-9..9);
        let width = i128::from(rng.u64(..) >> rng.choice([0, 1, 31, 33, 48, 59, 62, 63]).unwrap());
        let inside = rng.i128(..=width).rem_euclid(width + 1);
        let step = rng.choice([0, width, inside]).unwrap();
        (Interval::new(ty, (low, low + width)), (low + step) as u64 & ty.mask())
    }

    #[test]
    fn each_result_is_inside_its_interval() {
        use BinaryOp::*;
        let mut rng = fastrand::Rng::with_seed(1);
        for ty in [Ty::Bool, Ty::I32, Ty::I64].repeat(20_000) {
            let (a, x) = sample(&mut rng, ty);
            let integers = [Add, Sub, Mul, MulHigh, UDiv, SDiv, URem, Shl, UShr, SShr, UMin, UMax, ULt, SLt];
            for op in [And, Or, Xor, Eq].into_iter().chain(integers.into_iter().filter(|_| ty != Ty::Bool)) {
                let (b, y) = sample(&mut rng, if op.shifts() { Ty::I32 } else { ty });
                let exact = Interval::single(if op.compares() { Ty::Bool } else { ty }, evaluate_binary(op, ty, x, y));
                assert!(binary(op, ty, a, b).contains(exact), "{op:?} of {x} in {a:?} and {y} in {b:?}");
            }
            let conversions = match ty {
                Ty::I32 => vec![(UnaryOp::Resize, Ty::I64), (UnaryOp::SignExtend, Ty::I64)],
                Ty::I64 => vec![(UnaryOp::Resize, Ty::I32)],
                _ => Vec::new(),
            };
            for (op, to) in conversions.into_iter().chain([(UnaryOp::Not, ty)]) {
                let exact = Interval::single(to, evaluate_unary(op, ty, to, x));
                assert!(unary(op, a, to).contains(exact), "{op:?} of {x} in {a:?}");
            }
        }
    }
}
