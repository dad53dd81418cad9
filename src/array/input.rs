//! Arrays, views and lazy expressions without their Rust types.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use ka_core::backend::{Buffer, Placement};
use ka_core::error;
use ka_core::types::Type;

use super::layout::{Layout, checked_len};
use crate::launch::argument::Operation;
use crate::{Device, Result};

/// An array's memory. It returns to the pool when the last launch or view lets go of it.
pub struct Storage {
    pub buffer: Buffer,
    /// Unique in the process.
    pub id: u64,
    device: Device,
}

/// Elements in memory.
#[derive(Clone)]
pub struct Region {
    pub storage: Arc<Storage>,
    pub ty: Type,
    pub layout: Layout,
}

pub enum Node {
    Region(Region),
    Map(Input, Operation),
    /// The shapes are compared when it is used.
    Zip(Input, Input),
    /// The row-major index of each position of a shape.
    Indices(Device, Vec<usize>),
}

/// Anything that a kernel can read as an array.
#[derive(Clone)]
pub struct Input(pub Arc<Node>);

impl Region {
    /// Dense memory that holds whatever was there before.
    pub fn allocate(device: &Device, ty: Type, shape: &[usize]) -> Result<Self> {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let bytes = (checked_len(shape)? as u64).checked_mul(ty.size.into()).filter(|_| ty.size < u32::MAX);
        let bytes = bytes.ok_or_else(|| {
            error!(InvalidArgument, "the size of the shape {shape:?}, with elements of {} bytes, overflows", ty.size)
        })?;
        // A faulted kernel loads the first element even of an empty array.
        let buffer = device.backend().allocate(bytes.max(ty.size.into()), Placement::Device)?;
        let storage = Storage { buffer, id: COUNT.fetch_add(1, Ordering::Relaxed), device: device.clone() };
        Ok(Self { storage: Arc::new(storage), ty, layout: Layout::dense(shape) })
    }

    pub fn device(&self) -> &Device {
        &self.storage.device
    }

    pub fn with_layout(&self, layout: Layout) -> Input {
        Self { storage: self.storage.clone(), ty: self.ty, layout }.into()
    }

    /// The start of the same memory as `len` elements of another type.
    pub fn reinterpret(&self, ty: Type, len: usize) -> Input {
        Self { storage: self.storage.clone(), ty, layout: Layout::dense(&[len]) }.into()
    }

    /// The byte offset of the first element, if the rest follow it.
    pub fn dense_offset(&self) -> Option<u64> {
        self.layout.dense_start().map(|start| start as u64 * u64::from(self.ty.size))
    }
}

impl From<Region> for Input {
    fn from(region: Region) -> Self {
        Node::Region(region).into()
    }
}

impl From<Node> for Input {
    fn from(node: Node) -> Self {
        Self(Arc::new(node))
    }
}

impl Input {
    pub fn shape(&self) -> &[usize] {
        match &*self.0 {
            Node::Region(region) => &region.layout.top().shape,
            Node::Map(inner, _) | Node::Zip(inner, _) => inner.shape(),
            Node::Indices(_, shape) => shape,
        }
    }

    pub fn len(&self) -> usize {
        self.shape().iter().product()
    }

    pub fn device(&self) -> &Device {
        match &*self.0 {
            Node::Region(region) => region.device(),
            Node::Map(inner, _) | Node::Zip(inner, _) => inner.device(),
            Node::Indices(device, _) => device,
        }
    }

    /// The memory of an array or view. Only a `Lazy` has none.
    pub fn region(&self) -> &Region {
        match &*self.0 {
            Node::Region(region) => region,
            _ => unreachable!("arrays and views are made from regions"),
        }
    }
}
