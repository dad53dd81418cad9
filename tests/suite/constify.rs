//! What `#[constant]` puts in a module, read back from its SPIR-V.

use std::collections::{BTreeSet, HashMap};

use ka::Result;
use ka::prelude::*;
use rspirv::dr::{Instruction, Module, Operand};
use rspirv::spirv::{Decoration, GlslStd450Op, Op, StorageClass, Word};

use crate::common::{assert_same, devices, needs_64_bits};

/// A module, with the instruction that defines each id.
struct Parsed {
    module: Module,
    definitions: HashMap<Word, Instruction>,
}

fn ids(instruction: &Instruction) -> impl Iterator<Item = Word> {
    instruction.operands.iter().filter_map(Operand::id_ref_any)
}

impl Parsed {
    fn new(launch: ka::Launch) -> Result<Self> {
        let module = rspirv::dr::load_words(launch.spirv()?).expect("the module parses");
        let defined = |instruction: &Instruction| Some((instruction.result_id?, instruction.clone()));
        let definitions = module.all_inst_iter().filter_map(defined).collect();
        Ok(Self { module, definitions })
    }

    fn instructions(&self, opcode: Op) -> impl Iterator<Item = &Instruction> {
        self.module.all_inst_iter().filter(move |instruction| instruction.class.opcode == opcode)
    }

    /// If the id is a pointer into a buffer, the type of the block that it goes through.
    fn block_of(&self, pointer: Word) -> Option<Word> {
        let chain = self.definitions.get(&pointer).filter(|chain| chain.class.opcode == Op::AccessChain)?;
        let base = &self.definitions[&ids(chain).next()?];
        match self.definitions[&base.result_type?].operands[..] {
            [Operand::StorageClass(StorageClass::PhysicalStorageBuffer), Operand::IdRef(block)] => Some(block),
            _ => None,
        }
    }

    /// The types and values that have a decoration, on themselves or on a member.
    fn decorated(&self, decoration: Decoration) -> BTreeSet<Word> {
        let annotations = self.module.annotations.iter();
        let found = annotations.filter(|annotation| annotation.operands.contains(&Operand::Decoration(decoration)));
        found.filter_map(|annotation| ids(annotation).next()).collect()
    }

    /// The pointers of all loads, stores and atomic operations that have a decoration.
    fn pointers_with(&self, decoration: Decoration) -> BTreeSet<Word> {
        let decorated = self.decorated(decoration);
        let is_decorated =
            |id: &Word| decorated.contains(id) || self.block_of(*id).is_some_and(|block| decorated.contains(&block));
        let blocks = self.module.functions.iter().flat_map(|function| &function.blocks);
        blocks.flat_map(|block| &block.instructions).flat_map(ids).filter(is_decorated).collect()
    }

    /// The pointers of the loads from buffers that lead to a value which is XORed with this label.
    fn pointers_labelled(&self, label: u32) -> BTreeSet<Word> {
        let is_label = |id: Word| self.definitions[&id].operands == [Operand::LiteralBit32(label)];
        let labelled = self.instructions(Op::BitwiseXor).filter(|xor| ids(xor).any(is_label));
        let mut pending: Vec<Word> = labelled.flat_map(ids).collect();
        let mut visited = BTreeSet::new();
        let mut pointers = BTreeSet::new();
        while let Some(id) = pending.pop() {
            if self.block_of(id).is_some() {
                pointers.insert(id);
            } else if visited.insert(id) {
                pending.extend(ids(&self.definitions[&id]));
            }
        }
        assert!(!pointers.is_empty(), "no load has the label {label:#x}");
        pointers
    }

    /// The instructions that divide, or that would find a divisor's shift on the device.
    fn divisions(&self) -> usize {
        let dividing = [Op::UDiv, Op::SDiv, Op::UMod, Op::SMod, Op::SRem, Op::FDiv, Op::FMod, Op::FRem];
        let highest_bit = Operand::LiteralExtInstInteger(GlslStd450Op::FindUMsb as u32);
        let searches = self.instructions(Op::ExtInst).filter(|call| call.operands.contains(&highest_bit));
        dividing.into_iter().flat_map(|opcode| self.instructions(opcode)).chain(searches).count()
    }
}

// Each buffer's value is XORed with a label of its own, by which its loads are found in the module.
const PROBED: u32 = 0x1111_1111;
const DENSE: u32 = 0x2222_2222;
const PLAIN: u32 = 0x3333_3333;
const MUTABLE: u32 = 0x4444_4444;

#[kernel]
fn probe<T: DeviceType>(
    #[constant] probed: &[T],
    word: impl Fn(T) -> u32,
    #[constant] dense: &[u32],
    plain: &[u32],
    mutable: &mut [[u32; 4]],
) {
    let i = global_index();
    mutable[i] = [word(probed[i]) ^ PROBED, dense[i] ^ DENSE, plain[i] ^ PLAIN, mutable[i][3] ^ MUTABLE];
}

/// Checks that the accesses of these buffers have both decorations, and that no other access has either.
#[track_caller]
fn assert_marked(launch: ka::Launch, marked: &[u32]) -> Result<()> {
    let parsed = Parsed::new(launch.clone())?;
    let expected: BTreeSet<Word> = marked.iter().flat_map(|&label| parsed.pointers_labelled(label)).collect();
    assert_eq!(parsed.pointers_with(Decoration::NonWritable), expected);
    assert_eq!(parsed.pointers_with(Decoration::Restrict), expected);
    for label in [PROBED, DENSE, PLAIN, MUTABLE].into_iter().filter(|label| !marked.contains(label)) {
        assert!(parsed.pointers_labelled(label).is_disjoint(&expected), "{label:#x} is marked");
    }
    launch.launch(3)
}

#[test]
fn only_dense_constant_buffers_of_plain_data_are_marked() -> Result<()> {
    for device in devices() {
        let numbers = Array::from_slice(&device, &(0..25u32).collect::<Vec<_>>())?;
        let dense = Array::from_slice(&device, &[50, 51, 52])?;
        let plain = Array::from_slice(&device, &[60, 61, 62])?;
        macro_rules! check {
            ($probed:expr, $word:expr, $marked:expr, $words:expr) => {
                let mut mutable = Array::full(&device, 3, [7; 4])?;
                assert_marked(probe(&$probed, $word, &dense, &plain, &mut mutable), &$marked)?;
                let row = |(i, word): (u32, u32)| [word ^ PROBED, (50 + i) ^ DENSE, (60 + i) ^ PLAIN, 7 ^ MUTABLE];
                let expected: Vec<_> = (0..).zip($words).map(row).collect();
                assert_same(&mutable.to_vec()?, &expected, (&device, stringify!($probed)));
            };
        }
        let same = op!(|x: u32| x);
        let pairs = Array::from_slice(&device, &[(1u32, [2u32; 2]), (3, [4; 2]), (5, [6; 2])])?;
        check!(numbers, same.clone(), [PROBED, DENSE], [0, 1, 2]);
        check!(numbers.slice(3..)?, same.clone(), [PROBED, DENSE], [3, 4, 5]);
        check!(pairs, op!(|pair: (u32, [u32; 2])| pair.0 + pair.1[1]), [PROBED, DENSE], [3, 7, 11]);

        let corner = numbers.reshape([5, 5])?.slice([0..2, 0..2])?.reshape(4)?;
        check!(corner, same.clone(), [DENSE], [0, 1, 5]);
        check!(numbers.step(0, 2)?, same.clone(), [DENSE], [0, 2, 4]);
        check!(numbers.flip(0)?, same.clone(), [DENSE], [24, 23, 22]);

        let tagged = Array::from_slice(&device, &[Some(4u32), None, Some(6)])?;
        let nested = Array::from_slice(&device, &[(1u32, Some(4u32)), (2, None), (3, Some(6))])?;
        check!(tagged, op!(|x: Option<u32>| x.unwrap_or(9)), [DENSE], [4, 9, 6]);
        check!(nested, op!(|x: (u32, Option<u32>)| x.0 + x.1.unwrap_or(9)), [DENSE], [5, 11, 9]);
    }
    Ok(())
}

#[kernel]
fn copy(#[constant] from: &[u32], to: &mut [u32]) {
    to[global_index()] = from[global_index()];
}

#[kernel]
fn divide(by: u32, values: &mut [u32]) {
    values[global_index()] /= by;
}

#[test]
fn a_reshaped_view_keeps_the_divisors_of_the_host() -> Result<()> {
    for device in devices() {
        let dividing = Parsed::new(divide(7, &mut Array::zeros(&device, 1)?))?;
        assert!(dividing.divisions() > 0, "a division would go unseen");

        let mut compiled = None;
        for (side, corner) in [(5, 4), (9, 7), (300, 123)] {
            let numbers: Vec<u32> = (0..(side * side) as u32).collect();
            let square = Array::from_slice(&device, &numbers)?.into_shape([side, side])?;
            let len = corner * corner;
            let view = square.slice([0..corner, 0..corner])?.reshape(len)?;
            let mut out = Array::zeros(&device, len)?;
            assert_eq!(Parsed::new(copy(&view, &mut out))?.divisions(), 0, "{device}");
            copy(&view, &mut out).launch(len)?;
            let expected: Vec<u32> = (0..len).map(|i| numbers[i / corner * side + i % corner]).collect();
            assert_same(&out.to_vec()?, &expected, (&device, side));
            // One kernel serves every size, so the divisors are its arguments.
            assert_eq!(*compiled.get_or_insert(device.compiled_kernels()), device.compiled_kernels());
        }

        // A broadcast this long makes `usize`, and so the divisors, 64 bits wide.
        let row = Array::from_slice(&device, &[4u32, 5, 6])?;
        let end = row.broadcast([1 << 40, 3])?.reshape(3 << 40)?.slice((3 << 40) - 4..)?;
        let mut out = Array::zeros(&device, 4)?;
        let launched = copy(&end, &mut out).launch(4);
        if !needs_64_bits(&device, &launched) {
            launched?;
            assert_eq!(out.to_vec()?, [6, 4, 5, 6]);
            assert_eq!(Parsed::new(copy(&end, &mut out))?.divisions(), 0, "{device}");
        }
    }
    Ok(())
}

#[device]
struct Fields<'a> {
    probed: &'a [u32],
    dense: &'a [u32],
    mutable: &'a mut [[u32; 4]],
}

#[kernel]
fn probe_fields(#[constant] fields: Fields<'_>, plain: &[u32]) {
    let Fields { probed, dense, mutable } = fields;
    let i = global_index();
    mutable[i] = [probed[i] ^ PROBED, dense[i] ^ DENSE, plain[i] ^ PLAIN, mutable[i][3] ^ MUTABLE];
}

#[test]
fn the_fields_of_a_constant_struct_are_marked_one_by_one() -> Result<()> {
    for device in devices() {
        let numbers = Array::from_slice(&device, &[1, 2, 3])?;
        let mut mutable = Array::full(&device, 3, [7; 4])?;
        let fields = ka::bind!(Fields { probed: numbers.flip(0)?, dense: &numbers, mutable: &mut mutable });
        assert_marked(probe_fields(fields, &numbers), &[DENSE])?;
        assert_eq!(mutable.get(0)?, [3 ^ PROBED, 1 ^ DENSE, 1 ^ PLAIN, 7 ^ MUTABLE]);
    }
    Ok(())
}
