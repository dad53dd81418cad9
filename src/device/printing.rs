//! Prints what a kernel has printed. Such a launch waits, so its output is never out of order.

use ka_core::backend::{Backend, Buffer, Placement};
use ka_core::message::PRINT_WORDS;

use super::kernel::Kernel;
use crate::Result;

const LOG_BYTES: u64 = 4 * PRINT_WORDS as u64;

pub(super) fn new_log(backend: &dyn Backend) -> Result<Buffer> {
    let log = backend.allocate(LOG_BYTES, Placement::Device)?;
    backend.write(&log, 0, LOG_BYTES, 1, &mut |piece| piece.fill(0)).map(|()| log)
}

pub(super) fn print(backend: &dyn Backend, log: &Buffer, kernel: &Kernel) -> Result<()> {
    let mut words = Vec::new();
    backend.read(log, 0, LOG_BYTES, 4, &mut |piece| {
        words.extend(piece.chunks_exact(4).map(bytemuck::pod_read_unaligned::<u32>))
    })?;
    let mut rest = &words[1..];
    let mut printed = 0;
    while let [number, after @ ..] = rest
        && let Some(message) = kernel.messages.get((*number as usize).wrapping_sub(1))
        && let Some((args, after)) = after.split_at_checked(message.words)
    {
        if message.stderr {
            eprint!("{}", message.render(args))
        } else {
            print!("{}", message.render(args))
        }
        rest = after;
        printed += 1;
    }
    if words[0] >= PRINT_WORDS {
        eprintln!(
            "[the output of kernel `{}` was cut after {printed} messages: a launch can print {LOG_BYTES} bytes of values]",
            kernel.name
        );
    }
    Ok(())
}
