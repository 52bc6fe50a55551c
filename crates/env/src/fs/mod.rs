//! File calls. Each but `cached_info` blocks, and does all of its work in one visit to a thread.

mod dirs;
mod files;
mod info;
mod open;
mod readers;
mod removal;
mod scan;
mod temp;

pub(crate) use dirs::read_dir;
pub use dirs::{DirReader, Page, canonical_path, create_dir, list_dir, remove, rename};
pub use files::{append, flush, read_bytes, read_text, truncate, write};
pub use info::{Entry, Info, Kind, cached_info, exists, info};
pub use open::{open_regular, read_small};
pub use readers::{BinaryReader, LineReader};
pub use removal::{remove_entry, remove_tree, rename_over};
pub use scan::LineScan;
pub use temp::{create_temp_dir, create_temp_file, private_dirs};

/// Node's largest read into one buffer.
const MAX_BUFFER_BYTES: u64 = (1 << 31) - 1;
/// V8's longest string.
const MAX_STRING_BYTES: u64 = (1 << 29) - 24;
