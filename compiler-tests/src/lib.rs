//! Tests of the compiler behind the stager: snapshots of each pass, and generated programs that
//! must keep their results and their faults through every pass and on every back end.
#![cfg(test)]

mod backends;
mod generated;
mod generator;
mod invariants;
mod launch;
mod reference;
mod sketch;
mod snapshots;
