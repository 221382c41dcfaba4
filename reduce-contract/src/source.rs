//! Contracts and orders as Rust source, for the macro to emit.

use crate::value::Value;
use crate::{Contract, Order};

const OPTION: &str = "::core::option::Option";

impl Contract {
    /// This contract as a constant expression, given a path to the root of this crate.
    #[doc(hidden)]
    pub fn to_rust(&self, path: &str) -> String {
        let field =
            |(key, value): (_, &dyn Value)| format!("{key}: {}, ", some(value.to_rust(path)));
        let fields: String = self.keys.stated().map(field).collect();
        if fields.is_empty() {
            return format!("{path}::Contract::from_keys({path}::Keys::NONE)");
        }
        format!("{path}::Contract::from_keys({path}::Keys {{ {fields}..{path}::Keys::NONE }})")
    }
}

impl Order {
    /// This order as a constant expression, given a path to the root of this crate.
    #[doc(hidden)]
    pub fn to_rust(&self, path: &str) -> String {
        let optional = |count: Option<u64>| count.map_or(format!("{OPTION}::None"), some);
        let fields = [
            ("lanes", self.lanes.to_rust(path)),
            ("fold", self.fold.to_rust(path)),
            ("tail", self.tail.to_rust(path)),
            ("tail_at", self.tail_at.to_rust(path)),
            ("unroll", self.unroll.to_rust(path)),
            ("combine", self.combine.to_rust(path)),
            ("spare", self.spare.to_rust(path)),
            ("load", self.load.to_rust(path)),
            ("short", self.short.to_rust(path)),
            ("cascade", self.cascade.to_rust(path)),
            ("split", optional(self.split)),
            ("chunk", optional(self.chunk)),
            ("merge", self.merge.to_rust(path)),
        ];
        let fields = fields.map(|(key, value)| format!("{key}: {value}")).join(", ");
        format!("{path}::Order {{ {fields} }}")
    }
}

fn some(value: impl std::fmt::Display) -> String {
    format!("{OPTION}::Some({value})")
}
