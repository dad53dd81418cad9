use ka::prelude::*;

#[device]
fn vector() -> usize {
    vec![1, 2].len()
}

#[device]
fn string(text: &String) -> bool {
    let _ = text;
    true
}

#[device]
fn boxed(x: u32) -> u32 {
    *Box::new(x)
}

#[device]
fn grown() -> usize {
    let mut values = Vec::new();
    values.fill(1u32);
    values.len()
}

#[device]
fn converted() {
    let _ = String::from("text");
}

#[device]
fn dynamic(f: &dyn Fn(u32) -> u32) -> u32 {
    f(1)
}

#[device]
fn pointer(x: &u32) -> bool {
    (x as *const u32).is_null()
}

#[device]
async fn later() {}

fn main() {}
