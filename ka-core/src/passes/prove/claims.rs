//! What can be proved of a module, and what has been.

use crate::ir::{Id, MessageId};

/// Something that would make the code faster. It is about every place in the module that it fits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Claim {
    /// The check with this message never fails.
    Passes(MessageId),
    /// In an address, this index is always below this length.
    Inside { index: Id, len: Id },
    /// This `I64` always fits in 32 bits.
    Small(Id),
}

/// What is known of a claim in one launch. Where places disagree, the greater counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    /// The launch never gets there.
    Unreached,
    Holds,
    Unknown,
}

/// A verdict on each of a [`Prover`](super::Prover)'s claims.
#[derive(Clone, Debug)]
pub struct Verdicts(pub(super) Vec<Verdict>);

/// The claims that a module takes for granted, by their rising positions. The default is none.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Facts(pub(super) Vec<usize>);

impl Verdicts {
    pub(super) fn unknown(claims: usize) -> Self {
        Self(vec![Verdict::Unknown; claims])
    }

    /// All that was proved. Code that this launch does not reach keeps its checks, since the next may reach it.
    pub fn facts(&self) -> Facts {
        Facts((0..self.0.len()).filter(|&claim| self.0[claim] == Verdict::Holds).collect())
    }

    /// Whether the launch may run a module that takes these for granted.
    pub fn allow(&self, facts: &Facts) -> bool {
        facts.0.iter().all(|&claim| self.0[claim] != Verdict::Unknown)
    }

    /// How many claims were proved that such a module makes no use of.
    pub fn unused_by(&self, facts: &Facts) -> usize {
        self.facts().0.iter().filter(|claim| facts.0.binary_search(claim).is_err()).count()
    }
}
