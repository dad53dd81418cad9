//! Finds out by experiment what Vulkan does not let a driver report.

use crate::backend::{Backend, Dispatch, Placement};
use crate::ir::{
    Address, BufferAccess, BufferSpace, Def, Kind, Load, Lowered, Memory, Module, SharedLayout, Space, Statement,
    Store, Ty, Value,
};
use crate::signature::RESERVED_PARAMS;
use crate::{Location, Result};

/// Whether the driver's multiply-add rounds only once, at each width that it has. SPIR-V lets it round twice, but
/// an exact one must always do the same.
pub fn fuses(backend: &dyn Backend) -> Result<bool> {
    // The square of the number after 1, less that square rounded.
    let single = 1f32.next_up();
    let double = 1f64.next_up();
    let singles = [single, single, -(single * single)].map(|x| x.to_bits().into());
    let doubles = [double, double, -(double * double)].map(f64::to_bits);
    let has_doubles = backend.description().target.capabilities.float64;
    Ok(multiply_add(backend, Ty::F32, singles)? != 0 && (!has_doubles || multiply_add(backend, Ty::F64, doubles)? != 0))
}

/// The bits that the device computes.
fn multiply_add(backend: &dyn Backend, ty: Ty, operands: [u64; 3]) -> Result<u64> {
    let bytes = operands.map(u64::to_le_bytes).concat();
    let len = bytes.len() as u64;
    let buffer = backend.allocate(len, Placement::Device)?;
    backend.write(&buffer, 0, len, bytes.len(), &mut |piece| piece.copy_from_slice(&bytes))?;
    let pipeline = backend.compile(&kernel(ty))?;
    let dispatch = Dispatch { buffers: &[(&buffer, 0)], params: &[0; RESERVED_PARAMS as usize], groups: 1 };
    // SAFETY: the kernel accesses only the three operands.
    unsafe { backend.launch(&pipeline, &dispatch) }?;
    let mut result = [0; 8];
    backend.read(&buffer, 0, 8, 8, &mut |piece| result.copy_from_slice(piece))?;
    Ok(u64::from_le_bytes(result))
}

/// Writes the result over the first of three operands, which are 8 bytes apart.
fn kernel(ty: Ty) -> Lowered {
    let location = Location::default();
    let mut module = Module { name: "probe", labels: 1, group_size: 1, ..Module::default() };
    let space = Space::Buffer(BufferSpace { index: 0, aligned: true, ..BufferSpace::default() });
    let memory = module.memories.push(Memory { space, bytes: 0, location });
    let slot = |index: u32| Address { memory, terms: Vec::new(), offset: 8 * index };
    let bytes = ty.bits() / 8;
    let operands @ [left, right, addend] = [(); 3].map(|()| module.values.push(Value::result(ty)));
    let result = module.values.push(Value { def: Def::Fma { left, right, addend }, ..Value::result(ty) });
    let loads =
        (0..).zip(operands).map(|(index, id)| Kind::Load(Load { results: vec![id], address: slot(index), bytes }));
    let rest = [Kind::Let(result), Kind::Store(Store { values: vec![result], address: slot(0), bytes })];
    module.body.statements = loads.chain(rest).map(|kind| Statement { kind, location }).collect();
    let shared = SharedLayout { offsets: module.per_memory(None), bytes: 0 };
    let access = module.per_memory(BufferAccess::Plain);
    Lowered { module, coarsening: 1, tables: Vec::new(), shared, access }
}
