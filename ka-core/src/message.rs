//! Text from a kernel: panics and printing. The device sends words, and the host formats them.

use std::fmt;

use crate::Location;
use crate::types::{Adt, Prim};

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
    /// A scalar at a word, and whether it takes two.
    Scalar(Prim, usize, bool),
    /// Text known at compile time.
    Text(String),
    /// A value that is not sent.
    Elided,
    /// An array.
    List(Vec<Template>),
    /// A tuple, struct or enum: the word of its tag, and the fields of each variant.
    Record(Option<&'static Adt>, Option<usize>, Vec<Vec<Template>>),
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

    /// An `f16` prints as the `f32` of the same value.
    fn scalar(&self) -> Option<(Prim, u64)> {
        if let Template::Record(Some(adt), _, variants) = self.template
            && adt.name == "f16"
        {
            let (_, bits) = Shown { template: &variants[0][0], words: self.words }.scalar()?;
            return Some((Prim::F32, half_to_f32(bits).to_bits().into()));
        }
        let &Template::Scalar(prim, index, long) = self.template else { return None };
        let low = self.word(index);
        Some(match (long, prim.is_signed()) {
            (true, _) => (prim, u64::from(low) | u64::from(self.word(index + 1)) << 32),
            (false, true) => (prim, i64::from(low as i32) as u64),
            (false, false) => (prim, u64::from(low)),
        })
    }

    fn aggregate(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let part = |template| Shown { template, words: self.words };
        match self.template {
            Template::List(items) => f.debug_list().entries(items.iter().map(part)).finish(),
            Template::Record(None, _, variants) if variants[0].is_empty() => f.pad("()"),
            Template::Record(adt, tag, variants) => {
                let index = tag.map_or(0, |tag| self.word(tag) as usize).min(variants.len() - 1);
                let fields = variants[index].iter().map(part);
                let (name, names) =
                    adt.map_or(("", &[][..]), |adt| (adt.variants[index].name, adt.variants[index].fields));
                match names.first() {
                    None | Some(&"0") => fields.fold(&mut f.debug_tuple(name), |out, value| out.field(&value)).finish(),
                    _ => names
                        .iter()
                        .zip(fields)
                        .fold(&mut f.debug_struct(name), |out, (name, value)| out.field(name, &value))
                        .finish(),
                }
            }
            _ => f.pad(".."),
        }
    }
}

fn half_to_f32(bits: u64) -> f32 {
    let (sign, rest) = ((bits as u32 & 0x8000) << 16, (bits as u32 & 0x7fff) << 13);
    let magnitude =
        if rest >= 0x7c00 << 13 { f32::from_bits(rest | 0x7f80_0000) } else { f32::from_bits(rest) * 2f32.powi(112) };
    f32::from_bits(magnitude.to_bits() | sign)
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
                    Prim::F64 => fmt::$float::fmt(&f64::from_bits(bits), f),
                    Prim::I8 => fmt::$trait::fmt(&(bits as i8), f),
                    Prim::I16 => fmt::$trait::fmt(&(bits as i16), f),
                    Prim::I32 => fmt::$trait::fmt(&(bits as i32), f),
                    Prim::I64 | Prim::Isize => fmt::$trait::fmt(&(bits as i64), f),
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
