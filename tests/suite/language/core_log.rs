//! What the tests of `core` record calls with.

/// The number of values that were noted, and a hash that depends on their order.
#[ka::device]
#[derive(Clone, Copy, Debug)]
pub struct Log {
    count: u32,
    hash: u32,
}

#[ka::device]
impl Log {
    pub fn new() -> Self {
        Self { count: 0, hash: 0 }
    }

    pub fn note(&mut self, value: u32) {
        self.count += 1;
        self.hash = self.hash.wrapping_mul(1_000_003).wrapping_add(value ^ 0x55);
    }

    pub fn pass(&mut self, value: u32) -> u32 {
        self.note(value);
        value
    }

    pub fn see(&mut self, item: Option<u32>) {
        self.note(item.unwrap_or(u32::MAX));
    }

    /// Takes an item for each bit of `ends`, from the end that the bit names.
    pub fn both_ends(&mut self, mut items: impl DoubleEndedIterator<Item = u32>, ends: u8) {
        let mut rest = u32::from(ends) | 0x100;
        while rest > 1 {
            self.see(if rest & 1 == 1 { items.next_back() } else { items.next() });
            rest >>= 1;
        }
    }
}

/// An iterator that gives `None` now and then, and goes on after it.
#[ka::device]
pub struct Flicker(pub u8);

#[ka::device]
impl Iterator for Flicker {
    type Item = u32;

    fn next(&mut self) -> Option<u32> {
        self.0 = self.0.wrapping_mul(13).wrapping_add(7);
        (self.0 >= 64).then_some(self.0.into())
    }
}

/// What a dozen calls of `next` give, whether or not one is `None`.
#[ka::device]
pub fn take_turns(mut items: impl Iterator<Item = u32>) -> Log {
    let mut log = Log::new();
    while log.count < 12 {
        log.see(items.next());
    }
    log
}
