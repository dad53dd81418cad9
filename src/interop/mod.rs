//! The optional features: other crates' arrays, elements and Vulkan handles.

#[cfg(feature = "num-complex")]
mod complex;
#[cfg(feature = "glam")]
mod glam;
#[cfg(feature = "glam")]
pub mod glam_functions;
#[cfg(feature = "ndarray")]
mod ndarray;
#[cfg(feature = "ash")]
pub mod vulkan;

/// The twins of those elements' methods.
#[cfg(any(feature = "glam", feature = "num-complex"))]
pub(crate) mod twins {
    #[cfg(feature = "num-complex")]
    pub use super::complex::*;
    #[cfg(feature = "glam")]
    pub use super::glam::*;
}
