//! The intermediate representation: typed SSA values in a tree of structured statements.
//!
//! Each invariant is written at the type that it concerns. [`validate()`] checks them, and
//! everything else relies on them. A [`Builder`] makes a [`Module`], and the passes turn that into
//! a [`Lowered`] one. Both print as text.

mod builder;
mod evaluate;
mod handles;
mod lowered;
mod matrix;
mod memory;
mod module;
mod op;
mod print;
mod statement;
mod validate;
mod value;

pub use builder::{Builder, Merge};
pub use evaluate::{evaluate_atomic, evaluate_binary, evaluate_fma, evaluate_unary, exact_reciprocal};
pub use handles::{Id, Label, MemoryId, MessageId};
pub use index_vec::IndexVec;
pub use lowered::{BufferAccess, Lowered, SharedLayout};
pub use matrix::{Component, Lines, Matrix, MatrixOp, MatrixTy, MatrixUnit, MatrixUnits, Role};
pub use memory::{Address, BufferSpace, Memory, Space, Term};
pub use module::Module;
pub use op::{AtomicOp, BarrierScope, BinaryOp, Builtin, Estimate, MemoryOrder, SubgroupOp, Ty, UnaryOp};
pub use statement::{
    Atomic, Barrier, Block, Check, If, Join, Jump, Kind, Load, Loop, Scope, Statement, Store, Subgroup,
};
pub use validate::{validate, validate_lowered};
pub use value::{Bounds, Def, Value};
