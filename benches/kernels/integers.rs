//! Kernels that spend their time on integers.

use ka::Result;
use ka::prelude::*;

use crate::bench::{Bench, Measurement};
use crate::inputs::{rising, word};

variants! {
    #[kernel]
    fn hash_rounds(rounds: u32, hashes: &mut [u64]) {
        let mut hash = global_index() as u64;
        for _ in 0..rounds {
            hash = hash.wrapping_add(0x9e37_79b9_7f4a_7c15);
            hash = (hash ^ (hash >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
            hash = (hash ^ (hash >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
            hash ^= hash >> 31;
        }
        hashes[global_index()] = hash;
    }
}

pub fn run_hash_rounds(bench: &Bench) -> Result<Measurement> {
    let len = bench.size(1 << 24, 1 << 15, 1001);
    let mut hashes = bench.zeros([len])?;
    measure!(bench, hash_rounds(256; ; hashes), [len])
}

const FIRST_STATE: [u32; 8] =
    [0x6a09_e667, 0xbb67_ae85, 0x3c6e_f372, 0xa54f_f53a, 0x510e_527f, 0x9b05_688c, 0x1f83_d9ab, 0x5be0_cd19];

#[rustfmt::skip]
const ROUND_CONSTANTS: [u32; 64] = [
    0x428a_2f98, 0x7137_4491, 0xb5c0_fbcf, 0xe9b5_dba5, 0x3956_c25b, 0x59f1_11f1, 0x923f_82a4, 0xab1c_5ed5,
    0xd807_aa98, 0x1283_5b01, 0x2431_85be, 0x550c_7dc3, 0x72be_5d74, 0x80de_b1fe, 0x9bdc_06a7, 0xc19b_f174,
    0xe49b_69c1, 0xefbe_4786, 0x0fc1_9dc6, 0x240c_a1cc, 0x2de9_2c6f, 0x4a74_84aa, 0x5cb0_a9dc, 0x76f9_88da,
    0x983e_5152, 0xa831_c66d, 0xb003_27c8, 0xbf59_7fc7, 0xc6e0_0bf3, 0xd5a7_9147, 0x06ca_6351, 0x1429_2967,
    0x27b7_0a85, 0x2e1b_2138, 0x4d2c_6dfc, 0x5338_0d13, 0x650a_7354, 0x766a_0abb, 0x81c2_c92e, 0x9272_2c85,
    0xa2bf_e8a1, 0xa81a_664b, 0xc24b_8b70, 0xc76c_51a3, 0xd192_e819, 0xd699_0624, 0xf40e_3585, 0x106a_a070,
    0x19a4_c116, 0x1e37_6c08, 0x2748_774c, 0x34b0_bcb5, 0x391c_0cb3, 0x4ed8_aa4a, 0x5b9c_ca4f, 0x682e_6ff3,
    0x748f_82ee, 0x78a5_636f, 0x84c8_7814, 0x8cc7_0208, 0x90be_fffa, 0xa450_6ceb, 0xbef9_a3f7, 0xc671_78f2,
];

// Each message is `blocks` blocks of 16 words, and is already padded.
variants! {
    #[kernel]
    fn sha_256(blocks: usize, #[constant] messages: &[u32], digests: &mut [[u32; 8]]) {
        let mut state = FIRST_STATE;
        for block in 0..blocks {
            let start = (global_index() * blocks + block) * 16;
            let mut w = [0u32; 64];
            w[..16].copy_from_slice(&messages[start..start + 16]);
            for t in 16..64 {
                let s0 = w[t - 15].rotate_right(7) ^ w[t - 15].rotate_right(18) ^ (w[t - 15] >> 3);
                let s1 = w[t - 2].rotate_right(17) ^ w[t - 2].rotate_right(19) ^ (w[t - 2] >> 10);
                w[t] = w[t - 16].wrapping_add(s0).wrapping_add(w[t - 7]).wrapping_add(s1);
            }
            let [mut a, mut b, mut c, mut d, mut e, mut f, mut g, mut h] = state;
            for t in 0..64 {
                let s1 = e.rotate_right(6) ^ e.rotate_right(11) ^ e.rotate_right(25);
                let choice = (e & f) ^ (!e & g);
                let first = h.wrapping_add(s1).wrapping_add(choice).wrapping_add(ROUND_CONSTANTS[t]).wrapping_add(w[t]);
                let s0 = a.rotate_right(2) ^ a.rotate_right(13) ^ a.rotate_right(22);
                let majority = (a & b) ^ (a & c) ^ (b & c);
                (h, g, f, e) = (g, f, e, d.wrapping_add(first));
                (d, c, b, a) = (c, b, a, first.wrapping_add(s0).wrapping_add(majority));
            }
            for (total, part) in state.iter_mut().zip([a, b, c, d, e, f, g, h]) {
                *total = total.wrapping_add(part);
            }
        }
        digests[global_index()] = state;
    }
}

pub fn run_sha_256(bench: &Bench) -> Result<Measurement> {
    let len = bench.size(1 << 22, 1 << 15, 501);
    let blocks = 2;
    let messages = bench.random::<u32, 1>(1, [len * blocks * 16])?;
    let mut digests = bench.zeros([len])?;
    measure!(bench, sha_256(blocks; messages; digests), [len])
}

const LONGEST_WORD: usize = 31;

// The Levenshtein distance from each word of a text to the next.
variants! {
    #[kernel]
    fn edit_distance(starts: &[u32], text: &[u8], distances: &mut [u32]) {
        let pair = global_index();
        let a = &text[starts[pair] as usize..starts[pair + 1] as usize];
        let b = &text[starts[pair + 1] as usize..starts[pair + 2] as usize];
        let mut previous: [u32; LONGEST_WORD + 1] = std::array::from_fn(|j| j as u32);
        let mut current = [0; LONGEST_WORD + 1];
        for (i, &letter) in a.iter().enumerate() {
            current[0] = i as u32 + 1;
            for j in 0..b.len() {
                let substitution = previous[j] + u32::from(letter != b[j]);
                current[j + 1] = substitution.min(previous[j + 1] + 1).min(current[j] + 1);
            }
            previous = current;
        }
        distances[pair] = previous[b.len()];
    }
}

/// A word has from 17 to 31 letters of four kinds.
pub fn run_edit_distance(bench: &Bench) -> Result<Measurement> {
    let pairs = bench.size(1 << 21, 1 << 13, 501);
    let starts = rising(&bench.device, pairs + 2, 24, 8)?;
    let mut text = bench.zeros::<u8, 1>([24 * (pairs + 2)])?;
    foreachindex!(text.len(), |i| text[i] = b'a' + (word(1, i) % 4) as u8)?;
    let mut distances = bench.zeros([pairs])?;
    measure!(bench, edit_distance(; starts, text; distances), [pairs])
}
