//! Lists what the body of a closure does with the variables around it, field by field.

use super::evaluator::Evaluator;
use super::walk::{FieldPath, borrows_mutably, children};
use crate::syntax::{Code, Expr, Local, Pattern, SiteIndex, Statement};
use crate::types::{Callee, Form};

type Node = &'static Expr;

/// What is done with a place.
#[derive(Clone, Copy)]
pub enum Action {
    /// It is only named, as in `let _ = place`.
    Mention,
    /// It is borrowed, or something behind it is read.
    Read,
    /// It is copied or moved.
    Take,
    /// It is changed, unless it starts with this many references: then something behind it is.
    Write(usize),
    /// What lies behind this many `*` is changed.
    WriteBehind(usize),
    /// It is called, which changes it if it is a closure that changes what it captures.
    Call,
    /// It is a scrutinee.
    Match(&'static Pattern),
    /// It is the `..base` of a struct, which gives all the fields but these.
    Complete(&'static [(&'static str, Expr)]),
}

impl Action {
    /// Whether this is sure to be a mutable use.
    pub fn writes(self) -> bool {
        match self {
            Self::Match(pattern) => borrows_mutably(pattern),
            other => matches!(other, Self::Write(_) | Self::WriteBehind(_)),
        }
    }
}

/// A write to the place itself, whatever it holds.
pub const ASSIGN: Action = Action::Write(usize::MAX);
/// A write to the place, or through it if it is a reference.
pub const WRITE_THROUGH: Action = Action::Write(1);

/// One use of a variable, or of a field of it.
pub struct Use {
    pub path: FieldPath,
    pub action: Action,
    /// Whether it is in a `move` closure inside, which takes the place and acts on its own copy.
    pub is_moved: bool,
}

/// The state of listing the uses in one closure.
struct Survey<'e> {
    /// Its top frame is that of the code around the closure.
    evaluator: &'e mut Evaluator,
    captures: &'static [Local],
    in_move_closure: bool,
    uses: Vec<Use>,
}

impl Evaluator {
    /// The uses of `captures` in a closure that is written in the current function.
    pub(super) fn uses(&mut self, code: &'static Code, captures: &'static [Local]) -> Vec<Use> {
        let mut survey = Survey { evaluator: self, captures, in_move_closure: false, uses: Vec::new() };
        if !captures.is_empty() {
            survey.value(code.body);
        }
        survey.uses
    }
}

impl Survey<'_> {
    fn value(&mut self, expr: Node) {
        match *expr {
            Expr::Local(_) | Expr::Field(..) | Expr::Index(..) | Expr::Deref(..) => self.place(expr, &[Action::Take]),
            Expr::Borrow(inner, mutable) => self.place(inner, &[if mutable { ASSIGN } else { Action::Read }]),
            Expr::Assign(target, value, _) | Expr::Update(_, _, target, value, ..) => {
                self.place(target, &[ASSIGN]);
                self.value(value);
            }
            Expr::Compare(..) | Expr::Panic(..) | Expr::Print(..) => {
                children(expr).into_iter().for_each(|operand| self.place(operand, &[Action::Read]));
            }
            Expr::Method(site, receiver, args, _) => {
                let action = self.receiver(site);
                self.place(receiver, &[action]);
                self.arguments(site, args);
            }
            Expr::Call(site, args, _) => self.arguments(site, args),
            Expr::Coerce(inner, site) => {
                let form = self.evaluator.type_site(site).map_or(Form::Other, |ty| ty.form());
                self.expected(inner, form);
            }
            Expr::Invoke(function, args, _) => {
                self.place(function, &[Action::Call, Action::Take]);
                args.iter().for_each(|arg| self.value(arg));
            }
            Expr::Construct(_, _, fields, Some(base), _) => {
                fields.iter().for_each(|(_, value)| self.value(value));
                self.place(base, &[Action::Complete(fields)]);
            }
            Expr::Let(pattern, scrutinee, _) => self.place(scrutinee, &[Action::Match(pattern)]),
            Expr::Match(scrutinee, arms, _) => {
                let patterns = arms.iter().map(|arm| Action::Match(&arm.pattern));
                self.place(scrutinee, &patterns.chain([Action::Mention]).collect::<Vec<_>>());
                children(expr).into_iter().skip(1).for_each(|part| self.value(part));
            }
            Expr::Block(statements, tail) => {
                statements.iter().for_each(|statement| self.statement(statement));
                tail.into_iter().for_each(|tail| self.value(tail));
            }
            Expr::Closure(code, _, by_move) => {
                let outer = self.in_move_closure;
                self.in_move_closure |= by_move;
                self.value(code.body);
                self.in_move_closure = outer;
            }
            _ => children(expr).into_iter().for_each(|child| self.value(child)),
        }
    }

    fn arguments(&mut self, callee: SiteIndex, args: &'static [Expr]) {
        let forms = self.evaluator.parameter_forms(self.evaluator.stack.top().callee(callee), args.len());
        args.iter().zip(forms).for_each(|(arg, form)| self.expected(arg, form));
    }

    /// Where a `&mut` is expected, one in a place is borrowed again.
    fn expected(&mut self, expr: Node, form: Form) {
        match form {
            Form::Reference { mutable: true, .. } => self.place(expr, &[WRITE_THROUGH, Action::Take]),
            _ => self.value(expr),
        }
    }

    fn statement(&mut self, statement: &'static Statement) {
        match statement {
            Statement::Expr(expr) => self.value(expr),
            Statement::Let(pattern, value, otherwise, _) => {
                value.iter().for_each(|value| self.place(value, &[Action::Match(pattern)]));
                otherwise.iter().for_each(|otherwise| self.value(otherwise));
            }
        }
    }

    fn place(&mut self, expr: Node, actions: &[Action]) {
        if let Some(FieldPath { local, fields }) = FieldPath::of(expr) {
            for &action in actions.iter().filter(|_| self.captures.contains(&local)) {
                let path = FieldPath { local, fields: fields.clone() };
                self.uses.push(Use { path, action, is_moved: self.in_move_closure });
            }
            return;
        }
        // Nothing finer than an array is captured, and nothing can be moved out of an element or a target.
        let outer = [match actions {
            [Action::Call, ..] => Action::Call,
            _ if actions.iter().any(|action| action.writes()) => WRITE_THROUGH,
            _ => Action::Read,
        }];
        match *expr {
            Expr::Deref(base, _) => match actions {
                [Action::WriteBehind(derefs)] => self.place(base, &[Action::WriteBehind(derefs + 1)]),
                [Action::Write(1)] => self.place(base, &outer),
                _ if outer[0].writes() => self.place(base, &[Action::WriteBehind(1)]),
                _ => self.place(base, &outer),
            },
            Expr::Field(base, ..) => self.place(base, &outer),
            Expr::Index(base, index, ..) => {
                self.place(base, &outer);
                self.value(index);
            }
            _ => self.value(expr),
        }
    }

    /// What the method that rustc chose does with its receiver.
    fn receiver(&mut self, site: SiteIndex) -> Action {
        let Some(Callee::Function(method)) = self.evaluator.stack.top().callee(site) else { return Action::Take };
        match self.evaluator.receiver_form(method) {
            Ok(Form::Reference { depth, mutable: true }) => Action::Write(depth),
            Ok(Form::Reference { .. }) => Action::Read,
            _ => Action::Take,
        }
    }
}
