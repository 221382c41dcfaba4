/* The tree. A team of threads reduces one block, each thread WIDTH lanes of one accumulator. */

#define LOAD_WIDTH (LOAD_SINGLE ? LANES : 2 * LANES)
#define ROUND (LOAD_WIDTH * UNROLL)
#define SUMS (LANES * UNROLL)

typedef struct { Running at[WIDTH]; } Lanes;
typedef struct { u64 start, len; bool is_present; } Block;
typedef struct { Total total; u32 is_present; } Node;

FUNCTION Running step_as(bool fuses, Running sum, Term term) {
  return fuses ? step_fused(sum, term) : step_unfused(sum, term);
}

/* A chunk has 2^depth slots, and the bits of a slot choose the halves that lead to its block. A block
   nearer the root is in the first slot below it. */
FUNCTION Block block_of(GLOBAL const Segment *segment, u64 slot) {
  Block block = {0, segment->len, true};
#if CHUNK
  block.start = (slot >> segment->depth) * CHUNK;
  block.len = block.len - block.start < CHUNK ? block.len - block.start : CHUNK;
#endif
#if SPLIT
  u64 bit = (u64)1 << segment->depth;
  while (block.len > SPLIT) {
    u64 cut = block.len / 2 / LANES * LANES;
    bit /= 2;
    block.start += slot & bit ? cut : 0;
    block.len = slot & bit ? block.len - cut : cut;
  }
  block.is_present = (slot & (bit - 1)) == 0;
#endif
  return block;
}

FUNCTION Lanes started(void) {
  Lanes sums;
  EACH(i, WIDTH) sums.at[i] = start();
  return sums;
}

/* Takes in this thread's lanes of one load. */
FUNCTION Lanes add_load(Lanes sums, Feed feed, u64 index, bool is_spare) {
  Terms low = terms_at(feed, index);
#if !LOAD_SINGLE
  Terms high = terms_at(feed, index + LANES);
#endif
  EACH(i, WIDTH) {
#define STEP(sum, term) (is_spare ? step_as(SPARE_FMA, sum, term) : step_main(sum, term))
#if LOAD_SINGLE
    sums.at[i] = STEP(sums.at[i], low.at[i]);
#elif LOAD_PAIR_SUM
    sums.at[i] = join(sums.at[i], step_main(lift(low.at[i]), high.at[i]));
#else
    sums.at[i] = STEP(sums.at[i], low.at[i]);
    sums.at[i] = STEP(sums.at[i], high.at[i]);
#endif
  }
  return sums;
}

/* The index within a round of the first element of the thread `member` of a team. */
FUNCTION u32 first_element(u32 member) {
  return member * WIDTH / LANES * LOAD_WIDTH + member * WIDTH % LANES;
}

FUNCTION Lanes add_rounds(Feed feed, u32 member, u64 first, u64 end) {
  Lanes sums = started();
  u32 rest = (end - first) % LOADS;
  UNROLLED(1)
  for (; first + rest < end; first += LOADS) {
    EACH(i, LOADS) sums = add_load(sums, feed, (first + i) * ROUND + first_element(member), false);
  }
  /* With no branch between them, the last loads start together too. Those past the end repeat one. */
  if (rest > 0) EACH(i, LOADS - 1) {
    Lanes next = add_load(sums, feed, (first + (i < rest ? i : 0)) * ROUND + first_element(member), false);
    if (i < rest) sums = next;
  }
  return sums;
}

/* After 2^this steps, a level of the cascade is added to the next. */
FUNCTION u32 run_bits(u64 rounds) {
  u32 bits = rounds > 1 ? (64 - (u32)LEADING_ZEROS(rounds - 1)) / CASCADE : 0;
  return bits < 4 ? 4 : bits;
}

#if CASCADE > 1
/* This thread's lanes of the first entry of a block at `level`, which is not the lowest. An entry is
   the sum of a whole run of the level below. */
FUNCTION GLOBAL Lanes *entries_of(GLOBAL u64 *scratch, GLOBAL const Segment *segment, u32 level,
                                  u64 block, u32 member) {
  GLOBAL Lanes *entries = (GLOBAL Lanes *)(scratch + segment->levels[level - 1].place);
  return entries + block * segment->levels[level - 1].room * TEAM + member;
}

FUNCTION Lanes add_entries(GLOBAL const Lanes *entries, u64 first, u64 end) {
  Lanes sums = started();
  UNROLLED(16)
  for (u64 at = first; at < end; at++) {
    Lanes entry = entries[at * TEAM];
    EACH(i, WIDTH) sums.at[i] = join(sums.at[i], entry.at[i]);
  }
  return sums;
}

/* Each team adds one whole run of `level`. */
ENTRY runs(PARAMETERS) {
  Share share = own_share(scratch + shares, share_count);
  GLOBAL const Segment *segment = (GLOBAL const Segment *)(scratch + share.segment);
  u32 team = THREAD / TEAM, member = THREAD % TEAM;
  u64 item = (GROUP_INDEX - share.first_group) * TEAMS + team, result = item / share.count;
  if (team >= TEAMS || result >= share.trees) return;

  u64 room = segment->levels[level].room, index = item / room, run = item % room;
  Block block = block_of(segment, item % share.count / room);
  u32 bits = run_bits(block.len / ROUND);
  if (!block.is_present || run >= (block.len / ROUND) >> ((level + 1) * bits)) return;

  u64 first = run << bits, end = (run + 1) << bits;
  entries_of(scratch, segment, level + 1, index, member)[run * TEAM] = level == 0
      ? add_rounds(feed_of(scratch, segment, result, block.start MEMORIES), member, first, end)
      : add_entries(entries_of(scratch, segment, level, index, member), first, end);
}
#endif

/* This thread's lanes after the last round of the block `index`. Each level adds what follows its
   last whole run, and the highest adds all that it has. */
FUNCTION Lanes accumulate(GLOBAL u64 *scratch, GLOBAL const Segment *segment, Feed feed, u64 index,
                          u32 member, u64 count) {
#if CASCADE > 1
  u32 bits = run_bits(count);
  Lanes sums = add_rounds(feed, member, count >> bits << bits, count);
  for (u32 level = 1; level < CASCADE; level++) {
    count >>= bits;
    u64 first = level + 1 < CASCADE ? count >> bits << bits : 0;
    Lanes higher = add_entries(entries_of(scratch, segment, level, index, member), first, count);
    EACH(i, WIDTH) sums.at[i] = join(sums.at[i], higher.at[i]);
  }
  return sums;
#else
  return add_rounds(feed, member, 0, count);
#endif
}

FUNCTION Running add_tail(Running sum, Feed feed, u64 first, u64 end) {
  u64 first_fused = TAIL_GROUP ? end - (end - first) % (TAIL_GROUP ? TAIL_GROUP : 1) : TAIL_FMA ? first : end;
  UNROLLED(1)
  for (u64 at = first; at < end; at++) sum = step_as(at >= first_fused, sum, term_at(feed, at));
  return sum;
}

/* The key short = "scalar": the same order with one lane, single loads and no fusion. */
FUNCTION Running short_block(SHARED Running *sums, Feed feed, u32 len) {
  u32 rounds = len / UNROLL, bits = run_bits(rounds);
  UNROLLED(1)
  for (u32 nth = 0; nth < UNROLL; nth++) {
    Running levels[CASCADE];
    EACH(level, CASCADE) levels[level] = start();
    UNROLLED(1)
    for (u32 done = 1; done <= rounds; done++) {
      levels[0] = step_unfused(levels[0], term_at(feed, (done - 1) * UNROLL + nth));
      EACH(level, CASCADE - 1) {
        if (done & (((u64)1 << ((level + 1) * bits)) - 1)) continue;
        levels[level + 1] = join(levels[level + 1], levels[level]);
        levels[level] = start();
      }
    }
    EACH(level, CASCADE - 1) levels[0] = join(levels[0], levels[level + 1]);
    sums[nth] = levels[0];
  }
  UNROLLED(1)
  for (u32 at = rounds * UNROLL; at < len; at++) sums[0] = step_unfused(sums[0], term_at(feed, at));
  Running sum = combine(sums, 1);
  return TAIL_BEFORE && !TAIL_LANES ? join(start(), sum) : sum;
}

FUNCTION Total total_of(Running from) {
  Total value;
  TOTAL(CONVERT_FIELD)
  return value;
}

/* Merges each run of `span` nodes pairwise, and writes the result to `words`. The thread that `owns`
   the node `index` has written it. Absent nodes follow present ones, and are passed over. */
FUNCTION void merge_nodes(SHARED Node *nodes, u32 index, bool owns, Share share, GLOBAL u64 *words) {
  u32 span = share.span;
  for (u32 distance = 1; distance < span; distance *= 2) {
    BARRIER();
    if (owns && (index & (2 * distance - 1)) == 0 && nodes[index + distance].is_present) {
      nodes[index].total = merge(nodes[index].total, nodes[index + distance].total);
    }
  }
  if (owns && (index & (span - 1)) == 0) {
    Total value = nodes[index].total;
    TOTAL(WRITE_FIELD)
    if (share.words > TOTAL_WORDS) words[TOTAL_WORDS] = nodes[index].is_present;
  }
}

/* The items of a tree are padded to whole runs. */
typedef struct { u64 tree, index, output; } Item;

FUNCTION Item item_of(Share share, u32 per_group, u32 own) {
  u64 item = (GROUP_INDEX - share.first_group) * per_group + own;
  u64 padded = (share.count + share.span - 1) & ~(share.span - 1), tree = item / padded;
  Item found = {tree, item - tree * padded, share.to + item / share.span * share.words};
  return found;
}

/* Each team reduces one block, and the group merges their totals. */
ENTRY blocks(PARAMETERS) {
  DECLARE_SHARED Running all_sums[TEAMS * SUMS];
  DECLARE_SHARED Node nodes[TEAMS];
  Share share = own_share(scratch + shares, share_count);
  GLOBAL const Segment *segment = (GLOBAL const Segment *)(scratch + share.segment);
  u32 team = THREAD / TEAM % TEAMS, member = THREAD % TEAM, lane = member * WIDTH;
  SHARED Running *sums = all_sums + team * SUMS;

  Item item = item_of(share, TEAMS, team);
  bool is_member = THREAD < TEAMS * TEAM && item.tree < share.trees;
  u64 result = is_member ? item.tree / segment->trees_per_result : 0;
  Block block = {0, 0, false};
  if (is_member && item.index < share.count) {
    block = block_of(segment, (item.tree - result * segment->trees_per_result) * share.count + item.index);
  }
  Feed feed = feed_of(scratch, segment, result, block.start MEMORIES);
  bool is_short = SHORT_SCALAR && block.len < LOAD_WIDTH, has_lanes = block.is_present && !is_short;
  u64 rounds = block.len / ROUND;
  u64 tail = SPARE_TAIL ? rounds * ROUND : block.len - block.len % LOAD_WIDTH;

  if (has_lanes) {
    Lanes own = accumulate(scratch, segment, feed, item.tree * share.count + item.index, member, rounds);
    UNROLLED(1)
    for (u64 at = rounds * ROUND; UNROLL > 1 && lane < LANES && at < tail; at += LOAD_WIDTH) {
      own = add_load(own, feed, at + lane, true);
    }
    EACH(i, WIDTH) sums[lane + i] = own.at[i];
  }
  BARRIER();
  UNROLLED(1)
  for (u32 i = member; has_lanes && i < LANES; i += TEAM) {
    Running sum = combine(sums + i, LANES);
    UNROLLED(1)
    for (u64 at = tail + i; TAIL_LANES && at < block.len; at += LANES) {
      sum = step_main(sum, term_at(feed, at));
    }
    sums[i] = sum;
  }
  BARRIER();
  if (THREAD < TEAMS * TEAM && member == 0) {
    Running sum = start();
    if (has_lanes) {
      if (TAIL_BEFORE && !TAIL_LANES) sums[0] = join(add_tail(start(), feed, tail, block.len), sums[0]);
      sum = fold(sums, 1);
      if (!TAIL_BEFORE && !TAIL_LANES) sum = add_tail(sum, feed, tail, block.len);
    } else if (SHORT_SCALAR && block.is_present) {
      sum = short_block(sums, feed, block.len);
    }
    nodes[team].total = total_of(sum);
    nodes[team].is_present = block.is_present;
  }
  merge_nodes(nodes, team, is_member && member == 0, share, scratch + item.output);
}

#if CHUNK || SPLIT
/* Merges what the groups of the launch before have left. */
ENTRY merges(PARAMETERS) {
  DECLARE_SHARED Node nodes[GROUP];
  Share share = own_share(scratch + shares, share_count);
  Item item = item_of(share, GROUP, THREAD);
  Total value = total_of(start());
  u32 is_present = 0;
  if (item.tree < share.trees && item.index < share.count) {
    GLOBAL const u64 *words = scratch + share.from + (item.tree * share.count + item.index) * (TOTAL_WORDS + 1);
    is_present = words[TOTAL_WORDS];
    TOTAL(READ_FIELD)
  }
  nodes[THREAD].total = value;
  nodes[THREAD].is_present = is_present;
  merge_nodes(nodes, THREAD, item.tree < share.trees, share, scratch + item.output);
}
#endif
