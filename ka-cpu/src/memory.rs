//! Memory that kernels may race on. Every access is checked against its bounds and is atomic, so
//! a race gives unspecified values and nothing worse.

use std::alloc::{self, Layout};
use std::marker::PhantomData;
use std::ptr::NonNull;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64};

/// Zeroed bytes on the heap, aligned for any scalar.
pub struct Bytes(NonNull<u8>, Layout);

// SAFETY: it owns its allocation, and shared access to that goes through `Span`.
unsafe impl Send for Bytes {}
// SAFETY: as above.
unsafe impl Sync for Bytes {}

impl Bytes {
    /// `None` if the host has no room.
    pub fn new(len: u64) -> Option<Self> {
        let layout = Layout::from_size_align(usize::try_from(len.max(1)).ok()?, 16).ok()?;
        // SAFETY: the size is not zero.
        NonNull::new(unsafe { alloc::alloc_zeroed(layout) }).map(|start| Self(start, layout))
    }

    pub fn span(&self) -> Span<'_> {
        Span { start: self.0.as_ptr(), len: self.1.size() as u64, memory: PhantomData }
    }
}

impl Drop for Bytes {
    fn drop(&mut self) {
        // SAFETY: it was allocated with this layout, and no span outlives it.
        unsafe { alloc::dealloc(self.0.as_ptr(), self.1) };
    }
}

/// A part of some [`Bytes`].
#[derive(Clone, Copy)]
pub struct Span<'a> {
    start: *mut u8,
    len: u64,
    memory: PhantomData<&'a Bytes>,
}

// SAFETY: its safe methods only make atomic accesses.
unsafe impl Send for Span<'_> {}
// SAFETY: as above.
unsafe impl Sync for Span<'_> {}

impl<'a> Span<'a> {
    /// What follows `offset`, which may be nothing.
    pub fn skip(self, offset: u64) -> Self {
        let offset = offset.min(self.len);
        Self { start: self.start.wrapping_add(offset as usize), len: self.len - offset, ..self }
    }

    #[inline(always)]
    fn pointer(self, offset: u64, bytes: u64) -> Option<*mut u8> {
        (offset.checked_add(bytes)? <= self.len).then(|| self.start.wrapping_add(offset as usize))
    }

    #[inline(always)]
    fn scalar(self, offset: u64, bytes: u32) -> Option<*mut u8> {
        self.pointer(offset, bytes.into()).filter(|pointer| pointer.addr() & (bytes as usize - 1) == 0)
    }

    /// Where it starts, for machine code, whose accesses act as relaxed atomic ones.
    #[cfg(feature = "jit")]
    pub fn address(self) -> u64 {
        self.start.expose_provenance() as u64
    }

    pub fn contains(self, offset: u64, bytes: u32) -> bool {
        self.scalar(offset, bytes).is_some()
    }

    /// # Safety
    /// Nothing else may access these bytes while the slice lives.
    pub unsafe fn slice(self, offset: u64, bytes: u64) -> Option<&'a mut [u8]> {
        // SAFETY: the range is allocated and initialised, and the caller has it alone.
        self.pointer(offset, bytes).map(|start| unsafe { std::slice::from_raw_parts_mut(start, bytes as usize) })
    }

    /// Zero out of bounds.
    #[inline(always)]
    pub fn load(self, offset: u64, bytes: u32) -> u64 {
        // SAFETY: the scalar is in bounds and aligned, and all concurrent accesses are atomic. A kernel
        // that races on an enum may mix their sizes, which Rust's model leaves out and processors define.
        self.scalar(offset, bytes).map_or(0, |at| unsafe {
            match bytes {
                1 => AtomicU8::from_ptr(at).load(Relaxed).into(),
                2 => AtomicU16::from_ptr(at.cast()).load(Relaxed).into(),
                4 => AtomicU32::from_ptr(at.cast()).load(Relaxed).into(),
                _ => AtomicU64::from_ptr(at.cast()).load(Relaxed),
            }
        })
    }

    /// Nothing out of bounds.
    #[inline(always)]
    pub fn store(self, offset: u64, bytes: u32, bits: u64) {
        let Some(at) = self.scalar(offset, bytes) else { return };
        // SAFETY: as in `load`.
        unsafe {
            match bytes {
                1 => AtomicU8::from_ptr(at).store(bits as u8, Relaxed),
                2 => AtomicU16::from_ptr(at.cast()).store(bits as u16, Relaxed),
                4 => AtomicU32::from_ptr(at.cast()).store(bits as u32, Relaxed),
                _ => AtomicU64::from_ptr(at.cast()).store(bits, Relaxed),
            }
        }
    }

    /// Replaces 4 or 8 bytes in one step, unless `new` gives nothing. Returns the old ones.
    pub fn update(self, offset: u64, bytes: u32, new: impl Fn(u64) -> Option<u64>) -> u64 {
        // SAFETY: as in `load`.
        self.scalar(offset, bytes).map_or(0, |at| unsafe {
            if bytes == 4 {
                AtomicU32::from_ptr(at.cast())
                    .fetch_update(SeqCst, SeqCst, |old| new(old.into()).map(|bits| bits as u32))
                    .unwrap_or_else(|old| old)
                    .into()
            } else {
                AtomicU64::from_ptr(at.cast()).fetch_update(SeqCst, SeqCst, new).unwrap_or_else(|old| old)
            }
        })
    }

    /// Copies consecutive bytes to `register`, or with `store` from it. False if they are out of
    /// bounds, or if this processor has no fast copy that is safe in a race.
    #[inline]
    pub fn copy(self, offset: u64, register: &mut [u8], store: bool) -> bool {
        #[cfg(target_arch = "x86_64")]
        if let Some(memory) = self.pointer(offset, register.len() as u64)
            && !register.is_empty()
            && register.len().is_multiple_of(64)
        {
            let (from, to) = if store { (register.as_mut_ptr(), memory) } else { (memory, register.as_mut_ptr()) };
            // SAFETY: both ranges are valid and apart, and a prefetch cannot fault. The loop acts as
            // relaxed atomic accesses to each byte, which `memcpy` may not be taken to.
            unsafe {
                std::arch::asm!(
                    "2:",
                    "prefetcht1 [{next} + {at}]",
                    "movups {a}, [{from} + {at}]",
                    "movups {b}, [{from} + {at} + 16]",
                    "movups [{to} + {at}], {a}",
                    "movups [{to} + {at} + 16], {b}",
                    "movups {a}, [{from} + {at} + 32]",
                    "movups {b}, [{from} + {at} + 48]",
                    "movups [{to} + {at} + 32], {a}",
                    "movups [{to} + {at} + 48], {b}",
                    "add {at}, 64",
                    "cmp {at}, {len}",
                    "jb 2b",
                    from = in(reg) from,
                    to = in(reg) to,
                    // What the next workgroup most likely wants.
                    next = in(reg) memory.wrapping_add(register.len()),
                    len = in(reg) register.len(),
                    at = inout(reg) 0usize => _,
                    a = out(xmm_reg) _,
                    b = out(xmm_reg) _,
                    options(nostack),
                );
            }
            return true;
        }
        let _ = (offset, register, store);
        false
    }
}
