//! One binary for all tests that run kernels. Each runs on every device of `common::devices`.

mod algorithms;
mod common;
mod examples;
mod faults;
mod language;
mod launches;
mod sanitizer;
mod views;
mod workgroups;
