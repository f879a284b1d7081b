//! Undo and redo.

pub(super) struct History<T> {
    past: Vec<T>,
    present: T,
    future: Vec<T>,
}

impl<T: Clone + PartialEq> History<T> {
    pub fn new(present: T) -> Self {
        Self { past: Vec::new(), present, future: Vec::new() }
    }

    /// Makes a step of whatever has changed. Call it between gestures, so that a drag is one step.
    pub fn record(&mut self, state: &T) {
        if *state != self.present {
            self.past.push(std::mem::replace(&mut self.present, state.clone()));
            self.future.clear();
        }
    }

    /// Takes a change that the user did not make, and so should not have to undo.
    pub fn amend(&mut self, state: T) {
        self.present = state;
    }

    /// For a change that every step should have had.
    pub fn states_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.past.iter_mut().chain([&mut self.present]).chain(&mut self.future)
    }

    pub fn present(&self) -> &T {
        &self.present
    }

    pub fn undo(&mut self, state: &T) -> Option<T> {
        self.record(state);
        let earlier = self.past.pop()?;
        self.future.push(std::mem::replace(&mut self.present, earlier));
        Some(self.present.clone())
    }

    pub fn redo(&mut self) -> Option<T> {
        let later = self.future.pop()?;
        self.past.push(std::mem::replace(&mut self.present, later));
        Some(self.present.clone())
    }
}
