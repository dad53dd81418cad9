//! Copies a module through a [`Builder`], which simplifies it. A [`Rewrite`] changes it on the way.

use crate::ir::{
    Address, Atomic, Block, Builder, Check, Id, If, IndexVec, Join, Jump, Kind, Label, Load, Loop, Matrix, Merge,
    Module, Scope, Statement, Store, Subgroup, Term, Ty,
};

/// The changes that a pass makes to the copy. `()` makes none.
pub trait Rewrite: Sized {
    /// Copies a statement. Returning a jump ends the current block with it.
    fn statement(&mut self, copy: &mut Rebuilder<'_>, statement: &Statement) -> Option<Jump> {
        copy.statement(self, statement)
    }

    /// Whether a pass of this loop can change the variable at this position of [`Rebuilder::state`].
    fn changes(&self, _repeat: &Loop, _variable: usize) -> bool {
        true
    }

    /// Runs at the start of a loop's body.
    fn loop_head(&mut self, _copy: &mut Rebuilder<'_>, _repeat: &Loop) {}

    /// Runs before a block's jump.
    fn block_end(&mut self, _copy: &mut Rebuilder<'_>) {}
}

impl Rewrite for () {}

/// A copy in the making. Its methods take parts of the old module, and give parts of the new one.
pub struct Rebuilder<'a> {
    pub old: &'a Module,
    pub builder: Builder,
    /// The new value of each old one that has been copied.
    pub values: IndexVec<Id, Option<Id>>,
    /// Variables of the rewrite, which every jump carries along after its own arguments.
    pub state: Vec<Id>,
    labels: IndexVec<Label, NewLabel>,
}

#[derive(Clone)]
struct NewLabel {
    label: Label,
    /// The positions of the state that its jumps carry.
    carried: Vec<usize>,
}

impl<'a> Rebuilder<'a> {
    pub fn new(old: &'a Module) -> Self {
        let header = Module {
            values: IndexVec::new(),
            body: Block::default(),
            memories: old.memories.clone(),
            messages: old.messages.clone(),
            extents: old.extents.clone(),
            ..*old
        };
        Self {
            old,
            builder: Builder::new(header),
            values: old.per_value(None),
            state: Vec::new(),
            labels: old.per_label(NewLabel { label: Label::END, carried: Vec::new() }),
        }
    }

    /// Copies the whole body, after whatever has been built so far.
    pub fn finish(mut self, rewrite: &mut impl Rewrite) -> Module {
        self.statements(rewrite, &self.old.body);
        self.builder.finish()
    }

    pub fn value(&mut self, id: Id) -> Id {
        let ty = self.old.ty(id);
        let new = self.values[id].unwrap_or_else(|| self.builder.value(ty, self.old.def(id)));
        self.builder.known(new).map_or(new, |bits| self.builder.constant(ty, bits))
    }

    pub fn all(&mut self, ids: &[Id]) -> Vec<Id> {
        ids.iter().map(|&id| self.value(id)).collect()
    }

    pub fn define(&mut self, old: &[Id], new: &[Id]) {
        old.iter().zip(new).for_each(|(&old, &new)| self.values[old] = Some(new));
    }

    /// New results for a statement to define.
    fn fresh(&mut self, old: &[Id]) -> Vec<Id> {
        let new: Vec<Id> = old.iter().map(|&id| self.builder.result(self.old.ty(id))).collect();
        self.define(old, &new);
        new
    }

    pub fn address(&mut self, address: &Address) -> Address {
        let term = |term: &Term| Term { index: self.value(term.index), len: self.value(term.len), ..*term };
        Address { terms: address.terms.iter().map(term).collect(), ..*address }
    }

    /// A jump to an old label, with new arguments.
    pub fn jump(&self, label: Label, mut args: Vec<Id>) -> Jump {
        let NewLabel { label, carried } = &self.labels[label];
        args.extend(carried.iter().map(|&variable| self.state[variable]));
        Jump { label: *label, args }
    }

    /// A jump to an old destination, where its values do not matter.
    pub fn jump_with_zeros(&mut self, join: &Join) -> Jump {
        let zeros = join.params.iter().map(|&id| self.builder.constant(self.old.ty(id), 0)).collect();
        self.jump(join.label, zeros)
    }

    /// Copies the statements of a block, up to one that always jumps away.
    pub fn statements(&mut self, rewrite: &mut impl Rewrite, block: &Block) -> Option<Jump> {
        let jump = block.statements.iter().find_map(|statement| {
            self.builder.location = statement.location;
            rewrite.statement(self, statement)
        });
        rewrite.block_end(self);
        jump
    }

    /// Copies a block into the current one, and returns the jump that should end it.
    fn contents(&mut self, rewrite: &mut impl Rewrite, block: &Block) -> Jump {
        self.statements(rewrite, block).unwrap_or_else(|| {
            let args = self.all(&block.jump.args);
            self.jump(block.jump.label, args)
        })
    }

    /// Copies a load, to a new address.
    pub fn load(&mut self, load: &Load, address: Address) {
        if let [result] = load.results[..] {
            let new = self.builder.load(self.old.ty(result), address, load.bytes);
            self.define(&[result], &[new]);
        } else {
            let results = self.fresh(&load.results);
            self.builder.push(Kind::Load(Load { results, address, ..*load }));
        }
    }

    /// Copies one statement.
    pub fn statement(&mut self, rewrite: &mut impl Rewrite, statement: &Statement) -> Option<Jump> {
        match &statement.kind {
            Kind::Let(id) => {
                let def = self.old.def(*id).map(|operand| self.value(operand));
                let new = self.builder.value(self.old.ty(*id), def);
                self.define(&[*id], &[new]);
            }
            Kind::Load(load) => {
                let address = self.address(&load.address);
                self.load(load, address);
            }
            Kind::Store(store) => {
                let store = Store { values: self.all(&store.values), address: self.address(&store.address), ..*store };
                self.builder.push(Kind::Store(store));
            }
            Kind::Prefetch(address) => {
                let address = self.address(address);
                self.builder.push(Kind::Prefetch(address));
            }
            Kind::Atomic(atomic) => {
                let result = self.fresh(&[atomic.result])[0];
                let operands = self.all(&atomic.operands);
                let address = self.address(&atomic.address);
                self.builder.push(Kind::Atomic(Atomic { result, operands, address, ..*atomic }));
            }
            Kind::Subgroup(subgroup) => {
                let results = self.fresh(&subgroup.results);
                let operands = self.all(&subgroup.operands);
                self.builder.push(Kind::Subgroup(Subgroup { results, operands, ..*subgroup }));
            }
            Kind::Matrix(matrix) => {
                let result = self.fresh(matrix.result.as_slice()).pop();
                let operands = self.all(&matrix.operands);
                let address = matrix.address.as_ref().map(|address| self.address(address));
                self.builder.push(Kind::Matrix(Matrix { result, operands, address, ..*matrix }));
            }
            Kind::Barrier(barrier) => self.builder.push(Kind::Barrier(*barrier)),
            Kind::Check(Check { condition, message, words }) => {
                let condition = self.value(*condition);
                let words = self.all(words);
                self.builder.check(condition, *message, words);
            }
            Kind::If(branch) => return self.branch(rewrite, branch),
            Kind::Scope(Scope { body, exit }) => return self.scope(rewrite, body, exit),
            Kind::Loop(repeat) => {
                let initial = self.all(&repeat.initial);
                self.repeat_from(rewrite, repeat, initial);
            }
        }
        None
    }

    /// Starts a construct that ends at the copy of `exit`.
    fn open(&mut self, exit: &Join) -> Merge {
        let merge = Merge::new(&mut self.builder);
        self.labels[exit.label] = NewLabel { label: merge.label(), carried: (0..self.state.len()).collect() };
        merge
    }

    /// Takes the values and the state that a construct ends with.
    fn arrive(&mut self, exit: &Join, values: &[Id]) {
        self.define(&exit.params, values);
        self.state = values[exit.params.len()..].to_vec();
    }

    /// Ends a construct. Only the arguments on which its jumps differ become parameters of the exit.
    fn close(&mut self, mut merge: Merge, blocks: &mut [Block], exit: &Join) -> Join {
        let mut rows: Vec<Vec<Id>> = Vec::new();
        for block in blocks.iter() {
            block.visit_jumps(&mut |jump| rows.extend((jump.label == merge.label()).then(|| jump.args.clone())));
        }
        if rows.is_empty() {
            // What follows never runs, but it still needs values.
            let mut types: Vec<Ty> = exit.params.iter().map(|&id| self.old.ty(id)).collect();
            types.extend(self.state.iter().map(|&id| self.builder.ty(id)));
            rows.push(types.into_iter().map(|ty| self.builder.constant(ty, 0)).collect());
        }
        let column = |index: usize| rows.iter().map(|row| Some(row[index])).collect::<Vec<_>>();
        let values: Vec<Id> = (0..rows[0].len()).map(|index| merge.value(&mut self.builder, &column(index))).collect();
        self.arrive(exit, &values);
        merge.finish(blocks)
    }

    /// Copies a loop, with new values for its first pass.
    pub fn repeat_from(&mut self, rewrite: &mut impl Rewrite, repeat: &Loop, mut initial: Vec<Id>) {
        let location = self.builder.location;
        let merge = self.open(&repeat.exit);
        let carried: Vec<usize> = (0..self.state.len()).filter(|&variable| rewrite.changes(repeat, variable)).collect();
        let mut params = self.fresh(&repeat.head.params);
        for &variable in &carried {
            let before = self.state[variable];
            self.state[variable] = self.builder.result(self.builder.ty(before));
            initial.push(before);
            params.push(self.state[variable]);
        }
        let label = self.builder.label();
        self.labels[repeat.head.label] = NewLabel { label, carried };
        self.builder.begin();
        rewrite.loop_head(self, repeat);
        let jump = self.contents(rewrite, &repeat.body);
        let mut body = Box::new(self.builder.end(jump));
        let exit = self.close(merge, std::slice::from_mut(&mut body), &repeat.exit);
        self.builder.location = location;
        self.builder.push(Kind::Loop(Loop { head: Join { label, params }, initial, body, exit }));
    }

    /// Copies a block whose jumps to `exit` go on to what is copied next. A jump that it always makes is returned.
    pub fn scope(&mut self, rewrite: &mut impl Rewrite, body: &Block, exit: &Join) -> Option<Jump> {
        if body.leaves_early(exit.label) {
            self.enclose(exit, |copy| copy.contents(rewrite, body));
            return None;
        }
        let merge = self.open(exit);
        let jump = self.contents(rewrite, body);
        if jump.label != merge.label() {
            return Some(jump);
        }
        self.arrive(exit, &jump.args);
        None
    }

    /// Makes a scope that ends at the copy of `exit`. `contents` fills it, and gives its last jump.
    pub fn enclose(&mut self, exit: &Join, contents: impl FnOnce(&mut Self) -> Jump) {
        let location = self.builder.location;
        let merge = self.open(exit);
        self.builder.begin();
        let jump = contents(self);
        let mut body = Box::new(self.builder.end(jump));
        let exit = self.close(merge, std::slice::from_mut(&mut body), exit);
        self.builder.location = location;
        self.builder.push(Kind::Scope(Scope { body, exit }));
    }

    fn branch(&mut self, rewrite: &mut impl Rewrite, If { condition, arms, exit }: &If) -> Option<Jump> {
        let condition = self.value(*condition);
        if let Some(holds) = self.builder.known(condition) {
            return self.scope(rewrite, &arms[usize::from(holds == 0)], exit);
        }
        let location = self.builder.location;
        let merge = self.open(exit);
        let before = self.state.clone();
        let mut arms = [true, false].map(|holds| {
            self.state.clone_from(&before);
            self.builder.begin();
            self.builder.assume(condition, holds);
            let jump = self.contents(rewrite, &arms[usize::from(!holds)]);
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
            let exit = self.close(merge, &mut arms, exit);
            self.builder.push_if(condition, arms, exit);
        }
        None
    }
}
