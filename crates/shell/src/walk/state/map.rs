//! A persistent map from small integers, so that a state is copied by pointer and two states are joined in time
//! proportional to their difference.

use bumpalo::Bump;

struct Node<'a, V> {
    value: Option<V>,
    children: [Map<'a, V>; 2],
}

/// A key's bits are its path, so the depth is at most 32.
pub(crate) struct Map<'a, V>(Option<&'a Node<'a, V>>);

impl<V> Clone for Map<'_, V> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<V> Copy for Map<'_, V> {}

impl<'a, V: Copy> Map<'a, V> {
    pub const EMPTY: Self = Self(None);

    pub fn is(self, other: Self) -> bool {
        self.0.map(std::ptr::from_ref) == other.0.map(std::ptr::from_ref)
    }

    fn parts(self) -> (Option<V>, [Self; 2]) {
        self.0.map_or((None, [Self::EMPTY; 2]), |node| (node.value, node.children))
    }

    pub fn get(self, mut key: u32) -> Option<&'a V> {
        let mut node = self.0?;
        while key > 0 {
            node = node.children[(key as usize - 1) & 1].0?;
            key = (key - 1) >> 1;
        }
        node.value.as_ref()
    }

    pub fn with(self, arena: &'a Bump, key: u32, new: Option<V>) -> Self {
        let (mut value, mut children) = self.parts();
        if key == 0 {
            value = new;
        } else {
            let side = (key as usize - 1) & 1;
            children[side] = children[side].with(arena, (key - 1) >> 1, new);
        }
        Self(Some(arena.alloc(Node { value, children })))
    }

    /// `merge` gives the new value for a key, or `None` to keep this map's. An unchanged map comes back as itself.
    pub fn join(self, arena: &'a Bump, other: Self, merge: &mut impl FnMut(Option<V>, Option<V>) -> Option<V>) -> Self {
        if self.is(other) {
            return self;
        }
        let ((value, own), (other_value, others)) = (self.parts(), other.parts());
        let merged = merge(value, other_value);
        let children = [own[0].join(arena, others[0], merge), own[1].join(arena, others[1], merge)];
        if merged.is_none() && children[0].is(own[0]) && children[1].is(own[1]) {
            return self;
        }
        Self(Some(arena.alloc(Node { value: merged.or(value), children })))
    }
}
