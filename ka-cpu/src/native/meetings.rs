//! Passes from one invocation to the next: at the kernel's end, at barriers and at subgroup operations.
//!
//! A subgroup's lanes take turns until they reach a meeting of the whole workgroup, and then the next subgroup's do.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{AbiParam, Block, InstBuilder, JumpTableData, Signature, Value, types};
use cranelift_frontend::Variable;
use ka_core::ir::{Builtin, Subgroup, Ty};

use super::exchange;
use super::translator::{Frame, PLAIN, Translator};

/// The number of the meeting at the kernel's end. As a place to go on from, it is the start.
const END: u64 = 0;

/// The blocks and the variables that say whose turn it is.
pub struct Turns {
    dispatch: Block,
    failure: Block,
    /// The meeting that this subgroup's lanes go on from, and that from which the next subgroup's will.
    from: Variable,
    group_from: Variable,
    /// The meeting that the last lane reached, and the last of the whole workgroup that one reached.
    reached: Variable,
    group_reached: Variable,
}

impl Translator<'_> {
    /// Starts with the first lane, and leaves the builder at the kernel's start.
    pub fn start_turns(&mut self) -> Turns {
        let zero = self.integer(types::I32, END);
        let [from, group_from, reached, group_reached] = [(); 4].map(|()| {
            let variable = self.out.declare_var(types::I32);
            self.out.def_var(variable, zero);
            variable
        });
        let [dispatch, failure, start] = [(); 3].map(|()| self.out.create_block());
        for stop in self.stops {
            self.out.append_block_param(stop, types::I32);
        }
        self.go_to_first_lane();
        self.out.ins().jump(if self.frame.is_per_lane { dispatch } else { start }, &[]);
        self.resumptions.push(start);
        self.out.switch_to_block(start);
        Turns { dispatch, failure, from, group_from, reached, group_reached }
    }

    fn go_to_first_lane(&mut self) {
        let first_frame = self.plus(self.arguments.local, Frame::start(self.kernel));
        self.out.def_var(self.lane, self.arguments.first_lane);
        self.out.def_var(self.own_frame, first_frame);
    }

    /// Moves on or back by some lanes, and returns the new one.
    fn move_by(&mut self, lanes: i64) -> Value {
        if self.frame.is_per_lane {
            let frame = self.in_frame((lanes as u64).wrapping_mul(self.frame.stride()));
            self.out.def_var(self.own_frame, frame);
        }
        let lane = self.out.use_var(self.lane);
        let lane = self.plus(lane, lanes as u64);
        self.out.def_var(self.lane, lane);
        lane
    }

    /// Ends the lane's turn at a meeting, and leaves the builder where it goes on.
    pub fn meet(&mut self, is_of_subgroup: bool) {
        let number = self.integer(types::I32, self.resumptions.len() as u64);
        self.out.ins().jump(self.stops[usize::from(is_of_subgroup)], &[number.into()]);
        let resumption = self.new_block();
        self.resumptions.push(resumption);
        self.out.switch_to_block(resumption);
        self.stretch += 1;
    }

    /// The first lane to go on does the operation for all.
    pub fn subgroup(&mut self, Subgroup { results, op, operands }: &Subgroup) {
        let slots =
            [results[0], operands[0], operands[operands.len() - 1]].map(|id| self.frame.slot(id, self.module.ty(id)));
        for (&id, &slot) in operands.iter().zip(&slots[1..]) {
            // Other values are stored where they are defined.
            if self.module.def(id).is_global() {
                let value = self.value(id);
                let address = self.in_frame(slot);
                self.out.ins().store(PLAIN, value, address, 0);
            }
        }
        self.meet(true);
        let [first, rest] = [(); 2].map(|()| self.new_block());
        let lane = self.builtin(Builtin::Lane);
        self.out.ins().brif(lane, rest, &[], first, &[]);
        self.out.switch_to_block(first);
        let mut signature = Signature::new(self.out.func.signature.call_conv);
        signature.params.extend([types::I64; 4].map(AbiParam::new));
        let signature = self.out.import_signature(signature);
        let callee = self.integer(types::I64, exchange::function(*op) as usize as u64);
        let [result, left, right] = slots.map(|slot| self.in_frame(slot));
        let stride = self.integer(types::I64, self.frame.stride());
        self.out.ins().call_indirect(signature, callee, &[result, left, right, stride]);
        self.out.ins().jump(rest, &[]);
        self.out.switch_to_block(rest);
        debug_assert_eq!((results.len(), self.module.ty(results[0])), (1, Ty::I32));
    }

    /// Call this where a lane has ended.
    pub fn finish_turns(&mut self, turns: &Turns) {
        let [next, done] = [(); 2].map(|()| self.out.create_block());
        if self.frame.is_per_lane {
            let end = self.integer(types::I32, END);
            self.out.ins().jump(self.stops[0], &[end.into()]);
            self.stop_for_workgroup(turns, done);
            self.stop_for_subgroup(turns);
            self.dispatch(turns);
        } else {
            let lane = self.move_by(1);
            let goes_on = self.out.ins().icmp(IntCC::UnsignedLessThan, lane, self.arguments.end_lane);
            self.out.ins().brif(goes_on, self.resumptions[0], &[], next, &[]);
            self.out.switch_to_block(next);
            self.out.ins().jump(done, &[]);
        }
        self.leave(done, 1);
    }

    fn leave(&mut self, block: Block, status: u64) {
        self.out.switch_to_block(block);
        let status = self.integer(types::I32, status);
        self.out.ins().return_(&[status]);
    }

    /// Fails unless the earlier lanes, if there are any, reached this meeting too. A frame would otherwise be read that
    /// was never written, and could hold any index.
    fn check_meeting(&mut self, turns: &Turns, number: Value, reached: Variable, earlier_lanes: Builtin) {
        let [differs, agrees] = [(); 2].map(|()| self.out.create_block());
        let expected = self.out.use_var(reached);
        let is_same = self.out.ins().icmp(IntCC::Equal, number, expected);
        self.out.ins().brif(is_same, agrees, &[], differs, &[]);
        self.out.set_cold_block(differs);
        self.out.switch_to_block(differs);
        self.out.def_var(reached, number);
        let earlier = self.builtin(earlier_lanes);
        self.out.ins().brif(earlier, turns.failure, &[], agrees, &[]);
        self.out.switch_to_block(agrees);
    }

    fn stop_for_workgroup(&mut self, turns: &Turns, done: Block) {
        let has_subgroups = self.module.subgroup_size.is_some();
        let [next, all_here, again] = [(); 3].map(|()| self.out.create_block());
        self.out.switch_to_block(self.stops[0]);
        let number = self.out.block_params(self.stops[0])[0];
        self.check_meeting(turns, number, turns.group_reached, Builtin::Local);
        if has_subgroups {
            self.check_meeting(turns, number, turns.reached, Builtin::Lane);
        }
        let lane = self.move_by(1);
        let is_last = self.out.ins().icmp(IntCC::Equal, lane, self.arguments.end_lane);
        self.out.ins().brif(is_last, all_here, &[], next, &[]);

        self.out.switch_to_block(next);
        if has_subgroups {
            let in_subgroup = self.builtin(Builtin::Lane);
            let [own, of_group] = [turns.from, turns.group_from].map(|variable| self.out.use_var(variable));
            let from = self.out.ins().select(in_subgroup, own, of_group);
            self.out.def_var(turns.from, from);
        }
        self.out.ins().jump(turns.dispatch, &[]);

        self.out.switch_to_block(all_here);
        self.out.ins().brif(number, again, &[], done, &[]);
        self.out.switch_to_block(again);
        self.go_to_first_lane();
        self.out.def_var(turns.from, number);
        self.out.def_var(turns.group_from, number);
        self.out.ins().jump(turns.dispatch, &[]);
    }

    fn stop_for_subgroup(&mut self, turns: &Turns) {
        let all_here = self.out.create_block();
        self.out.switch_to_block(self.stops[1]);
        let number = self.out.block_params(self.stops[1])[0];
        self.check_meeting(turns, number, turns.reached, Builtin::Lane);
        self.move_by(1);
        let in_subgroup = self.builtin(Builtin::Lane);
        self.out.ins().brif(in_subgroup, turns.dispatch, &[], all_here, &[]);
        self.out.switch_to_block(all_here);
        self.move_by(-i64::from(self.module.subgroup_size.unwrap_or(1)));
        self.out.def_var(turns.from, number);
        self.out.ins().jump(turns.dispatch, &[]);
    }

    fn dispatch(&mut self, turns: &Turns) {
        self.out.switch_to_block(turns.dispatch);
        let from = self.out.use_var(turns.from);
        let graph = &mut self.out.func.dfg;
        let targets: Vec<_> = self.resumptions.iter().map(|&block| graph.block_call(block, &[])).collect();
        let table = JumpTableData::new(graph.block_call(turns.failure, &[]), &targets);
        let table = self.out.create_jump_table(table);
        self.out.ins().br_table(from, table);
        self.out.set_cold_block(turns.failure);
        self.leave(turns.failure, 0);
    }
}
