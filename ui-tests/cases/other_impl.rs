#![forbid(unsafe_code)]

use ka::prelude::*;

#[device]
#[derive(Clone, Copy)]
struct Id(u32);

#[device]
impl std::ops::Add for Id {
    type Output = u32;

    fn add(self, other: Self) -> u32 {
        self.0 + other.0
    }
}

#[device]
impl PartialEq for Id {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }

    fn ne(&self, _: &Self) -> bool {
        true
    }
}

mod own_trait {
    pub trait Neg {
        fn neg(self) -> u32;
    }

    impl std::ops::Neg for super::Id {
        type Output = u32;

        fn neg(self) -> u32 {
            1
        }
    }

    #[ka::device]
    impl Neg for super::Id {
        fn neg(self) -> u32 {
            2
        }
    }
}

fn main() {}
