//! Where in a kernel each memory is in use, and which barriers stand in between.

use crate::ir::{BarrierScope, Block, Kind, Module, Space};

/// Positions count statements in program order.
#[derive(Clone, Copy)]
pub struct Span {
    /// An access in a loop counts as lasting the whole loop.
    pub first: usize,
    pub last: usize,
    pub loaded: bool,
    pub stored: bool,
    pub written: bool,
    /// Whether it takes 64-bit atomics.
    pub atomic64: bool,
}

pub struct Spans {
    /// `None` for a memory that is never accessed.
    pub memories: Vec<Option<Span>>,
    /// The position of each workgroup barrier, and the end of its block.
    barriers: Vec<(usize, usize)>,
    position: usize,
}

fn size(kind: &Kind) -> usize {
    let mut count = 0;
    kind.blocks().iter().for_each(|block| block.visit(&mut |_| count += 1));
    count
}

impl Spans {
    pub fn new(module: &Module) -> Self {
        let mut spans = Self { memories: vec![None; module.memories.len()], barriers: Vec::new(), position: 0 };
        spans.block(module, &module.body, None);
        spans
    }

    fn block(&mut self, module: &Module, block: &Block, outer_loop: Option<(usize, usize)>) {
        let mut barriers = Vec::new();
        for kind in block.statements.iter().map(|statement| &statement.kind) {
            self.position += 1;
            let here = self.position;
            if let Some(address) = kind.address() {
                let (first, last) = outer_loop.unwrap_or((here, here + 1));
                let unused = Span { first, last, loaded: false, stored: false, written: false, atomic64: false };
                let span = self.memories[address.memory.0 as usize].get_or_insert(unused);
                span.last = last;
                span.loaded |= matches!(kind, Kind::Load(..));
                span.stored |= matches!(kind, Kind::Store(..));
                span.written |= kind.writes();
                span.atomic64 |= matches!(kind, Kind::Atomic(result, ..) if module.ty(*result).bits() == 64);
            }
            barriers.extend(matches!(kind, Kind::Barrier(BarrierScope::Workgroup, _)).then_some(here));
            let inner_loop =
                outer_loop.or_else(|| matches!(kind, Kind::Loop(..)).then(|| (here, here + size(kind) + 1)));
            kind.blocks().iter().for_each(|inner| self.block(module, inner, inner_loop));
        }
        self.barriers.extend(barriers.into_iter().map(|position| (position, self.position + 1)));
    }

    /// Whether every access to `later` comes after a barrier that follows every access to `earlier`.
    pub fn separated(&self, earlier: Span, later: Span) -> bool {
        self.barriers.iter().any(|&(at, end)| earlier.last <= at && at < later.first && later.last <= end)
    }
}

/// Makes barriers cover device memory, and buffers coherent, only where invocations could exchange
/// data through them. Both cost time.
pub fn order_device_memory(module: &mut Module) {
    let spans = Spans::new(module);
    let ordered = module.body.any(&Kind::orders_memory);
    let (mut position, mut barriers) = (0, Vec::new());
    module.body.visit(&mut |statement| {
        position += 1;
        barriers.extend(
            matches!(statement.kind, Kind::Barrier(BarrierScope::Workgroup | BarrierScope::Subgroup, _))
                .then_some((position, false)),
        );
    });
    for (memory, span) in module.memories.iter_mut().zip(&spans.memories) {
        let (Space::Buffer(buffer), Some(span @ Span { written: true, .. })) = (&mut memory.space, span) else {
            continue;
        };
        buffer.coherent = ordered;
        for (_, covers) in barriers.iter_mut().filter(|(at, _)| (span.first..span.last).contains(at)) {
            *covers = true;
            buffer.coherent |= span.loaded && span.stored;
        }
    }
    mark(&mut module.body, &mut barriers.into_iter().map(|(_, covers)| covers));
}

fn mark(block: &mut Block, covers: &mut impl Iterator<Item = bool>) {
    for statement in &mut block.statements {
        if let Kind::Barrier(BarrierScope::Workgroup | BarrierScope::Subgroup, device) = &mut statement.kind {
            *device = covers.next().unwrap_or(true);
        }
        statement.kind.blocks_mut().iter_mut().for_each(|inner| mark(inner, covers));
    }
}
