//! Printing, errors, and the optional features.

use ka::prelude::*;
use ka::{ErrorKind, Result};

use crate::common::{assert_error, devices};

fn prints_like_ndarray<const N: usize>(device: &Device, shape: [usize; N]) -> Result<()> {
    let values: Vec<f64> = (0..shape.iter().product()).map(|index: usize| index as f64 / 8.0).collect();
    let array = Array::from_slice(device, &values)?;
    let theirs = ndarray::ArrayD::from_shape_vec(&shape[..], values).unwrap();
    let ours = array.reshape(shape)?.transpose();
    let theirs = theirs.t();
    assert_eq!(format!("{ours} {ours:7.2} {ours:#}"), format!("{theirs} {theirs:7.2} {theirs:#}"));
    let elements = format!("{theirs:?}").split(", shape").next().unwrap().to_owned();
    let shape = ours.shape();
    assert_eq!(format!("{ours:?}"), format!("{elements}, shape={shape:?}, device={device}"));
    Ok(())
}

#[test]
fn arrays_print_like_ndarrays() -> Result<()> {
    for device in devices() {
        prints_like_ndarray(&device, [])?;
        [0, 3, 499, 500].into_iter().try_for_each(|len| prints_like_ndarray(&device, [len]))?;
        [[0, 2], [2, 3], [11, 50], [12, 50]].into_iter().try_for_each(|shape| prints_like_ndarray(&device, shape))?;
        [[2, 3, 2, 2], [13, 2, 6, 7]].into_iter().try_for_each(|shape| prints_like_ndarray(&device, shape))?;

        let spoilt = Array::full(&device, 2, 0)?.map(op!(|x| 1 / x)).collect()?;
        assert!(spoilt.to_string().contains("divide by zero"));
        assert_error(device.synchronize(), ErrorKind::Fault, &["divide by zero"]);
    }
    Ok(())
}

#[test]
fn errors_and_handles_cross_threads() {
    fn shared<T: Send + Sync + 'static>(value: T) -> T {
        value
    }
    let error: Box<dyn std::error::Error + Send + Sync> = Device::select("sanitize:nonsense").unwrap_err().into();
    let array = shared(Array::<u8>::zeros(&shared(Device::select("cpu").unwrap()), 1).unwrap());
    assert!(
        shared(error).downcast_ref::<ka::Error>().is_some_and(|error| error.kind() == ErrorKind::NoDevice)
            && array.len() == 1
    );
}

#[test]
fn a_module_carries_its_kernels_name() -> Result<()> {
    #[kernel]
    fn well_named(values: &mut [u32]) {
        values[0] = 1;
    }
    let assembly = well_named(&mut Array::zeros(&Device::select("cpu")?, 1)?).inspect(1)?.assembly().to_owned();
    let names = |op: &str| assembly.lines().any(|line| line.contains(op) && line.contains("\"well_named\""));
    assert!(names("OpEntryPoint") && names("OpName"));
    Ok(())
}

#[test]
#[cfg_attr(not(feature = "ndarray"), ignore = "it needs the feature `ndarray`")]
fn ndarrays_go_both_ways_in_any_memory_order() -> Result<()> {
    #[cfg(feature = "ndarray")]
    for device in devices() {
        use ndarray::{ShapeBuilder, s};
        let columns = ndarray::Array::from_shape_fn((4, 5, 6).f(), |(i, j, k)| (100 * i + 10 * j + k) as u16);
        let rows = columns.as_standard_layout();
        for view in
            [columns.view(), rows.view(), rows.slice(s![..;-1, 1..;2, ..]), columns.slice(s![.., ..0, ..]), rows.t()]
        {
            let array = Array::from_ndarray(&device, &view)?;
            assert_eq!(array.to_vec()?, view.iter().copied().collect::<Vec<_>>());
            assert_eq!((array.to_ndarray()?.view(), array.transpose().to_ndarray()?.view()), (view, view.t()));
        }
    }
    Ok(())
}

/// Runs a function of four floats on each device and on the host, and compares the floats that it gives.
#[allow(unused_macros, reason = "only the optional features use it")]
macro_rules! agree {
    ($tolerance:expr, |$input:pat_param| $body:expr) => {{
        let mut rng = fastrand::Rng::with_seed(91);
        let on_host = |$input: [f32; 4]| $body;
        let inputs: Vec<[f32; 4]> = (0..200).map(|_| [(); 4].map(|()| rng.f32() * 6.0 - 3.0)).collect();
        for device in devices() {
            let found = Array::from_slice(&device, &inputs)?.map(op!(|$input| $body)).to_vec()?;
            for (found, &input) in found.iter().zip(&inputs) {
                let numbers = |text: String| -> Vec<f64> {
                    text.split(|c: char| "[](), ".contains(c)).filter_map(|word| word.parse().ok()).collect()
                };
                let found = numbers(format!("{found:?}"));
                let expected = numbers(format!("{:?}", on_host(input)));
                let is_close = |(a, b): (&f64, &f64)| (a - b).abs() <= $tolerance * b.abs().max(1.0);
                assert!(
                    !found.is_empty() && found.iter().zip(&expected).all(is_close),
                    "{device} {input:?}: {found:?} {expected:?}"
                );
            }
        }
    }};
}

#[test]
#[cfg_attr(not(feature = "num-complex"), ignore = "it needs the feature `num-complex`")]
fn complex_numbers_compute_as_on_the_host() -> Result<()> {
    #[cfg(feature = "num-complex")]
    {
        use num_complex::{Complex, Complex32};
        agree!(0.0, |[a, b, c, d]| {
            let mut z = Complex::new(a, b);
            let w = Complex32 { re: c, im: d };
            z *= w - 1.0;
            z += Complex::i() * a;
            (
                z * w + -z.conj(),
                2.0 - z.scale(c),
                b * w,
                Complex::from(z.norm_sqr()),
                u8::from(z == w),
                Complex::new(3, 4) * Complex::new(a as i32, 1),
            )
        });
        agree!(2e-6, |[a, b, c, d]| {
            let z = Complex32::new(a, b);
            let w = Complex32::new(c, d);
            (
                z / w,
                a / w,
                w.inv(),
                z.exp(),
                z.ln(),
                z.to_polar(),
                Complex32::from_polar(c, d),
                Complex32::cis(a),
                z.l1_norm(),
            )
        });
        agree!(2e-5, |[a, b, c, d]| {
            let z = Complex32::new(a, b);
            let on_axes = [Complex32::new(a, 0.0), Complex32::new(a, -0.0), Complex32::new(0.0, b)];
            (
                (z.sqrt(), on_axes.map(|z| z.sqrt()), z.powf(c), z.powc(Complex32::new(c, d / 4.0))),
                (z.powu((c * c) as u32), z.powi(d as i32), z.exp2(), z.log2(), z.log10(), z.finv()),
                (z.sin(), z.cos(), (z / 4.0).tan(), z.sinh(), z.cosh(), (z / 4.0).tanh(), u8::from(z.is_infinite())),
            )
        });
        for device in devices() {
            let values = [Complex32::new(1.0, 2.0), Complex32::new(3.0, -1.0), Complex32::i()];
            let array = Array::from_slice(&device, &values)?;
            assert_eq!((array.sum()?, array.product()?), (values.iter().sum(), values.iter().product()));
        }
    }
    Ok(())
}

#[test]
#[cfg_attr(not(feature = "glam"), ignore = "it needs the feature `glam`")]
fn glams_types_compute_as_on_the_host() -> Result<()> {
    #[cfg(feature = "glam")]
    {
        use glam::{IVec3, Mat2, Mat3, Mat4, Quat, Vec2, Vec3, Vec3A, Vec4, vec4};
        agree!(if cfg!(target_arch = "x86_64") { 0.0 } else { 1e-5 }, |[a, b, c, d]| {
            let mut u = Vec3::new(a, b, c);
            let v = Vec4::from_array([d, c, b, a]);
            u += 2.0 * Vec3::X - Vec3::splat(d);
            u.y *= v[(a > 0.0) as usize];
            let m = Mat4::from_cols(v, -v.abs(), v * v, Vec4::W);
            let q = Quat::from_xyzw(a, b, c, d);
            let cell = u.floor().as_ivec3().clamp(IVec3::splat(-2), IVec3::ONE);
            let n = Mat3::from_cols(u, Vec3::Y, u.cross(Vec3::ONE));
            (
                (
                    u.dot(u),
                    v.dot(v * b),
                    u.lerp(Vec3::Z, c),
                    u.min(Vec3::ZERO),
                    Vec3A::new(a, b, c).cross(Vec3A::new(d, a, b)),
                ),
                (
                    m * v,
                    (m * m.transpose()).y_axis,
                    m.transform_point3(u),
                    (n + n * d) * u,
                    Mat2::IDENTITY * Vec2::new(a, d),
                ),
                (
                    q * q.conjugate() * Quat::from_xyzw(d, a, c, b),
                    q * u,
                    cell * 3 % 2,
                    cell.as_vec3(),
                    u8::from(cell == IVec3::ONE),
                ),
            )
        });
        agree!(if cfg!(target_arch = "x86_64") { 0.0 } else { 1e-5 }, |[a, b, c, d]| {
            let mut u = glam::vec3(a, b, c);
            let v = vec4(a, b, c, d);
            u[(a > 0.0) as usize] = d;
            (
                (
                    u.round(),
                    v.round(),
                    v.trunc(),
                    u.fract(),
                    v.fract_gl(),
                    u.copysign(Vec3::from([b, c, a])),
                    u.mul_add(u, u),
                ),
                (u.min_element(), v.max_element(), u.element_product(), v.element_sum(), u.map(|x| x * b)),
                (u.as_ivec3().rem_euclid(glam::ivec3(2, 3, -2)), u.as_ivec3().div_euclid(IVec3::splat(2))),
                (
                    u.extend(d),
                    v.truncate().truncate().perp().rotate(glam::vec2(c, d)),
                    u.reflect(Vec3::Y),
                    u.midpoint(Vec3::X),
                ),
                (
                    u8::from(u.abs_diff_eq(Vec3::ZERO, 2.0)),
                    u8::from(v.is_nan()),
                    glam::mat3(u, Vec3::Y, v.truncate()).determinant(),
                ),
            )
        });
        agree!(1e-5, |[a, b, c, d]| {
            let u = Vec3::new(a, b, c);
            let unit = u.try_normalize().unwrap_or(Vec3::X);
            (
                (
                    u.rem_euclid(Vec3::splat(1.5)),
                    u.clamp_length(1.0, 2.0),
                    u.reject_from(Vec3::ONE),
                    unit.refract(Vec3::Y, 0.5),
                ),
                (
                    u.exp(),
                    u.abs().powf(d),
                    u.abs().sqrt(),
                    Vec2::from_angle(a).to_angle(),
                    u8::from(unit.is_normalized()),
                ),
                Quat::from_axis_angle(unit, d).inverse().mul_vec3(Vec3::Z),
                Mat3::from_cols(u + Vec3::X * 9.0, Vec3::Y, Vec3::Z + Vec3::X).inverse(),
            )
        });
        agree!(1e-6, |[a, b, c, d]| {
            let u = Vec3::new(a, b, c);
            let v = Vec4::new(a, b, c, d);
            (
                u.length(),
                u.normalize(),
                v.normalize(),
                u.normalize_or_zero(),
                u.distance(Vec3::ONE),
                v / d,
                Vec2::new(a, b).recip(),
            )
        });
        for device in devices() {
            let points = [Vec3A::new(1.0, 2.0, 3.0), Vec3A::ONE];
            assert_eq!(Array::from_slice(&device, &points)?.sum()?, points[0] + points[1]);
            let turns = [Mat4::from_rotation_x(1.0), Mat4::IDENTITY];
            assert_eq!(Array::from_slice(&device, &turns)?.to_vec()?, turns);
        }
    }
    Ok(())
}
