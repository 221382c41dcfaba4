/* Exact sums, as in exact.rs. Row `r` of a thread is at `rows[r * GROUP]`. */

/* An f32. TWO_TO(128) is infinity. */
#define TWO_TO(exponent) to_f32((u32)((exponent) + 127) << 23)

/* Adds `mantissa * 2^exponent`, in two pieces of 27 bits. */
FUNCTION void add_bits(SHARED u64 *bins, u64 mantissa, u32 exponent, bool is_negative) {
  EACH(piece, 2) {
    int value = (int)(mantissa >> 27 * piece) & 0x7ffffff;
    u32 place = exponent + 27 * piece;
    bins[place / 16 * GROUP] += (i64)(is_negative ? -value : value) * (1 << place % 16);
  }
}

typedef struct { u64 mantissa; u32 exponent; bool is_negative, is_special; } Fields;

#define FIELDS_OF(T, fraction_bits, max_exponent)                                      \
  FUNCTION Fields fields_##T(T x) {                                                    \
    word_##T bits = bits_##T(x), magnitude = bits << 1 >> 1;                           \
    u32 exponent = magnitude >> fraction_bits, binade = exponent > 1 ? exponent : 1;   \
    Fields fields = {magnitude - ((word_##T)(binade - 1) << fraction_bits), binade,    \
                     bits != magnitude, magnitude == 0 || exponent == max_exponent};   \
    return fields;                                                                     \
  }

/* Each of these adds a term, and returns its mark. A zero, an infinity or a NaN is its own mark. That
   of any other term is too small for marks to overflow, and is -0 only if the term is negative.
   An infinity or a NaN adds nonsense to a bin, which the rounding then ignores. */

FIELDS_OF(f32, 23, 255)

/* Scaled by the unit of its bin, an f32 is a whole number. */
FUNCTION f32 add_value_f32(SHARED u64 *bins, f32 x, f32 unused) {
  u32 bin = bits_f32(x) >> 27 & 15;
  bins[bin * GROUP] += whole_f32(mul_f32(mul_f32(x, TWO_TO(127 - 16 * bin)), TWO_TO(23)));
  return mul_f32(x, TWO_TO(-64));
}

FUNCTION f32 add_product_f32(SHARED u64 *bins, f32 x, f32 y) {
  Fields a = fields_f32(x), b = fields_f32(y);
  add_bits(bins, a.mantissa * b.mantissa, a.exponent + b.exponent, a.is_negative != b.is_negative);
  return a.is_special || b.is_special ? mul_f32(x, y) : 0;
}

#if HAS_F64
FIELDS_OF(f64, 52, 2047)

FUNCTION f64 add_value_f64(SHARED u64 *bins, f64 x, f64 unused) {
  Fields a = fields_f64(x);
  add_bits(bins, a.mantissa, a.exponent, a.is_negative);
  return mul_f64(x, (f64)TWO_TO(-64));
}

FUNCTION f64 add_product_f64(SHARED u64 *bins, f64 x, f64 y) {
  Fields a = fields_f64(x), b = fields_f64(y);
  EACH(i, 2) EACH(j, 2) {
    u64 product = (a.mantissa >> 27 * i & 0x7ffffff) * (b.mantissa >> 27 * j & 0x7ffffff);
    add_bits(bins, product, a.exponent + b.exponent + 27 * (i + j), a.is_negative != b.is_negative);
  }
  return a.is_special || b.is_special ? mul_f64(x, y) : 0;
}
#endif

/* For each sum, the IEEE sum of its marks. No order changes whether that is -0, infinite or NaN. */
#define MARK(row, count, T, kind, a, b) T v##row;
typedef struct { EXACT_SUMS(MARK) } Marks;

FUNCTION Marks add_term(SHARED u64 *rows, Marks marks, Term term) {
#define ADD(row, count, T, kind, a, b) \
  marks.v##row = add_##T(marks.v##row, add_##kind##_##T(rows + row * GROUP, term.v##a, term.v##b));
  EXACT_SUMS(ADD)
  return marks;
}

/* Adds each of `count` rows over a team of `span` threads, and writes the sums `stride` apart. */
FUNCTION void add_across_team(SHARED const u64 *rows, u32 count, u32 span, GLOBAL u64 *to, u32 stride) {
  u32 member = THREAD & (span - 1);
  BARRIER();
  for (u32 row = member; row < count; row += span) {
    SHARED const u64 *team = rows - member + row * GROUP;
    u64 sum = 0;
    /* Starting each thread at its own column keeps neighbours in different banks. */
    for (u32 i = 0; i < span; i++) sum += team[(i + member) & (span - 1)];
    to[row * stride] = sum;
  }
}

/* Each team of `span` threads adds one part. */
ENTRY parts(PARAMETERS) {
  DECLARE_SHARED u64 all_rows[ROWS * GROUP];
  Share share = own_share(scratch + shares, share_count);
  GLOBAL const Segment *segment = (GLOBAL const Segment *)(scratch + share.segment);
  SHARED u64 *rows = all_rows + THREAD;
  u32 span = share.span, member = THREAD & (span - 1);
  u64 item = ((GROUP_INDEX - share.first_group) * GROUP + THREAD) / span;
  for (u32 row = 0; row < ROWS; row++) rows[row * GROUP] = 0;
  bool is_present = item < share.trees * share.count;

  if (is_present) {
    u64 result = item / share.count, start = item % share.count * segment->part;
    u32 len = segment->len - start < segment->part ? segment->len - start : segment->part;
    Feed feed = feed_of(scratch, segment, result, start MEMORIES);
    Marks marks;
#define START(row, count, T, kind, a, b) marks.v##row = -(T)0;
    EXACT_SUMS(START)

    /* The loads come first, as no compiler moves one above the stores to the bins. */
    u32 at = member * WIDTH, stride = span * WIDTH;
    UNROLLED(1)
    for (; at + (LOADS - 1) * stride + WIDTH <= len; at += LOADS * stride) {
      Terms terms[LOADS];
      EACH(load, LOADS) terms[load] = terms_at(feed, at + load * stride);
      EACH(load, LOADS) EACH(i, WIDTH) marks = add_term(rows, marks, terms[load].at[i]);
    }
    UNROLLED(1)
    for (; at < len; at += stride) {
      UNROLLED(1)
      for (u32 i = at; i < at + WIDTH && i < len; i++) marks = add_term(rows, marks, term_at(feed, i));
    }

    /* Three counts: of the sums of marks that are not -0, +infinity and -infinity. A NaN is both. */
#define COUNT(row, count, T, kind, a, b)                                         \
  rows[(row + count) * GROUP] = bits_##T(marks.v##row) != bits_##T(-(T)0);       \
  rows[(row + count + 1) * GROUP] = !(marks.v##row < (T)TWO_TO(128));            \
  rows[(row + count + 2) * GROUP] = !(marks.v##row > -(T)TWO_TO(128));
    EXACT_SUMS(COUNT)
  }
  add_across_team(rows, is_present ? ROWS : 0, span, scratch + share.to + item * ROWS, 1);
}

/* Each team of `span` threads adds one row of all parts of a result, in halves that cannot overflow. */
ENTRY merges(PARAMETERS) {
  DECLARE_SHARED u64 halves[2 * GROUP];
  Share share = own_share(scratch + shares, share_count);
  u32 span = share.span;
  u64 item = ((GROUP_INDEX - share.first_group) * GROUP + THREAD) / span;
  u64 result = item / ROWS, row = item % ROWS, low = 0, high = 0;
  UNROLLED(8)
  for (u64 part = THREAD & (span - 1); result < share.trees && part < share.count; part += span) {
    i64 word = scratch[share.from + (result * share.count + part) * ROWS + row];
    low += (u32)word;
    high += word >> 32;
  }
  halves[THREAD] = low;
  halves[THREAD + GROUP] = high;
  add_across_team(halves + THREAD, result < share.trees ? 2 : 0, span,
                  scratch + share.to + 2 * result * ROWS + row, ROWS);
}
