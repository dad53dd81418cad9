//! Runs one program, on the host or on a device, and collects all that it wrote.

use std::panic::{AssertUnwindSafe, catch_unwind};

use ka::prelude::*;
use ka::{ErrorKind, Launch};

use crate::inputs::{Input, SLICE_CAPACITY};
use crate::items::{Digest, Program, State, Trace};

/// What a program returned, and its state at that point.
type Returned = (Option<u32>, State);

/// All that one run leaves behind.
pub struct Outcome {
    /// It is `None` after a panic or a fault.
    returned: Option<Returned>,
    dst: Vec<u32>,
    trace: Vec<u32>,
}

impl Outcome {
    pub fn has_panicked(&self) -> bool {
        self.returned.is_none()
    }

    /// Its parts, each with a name, as text to compare.
    pub fn parts(&self) -> [(&'static str, String); 4] {
        let result = self.returned.map_or("a panic".into(), |(result, _)| format!("{result:?}"));
        let state = self.returned.map(|(_, state)| State { real: f32::from_bits(state.real.digest()), ..state });
        [
            ("result", result),
            ("trace (count, events)", format!("{:?}", self.trace)),
            ("dst", format!("{:?}", self.dst)),
            ("state", format!("{state:?}")),
        ]
    }
}

/// What one launch gave.
pub struct Launched {
    /// For each invocation, the index of its input and its outcome.
    pub outcomes: Vec<(usize, Outcome)>,
    pub fault: Option<ka::Error>,
}

/// How a launch hands out the inputs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Spread {
    PerInvocation,
    /// Devices have other instructions for values that are the same in all of a workgroup.
    PerWorkgroup,
}

const WORKGROUP: usize = 8;

#[device]
fn invoke<P: Program>(input: Input, src: &[u32], dst: &mut [u32], cells: &[AtomicU32]) -> Returned {
    let mut state = input.state;
    let result =
        P::run(Trace { cells }, &mut state, &src[..input.src_len], &mut dst[..input.dst_len], input.x, input.y);
    (result, state)
}

#[kernel(workgroup = WORKGROUP)]
fn invoke_each<P: Program>(
    inputs: &[Input],
    src: &[u32],
    dst: &mut [u32],
    cells: &[AtomicU32],
    returned: &mut [Option<Returned>],
    #[specialize] is_per_workgroup: bool,
) {
    let own = global_index();
    let index = if is_per_workgroup { group_index() } else { own };
    let src = &src[index * SLICE_CAPACITY..];
    let dst = &mut dst[own * SLICE_CAPACITY..];
    returned[own] = Some(invoke::<P>(inputs[index], src, dst, &cells[own * Trace::CELLS..]));
}

struct Buffers {
    inputs: Array<Input>,
    src: Array<u32>,
    dst: Array<u32>,
    cells: Array<u32>,
    returned: Array<Option<Returned>>,
}

/// A program, with its type erased so that little is compiled for each.
pub struct Subject {
    pub seed: u64,
    pub source: &'static str,
    invoke: fn(Input, &[u32], &mut [u32], &[AtomicU32]) -> Returned,
    launch: fn(&mut Buffers, bool) -> Launch,
}

impl Subject {
    pub const fn of<P: Program>(seed: u64, source: &'static str) -> Self {
        let launch = |Buffers { inputs, src, dst, cells, returned }: &mut Buffers, is_per_workgroup| {
            invoke_each::<P>(&*inputs, &*src, dst, cells, returned, is_per_workgroup)
        };
        Self { seed, source, invoke: invoke::<P>, launch }
    }

    pub fn on_host(&self, input: Input) -> Outcome {
        let mut dst = input.dst;
        let cells = [const { AtomicU32::new(0) }; Trace::CELLS];
        let returned = catch_unwind(AssertUnwindSafe(|| (self.invoke)(input, &input.src, &mut dst, &cells))).ok();
        Outcome { returned, dst: dst.into(), trace: cells.map(AtomicU32::into_inner).into() }
    }

    pub fn on_device(&self, device: &Device, inputs: &[Input], spread: Spread) -> ka::Result<Launched> {
        let copies = if spread == Spread::PerWorkgroup { WORKGROUP } else { 1 };
        let count = inputs.len() * copies;
        let src: Vec<_> = inputs.iter().flat_map(|input| input.src).collect();
        let dst: Vec<_> = (0..count).flat_map(|own| inputs[own / copies].dst).collect();
        let mut buffers = Buffers {
            inputs: Array::from_slice(device, inputs)?,
            src: Array::from_slice(device, &src)?,
            dst: Array::from_slice(device, &dst)?,
            cells: Array::from_slice(device, &vec![0; count * Trace::CELLS])?,
            returned: Array::from_slice(device, &vec![None; count])?,
        };
        (self.launch)(&mut buffers, spread == Spread::PerWorkgroup).launch(count)?;
        let fault = match device.synchronize() {
            Err(error) if error.kind() != ErrorKind::Fault => return Err(error),
            result => result.err(),
        };
        let dst = buffers.dst.to_vec()?;
        let cells = buffers.cells.to_vec()?;
        let outcomes = buffers.returned.to_vec()?.into_iter().enumerate().map(|(own, returned)| {
            let dst = dst[own * SLICE_CAPACITY..][..SLICE_CAPACITY].into();
            let trace = cells[own * Trace::CELLS..][..Trace::CELLS].into();
            (own / copies, Outcome { returned, dst, trace })
        });
        Ok(Launched { outcomes: outcomes.collect(), fault })
    }
}
