//! Uploads and downloads, through a ring of staging memory. The host works on one chunk while the
//! device copies another.

use std::collections::VecDeque;
use std::sync::Arc;

use ash::vk;
use ka_core::backend::{Placement, Ticket};
use ka_core::{Result, ensure};

use crate::memory::{Buffer, Memory};
use crate::order::Stage;

/// The chunks of every device, and those that it gets for its first long transfer. A chunk costs a submission, and the
/// waking of the threads that copy it.
const CHUNK_BYTES: usize = 2 << 20;
const LARGE_CHUNK_BYTES: usize = 16 << 20;
const CHUNKS: usize = 4;

/// The bytes of a buffer that a transfer covers.
#[derive(Clone, Copy)]
pub struct Region<'a> {
    pub buffer: &'a Buffer,
    pub offset: u64,
    pub bytes: u64,
}

impl<'a> Region<'a> {
    /// Cuts it into parts that fit a chunk and hold whole elements of `unit` bytes.
    fn parts(self, unit: usize, chunk_bytes: usize) -> Result<impl Iterator<Item = Region<'a>>> {
        ensure!(
            unit <= CHUNK_BYTES,
            Unsupported,
            "an element of {unit} bytes is too large to transfer; the limit is {CHUNK_BYTES}"
        );
        // With few parts, the host and the device would mostly wait for each other.
        let step = (self.bytes as usize / (2 * CHUNKS)).clamp(CHUNK_BYTES, chunk_bytes) / unit.max(1) * unit.max(1);
        let part = move |start: u64| Self {
            offset: self.offset + start,
            bytes: (self.bytes - start).min(step as u64),
            ..self
        };
        Ok((0..self.bytes).step_by(step).map(part))
    }
}

/// One direction's staging memory.
pub struct Staging {
    /// The first transfer allocates it.
    buffer: Option<Buffer>,
    chunk_bytes: usize,
    /// The last copy of each chunk.
    tickets: [Ticket; CHUNKS],
    chunk: usize,
    /// How many bytes of that chunk are taken.
    used: usize,
    memory: Arc<Memory>,
}

/// A part of the ring that the device is done with.
struct Piece {
    buffer: vk::Buffer,
    offset: u64,
    data: *mut [u8],
}

impl Staging {
    pub fn new(memory: Arc<Memory>) -> Self {
        Self { buffer: None, chunk_bytes: CHUNK_BYTES, tickets: [0; CHUNKS], chunk: 0, used: 0, memory }
    }

    /// Moves to large chunks for a long transfer, if there is memory for them.
    fn prepare(&mut self, bytes: u64) {
        if self.chunk_bytes < LARGE_CHUNK_BYTES
            && bytes >= 2 * LARGE_CHUNK_BYTES as u64
            && let Ok(buffer) = self.memory.allocate((CHUNKS * LARGE_CHUNK_BYTES) as u64, Placement::Host)
        {
            *self = Self { buffer: Some(buffer), chunk_bytes: LARGE_CHUNK_BYTES, ..Self::new(self.memory.clone()) };
        }
    }

    fn reserve(&mut self, bytes: usize) -> Result<Piece> {
        if self.used + bytes > self.chunk_bytes {
            let next = (self.chunk + 1) % CHUNKS;
            self.memory.queue.wait(self.tickets[next])?;
            self.chunk = next;
            self.used = 0;
        }
        let buffer = match &mut self.buffer {
            Some(buffer) => buffer,
            none => none.insert(self.memory.allocate((CHUNKS * CHUNK_BYTES) as u64, Placement::Host)?),
        };
        let offset = (self.chunk * self.chunk_bytes + self.used) as u64;
        self.used += bytes.next_multiple_of(64);
        let data = std::ptr::slice_from_raw_parts_mut(buffer.mapped(offset, bytes)?, bytes);
        Ok(Piece { buffer: buffer.raw, offset, data })
    }

    /// Records a copy to or from the current chunk.
    fn copy(&mut self, from: vk::Buffer, to: vk::Buffer, range: vk::BufferCopy) -> Result<Ticket> {
        let queue = &self.memory.queue;
        let ticket = queue.record(|recorder| {
            recorder.enter(Stage::Transfer);
            recorder.show_to_host();
            // SAFETY: both ranges lie in live buffers, whose blocks are destroyed only after this batch.
            unsafe { queue.driver.raw.cmd_copy_buffer(recorder.commands, from, to, &[range]) };
        })?;
        self.tickets[self.chunk] = ticket;
        Ok(ticket)
    }

    pub fn upload(&mut self, to: Region<'_>, unit: usize, fill: &mut dyn FnMut(&mut [u8])) -> Result<()> {
        self.prepare(to.bytes);
        for part in to.parts(unit, self.chunk_bytes)? {
            let piece = self.reserve(part.bytes as usize)?;
            // SAFETY: the piece is mapped and initialised, and neither the device nor the host uses it.
            fill(unsafe { &mut *piece.data });
            let range = vk::BufferCopy {
                src_offset: piece.offset,
                dst_offset: to.buffer.start + part.offset,
                size: part.bytes,
            };
            let ticket = self.copy(piece.buffer, to.buffer.raw, range)?;
            if to.bytes > CHUNK_BYTES as u64 {
                self.memory.queue.flush(ticket)?;
            }
        }
        Ok(())
    }

    pub fn download(&mut self, from: Region<'_>, unit: usize, take: &mut dyn FnMut(&[u8])) -> Result<()> {
        let mut in_flight = VecDeque::new();
        self.prepare(from.bytes);
        for part in from.parts(unit, self.chunk_bytes)? {
            let piece = self.reserve(part.bytes as usize)?;
            let range = vk::BufferCopy {
                src_offset: from.buffer.start + part.offset,
                dst_offset: piece.offset,
                size: part.bytes,
            };
            let ticket = self.copy(from.buffer.raw, piece.buffer, range)?;
            in_flight.push_back((self.memory.queue.flush(ticket)?, piece));
            if in_flight.len() == CHUNKS
                && let Some((ticket, piece)) = in_flight.pop_front()
            {
                self.deliver(ticket, piece, take)?;
            }
        }
        in_flight.into_iter().try_for_each(|(ticket, piece)| self.deliver(ticket, piece, take))
    }

    /// Waits for the copy into a piece, and hands its bytes over.
    fn deliver(&self, ticket: Ticket, piece: Piece, take: &mut dyn FnMut(&[u8])) -> Result<()> {
        self.memory.queue.wait(ticket)?;
        // SAFETY: the piece is mapped, the copy into it has finished, and nothing reuses it before this returns.
        take(unsafe { &*piece.data });
        Ok(())
    }
}
