//! The offsets of segments, and their check.

use std::ops::Range;

use ka_core::{ensure, error};

use crate::algorithms::index::{IndexType, narrowed, to_usize};
use crate::algorithms::operand::{lookup, mapped, scratch, tabulated};
use crate::algorithms::reduce::Reduction;
use crate::algorithms::transfer::to_vec;
use crate::storage::Input;
use crate::{Result, device, op};

/// At least one offset, each as a `usize`.
pub struct Offsets(pub(super) Input);

/// The first offset that falls or overruns.
#[device]
#[derive(Clone, Copy)]
pub(super) struct Flaw {
    pub index: usize,
    pub offset: usize,
    pub previous: usize,
}

/// What a check finds: the first and the last offset, and any flaw.
pub(super) type Findings = ([usize; 2], Option<Flaw>);

impl Offsets {
    pub fn new<I: IndexType>(offsets: &Input) -> Result<Self> {
        offsets.check()?;
        ensure!(offsets.len() > 0, InvalidArgument, "`n` segments need `n + 1` offsets, and there are none");
        Ok(Self(mapped(offsets, op!(|offset: I| to_usize(offset)))))
    }

    /// The same, for segments of these elements.
    pub fn of<I: IndexType>(elements: &Input, offsets: &Input) -> Result<Self> {
        elements.check_device(offsets, "a method on segments").and_then(|()| Self::new::<I>(offsets))
    }

    /// How many segments there are.
    pub fn count(&self) -> usize {
        self.0.len() - 1
    }

    /// The start and the end of each.
    pub fn segments(&self) -> Input {
        let offset = lookup::<usize>(&self.0);
        tabulated(self.0.device(), self.count(), op!(|segment: usize| [(offset)(segment), (offset)(segment + 1)]))
    }

    /// Queues a check against the number of elements, if there is one. It gives one [`Findings`].
    pub(super) fn inspect(&self, len: Option<usize>) -> Result<Input> {
        let device = self.0.device();
        let offset = lookup::<usize>(&self.0);
        let none = self.0.len();
        let flaws = op!(|(index, own): (usize, usize)| {
            let is_flawed = (own < (offset)(index.saturating_sub(1))) | (own > len.unwrap_or(own));
            if is_flawed { index } else { none }
        });
        let first = scratch::<usize>(device, &[1])?;
        Reduction::built_in(op!(|a: usize, b: usize| a.min(b)), None)
            .whole_into(&mapped(&self.0.enumerated(), flaws), &first)?;
        let findings = op!(|index: usize| {
            let own = index.min(none - 1);
            let flaw = Flaw { index, offset: (offset)(own), previous: (offset)(own.saturating_sub(1)) };
            ([(offset)(0), (offset)(none - 1)], (index < none).then_some(flaw))
        });
        Ok(mapped::<usize, Findings>(&narrowed(&first, none), findings))
    }

    /// Waits for a check, and returns the indices of all the items.
    pub fn check(&self, len: Option<usize>) -> Result<Range<usize>> {
        verdict(&self.inspect(len)?, len)
    }
}

/// Waits for the findings of a check.
pub(super) fn verdict(findings: &Input, len: Option<usize>) -> Result<Range<usize>> {
    match to_vec::<Findings>(findings)?[0] {
        ([first, last], None) => Ok(first..last),
        (_, Some(Flaw { index, offset, previous })) if offset < previous => Err(error!(
            InvalidArgument,
            "offsets cannot fall, but offset {index} is {offset} and the one before is {previous}"
        )),
        (_, Some(Flaw { index, offset, .. })) => {
            Err(error!(InvalidArgument, "offset {index} is {offset}, but there are only {} elements", len.unwrap_or(0)))
        }
    }
}

/// Whether the offsets are valid. For a caller that does not wait, a flaw is also a fault.
pub(super) fn are_valid(findings: &Input, len: usize, faults: bool) -> Input {
    if !faults {
        return mapped(findings, op!(|(_, flaw): Findings| flaw.is_none()));
    }
    let check = op!(|(_, flaw): Findings| {
        if let Some(Flaw { index, offset, previous }) = flaw {
            assert!(
                offset >= previous,
                "offsets cannot fall, but offset {index} is {offset} and the one before is {previous}"
            );
            panic!("offset {index} is {offset}, but there are only {len} elements");
        }
        true
    });
    mapped(findings, check)
}
