use ka::prelude::*;

#[device]
struct Rows<'a> {
    starts: &'a [u32],
    out: &'a mut [f32],
}

#[device]
struct Named<'a> {
    name: &'a str,
}

#[kernel]
fn clear(rows: Rows<'_>) {
    rows.out[rows.starts[0] as usize] = 0.0;
}

fn wrong_element(starts: &Array<i32>, out: &mut Array<f32>) {
    let _ = ka::bind!(Rows { starts: starts, out: out });
}

fn not_writable(starts: &Array<u32>, out: &Array<f32>) {
    let _ = ka::bind!(Rows { starts: starts, out: out });
}

fn missing(starts: &Array<u32>) {
    let _ = ka::bind!(Rows { starts: starts });
}

fn rest(starts: &Array<u32>, other: Rows<'_>) {
    let _ = ka::bind!(Rows { starts: starts, ..other });
}

fn not_bound(rows: Rows<'_>) {
    let _ = clear(rows);
}

fn no_arrays() {
    let _ = ka::bind!(Named { name: "text" });
}

fn not_an_operand(starts: &Array<u32>) {
    let _ = starts + vec![1];
}

fn main() {}
