//! Checks a launch, and finds its device, its workgroups and the signature to compile.

use ka_core::signature::Signature;
use ka_core::target::Target;
use ka_core::{ensure, error};

use super::Launch;
use super::bind::Binder;
use crate::device::Call;
use crate::storage::Region;
use crate::{Device, Result};

/// A launch with everything checked.
pub(super) struct Prepared<'a> {
    pub device: Device,
    pub signature: Signature,
    pub call: Call<'a>,
    /// The memory that it writes.
    pub written: Vec<&'a Region>,
    pub range: Vec<usize>,
    pub group: Vec<usize>,
}

impl Launch {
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
        let size = target.tuning.group_size as usize;
        let most = target.capabilities.max_group_size as usize;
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

    /// `extents` count workgroups if `in_groups`, and otherwise invocations. `is_grouped` says that the kernel may be
    /// able to tell workgroups apart.
    pub(super) fn prepare(&self, extents: &[usize], in_groups: bool, is_grouped: bool) -> Result<Prepared<'_>> {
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
        let written = std::mem::take(&mut binder.written);
        let (signature, call) = binder.finish(self.kernel, arguments, &range, &group, target, is_grouped)?;
        Ok(Prepared { device, signature, call, written, range, group })
    }
}
