//! The values of all cells at one point. Every branch and jump takes a copy, so copies share what they can.

use std::ops::{Index, IndexMut};
use std::rc::Rc;

use crate::stage::value::Value;

const CHUNK: usize = 32;

/// By the position of the cell.
#[derive(Clone, Default)]
pub struct CellValues {
    /// All but the last are full. The last may hold stale values past `len`.
    chunks: Vec<Rc<Vec<Value>>>,
    len: usize,
}

impl CellValues {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn push(&mut self, value: Value) {
        if self.len.is_multiple_of(CHUNK) {
            self.chunks.push(Rc::default());
        }
        let last = Rc::make_mut(&mut self.chunks[self.len / CHUNK]);
        last.truncate(self.len % CHUNK);
        last.push(value);
        self.len += 1;
    }

    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
        self.chunks.truncate(self.len.div_ceil(CHUNK));
    }

    /// The positions, in rising order, at which any of the others may differ. Each has at least these cells.
    pub fn differences<'a>(&self, others: impl Iterator<Item = &'a Self> + Clone) -> Vec<usize> {
        let is_shared =
            |chunk: usize| others.clone().all(|other| Rc::ptr_eq(&self.chunks[chunk], &other.chunks[chunk]));
        (0..self.chunks.len())
            .filter(|&chunk| !is_shared(chunk))
            .flat_map(|chunk| chunk * CHUNK..self.len.min((chunk + 1) * CHUNK))
            .filter(|&cell| !others.clone().all(|other| self[cell].is_identical(&other[cell])))
            .collect()
    }
}

impl Index<usize> for CellValues {
    type Output = Value;

    fn index(&self, cell: usize) -> &Value {
        &self.chunks[cell / CHUNK][cell % CHUNK]
    }
}

impl IndexMut<usize> for CellValues {
    fn index_mut(&mut self, cell: usize) -> &mut Value {
        &mut Rc::make_mut(&mut self.chunks[cell / CHUNK])[cell % CHUNK]
    }
}
