//! Finds the assignments that closures must watch.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::walk::{FieldPath, children};
use crate::syntax::{Code, Expr, Local};

/// What the closures directly in a function or closure may borrow.
pub struct Borrowable {
    /// In rising order.
    pub locals: Vec<Local>,
    /// The left sides of the assignments to those.
    pub assigned: Vec<FieldPath>,
}

/// The answer for each function or closure that has been entered.
#[derive(Default)]
pub struct Watched(FxHashMap<*const Code, Rc<Borrowable>>);

impl Watched {
    pub fn of(&mut self, code: &'static Code) -> Rc<Borrowable> {
        self.0.entry(code).or_insert_with(|| Rc::new(survey(code))).clone()
    }
}

fn survey(code: &'static Code) -> Borrowable {
    let mut locals = Vec::new();
    let mut assigned = Vec::new();
    let mut pending = vec![code.body];
    while let Some(expr) = pending.pop() {
        match *expr {
            Expr::Closure(_, captures, false) => locals.extend(captures),
            Expr::Assign(target, ..) => assigned.extend(FieldPath::of(target)),
            _ => {}
        }
        pending.extend(children(expr));
    }
    locals.sort_unstable();
    locals.dedup();
    assigned.retain(|path| locals.binary_search(&path.local).is_ok());
    assigned.sort_unstable();
    assigned.dedup();
    Borrowable { locals, assigned }
}
