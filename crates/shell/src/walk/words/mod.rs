//! Words to arguments, and the unknown text and the readings that this leaves.

pub(crate) mod arithmetic;
pub(crate) mod braces;
mod emptiness;
pub(crate) mod expand;
pub(crate) mod glob;
pub(crate) mod holes;
pub(crate) mod parameter;
pub(crate) mod reading;
