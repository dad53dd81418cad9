//! What can be done with a launch.

use std::sync::atomic::Ordering::Relaxed;

use ka_core::ensure;

use super::Launch;
use super::prepare::Prepared;
use super::wipe::wipe_if_faulted;
use crate::device::{Call, Numbers};
use crate::{Compiled, Device, Result, Shape};

fn numbers<'a>(call: &'a Call<'_>, range: &[usize]) -> Numbers<'a> {
    let invocations = if range.contains(&0) { 0 } else { range.iter().product::<usize>() as u64 };
    Numbers { params: &call.params, invocations, tiles: call.groups }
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

    /// The SPIR-V module for these kinds of arguments and a range of rank 1. It keeps all checks, and so serves any sizes.
    pub fn spirv(&self) -> Result<Vec<u32>> {
        let Prepared { device, signature, .. } = self.prepare(&[1], false, true)?;
        Compiled::new(&signature, device.description(), None).map(|compiled| compiled.spirv().to_vec())
    }

    /// The code that [`launch`](Self::launch) would compile for this range. It leaves out the checks that cannot
    /// fail with these sizes and arguments.
    pub fn inspect<const N: usize>(&self, range: impl Shape<N>) -> Result<Compiled> {
        let Prepared { device, signature, call, range, .. } = self.prepare(&range.__extents(), false, true)?;
        Compiled::new(&signature, device.description(), Some(numbers(&call, &range)))
    }

    /// Whether the code for this many workgroups has any check.
    pub(crate) fn can_fault(&self, groups: &[usize]) -> Result<bool> {
        let Prepared { device, signature, .. } = self.prepare(groups, true, true)?;
        Ok(device.variants(signature)?.can_fault)
    }

    fn run(&self, extents: &[usize], in_groups: bool) -> Result<()> {
        let Prepared { device, signature, mut call, mut written, range, group } =
            self.prepare(extents, in_groups, false)?;
        let mut variants = device.variants(signature)?;
        if variants.grouped
            && call.groups * u64::from(variants.group_size) > device.description().target.capabilities.narrow_limit()
        {
            variants = device.variants(self.prepare(extents, in_groups, true)?.signature)?;
        }
        if range.contains(&0) {
            return device.backend().ensure_alive();
        }
        ensure!(
            !variants.cooperative || range.iter().zip(&group).all(|(extent, size)| extent % size == 0),
            InvalidArgument,
            "kernel `{}` uses barriers, shared memory or subgroups, so it needs whole workgroups, and the range {range:?} is not a multiple of {group:?}; \
             use `launch_groups`, and guard the accesses past the end",
            variants.name
        );
        let launch = numbers(&call, &range);
        let kernel = device.kernel(&variants, launch)?;
        call.groups = launch.groups(variants.grouped, variants.group_size);
        // A launch that faults leaves elements unwritten. In a new allocation, they would show an earlier array's.
        written.retain(|region| region.storage.is_new.swap(false, Relaxed) && kernel.can_fault);
        let wipe_new = |serial| {
            written.iter().try_for_each(|region| {
                let (wipe, invocations) = wipe_if_faulted(region, serial);
                wipe.launch(invocations)
            })
        };
        // SAFETY: the binder made the signature and the call together, and the kernel was chosen for that call.
        unsafe { device.run(&kernel, call, wipe_new) }
    }
}
