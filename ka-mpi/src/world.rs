//! The calls that need no array.

use ka::{Device, DeviceInfo, DeviceKind, Result};
use mpi::traits::Communicator;

use crate::group::{Group, Traffic};

/// Opens this rank's share of its machine's GPUs: the ranks there take them in turn. With `KA_DEVICE`, or without a GPU, it
/// is [`Device::new`].
pub fn device(world: &impl Communicator) -> Result<Device> {
    let group = Group::of(world);
    group.call("`device`".into(), |call| {
        call.round("split", Ok(0))?;
        let on_machine = group.communicator.split_shared(0).rank() as usize;
        if std::env::var_os("KA_DEVICE").is_some_and(|name| !name.is_empty()) {
            return Device::new();
        }
        let all = DeviceInfo::all();
        let usable = all.iter().filter(|info| info.refusal().is_none());
        let gpus: Vec<_> = usable.filter_map(|info| Some((info.kind(), info.selector()?))).collect();
        share(&gpus, on_machine).map_or_else(Device::new, Device::select)
    })
}

/// An integrated GPU beside a discrete one would hold all the ranks up.
fn share<'a>(devices: &[(DeviceKind, &'a str)], rank: usize) -> Option<&'a str> {
    [DeviceKind::DiscreteGpu, DeviceKind::IntegratedGpu].into_iter().find_map(|wanted| {
        devices.iter().filter(|(kind, _)| *kind == wanted).cycle().nth(rank).map(|&(_, selector)| selector)
    })
}

/// Makes one rank's error every rank's. Pass it the result of your own work on a piece, where a plain `?` would leave the
/// other ranks waiting for this one.
pub fn agree<R>(world: &impl Communicator, result: Result<R>) -> Result<R> {
    Group::of(world).call("`agree`".into(), |_| result)
}

/// What this rank has sent so far.
pub fn traffic(world: &impl Communicator) -> Traffic {
    Group::of(world).traffic.get()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranks_take_the_best_kind_of_gpu_in_turn() {
        use DeviceKind::*;
        let devices = [(DiscreteGpu, "a"), (DiscreteGpu, "b"), (IntegratedGpu, "c"), (Cpu, "cpu")];
        assert_eq!([0, 1, 2].map(|rank| share(&devices, rank)), ["a", "b", "a"].map(Some));
        assert_eq!([share(&devices[2..], 1), share(&devices[3..], 0)], [Some("c"), None]);
    }
}
