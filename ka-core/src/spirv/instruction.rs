//! Instructions, as words and as text.

use std::fmt;

use spirv::{
    AddressingModel, BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel, FunctionControl, GlslStd450Op,
    GroupOperation, LoopControl, MemoryAccess, MemoryModel, Op, SelectionControl, StorageClass, Word,
};

const VERSION_1_5: Word = 0x0001_0500;

macro_rules! operands {
    (enums: $($name:ident)*; masks: $($mask:ident)*;) => {
        #[derive(Clone, Copy, PartialEq)]
        pub enum Operand {
            Id(Word),
            Number(u32),
            WideNumber(u64),
            Text(&'static str),
            $($name($name),)*
            $($mask($mask),)*
        }

        $(impl From<$name> for Operand {
            fn from(value: $name) -> Self {
                Self::$name(value)
            }
        })*

        impl Operand {
            fn encode(self, words: &mut Vec<Word>) {
                match self {
                    Self::Id(word) | Self::Number(word) => words.push(word),
                    Self::WideNumber(bits) => words.extend([bits as u32, (bits >> 32) as u32]),
                    Self::Text(text) => {
                        // It ends with at least one zero byte.
                        let byte = |index: usize| text.as_bytes().get(index).copied().unwrap_or(0);
                        let word = |start: usize| Word::from_le_bytes([0, 1, 2, 3].map(|step| byte(start + step)));
                        words.extend((0..=text.len()).step_by(4).map(word));
                    }
                    $(Self::$name(value) => words.push(value as Word),)*
                    $(Self::$mask(mask) => words.push(mask.bits()),)*
                }
            }
        }

        impl fmt::Display for Operand {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                match self {
                    Self::Id(id) => write!(f, "%{id}"),
                    Self::Number(number) => write!(f, "{number}"),
                    Self::WideNumber(number) => write!(f, "{number}"),
                    Self::Text(text) => write!(f, "{text:?}"),
                    $(Self::$name(value) => write!(f, "{value:?}"),)*
                    $(Self::$mask(mask) => write_mask(f, mask.iter_names().map(|(name, _)| name)),)*
                }
            }
        }
    };
}

operands! {
    enums: AddressingModel BuiltIn Capability Decoration ExecutionMode ExecutionModel GlslStd450Op GroupOperation
        MemoryModel StorageClass;
    masks: FunctionControl LoopControl MemoryAccess SelectionControl;
}

/// Our masks have at most one bit, with a name of one word.
fn write_mask<'a>(f: &mut fmt::Formatter<'_>, mut names: impl Iterator<Item = &'a str>) -> fmt::Result {
    let (initial, rest) = names.next().unwrap_or("NONE").split_at(1);
    write!(f, "{initial}{}", rest.to_lowercase())
}

impl From<u32> for Operand {
    fn from(number: u32) -> Self {
        Self::Number(number)
    }
}

impl From<&'static str> for Operand {
    fn from(text: &'static str) -> Self {
        Self::Text(text)
    }
}

#[derive(PartialEq)]
pub struct Instruction {
    op: Op,
    ty: Option<Word>,
    result: Option<Word>,
    operands: Vec<Operand>,
}

impl Instruction {
    pub fn new(op: Op, ty: Option<Word>, result: Option<Word>, operands: Vec<Operand>) -> Self {
        Self { op, ty, result, operands }
    }
}

/// A whole module. It displays as assembly.
pub struct Code {
    /// Every id is below this.
    pub(super) bound: Word,
    pub(super) instructions: Vec<Instruction>,
}

impl Code {
    /// The binary form.
    pub fn words(&self) -> Vec<Word> {
        let mut words = vec![spirv::MAGIC_NUMBER, VERSION_1_5, 0, self.bound, 0];
        for Instruction { op, ty, result, operands } in &self.instructions {
            let start = words.len();
            words.extend([*op as Word].iter().chain(ty).chain(result));
            operands.iter().for_each(|operand| operand.encode(&mut words));
            words[start] |= ((words.len() - start) as Word) << 16;
        }
        words
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Instruction { op, ty, result, operands } in &self.instructions {
            result.iter().try_for_each(|result| write!(f, "%{result} = "))?;
            write!(f, "Op{op:?}")?;
            ty.map(Operand::Id).iter().chain(operands).try_for_each(|operand| write!(f, " {operand}"))?;
            writeln!(f)?;
        }
        Ok(())
    }
}
