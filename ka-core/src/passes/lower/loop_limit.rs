//! Turns a driver's silent limit on loops into a fault.
//!
//! Such a driver has one budget of passes for all the loops of a kernel. Once that is spent, every
//! loop ends after one pass. So a loop of several passes, at the kernel's end, shows whether it was.

use crate::ir::{BinaryOp, Block, Builder, Id, Join, Jump, Kind, Loop, Module, Ty};
use crate::message::{Message, Text};
use crate::passes::rebuild::Rebuilder;
use crate::signature::SERIAL;

const TEXT: &str = "the driver ended a loop early: lavapipe before version 26 allows a kernel's loops 65,535 passes in \
                    all; use the `cpu` device, or a newer lavapipe";

pub fn run(module: &mut Module) {
    let mut first_loop = None;
    module.body.visit(&mut |statement| {
        first_loop = first_loop.or(matches!(statement.kind, Kind::Loop(_)).then_some(statement.location));
    });
    let Some(location) = first_loop else { return };
    let mut copy = Rebuilder::new(module);
    copy.statements(&mut (), &module.body);
    let builder = &mut copy.builder;
    builder.location = location;
    let message = Message { location, text: Text::Builtin(TEXT), args: Vec::new(), words: 0, stderr: false };
    let message = builder.module.messages.push(message);
    let is_whole = probe(builder);
    builder.check(is_whole, message, Vec::new());
    *module = copy.builder.finish();
}

/// Whether a short loop runs to its end. Its length and its result hang on a parameter, so that the driver keeps it.
fn probe(builder: &mut Builder) -> Id {
    let serial = builder.param(Ty::I32, SERIAL, u64::MAX);
    let passes = builder.binary_with(BinaryOp::And, serial, 1);
    // A loop that is cut after one pass can still count to two, since the driver computes `next` again afterwards.
    let passes = builder.binary_with(BinaryOp::Add, passes, 4);
    let [head, exit] = [(); 2].map(|()| Join { label: builder.label(), params: vec![builder.result(Ty::I32)] });
    let counted = exit.params[0];

    builder.begin();
    let next = builder.binary_with(BinaryOp::Add, head.params[0], 1);
    let goes_on = builder.binary(BinaryOp::ULt, next, passes);
    let stays = builder.label();
    let arms = [Jump::to(stays), Jump { label: exit.label, args: vec![next] }].map(Block::empty);
    builder.push_if(goes_on, arms, Join::at(stays));
    let body = Box::new(builder.end(Jump { label: head.label, args: vec![next] }));

    let initial = vec![builder.word(0)];
    builder.push(Kind::Loop(Loop { head, initial, body, exit }));
    builder.binary(BinaryOp::Eq, counted, passes)
}
