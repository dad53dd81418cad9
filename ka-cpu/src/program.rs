//! A module with a register for each value. Values that are never live together share one, which
//! keeps a group's registers in the cache.

use ka_core::ir::{Block, Def, Id, Join, Kind, Module, UnaryOp};

pub struct Program {
    pub module: Module,
    /// By value.
    slots: Vec<u32>,
    /// By label: the registers that its jumps write. A loop's head has its own, apart from its
    /// parameters, because some lanes may go round while others still read those.
    pub incoming: Vec<Vec<u32>>,
    pub registers: usize,
    /// The values that need no statement.
    pub globals: Vec<Id>,
}

/// The positions, in program order, between which a register is in use.
#[derive(Clone, Copy)]
struct Interval {
    start: usize,
    end: usize,
}

struct Liveness<'a> {
    module: &'a Module,
    /// By value, then for the heads' incoming registers.
    intervals: Vec<Option<Interval>>,
    incoming: Vec<Vec<usize>>,
    /// The start of each open loop, and the values from before it that it reads.
    loops: Vec<(usize, Vec<usize>)>,
    position: usize,
}

/// A bitcast changes no bits, so it shares its operand's register.
fn source(module: &Module, id: Id) -> usize {
    if let Def::Unary(UnaryOp::Bitcast, operand) = module.def(id) { source(module, operand) } else { id.0 as usize }
}

impl Liveness<'_> {
    fn touch(&mut self, index: usize) {
        let interval = self.intervals[index].get_or_insert(Interval { start: self.position, end: 0 });
        interval.end = self.position;
        if let Some((_, read)) = self.loops.iter_mut().find(|open| open.0 > interval.start) {
            read.push(index);
        }
    }

    fn touch_all(&mut self, ids: &[Id]) {
        ids.iter().for_each(|&id| self.touch(source(self.module, id)));
    }

    fn block(&mut self, block: &Block) {
        for kind in block.statements.iter().map(|statement| &statement.kind) {
            self.position += 1;
            self.touch_all(&kind.operands(self.module));
            self.touch_all(kind.results());
            if let Some(Join { label, params }) = kind.exit() {
                self.incoming[label.0 as usize] = params.iter().map(|id| id.0 as usize).collect();
            }
            if let Kind::Loop(head, ..) = kind {
                let extra: Vec<usize> = (self.intervals.len()..).take(head.params.len()).collect();
                self.intervals.resize(self.intervals.len() + extra.len(), None);
                let mut kept: Vec<usize> = head.params.iter().map(|id| id.0 as usize).collect();
                kept.extend(&extra);
                kept.iter().for_each(|&index| self.touch(index));
                self.incoming[head.label.0 as usize] = extra;
                self.position += 1;
                self.loops.push((self.position, kept));
            }
            kind.blocks().iter().for_each(|inner| self.block(inner));
            if let Some((_, read)) = self.loops.pop_if(|_| matches!(kind, Kind::Loop(..))) {
                read.into_iter().for_each(|index| self.touch(index));
            }
            self.touch_all(kind.results());
        }
        self.position += 1;
        self.touch_all(&block.jump.args);
    }
}

impl Program {
    pub fn new(module: Module) -> Self {
        let values = module.values.len();
        let mut liveness = Liveness {
            module: &module,
            intervals: vec![None; values],
            incoming: vec![Vec::new(); module.labels as usize],
            loops: Vec::new(),
            position: 0,
        };
        liveness.block(&module.body);
        let Liveness { mut intervals, incoming, .. } = liveness;
        let globals: Vec<Id> = (0..values as u32)
            .map(Id)
            .filter(|&id| module.def(id).is_global() && intervals[id.0 as usize].is_some())
            .collect();
        globals.iter().for_each(|id| intervals[id.0 as usize] = Some(Interval { start: 0, end: usize::MAX }));

        let mut order: Vec<(usize, Interval)> =
            intervals.iter().enumerate().filter_map(|(index, interval)| Some((index, (*interval)?))).collect();
        order.sort_by_key(|(_, interval)| interval.start);
        let (mut slots, mut busy_until) = (vec![0; intervals.len()], Vec::new());
        for (index, Interval { start, end }) in order {
            let slot = busy_until.iter().position(|&until| until < start).unwrap_or(busy_until.len());
            busy_until.resize(busy_until.len().max(slot + 1), 0);
            (busy_until[slot], slots[index]) = (end, slot as u32);
        }
        Self {
            incoming: incoming.iter().map(|indices| indices.iter().map(|&index| slots[index]).collect()).collect(),
            slots: (0..values as u32).map(|id| slots[source(&module, Id(id))]).collect(),
            registers: busy_until.len(),
            globals,
            module,
        }
    }

    #[inline(always)]
    pub fn slot(&self, id: Id) -> usize {
        self.slots[id.0 as usize] as usize
    }
}
