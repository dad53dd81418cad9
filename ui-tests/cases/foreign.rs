use ka::prelude::*;

trait Source {
    fn draw(&mut self) -> u32;
}

#[device]
fn through_a_bound(source: &mut impl Source) -> u32 {
    source.draw()
}

#[device]
fn text(letter: char) -> usize {
    letter.to_uppercase().count()
}

#[device]
fn pointer(items: &[u32]) -> bool {
    items.as_ptr().is_null()
}

#[device]
fn heap(items: &[u32]) -> usize {
    items.to_vec().len()
}

#[device]
fn collected(items: &[u32]) -> usize {
    items.iter().map(|item| item + 1).collect::<Vec<_>>().len()
}

#[device]
fn unknown(x: u32) -> u32 {
    x.no_such_method()
}

fn main() {}
