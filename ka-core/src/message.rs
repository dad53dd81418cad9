//! Text from a kernel: panics and printing. The device sends words, and the host formats them.

use std::fmt;

use half::{bf16, f16};

use crate::Location;
use crate::primitive::Prim;

/// The most words that one fault reports.
pub const MAX_FAULT_WORDS: usize = 31;
/// The words of the buffer that a launch prints into: a count, then the records.
pub const PRINT_WORDS: u32 = 1 << 18;

/// A place in a kernel that faults or prints.
#[derive(Clone, Debug)]
pub struct Message {
    /// Where it stands.
    pub location: Location,
    /// The text around the arguments.
    pub text: Text,
    /// Where the arguments are among the words.
    pub args: Vec<Template>,
    /// How many words it sends.
    pub words: usize,
    /// Whether printed text goes to standard error.
    pub stderr: bool,
}

/// The text of a [`Message`].
#[derive(Clone, Copy, Debug)]
pub enum Text {
    /// The compiler's own, with `{}` for each argument.
    Builtin(&'static str),
    /// The user's format string.
    Format(fn(&[Shown]) -> String),
}

/// The structure of a value, with word indices for its scalars.
#[derive(Clone, Debug)]
pub enum Template {
    /// A primitive.
    Scalar {
        /// Its type.
        prim: Prim,
        /// Its first word.
        word: usize,
        /// How many words it takes.
        words: usize,
    },
    /// An `f16` or a `bf16`, which prints as the `f32` of the same value.
    Half {
        /// Its `u16`.
        bits: Box<Template>,
        /// Which of the two it is.
        is_bf16: bool,
    },
    /// Text known at compile time.
    Text(String),
    /// A value that is not sent.
    Elided,
    /// An array.
    List(Vec<Template>),
    /// A tuple or a struct.
    Record(Record),
    /// One of `core`'s ranges.
    Range {
        /// Its start, if it has one.
        start: Option<Box<Template>>,
        /// Its end likewise.
        end: Option<Box<Template>>,
        /// Whether it is written with `..=`.
        is_inclusive: bool,
        /// The flag that `a..=b` sets at its last item.
        exhausted: Option<Box<Template>>,
    },
    /// An enum.
    Enum {
        /// The word that holds the index of the variant.
        tag: usize,
        /// In the order of declaration.
        variants: Vec<Record>,
    },
}

/// A tuple, a struct or one variant of an enum.
#[derive(Clone, Debug)]
pub struct Record {
    /// A tuple has none.
    pub name: Option<&'static str>,
    /// The names of the fields, unless they go by position.
    pub field_names: Option<&'static [&'static str]>,
    /// In the order of declaration.
    pub fields: Vec<Template>,
}

/// A value from a device, which formats as the Rust value would with derived `Debug`.
pub struct Shown<'a> {
    template: &'a Template,
    words: &'a [u32],
}

impl Message {
    /// The text, given the words that the device sent.
    pub fn render(&self, words: &[u32]) -> String {
        let args: Vec<Shown<'_>> = self.args.iter().map(|template| Shown { template, words }).collect();
        match self.text {
            Text::Format(render) => render(&args),
            Text::Builtin(text) => args.iter().fold(text.into(), |text, arg| text.replacen("{}", &arg.to_string(), 1)),
        }
    }
}

impl Shown<'_> {
    fn word(&self, index: usize) -> u32 {
        self.words.get(index).copied().unwrap_or(0)
    }

    fn part<'a>(&'a self, template: &'a Template) -> Shown<'a> {
        Shown { template, words: self.words }
    }

    /// The type and the bits, if this is a primitive. Signed integers are sign-extended.
    fn scalar(&self) -> Option<(Prim, u128)> {
        match *self.template {
            Template::Half { ref bits, is_bf16 } => {
                let bits = self.part(bits).scalar()?.1 as u16;
                let value = if is_bf16 { bf16::from_bits(bits).to_f32() } else { f16::from_bits(bits).to_f32() };
                Some((Prim::F32, value.to_bits().into()))
            }
            Template::Scalar { prim, word, words } => {
                let is_negative = prim.is_signed() && (self.word(word + words - 1) as i32) < 0;
                let sign = if is_negative { u128::MAX } else { 0 };
                Some((
                    prim,
                    (word..word + words).rev().fold(sign, |bits, index| bits << 32 | u128::from(self.word(index))),
                ))
            }
            _ => None,
        }
    }

    fn aggregate(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.template {
            Template::List(items) => f.debug_list().entries(items.iter().map(|item| self.part(item))).finish(),
            Template::Record(record) => self.record(record, f),
            Template::Range { start, end, is_inclusive, exhausted } => {
                start.iter().try_for_each(|start| fmt::Debug::fmt(&self.part(start), f))?;
                f.write_str(if *is_inclusive { "..=" } else { ".." })?;
                end.iter().try_for_each(|end| fmt::Debug::fmt(&self.part(end), f))?;
                let is_set =
                    exhausted.as_ref().and_then(|flag| self.part(flag).scalar()).is_some_and(|flag| flag.1 != 0);
                f.write_str(if is_set { " (exhausted)" } else { "" })
            }
            Template::Enum { tag, variants } => {
                let index = (self.word(*tag) as usize).min(variants.len() - 1);
                self.record(&variants[index], f)
            }
            _ => f.pad(".."),
        }
    }

    fn record(&self, record: &Record, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if record.name.is_none() && record.fields.is_empty() {
            return f.pad("()");
        }
        let name = record.name.unwrap_or_default();
        let fields = record.fields.iter().map(|field| self.part(field));
        match record.field_names {
            None => fields.fold(&mut f.debug_tuple(name), |out, value| out.field(&value)).finish(),
            Some(names) => {
                let named = names.iter().zip(fields);
                named.fold(&mut f.debug_struct(name), |out, (name, value)| out.field(name, &value)).finish()
            }
        }
    }
}

/// Implements each formatting trait through the primitive's own, so that every flag works.
macro_rules! forward {
    ($($trait:ident, floats by $float:ident, the rest by $rest:ident;)*) => {$(
        impl fmt::$trait for Shown<'_> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                if let Template::Text(text) = self.template {
                    return fmt::$rest::fmt(text, f);
                }
                let Some((prim, bits)) = self.scalar() else { return self.aggregate(f) };
                match prim {
                    Prim::Bool => fmt::$rest::fmt(&(bits != 0), f),
                    Prim::Char => fmt::$rest::fmt(&char::from_u32(bits as u32).unwrap_or_default(), f),
                    Prim::F32 => fmt::$float::fmt(&f32::from_bits(bits as u32), f),
                    Prim::F64 => fmt::$float::fmt(&f64::from_bits(bits as u64), f),
                    Prim::I8 => fmt::$trait::fmt(&(bits as i8), f),
                    Prim::I16 => fmt::$trait::fmt(&(bits as i16), f),
                    Prim::I32 => fmt::$trait::fmt(&(bits as i32), f),
                    Prim::I64 | Prim::Isize => fmt::$trait::fmt(&(bits as i64), f),
                    Prim::I128 => fmt::$trait::fmt(&(bits as i128), f),
                    _ => fmt::$trait::fmt(&bits, f),
                }
            }
        }
    )*};
}

forward! {
    Debug, floats by Debug, the rest by Debug;
    Display, floats by Display, the rest by Display;
    LowerExp, floats by LowerExp, the rest by Display;
    UpperExp, floats by UpperExp, the rest by Display;
    LowerHex, floats by Display, the rest by Display;
    UpperHex, floats by Display, the rest by Display;
    Octal, floats by Display, the rest by Display;
    Binary, floats by Display, the rest by Display;
}
