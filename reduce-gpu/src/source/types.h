/* Numbers, and how elements become floats. */

#define PRAGMA(text) _Pragma(#text)
#define UNROLLED(count) PRAGMA(unroll count)
#define EACH(i, count) _Pragma("unroll") for (int i = 0; i < (count); i++)

typedef unsigned u32;
typedef float f32;
typedef u32 word_f32;
typedef f32 stored_f32;
typedef unsigned short stored_f16, stored_bf16, stored_u16;
typedef short stored_i16;
typedef unsigned char stored_u8;
typedef signed char stored_i8;
#if HAS_F64
typedef double f64;
typedef u64 word_f64;
typedef f64 stored_f64;
#endif

#define load_f32(x) (x)
#define load_f64(x) (x)
#define load_u8(x) ((f32)(x))
#define load_i8(x) ((f32)(x))
#define load_u16(x) ((f32)(x))
#define load_i16(x) ((f32)(x))
#define load_bf16(x) to_f32((u32)(x) << 16)

/* A list of fields is a macro that applies its argument to each index and type. */
#define FIELD(i, T) T v##i;
#define READ_FIELD(i, T) value.v##i = to_##T((word_##T)words[i]);
#define WRITE_FIELD(i, T) words[i] = bits_##T(value.v##i);
#define CONVERT_FIELD(i, T) value.v##i = (T)from.v##i;

typedef struct { ELEMENTS(FIELD) } Elements;
typedef struct { CAPTURES(FIELD) u32 zero; } Captures;
typedef struct { TERM(FIELD) } Term;
#ifdef RUNNING
typedef struct { RUNNING(FIELD) } Running;
typedef struct { TOTAL(FIELD) } Total;
#endif
