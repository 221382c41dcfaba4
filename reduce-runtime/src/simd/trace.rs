//! The backend that writes down its operations instead of doing them.
//!
//! Terms and the nodes of a tree are generic over the backend, so running one here yields the
//! instructions that a device must follow to get the same bits.

use core::cell::RefCell;
use core::marker::PhantomData;

use super::array::PowerOfTwo;
use super::isa::{Isa, Mask, Real, Vector};
use super::operations::operations;
use super::packed::Packed;

/// The type of a value in a [`Routine`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each is its namesake")]
pub enum Primitive {
    F32,
    F64,
    Bool,
}

/// What an [`Instruction`] does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the others are the methods of `Vector` and `Mask`")]
pub enum Opcode {
    /// Takes the routine's next parameter.
    Parameter,
    /// The float with these bits.
    Constant(u64),
    /// From one float to the other.
    Convert,
    Add,
    Sub,
    Mul,
    Div,
    Sqrt,
    MulAdd,
    Floor,
    Ceil,
    Trunc,
    RoundTiesEven,
    Lt,
    Le,
    Eq,
    Ne,
    Select,
    And,
    Or,
    Xor,
    Not,
    AddBits,
    SubBits,
    Shl(u32),
    Shr(u32),
}

/// Computes one value.
#[derive(Clone, Debug)]
pub struct Instruction {
    /// What it does.
    pub opcode: Opcode,
    /// The indices of earlier instructions.
    pub operands: Vec<usize>,
    /// The type of the value.
    pub ty: Primitive,
}

/// A function without branches.
#[derive(Clone, Debug)]
pub struct Routine {
    /// In the order in which they ran.
    pub instructions: Vec<Instruction>,
    /// The indices of the instructions whose values it returns.
    pub results: Vec<usize>,
}

impl Routine {
    /// Records what `work` does on [`Trace`]. It returns the results.
    pub(crate) fn record(work: impl FnOnce() -> Vec<usize>) -> Self {
        let results = work();
        Self { instructions: TAPE.take(), results }
    }
}

thread_local!(static TAPE: RefCell<Vec<Instruction>> = const { RefCell::new(Vec::new()) });

/// The backend.
#[derive(Clone, Copy)]
pub struct Trace;

/// The value of the instruction with this index.
#[derive(Clone, Copy)]
pub struct Traced<T>(pub usize, PhantomData<T>);

impl<T> Traced<T> {
    pub fn new(opcode: Opcode, operands: &[usize]) -> Self {
        let ty = match size_of::<T>() {
            4 => Primitive::F32,
            8 => Primitive::F64,
            _ => Primitive::Bool,
        };
        TAPE.with_borrow_mut(|tape| {
            tape.push(Instruction { opcode, operands: operands.to_vec(), ty });
            Self(tape.len() - 1, PhantomData)
        })
    }
}

/// The bits of `x`, in the lower end.
pub fn word<R: Real>(x: R) -> u64 {
    crate::simd::identity::read::<f32, _>(&x).map_or(x.to_f64().to_bits(), |x| x.to_bits().into())
}

fn unrecorded<T>() -> T {
    unreachable!("no term or node reads memory, moves a lane or compares bits")
}

impl Isa for Trace {
    const WIDTH: usize = 1;
    const FMA: bool = true;
    const REGISTER: usize = 1;
    type F32 = Traced<f32>;
    type F64 = Traced<f64>;
    type Vectors<Lanes: PowerOfTwo> = Lanes;

    fn enter_with<A, R>(self, argument: A, work: impl FnOnce(A) -> R) -> R {
        work(argument)
    }

    fn load_packed<P: Packed>(self, _: &[P]) -> Self::F32 {
        unrecorded()
    }

    operations! {
        fn splat_f32(self, x: f32) -> Self::F32 = Traced::new(Opcode::Constant(word(x)), &[]);
        fn splat_f64(self, x: f64) -> Self::F64 = Traced::new(Opcode::Constant(word(x)), &[]);
        fn load_f32(self, _xs: &[f32]) -> Self::F32 = unrecorded();
        fn load_f64(self, _xs: &[f64]) -> Self::F64 = unrecorded();
        fn widen(self, x: Self::F32) -> Self::F64 = Traced::new(Opcode::Convert, &[x.0]);
        fn narrow(self, x: Self::F64) -> Self::F32 = Traced::new(Opcode::Convert, &[x.0]);
        fn widen_mask(self, mask: Traced<bool>) -> Traced<bool> = mask;
        fn narrow_mask(self, mask: Traced<bool>) -> Traced<bool> = mask;
    }
}

macro_rules! instructions {
    ($output:ty; $($name:ident($($operand:ident),*) = $opcode:ident),*) => {$(
        fn $name(self $(, $operand: Self)*) -> $output {
            Traced::new(Opcode::$opcode, &[self.0 $(, $operand.0)*])
        }
    )*};
}

impl Mask for Traced<bool> {
    instructions!(Self; and(b) = And, or(b) = Or, xor(b) = Xor, not() = Not);
}

impl<R: Real> Vector for Traced<R> {
    type Real = R;
    type Mask = Traced<bool>;
    const WIDTH: usize = 1;

    instructions!(Self; add(b) = Add, sub(b) = Sub, mul(b) = Mul, div(b) = Div, sqrt() = Sqrt);
    instructions!(Self; mul_add(b, c) = MulAdd, round_ties_even() = RoundTiesEven);
    instructions!(Self; floor() = Floor, ceil() = Ceil, trunc() = Trunc);
    instructions!(Self::Mask; lt(b) = Lt, le(b) = Le, eq(b) = Eq, ne(b) = Ne);
    instructions!(Self; and(b) = And, or(b) = Or, xor(b) = Xor);
    instructions!(Self; add_bits(b) = AddBits, sub_bits(b) = SubBits);

    operations! {
        fn splat(self, x: R) -> Self = Self::new(Opcode::Constant(word(x)), &[]);
        fn shl(self, places: u32) -> Self = Self::new(Opcode::Shl(places), &[self.0]);
        fn shr(self, places: u32) -> Self = Self::new(Opcode::Shr(places), &[self.0]);
        fn larger(self, b: Self) -> Self = Self::select(b.lt(self), self, b);
        fn smaller(self, b: Self) -> Self = Self::select(self.lt(b), self, b);
        fn select(mask: Self::Mask, a: Self, b: Self) -> Self =
            Self::new(Opcode::Select, &[mask.0, a.0, b.0]);
        fn from_mask(mask: Self::Mask) -> Self = {
            let [set, clear] = [R::ALL_BITS, R::ZERO].map(|x| Self::new(Opcode::Constant(word(x)), &[]));
            Self::select(mask, set, clear)
        };

        fn lane(self, _index: usize) -> R = unrecorded();
        fn store(self, _to: &mut [R]) -> () = unrecorded();
        fn exchange(self, _distance: usize) -> Self = unrecorded();
        fn first_lanes(self, _count: usize, _offset: usize) -> Self::Mask = unrecorded();
        fn transpose(self, _b: Self, _distance: usize) -> (Self, Self) = unrecorded();
        fn larger_bits(self, _b: Self) -> Self = unrecorded();
        fn smaller_bits(self, _b: Self) -> Self = unrecorded();
    }
}
