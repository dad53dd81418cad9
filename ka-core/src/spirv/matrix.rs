//! Cooperative matrices.

use rspirv::dr::Operand;
use rspirv::spirv::{CooperativeMatrixLayout, CooperativeMatrixOperands, Op, StorageClass, Word};

use super::emitter::Emitter;
use super::model::Direction;
use super::writer::Shape;
use crate::ir::{Address, Component, Def, Lines, Matrix, MatrixOp, MatrixTy, Ty};

impl Emitter<'_> {
    pub(super) fn matrix(&mut self, matrix: &Matrix) {
        let operands: Vec<Word> = matrix.operands.iter().map(|&id| self.value(id)).collect();
        let result = match (matrix.op, self.module.matrix_ty(matrix), &operands[..], &matrix.address) {
            (MatrixOp::Len(ty), ..) => {
                let ty = self.out.ty(Ty::Matrix(ty));
                self.out.op(Op::CooperativeMatrixLengthKHR, Ty::I32, &[ty])
            }
            (MatrixOp::Fill, Some(ty), &[bits], _) => {
                let element = self.bits_to_component(ty.component, bits);
                self.out.op(Op::CompositeConstruct, Ty::Matrix(ty), &[element])
            }
            (MatrixOp::Load(lines), Some(ty), &[stride], Some(address)) => {
                let pointer = Operand::IdRef(self.word_in_array(address));
                let layout = self.layout_operands(ty, lines, stride, address, Direction::Load);
                self.out.instruction(Op::CooperativeMatrixLoadKHR, Ty::Matrix(ty), [vec![pointer], layout].concat())
            }
            (MatrixOp::Store(lines), Some(ty), &[stride, value], Some(address)) => {
                let pointer = self.word_in_array(address);
                let layout = self.layout_operands(ty, lines, stride, address, Direction::Store);
                return self.out.effect(Op::CooperativeMatrixStoreKHR, &[pointer, value], &layout);
            }
            (MatrixOp::MulAdd, Some(ty), ..) => self.multiply_add(ty, &operands),
            (MatrixOp::Get, Some(ty), &[value, index], _) => {
                let element = if let Def::Const(index) = self.module.def(matrix.operands[1]) {
                    self.out.extract(ty.component, value, index as u32)
                } else {
                    let (_, pointer) = self.element_of(ty, value, index);
                    self.out.op(Op::Load, ty.component, &[pointer])
                };
                self.component_to_bits(ty.component, element)
            }
            (MatrixOp::Set, Some(ty), &[value, index, bits], _) => {
                let element = self.bits_to_component(ty.component, bits);
                if let Def::Const(index) = self.module.def(matrix.operands[1]) {
                    let operands =
                        vec![Operand::IdRef(element), Operand::IdRef(value), Operand::LiteralBit32(index as u32)];
                    self.out.instruction(Op::CompositeInsert, Ty::Matrix(ty), operands)
                } else {
                    let (variable, pointer) = self.element_of(ty, value, index);
                    self.out.effect(Op::Store, &[pointer, element], &[]);
                    self.out.op(Op::Load, Ty::Matrix(ty), &[variable])
                }
            }
            _ => unreachable!("the module is valid, and a lowered one has no agreements"),
        };
        matrix.result.into_iter().for_each(|id| self.define(id, |_| result));
    }

    /// `OpSelect` takes no matrices.
    pub(super) fn select_matrix(&mut self, ty: Ty, operands: &[Word]) -> Word {
        let variable = self.out.variable(StorageClass::Function, ty, None);
        let [then, merge] = [(); 2].map(|()| self.out.id());
        self.out.effect(Op::Store, &[variable, operands[2]], &[]);
        self.out.choose(operands[0], then, merge, merge);
        self.out.start_block(then);
        self.out.effect(Op::Store, &[variable, operands[1]], &[]);
        self.out.branch(merge);
        self.out.start_block(merge);
        self.out.op(Op::Load, ty, &[variable])
    }

    /// The layout, the stride in words and the memory operands.
    fn layout_operands(
        &mut self,
        ty: MatrixTy,
        lines: Lines,
        stride: Word,
        address: &Address,
        direction: Direction,
    ) -> Vec<Operand> {
        let layout = match lines {
            Lines::Rows => CooperativeMatrixLayout::RowMajorKHR,
            Lines::Columns => CooperativeMatrixLayout::ColumnMajorKHR,
        };
        let size = ty.component.bytes();
        let layout = self.out.word(layout as u32);
        let stride = self.out.with_word(Op::ShiftRightLogical, stride, (4 / size).ilog2());
        let access = self.access_operands(address.memory, direction, (ty.lines(lines)[1] * size).min(16));
        [vec![Operand::IdRef(layout), Operand::IdRef(stride)], access].concat()
    }

    fn multiply_add(&mut self, sums: MatrixTy, operands: &[Word]) -> Word {
        let signed = CooperativeMatrixOperands::MATRIX_A_SIGNED_COMPONENTS_KHR
            | CooperativeMatrixOperands::MATRIX_B_SIGNED_COMPONENTS_KHR
            | CooperativeMatrixOperands::MATRIX_C_SIGNED_COMPONENTS_KHR
            | CooperativeMatrixOperands::MATRIX_RESULT_SIGNED_COMPONENTS_KHR;
        let signs = (sums.component == Component::I32).then_some(Operand::CooperativeMatrixOperands(signed));
        let operands = operands.iter().map(|&id| Operand::IdRef(id)).chain(signs).collect();
        self.out.instruction(Op::CooperativeMatrixMulAddKHR, Ty::Matrix(sums), operands)
    }

    /// A variable that holds the matrix, and a pointer to one of this lane's elements in it.
    fn element_of(&mut self, ty: MatrixTy, matrix: Word, index: Word) -> (Word, Word) {
        let variable = self.out.variable(StorageClass::Function, Ty::Matrix(ty), None);
        self.out.effect(Op::Store, &[variable, matrix], &[]);
        let pointer = self.out.pointer(StorageClass::Function, ty.component);
        (variable, self.out.op(Op::AccessChain, pointer, &[variable, index]))
    }

    fn bits_to_component(&mut self, component: Component, bits: Word) -> Word {
        match Shape::from(component) {
            Shape::Scalar(Ty::I32) => bits,
            Shape::Half(encoding) => {
                let pair = self.out.op(Op::Bitcast, Shape::HalfPair(encoding), &[bits]);
                self.out.extract(component, pair, 0)
            }
            Shape::Narrow(_) => self.out.op(Op::UConvert, component, &[bits]),
            Shape::Signed(8) => self.out.op(Op::SConvert, component, &[bits]),
            _ => self.out.op(Op::Bitcast, component, &[bits]),
        }
    }

    /// The bits above those of the component may be any.
    fn component_to_bits(&mut self, component: Component, element: Word) -> Word {
        match Shape::from(component) {
            Shape::Scalar(Ty::I32) => element,
            Shape::Half(encoding) => {
                let pair = self.out.op(Op::CompositeConstruct, Shape::HalfPair(encoding), &[element; 2]);
                self.out.op(Op::Bitcast, Ty::I32, &[pair])
            }
            Shape::Narrow(_) | Shape::Signed(8) => self.out.op(Op::UConvert, Ty::I32, &[element]),
            _ => self.out.op(Op::Bitcast, Ty::I32, &[element]),
        }
    }
}
