//! The data that a module runs on, and what can be seen of the run.

use std::collections::BTreeSet;

use ka_core::ir::{MessageId, Module};
use ka_core::message::MAX_FAULT_WORDS;
use ka_core::signature::{FAULT_RECORD, RESERVED_BUFFERS, RESERVED_PARAMS, SERIAL};

/// Any number but 0, which the unwritten fault record holds.
const SERIAL_NUMBER: u64 = 7;

#[derive(Clone)]
pub struct Launch {
    pub groups: u32,
    pub params: Vec<u64>,
    pub buffers: Vec<Vec<u8>>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fault {
    pub message: MessageId,
    pub words: Vec<u32>,
}

#[derive(Debug, PartialEq)]
pub struct Outcome {
    /// The buffers of the arguments.
    pub buffers: Vec<Vec<u8>>,
    /// Each invocation's fault while the module has its checks, and afterwards the one that is reported.
    pub faults: BTreeSet<Fault>,
}

impl Launch {
    /// A launch with only the reserved parameters and buffers.
    pub fn new(groups: u32) -> Self {
        let mut params = vec![0; RESERVED_PARAMS as usize];
        params[SERIAL as usize] = SERIAL_NUMBER;
        let reserved = vec![0; (4 * (2 + MAX_FAULT_WORDS)).next_multiple_of(16)];
        Self { groups, params, buffers: vec![reserved; RESERVED_BUFFERS as usize] }
    }

    /// Returns the new parameter's index.
    pub fn add_param(&mut self, value: u32) -> u32 {
        self.params.push(value.into());
        self.params.len() as u32 - 1
    }

    /// Returns the new buffer's index. Like a device, this gives an empty buffer an address to load from.
    pub fn add_buffer(&mut self, mut bytes: Vec<u8>) -> u32 {
        if bytes.is_empty() {
            bytes.resize(16, 0);
        }
        self.buffers.push(bytes);
        self.buffers.len() as u32 - 1
    }

    /// What a run has left, given all its buffers afterwards.
    pub fn outcome(&self, module: &Module, mut buffers: Vec<Vec<u8>>) -> Outcome {
        let record: Vec<u32> = buffers[FAULT_RECORD as usize].chunks(4).map(bytemuck::pod_read_unaligned).collect();
        let fault = (u64::from(record[0]) == SERIAL_NUMBER).then(|| {
            let message = MessageId::from_raw(record[1] - 1);
            Fault { message, words: record[2..][..module.messages[message].words].to_vec() }
        });
        buffers.truncate(self.buffers.len());
        Outcome { buffers: buffers.split_off(RESERVED_BUFFERS as usize), faults: fault.into_iter().collect() }
    }
}

impl Outcome {
    /// Checks a lowered module's outcome against that of the module with its checks.
    pub fn agrees_with(&self, expected: &Outcome, module: &Module) -> Result<(), String> {
        if self.faults.is_empty() != expected.faults.is_empty() {
            return Err(format!("the faults are {:?} instead of {:?}", self.faults, expected.faults));
        }
        if !self.faults.is_subset(&expected.faults) {
            return Err(format!("the fault {:?} is none of {:?}", self.faults, expected.faults));
        }
        // Once an invocation has faulted, the others of its group may finish or stop.
        if module.cooperative && !expected.faults.is_empty() {
            return Ok(());
        }
        self.has_buffers_of(expected)
    }

    /// Checks the outcome of a module that still has its checks.
    pub fn equals(&self, expected: &Outcome) -> Result<(), String> {
        if self.faults != expected.faults {
            return Err(format!("the faults are {:?} instead of {:?}", self.faults, expected.faults));
        }
        self.has_buffers_of(expected)
    }

    fn has_buffers_of(&self, expected: &Outcome) -> Result<(), String> {
        for (buffer, (actual, expected)) in (RESERVED_BUFFERS..).zip(self.buffers.iter().zip(&expected.buffers)) {
            if let Some(byte) = actual.iter().zip(expected).position(|(a, b)| a != b) {
                return Err(format!(
                    "byte {byte} of buffer {buffer} is {} instead of {}",
                    actual[byte], expected[byte]
                ));
            }
        }
        Ok(())
    }
}
