//! The rules for temporaries and patterns that edition 2024 changed.

use ka::prelude::*;

#[device]
fn bump(target: &mut u32) -> &mut u32 {
    *target += 1;
    target
}

/// Has a variable of its own, which must not take the place of the caller's temporary.
#[device]
fn add(target: &mut u32, mut amount: u32) -> u32 {
    amount += 1;
    *target += amount;
    *target + amount
}

#[device]
fn tails(n: u32) -> [u32; 4] {
    let mut kept = n;
    let block = add(
        {
            kept += 1;
            bump(&mut (kept * 2))
        },
        3,
    );
    let labelled = add(
        'found: {
            if n > 2 {
                break 'found &mut kept;
            }
            bump(&mut (n + 1))
        },
        4,
    );
    let scrutinee = add(if let Some(inner) = (n > 0).then_some(&mut (n * 3)) { inner } else { &mut kept }, 1);
    [block, labelled, scrutinee, kept]
}

#[device]
fn binding_modes(n: u32) -> [u32; 4] {
    let mut pair = (n, 2);
    let (mut copy, second) = &mut pair;
    copy += 1;
    *second += copy;
    let mut sum = 0;
    for (weight, &value) in &[(1, &n), (2, &copy)] {
        sum += weight * value;
    }
    let [&first, ref rest @ ..] = &[&n, &sum];
    [pair.0, pair.1, sum, first + rest[0]]
}

#[test]
fn temporaries_and_patterns_follow_the_users_edition() -> ka::Result<()> {
    let inputs = [0, 1, 5];
    let array = Array::from_slice(&Device::select("cpu")?, &inputs)?;
    assert_eq!(array.map(op!(|n| tails(n))).to_vec()?, inputs.map(tails));
    assert_eq!(array.map(op!(|n| binding_modes(n))).to_vec()?, inputs.map(binding_modes));
    Ok(())
}
