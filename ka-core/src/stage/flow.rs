//! Blocks, statements, and the expressions that branch or jump.

use super::value::{Place, Value};
use super::{Flow, Stager, Stop};
use crate::tree::{At, Expr, Statement};
use crate::types;

fn has_let(condition: &Expr) -> bool {
    matches!(condition, Expr::Let(..)) || matches!(condition, Expr::And(a, b) if has_let(a) || has_let(b))
}

impl Stager<'_> {
    pub(super) fn control_flow(&mut self, expr: &'static Expr) -> Flow {
        match *expr {
            Expr::Block(statements, tail) => self.scoped(|stager| {
                statements.iter().try_for_each(|statement| stager.statement(statement))?;
                stager.optional(tail)
            }),
            Expr::If(condition, then, otherwise, at) => self.if_else(condition, then, otherwise, at),
            Expr::Match(scrutinee, arms, at) => {
                self.place(scrutinee, false).and_then(|place| self.match_arms(&place, arms, at))
            }
            Expr::Labelled(label, body) => self.scope(|stager, exit| stager.labelled(label, exit, exit, body)),
            Expr::Loop(label, body, at) => {
                self.at(at);
                self.repeat(&mut |stager, exit, head| stager.labelled(label, exit, head, body))
            }
            Expr::For(label, pattern, iterable, body, unroll, at) => self.scoped(|stager| {
                let iterable = stager.value(iterable)?;
                stager.at(at);
                stager.for_loop(label, pattern, iterable, body, unroll)
            }),
            Expr::Break(label, _) | Expr::Continue(label) => {
                let value = self.optional(if let Expr::Break(_, value) = *expr { value } else { None })?;
                let Some(&(_, exit, next)) = self.frame().labels.iter().rfind(|open| open.0 == label) else {
                    return self.bug("a label");
                };
                Err(self.jump(if matches!(expr, Expr::Break(..)) { exit } else { next }, value))
            }
            Expr::Return(value) => self.optional(value).and_then(|value| self.leave(value)),
            Expr::Try(inner, at) => {
                let value = self.value(inner)?;
                self.at(at);
                let Some(nominal) = value.nominal() else { return Err(Stop::Abort) };
                let success = usize::from(nominal.is(&types::OPTION));
                let succeeded = self.is_variant(&Place::Temp(value.clone()), success)?;
                let failure = self.make(nominal, None, 1 - success, value.part(2 - success).parts().to_vec());
                self.branch(succeeded, |_| Ok(Value::unit()), |stager| stager.leave(failure))?;
                Ok(value.part(success + 1).part(0))
            }
            _ => self.bug("an expression"),
        }
    }

    fn leave(&mut self, value: Value) -> Flow {
        let Some(exit) = self.frame().exit else { return self.bug("a function that returns") };
        Err(self.jump(exit, value))
    }

    fn if_else(
        &mut self,
        condition: &'static Expr,
        then: &'static Expr,
        otherwise: Option<&'static Expr>,
        at: At,
    ) -> Flow {
        let otherwise = |stager: &mut Self| stager.optional(otherwise);
        if let Expr::Let(pattern, scrutinee, _) = *condition {
            let place = self.place(scrutinee, false)?;
            self.at(at);
            let matches = self.test(pattern, place.clone())?;
            return self.branch(
                matches,
                |stager| stager.bind(pattern, place, false).and_then(|()| stager.value(then)),
                otherwise,
            );
        }
        if !has_let(condition) {
            let holds = self.condition(condition)?;
            self.at(at);
            return self.branch(holds, |stager| stager.value(then), otherwise);
        }
        self.scope(|stager, end| {
            stager.scope(|stager, failed| {
                stager.require(condition, failed, at)?;
                let value = stager.value(then)?;
                Err(stager.jump(end, value))
            })?;
            otherwise(stager)
        })
    }

    /// Goes on, with its bindings, only where a chain of conditions holds.
    fn require(&mut self, condition: &'static Expr, failed: usize, at: At) -> Flow<()> {
        match *condition {
            Expr::And(a, b) => self.require(a, failed, at).and_then(|()| self.require(b, failed, at)),
            Expr::Let(pattern, scrutinee, at) => {
                let place = self.place(scrutinee, false)?;
                self.at(at);
                self.test(pattern, place.clone()).and_then(|matches| self.jump_unless(matches, failed))?;
                self.bind(pattern, place, false)
            }
            _ => {
                let holds = self.condition(condition)?;
                self.at(at);
                self.jump_unless(holds, failed)
            }
        }
    }

    fn statement(&mut self, statement: &'static Statement) -> Flow<()> {
        let (pattern, value, otherwise, at) = match statement {
            Statement::Expr(expr) => return self.value(expr).map(drop),
            Statement::Let(pattern, value, otherwise, at) => (pattern, value, otherwise, *at),
        };
        self.at(at);
        let place = value.as_ref().map_or(Ok(Place::Temp(Value::Unset)), |value| self.place(value, false))?;
        self.at(at);
        if let Some(otherwise) = otherwise {
            let matches = self.test(pattern, place.clone())?;
            self.branch(matches, |_| Ok(Value::unit()), |stager| stager.value(otherwise))?;
        }
        self.bind(pattern, place, false)
    }
}
