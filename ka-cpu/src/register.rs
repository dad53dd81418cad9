//! One value for each lane of a workgroup.

use ka_core::ir::Ty;

/// `base + lane * step`, wrapping. Most indices are like this, and with a step of 0 so is all that
/// is uniform: computing on them takes one operation for the whole group.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Line {
    pub base: u64,
    pub step: u64,
}

impl Line {
    pub fn uniform(base: u64) -> Self {
        Self { base, step: 0 }
    }

    /// The last lane's value, if the values rise to it without wrapping.
    pub fn last(self, ty: Ty, lanes: usize) -> Option<u64> {
        self.step.checked_mul(lanes as u64 - 1)?.checked_add(self.base).filter(|&last| last <= ty.mask())
    }
}

/// Keeps registers from lying a whole number of pages apart, which makes a processor take a load
/// from one to depend on a store to another.
const PADDING: usize = 46;

/// Values of 32 bits and booleans are packed in the first half of `data`.
#[derive(Default)]
pub struct Register {
    pub line: Option<Line>,
    /// Whether `data` holds the values. It always does if they are no line.
    filled: bool,
    data: Vec<u64>,
}

/// The integer that holds a lane's value.
pub trait Lane: bytemuck::Pod + Into<u64> {
    fn from_bits(bits: u64) -> Self;
}

impl Lane for u32 {
    #[inline(always)]
    fn from_bits(bits: u64) -> Self {
        bits as u32
    }
}

impl Lane for u64 {
    #[inline(always)]
    fn from_bits(bits: u64) -> Self {
        bits
    }
}

/// Runs an expression with `$lane` as the [`Lane`] of a type.
macro_rules! by_width {
    ($ty:expr, $lane:ident => $body:expr) => {
        if $ty.bits() == 64 {
            type $lane = u64;
            $body
        } else {
            type $lane = u32;
            $body
        }
    };
}
pub(crate) use by_width;

impl Register {
    pub fn set_line(&mut self, line: Line) {
        self.filled &= self.line == Some(line);
        self.line = Some(line);
    }

    /// A register that is reused may hold the same line at another width.
    pub fn redefine(&mut self, line: Line) {
        self.line = Some(line);
        self.filled = false;
    }

    pub fn uniform(&self) -> Option<u64> {
        self.line.filter(|line| line.step == 0).map(|line| line.base)
    }

    /// Makes [`Self::lanes`] valid.
    #[inline(always)]
    pub fn fill(&mut self, ty: Ty, count: usize) {
        if let (Some(line), false) = (self.line, self.filled) {
            by_width!(ty, L => {
                            let mut next = line.base as L;
            let step = line.step as L;
                            for value in self.overwrite::<L>(count) {
                                *value = next;
            next = next.wrapping_add(step);
                            }
                        });
            self.line = Some(line);
        }
    }

    #[inline(always)]
    pub fn lanes<L: Lane>(&self, count: usize) -> &[L] {
        &bytemuck::cast_slice(&self.data)[..count]
    }

    /// The lanes as they are in `data`, which from now on is what the register holds.
    #[inline(always)]
    pub fn overwrite<L: Lane>(&mut self, count: usize) -> &mut [L] {
        self.line = None;
        self.storage(count)
    }

    #[inline(always)]
    pub fn storage<L: Lane>(&mut self, count: usize) -> &mut [L] {
        self.filled = true;
        self.data.resize(count + PADDING, 0);
        &mut bytemuck::cast_slice_mut(&mut self.data)[..count]
    }

    #[inline(always)]
    pub fn get(&self, ty: Ty, lane: usize) -> u64 {
        match self.line {
            Some(line) => line.base.wrapping_add(line.step.wrapping_mul(lane as u64)) & ty.mask(),
            None if ty.bits() == 64 => self.data[lane],
            None => bytemuck::cast_slice::<u64, u32>(&self.data)[lane].into(),
        }
    }

    #[inline(always)]
    pub fn copy_from(&mut self, other: &Self, ty: Ty, count: usize) {
        match other.line {
            Some(line) => self.redefine(line),
            None => by_width!(ty, L => self.overwrite::<L>(count).copy_from_slice(other.lanes(count))),
        }
    }

    /// Takes some lanes of another register.
    pub fn gather(&mut self, other: &Self, ty: Ty, lanes: &[u32]) {
        if let Some(value) = other.uniform().or((lanes.len() == 1).then(|| other.get(ty, lanes[0] as usize))) {
            return self.redefine(Line::uniform(value));
        }
        by_width!(ty, L => for (own, &lane) in self.overwrite::<L>(lanes.len()).iter_mut().zip(lanes) {
            *own = L::from_bits(other.get(ty, lane as usize));
        });
    }

    /// Gives each running lane of another register to its place among this one's `count`.
    pub fn scatter(&mut self, other: &Self, ty: Ty, count: usize, running: &Mask, places: &[u32]) {
        self.fill(ty, count);
        by_width!(ty, L => {
            let own = self.overwrite::<L>(count);
            running.for_each(places.len(), |lane| own[places[lane] as usize] = L::from_bits(other.get(ty, lane)));
        });
    }
}

/// The lanes that are running.
#[derive(Default)]
pub struct Mask {
    pub count: usize,
    /// 1 or 0 for each lane. It means nothing while all or none are running.
    pub bits: Vec<u32>,
}

impl Mask {
    #[inline(always)]
    pub fn for_each(&self, lanes: usize, mut f: impl FnMut(usize)) {
        if self.count == lanes {
            (0..lanes).for_each(f);
        } else if self.count > 0 {
            self.bits.iter().enumerate().filter(|(_, bit)| **bit != 0).for_each(|(lane, _)| f(lane));
        }
    }
}
