//! Moves elements between the host and a device. A view that is not dense goes through a dense copy.

use ka_core::{ensure, error};

use super::{Input, Node, Region};
use crate::algorithms::elementwise;
use crate::support::data::{decode_into, encode_into};
use crate::{DeviceType, Result};

pub fn upload<T: DeviceType>(to: &Input, mut values: &[T]) -> Result<()> {
    ensure!(
        values.len() == to.len(),
        InvalidArgument,
        "cannot upload {} elements to the shape {:?}, which has {}",
        values.len(),
        to.shape(),
        to.len()
    );
    let region @ &Region { ty, .. } = to.region();
    let Some(offset) = region.dense_offset() else {
        let dense = Region::allocate(to.device(), ty, to.shape())?.into();
        return upload(&dense, values).and_then(|()| elementwise::copy(&dense, to));
    };
    let (bytes, size) = (values.len() as u64 * u64::from(ty.size), ty.size as usize);
    let mut fill =
        |piece: &mut [u8]| encode_into(ty, values.split_off(..piece.len() / size).unwrap_or_default(), piece);
    to.device().backend().write(&region.storage.buffer, offset, bytes, size, &mut fill)
}

/// Waits for the elements. The caller decides whether to look for a fault.
pub fn download<T: DeviceType>(from: &Input) -> Result<Vec<T>> {
    let (ty, len) = (T::__ty(), from.len());
    let mut values = Vec::new();
    values
        .try_reserve_exact(len)
        .map_err(|_| error!(OutOfMemory, "the host has no room for {len} elements of {} bytes", size_of::<T>()))?;
    let dense = match &*from.0 {
        Node::Region(region) if region.dense_offset().is_some() => from.clone(),
        _ => elementwise::collect(from, ty)?,
    };
    let (region, bytes) = (dense.region(), len as u64 * u64::from(ty.size));
    from.device().backend().read(
        &region.storage.buffer,
        region.dense_offset().unwrap_or(0),
        bytes,
        ty.size as usize,
        &mut |piece| decode_into(ty, piece, &mut values),
    )?;
    values.resize_with(len, || T::__decode(ty, &[]));
    Ok(values)
}
