use ka::prelude::*;

#[device]
fn scale(x: u32) -> u32 {
    2 * x
}

macro_rules! with_own_closure {
    ($name:ident, $x:ident, $body:expr) => {
        #[device]
        fn $name($x: u32) -> u32 {
            let scale = |value: u32| 100 * value;
            scale($body)
        }
    };
}

with_own_closure!(scaled, x, scale(x));

fn main() {}
