//! The matrices that a subgroup holds in a device's matrix units, and the operations on them.

use std::fmt;

use super::handles::Id;
use super::memory::Address;

/// What a matrix unit can hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "they are the names of Rust's types")]
#[rustfmt::skip]
pub enum Component { F16, Bf16, I8, U8, F32, I32, U32 }

/// The place of a matrix in `left * right + sums`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the formula names them")]
#[rustfmt::skip]
pub enum Role { Left, Right, Sums }

/// The type of a matrix. Only the driver knows which lane holds which elements.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct MatrixTy {
    /// The type of its elements.
    pub component: Component,
    /// Its place in a product.
    pub role: Role,
    /// Its rows and columns.
    pub shape: [u8; 2],
}

/// A product that a device has an instruction for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MatrixUnit {
    /// The type of both factors. Their sums have 32 bits.
    pub factor: Component,
    /// The rows and columns of the sums, and the length of each sum. Each is a power of two.
    pub shape: [u8; 3],
}

/// The units of a device, the largest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MatrixUnits([Option<MatrixUnit>; 16]);

/// An operation on matrices. An element is given as the low bits of an `I32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MatrixOp {
    /// Says that the subgroup must agree on all its operands, and gives an `I32` that stands for them. Any target can
    /// have this, and no lowered module does.
    Agree,
    /// The matrix whose every element is the operand.
    Fill,
    /// Takes the stride from one line to the next, in elements.
    Load(Lines),
    /// Takes that stride, then the matrix.
    Store(Lines),
    /// Takes the left factor, the right one and the sums.
    MulAdd,
    /// How many elements of such a matrix each lane holds.
    Len(MatrixTy),
    /// Takes a matrix, and an index below that number.
    Get,
    /// Takes those two and an element, and gives the changed matrix.
    Set,
}

/// Which elements of a matrix are neighbours in memory. Its address and its stride are multiples of 16 bytes, or of the
/// size of a line where that is less. The lines do not overlap, and the stride is below 2²² elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it all")]
#[rustfmt::skip]
pub enum Lines { Rows, Columns }

/// An operation on matrices. Its module has a subgroup size.
#[derive(Clone, Debug)]
pub struct Matrix {
    /// Only a store has none.
    pub result: Option<Id>,
    /// The operation.
    pub op: MatrixOp,
    /// As many as it takes.
    pub operands: Vec<Id>,
    /// Of the first element of a load or a store. Its last term counts elements.
    pub address: Option<Address>,
}

impl Component {
    /// Those that can be multiplied. The library names one by its position here, which is its discriminant.
    pub const FACTORS: [Self; 4] = [Self::F16, Self::Bf16, Self::I8, Self::U8];

    /// The size of one.
    pub fn bytes(self) -> u32 {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::F16 | Self::Bf16 => 2,
            Self::F32 | Self::I32 | Self::U32 => 4,
        }
    }

    /// The type that products of this one are summed in.
    pub fn sum(self) -> Self {
        match self {
            Self::F16 | Self::Bf16 | Self::F32 => Self::F32,
            Self::I8 | Self::I32 => Self::I32,
            Self::U8 | Self::U32 => Self::U32,
        }
    }
}

impl MatrixTy {
    /// How many lines it has in memory, and the elements of each.
    pub fn lines(self, lines: Lines) -> [u32; 2] {
        let [rows, columns] = self.shape.map(u32::from);
        if lines == Lines::Rows { [rows, columns] } else { [columns, rows] }
    }
}

impl fmt::Debug for MatrixTy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} {} x {} {:?}", self.role, self.shape[0], self.shape[1], self.component)
    }
}

impl MatrixUnit {
    /// The type of one of its three matrices.
    pub fn ty(self, role: Role) -> MatrixTy {
        let [rows, columns, depth] = self.shape;
        let (component, shape) = match role {
            Role::Left => (self.factor, [rows, depth]),
            Role::Right => (self.factor, [depth, columns]),
            Role::Sums => (self.factor.sum(), [rows, columns]),
        };
        MatrixTy { component, role, shape }
    }
}

impl MatrixUnits {
    /// A device without any.
    pub const NONE: Self = Self([None; 16]);

    /// Keeps the largest of these.
    pub fn new(units: impl IntoIterator<Item = MatrixUnit>) -> Self {
        let mut units: Vec<MatrixUnit> = units.into_iter().collect();
        units.sort_by_key(|unit| std::cmp::Reverse(unit.shape.map(u32::from).iter().product::<u32>()));
        Self(std::array::from_fn(|index| units.get(index).copied()))
    }

    /// Those for one type of factor, the largest first.
    pub fn of(&self, factor: Component) -> impl Iterator<Item = MatrixUnit> {
        self.0.into_iter().flatten().filter(move |unit| unit.factor == factor)
    }
}

impl MatrixOp {
    /// Whether the whole subgroup does it together.
    pub fn is_collective(self) -> bool {
        matches!(self, Self::Fill | Self::Load(_) | Self::Store(_) | Self::MulAdd)
    }
}
