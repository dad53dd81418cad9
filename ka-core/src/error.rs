//! The one error type.

use std::fmt;

/// The result of everything that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong. Its `Display` text names the cause and the values involved.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

/// The class of an [`Error`], for programs that handle some of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// No device matches the request.
    NoDevice,
    /// A shape, range, axis, size or array does not fit the call.
    InvalidArgument,
    /// The device lacks a feature, or the work exceeds one of its limits.
    Unsupported,
    /// The device or the host has too little memory.
    OutOfMemory,
    /// The kernel does something that no device can do, such as recursion.
    InvalidKernel,
    /// A kernel panicked: a bad index, a division by zero, a failed assertion.
    Fault,
    /// The sanitizer found a race, a read of unwritten memory or an endless wait.
    Sanitizer,
    /// The device stopped working. Every later call on it fails too.
    DeviceLost,
    /// The driver reported a failure, or this library has a bug.
    Internal,
}

impl Error {
    #[doc(hidden)]
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }

    /// The class of this error.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

// `main` and `unwrap` show errors through `Debug`, so it reads like `Display`.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {}", self.kind, self.message)
    }
}

/// Builds an [`Error`] from a kind and a format string.
#[macro_export]
macro_rules! error {
    ($kind:ident, $($format:tt)+) => {
        $crate::Error::new($crate::ErrorKind::$kind, format!($($format)+))
    };
}

/// Returns an [`Error`] unless the condition holds.
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $kind:ident, $($format:tt)+) => {
        if !$condition {
            return Err($crate::error!($kind, $($format)+));
        }
    };
}

/// A place in Rust source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Location {
    /// The path as `file!()` gives it.
    pub file: &'static str,
    /// From 1.
    pub line: u32,
    /// From 1.
    pub column: u32,
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}
