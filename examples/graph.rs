//! Passes one graph to several kernels. Its methods also run on the host's slices, which checks the results.

use ka::prelude::*;

/// The edges that leave vertex `v` are those from `starts[v]` to `starts[v + 1]`.
#[device]
#[derive(Clone, Copy)]
struct Graph<'a> {
    starts: &'a [u32],
    targets: &'a [u32],
    lengths: &'a [u32],
}

#[device]
impl Graph<'_> {
    /// The target and the length of each edge that leaves a vertex.
    fn edges(&self, vertex: usize) -> impl Iterator<Item = (usize, u32)> {
        let edges = self.starts[vertex] as usize..self.starts[vertex + 1] as usize;
        edges.map(|edge| (self.targets[edge] as usize, self.lengths[edge]))
    }

    /// The distance from a vertex to vertex 0, after one more step than in `known`.
    fn relaxed(&self, vertex: usize, known: &[u32]) -> u32 {
        self.edges(vertex).map(|(target, length)| known[target].saturating_add(length)).fold(known[vertex], u32::min)
    }
}

#[kernel]
fn count_arrivals(#[constant] graph: Graph<'_>, arrivals: &[AtomicU32]) {
    for (target, _) in graph.edges(global_index()) {
        arrivals[target].fetch_add(1, Relaxed);
    }
}

#[kernel]
fn relax(#[constant] graph: Graph<'_>, known: &[u32], next: &mut [u32]) {
    next[global_index()] = graph.relaxed(global_index(), known);
}

pub(crate) fn run(device: &Device, len: usize) -> ka::Result<()> {
    let mut rng = fastrand::Rng::with_seed(5);
    let mut starts = vec![0];
    (0..len).for_each(|vertex| starts.push(starts[vertex] + rng.u32(2..8)));
    let targets: Vec<u32> = (0..starts[len]).map(|_| rng.u32(..len as u32)).collect();
    let lengths: Vec<u32> = targets.iter().map(|_| rng.u32(1..100)).collect();
    let on_host = Graph { starts: &starts, targets: &targets, lengths: &lengths };

    let arrays = [
        Array::from_slice(device, &starts)?,
        Array::from_slice(device, &targets)?,
        Array::from_slice(device, &lengths)?,
    ];
    let graph = ka::bind!(Graph { starts: &arrays[0], targets: &arrays[1], lengths: &arrays[2] });

    let mut arrivals = Array::zeros(device, len)?;
    count_arrivals(&graph, &mut arrivals).launch(len)?;
    let mut expected = vec![0; len];
    targets.iter().for_each(|&target| expected[target as usize] += 1);
    assert_eq!(arrivals.to_vec()?, expected);

    let mut expected: Vec<u32> = (0..len).map(|vertex| if vertex == 0 { 0 } else { u32::MAX }).collect();
    let mut known = Array::from_slice(device, &expected)?;
    let mut next = Array::zeros(device, len)?;
    while known.enumerate().any(op!(|(vertex, distance)| graph.relaxed(vertex, known) < distance))? {
        relax(&graph, &known, &mut next).launch(len)?;
        std::mem::swap(&mut known, &mut next);
        expected = (0..len).map(|vertex| on_host.relaxed(vertex, &expected)).collect();
    }
    assert_eq!(known.to_vec()?, expected);
    let reached = known.count(op!(|distance| distance < u32::MAX))?;
    println!("{reached} of {len} vertices have a path to vertex 0, on {device}");
    Ok(())
}

fn main() -> ka::Result<()> {
    run(&Device::new()?, 100_000)
}
