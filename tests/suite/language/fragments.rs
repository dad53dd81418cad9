//! An expression that a `macro_rules` passes in stays one operand, on the host too.

use ka::prelude::*;

use crate::common::devices;

/// Defines the function with and without `#[device]`, since the attribute could change both its answers alike.
macro_rules! twice {
    ($device:ident, $plain:ident, $x:ident, $sum:expr, $negative:expr, $choice:expr) => {
        twice!(@one #[device] $device, $x, $sum, $negative, $choice);
        twice!(@one #[inline] $plain, $x, $sum, $negative, $choice);
    };
    (@one #[$attribute:meta] $name:ident, $x:ident, $sum:expr, $negative:expr, $choice:expr) => {
        #[$attribute]
        fn $name($x: i32) -> [i32; 9] {
            assert!($sum * 2 == 2 * $x + 2);
            assert_eq!($negative.abs(), $x.abs());
            let matched = matches!($sum * 2, doubled if doubled == 2 * $sum && doubled % 2 == 0);
            let first = $choice.min(15) - 1;
            let kept = [#[cfg(test)] ($sum * 5), 0][0];
            [$sum * 2, 9 - $sum, -$sum, $sum.pow(2), $sum as u8 as i32, $negative.abs(), matched.into(), first, kept]
        }
    };
}

twice!(on_device, plain, x, x + 1, -x, if x > 2 { 10 } else { 20 });

macro_rules! sized {
    ($len:expr) => {
        #[device]
        #[derive(Clone, Copy)]
        enum Code {
            First = $len * 10,
        }

        #[kernel(workgroup = $len * 2)]
        fn fill(out: &mut [[usize; 3]]) {
            out[global_index()] = [[0u32; $len * 3].len(), Code::First as usize, local_index()];
        }
    };
}

sized!(1 + 1);

#[test]
fn a_fragment_stays_together() -> ka::Result<()> {
    macro_rules! tripled {
        ($x:ident, $value:expr) => {
            op!(|$x| $value * 3)
        };
    }
    let inputs = [-4, 0, 3, 255];
    assert_eq!(inputs.map(on_device), inputs.map(plain));
    for device in devices() {
        let array = Array::from_slice(&device, &inputs)?;
        assert_eq!(array.map(op!(|x| on_device(x))).to_vec()?, inputs.map(plain));
        assert_eq!(array.map(tripled!(x, x + 1)).to_vec()?, inputs.map(|x| (x + 1) * 3));
        let mut out = Array::zeros(&device, 8)?;
        fill(&mut out).launch(8)?;
        assert_eq!(out.to_vec()?, Vec::from_iter((0..8).map(|i| [6, 20, i % 4])));
    }
    Ok(())
}
