use ka::prelude::*;

macro_rules! plain {
    ($x:expr) => {
        $x + 1
    };
}

#[device]
fn with_a_plain_macro(x: u32) -> u32 {
    plain!(x)
}

#[device]
macro_rules! endless {
    ($x:expr) => {
        endless!($x)
    };
}

#[device]
fn without_end(x: u32) -> u32 {
    endless!(x)
}

#[device]
macro_rules! picky {
    (u32) => { 1 };
    (<$inner:ty>) => { 2 };
    ($($other:tt)*) => { 3 };
}

macro_rules! outer {
    ($number:ty) => {
        #[device]
        fn of_a_fragment() -> u32 {
            picky!($number)
        }
    };
}

outer!(u32);

#[device]
fn of_joined_angles() -> u32 {
    picky!(<Option<u32>>)
}

#[device]
fn from_a_module() -> u32 {
    #[macro_use]
    mod inner {}
    picky!()
}

fn main() {}
