//! Code that could make the compiler's work explode gives the host's answer, or is refused by a stated limit.

use std::mem::MaybeUninit;

use ka::ErrorKind::{InvalidKernel, Unsupported};
use ka::prelude::*;
use ka::{DeviceKind, Result};

use crate::common::{assert_error, devices, is_gpu, marked};

const INPUTS: [u32; 6] = [0, 1, 2, 77, 190, 0xdead_beef];

/// Compares a function of one word with the host on every device.
macro_rules! check {
    ($function:ident) => {
        for device in devices() {
            let results = Array::from_slice(&device, &INPUTS)?.map(op!(|x| $function(x))).to_vec()?;
            assert_eq!(results, INPUTS.map($function), "{} on {device}", stringify!($function));
        }
    };
}

/// Defines each function as `$body`, in which `$inner` is the one before it.
macro_rules! tower {
    (|$x:ident, $inner:ident| $body:block $last:ident) => {};
    (|$x:ident, $inner:ident| $body:block $below:ident $name:ident $($rest:ident)*) => {
        #[device]
        fn $name($x: u32) -> u32 {
            let $inner = $below;
            $body
        }
        tower!(|$x, $inner| $body $name $($rest)*);
    };
}

#[device]
fn mix(x: u32) -> u32 {
    x.wrapping_mul(0x9e37_79b9).rotate_left(7) ^ 1
}

tower!(|x, inner| {
    let mut total = x;
    let mut left = 1 + x % 5 / 4;
    while left > 0 {
        total = inner(total);
        left -= 1;
    }
    total
} mix w1 w2 w3 w4 w5 w6 w7 w8 w9 w10 w11 w12 w13 w14 w15 w16 w17 w18 w19 w20 w21 w22 w23 w24);

tower!(|x, inner| {
    let mut total = x;
    for step in 0..2 {
        total = inner(total) ^ step;
    }
    total
} mix c1 c2 c3 c4 c5 c6 c7 c8 c9 c10 c11 c12 c13 c14);

/// Each variable starts equal to the next, so that one pass shows only one of them to vary.
#[device]
fn delay_line(x: u32) -> u32 {
    let mut taps = [0; 40];
    for step in 0..40 + x % 9 {
        #[unroll]
        for tap in 0..39 {
            taps[tap] = taps[tap + 1];
        }
        taps[39] = mix(x ^ step);
    }
    taps[0]
}

/// Only the second pass has a reference into the table.
#[device]
fn trailing_reference(x: u32) -> u32 {
    const TABLE: [u32; 3] = [7, 8, 9];
    let mut last = &0;
    let mut total = 0;
    for index in 0..x as usize % 11 {
        total += *last;
        last = &TABLE[index % 3];
    }
    total
}

#[test]
fn nested_loops_are_staged_a_few_times() -> Result<()> {
    check!(w24);
    check!(c14);
    check!(delay_line);
    check!(trailing_reference);
    Ok(())
}

#[device]
fn first_hit(x: u32) -> u32 {
    let mut state = x;
    #[unroll]
    for _ in 0..300 {
        state = mix(state);
        if state.is_multiple_of(199) {
            break;
        }
    }
    state
}

/// A `match` with ten arms for each of these numbers.
macro_rules! wide {
    ($($tens:literal)*) => { wide!(@ $($tens 0 $tens 1 $tens 2 $tens 3 $tens 4 $tens 5 $tens 6 $tens 7 $tens 8 $tens 9)*); };
    (@ $($tens:literal $ones:literal)*) => {
        #[device]
        fn dispatch(x: u32) -> u32 {
            match (x / 10, x % 10) {
                $(($tens, $ones) => 1000 / (x + $ones + 1) + $tens,)*
                _ => x,
            }
        }
    };
}

wide!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19);

#[device]
fn many_tests(x: u32) -> u32 {
    let mut state = x;
    #[unroll]
    for _ in 0..100 {
        assert!(state != 12345);
        while state.is_multiple_of(2) {
            state = mix(state);
        }
        state = mix(state);
    }
    state
}

#[test]
fn many_exits_and_arms_do_not_nest() -> Result<()> {
    check!(first_hit);
    check!(dispatch);
    check!(many_tests);
    Ok(())
}

#[device]
#[allow(clippy::needless_range_loop, reason = "it indexes a row and a column")]
fn edit_distance<const N: usize>(x: u32) -> u32 {
    let mut table = [[0; N]; N];
    for i in 0..N {
        table[i][0] = i as u32;
        table[0][i] = i as u32;
    }
    for i in 1..N {
        for j in 1..N {
            let differs = u32::from(mix(x ^ i as u32) % 4 != mix(j as u32) % 4);
            table[i][j] = (table[i - 1][j - 1] + differs).min(table[i - 1][j] + 1).min(table[i][j - 1] + 1);
        }
    }
    table[N - 1][N - 1]
}

#[device]
fn small_table(x: u32) -> u32 {
    edit_distance::<31>(x)
}

#[device]
fn large_table(x: u32) -> u32 {
    edit_distance::<71>(x)
}

#[test]
fn a_local_table_gives_the_hosts_answer_where_it_fits() -> Result<()> {
    check!(small_table);
    for device in devices() {
        let results = Array::from_slice(&device, &INPUTS)?.map(op!(|x| large_table(x))).to_vec();
        if is_gpu(&device) && results.is_err() {
            assert_error(results, Unsupported, &["cost.rs:", "20164 bytes of local arrays", "`Array`"]);
        } else {
            assert_eq!(results?, INPUTS.map(large_table), "{device}");
        }
    }
    Ok(())
}

type Block = [u32; 256];

#[device]
fn stir(mut block: Block, step: usize) -> Block {
    block[step % 256] = mix(block[(step * 7 + 1) % 256]);
    block
}

#[device]
fn by_value(x: u32) -> u32 {
    let mut block = [x; 256];
    let first = stir(block, 3);
    for step in 0..x as usize % 7 + 40 {
        let before = block;
        block = stir(block, step * 5);
        if step == 9 {
            block = first;
        }
        block[step] ^= before[step * 5 % 256];
    }
    block.iter().fold(0, |hash, &word| mix(hash ^ word))
}

/// Each of these reads an array, changes its source, and only then stores it.
#[device]
fn stale_copies(x: u32) -> u32 {
    let mut rows = [[x; 80]; 3];
    let row = x as usize % 3;
    rows[row][x as usize % 80] = 7;
    rows.swap(row, (row + 1) % 3);
    let old = (rows[(row + 1) % 3], 1);
    for step in 0..x as usize % 3 + 2 {
        rows[row] = old.0;
        rows[(row + 1) % 3][step] += old.1;
    }
    rows.iter().fold(0, |hash, row| row.iter().fold(hash, |hash, &word| mix(hash ^ word)))
}

/// The copy has no value until the loop gives it one.
#[device]
fn kept_copy(x: u32) -> u32 {
    let mut words = [1; 70];
    let mut kept;
    let mut index = 0;
    loop {
        words[index] = x;
        kept = words;
        index += 1;
        if index > x as usize % 9 {
            break;
        }
    }
    kept[3]
}

#[device]
fn add_blocks(mut a: Block, b: Block) -> Block {
    for index in 0..256 {
        a[index] = a[index].wrapping_add(b[index]);
    }
    a
}

#[test]
fn large_arrays_move_as_values() -> Result<()> {
    check!(by_value);
    check!(stale_copies);
    check!(kept_copy);
    let blocks: Vec<Block> = (0..70).map(|row| std::array::from_fn(|column| mix(row ^ column as u32))).collect();
    for device in devices() {
        let total = Array::from_slice(&device, &blocks)?.reduce(op!(|a, b| add_blocks(a, b)))?;
        assert_eq!(total, blocks.iter().copied().reduce(add_blocks), "{device}");
    }
    Ok(())
}

tower!(|x, inner| {
    let once = inner(x);
    inner(once)
} mix d1 d2 d3 d4 d5 d6 d7 d8 d9 d10 d11 d12 d13 d14 d15 d16 d17 d18 d19 d20 d21 d22);

#[device]
fn huge_table(x: u32) -> u32 {
    let mut table = [[0; 4096]; 4096]; // huge
    table[x as usize][1] = x;
    table[1][x as usize]
}

#[device]
fn long_table(x: u32) -> u32 {
    let mut table = [[0; 512]; 512];
    table[x as usize][1] = x;
    table[1][x as usize]
}

#[test]
fn what_is_past_a_limit_is_refused_with_its_line() -> Result<()> {
    let input = Array::zeros(&devices()[0], 1)?;
    assert_error(input.map(op!(|x| d22(x))).to_vec(), InvalidKernel, &["cost.rs:", "too large", "in a loop"]);
    let line = marked(file!(), include_str!("cost.rs"), "huge");
    assert_error(input.map(op!(|x| huge_table(x))).to_vec(), InvalidKernel, &[&line, "16777216 elements", "`Array`"]);
    for device in devices() {
        let result = Array::zeros(&device, 1)?.map(op!(|x| long_table(x))).to_vec();
        if matches!(device.info().kind(), DeviceKind::Cpu | DeviceKind::Sanitizer) {
            assert_eq!(result?, [0]);
        } else {
            assert_error(result, Unsupported, &["cost.rs:", "1048576 bytes of local arrays", "`Array`"]);
        }
    }
    Ok(())
}

type Row = [u32; 260];

#[kernel]
fn optional_rows(indices: &[usize], rows: &[Row], found: &mut [Option<Row>], words: &mut [u32]) {
    let index = indices[global_index()];
    found[global_index()] = rows.get(index).copied();
    let mut slots = [MaybeUninit::<Row>::uninit(); 2];
    slots[index % 2] = if index < rows.len() { MaybeUninit::new(rows[index]) } else { MaybeUninit::uninit() };
    if index < rows.len() {
        // SAFETY: this slot was written, under the same condition.
        words[global_index()] = unsafe { slots[index % 2].assume_init() }[7];
    }
}

#[test]
fn a_large_array_is_not_copied_on_a_path_that_lacks_it() -> Result<()> {
    let rows: [Row; 2] = [0, 1000].map(|first| std::array::from_fn(|word| mix(first + word as u32)));
    let indices = [1, 1_000_000, 0];
    for device in devices() {
        let inputs = (Array::from_slice(&device, &indices)?, Array::from_slice(&device, &rows)?);
        let mut found = Array::zeros(&device, 3)?;
        let mut words = Array::zeros(&device, 3)?;
        optional_rows(&inputs.0, &inputs.1, &mut found, &mut words).launch(3)?;
        assert_eq!(found.to_vec()?, indices.map(|index| rows.get(index).copied()), "{device}");
        assert_eq!(words.to_vec()?, [rows[1][7], 0, rows[0][7]], "{device}");
    }
    Ok(())
}
