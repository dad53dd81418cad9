//! A program that calls a dozen algorithms on a few element types. The benchmark times its build.

use ka::prelude::*;

const LEN: usize = 3000;

#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
struct Sale {
    shop: u32,
    price: f32,
}

fn numbers() -> Vec<u32> {
    (0..LEN as u32).map(|i| i.wrapping_mul(2_654_435_761) >> 22).collect()
}

fn integers(device: &Device) -> ka::Result<()> {
    let mut host = numbers();
    let mut x = Array::from_slice(device, &host)?;
    assert_eq!(x.sum()?, host.iter().sum());
    assert_eq!(x.min()?, host.iter().copied().min());
    assert_eq!(x.reduce(op!(|a, b| a ^ b))?, host.iter().copied().reduce(|a, b| a ^ b));
    assert_eq!(x.cumsum()?.to_vec()?[LEN - 1], host.iter().sum());
    let odd: Vec<u32> = host.iter().copied().filter(|v| v % 2 == 1).collect();
    assert_eq!(x.filter(op!(|v| v % 2 == 1))?.to_vec()?, odd);
    let order = x.argsort()?.to_vec()?;
    assert!(order.is_sorted_by_key(|&i| host[i as usize]));
    x.sort()?;
    host.sort_unstable();
    assert_eq!(x.to_vec()?, host);
    let places = x.lower_bound(&Array::from_slice(device, &[500])?)?;
    assert_eq!(places.to_vec()?, [host.partition_point(|&v| v < 500) as u32]);
    Ok(())
}

fn floats(device: &Device) -> ka::Result<()> {
    let host: Vec<f32> = numbers().iter().map(|&v| v as f32).collect();
    let total: f32 = host.iter().sum();
    let mut x = Array::from_slice(device, &host)?;
    assert_eq!(x.map(op!(|v| v * 2.0)).sum()?, total * 2.0);
    assert_eq!(x.max()?, host.iter().copied().reduce(f32::max));
    assert_eq!(x.cumsum()?.to_vec()?[LEN - 1], total);
    let table = x.collect()?.into_shape([30, 100])?;
    assert_eq!(table.sum_axis(0)?.sum()?, total);
    assert_eq!(table.scan_axis(1, op!(|a, b| a + b))?.to_vec()?[99], host[..100].iter().sum());
    let mut places = Array::from_slice(device, &(0..LEN as u32).collect::<Vec<_>>())?;
    x.sort_pairs(&mut places)?;
    assert!(places.to_vec()?.is_sorted_by_key(|&i| host[i as usize]));
    Ok(())
}

fn wide(device: &Device) -> ka::Result<()> {
    let host: Vec<i64> = numbers().iter().map(|&v| (i64::from(v) - 500) << 33).collect();
    let mut x = Array::from_slice(device, &host)?;
    assert_eq!(x.sum()?, host.iter().sum());
    x.map_in_place(op!(|v| -v))?;
    x.sort()?;
    assert!(x.to_vec()?.is_sorted());
    Ok(())
}

fn records(device: &Device) -> ka::Result<()> {
    let host: Vec<Sale> = numbers().iter().map(|&v| Sale { shop: v % 7, price: v as f32 }).collect();
    let mut sales = Array::from_slice(device, &host)?;
    let first_shop: Vec<Sale> = host.iter().copied().filter(|sale| sale.shop == 0).collect();
    assert_eq!(sales.filter(op!(|sale| sale.shop == 0))?.to_vec()?, first_shop);
    let dearest = sales.reduce(op!(|a, b| if b.price > a.price { b } else { a }))?;
    assert_eq!(dearest, host.iter().copied().reduce(|a, b| if b.price > a.price { b } else { a }));
    sales.sort_by(op!(|a, b| a.shop.cmp(&b.shop)))?;
    assert!(sales.to_vec()?.is_sorted_by_key(|sale| sale.shop));
    Ok(())
}

fn main() -> ka::Result<()> {
    let device = Device::new()?;
    integers(&device)?;
    floats(&device)?;
    wide(&device)?;
    records(&device)
}
