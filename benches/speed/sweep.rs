//! Searches for a device's tuning values. Each candidate runs in a process of its own.

use std::error::Error;
use std::process::Command;

/// A candidate must be this much faster, or it may only be noise.
const GAIN: f64 = 0.99;

/// A tuning value's name, and what to try for it.
type Candidates = (&'static str, &'static [usize]);

/// A row, and values that it depends on. Those in one entry are tried in every combination.
const SEARCHES: &[(&str, &[Candidates])] = &[
    ("sum", &[("reduce_group", &[128, 256, 512]), ("reduce_items", &[8, 16, 32])]),
    ("sum", &[("reduce_groups", &[256, 1024, 4096, 16384])]),
    ("reduce", &[("ordered_run", &[2, 4, 8, 16])]),
    ("sum-square-0", &[("reduce_columns", &[16, 32, 64])]),
    ("cumsum", &[("scan_group", &[128, 256, 512]), ("scan_rows", &[2, 4, 8, 12])]),
    ("cumsum", &[("look_back_windows", &[1, 2, 4])]),
    ("cumsum", &[("prefetch_kib", &[0, 1024, 4096])]),
    ("scan-square-0", &[("scan_threads", &[1 << 14, 1 << 16, 1 << 18])]),
    ("filter", &[("filter_group", &[128, 256, 512]), ("filter_items", &[8, 16, 32])]),
    ("sort", &[("sort_group", &[256, 384, 512]), ("sort_items", &[8, 12, 16, 22, 28])]),
    ("sort", &[("sort_by_atomics", &[0, 1])]),
    ("sort", &[("histogram_copies", &[1, 4, 8])]),
    ("sort-pairs", &[("sort_pair_group", &[256, 512]), ("sort_pair_items", &[8, 12, 16, 23])]),
    ("sort-by", &[("merge_group", &[128, 256, 512]), ("merge_items", &[7, 11, 15, 23])]),
    ("merge", &[("pair_merge_group", &[128, 256, 512]), ("pair_merge_items", &[7, 11, 15, 23])]),
    ("scan-by-key/4", &[("run_group", &[256, 512]), ("run_words", &[16, 24, 32, 48])]),
    ("sum-segments/8", &[("segment_group", &[128, 256]), ("segment_items", &[8, 12, 16])]),
    ("histogram/256", &[("count_group", &[256, 512, 1024]), ("count_words", &[2048, 4096, 8192])]),
    ("median", &[("select_samples", &[4096, 16384, 65536])]),
    (
        "matmul/f16-nn-4096x4096x4096",
        &[("matmul_unit_group", &[128, 256]), ("matmul_unit_items", &[64, 128]), ("matmul_unit_shared_kib", &[20, 40])],
    ),
    ("matmul/f16-nn-8192x8192x8192", &[("matmul_band", &[1, 8, 16])]),
    (
        "matmul/f32-nn-4096x4096x4096",
        &[("matmul_group", &[128, 256]), ("matmul_items", &[64, 128]), ("matmul_stages", &[1, 2])],
    ),
    ("matmul/f16-nn-4194304x32x32", &[("matmul_unit_thin_side", &[32, 64, 128])]),
    ("matmul/f32-nn-4194304x32x32", &[("matmul_thin_side", &[64, 128, 256])]),
    ("matmul/f16-nn-16384x16384x1", &[("matmul_unit_invocations", &[1 << 14, 1 << 15, 1 << 16])]),
    ("matmul/f32-tn-32x4194304x32", &[("matmul_invocations", &[1 << 15, 1 << 16, 1 << 17])]),
    ("transpose", &[("transpose_side", &[32, 64])]),
];

/// Prints and returns the row's time, or `None` if the device cannot run these values.
fn time(row: &str, kept: &str, candidate: &str) -> Result<Option<f64>, Box<dyn Error>> {
    let mut command = Command::new(std::env::current_exe()?);
    let output = command.args(["--no-verify", row]).env("KA_TUNING", format!("{kept},{candidate}")).output()?;
    let text = String::from_utf8(output.stdout)?;
    let errors = String::from_utf8(output.stderr)?;
    let time = text.lines().nth(1).and_then(|line| line.split_whitespace().nth(1)?.parse().ok());
    print!("{row:<16} {:>9} {candidate}\n{errors}", time.map_or("refused".into(), |time: f64| format!("{time:.4}")));
    Ok(time)
}

/// With a row and candidates, times only those.
pub fn run(words: &[String]) -> Result<(), Box<dyn Error>> {
    let mut kept = std::env::var("KA_TUNING").unwrap_or_default();
    if let [row, candidates @ ..] = words
        && !candidates.is_empty()
    {
        return candidates.iter().try_for_each(|candidate| time(row, &kept, candidate).map(drop));
    }
    for (row, values) in SEARCHES.iter().filter(|search| words.first().is_none_or(|row| row == search.0)) {
        let candidates = values.iter().fold(vec![String::new()], |candidates, (name, values)| {
            candidates
                .iter()
                .flat_map(|start| values.iter().map(move |value| format!("{start}{name}={value},")))
                .collect()
        });
        let mut time_to_beat = time(row, &kept, "")?.map_or(f64::INFINITY, |time| GAIN * time);
        let mut best = "";
        for candidate in &candidates {
            if let Some(time) = time(row, &kept, candidate)?
                && time < time_to_beat
            {
                time_to_beat = time;
                best = candidate;
            }
        }
        kept = format!("{kept},{best}").trim_matches(',').into();
    }
    println!("KA_TUNING={kept}");
    Ok(())
}
