//! Sorts the values of a NumPy file, as `np.sort(a, axis=None)` does, and prints a summary.
//!
//! `cargo run --release --example sort_npy -- input.npy sorted.npy`

use std::error::Error;
use std::fmt::Display;
use std::fs::{self, File};
use std::io::{BufReader, BufWriter, Seek};
use std::path::Path;
use std::process::ExitCode;

use ka::prelude::*;
use npyz::{AutoSerialize, DType, Deserialize, NpyFile, NpyHeader, TypeChar, WriterBuilder};

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

trait Number: ka::SortKey + Deserialize + AutoSerialize + Display + PartialOrd {
    fn as_f64(self) -> f64;
    /// NumPy adds integers in 64 bits, so that the sum does not wrap.
    fn total(values: &Array<Self>) -> ka::Result<String>;
}

macro_rules! numbers {
    ($($($ty:ty)* => $sum:ty;)*) => {$($(
        impl Number for $ty {
            fn as_f64(self) -> f64 {
                self as f64
            }

            fn total(values: &Array<Self>) -> ka::Result<String> {
                if values.device().info().has_float64() {
                    return Ok(values.map(op!(|value| <$sum>::from(value))).sum()?.to_string());
                }
                Ok(values.to_vec()?.into_iter().map(<$sum>::from).sum::<$sum>().to_string())
            }
        }
    )*)*};
}

numbers! {
    u8 u16 u32 u64 => u64;
    i8 i16 i32 i64 => i64;
    f32 f64 => f64;
}

fn write<T: Number>(path: &Path, values: &[T]) -> std::io::Result<()> {
    let file = BufWriter::new(File::create(path)?);
    let mut writer = npyz::WriteOptions::new().default_dtype().shape(&[values.len() as u64]).writer(file).begin_nd()?;
    writer.extend(values.iter().copied())?;
    writer.finish()
}

fn sort<T: Number>(device: &Device, header: NpyHeader, mut data: BufReader<File>, output: &Path) -> Outcome<String> {
    let promised = header
        .shape()
        .iter()
        .try_fold(size_of::<T>() as u64, |bytes, &extent| bytes.checked_mul(extent))
        .ok_or("its shape overflows")?;
    let present = data.get_ref().metadata()?.len() - data.stream_position()?;
    if present < promised {
        return Err(format!(
            "the file is truncated: its header promises {promised} bytes of data, and it has {present}"
        )
        .into());
    }
    let mut array = Array::from_slice(device, &NpyFile::with_header(header, data).into_vec::<T>()?)?;
    let sum = T::total(&array)?;
    array.sort()?;
    let mut sorted = array.to_vec()?;
    // `sort` puts a NaN with its sign bit set first, and NumPy puts every NaN last.
    let negative_nans = sorted.iter().take_while(|value| value.as_f64().is_nan()).count();
    sorted.rotate_left(negative_nans);

    // The output appears only once it is whole.
    let partial = output.with_added_extension("partial");
    if let Err(cause) = write(&partial, &sorted).and_then(|()| fs::rename(&partial, output)) {
        let _ = fs::remove_file(partial);
        return Err(format!("cannot write {}: {cause}", output.display()).into());
    }
    let count = sorted.len();
    let (minimum, median, maximum) = match sorted[..] {
        [] => ("none".into(), "none".into(), "none".into()),
        [.., last] if last.as_f64().is_nan() => (last.to_string(), last.to_string(), last.to_string()),
        [first, ..] => (
            first.to_string(),
            sorted[(count - 1) / 2].as_f64().midpoint(sorted[count / 2].as_f64()).to_string(),
            sorted[count - 1].to_string(),
        ),
    };
    Ok(format!("count: {count}\nsum: {sum}\nminimum: {minimum}\nmedian: {median}\nmaximum: {maximum}"))
}

pub(crate) fn run(device: &Device, input: &Path, output: &Path) -> Outcome<String> {
    let mut data = BufReader::new(File::open(input)?);
    let header = NpyHeader::from_reader(&mut data).map_err(|cause| match cause.kind() {
        std::io::ErrorKind::UnexpectedEof => "the file is truncated: it ends inside its header".into(),
        _ => format!("not a .npy file that can be read: {cause}"),
    })?;
    let kind =
        if let DType::Plain(plain) = header.dtype() { Some((plain.type_char(), plain.size_field())) } else { None };
    let sort = match kind {
        Some((TypeChar::Uint, 1)) => sort::<u8>,
        Some((TypeChar::Uint, 2)) => sort::<u16>,
        Some((TypeChar::Uint, 4)) => sort::<u32>,
        Some((TypeChar::Uint, 8)) => sort::<u64>,
        Some((TypeChar::Int, 1)) => sort::<i8>,
        Some((TypeChar::Int, 2)) => sort::<i16>,
        Some((TypeChar::Int, 4)) => sort::<i32>,
        Some((TypeChar::Int, 8)) => sort::<i64>,
        Some((TypeChar::Float, 4)) => sort::<f32>,
        Some((TypeChar::Float, 8)) => sort::<f64>,
        _ => {
            return Err(format!(
                "the dtype {} is unsupported: it must be an integer, float32 or float64",
                header.dtype().descr()
            )
            .into());
        }
    };
    sort(device, header, data, output)
}

fn main() -> ExitCode {
    let paths: Vec<std::path::PathBuf> = std::env::args_os().skip(1).map(Into::into).collect();
    let [input, output] = &paths[..] else {
        eprintln!("usage: sort_npy INPUT.npy OUTPUT.npy");
        return ExitCode::from(2);
    };
    let summary = Device::new().map_err(|cause| cause.to_string()).and_then(|device| {
        println!("device: {device}");
        run(&device, input, output).map_err(|cause| format!("{}: {cause}", input.display()))
    });
    summary
        .map(|summary| println!("{summary}"))
        .inspect_err(|message| eprintln!("error: {message}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
