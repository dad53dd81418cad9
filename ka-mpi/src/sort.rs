//! Stable sorts. Each rank sorts a copy of its piece, sends each part of that to its final rank, and sorts what it receives.
//! The old piece stays until all ranks have finished.

use std::cmp::Ordering;

use ka::__private::companion::{sort_disposable, unwritten};
use ka::{Array, DeviceType, Op, Result, SortKey, op};

use crate::distributed::{Distributed, lazy};
use crate::exchange::Plan;
use crate::group::Call;
use crate::splitters::parts;

impl<T: DeviceType, const N: usize> Distributed<T, N> {
    /// Sorts all the elements. Each rank keeps its number of them, and each element moves between ranks once at most.
    pub fn sort(&mut self) -> Result<()>
    where
        T: SortKey,
    {
        self.sort_with("`sort`", Op::total_order(), |piece, _| piece.sort())
    }

    /// The same by a comparator. Equal elements keep their order.
    pub fn sort_by(&mut self, compare: Op<'_, (T, T), Ordering>) -> Result<()> {
        self.sort_by_comparator("`sort_by`", compare)
    }

    /// The same by a key, which is computed for each comparison.
    pub fn sort_by_key<K: SortKey>(&mut self, key: Op<'_, (T,), K>) -> Result<()> {
        if self.is_alone() {
            return self.alone("`sort_by_key`", |piece| piece.sort_by_key(key));
        }
        let order = Op::<(K, K), _>::total_order();
        self.sort_by_comparator("`sort_by_key`", op!(|a: T, b: T| (order)((key)(a), (key)(b))))
    }

    /// Sorts these keys, and moves the values with them. The values must be split as the keys are.
    pub fn sort_pairs<V: DeviceType>(&mut self, values: &mut Distributed<V, N>) -> Result<()>
    where
        T: SortKey,
    {
        let what = format!("`sort_pairs` with {}", values.describe());
        if self.is_alone() {
            let checked = self.check_beside(values);
            return self.alone(&what, |piece| checked.and_then(|()| piece.sort_pairs(&mut values.local)));
        }
        (self.local, values.local) = self.call(what, |call| {
            self.check_beside(values)?;
            let mut own_keys = self.local.collect()?;
            let mut own_values = values.local.collect()?;
            own_keys.sort_pairs(&mut own_values)?;
            let (plan, mut new_keys) = self.exchange_keys(call, own_keys, &Op::total_order())?;
            let mut new_values = moved(call, &plan, own_values)?;
            new_keys.sort_pairs(&mut new_values)?;
            Ok((new_keys, new_values))
        })?;
        Ok(())
    }

    fn sort_by_comparator(&mut self, what: &str, compare: Op<'_, (T, T), Ordering>) -> Result<()> {
        self.sort_with(what, compare.clone(), |piece, is_a_copy| {
            if is_a_copy { sort_disposable(piece, compare.clone()) } else { piece.sort_by(compare.clone()) }
        })
    }

    /// `sort` orders a piece by the comparator. It is told whether a fault may spoil that piece.
    fn sort_with(
        &mut self,
        what: &str,
        compare: Op<'_, (T, T), Ordering>,
        sort: impl Fn(&mut Array<T, N>, bool) -> Result<()>,
    ) -> Result<()> {
        if self.is_alone() {
            return self.alone(what, |piece| sort(piece, false));
        }
        self.local = self.call(what, |call| {
            let mut own = self.local.collect()?;
            sort(&mut own, true)?;
            // The parts arrive in the order of their ranks, so a stable sort of them is stable as a whole.
            let (_, mut received) = self.exchange_keys(call, own, &compare)?;
            sort(&mut received, true).map(|()| received)
        })?;
        Ok(())
    }

    /// With one rank, `Array`'s own sort keeps the data after a failure, and needs no copy.
    fn alone(&mut self, what: &str, sort: impl FnOnce(&mut Array<T, N>) -> Result<()>) -> Result<()> {
        let sorted = self.device().synchronize().and_then(|()| sort(&mut self.local));
        self.call(what, |_| sorted)
    }

    fn exchange_keys(
        &self,
        call: &mut Call<'_>,
        sorted: Array<T, N>,
        compare: &Op<'_, (T, T), Ordering>,
    ) -> Result<(Plan, Array<T, N>)> {
        let shape = sorted.shape();
        let len = sorted.len();
        let sorted = sorted.into_shape(len)?;
        let starts: Vec<_> = self.split.starts.iter().map(|row| row * self.split.width()).collect();
        let sends = parts(call, &sorted, &starts, compare)?;
        let lens = call.deal(&sends.iter().map(|part| part.len()).collect::<Vec<_>>())?;
        let receives = lens.into_iter().scan(0, |end, len| Some(std::mem::replace(end, *end + len)..*end)).collect();
        let plan = Plan { sends, receives };
        let received = moved(call, &plan, sorted)?.into_shape(shape)?;
        Ok((plan, received))
    }
}

/// It takes the elements, so that their memory is free for the next sort.
fn moved<T: DeviceType, const N: usize>(
    call: &mut Call<'_>,
    plan: &Plan,
    elements: Array<T, N>,
) -> Result<Array<T, N>> {
    let mut received = unwritten(elements.device(), elements.shape())?;
    plan.run(call, &lazy(&elements), &mut received).map(|()| received)
}
