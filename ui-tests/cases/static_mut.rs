use ka::prelude::*;

static mut COUNT: u32 = 0;

#[kernel]
fn read(x: &mut [u32]) {
    x[0] = unsafe { COUNT };
}

fn main() {}
