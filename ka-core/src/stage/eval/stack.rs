//! The calls that are being staged, with the locals and labels of each.

use std::rc::Rc;

use crate::stage::machine::{CallSite, DestinationId, LoopExits};
use crate::stage::value::{InstanceId, Place, Watch};
use crate::syntax::{At, Expr, Local, SiteIndex};
use crate::types::{Callee, Instance, Site};

/// One call of a function or closure.
pub struct Frame {
    /// For a closure, these two are of the function that it is written in.
    pub instance: Rc<Instance>,
    pub function: InstanceId,
    is_closure: bool,
    /// Whether it is the body of an `op!`.
    pub is_operator: bool,
    locals: Vec<Option<Place>>,
    /// The cells that wait for temporaries of the `let`s that are being staged.
    pub reserved: Vec<Reserved>,
    /// The sites of the indexing that leads to a `&mut` which is borrowed again.
    pub reborrowed: Vec<SiteIndex>,
    /// The assignments that the closures made here must know of.
    pub watches: Vec<Watch>,
    /// In a closure, those of the code around it.
    pub inherited: Vec<Watch>,
    /// Where `return` goes, if the code has one.
    pub on_return: Option<DestinationId>,
    /// Innermost last.
    pub labels: Vec<OpenLabel>,
    /// The latest position in this function.
    pub at: At,
}

/// A cell for the value of an expression.
pub struct Reserved {
    pub expr: &'static Expr,
    pub cell: Place,
}

/// A loop or labelled block that is being staged.
pub struct OpenLabel {
    pub number: u16,
    pub exits: LoopExits,
}

impl Frame {
    pub fn of_function(function: InstanceId, instance: Rc<Instance>) -> Self {
        Self {
            function,
            is_closure: false,
            is_operator: false,
            locals: vec![None; instance.function.locals.into()],
            reserved: Vec::new(),
            reborrowed: Vec::new(),
            watches: Vec::new(),
            inherited: Vec::new(),
            on_return: None,
            labels: Vec::new(),
            at: instance.function.at,
            instance,
        }
    }

    pub fn of_closure(function: InstanceId, instance: Rc<Instance>) -> Self {
        Self { is_closure: true, at: At::default(), ..Self::of_function(function, instance) }
    }

    /// Where a local is, once it has been declared.
    pub fn local(&self, local: Local) -> Option<Place> {
        self.locals[usize::from(local)].clone()
    }

    pub fn set_local(&mut self, local: Local, place: Place) {
        self.locals[usize::from(local)] = Some(place);
    }

    pub fn label(&self, number: u16) -> Option<LoopExits> {
        self.labels.iter().rfind(|label| label.number == number).map(|label| label.exits)
    }

    pub fn site(&self, index: SiteIndex) -> &Site {
        &self.instance.sites[usize::from(index)]
    }

    /// The function that rustc chose at a site, if it did.
    pub fn callee(&self, index: SiteIndex) -> Option<Callee> {
        match self.site(index) {
            Site::Callee(callee) | Site::Direct(callee, _) => Some(*callee),
            Site::Item(item) => Some(item.callee),
            Site::Overload(overload) => Some(overload.callee),
            _ => None,
        }
    }
}

/// The frames, innermost last. There is one whenever syntax is evaluated.
#[derive(Default)]
pub struct CallStack(Vec<Frame>);

impl CallStack {
    pub fn depth(&self) -> usize {
        self.0.len()
    }

    pub fn push(&mut self, frame: Frame) {
        self.0.push(frame);
    }

    pub fn pop(&mut self) {
        self.0.pop();
    }

    pub fn top(&self) -> &Frame {
        self.0.last().expect("a function is being staged")
    }

    pub fn top_mut(&mut self) -> &mut Frame {
        self.0.last_mut().expect("a function is being staged")
    }

    /// Whether a call of this function has not returned yet. Those outside an `op!` do not count: no type
    /// tells operators apart, and a launch has only so many.
    pub fn is_active(&self, function: InstanceId) -> bool {
        let mut frames = self.0.iter().rev().take_while(|frame| !frame.is_operator);
        frames.any(|frame| frame.function == function && !frame.is_closure)
    }

    pub fn chain(&self) -> Vec<CallSite> {
        self.0.iter().map(|frame| CallSite { function: frame.function, at: frame.at }).collect()
    }
}
