//! The validator refuses each kind of broken module, and the printer shows each part of one.

use ka_core::ir::{
    Address, AtomicOp, Barrier, BarrierScope, BinaryOp, Block, Jump, Kind, MemoryOrder, Space, Ty, validate,
};

use crate::sketch::Sketch;

type Build = fn(&mut Sketch);

#[test]
fn the_validator_names_what_is_broken() {
    let cases: [(&str, Build); 8] = [
        ("out of scope", |sketch| {
            let local = sketch.local_index();
            sketch.begin();
            let inner = sketch.binary_with(BinaryOp::Add, local, 1);
            let exit = sketch.join(&[]);
            let body = sketch.end(Jump::to(exit.label));
            sketch.push_scope(body, exit);
            sketch.binary_with(BinaryOp::Add, inner, 1);
        }),
        ("types disagree", |sketch| {
            let [narrow, wide] = [Ty::I32, Ty::I64].map(|ty| sketch.constant(ty, 1));
            sketch.binary(BinaryOp::Add, narrow, wide);
        }),
        ("defined twice", |sketch| {
            let local = sketch.local_index();
            let sum = sketch.binary_with(BinaryOp::Add, local, 1);
            sketch.push(Kind::Let(sum));
        }),
        ("declared twice", |sketch| {
            let exit = sketch.join(&[]);
            sketch.push_scope(Block::empty(Jump::to(exit.label)), exit.clone());
            sketch.push_scope(Block::empty(Jump::to(exit.label)), exit);
        }),
        ("no enclosing target", |sketch| {
            let exit = sketch.join(&[]);
            let elsewhere = sketch.join(&[]);
            sketch.push_scope(Block::empty(Jump::to(elsewhere.label)), exit);
        }),
        ("do not fit its target", |sketch| {
            let exit = sketch.join(&[Ty::I32]);
            sketch.push_scope(Block::empty(Jump::to(exit.label)), exit);
        }),
        ("does not allow this access", |sketch| {
            let table = sketch.memory(Space::Constant(vec![0; 4]), 4);
            let one = sketch.word(1);
            sketch.store(one, Address::fixed(table, 0), 4);
        }),
        ("types disagree", |sketch| {
            let buffer = sketch.buffer(3);
            sketch.atomic(AtomicOp::Add, Vec::new(), Address::fixed(buffer, 0), MemoryOrder::default());
        }),
    ];
    assert_eq!(validate(&Sketch::new(8).finish()), Ok(()));
    for (expected, build) in cases {
        let mut sketch = Sketch::new(8);
        build(&mut sketch);
        let error = validate(&sketch.finish()).expect_err(expected).to_string();
        assert!(error.contains(expected), "{error:?} lacks {expected:?}");
    }
}

#[test]
fn modules_that_differ_print_differently() {
    fn load(sketch: &mut Sketch, acquire: bool, release: bool) {
        let buffer = sketch.buffer(3);
        sketch.atomic(AtomicOp::Load, Vec::new(), Address::fixed(buffer, 0), MemoryOrder { acquire, release });
    }
    fn barrier(sketch: &mut Sketch, device_memory: bool) {
        sketch.push(Kind::Barrier(Barrier { scope: BarrierScope::Workgroup, device_memory }));
    }
    fn negate(sketch: &mut Sketch, ty: Ty, bits: u64) {
        let constant = sketch.constant(ty, bits);
        sketch.unary(ka_core::ir::UnaryOp::Negate, constant, ty);
    }
    fn check(sketch: &mut Sketch, word: u32) {
        let never = sketch.constant(Ty::Bool, 0);
        let word = sketch.word(word);
        sketch.check(never, vec![word]);
    }
    let variants: [Build; 13] = [
        |sketch| load(sketch, false, false),
        |sketch| load(sketch, true, false),
        |sketch| load(sketch, false, true),
        |sketch| barrier(sketch, false),
        |sketch| barrier(sketch, true),
        |sketch| negate(sketch, Ty::F32, 0x7fc0_0000),
        |sketch| negate(sketch, Ty::F32, 0x7fc0_0001),
        |sketch| check(sketch, 1),
        |sketch| check(sketch, 2),
        |sketch| _ = sketch.memory(Space::Shared { zeroed: false }, 4),
        |sketch| _ = sketch.memory(Space::Shared { zeroed: true }, 4),
        |sketch| _ = sketch.memory(Space::Constant(vec![1]), 1),
        |sketch| _ = sketch.memory(Space::Constant(vec![2]), 1),
    ];
    let texts = variants.map(|build| {
        let mut sketch = Sketch::new(8);
        build(&mut sketch);
        sketch.finish().to_string()
    });
    for (index, text) in texts.iter().enumerate() {
        assert!(!texts[..index].contains(text), "two modules print as:\n{text}");
    }
}
