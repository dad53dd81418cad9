//! Types with conditional parts, packed structs, and variants that have the names of derives.

use ka::prelude::*;

#[device]
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
#[repr(u8)]
enum Conditional {
    #[cfg(any())]
    Absent = 9,
    First,
    Second {
        #[cfg(any())]
        absent: String,
        value: u8,
    },
}

#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
struct Shifted(#[cfg(any())] u64, u8, u16);

#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C, packed)]
struct Packed {
    flag: u8,
    count: u32,
    rest: [u16; 2],
}

#[device]
fn pack(flag: u8, count: u8) -> Packed {
    Packed { flag, count: count.into(), rest: [1, 2] }
}

/// Variants with the names of derives are in scope here.
mod modes {
    use Mode::*;

    #[ka::device]
    #[derive(Clone, Copy, Debug, Default)]
    pub enum Mode {
        #[default]
        Default,
        Copy,
    }

    #[ka::device]
    pub fn mode(copies: bool) -> Mode {
        if copies { Copy } else { Default }
    }
}

differential! {
    declarations(a: u8, b: u8) {
        conditional -> (Conditional, bool, Shifted) = {
            let value = if a < b { Conditional::First } else { Conditional::Second { value: a } };
            (value, value < Conditional::Second { value: 3 }, Shifted(a, b.into()))
        };
        named_like_derives -> modes::Mode = modes::mode(a < b);
        packed_scrutinee -> (bool, u8, bool) = {
            const FEW: u32 = 3;
            let all = [pack(a, b)];
            let kind = match all[0].count {
                FEW => 1,
                _ => 2,
            };
            (pack(a, b).count < 7, kind, if let FEW = all[0].count { true } else { false })
        };
        packed -> (Packed, bool) = {
            let mut packed = Packed { flag: a, count: b.into(), rest: [1, 2] };
            packed.count += 1000;
            packed.rest[1] = packed.rest[0] + 5;
            packed.rest[0] += 1;
            (packed, packed.count == 1003 || packed.count.is_power_of_two())
        };
    }
}

#[test]
fn a_packed_struct_is_an_element_and_a_capture() {
    for device in crate::common::devices() {
        let values = [pack(1, 200), pack(0, 3), pack(9, 77)];
        let limit = pack(0, 50);
        let array = Array::from_slice(&device, &values).unwrap();
        let found = array.map(op!(|value| (value.count > { limit }.count, value))).to_vec().unwrap();
        assert_eq!(found, values.map(|value| (value.count > limit.count, value)));
    }
}
