//! Constants and statics as device globals, and captured values as arguments.

use ka::prelude::*;

use super::functions::Token;
use crate::common::{devices, in_child};

const SPARSE: [Option<i32>; 4] = [Some(-7), None, Some(9), None];
static TOKENS: [Token; 3] = [Token::Span { from: 1, to: 2 }, Token::End, Token::Number(8)];
const SLICE: &[u16] = &[5, 6, 7];
const BORROWED: &Option<i32> = &Some(42);
const LIMIT: u8 = 7;
static SQUARES: [u32; 3000] = {
    let mut table = [0; 3000];
    let mut i = 0;
    while i < 3000 {
        table[i] = (i * i) as u32;
        i += 1;
    }
    table
};

differential! {
    tables(a: u8, b: u8) {
        optional -> Option<i32> = SPARSE[usize::from(a)];
        of_enums -> Token = TOKENS[usize::from(a) % TOKENS.len()];
        borrowed -> (Option<i32>, i32) = {
            let table = &SPARSE;
            (*BORROWED, table.iter().take(a.into()).flatten().sum())
        };
        slice -> Option<u16> = SLICE.get(usize::from(a)).copied();
        found_early -> Option<u32> =
            SQUARES[..300].iter().copied().find(|&square| square > u32::from(a) * u32::from(b));
        large -> u32 = SQUARES[usize::from(a) * usize::from(b)];
        in_patterns -> u8 = match a { LIMIT => 0, ..LIMIT => 1, _ => 2 };
        local_items -> u8 = {
            const MASK: u8 = 0x55;
            (a & MASK) ^ const { 1 + 2 } ^ b"xyz"[usize::from(b % 3)]
        };
        built_table -> i16 = {
            let table = [3, -4, 5, 9, 2, 6, 5, 3, 5, 8];
            table[usize::from(a % 10)]
        };
    }
}

#[kernel]
fn folded(out: &mut [u8]) {
    let token = Token::Span { from: LIMIT, to: 30 };
    out[0] = if let (Token::Span { from, to }, Token::Number(n)) = (token, TOKENS[2]) { from + to + n } else { 0 };
}

#[kernel]
fn look_up(out: &mut [Option<i32>]) {
    out[global_index()] = SPARSE[global_index()].or(SPARSE[3 - global_index()]);
}

#[test]
fn known_values_fold_and_a_table_is_made_once() -> ka::Result<()> {
    let device = &devices()[0];
    let code = folded(&mut Array::zeros(device, 1)?).inspect(1)?;
    assert!(code.ir().contains("<- 45") && !code.ir().contains("load"), "{}", code.ir());
    let text = look_up(&mut Array::zeros(device, 4)?).inspect(4)?.assembly().to_owned();
    assert_eq!(text.matches("OpConstantComposite").count(), 1);
    Ok(())
}

#[test]
fn a_module_is_the_same_in_every_process() -> ka::Result<()> {
    let words = format!("{:?}", look_up(&mut Array::zeros(&devices()[0], 4)?).spirv()?);
    match in_child(&[]) {
        Some(child) => assert!(String::from_utf8_lossy(&child.stdout).contains(&words)),
        None => println!("{words}"),
    }
    Ok(())
}

#[test]
fn signed_remainders_avoid_the_undefined_instructions() -> ka::Result<()> {
    #[kernel]
    fn remainder(values: &mut [i32]) {
        values[0] %= values[1];
    }
    let text = remainder(&mut Array::zeros(&devices()[0], 2)?).inspect(1)?.assembly().to_owned();
    assert!(text.contains("OpSDiv") && !text.contains("OpSRem") && !text.contains("OpSMod"));
    Ok(())
}

#[test]
fn captures_are_arguments() -> ka::Result<()> {
    struct Settings {
        name: String,
        token: Token,
    }
    for device in devices() {
        let indices = Array::from_slice(&device, &[2u32, 0])?;
        let table = Array::from_slice(&device, &[1.5f32, 2.0, 4.0])?;
        let mut compiled = None;
        for (scale, token) in [(2.0, Token::End), (-1.0, Token::Number(3))] {
            let settings = Settings { name: "unused".into(), token };
            let weights = [scale; 50];
            let lazy = indices.enumerate().map(op!(|(at, i)| (table[i as usize] * weights[at], settings.token)));
            assert_eq!(lazy.to_vec()?, [(4.0 * scale, token), (1.5 * scale, token)], "{}", settings.name);
            assert_eq!(*compiled.get_or_insert(device.compiled_kernels()), device.compiled_kernels());
        }
    }
    Ok(())
}
