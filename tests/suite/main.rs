//! One binary for all tests that run kernels. Each runs on every device of `common::devices`.

mod algorithms;
mod amd;
mod common;
mod constify;
mod cost;
mod engines;
mod examples;
mod faults;
mod generic_arrays;
#[cfg(feature = "ash")]
mod guest;
mod interop;
mod language;
mod launches;
mod matrix_tiles;
mod metal;
mod pending;
mod reliability;
mod sanitizer;
mod spirv;
mod structs;
mod views;
mod workgroups;
