//! A little memory that is zeroed ahead, so that a short scan needs no launch to clear its statuses.

use ka_core::backend::{BUFFER_ALIGN, Backend, Buffer, Placement};

use crate::Result;

const BYTES: u64 = 64 << 10;
/// Larger pieces would have it zeroed too often. The work that needs them hides a launch anyway.
const MAX_PIECE_BYTES: u64 = BYTES / 8;

pub(super) struct Zeroed {
    /// Only a device that runs single-pass scans has one.
    buffer: Option<Buffer>,
    /// The bytes from here on are zero.
    next: u64,
}

impl Zeroed {
    pub fn new(backend: &dyn Backend) -> Result<Self> {
        let buffer = backend.description().forward_progress.then(|| backend.allocate(BYTES, Placement::Device));
        Ok(Self { buffer: buffer.transpose()?, next: BYTES })
    }

    /// The memory that this holds for as long as the device is open.
    pub fn bytes(&self) -> u64 {
        if self.buffer.is_some() { BYTES } else { 0 }
    }

    /// The buffer and the offset of a piece, if it is small enough. The next call may zero that piece again.
    pub fn take(&mut self, backend: &dyn Backend, bytes: u64) -> Result<Option<(Buffer, u64)>> {
        let Some(buffer) = self.buffer.as_ref().filter(|_| (1..=MAX_PIECE_BYTES).contains(&bytes)) else {
            return Ok(None);
        };
        if self.next + bytes > BYTES {
            backend.write(buffer, 0, BYTES, 1, &mut |piece| piece.fill(0))?;
            self.next = 0;
        }
        let offset = self.next;
        self.next += bytes.next_multiple_of(BUFFER_ALIGN);
        Ok(Some((buffer.clone(), offset)))
    }
}
