/* What the host tells each group, as in schedule.rs, and the terms of one result. */

typedef struct {
  u64 len, trees_per_result, depth, part, captures;
  struct { u64 memory, offset, stride; } inputs[INPUT_COUNT];
#if CASCADE > 1
  struct { u64 place, room; } levels[CASCADE - 1];
#endif
} Segment;

typedef struct { u64 first_group, segment, trees, count, span, from, to, words; } Share;

#define PARAMETERS GLOBAL u64 *scratch, u64 shares, u64 share_count, u64 level MEMORY_PARAMETERS

/* The last share that starts at or before this group. */
FUNCTION Share own_share(GLOBAL const u64 *table, u64 count) {
  GLOBAL const Share *shares = (GLOBAL const Share *)table;
  u64 low = 0;
  while (count > 1) {
    u64 step = count / 2;
    if (shares[low + step].first_group <= GROUP_INDEX) low += step;
    count -= step;
  }
  return shares[low];
}

#define POINTER(i, T) GLOBAL const stored_##T *x##i;
typedef struct { INPUTS(POINTER) Captures captures; } Feed;

/* The feed of a result, from its element `start`. */
FUNCTION Feed feed_of(GLOBAL const u64 *scratch, GLOBAL const Segment *segment, u64 result,
                      u64 start MEMORY_PARAMETERS) {
  Feed feed;
#define LOCATE(i, T) feed.x##i = start + (GLOBAL const stored_##T *)locate(segment->inputs[i].memory, \
    segment->inputs[i].offset + result * segment->inputs[i].stride MEMORIES);
  INPUTS(LOCATE)
  GLOBAL const u64 *words = scratch + segment->captures + result * CAPTURE_COUNT;
  Captures value;
  CAPTURES(READ_FIELD)
  /* No input is that long, but the compiler cannot know. */
  value.zero = segment->len >> 63;
  feed.captures = value;
  return feed;
}

FUNCTION Term term_at(Feed feed, u64 index) {
  Elements elements;
#define LOAD_ONE(i, T) elements.v##i = load_##T(feed.x##i[index]);
  INPUTS(LOAD_ONE)
  return term(elements, feed.captures);
}

/* Copying an aligned struct is one wide load. */
#define VECTOR(i, T) \
  typedef struct ALIGNED(sizeof(stored_##T) * (IS_ALIGNED ? WIDTH : 1)) { stored_##T at[WIDTH]; } Vector##i;
INPUTS(VECTOR)
typedef struct { Term at[WIDTH]; } Terms;

/* The terms from `index`, which is a multiple of WIDTH. */
FUNCTION Terms terms_at(Feed feed, u64 index) {
#define LOAD_VECTOR(i, T) Vector##i x##i = *(GLOBAL const Vector##i *)(feed.x##i + index);
  INPUTS(LOAD_VECTOR)
  Terms terms;
  EACH(lane, WIDTH) {
    Elements elements;
#define UNPACK(i, T) elements.v##i = load_##T(x##i.at[lane]);
    INPUTS(UNPACK)
    terms.at[lane] = term(elements, feed.captures);
  }
  return terms;
}
