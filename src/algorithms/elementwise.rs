//! Copying and filling.

use ka_core::types::{Layout, Type, intern};

use crate::array::{Input, Node, Region};
use crate::lang::global_index;
use crate::support::Data;
use crate::{DeviceType, Lazy, Result, ViewMut, kernel};

/// Staging goes by the arguments' own element types, so this one instance copies them all.
#[kernel]
fn map(#[constant] from: &[()], to: &mut [()]) {
    let i = global_index();
    // SAFETY: it is launched over the length of both.
    unsafe { *to.get_unchecked_mut(i) = *from.get_unchecked(i) };
}

#[kernel]
fn zeros(words: &mut [[u32; 4]]) {
    // SAFETY: it is launched over the length.
    unsafe { *words.get_unchecked_mut(global_index()) = [0; 4] };
}

/// The same memory as plain words or smaller units, which every device can move.
fn as_units(input: &Input) -> Input {
    let region = input.region();
    let unit = [u8::__ty(), u16::__ty(), u32::__ty()][region.ty.align.min(4).ilog2() as usize];
    Region { ty: intern(Layout::array(unit, (region.ty.size / unit.size) as usize)), ..region.clone() }.into()
}

/// Copies between equal shapes with equal element types.
pub fn copy(from: &Input, to: &Input) -> Result<()> {
    let (from, to) =
        if let Node::Region(_) = &*from.0 { (as_units(from), as_units(to)) } else { (from.clone(), to.clone()) };
    let len = from.len();
    map(&Lazy::<(), 1>::new(from), &mut ViewMut::<(), 1>::new(to)).launch(len)
}

pub fn collect(from: &Input, ty: Type) -> Result<Input> {
    let to = Region::allocate(from.device(), ty, from.shape())?.into();
    copy(from, &to).map(|()| to)
}

#[kernel]
fn fill_with<T: DeviceType>(value: T, to: &mut [T]) {
    // SAFETY: it is launched over the length.
    unsafe { *to.get_unchecked_mut(global_index()) = value };
}

pub fn fill<T: DeviceType>(to: &Input, value: T) -> Result<()> {
    fill_with(value, &mut ViewMut::<T, 1>::new(to.clone())).launch(to.len())
}

/// Zeroes a new allocation, with the padding that its block always has.
pub fn zero(region: &Region) -> Result<()> {
    let len = (region.layout.top().len() * region.ty.size as usize).div_ceil(16);
    zeros(&mut ViewMut::<[u32; 4], 1>::new(region.reinterpret(<[u32; 4]>::__ty(), len))).launch(len)
}
