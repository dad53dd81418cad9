//! A device's memory, and the elements in it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use ka_core::backend::{Buffer, Placement};
use ka_core::error;
use ka_core::types::{self, Type, intern};

use super::{Layout, checked_len};
use crate::element::Data;
use crate::{Device, Result};

/// An array's memory. It returns to the pool when the last launch or view lets go of it.
pub struct Storage {
    pub buffer: Buffer,
    /// How many of its bytes are elements.
    pub bytes: u64,
    /// Unique in the process.
    pub id: u64,
    /// Whether it still holds an earlier array's data.
    pub is_new: AtomicBool,
    device: Device,
}

/// Elements in memory.
#[derive(Clone)]
pub struct Region {
    pub storage: Arc<Storage>,
    pub ty: Type,
    pub layout: Layout,
}

impl Storage {
    fn new(device: &Device, buffer: Buffer, bytes: u64) -> Arc<Self> {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        Arc::new(Self {
            buffer,
            bytes,
            id: COUNT.fetch_add(1, Ordering::Relaxed),
            is_new: true.into(),
            device: device.clone(),
        })
    }
}

impl Region {
    /// Dense memory that holds whatever was there before.
    pub fn allocate(device: &Device, ty: Type, shape: &[usize]) -> Result<Self> {
        Self::place(device, ty, shape, Placement::Device)
    }

    pub fn place(device: &Device, ty: Type, shape: &[usize], placement: Placement) -> Result<Self> {
        Self::in_buffer(device, ty, shape, |bytes| device.backend().allocate(bytes, placement))
    }

    /// Dense elements at the start of a buffer, which `buffer` gives for a number of bytes.
    pub fn in_buffer(
        device: &Device,
        ty: Type,
        shape: &[usize],
        buffer: impl FnOnce(u64) -> Result<Buffer>,
    ) -> Result<Self> {
        let bytes = (checked_len(shape)? as u64).checked_mul(ty.size.into()).filter(|_| ty.size < u32::MAX);
        let bytes = bytes.ok_or_else(|| {
            error!(InvalidArgument, "the size of the shape {shape:?}, with elements of {} bytes, overflows", ty.size)
        })?;
        // A faulted kernel loads the first element even of an empty array.
        let buffer = buffer(bytes.max(ty.size.into()))?;
        Ok(Self { storage: Storage::new(device, buffer, bytes), ty, layout: Layout::dense(shape) })
    }

    /// Elements at a byte offset in a buffer that no array owns. That memory is never wiped.
    pub fn borrowed(device: &Device, (buffer, offset): (Buffer, u64), ty: Type, len: usize) -> Self {
        let size = u64::from(ty.size);
        let storage = Storage::new(device, buffer, offset + len as u64 * size);
        storage.is_new.store(false, Ordering::Relaxed);
        Self { storage, ty, layout: Layout::dense_from(&[len], (offset / size) as usize) }
    }

    pub fn device(&self) -> &Device {
        &self.storage.device
    }

    pub fn with_layout(&self, layout: Layout) -> Self {
        Self { storage: self.storage.clone(), ty: self.ty, layout }
    }

    /// The start of the same memory as `len` elements of another type.
    pub fn reinterpret(&self, ty: Type, len: usize) -> Self {
        Self { storage: self.storage.clone(), ty, layout: Layout::dense(&[len]) }
    }

    /// All of its allocation as `[u32; 4]`, with the padding that its block always has.
    pub fn whole_block(&self) -> Self {
        self.reinterpret(<[u32; 4]>::__ty(), self.storage.bytes.div_ceil(16) as usize)
    }

    /// The same memory in units that every device can move: words, or else the bytes or halves that
    /// an element is made of. A new last axis runs through an element.
    pub fn units(&self) -> Self {
        let ty = [u8::__ty(), u16::__ty(), u32::__ty()][self.ty.size.trailing_zeros().min(2) as usize];
        Self { storage: self.storage.clone(), ty, layout: self.layout.subdivide((self.ty.size / ty.size) as usize) }
    }

    /// Its elements as arrays of four, without any that are left over, if it is dense and starts at such an array.
    pub fn in_fours(&self) -> Option<Self> {
        let start = self.layout.dense_start().filter(|start| start.is_multiple_of(4))?;
        let layout = Layout::dense_from(&[self.layout.top().len() / 4], start / 4);
        Some(Self { storage: self.storage.clone(), ty: intern(types::Layout::array(self.ty, 4)), layout })
    }

    /// The byte offset of the first element, if the rest follow it.
    pub fn dense_offset(&self) -> Option<u64> {
        self.layout.dense_start().map(|start| start as u64 * u64::from(self.ty.size))
    }
}
