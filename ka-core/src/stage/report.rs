//! Faults and printing.

use super::memory::Name;
use super::value::{Head, Place, Value};
use super::{Flow, Stager, Stop};
use crate::ir::{Address, AtomicOp, BinaryOp, Builder, Id, MemoryOrder, MessageId, Space, Term, Ty};
use crate::message::{MAX_FAULT_WORDS, Message, PRINT_WORDS, Template, Text};
use crate::signature::PRINT_LOG;
use crate::tree::{At, Checks, Format};

/// The most words that one `print!` sends.
const MAX_PRINT_WORDS: usize = 1024;

impl Stager<'_> {
    /// Faults unless the condition holds.
    pub(super) fn check(&mut self, condition: Id, text: &'static str, args: &[Value]) {
        if self.builder.needs_check(condition) {
            let (message, words) = self.message(Text::Builtin(text), args, MAX_FAULT_WORDS, false);
            self.builder.check(condition, message, words);
        }
    }

    /// The same for a check that an `unchecked` function leaves out.
    pub(super) fn implicit_check(&mut self, condition: Id, text: &'static str, args: &[Value]) {
        if self.frame().checks > Checks::Unchecked {
            self.check(condition, text, args);
        }
    }

    pub(super) fn panic(&mut self, format: &'static Format, at: At) -> Stop {
        let args = match self.format_args(format, at) {
            Ok(args) => args,
            Err(stop) => return stop,
        };
        let (message, words) = self.message(Text::Format(format.render), &args, MAX_FAULT_WORDS, false);
        let never = self.builder.boolean(false);
        self.builder.check(never, message, words);
        Stop::Abort
    }

    /// Appends a record to the log: the message's number from 1, then its words.
    pub(super) fn print(&mut self, format: &'static Format, stderr: bool, at: At) -> Flow {
        let args = self.format_args(format, at)?;
        let (message, mut words) = self.message(Text::Format(format.render), &args, MAX_PRINT_WORDS, stderr);
        words.insert(0, self.builder.word(message.number()));
        let log = self.named_memory(Name::Buffer(PRINT_LOG), || Space::buffer(PRINT_LOG), 0);
        let counter =
            |builder: &mut Builder, op, args| builder.atomic(Ty::I32, op, args, log.clone(), MemoryOrder::default());
        // The count stops just past the end, so that it shows a cut and cannot wrap.
        let used = counter(&mut self.builder, AtomicOp::Load, Vec::new());
        let open = self.builder.binary_with(BinaryOp::ULt, used, PRINT_WORDS.into());
        self.builder.when(open, |builder| {
            let (size, len) = (builder.word(words.len() as u32), builder.word(PRINT_WORDS - words.len() as u32));
            let index = counter(builder, AtomicOp::Add, vec![size]);
            let fits = builder.binary(BinaryOp::ULt, index, len);
            builder.when(fits, |builder| {
                for (position, &word) in (1..).zip(&words) {
                    builder.store(
                        word,
                        Address { terms: vec![Term { index, stride: 4, len }], offset: 4 * position, ..log },
                        4,
                    );
                }
                Vec::new()
            })
        });
        Ok(Value::unit())
    }

    fn format_args(&mut self, format: &'static Format, at: At) -> Flow<Vec<Value>> {
        let places = format.args.iter().map(|arg| self.place(arg, false)).collect::<Flow<Vec<_>>>()?;
        self.at(at);
        places.into_iter().map(|place| self.snapshot(place)).collect()
    }

    /// The value at a place, with every reference inside followed. What cannot be sent is unset.
    fn snapshot(&mut self, place: Place) -> Flow {
        let place = self.peel(place)?;
        match &place {
            Place::Slice(.., len) if self.builder.known(*len).is_none() => return Ok(Value::Unset),
            Place::NdSlice(_) => return Ok(Value::Unset),
            _ => {}
        }
        let value = self.read(&place)?;
        let Value::Aggregate(head, parts) = &value else { return Ok(value) };
        let mut parts = parts.to_vec();
        for (index, slot) in parts.iter_mut().enumerate() {
            // A reference in a payload is valid only for its own variant.
            let present = match (head, index) {
                (Head::Enum(..), 1..) => self.is_variant(&Place::Temp(value.clone()), index - 1)?,
                _ => self.builder.boolean(true),
            };
            let part = Place::Temp(slot.clone());
            *slot = self.branch(present, |stager| stager.snapshot(part), |_| Ok(Value::Unset))?;
        }
        Ok(Value::Aggregate(head.clone(), parts.into()))
    }

    fn message(&mut self, text: Text, args: &[Value], limit: usize, stderr: bool) -> (MessageId, Vec<Id>) {
        let mut words = Vec::new();
        let args = args.iter().map(|arg| self.template(arg, limit, &mut words)).collect();
        let location = self.builder.location;
        let message = Message { location, text, args, words: words.len(), stderr };
        (self.builder.module.messages.push(message), words)
    }

    fn template(&mut self, value: &Value, limit: usize, words: &mut Vec<Id>) -> Template {
        let start = words.len();
        let mut all = |stager: &mut Self, parts: &[Value]| {
            parts.iter().map(|part| stager.template(part, limit, words)).collect::<Vec<_>>()
        };
        match value {
            Value::Text(text) => Template::Text(text.to_string()),
            _ if start + 2 > limit => Template::Elided,
            Value::Scalar(prim, id) => {
                words.extend(self.builder.to_words(*id));
                Template::Scalar(*prim, start, words.len() - start == 2)
            }
            Value::Aggregate(Head::Array, items) => Template::List(all(self, items)),
            Value::Aggregate(Head::Tuple, parts) => Template::Record(None, None, vec![all(self, parts)]),
            Value::Aggregate(Head::Struct(nominal), parts) => {
                Template::Record(Some(nominal.adt), None, vec![all(self, parts)])
            }
            Value::Aggregate(Head::Enum(nominal, _), parts) => {
                all(self, &parts[..1]);
                Template::Record(
                    Some(nominal.adt),
                    Some(start),
                    parts[1..].iter().map(|payload| all(self, payload.parts())).collect(),
                )
            }
            _ => Template::Elided,
        }
    }
}
