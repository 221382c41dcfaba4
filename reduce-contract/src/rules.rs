//! The conflicts among the keys of a contract, whatever it is applied to.

use crate::value::Word;
use crate::{
    Conflict, Contract, Contraction, Float, Fold, Init, Keys, Load, Mode, Preset, Spare, Summation,
    Tail, Widen,
};

const ORDER_KEYS: [&str; 13] = [
    "lanes", "fold", "tail", "tail_at", "unroll", "combine", "spare", "load", "short", "cascade",
    "split", "chunk", "merge",
];

const MAX_WIDTH: u64 = Keys::MAX_WIDTH as u64;
const MAX_CASCADE: u64 = Keys::MAX_CASCADE as u64;
/// No tail is longer: it is less than one round of double loads.
const MAX_GROUP: u64 = 2 * MAX_WIDTH;
const MAX_BLOCK: u64 = 1 << 40;

/// Every conflict in `keys`. The keys in `unread` were stated but could not be read, so their
/// absence is no second error.
pub(crate) fn check(keys: &Keys, unread: &[&str]) -> Vec<Conflict> {
    let mut rules = Rules { keys, unread, conflicts: Vec::new() };
    rules.permissions();
    rules.arithmetic();
    if rules.source_of_order() {
        rules.idle_keys();
        rules.shape();
    }
    rules.count("max_len", keys.max_len, u64::MAX);
    rules.conflicts
}

/// The conflict of a preset with keys that would change its bits on `input`.
pub(crate) fn altered_preset(preset: Preset, input: Float, others: &[&str]) -> Conflict {
    let keys = Contract::from_keys(Keys { preset: Some(preset), ..Keys::NONE }).expanded(input);
    let message = format!(
        "`preset = {}` with {} would no longer be that order; replace the preset with its keys, \
         which for {input} are `{keys}`",
        preset.spelling(),
        list(others),
    );
    Conflict::new(&[&["preset"], others].concat(), message)
}

fn list(keys: &[&str]) -> String {
    match keys {
        [start @ .., last] if !start.is_empty() => format!("`{}` and `{last}`", start.join("`, `")),
        _ => format!("`{}`", keys.concat()),
    }
}

struct Rules<'a> {
    keys: &'a Keys,
    unread: &'a [&'a str],
    conflicts: Vec<Conflict>,
}

impl Rules<'_> {
    fn has(&self, key: &str) -> bool {
        self.keys.stated().any(|(stated, _)| stated == key)
    }

    fn lacks(&self, key: &str) -> bool {
        !self.has(key) && !self.unread.contains(&key)
    }

    fn refuse(&mut self, keys: &[&str], message: impl Into<String>) {
        let stated: Vec<_> = keys.iter().copied().filter(|key| self.has(key)).collect();
        self.conflicts.push(Conflict::new(&stated, message));
    }

    fn permissions(&mut self) {
        let mode = match self.keys.mode {
            Some(Mode::BitExact) => "`mode = \"bit_exact\"`",
            None if self.lacks("mode") => "the default `mode = \"bit_exact\"`",
            _ => return,
        };
        if self.keys.reassociate == Some(true) {
            let message = format!(
                "`reassociate = true` conflicts with {mode}: the order of additions, and so the \
                 bits, would depend on the CPU and on timing; remove it, or state \
                 `mode = \"relaxed\"`"
            );
            self.refuse(&["reassociate", "mode"], message);
        }
        if self.keys.contraction == Some(Contraction::Any) {
            let message = format!(
                "`contraction = \"any\"` conflicts with {mode}: a product would be rounded on one \
                 CPU and fused on another; choose `\"fma\"` or `\"none\"`, or state \
                 `mode = \"relaxed\"`"
            );
            self.refuse(&["contraction", "mode"], message);
        }
    }

    fn arithmetic(&mut self) {
        let exact = self.keys.summation == Some(Summation::Exact);
        match self.keys.acc {
            Some(_) if exact => self.refuse(
                &["summation", "acc"],
                "`summation = \"exact\"` conflicts with `acc`: an exact sum is rounded once, so it \
                 has no running type; remove `acc`",
            ),
            Some(acc) if acc.is_half() => self.refuse(
                &["acc"],
                format!(
                    "`acc = {acc}` is too narrow: a 16-bit sum stalls, so that 1024 bf16 ones give \
                     256; write `acc = f32`"
                ),
            ),
            _ => {}
        }
        if exact && self.keys.widen == Some(Widen::Block) {
            self.refuse(
                &["summation", "widen"],
                "`summation = \"exact\"` conflicts with `widen = \"block\"`: an exact sum has no \
                 blocks and no running type; remove `widen`",
            );
        }
    }

    /// Checks that one thing alone decides the order. Returns whether the order keys do.
    fn source_of_order(&mut self) -> bool {
        let keys = self.keys;
        let order_keys: Vec<_> = ORDER_KEYS.into_iter().filter(|key| self.has(key)).collect();
        let orderless = if keys.summation == Some(Summation::Exact) {
            Some(("summation", "`summation = \"exact\"`", "an exact sum has no order"))
        } else if keys.reassociate == Some(true) {
            Some(("reassociate", "`reassociate = true`", "each backend picks its own order"))
        } else {
            None
        };
        if let Some((key, entry, reason)) = orderless {
            let ignored = [keys.preset.map(|_| "preset").as_slice(), &order_keys].concat();
            if !ignored.is_empty() {
                let names = list(&ignored);
                let message = format!(
                    "{entry} conflicts with {names}: {reason}, so the stated one would be ignored; \
                     remove {names}"
                );
                self.refuse(&[&[key], &*ignored].concat(), message);
            } else if key == "reassociate" {
                self.blocks_to_widen();
            }
            return false;
        }
        if let Some(preset) = keys.preset {
            let others = [order_keys, self.changes_to(preset)].concat();
            if !others.is_empty() {
                self.conflicts.push(altered_preset(preset, Float::F32, &others));
            }
            return false;
        }
        if !order_keys.is_empty() && self.lacks("lanes") && self.lacks("preset") {
            let message = format!(
                "{} without `lanes` would silently turn the default order into a plain loop; add \
                 `lanes = 8`, or `lanes = 1` if a plain loop is meant",
                list(&order_keys)
            );
            self.refuse(&order_keys, message);
        }
        !order_keys.is_empty()
    }

    /// The arithmetic keys that change the bits of another library's order on any input.
    fn changes_to(&self, preset: Preset) -> Vec<&'static str> {
        fn differs<T: PartialEq>(stated: Option<T>, own: Option<T>, default: T) -> bool {
            stated.is_some_and(|stated| stated != own.unwrap_or(default))
        }
        if preset == Preset::Default {
            return Vec::new();
        }
        let (keys, own) = (self.keys, preset.keys(Float::F32));
        let changes = [
            ("widen", keys.widen == Some(Widen::Block)),
            ("contraction", differs(keys.contraction, own.contraction, Contraction::None)),
            ("summation", differs(keys.summation, own.summation, Summation::Plain)),
            ("init", differs(keys.init, own.init, Init::PositiveZero)),
        ];
        changes.into_iter().filter_map(|(key, changes)| changes.then_some(key)).collect()
    }

    fn blocks_to_widen(&mut self) {
        if self.keys.widen == Some(Widen::Block) && self.lacks("chunk") && self.lacks("split") {
            self.refuse(
                &["widen"],
                "`widen = \"block\"` without `chunk` or `split` has nothing to act on: the whole \
                 input is one block, so no addition would be wide; state an order with `chunk`",
            );
        }
    }

    fn idle_keys(&mut self) {
        self.blocks_to_widen();
        for (key, needs, reason) in [
            ("merge", "chunk", "there are no chunk results to merge"),
            ("combine", "unroll", "there is only one accumulator"),
            ("spare", "unroll", "with one accumulator no load is left over"),
        ] {
            if self.has(key) && self.lacks(needs) {
                let message = format!(
                    "`{key}` without `{needs}` has nothing to act on: {reason}; add `{needs}`, or \
                     remove `{key}`"
                );
                self.refuse(&[key], message);
            }
        }
        if self.has("tail_at") && self.keys.tail == Some(Tail::Lanes) {
            self.refuse(
                &["tail_at", "tail"],
                "`tail_at` with `tail = \"lanes\"` has nothing to act on: the last elements go \
                 into their own lanes, so there is no tail to place; remove `tail_at`",
            );
        }
        if self.keys.spare == Some(Spare::Fma) && self.keys.load == Some(Load::PairSum) {
            self.refuse(
                &["spare", "load"],
                "`spare = \"fma\"` with `load = \"pair_sum\"` has nothing to act on: such a load \
                 reaches its accumulator as a sum, not as a product; remove `spare`",
            );
        }
    }

    fn shape(&mut self) {
        let keys = self.keys;
        let wide = |count: Option<usize>| count.map(|count| count as u64);
        let mut lanes = self.count("lanes", wide(keys.lanes), MAX_WIDTH);
        let unroll = self.count("unroll", wide(keys.unroll), MAX_WIDTH);
        let split = self.count("split", keys.split, MAX_BLOCK);
        self.count("cascade", wide(keys.cascade), MAX_CASCADE);
        self.count("chunk", keys.chunk, MAX_BLOCK);
        if let Some(Tail::FmaAfterGroups(group)) = keys.tail
            && !(1..=MAX_GROUP).contains(&(group as u64))
        {
            let message = format!(
                "`tail = \"fma({group})\"` names no order; choose a group of 1 to {MAX_GROUP}"
            );
            self.refuse(&["tail"], message);
        }
        if let Some(odd) = lanes.take_if(|lanes| !lanes.is_power_of_two()) {
            let message = format!(
                "`lanes = {odd}` is no power of two, so it fills no whole vectors; write \
                 `lanes = {}`",
                odd.next_power_of_two()
            );
            self.refuse(&["lanes"], message);
        }
        if let (Some(lanes), Some(unroll)) = (lanes, unroll)
            && lanes * unroll > MAX_WIDTH
        {
            let message = format!(
                "`lanes = {lanes}` with `unroll = {unroll}` makes {} running sums, past the limit \
                 of {MAX_WIDTH}; lower `unroll` to {}",
                lanes * unroll,
                MAX_WIDTH / lanes
            );
            self.refuse(&["lanes", "unroll"], message);
        }
        if let (Some(lanes), Some(split)) = (lanes, split)
            && split < 2 * lanes
        {
            let message = format!(
                "`split = {split}` with `lanes = {lanes}` could cut off nothing, as a cut is a \
                 multiple of `lanes`; raise `split` to {}",
                2 * lanes
            );
            self.refuse(&["split", "lanes"], message);
        }
        self.fold(["fold", "lanes"], keys.fold, lanes);
        self.fold(["combine", "unroll"], keys.combine, unroll);
    }

    /// Returns `count` if it is stated and within its limits.
    fn count(&mut self, key: &str, count: Option<u64>, limit: u64) -> Option<u64> {
        let count = count?;
        let message = match count {
            0 => format!("`{key} = 0` leaves nothing to add; write a count of 1 or more"),
            _ if count > limit => {
                format!("`{key} = {count}` is past the limit of {limit}; lower it")
            }
            _ => return Some(count),
        };
        self.refuse(&[key], message);
        None
    }

    /// Checks that the fold under `key` takes each of the values that `count_key` counts once.
    fn fold(&mut self, [key, count_key]: [&str; 2], fold: Option<Fold>, count: Option<u64>) {
        let (Some(fold), Some(count)) = (fold, count) else { return };
        let fault = match fold {
            Fold::Halves if !count.is_power_of_two() => {
                format!(
                    "`{key} = \"halves\"` cannot halve `{count_key} = {count}`, which is no power of \
                     two; write `{key} = \"pairwise\"`"
                )
            }
            Fold::Tree(tree) => {
                let mut leaves: Vec<u64> = tree.steps().iter().map(|step| step.1.into()).collect();
                leaves.push(tree.steps().last().map_or(0, |step| step.0.into()));
                let fault = if let Some(extra) = leaves.iter().find(|&&leaf| leaf >= count) {
                    format!("names {extra}, which `{count_key} = {count}` does not have")
                } else if let Some(missing) = (0..count).find(|index| !leaves.contains(index)) {
                    format!(
                        "misses {missing} of `{count_key} = {count}`, whose terms would be lost"
                    )
                } else {
                    return;
                };
                format!("`{key}` has a tree that {fault}; write each of 0 to {} once", count - 1)
            }
            _ => return,
        };
        self.refuse(&[key, count_key], fault);
    }
}
