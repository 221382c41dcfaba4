/* All that differs between OpenCL C and CUDA. */

#if defined(__OPENCL_VERSION__) || defined(__OPENCL_C_VERSION__)

#pragma OPENCL FP_CONTRACT OFF
#if HAS_F64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
typedef ulong u64;
typedef long i64;

#define ENTRY __kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
#define FUNCTION static inline __attribute__((always_inline))
#define GLOBAL __global
#define SHARED __local
#define DECLARE_SHARED __local
#define ALIGNED(bytes) __attribute__((aligned(bytes)))
#define THREAD ((unsigned)get_local_id(0))
#define GROUP_INDEX ((u64)get_group_id(0))
#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE)
#define LEADING_ZEROS(x) clz(x)

/* A kernel can reach only the buffers among its parameters. Their numbers are pasted together,
   as the octal literals 000 to 077. */
#define EIGHT(X, i) X(i##0) X(i##1) X(i##2) X(i##3) X(i##4) X(i##5) X(i##6) X(i##7)
#define OCTAL(X) \
  EIGHT(X, 00) EIGHT(X, 01) EIGHT(X, 02) EIGHT(X, 03) EIGHT(X, 04) EIGHT(X, 05) EIGHT(X, 06) EIGHT(X, 07)
#define MEMORY_PARAMETER(i) , GLOBAL const char *memory##i
#define MEMORY_ARGUMENT(i) , memory##i
#define MEMORY_CHOICE(i) memory == i ? memory##i:
#define MEMORY_PARAMETERS OCTAL(MEMORY_PARAMETER)
#define MEMORIES OCTAL(MEMORY_ARGUMENT)
FUNCTION GLOBAL const char *locate(u64 memory, u64 offset MEMORY_PARAMETERS) {
  return (OCTAL(MEMORY_CHOICE) memory000) + offset;
}

#define add_f32(a, b) ((a) + (b))
#define sub_f32(a, b) ((a) - (b))
#define mul_f32(a, b) ((a) * (b))
#define div_f32(a, b) ((a) / (b))
#define sqrt_f32 sqrt
#define fma_f32 fma
#define bits_f32 as_uint
#define to_f32 as_float
#define whole_f32 convert_long_sat
#define add_f64 add_f32
#define sub_f64 sub_f32
#define mul_f64 mul_f32
#define div_f64 div_f32
#define sqrt_f64 sqrt
#define fma_f64 fma
#define bits_f64 as_ulong
#define to_f64 as_double
FUNCTION float load_f16(unsigned short x) { return vload_half(0, (const half *)&x); }

#else

typedef unsigned long long u64;
typedef long long i64;

/* Without the 1, ptxas spills registers to fit more groups on a core. */
#define ENTRY extern "C" __global__ __launch_bounds__(GROUP, 1) void
#define FUNCTION static __device__ __forceinline__
#define GLOBAL
#define SHARED
#define DECLARE_SHARED __shared__
#define ALIGNED(bytes) __align__(bytes)
#define THREAD threadIdx.x
#define GROUP_INDEX ((u64)blockIdx.x)
#define BARRIER() __syncthreads()
#define LEADING_ZEROS(x) __clzll(x)

#define MEMORY_PARAMETERS
#define MEMORIES
FUNCTION const char *locate(u64, u64 offset) { return (const char *)__cvta_global_to_generic(offset); }

/* The compiler never fuses or approximates these. */
#define add_f32 __fadd_rn
#define sub_f32 __fsub_rn
#define mul_f32 __fmul_rn
#define div_f32 __fdiv_rn
#define sqrt_f32 __fsqrt_rn
#define fma_f32 __fmaf_rn
#define bits_f32 __float_as_uint
#define to_f32 __uint_as_float
#define whole_f32 __float2ll_rz
#define add_f64 __dadd_rn
#define sub_f64 __dsub_rn
#define mul_f64 __dmul_rn
#define div_f64 __ddiv_rn
#define sqrt_f64 __dsqrt_rn
#define fma_f64 __fma_rn
#define bits_f64(x) ((u64)__double_as_longlong(x))
#define to_f64(x) __longlong_as_double((i64)(x))
FUNCTION float load_f16(unsigned short x) {
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(x));
  return value;
}

#endif
