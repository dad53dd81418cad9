//! Copies a module through a [`Builder`], which simplifies it. Passes change it on the way.

use crate::ir::{Address, Block, Builder, Def, Id, Join, Jump, Kind, Label, Merge, Module, Statement, Term};

/// The copy, folded again with all that is now known.
pub fn simplify(module: &Module) -> Module {
    let mut copy = Rebuilder::new(module);
    copy.statements(&mut (), &module.body);
    copy.builder.finish()
}

/// The changes that a pass makes. Returning a jump ends the current block with it.
pub trait Pass: Sized {
    fn statement(&mut self, copy: &mut Rebuilder<'_>, statement: &Statement) -> Option<Jump> {
        copy.statement(self, statement)
    }

    /// Whether this loop can change [`Rebuilder::state`].
    fn changes_state(&self, _loop: &Kind) -> bool {
        false
    }

    /// Runs at the start of a loop's body.
    fn loop_head(&mut self, _copy: &mut Rebuilder<'_>, _loop: &Kind) {}

    /// Runs before a block's jump.
    fn block_end(&mut self, _copy: &mut Rebuilder<'_>) {}
}

impl Pass for () {}

pub struct Rebuilder<'a> {
    pub old: &'a Module,
    pub builder: Builder,
    /// The new value of each old one that has been copied.
    pub values: Vec<Option<Id>>,
    /// Variables of the pass, which every jump carries along.
    pub state: Vec<Id>,
    /// The new label of each old one, and whether its jumps carry the state.
    labels: Vec<(Label, bool)>,
}

impl<'a> Rebuilder<'a> {
    pub fn new(old: &'a Module) -> Self {
        let header = Module {
            values: Vec::new(),
            bounds: Vec::new(),
            body: Block::default(),
            memories: old.memories.clone(),
            messages: old.messages.clone(),
            tables: old.tables.clone(),
            ..*old
        };
        Self {
            old,
            builder: Builder::new(header),
            values: vec![None; old.values.len()],
            state: Vec::new(),
            labels: vec![(Label(0), false); old.labels as usize],
        }
    }

    pub fn value(&mut self, id: Id) -> Id {
        let new = self.values[id.0 as usize].unwrap_or_else(|| self.builder.value(self.old.ty(id), self.old.def(id)));
        self.builder.known(new).map_or(new, |bits| self.builder.constant(self.old.ty(id), bits))
    }

    pub fn all(&mut self, ids: &[Id]) -> Vec<Id> {
        ids.iter().map(|&id| self.value(id)).collect()
    }

    pub fn define(&mut self, old: &[Id], new: &[Id]) {
        old.iter().zip(new).for_each(|(old, &new)| self.values[old.0 as usize] = Some(new));
    }

    fn fresh(&mut self, old: &[Id]) -> Vec<Id> {
        let new: Vec<Id> = old.iter().map(|&id| self.builder.result(self.old.ty(id))).collect();
        self.define(old, &new);
        new
    }

    pub fn address(&mut self, address: &Address) -> Address {
        let terms =
            address.terms.iter().map(|term| Term { index: self.value(term.index), len: self.value(term.len), ..*term });
        Address { terms: terms.collect(), ..*address }
    }

    /// A jump to an old label, with new arguments.
    pub fn jump(&self, label: Label, mut args: Vec<Id>) -> Jump {
        let (label, with_state) = self.labels[label.0 as usize];
        args.extend(self.state.iter().filter(|_| with_state));
        Jump { label, args }
    }

    /// Copies the statements of a block, up to one that always jumps away.
    pub fn statements(&mut self, pass: &mut impl Pass, block: &Block) -> Option<Jump> {
        let jump = block.statements.iter().find_map(|statement| {
            self.builder.location = statement.location;
            pass.statement(self, statement)
        });
        pass.block_end(self);
        jump
    }

    fn contents(&mut self, pass: &mut impl Pass, block: &Block) -> Jump {
        self.statements(pass, block).unwrap_or_else(|| {
            let args = self.all(&block.jump.args);
            self.jump(block.jump.label, args)
        })
    }

    /// Copies a load, to a new address.
    pub fn load(&mut self, results: &[Id], address: Address, bytes: u32) {
        if let [result] = *results {
            let new = self.builder.load(self.old.ty(result), address, bytes);
            self.define(results, &[new]);
        } else {
            let new = self.fresh(results);
            self.builder.push(Kind::Load(new, address, bytes));
        }
    }

    /// Copies one statement.
    pub fn statement(&mut self, pass: &mut impl Pass, statement: &Statement) -> Option<Jump> {
        match &statement.kind {
            Kind::Let(id) => {
                let def: Def = self.old.def(*id).map(|operand| self.value(operand));
                let new = self.builder.value(self.old.ty(*id), def);
                self.define(&[*id], &[new]);
            }
            Kind::Load(results, address, bytes) => {
                let address = self.address(address);
                self.load(results, address, *bytes);
            }
            Kind::Store(values, address, bytes) => {
                let kind = Kind::Store(self.all(values), self.address(address), *bytes);
                self.builder.push(kind);
            }
            Kind::Atomic(result, op, args, address, order) => {
                let kind = Kind::Atomic(self.fresh(&[*result])[0], *op, self.all(args), self.address(address), *order);
                self.builder.push(kind);
            }
            Kind::Subgroup(results, op, args) => {
                let kind = Kind::Subgroup(self.fresh(results), *op, self.all(args));
                self.builder.push(kind);
            }
            Kind::Barrier(..) => self.builder.push(statement.kind.clone()),
            Kind::Check(condition, message, words) => {
                let (condition, words) = (self.value(*condition), self.all(words));
                self.builder.check(condition, *message, words);
            }
            Kind::If(condition, arms, exit) => return self.branch(pass, *condition, arms, exit),
            Kind::Scope(body, exit) => return self.scope(pass, body, exit),
            Kind::Loop(head, first, body, exit) => {
                let mut merge = self.open(exit);
                let with_state = pass.changes_state(&statement.kind);
                let (mut first, mut params) = (self.all(first), self.fresh(&head.params));
                if with_state {
                    first.extend(&self.state);
                    self.state = self.state.iter().map(|&id| self.builder.result(self.builder.ty(id))).collect();
                    params.extend(&self.state);
                }
                let label = self.builder.label();
                self.labels[head.label.0 as usize] = (label, with_state);
                self.builder.begin();
                pass.loop_head(self, &statement.kind);
                let jump = self.contents(pass, body);
                let mut blocks = [self.builder.end(jump)];
                self.join(&mut merge, &blocks, exit);
                let exit = merge.finish(&mut blocks);
                let [body] = blocks;
                self.builder.location = statement.location;
                self.builder.push(Kind::Loop(Join { label, params }, first, Box::new(body), exit));
            }
        }
        None
    }

    fn open(&mut self, exit: &Join) -> Merge {
        let merge = Merge::new(&mut self.builder);
        self.labels[exit.label.0 as usize] = (merge.label(), true);
        merge
    }

    /// Takes the values and the state that a construct ends with.
    fn arrive(&mut self, exit: &Join, values: &[Id]) {
        self.define(&exit.params, values);
        self.state = values[exit.params.len()..].to_vec();
    }

    fn join(&mut self, merge: &mut Merge, blocks: &[Block], exit: &Join) {
        let mut rows: Vec<Vec<Id>> = Vec::new();
        for block in blocks {
            block.visit_jumps(&mut |jump| rows.extend((jump.label == merge.label()).then(|| jump.args.clone())));
        }
        if rows.is_empty() {
            // What follows never runs, but it still needs values.
            let types: Vec<_> = exit
                .params
                .iter()
                .map(|&id| self.old.ty(id))
                .chain(self.state.iter().map(|&id| self.builder.ty(id)))
                .collect();
            rows.push(types.into_iter().map(|ty| self.builder.constant(ty, 0)).collect());
        }
        let column = |index: usize| rows.iter().map(|row| Some(row[index])).collect::<Vec<_>>();
        let values: Vec<Id> = (0..rows[0].len()).map(|index| merge.value(&mut self.builder, &column(index))).collect();
        self.arrive(exit, &values);
    }

    fn scope(&mut self, pass: &mut impl Pass, body: &Block, exit: &Join) -> Option<Jump> {
        let location = self.builder.location;
        let mut merge = self.open(exit);
        if body.jumps_to(exit.label) == usize::from(body.jump.label == exit.label) {
            let jump = self.contents(pass, body);
            if jump.label != merge.label() {
                return Some(jump);
            }
            self.arrive(exit, &jump.args);
            return None;
        }
        self.builder.begin();
        let jump = self.contents(pass, body);
        let mut blocks = [self.builder.end(jump)];
        self.join(&mut merge, &blocks, exit);
        let exit = merge.finish(&mut blocks);
        let [body] = blocks;
        self.builder.location = location;
        self.builder.push(Kind::Scope(Box::new(body), exit));
        None
    }

    fn branch(&mut self, pass: &mut impl Pass, condition: Id, arms: &[Block; 2], exit: &Join) -> Option<Jump> {
        let condition = self.value(condition);
        if let Some(holds) = self.builder.known(condition) {
            return self.scope(pass, &arms[1 - holds as usize], exit);
        }
        let location = self.builder.location;
        let mut merge = self.open(exit);
        let before = self.state.clone();
        let mut arms = [true, false].map(|holds| {
            self.state.clone_from(&before);
            self.builder.begin();
            self.builder.assume(condition, holds);
            let jump = self.contents(pass, &arms[usize::from(!holds)]);
            self.builder.end(jump)
        });
        self.builder.location = location;
        if self.builder.can_speculate(&arms, merge.label()) {
            let [then, otherwise] = arms.each_ref().map(|arm| arm.jump.args.clone());
            self.builder.speculate(condition, arms);
            let values: Vec<Id> =
                then.into_iter().zip(otherwise).map(|(a, b)| self.builder.select(condition, a, b)).collect();
            self.arrive(exit, &values);
        } else {
            self.join(&mut merge, &arms, exit);
            let exit = merge.finish(&mut arms);
            self.builder.push_if(condition, arms, exit);
        }
        None
    }
}
