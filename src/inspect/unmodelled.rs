//! Findings about a dumped texture's settings.

use super::Finding;
use crate::dataset::Dataset;

impl Dataset {
    /// One finding for each setting of a dumped texture that the model lacks. They hold at every coordinate.
    pub fn findings(&self) -> Vec<Finding> {
        // They are notes, since nothing is wrong with the user's program.
        let settings = self.unmodelled().iter();
        settings.map(|it| Finding::note("unmodelled-setting", it.message.clone(), &it.fix)).collect()
    }
}
