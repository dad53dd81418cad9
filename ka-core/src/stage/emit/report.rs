//! Reports faults and printed text. The device sends words, and a [`Message`] tells the host what they mean.

use super::emitter::Emitter;
use crate::ir::{Address, AtomicOp, BinaryOp, Builder, Id, MemoryOrder, MessageId, Term, Ty};
use crate::message::{MAX_FAULT_WORDS, Message, PRINT_WORDS, Record, Template, Text};
use crate::stage::stop::Stop;
use crate::stage::value::{Head, Value};
use crate::syntax::Checks;
use crate::types::{RANGE_INCLUSIVE, RANGE_TO_INCLUSIVE, Variant};

/// The most words that one `print!` sends.
const MAX_PRINT_WORDS: usize = 1024;

/// Where printed text goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stream {
    Stdout,
    Stderr,
}

impl Emitter {
    /// Faults unless the condition holds.
    pub fn check(&mut self, condition: Id, text: &'static str, args: &[Value]) {
        if self.builder.needs_check(condition) {
            let (message, words) = self.message(Text::Builtin(text), args, None);
            self.builder.check(condition, message, words);
        }
    }

    /// The same for a check that an `unchecked` function leaves out.
    pub fn implicit_check(&mut self, condition: Id, text: &'static str, args: &[Value]) {
        if self.checks > Checks::Unchecked {
            self.check(condition, text, args);
        }
    }

    pub fn panic(&mut self, text: Text, args: &[Value]) -> Stop {
        let (message, words) = self.message(text, args, None);
        let never = self.builder.boolean(false);
        self.builder.check(never, message, words);
        Stop::Abort
    }

    /// Appends a record to the log: the message's number, then its words.
    pub fn print(&mut self, log: &Address, stream: Stream, text: Text, args: &[Value]) {
        let (message, mut words) = self.message(text, args, Some(stream));
        words.insert(0, self.builder.word(message.number()));
        let counter =
            |builder: &mut Builder, op, args| builder.atomic(Ty::I32, op, args, log.clone(), MemoryOrder::default());
        // The count stops just past the end, so that it shows a cut and cannot wrap.
        let used = counter(&mut self.builder, AtomicOp::Load, Vec::new());
        let open = self.builder.binary_with(BinaryOp::ULt, used, PRINT_WORDS.into());
        self.builder.when(open, |builder| {
            let size = builder.word(words.len() as u32);
            let len = builder.word(PRINT_WORDS - words.len() as u32);
            let index = counter(builder, AtomicOp::Add, vec![size]);
            let fits = builder.binary(BinaryOp::ULt, index, len);
            builder.when(fits, |builder| {
                for (position, &word) in (1..).zip(&words) {
                    let terms = vec![Term { index, stride: 4, len }];
                    builder.store(word, Address { terms, offset: 4 * position, ..*log }, 4);
                }
                Vec::new()
            })
        });
    }

    /// Adds a message to the module, and gives the words to send with it. A fault has no stream.
    fn message(&mut self, text: Text, args: &[Value], stream: Option<Stream>) -> (MessageId, Vec<Id>) {
        let limit = if stream.is_some() { MAX_PRINT_WORDS } else { MAX_FAULT_WORDS };
        let mut packet = Packet { builder: &mut self.builder, words: Vec::new(), limit };
        let args = packet.add_all(args);
        let words = packet.words;
        let stderr = stream == Some(Stream::Stderr);
        let message = Message { location: self.builder.location, text, args, words: words.len(), stderr };
        (self.builder.module.messages.push(message), words)
    }
}

/// The words of one message. Values that come after the limit is reached are left out.
struct Packet<'a> {
    builder: &'a mut Builder,
    words: Vec<Id>,
    limit: usize,
}

impl Packet<'_> {
    fn add(&mut self, value: &Value) -> Template {
        let start = self.words.len();
        match value {
            Value::Text(text) => text.as_ref().map_or(Template::Elided, |text| Template::Text(text.to_string())),
            _ if start + value.prim().map_or(2, |prim| prim.bytes().max(8) as usize / 4) > self.limit => {
                Template::Elided
            }
            Value::Scalar(prim, id) => {
                self.words.extend(self.builder.to_words(*id));
                Template::Scalar { prim: *prim, word: start, words: self.words.len() - start }
            }
            Value::Aggregate(Head::Wide(prim), limbs) => {
                for limb in limbs.iter() {
                    if let Value::Scalar(_, id) = limb {
                        self.words.extend(self.builder.to_words(*id));
                    }
                }
                Template::Scalar { prim: *prim, word: start, words: self.words.len() - start }
            }
            Value::Aggregate(Head::Struct(nominal), _) if nominal.adt.impls.is_transparent => self.add(&value.part(0)),
            Value::Aggregate(Head::Array, items) => Template::List(self.add_all(items)),
            Value::Aggregate(Head::Tuple, parts) => Template::Record(self.add_record(None, parts)),
            Value::Aggregate(Head::Struct(nominal), _) if nominal.is_half() => {
                Template::Half { bits: Box::new(self.add(&value.part(0))), is_bf16: nominal.is_bf16() }
            }
            Value::Aggregate(Head::Struct(nominal), parts) if nominal.is_range() => {
                let fields = nominal.adt.variants[0].fields;
                let [start, end, exhausted] = ["start", "end", "exhausted"].map(|name| {
                    fields.iter().position(|field| *field == name).map(|at| Box::new(self.add(&parts[at])))
                });
                let is_inclusive = nominal.is(&RANGE_INCLUSIVE) || nominal.is(&RANGE_TO_INCLUSIVE);
                Template::Range { start, end, is_inclusive, exhausted }
            }
            Value::Aggregate(Head::Struct(nominal), parts) => {
                Template::Record(self.add_record(nominal.adt.variants.first(), parts))
            }
            Value::Aggregate(Head::Enum(nominal, _), _) => {
                self.add(&value.tag());
                let payloads = nominal.adt.variants.iter().zip(value.payloads());
                let variants = payloads.map(|(variant, payload)| self.add_record(Some(variant), payload.parts()));
                Template::Enum { tag: start, variants: variants.collect() }
            }
            _ => Template::Elided,
        }
    }

    fn add_all(&mut self, values: &[Value]) -> Vec<Template> {
        values.iter().map(|value| self.add(value)).collect()
    }

    fn add_record(&mut self, variant: Option<&Variant>, fields: &[Value]) -> Record {
        Record {
            name: variant.map(|variant| variant.name),
            field_names: variant.and_then(Variant::field_names),
            fields: self.add_all(fields),
        }
    }
}
