//! Tells cuDNN's algorithm searches from a network at work.

/// The backend API has no call for a search. A framework builds a graph, then runs and times one plan after another.
#[derive(Default)]
pub struct Searches {
    /// The plans timed since the graph was built, if that is all that has happened.
    trials: Option<u32>,
    plan: u64,
    timed_plan: u64,
}

/// Each step is true if it shows that a search is under way.
impl Searches {
    pub fn begin(&mut self) -> bool {
        *self = Self { trials: Some(0), ..Self::default() };
        false
    }

    pub fn execute(&mut self, plan: u64) -> bool {
        // Two plans in a row with no timing between them are a network at work.
        if self.plan != plan && self.plan != self.timed_plan {
            self.trials = None;
        }
        self.plan = plan;
        false
    }

    pub fn time(&mut self) -> bool {
        let is_new = std::mem::replace(&mut self.timed_plan, self.plan) != self.plan;
        self.trials = self.trials.map(|trials| trials + u32::from(is_new));
        is_new && self.trials == Some(2)
    }
}
