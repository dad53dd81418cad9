//! One rank's failure is every rank's error. The data stays, and the next call works.

use std::cmp::Ordering;

use ka::ErrorKind::{self, Fault, InvalidArgument, OutOfMemory};
use ka::Result;
use ka::prelude::*;
use ka_mpi::{Distributed, agree};
use ka_vulkan::Injector;

use crate::common::{Test, World, assert_holds, random};

pub const TESTS: &[Test] = &[
    ("a_fault_on_one_rank_is_an_error_on_all", faults),
    ("a_lack_of_memory_at_any_step_loses_nothing", memory),
    ("ranks_that_disagree_are_told_so", disagreements),
    ("bad_arguments_are_refused", arguments),
    ("a_comparator_that_contradicts_itself_loses_nothing", bad_comparator),
];

#[track_caller]
fn assert_error<T>(result: Result<T>, kind: ErrorKind, parts: &[&str]) {
    let Err(error) = result else { panic!("expected an error with {parts:?}") };
    assert!(
        error.kind() == kind && parts.iter().all(|part| error.to_string().contains(part)),
        "{error:?} lacks {parts:?}"
    );
}

fn faults(world: &World) -> Result<()> {
    let mut whole: Vec<u32> = random(2000, 4).into_iter().map(|x| x | 1).collect();
    whole[1999] = 0;
    let last = &format!("rank {}: ", world.size - 1)[..];
    let mut x = world.evenly(&whole)?;
    let quotients = x.map(op!(|x| 1000 / x));
    assert_error(quotients.sum(), Fault, &[last, "divide by zero", "failures.rs"]);
    assert_error(quotients.cumsum(), Fault, &[last]);
    assert_error(quotients.gather(0), Fault, &[last]);
    assert_error(x.sort_by(op!(|a, b| (1000 / a).cmp(&(1000 / b)))), Fault, &[last]);
    assert_holds(&x, &whole);

    // A user's own launch, whose fault the next call finds.
    let mut other = x.collect()?;
    other.local_mut().map_in_place(op!(|x| 1000 / x))?;
    assert_error(x.sort(), Fault, &[last]);
    assert_holds(&x, &whole);
    let own = Array::<u8>::zeros(&world.device, if world.rank == world.size - 1 { 1 << 44 } else { 1 });
    assert_error(agree(&world.communicator, own), OutOfMemory, &[last]);
    x.sort()?;
    whole.sort_unstable();
    assert_holds(&x, &whole);
    Ok(())
}

/// The last rank gets a Vulkan device, and ever more memory, until the calls succeed.
fn memory(world: &World) -> Result<()> {
    let is_short = world.rank == world.size - 1;
    let injector = is_short.then(Injector::for_next_device);
    let device = if is_short { Device::select("vulkan")? } else { world.device.clone() };
    let mut whole = random(5000 * world.size, 5);
    let mut x =
        Distributed::new(&world.communicator, Array::from_slice(&device, &whole[world.cuts(whole.len())[0].clone()])?)?;
    assert_holds(&x, &whole);
    let mut room = 0;
    loop {
        device.trim_memory()?;
        injector.iter().for_each(|injector| injector.limit_memory(Some(room)));
        let outcome = x.sort();
        injector.iter().for_each(|injector| injector.limit_memory(None));
        if outcome.is_ok() {
            break;
        }
        assert_error(outcome, OutOfMemory, &[&format!("rank {}: ", world.size - 1)]);
        assert_holds(&x, &whole);
        room += room / 2 + 4096;
    }
    whole.sort_unstable();
    assert_holds(&x, &whole);
    assert!(room > 0);
    Ok(())
}

fn disagreements(world: &World) -> Result<()> {
    if world.size == 1 {
        return Ok(());
    }
    let is_odd = world.rank == world.size - 1;
    let odd = &format!("rank {} calls", world.size - 1)[..];
    let whole = random(300, 6);
    let mut x = world.evenly(&whole)?;
    let y = x.collect()?;
    assert_error(if is_odd { x.sort() } else { x.sum().map(drop) }, InvalidArgument, &[odd, "`sort`", "`sum`"]);
    assert_error(if is_odd { &y } else { &x }.sum(), InvalidArgument, &[odd, "array"]);
    let other = if is_odd { &y } else { &x };
    assert_error(x.zip(other).map(op!(|(a, b)| a ^ b)).sum(), InvalidArgument, &[odd, "zipped with"]);
    let (keys, totals) = x.reduce_by_key(&y, op!(|a, b| a ^ b))?;
    assert_error(if is_odd { &keys } else { &totals }.sum(), InvalidArgument, &[odd, "its totals"]);
    assert_error(x.top_k(1 + usize::from(is_odd)), InvalidArgument, &[odd, "top_k(2)"]);
    assert_error(x.gather(i32::from(is_odd)), InvalidArgument, &[odd, "gather(1)"]);
    let made = if is_odd { world.evenly(&[1.0f32]).map(drop) } else { world.evenly(&[1u32]).map(drop) };
    assert_error(made, InvalidArgument, &[odd, "`f32`", "`u32`"]);
    assert_error(
        if is_odd { world.evenly(&whole).map(drop) } else { x.synchronize() },
        InvalidArgument,
        &[odd, "`new`"],
    );
    let table = Array::<u32, 2>::zeros(&world.device, [2, 3 + usize::from(is_odd)])?;
    assert_error(Distributed::new(&world.communicator, table), InvalidArgument, &["[2, 3]", "[2, 4]"]);
    assert_error(
        x.sort_pairs(&mut world.share(&whole, world.cuts(300)[2].clone())?),
        InvalidArgument,
        &["split alike"],
    );
    assert_holds(&x, &whole);
    assert_eq!(x.max()?, whole.iter().copied().max());
    Ok(())
}

fn arguments(world: &World) -> Result<()> {
    let x = world.evenly(&[1u32, 9, 2])?;
    assert_error(x.gather(-1), InvalidArgument, &["root is rank -1"]);
    assert_error(x.top_k(4), InvalidArgument, &["4 of 3"]);
    assert_error(x.bincount(5), InvalidArgument, &["index 9"]);
    assert_error(
        Distributed::<u32>::scatter(&world.communicator, &world.device, 0, None),
        InvalidArgument,
        &["no values"],
    );
    let device = if world.rank == world.size - 1 { Device::select("sanitize")? } else { world.device.clone() };
    let mut counts = Array::from_slice(&device, &[7u32; 2])?;
    assert_error(x.histogram_into(0..=9, &mut counts), InvalidArgument, &["different devices"]);
    assert_eq!(counts.to_vec()?, [7; 2]);
    assert_eq!(x.bincount(10)?.to_vec()?, [0, 1, 1, 0, 0, 0, 0, 0, 0, 1]);
    Ok(())
}

fn bad_comparator(world: &World) -> Result<()> {
    let mut whole = random(3000, 7);
    let mut x = world.evenly(&whole)?;
    let sorted = x.sort_by(op!(|a: u32, b: u32| if (a.wrapping_mul(31) ^ b) & 4 == 0 {
        Ordering::Less
    } else {
        Ordering::Greater
    }));
    if sorted.is_err() {
        assert_error(sorted, InvalidArgument, &["not a total order"]);
    }
    x.sort()?;
    whole.sort_unstable();
    assert_holds(&x, &whole);
    Ok(())
}
