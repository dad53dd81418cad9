//! Splits a launch's arguments into their kinds, which the code depends on, and their numbers.

use ka_core::backend::BUFFER_ALIGN;
use ka_core::divisor::Divisor;
use ka_core::signature::{
    self, BufferArgument, Extent, Identity, Param, RESERVED_BUFFERS, RESERVED_PARAMS, Signature, Source, Strides,
};
use ka_core::target::Target;
use ka_core::tree::Instance;
use ka_core::types::read_bits;
use ka_core::{ensure, error};

use crate::device::Call;
use crate::storage::{Argument, Input, Level, Node, Operation, Region, Role};
use crate::{Device, Result};

pub struct Binder<'a> {
    call: Call<'a>,
    /// The memory of the call's outputs.
    pub written: Vec<&'a Region>,
    /// The first device met, and the name of what is on it.
    device: Option<(&'a Device, &'static str)>,
    /// The largest number that the kernel will hold in a `usize`.
    largest: u64,
}

impl<'a> Binder<'a> {
    pub fn new(device: Option<&'a Device>) -> Self {
        let mut params = Vec::with_capacity(32);
        params.resize(RESERVED_PARAMS as usize, 0);
        Self {
            call: Call { buffers: Vec::new(), params, groups: 0, outputs: Vec::new() },
            device: device.map(|device| (device, "the launch")),
            written: Vec::new(),
            largest: 0,
        }
    }

    pub fn device(&self) -> Option<&'a Device> {
        self.device.map(|(device, _)| device)
    }

    fn param(&mut self, value: u64) -> Param {
        self.call.params.push(value);
        self.call.params.len() as Param - 1
    }

    fn size(&mut self, size: usize) -> Param {
        self.largest = self.largest.max(size as u64);
        self.param(size as u64)
    }

    /// An extent. Nothing divides by that of the first axis.
    fn extent(&mut self, axis: usize, extent: usize) -> Extent {
        let first = self.size(extent);
        if axis > 0 {
            let [narrow, wide] = [32, 64].map(|bits| Divisor::new((extent as u64).min(u64::MAX >> (64 - bits)), bits));
            self.call.params.extend([narrow.multiplier, wide.multiplier, (wide.first | wide.second << 1).into()]);
        }
        first
    }

    pub fn argument(&mut self, argument: &'a Argument) -> Result<signature::Argument> {
        Ok(match argument {
            Argument::Value { ty, bytes, by_ref } => {
                self.largest = self.largest.max(ty.largest_size(bytes));
                let first = self.call.params.len() as Param;
                self.call.params.extend(bytes.chunks(4).map(read_bits));
                signature::Argument::Value(Identity(ty), first, *by_ref)
            }
            Argument::Specialized { ty, bytes } => signature::Argument::Specialized(Identity(ty), bytes.clone()),
            Argument::Refused(why) => return Err(error!(InvalidArgument, "{why}")),
            Argument::Struct { nominal, fields, by_ref } => {
                let fields = fields.iter().map(|field| self.argument(field)).collect::<Result<_>>()?;
                signature::Argument::Struct(*nominal, fields, *by_ref)
            }
            Argument::Op(operation) => signature::Argument::Op(self.operation(operation)?),
            Argument::Array { name, input, is_nd: false, role } => {
                signature::Argument::Slice(self.source(name, input, *role)?, self.size(input.len()))
            }
            Argument::Array { name, input, role, .. } => {
                self.size(input.len());
                let shape = input.shape().iter().map(|&extent| self.size(extent)).collect();
                match &*input.0 {
                    Node::Region(region) if !region.layout.top().is_contiguous() => {
                        self.on(region.device(), name)?;
                        let (source, top) = self.below_top(region, *role);
                        signature::Argument::NdSlice(source, shape, self.strides(&top))
                    }
                    _ => signature::Argument::NdSlice(self.source(name, input, *role)?, shape, Strides::Dense),
                }
            }
        })
    }

    fn operation(&mut self, operation: &'a Operation) -> Result<signature::Operation> {
        Ok(signature::Operation {
            function: Identity(operation.function),
            captures: operation.captures.iter().map(|capture| self.argument(capture)).collect::<Result<_>>()?,
        })
    }

    fn on(&mut self, device: &'a Device, name: &'static str) -> Result<()> {
        let (first, owner) = *self.device.get_or_insert((device, name));
        ensure!(
            first == device,
            InvalidArgument,
            "arrays must be on the same device, but `{owner}` is on {first} and `{name}` is on {}",
            device.beside(first)
        );
        Ok(())
    }

    /// The elements in row-major order. A chain of maps can be long, so it takes a loop.
    fn source(&mut self, name: &'static str, mut input: &'a Input, role: Role) -> Result<Source> {
        let mut operations = Vec::new();
        let innermost = loop {
            match &*input.0 {
                Node::Map(inner, operation) => {
                    operations.push(operation);
                    input = inner;
                }
                Node::Zip(a, b) => break self.pairs(name, a, b, role)?,
                Node::Columns(columns) => {
                    input.check()?;
                    break Source::Columns(
                        columns.iter().map(|column| self.source(name, column, role)).collect::<Result<_>>()?,
                    );
                }
                Node::Region(region) => break self.elements(name, region, role)?,
                Node::Indices(device, layout) => {
                    self.on(device, name)?;
                    break layout.levels().iter().fold(Source::Indices, |source, level| self.view(source, level));
                }
            }
        };
        let map = |inner, operation| Ok(Source::Map(Box::new(inner), self.operation(operation)?));
        operations.into_iter().rev().try_fold(innermost, map)
    }

    fn pairs(&mut self, name: &'static str, a: &'a Input, b: &'a Input, role: Role) -> Result<Source> {
        a.check_match(b, "`zip`")?;
        Ok(Source::Zip(Box::new(self.source(name, a, role)?), Box::new(self.source(name, b, role)?)))
    }

    fn elements(&mut self, name: &'static str, region: &'a Region, role: Role) -> Result<Source> {
        self.on(region.device(), name)?;
        if let Some(start) = region.layout.dense_start() {
            return Ok(self.buffer(region, start, region.layout.top().len(), role, false));
        }
        let (source, top) = self.below_top(region, role);
        Ok(self.view(source, &top))
    }

    fn buffer(&mut self, region: &'a Region, start: usize, len: usize, role: Role, wrapped: bool) -> Source {
        let offset = start as u64 * u64::from(region.ty.size);
        let index = RESERVED_BUFFERS + self.call.buffers.len() as u32;
        self.call.buffers.push((&region.storage.buffer, offset));
        if role == Role::Written {
            self.call.outputs.push(region.storage.id);
            self.written.push(region);
        }
        let aligned = !wrapped && offset.is_multiple_of(BUFFER_ALIGN);
        Source::Buffer(BufferArgument {
            index,
            element: Identity(region.ty),
            len: self.size(len),
            aligned,
            constant: role == Role::Constant,
            wrapped,
        })
    }

    /// What the last index map of a view indexes, and that map.
    fn below_top(&mut self, region: &'a Region, role: Role) -> (Source, Level) {
        let (start, len, mut level) = region.layout.levels()[0].rebased();
        let mut source = self.buffer(region, start, len, role, true);
        for above in &region.layout.levels()[1..] {
            source = self.view(source, &std::mem::replace(&mut level, above.clone()));
        }
        (source, level)
    }

    fn view(&mut self, source: Source, level: &Level) -> Source {
        if level.is_contiguous() && level.offset == 0 {
            return source;
        }
        let merged = level.merged();
        self.size(merged.len());
        let extents = merged.shape.iter().enumerate().map(|(axis, &extent)| self.extent(axis, extent)).collect();
        Source::View(Box::new(source), extents, self.strides(&merged))
    }

    fn strides(&mut self, level: &Level) -> Strides {
        let strides = level.strides.iter().map(|&stride| (stride != 1).then(|| self.param(stride as u64))).collect();
        Strides::Strided(self.size(level.offset), strides)
    }

    pub fn finish(
        mut self,
        kernel: fn() -> Instance,
        arguments: Vec<signature::Argument>,
        range: &[usize],
        group: &[usize],
        target: &Target,
        is_grouped: bool,
    ) -> Result<(Signature, Call<'a>)> {
        let too_large = || error!(InvalidArgument, "the range {range:?} has too many invocations to launch");
        let mut padded =
            range.iter().zip(group).map(|(&extent, &size)| (extent as u64).checked_next_multiple_of(size as u64));
        let padded = if range.contains(&0) {
            0
        } else {
            padded
                .try_fold(1u64, |product, extent| product.checked_mul(extent?))
                .filter(|&count| count <= ka_core::signature::MAX_SIZE)
                .ok_or_else(too_large)?
        };
        self.call.groups = padded / group.iter().product::<usize>() as u64;
        let invocations = if padded == 0 { 0 } else { range.iter().product() };
        let len = self.size(invocations);
        let axis = |(axis, (&extent, &size)): (usize, (&usize, &usize))| {
            (self.extent(axis, extent), self.extent(axis, extent.div_ceil(size)), size as u32)
        };
        let axes = range.iter().zip(group).enumerate().map(axis).collect();
        // Only a kernel that can tell groups apart runs the padding of each axis.
        let largest = self.largest.max(if is_grouped { padded } else { 0 });
        let wide = largest > target.capabilities.narrow_limit();
        ensure!(
            !wide || target.capabilities.int64,
            Unsupported,
            "a size of {largest} needs 64-bit integers (shaderInt64), which this device lacks"
        );
        let buffers = RESERVED_BUFFERS + self.call.buffers.len() as u32;
        let suits_tiles = target.tuning.tiles_ranges
            && group.iter().filter(|&&size| size > 1).count() > 1
            && padded <= target.capabilities.narrow_limit().min(invocations as u64 + invocations as u64 / 8);
        let range = signature::Range { len, axes, suits_tiles };
        Ok((Signature { kernel: Identity(kernel), arguments, buffers, range, wide }, self.call))
    }
}
