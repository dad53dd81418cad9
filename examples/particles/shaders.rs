//! The two shaders, which only pass their inputs on. They are built here so that the example needs no shader compiler.

use rspirv::binary::Assemble;
use rspirv::dr::{Builder, Operand};
use rspirv::spirv::{
    AddressingModel, BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel, FunctionControl, MemoryModel,
    StorageClass,
};

/// Takes a position and a colour, and makes a point of this size.
pub fn vertex(size: f32) -> Vec<u32> {
    let outputs = [(Decoration::BuiltIn, BuiltIn::Position.into()), (Decoration::Location, 0u32.into())];
    passing(ExecutionModel::Vertex, &outputs, Some(size))
}

pub fn fragment() -> Vec<u32> {
    passing(ExecutionModel::Fragment, &[(Decoration::Location, 0u32.into())], None)
}

/// A shader that copies the vector at each location to the output with that index.
fn passing(stage: ExecutionModel, outputs: &[(Decoration, Operand)], point_size: Option<f32>) -> Vec<u32> {
    const IN_BLOCK: &str = "the function and its block are open";
    let mut builder = Builder::new();
    builder.set_version(1, 0);
    builder.capability(Capability::Shader);
    builder.memory_model(AddressingModel::Logical, MemoryModel::GLSL450);
    let void = builder.type_void();
    let float = builder.type_float(32, None);
    let vector = builder.type_vector(float, 4);
    let mut interface = Vec::new();
    let mut variable = |builder: &mut Builder, class, ty, (decoration, operand): (Decoration, Operand)| {
        let pointer = builder.type_pointer(None, class, ty);
        let variable = builder.variable(pointer, None, class, None);
        builder.decorate(variable, decoration, [operand]);
        interface.push(variable);
        variable
    };
    let mut copies = Vec::new();
    for (location, output) in (0u32..).zip(outputs) {
        let from = variable(&mut builder, StorageClass::Input, vector, (Decoration::Location, location.into()));
        copies.push((from, variable(&mut builder, StorageClass::Output, vector, output.clone())));
    }
    let size = point_size.map(|size| {
        let output =
            variable(&mut builder, StorageClass::Output, float, (Decoration::BuiltIn, BuiltIn::PointSize.into()));
        (builder.constant_bit32(float, size.to_bits()), output)
    });

    let signature = builder.type_function(void, []);
    let main = builder.begin_function(void, None, FunctionControl::NONE, signature).expect("no function is open");
    builder.begin_block(None).expect("the function is open");
    let mut stores = Vec::from_iter(size);
    stores
        .extend(copies.into_iter().map(|(from, to)| (builder.load(vector, None, from, None, []).expect(IN_BLOCK), to)));
    stores.into_iter().for_each(|(value, to)| builder.store(to, value, None, []).expect(IN_BLOCK));
    builder.ret().and_then(|()| builder.end_function()).expect(IN_BLOCK);
    builder.entry_point(stage, main, "main", interface);
    if stage == ExecutionModel::Fragment {
        builder.execution_mode(main, ExecutionMode::OriginUpperLeft, []);
    }
    builder.module().assemble()
}
