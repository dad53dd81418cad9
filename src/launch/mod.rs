//! Launching kernels.

pub(crate) mod argument;
mod bind;
pub(crate) mod for_each;
pub(crate) mod launcher;

use std::fmt;
use std::marker::PhantomData;

use argument::{Argument, Operation};
use bind::Binder;
use ka_core::ir::Lowered;
use ka_core::signature::Signature;
use ka_core::target::Target;
use ka_core::tree::Instance;
use ka_core::{ensure, error, spirv};

use crate::device::{Call, lower};
use crate::{Device, Result, Shape};

/// A kernel with its arguments. Nothing runs until [`launch`](Self::launch) or
/// [`launch_groups`](Self::launch_groups).
///
/// Launches are asynchronous, and run in order. A kernel's fault is returned by the next
/// [`Device::synchronize`] or download.
///
/// It keeps its arrays' memory alive, but borrows nothing: it sees them as they are when it is launched.
#[must_use = "a kernel only runs once it is launched, as in `.launch(n)?`"]
#[derive(Clone)]
pub struct Launch {
    kernel: fn() -> Instance,
    arguments: Vec<Argument>,
    /// The shape in the kernel's attribute.
    fixed_group: Option<Vec<usize>>,
    group: Option<Vec<usize>>,
    device: Option<Device>,
}

/// A closure for a device, made by [`op!`](crate::op). `Args` is the tuple of its parameter types,
/// and it borrows the arrays that it captures for `'a`.
pub struct Op<'a, Args, R> {
    pub(crate) operation: Operation,
    types: PhantomData<fn(Args) -> R>,
    captures: PhantomData<&'a ()>,
}

/// A kernel's code for one launch, from [`Launch::inspect`].
#[derive(Clone, Debug)]
pub struct Compiled {
    ir: String,
    spirv: Vec<u32>,
    assembly: String,
}

/// A launch with everything checked.
struct Plan<'a> {
    device: Device,
    signature: Signature,
    call: Call<'a>,
    range: Vec<usize>,
    group: Vec<usize>,
}

impl Launch {
    /// Sets the workgroup's shape. One of lower rank than the range gets leading axes of 1.
    pub fn workgroup<const N: usize>(self, shape: impl Shape<N>) -> Self {
        Self { group: Some(shape.__extents().into()), ..self }
    }

    /// Names the device, for a kernel that has no array to tell it by.
    pub fn on(self, device: &Device) -> Self {
        Self { device: Some(device.clone()), ..self }
    }

    /// Runs one invocation for each index of `range`, which is a length or a shape.
    ///
    /// # Errors
    /// A kernel with barriers, shared memory or subgroup operations needs whole workgroups, so any
    /// other range is an error. So are arrays of different devices, a workgroup past the device's
    /// limits, and a kernel that cannot be compiled for it.
    pub fn launch<const N: usize>(self, range: impl Shape<N>) -> Result<()> {
        self.run(&range.__extents(), false)
    }

    /// Runs this many whole workgroups, along each axis.
    pub fn launch_groups<const N: usize>(self, groups: impl Shape<N>) -> Result<()> {
        self.run(&groups.__extents(), true)
    }

    /// The SPIR-V module for these arguments and a range of rank 1.
    pub fn spirv(&self) -> Result<Vec<u32>> {
        self.inspect(1).map(|compiled| compiled.spirv)
    }

    /// The code that [`launch`](Self::launch) would run for this range.
    pub fn inspect<const N: usize>(&self, range: impl Shape<N>) -> Result<Compiled> {
        let Plan { device, signature, .. } = self.plan(&range.__extents(), false, true)?;
        let target = &device.description().target;
        lower(&signature, target, |kernel| Ok(Compiled::new(&kernel, target)))
    }

    /// Whether the code for this many workgroups has any check.
    pub(crate) fn can_fault(&self, groups: &[usize]) -> Result<bool> {
        let Plan { device, signature, .. } = self.plan(groups, true, true)?;
        Ok(device.kernel(signature)?.can_fault)
    }

    fn name(&self) -> &'static str {
        (self.kernel)().function.name
    }

    fn group_shape(&self, rank: usize, target: &Target) -> Result<Vec<usize>> {
        let padded = |shape: &Vec<usize>| {
            ensure!(
                shape.len() <= rank,
                InvalidArgument,
                "kernel `{}` has workgroups of shape {shape:?}, but its range has rank {rank}",
                self.name()
            );
            Ok([&vec![1; rank - shape.len()][..], shape].concat())
        };
        let (size, most) = (target.tuning.group_size as usize, target.capabilities.max_group_size as usize);
        let shape = match [&self.fixed_group, &self.group].map(|shape| shape.as_ref().map(padded).transpose()) {
            [Ok(Some(fixed)), Ok(Some(given))] if fixed != given => {
                return Err(error!(
                    InvalidArgument,
                    "kernel `{}` fixes its workgroups at {fixed:?}, but the launch asks for {given:?}",
                    self.name()
                ));
            }
            // Rows of 32 keep accesses to memory coalesced.
            [fixed, given] => fixed?
                .or(given?)
                .map_or_else(|| padded(&if rank == 1 { vec![size] } else { vec![size / 32, 32] }), Ok)?,
        };
        ensure!(
            !shape.contains(&0),
            InvalidArgument,
            "kernel `{}` cannot have empty workgroups of shape {shape:?}",
            self.name()
        );
        let invocations = shape.iter().fold(1usize, |product, &extent| product.saturating_mul(extent));
        ensure!(
            invocations <= most,
            Unsupported,
            "kernel `{}` has workgroups of {invocations} invocations, and this device allows {most}",
            self.name()
        );
        Ok(shape)
    }

    fn plan(&self, extents: &[usize], in_groups: bool, is_grouped: bool) -> Result<Plan<'_>> {
        let mut binder = Binder::new(self.device.as_ref());
        let arguments = self.arguments.iter().map(|argument| binder.argument(argument)).collect::<Result<_>>();
        let arguments =
            arguments.map_err(|cause| crate::Error::new(cause.kind(), format!("kernel `{}`: {cause}", self.name())))?;
        let Some(device) = binder.device().cloned() else {
            return Err(error!(
                InvalidArgument,
                "kernel `{}` has no array to tell its device by; add `.on(&device)`",
                self.name()
            ));
        };
        let target = &device.description().target;
        let extents = if extents.is_empty() { &[1] } else { extents };
        let group = self.group_shape(extents.len(), target)?;
        let range: Vec<usize> = extents
            .iter()
            .zip(&group)
            .map(|(&extent, &size)| if in_groups { extent.saturating_mul(size) } else { extent })
            .collect();
        let (signature, call) = binder.finish(self.kernel, arguments, &range, &group, target, is_grouped)?;
        Ok(Plan { device, signature, call, range, group })
    }

    fn run(&self, extents: &[usize], in_groups: bool) -> Result<()> {
        let Plan { device, signature, mut call, range, group } = self.plan(extents, in_groups, false)?;
        let mut kernel = device.kernel(signature)?;
        if kernel.grouped
            && call.groups * u64::from(kernel.group_size) > device.description().target.capabilities.narrow_limit()
        {
            kernel = device.kernel(self.plan(extents, in_groups, true)?.signature)?;
        }
        if range.contains(&0) {
            return device.backend().ensure_alive();
        }
        ensure!(
            !kernel.cooperative || range.iter().zip(&group).all(|(extent, size)| extent % size == 0),
            InvalidArgument,
            "kernel `{}` uses barriers, shared memory or subgroups, so it needs whole workgroups, and the range {range:?} is not a multiple of {group:?}; \
             use `launch_groups`, and guard the accesses past the end",
            kernel.name
        );
        if !kernel.grouped {
            call.groups = range.iter().product::<usize>().div_ceil(kernel.group_size as usize) as u64;
        }
        // SAFETY: the binder made the signature and the call together.
        unsafe { device.run(&kernel, call) }
    }
}

impl fmt::Debug for Launch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Launch").field("kernel", &self.name()).finish_non_exhaustive()
    }
}

impl Compiled {
    pub(crate) fn new(kernel: &Lowered, target: &Target) -> Self {
        let binary = spirv::emit(kernel, target);
        Self { ir: kernel.to_string(), assembly: binary.assembly(), spirv: binary.words }
    }

    /// The optimised IR, with the source line of each statement. Its format is not stable.
    pub fn ir(&self) -> &str {
        &self.ir
    }

    /// The SPIR-V module.
    pub fn spirv(&self) -> &[u32] {
        &self.spirv
    }

    /// The SPIR-V module as text.
    pub fn assembly(&self) -> &str {
        &self.assembly
    }
}

impl<Args, R> Op<'_, Args, R> {
    pub(crate) fn new(operation: Operation) -> Self {
        Self { operation, types: PhantomData, captures: PhantomData }
    }
}

impl<Args, R> Clone for Op<'_, Args, R> {
    fn clone(&self) -> Self {
        Self::new(self.operation.clone())
    }
}

impl<Args, R> fmt::Debug for Op<'_, Args, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Op").finish_non_exhaustive()
    }
}
