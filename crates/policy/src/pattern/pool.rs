//! Compiled patterns, shared between the policies that are alive.
//!
//! One can take megabytes, and a host may hold the same rules once for each of a thousand folders. The pool keeps
//! nothing alive by itself.

use regex::bytes::{Regex, RegexSet};
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::hash::Hash;
use std::sync::{Arc, Weak};

struct Pool<Key, Compiled>(RefCell<FxHashMap<Key, Weak<Compiled>>>);

thread_local! {
    static REGEXES: Pool<String, Option<Regex>> = Pool(RefCell::default());
    static SETS: Pool<Vec<String>, Option<RegexSet>> = Pool(RefCell::default());
}

impl<Key: Hash + Eq, Compiled> Pool<Key, Compiled> {
    fn get(&self, key: Key, compile: impl FnOnce(&Key) -> Compiled) -> Arc<Compiled> {
        let mut pool = self.0.borrow_mut();
        if let Some(compiled) = pool.get(&key).and_then(Weak::upgrade) {
            return compiled;
        }
        if pool.len() == pool.capacity() {
            pool.retain(|_, compiled| compiled.strong_count() > 0);
        }
        let compiled = Arc::new(compile(&key));
        pool.insert(key, Arc::downgrade(&compiled));
        compiled
    }
}

/// `None` if it is too large, which takes as long to find out as compiling does.
pub fn regex(source: String) -> Arc<Option<Regex>> {
    REGEXES.with(|pool| pool.get(source, |source| Regex::new(source).ok()))
}

/// `None` if together they are too large.
pub fn set(sources: Vec<String>) -> Arc<Option<RegexSet>> {
    SETS.with(|pool| pool.get(sources, |sources| RegexSet::new(sources).ok()))
}
