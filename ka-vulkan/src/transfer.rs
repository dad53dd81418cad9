//! Uploads and downloads, through a ring of staging memory. The host works on one chunk while the
//! device copies another.

use std::collections::VecDeque;
use std::sync::Arc;

use ash::vk;
use ka_core::backend::{Placement, Ticket};
use ka_core::{Result, ensure};

use crate::context::Context;
use crate::memory::Buffer;
use crate::order::Stage;

/// Small enough to stay in the host's cache between the two copies.
const CHUNK_BYTES: usize = 2 << 20;
const CHUNKS: usize = 4;

/// One direction's staging memory.
#[derive(Default)]
pub struct Staging {
    buffer: Option<Buffer>,
    /// The last copy of each chunk.
    tickets: [Ticket; CHUNKS],
    chunk: usize,
    used: usize,
}

/// A part of the ring that the device is done with.
struct Piece {
    buffer: vk::Buffer,
    offset: u64,
    data: *mut [u8],
}

/// The offset and length of each piece of a transfer.
fn pieces(bytes: u64, unit: usize) -> Result<impl Iterator<Item = (u64, usize)>> {
    ensure!(
        unit <= CHUNK_BYTES,
        Unsupported,
        "an element of {unit} bytes is too large to transfer; the limit is {CHUNK_BYTES}"
    );
    let step = CHUNK_BYTES / unit.max(1) * unit.max(1);
    Ok((0..bytes).step_by(step).map(move |start| (start, (bytes - start).min(step as u64) as usize)))
}

impl Staging {
    fn reserve(&mut self, context: &Arc<Context>, bytes: usize) -> Result<Piece> {
        if self.used + bytes > CHUNK_BYTES {
            let next = (self.chunk + 1) % CHUNKS;
            context.wait(self.tickets[next])?;
            (self.chunk, self.used) = (next, 0);
        }
        let buffer = match &mut self.buffer {
            Some(buffer) => buffer,
            none => none.insert(context.allocate((CHUNKS * CHUNK_BYTES) as u64, Placement::Host)?),
        };
        let offset = (self.chunk * CHUNK_BYTES + self.used) as u64;
        self.used += bytes.next_multiple_of(64);
        Ok(Piece {
            buffer: buffer.block.raw,
            offset,
            data: std::ptr::slice_from_raw_parts_mut(buffer.mapped(offset, bytes)?, bytes),
        })
    }

    fn copy(
        &mut self,
        context: &Context,
        from: (vk::Buffer, u64),
        to: (vk::Buffer, u64),
        bytes: usize,
    ) -> Result<Ticket> {
        self.tickets[self.chunk] = context.record(|recorder| {
            recorder.enter(Stage::Transfer);
            // SAFETY: both ranges lie in live buffers, whose blocks are destroyed only after this batch.
            unsafe {
                context.raw.cmd_copy_buffer(
                    recorder.commands,
                    from.0,
                    to.0,
                    &[vk::BufferCopy { src_offset: from.1, dst_offset: to.1, size: bytes as u64 }],
                )
            };
        })?;
        Ok(self.tickets[self.chunk])
    }

    pub fn upload(
        &mut self,
        context: &Arc<Context>,
        to: (&Buffer, u64),
        bytes: u64,
        unit: usize,
        fill: &mut dyn FnMut(&mut [u8]),
    ) -> Result<()> {
        for (start, len) in pieces(bytes, unit)? {
            let piece = self.reserve(context, len)?;
            // SAFETY: the piece is mapped and initialised, and neither the device nor the host uses it.
            fill(unsafe { &mut *piece.data });
            let ticket = self.copy(context, (piece.buffer, piece.offset), (to.0.block.raw, to.1 + start), len)?;
            if bytes > CHUNK_BYTES as u64 {
                context.flush(ticket)?;
            }
        }
        Ok(())
    }

    pub fn download(
        &mut self,
        context: &Arc<Context>,
        from: (&Buffer, u64),
        bytes: u64,
        unit: usize,
        take: &mut dyn FnMut(&[u8]),
    ) -> Result<()> {
        let mut in_flight = VecDeque::new();
        let mut finish = |(ticket, piece): (Ticket, Piece)| {
            // SAFETY: the piece is mapped, the copy into it has finished, and nothing reuses it before this returns.
            context.wait(ticket).map(|()| take(unsafe { &*piece.data }))
        };
        for (start, len) in pieces(bytes, unit)? {
            let piece = self.reserve(context, len)?;
            let ticket = self.copy(context, (from.0.block.raw, from.1 + start), (piece.buffer, piece.offset), len)?;
            in_flight.push_back((context.flush(ticket)?, piece));
            if in_flight.len() == CHUNKS {
                in_flight.pop_front().map_or(Ok(()), &mut finish)?;
            }
        }
        in_flight.into_iter().try_for_each(finish)
    }
}
