use std::fmt::Debug as PartialEq;

#[ka::device]
#[derive(Clone, Copy, PartialEq)]
struct Id(u32);

fn main() {}
