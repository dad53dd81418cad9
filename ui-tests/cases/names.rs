use ka::prelude::*;

macro_rules! matches {
    ($value:expr, $pattern:pat) => {
        $value > 100
    };
}

#[device]
fn is_one(x: u32) -> bool {
    matches!(x, 1)
}

mod halving {
    #[ka::device]
    pub fn step(x: u32) -> u32 {
        x / 2
    }
}

#[device]
fn hidden_by_a_glob(x: u32) -> u32 {
    let step = |x: u32| x + 1;
    let y = step(x);
    {
        use halving::*;
        step(y)
    }
}

fn main() {}
