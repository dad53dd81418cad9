//! Moves elements between the host and a device. A view that is not dense goes through a dense copy.

use std::ops::Bound::Included;

use ka_core::backend::Placement;
use ka_core::{ensure, error};

use super::copy;
use crate::element::{decode_into, decode_over, encode_into, host_vec};
use crate::storage::{Input, Node, Region};
use crate::{DeviceType, Pending, Result};

pub fn upload<T: DeviceType>(to: &Input, mut values: &[T]) -> Result<()> {
    ensure!(
        values.len() == to.len(),
        InvalidArgument,
        "cannot upload {} elements to the shape {:?}, which has {}",
        values.len(),
        to.shape(),
        to.len()
    );
    let ty = T::__ty();
    let region = if let Node::Region(region) = &*to.0 { Some(region) } else { None };
    let Some(region) = region.filter(|region| region.dense_offset().is_some()) else {
        let dense = Region::allocate(to.device(), ty, to.shape())?.into();
        return upload(&dense, values).and_then(|()| copy::copy::<T>(&dense, to));
    };
    let size = ty.size as usize;
    write(region, &mut |piece| encode_into(ty, values.split_off(..piece.len() / size).unwrap_or_default(), piece))
}

/// Writes a dense region, with the bytes that `fill` gives in pieces of whole elements.
pub fn write(to: &Region, fill: &mut dyn FnMut(&mut [u8])) -> Result<()> {
    let offset = to.dense_offset().ok_or_else(|| error!(Internal, "bytes are uploaded to a view that is not dense"))?;
    to.storage.is_new.store(false, std::sync::atomic::Ordering::Relaxed);
    let bytes = to.layout.top().len() as u64 * u64::from(to.ty.size);
    to.device().backend().write(&to.storage.buffer, offset, bytes, to.ty.size as usize, fill)
}

/// Waits for the elements. The caller decides whether to look for a fault.
pub fn download<T: DeviceType>(from: &Input) -> Result<Vec<T>> {
    let ty = T::__ty();
    let mut values = host_vec(from.len())?;
    read::<T>(from, &mut |piece| decode_into(ty, piece, &mut values))?;
    values.resize_with(from.len(), || T::__decode(ty, &[]));
    Ok(values)
}

/// Waits for the elements, and returns any fault that this thread should see.
pub fn to_vec<T: DeviceType>(from: &Input) -> Result<Vec<T>> {
    let values = download(from)?;
    take_fault(from).map(|()| values)
}

/// The same without waiting. The device copies the elements to the host's memory.
pub fn to_vec_async<T: DeviceType>(from: &Input) -> Result<Pending<Vec<T>>> {
    from.check()?;
    let ty = T::__ty();
    let len = from.len();
    let to = Region::place(from.device(), ty, from.shape(), Placement::Host)?;
    copy::copy::<T>(from, &to.clone().into())?;
    Ok(Pending::new(from.device(), identity(from), move || {
        let mut values = host_vec(len)?;
        let storage = &to.storage;
        if storage.bytes > 0 {
            to.device()
                .backend()
                .peek(&storage.buffer, 0, storage.bytes, &mut |bytes| decode_into(ty, bytes, &mut values))?;
        }
        values.resize_with(len, || T::__decode(ty, &[]));
        Ok(values)
    }))
}

/// Waits for one element.
pub fn element<T: DeviceType>(from: &Input, position: &[usize]) -> Result<T> {
    let shape = from.shape();
    let is_inside = position.iter().zip(shape).all(|(index, extent)| index < extent);
    ensure!(is_inside, InvalidArgument, "there is no position {position:?} in the shape {shape:?}");
    let ends: Vec<_> = position.iter().map(|&index| (Included(index), Included(index))).collect();
    Ok(to_vec(&from.viewed(|layout| layout.slice(&ends))?)?[0])
}

/// Waits for the elements, and writes them to a slice.
pub fn copy_to_slice<T: DeviceType>(from: &Input, mut values: &mut [T]) -> Result<()> {
    ensure!(
        values.len() == from.len(),
        InvalidArgument,
        "cannot download the shape {:?}, which has {} elements, to a slice of {}",
        from.shape(),
        from.len(),
        values.len()
    );
    let ty = T::__ty();
    read::<T>(from, &mut |piece| {
        decode_over(ty, piece, values.split_off_mut(..piece.len() / ty.size as usize).unwrap_or_default())
    })?;
    take_fault(from)
}

fn identity(input: &Input) -> Option<u64> {
    if let Node::Region(region) = &*input.0 { Some(region.storage.id) } else { None }
}

fn take_fault(downloaded: &Input) -> Result<()> {
    downloaded.device().take_fault(identity(downloaded))
}

/// Waits for the elements, and hands their bytes to `take` in such pieces.
pub fn read<T: DeviceType>(from: &Input, take: &mut dyn FnMut(&[u8])) -> Result<()> {
    let dense = match &*from.0 {
        Node::Region(region) if region.dense_offset().is_some() => from.clone(),
        _ => copy::collect::<T>(from)?,
    };
    let region = dense.region();
    let size = T::__ty().size;
    let offset = region.dense_offset().unwrap_or(0);
    let bytes = from.len() as u64 * u64::from(size);
    from.device().backend().read(&region.storage.buffer, offset, bytes, size as usize, take)
}
