//! Many results from one call: `each` and `par_each`.

mod across;
mod inputs;
mod kinds;
mod layout;
mod rows;
mod short_rows;
mod side_by_side;
mod slots;
mod tile;

pub use kinds::Batch;
pub use layout::{Extent, array, check_array, check_zip, common_len, extent, reader};
#[cfg(feature = "rayon")]
pub use tile::par_each;
pub use tile::{Tiles, check_results, each};
