//! Arrays, views and lazy expressions without their Rust types.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use ka_core::backend::{Buffer, Placement};
use ka_core::types::Type;
use ka_core::{ensure, error};

use super::layout::{Layout, checked_len, extent};
use crate::launch::argument::Operation;
use crate::support::Data;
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

pub enum Node {
    Region(Region),
    Map(Input, Operation),
    /// The shapes are compared when it is used.
    Zip(Input, Input),
    /// The index that a layout gives to each position.
    Indices(Device, Layout),
}

/// Anything that a kernel can read as an array.
#[derive(Clone)]
pub struct Input(pub Arc<Node>);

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
        let bytes = (checked_len(shape)? as u64).checked_mul(ty.size.into()).filter(|_| ty.size < u32::MAX);
        let bytes = bytes.ok_or_else(|| {
            error!(InvalidArgument, "the size of the shape {shape:?}, with elements of {} bytes, overflows", ty.size)
        })?;
        // A faulted kernel loads the first element even of an empty array.
        let buffer = device.backend().allocate(bytes.max(ty.size.into()), placement)?;
        Ok(Self { storage: Storage::new(device, buffer, bytes), ty, layout: Layout::dense(shape) })
    }

    /// One word of a buffer that no array owns.
    pub fn word(device: &Device, buffer: &Buffer, offset: u64) -> Input {
        let layout = Layout::dense_from(&[1], offset as usize / 4);
        Self { storage: Storage::new(device, buffer.clone(), offset + 4), ty: u32::__ty(), layout }.into()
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

    /// The same memory in units that every device can move: words, or else the bytes or halves that
    /// an element is made of. A new last axis runs through an element.
    pub fn units(&self) -> Self {
        let ty = [u8::__ty(), u16::__ty(), u32::__ty()][self.ty.size.trailing_zeros().min(2) as usize];
        Self { storage: self.storage.clone(), ty, layout: self.layout.subdivide((self.ty.size / ty.size) as usize) }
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
    /// The row-major index of each position of a shape.
    pub fn indices(device: &Device, shape: &[usize]) -> Self {
        Node::Indices(device.clone(), Layout::dense(shape)).into()
    }

    pub fn zipped(&self, other: Self) -> Self {
        Node::Zip(self.clone(), other).into()
    }

    pub fn enumerated(&self) -> Self {
        Self::indices(self.device(), self.shape()).zipped(self.clone())
    }

    pub fn reversed(&self) -> Self {
        let Ok(reversed) = self.rearranged(&|layout| Ok::<_, Infallible>(layout.reversed()));
        reversed
    }

    /// Finds the mistakes of a `zip`, for callers that may launch nothing or rearrange its sides.
    pub fn check(&self) -> Result<()> {
        match &*self.0 {
            Node::Map(inner, _) => inner.check(),
            Node::Zip(a, b) => a.check_beside(b, "`zip`"),
            _ => Ok(()),
        }
    }

    /// Checks both, and that they match as `user` needs.
    pub fn check_beside(&self, other: &Self, user: &str) -> Result<()> {
        let (shapes, devices) = ([self.shape(), other.shape()], [self.device(), other.device()]);
        ensure!(
            shapes[0] == shapes[1],
            InvalidArgument,
            "{user} needs equal shapes, but they are {:?} and {:?}",
            shapes[0],
            shapes[1]
        );
        ensure!(
            devices[0] == devices[1],
            InvalidArgument,
            "{user} needs arrays on the same device, but they are on {} and {}",
            devices[0],
            devices[1].beside(devices[0])
        );
        self.check().and_then(|()| other.check())
    }

    /// Another view of the same elements. A lazy expression passes it on to its sources.
    pub fn rearranged<E>(&self, change: &impl Fn(&Layout) -> Result<Layout, E>) -> Result<Self, E> {
        Ok(match &*self.0 {
            Node::Region(region) => region.with_layout(change(&region.layout)?),
            Node::Map(inner, operation) => Node::Map(inner.rearranged(change)?, operation.clone()).into(),
            Node::Zip(a, b) => Node::Zip(a.rearranged(change)?, b.rearranged(change)?).into(),
            Node::Indices(device, layout) => Node::Indices(device.clone(), change(layout)?).into(),
        })
    }

    pub fn permuted(&self, axes: &[usize]) -> Result<Self> {
        if axes.is_sorted() { Ok(self.clone()) } else { self.rearranged(&|layout| layout.permute(axes)) }
    }

    pub fn reshaped(&self, shape: &[usize]) -> Result<Self> {
        self.rearranged(&|layout| layout.reshape(shape))
    }

    /// The axes from the slowest in memory to the fastest, by the first source that has memory.
    pub fn memory_order(&self) -> Vec<usize> {
        self.first_region().map_or((0..self.shape().len()).collect(), |region| region.layout.top().memory_order())
    }

    fn first_region(&self) -> Option<&Region> {
        match &*self.0 {
            Node::Region(region) => Some(region),
            Node::Map(inner, _) => inner.first_region(),
            Node::Zip(a, b) => a.first_region().or_else(|| b.first_region()),
            Node::Indices(..) => None,
        }
    }

    pub fn extent(&self, axis: usize) -> Result<usize> {
        extent(self.shape(), axis)
    }

    pub fn shape(&self) -> &[usize] {
        match &*self.0 {
            Node::Region(region) => &region.layout.top().shape,
            Node::Map(inner, _) | Node::Zip(inner, _) => inner.shape(),
            Node::Indices(_, layout) => &layout.top().shape,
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
