//! Filters and runs, whose results have pieces of new lengths.

use ka::{Array, DeviceType, Lazy, Op, Readable, Result, op};

use crate::distributed::{Distributed, describe, lazy};
use crate::group::Call;

/// What the other ranks need to know of a piece's runs.
#[ka::device]
#[derive(Clone, Copy)]
struct Ends<K, V> {
    runs: usize,
    first_key: K,
    last_key: K,
    first_total: V,
}

impl<T: DeviceType, const N: usize, A: Readable<T, N>> Distributed<T, N, A> {
    /// The elements that pass a test, in their order. Each stays on its rank, so [`rebalance`](Distributed::rebalance) may pay.
    pub fn filter(&self, test: Op<'_, (T,), bool>) -> Result<Distributed<T>> {
        self.call("`filter`", |call| self.with_pieces(call, self.piece().filter(test)?))
    }

    /// The values that an operator gives, likewise.
    pub fn filter_map<U: DeviceType>(&self, op: Op<'_, (T,), Option<U>>) -> Result<Distributed<U>> {
        let what = format!("`filter_map` to {}", describe::<U>());
        self.call(what, |call| self.with_pieces(call, self.piece().filter_map(op)?))
    }

    /// The first of each run of equal neighbours.
    pub fn dedup(&self) -> Result<Distributed<T>>
    where
        T: PartialEq,
    {
        self.call("`dedup`", |call| {
            let (keys, _) = self.runs(call, &self.piece().map(op!(|_| ())), op!(|(), ()| ()))?;
            self.with_pieces(call, keys)
        })
    }

    /// The first key and the total of each run of equal neighbouring keys. A run may cross any number of ranks, and goes to
    /// the one where it starts. The values must be split as the keys are.
    pub fn reduce_by_key<V: DeviceType>(
        &self,
        values: &Distributed<V, N, impl Readable<V, N>>,
        op: Op<'_, (V, V), V>,
    ) -> Result<(Distributed<T>, Distributed<V>)>
    where
        T: PartialEq,
    {
        self.call(format!("`reduce_by_key` of {}", values.describe()), |call| {
            self.check_beside(values)?;
            let (keys, totals) = self.runs(call, &values.piece(), op)?;
            let keys = self.with_pieces(call, keys)?;
            let totals = Distributed::from_parts(totals, keys.split.derived("its totals"));
            Ok((keys, totals))
        })
    }

    /// The runs that start in this piece.
    fn runs<V: DeviceType>(
        &self,
        call: &mut Call<'_>,
        values: &Lazy<'_, V, N>,
        op: Op<'_, (V, V), V>,
    ) -> Result<(Array<T>, Array<V>)>
    where
        T: PartialEq,
    {
        let piece = self.piece();
        let (keys, mut totals) = piece.reduce_by_key(values, op.clone())?;
        if self.is_alone() {
            return Ok((keys, totals));
        }
        let runs = keys.len();
        let ends = |last| {
            Ok(Ends {
                runs,
                first_key: keys.get(0)?,
                last_key: piece.clone().reshape(last + 1)?.get(last)?,
                first_total: totals.get(0)?,
            })
        };
        let all = call.gather(piece.len().checked_sub(1).map(ends).transpose()?.as_slice())?;
        if runs == 0 {
            return Ok((keys, totals));
        }
        let own = all[..call.group.rank].iter().flatten().count();
        let all = all.concat();
        let neighbours: Vec<_> = all.windows(2).map(|pair| (pair[1].first_key, pair[0].last_key)).collect();
        let are_equal = self.upload(&neighbours)?.map(op!(|(key, previous): (T, T)| key == previous)).to_vec()?;
        let continues = |piece: usize| piece > 0 && are_equal[piece - 1];

        // The last run goes on through each later piece that has only it, and into one more.
        let followers = (own + 1..all.len())
            .take_while(|&piece| continues(piece) && (piece == own + 1 || all[piece - 1].runs == 1));
        let rest: Vec<V> = followers.map(|piece| all[piece].first_total).collect();
        if !rest.is_empty() && (runs > 1 || !continues(own)) {
            let total = lazy(&self.upload(&rest)?).reduce_from(totals.get(runs - 1)?, op)?;
            totals.slice_mut(runs - 1..)?.copy_from_slice(&[total])?;
        }
        if continues(own) {
            Ok((keys.slice(1..)?.collect()?, totals.slice(1..)?.collect()?))
        } else {
            Ok((keys, totals))
        }
    }
}
