//! Finds the assignments that closures must watch.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::walk::{FieldPath, children};
use crate::syntax::{Code, Expr};

type Node = &'static Expr;

/// For each function or closure, the left sides of its assignments to what its closures may borrow.
#[derive(Default)]
pub struct Watched(FxHashMap<*const Code, Rc<[Node]>>);

impl Watched {
    pub fn of(&mut self, code: &'static Code) -> Rc<[Node]> {
        self.0.entry(code).or_insert_with(|| find_targets(code)).clone()
    }
}

fn find_targets(code: &'static Code) -> Rc<[Node]> {
    let mut captured = FxHashSet::default();
    let mut targets = Vec::new();
    let mut pending = vec![code.body];
    while let Some(expr) = pending.pop() {
        match *expr {
            Expr::Closure(_, captures, false) => captured.extend(captures.iter().copied()),
            Expr::Assign(target, ..) => targets.push(target),
            _ => {}
        }
        pending.extend(children(expr));
    }
    targets.retain(|target| FieldPath::of(target).is_some_and(|path| captured.contains(&path.local)));
    targets.into()
}
