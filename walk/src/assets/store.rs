//! Dense rows for shared values, each held for as long as it has users.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};

/// A value whose clones are one allocation.
pub(crate) trait Shared: Clone {
    /// The allocation's address. It names the value for as long as a clone lives.
    fn address(&self) -> usize;
}

/// A number that no other call gives, in any world. Never 0.
pub(crate) fn next_serial() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

pub(crate) struct Store<T> {
    rows: HashMap<usize, u32>,
    values: Vec<Option<T>>,
    users: Vec<u32>,
    /// Tells a row's value from those it held before; 0 for a free row.
    pub serials: Vec<u64>,
    free: Vec<u32>,
    /// Changes whenever a value comes or goes.
    pub revision: u64,
}

impl<T> Default for Store<T> {
    fn default() -> Self {
        Self {
            rows: HashMap::new(),
            values: Vec::new(),
            users: Vec::new(),
            serials: Vec::new(),
            free: Vec::new(),
            revision: 0,
        }
    }
}

impl<T: Shared> Store<T> {
    pub fn row_of(&self, value: &T) -> Option<u32> {
        self.rows.get(&value.address()).copied()
    }

    pub fn get(&self, row: usize) -> Option<&T> {
        self.values.get(row)?.as_ref()
    }

    pub fn users(&self, row: usize) -> u32 {
        self.users[row]
    }

    pub fn values(&self) -> impl Iterator<Item = &T> {
        self.values.iter().flatten()
    }

    /// Each value with its row and serial.
    pub fn entries(&self) -> impl Iterator<Item = (u32, u64, &T)> {
        (0..)
            .zip(&self.serials)
            .zip(&self.values)
            .filter_map(|((row, &serial), value)| Some((row, serial, value.as_ref()?)))
    }

    /// Counts a user of `value`. Gives its row, and whether it is new.
    pub fn retain(&mut self, value: &T) -> (u32, bool) {
        if let Some(row) = self.row_of(value) {
            self.users[row as usize] += 1;
            return (row, false);
        }
        let row = self.free.pop().unwrap_or(self.values.len() as u32);
        self.revision = next_serial();
        put(&mut self.values, row, Some(value.clone()));
        put(&mut self.users, row, 1);
        put(&mut self.serials, row, self.revision);
        self.rows.insert(value.address(), row);
        (row, true)
    }

    /// Counts a user less, and frees the row after the last. Gives whether it did.
    pub fn release(&mut self, row: u32) -> bool {
        let index = row as usize;
        self.users[index] -= 1;
        let Some(value) = self.values[index].take_if(|_| self.users[index] == 0) else { return false };
        self.rows.remove(&value.address());
        self.serials[index] = 0;
        self.free.push(row);
        self.revision = next_serial();
        true
    }
}

/// Writes a row of a column, which may be the one past its end.
pub(crate) fn put<T>(column: &mut Vec<T>, row: u32, value: T) {
    match column.get_mut(row as usize) {
        Some(cell) => *cell = value,
        None => column.push(value),
    }
}
