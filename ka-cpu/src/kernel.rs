//! A compiled kernel, on the engine that can run it.

use ka_core::backend::Dispatch;
use ka_core::ir::Lowered;
use ka_core::{Error, Result, error};

use crate::machine::{Machine, local_layout};
use crate::memory::{Bytes, Span};
#[cfg(feature = "jit")]
use crate::native::Code;
use crate::program::Program;
use crate::schedule::Schedule;

pub enum Kernel {
    Interpreted(Box<Program>, Schedule),
    #[cfg(feature = "jit")]
    Native(Box<Code>, Schedule),
}

pub fn out_of_memory(bytes: u64) -> Error {
    error!(OutOfMemory, "cannot allocate {bytes} bytes: the host is out of memory")
}

pub fn local_memory(bytes: u64) -> Result<Bytes> {
    Bytes::new(bytes).ok_or_else(|| out_of_memory(bytes))
}

impl Kernel {
    pub fn interpreted(kernel: &Lowered) -> Self {
        Self::Interpreted(Box::new(Program::new(kernel)), Schedule::new(&kernel.module, true))
    }

    /// The interpreter takes what cannot run as machine code.
    #[cfg(feature = "jit")]
    pub fn native(kernel: &Lowered) -> Self {
        match Code::new(kernel) {
            Ok(code) => Self::Native(Box::new(code), Schedule::new(&kernel.module, false)),
            Err(why) => {
                log::info!("kernel `{}` is interpreted: {why}", kernel.module.name);
                Self::interpreted(kernel)
            }
        }
    }

    /// # Safety
    /// Every access that the module can make with these arguments must lie inside its buffer.
    pub unsafe fn run(&self, dispatch: &Dispatch<'_>, buffers: &[Span<'_>]) -> Result<()> {
        match self {
            Self::Interpreted(program, schedule) => {
                let (starts, local_bytes) = local_layout(program);
                schedule.run(dispatch.groups, |lanes, pieces| {
                    let local = local_memory(local_bytes)?;
                    let mut machine = Machine::new(program, dispatch, buffers, &local, &starts, lanes as usize);
                    pieces.for_each(|(group, first_lane)| machine.run(group, first_lane));
                    Ok(())
                })
            }
            #[cfg(feature = "jit")]
            Self::Native(code, schedule) => {
                let addresses: Vec<u64> = buffers.iter().map(|buffer| buffer.address()).collect();
                schedule.run(dispatch.groups, |lanes, pieces| {
                    let local = local_memory(code.local_bytes)?;
                    for (group, first) in pieces {
                        // SAFETY: the caller vouches for the buffers, and the local memory is this thread's alone. The
                        // schedule gives whole workgroups to a kernel that can tell.
                        unsafe { code.run(&addresses, dispatch.params, &local, group, first..first + lanes) }?;
                    }
                    Ok(())
                })
            }
        }
    }
}
