//! Seeded inputs, in memory that a Python process can map too.

use std::f64::consts::TAU;
use std::fs::File;
use std::marker::PhantomData;
use std::ops::Deref;
use std::os::fd::AsRawFd;

use anyhow::Result;
use half::{bf16, f16};
use memmap2::MmapMut;
use rustix::fs::{MemfdFlags, memfd_create};

/// A length that fits the L2 cache.
pub const L2: usize = 1 << 16;
/// A length that fits no cache.
pub const DRAM: usize = 1 << 26;
/// The bytes in a page.
pub const PAGE: usize = 4096;

/// Two inputs that cover `xs`. Long ones leave two pages between them, so that they are not exactly
/// 256 MiB apart: `compare` has a race of its own for that.
pub fn halves(xs: &[f32]) -> (&[f32], &[f32]) {
    let gap = if xs.len() >= 2 * DRAM { PAGE / size_of::<f32>() } else { 0 };
    let len = xs.len() / 2 - gap;
    (&xs[..len], &xs[xs.len() - len..])
}

/// An element type. Every bit pattern of it is a value.
pub trait Element: bytemuck::Pod + Into<f64> + Send + Sync {
    const NAME: &str;
    /// The unit roundoff of the type that its sums run in.
    const UNIT: f64;
    fn nearest(value: f64) -> Self;
}

macro_rules! element {
    ($($ty:ident: $sum:ident, $nearest:expr;)*) => {$(
        impl Element for $ty {
            const NAME: &str = stringify!($ty);
            const UNIT: f64 = $sum::EPSILON as f64 / 2.0;
            fn nearest(value: f64) -> Self {
                $nearest(value)
            }
        }
    )*};
}

element! {
    f32: f32, |value| value as f32;
    f64: f64, |value| value;
    f16: f32, f16::from_f64;
    bf16: f32, bf16::from_f64;
}

/// Elements that start at a chosen distance from a page boundary.
pub struct Array<T> {
    file: File,
    map: MmapMut,
    offset: usize,
    element: PhantomData<T>,
}

impl<T: Element> Array<T> {
    /// Standard normal values.
    pub fn normal(len: usize, seed: u64) -> Result<Self> {
        Self::new(len, 0, seed, normal)
    }

    /// Values from `draw`, which start `offset` elements into a page.
    pub fn new(
        len: usize,
        offset: usize,
        seed: u64,
        draw: impl Fn(&mut fastrand::Rng) -> f64,
    ) -> Result<Self> {
        const FRESH: usize = 1 << 20;
        const RUN: usize = 1000;

        let file = File::from(memfd_create("input", MemfdFlags::CLOEXEC)?);
        // One page more, as an allocator would add, keeps neighbours from being a power of two apart.
        file.set_len(((offset + len) * size_of::<T>() + PAGE) as u64)?;
        // SAFETY: the file has no name, and the Python processes that are told of it only read.
        let mut map = unsafe { memmap2::MmapOptions::new().populate().map_mut(&file)? };
        let values: &mut [T] = &mut bytemuck::cast_slice_mut(&mut map)[offset..][..len];

        // Drawing a gigabyte would take longer than timing it, so later values repeat early ones.
        let mut rng = fastrand::Rng::with_seed(seed);
        let (fresh, rest) = values.split_at_mut(len.min(FRESH));
        fresh.fill_with(|| T::nearest(draw(&mut rng)));
        for run in rest.chunks_mut(RUN) {
            run.copy_from_slice(&fresh[rng.usize(..FRESH - RUN)..][..run.len()]);
        }
        Ok(Self { file, map, offset, element: PhantomData })
    }

    /// Where another process finds the elements: a path, an offset in bytes and a count.
    pub fn address(&self) -> String {
        let (process, file) = (std::process::id(), self.file.as_raw_fd());
        format!("/proc/{process}/fd/{file} {} {}", self.offset * size_of::<T>(), self.len())
    }
}

impl<T: Element> Deref for Array<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &bytemuck::cast_slice(&self.map[..self.map.len() - PAGE])[self.offset..]
    }
}

/// One standard normal value.
pub fn normal(rng: &mut fastrand::Rng) -> f64 {
    (-2.0 * (1.0 - rng.f64()).ln()).sqrt() * (TAU * rng.f64()).cos()
}
