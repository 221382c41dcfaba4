/* Exact sums, as in exact.rs. Row `r` of a thread is at `rows[r * GROUP]`. */

/* Adds `mantissa * 2^exponent`, in pieces of 24 bits. */
FUNCTION void add_bits(SHARED i64 *bins, u64 mantissa, u32 exponent, bool is_negative, int bits) {
  EACH(piece, (bits + 23) / 24) {
    int value = (int)(mantissa >> 24 * piece) & 0xffffff;
    u32 place = exponent + 24 * piece;
    bins[place / 16 * GROUP] += (i64)(is_negative ? -value : value) * (1 << place % 16);
  }
}

typedef struct { u64 mantissa; u32 exponent; bool is_negative, is_special; } Fields;

/* An infinity or a NaN adds nonsense to a bin, but then no bin is used. */
#define FIELDS_OF(T, fraction_bits, max_exponent)                                      \
  FUNCTION Fields fields_##T(T x) {                                                    \
    word_##T bits = bits_##T(x), magnitude = bits << 1 >> 1;                           \
    u32 exponent = magnitude >> fraction_bits, binade = exponent > 1 ? exponent : 1;   \
    Fields fields = {magnitude - ((word_##T)(binade - 1) << fraction_bits), binade,    \
                     bits != magnitude, magnitude == 0 || exponent == max_exponent};   \
    return fields;                                                                     \
  }

/* Each of these adds a term, and returns it if it is zero, infinite or NaN, or else +0. */

FIELDS_OF(f32, 23, 255)

FUNCTION f32 add_value_f32(SHARED i64 *bins, f32 x, f32 unused) {
  Fields a = fields_f32(x);
  add_bits(bins, a.mantissa, a.exponent, a.is_negative, 24);
  return a.is_special ? x : 0;
}

FUNCTION f32 add_product_f32(SHARED i64 *bins, f32 x, f32 y) {
  Fields a = fields_f32(x), b = fields_f32(y);
  add_bits(bins, a.mantissa * b.mantissa, a.exponent + b.exponent, a.is_negative != b.is_negative, 48);
  return a.is_special || b.is_special ? mul_f32(x, y) : 0;
}

#if HAS_F64
FIELDS_OF(f64, 52, 2047)

FUNCTION f64 add_value_f64(SHARED i64 *bins, f64 x, f64 unused) {
  Fields a = fields_f64(x);
  add_bits(bins, a.mantissa, a.exponent, a.is_negative, 53);
  return a.is_special ? x : 0;
}

FUNCTION f64 add_product_f64(SHARED i64 *bins, f64 x, f64 y) {
  Fields a = fields_f64(x), b = fields_f64(y);
  EACH(i, 2) EACH(j, 2) {
    u64 product = (a.mantissa >> 27 * i & 0x7ffffff) * (b.mantissa >> 27 * j & 0x7ffffff);
    add_bits(bins, product, a.exponent + b.exponent + 27 * (i + j), a.is_negative != b.is_negative, 54);
  }
  return a.is_special || b.is_special ? mul_f64(x, y) : 0;
}
#endif

/* For each sum, the IEEE sum of those values. No order can change it. */
#define SPECIAL(row, count, T, kind, a, b) T v##row;
typedef struct { EXACT_SUMS(SPECIAL) } Specials;

FUNCTION Specials add_term(SHARED i64 *rows, Specials specials, Term term) {
#define ADD(row, count, T, kind, a, b) \
  specials.v##row = add_##T(specials.v##row, add_##kind##_##T(rows + row * GROUP, term.v##a, term.v##b));
  EXACT_SUMS(ADD)
  return specials;
}

/* Each team of `span` threads adds one part. */
ENTRY parts(PARAMETERS) {
  DECLARE_SHARED i64 all_rows[ROWS * GROUP];
  Share share = own_share(scratch + shares, share_count);
  GLOBAL const Segment *segment = (GLOBAL const Segment *)(scratch + share.segment);
  SHARED i64 *rows = all_rows + THREAD;
  u32 span = share.span, member = THREAD & (span - 1);
  u64 item = ((GROUP_INDEX - share.first_group) * GROUP + THREAD) / span;
  for (u32 row = 0; row < ROWS; row++) rows[row * GROUP] = 0;

  if (item < share.trees) {
    u64 result = item / segment->trees_per_result, start = item % segment->trees_per_result * segment->part;
    u32 len = segment->len - start < segment->part ? segment->len - start : segment->part;
    Feed feed = feed_of(scratch, segment, result, start MEMORIES);
    Specials specials;
#define START(row, count, T, kind, a, b) specials.v##row = -(T)0;
    EXACT_SUMS(START)

    /* The loads come first, as no compiler moves one above the stores to the bins. */
    u32 at = member * WIDTH, stride = span * WIDTH;
    UNROLLED(1)
    for (; at + (LOADS - 1) * stride + WIDTH <= len; at += LOADS * stride) {
      Terms terms[LOADS];
      EACH(load, LOADS) terms[load] = terms_at(feed, at + load * stride);
      EACH(load, LOADS) EACH(i, WIDTH) specials = add_term(rows, specials, terms[load].at[i]);
    }
    UNROLLED(1)
    for (; at < len; at += stride) {
      UNROLLED(1)
      for (u32 i = at; i < at + WIDTH && i < len; i++) specials = add_term(rows, specials, term_at(feed, i));
    }

    /* Three counts of 16 bits: any but -0, +infinity and -infinity. A NaN is both infinities. */
#define COUNT(row, count, T, kind, a, b)                                               \
  rows[(row + count) * GROUP] = (i64)(bits_##T(specials.v##row) != bits_##T(-(T)0)) |  \
      (i64)!(specials.v##row <= 0) << 16 | (i64)!(specials.v##row >= 0) << 32;
    EXACT_SUMS(COUNT)
  }

  /* Starting each thread at its own column keeps neighbours in different banks. */
  BARRIER();
  for (u32 row = member; item < share.trees && row < ROWS; row += span) {
    SHARED const i64 *team = rows - member + row * GROUP;
    i64 sum = 0;
    for (u32 i = 0; i < span; i++) sum += team[(i + member) & (span - 1)];
    scratch[share.to + item * ROWS + row] = sum;
  }
}
