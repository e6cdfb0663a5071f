//! What keeps a site's objects alive, as data, and the one place that puts it into words.
//!
//! A path starts at a root, such as a global, and takes a step for each reference on the way to the objects. A search in any
//! language writes the same steps. Most steps add words after the path so far, and some go around it:
//!
//! ```text
//!  Global errors ─▶ Item ─▶ Traceback ─▶ FrameLocal step, logits
//!
//!  the traceback of errors[…], through step(): logits
//! ```

use std::fmt;

use serde::{Deserialize, Serialize};

const CYCLE: &str = "a cycle that awaits the collector";

/// With no path, the holder is unknown.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Holder {
    /// Several, if the objects are spread over them.
    pub paths: Vec<Vec<Step>>,
    /// Other paths, each of which would keep the objects by itself.
    pub also: Vec<Vec<Step>>,
    /// The parts of the paths up to what gains the objects.
    pub containers: Vec<Vec<Step>>,
    /// Each statement that may be the one that puts them there.
    pub statements: Vec<Statement>,
    /// About how many of the objects were found, if that is not nearly all.
    pub percent: Option<u8>,
    /// If the objects are held through small views, the mean size of those.
    pub view_bytes: Option<u64>,
    /// How far a search went that did not find them.
    pub searched: Option<Extent>,
    /// What a scan of a native program's memory found at exit.
    pub reach: Option<Reach>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Statement {
    pub file: String,
    pub line: u32,
    pub last_line: u32,
    pub function: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Extent {
    Everything,
    /// It met an autograd graph whose saved tensors it could not read, as before PyTorch 2.8.
    WithoutSavedTensors,
    /// All that the user's variables and the running functions lead to.
    #[serde(other)]
    OwnVariables,
}

/// Counts of live objects. Those that are in none were not looked for.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Reach {
    pub reachable: u64,
    pub lost: u64,
    /// The way to most of the reachable ones.
    pub path: Vec<Step>,
    pub uncertain: u64,
    /// The reason for most of those.
    pub uncertainty: Option<Uncertainty>,
}

/// Why a scan could call an object neither reachable nor lost.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Uncertainty {
    /// Only a stack or a register leads to it, where a dead variable looks like a live one.
    OnStack,
    /// Only a value that may be stale, or no pointer at all, leads to it.
    Trace,
    /// A thread was running, or may have had a pointer in a register.
    Thread,
    OtherMalloc,
    OutOfTime,
    OutOfMemory,
    /// It also stands for a reason of a later release's.
    #[serde(other)]
    Unreadable,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "step", rename_all = "snake_case")]
pub enum Step {
    /// A root. The main script's globals have no module.
    Global {
        module: Option<String>,
        name: String,
    },
    /// A root: a variable of a function that is running.
    Local {
        function: String,
        name: String,
    },
    /// A root: garbage, with the class or function at which the path enters it.
    Cycle {
        name: Option<String>,
    },
    /// The whole path, in earlier records, of what the search of Julia's heap did not reach. That proved nothing.
    Garbage,
    /// A root: a value of this type on a Julia task's stack, where variables have no names.
    Stack {
        name: String,
    },
    Attribute {
        name: String,
    },
    /// The key is written as in the program's language. It is `None` if it differs between the objects, or is masked.
    Item {
        name: Option<String>,
    },
    /// A variable of a frame that has ended or is suspended.
    FrameLocal {
        function: String,
        name: String,
    },
    /// A variable that a function has captured.
    Closure {
        name: String,
    },
    Traceback,
    /// A function's cache of results.
    Cache,
    /// The container that the path has reached keeps no more entries than this. It has no words.
    Bound {
        limit: u64,
    },
    /// The container that the path has reached has only the objects' addresses, which keep nothing alive.
    Address,
    /// What was saved for a backward pass.
    AutogradGraph,
    /// A part of a path that has only words: all of format 1's, and a native variable that has no name.
    Words {
        name: String,
    },
    /// The paths part from here on. It also stands for a step of a later release's.
    #[serde(other)]
    Elsewhere,
}

impl Holder {
    pub fn at(paths: Vec<Vec<Step>>) -> Self {
        Self { paths, ..Self::default() }
    }

    /// What gains the objects, in words. Sites that have this in common have one cause.
    pub fn container(&self) -> Option<String> {
        let up_to_items = |path: &'_ [Step]| {
            words(&path[..path.iter().position(|step| *step == Step::Item { name: None }).unwrap_or(path.len())])
        };
        let mut containers: Vec<String> = self.containers.iter().map(|path| words(path)).collect();
        if containers.is_empty() && !self.is_garbage() {
            containers.extend(self.paths.iter().map(|path| up_to_items(path)));
        }
        containers.sort();
        containers.dedup();
        (!containers.is_empty()).then(|| containers.join(" and "))
    }

    pub fn is_known(&self) -> bool {
        !self.paths.is_empty()
    }

    pub fn is_garbage(&self) -> bool {
        let is_garbage = |path: &Vec<Step>| matches!(path.first(), Some(Step::Cycle { .. }));
        self.is_known() && self.paths.iter().all(is_garbage)
    }

    /// Whether all that was found is copies of the objects' addresses.
    pub fn has_only_addresses(&self) -> bool {
        self.is_known() && self.paths.iter().all(|path| path.last() == Some(&Step::Address))
    }

    /// The step that a reader meets first, if it says more than a name: what kind of thing keeps the objects.
    pub fn keeper(&self) -> Option<&Step> {
        let path = self.paths.iter().min_by_key(|path| words(path))?;
        let around = path.iter().rfind(|step| step.words_before().is_some());
        around.or(path.first().filter(|root| matches!(root, Step::Cycle { .. })))
    }

    /// The most entries that its containers will keep, if each path passes one that says so.
    pub fn limit(&self) -> Option<u64> {
        let limit_of = |path: &Vec<Step>| {
            path.iter().find_map(|step| if let Step::Bound { limit } = step { Some(*limit) } else { None })
        };
        self.paths.iter().map(limit_of).max_by_key(|limit| limit.unwrap_or(u64::MAX))?
    }

    /// Format 1 has only the words. They are kept as they are, and what the first of them say becomes a step again.
    pub(crate) fn from_sentence(sentence: &str) -> Self {
        let words = |text: &str| Step::Words { name: text.to_owned() };
        let around = [Step::AutogradGraph, Step::Traceback, Step::Cache]
            .into_iter()
            .find_map(|step| Some(vec![words(sentence.strip_prefix(step.words_before()?)?), step]));
        let path = match (around, sentence.strip_prefix(CYCLE)) {
            _ if sentence.is_empty() => return Self::default(),
            (Some(path), _) => path,
            (None, Some(rest)) => vec![Step::Cycle { name: None }, words(rest)],
            (None, None) => vec![words(sentence)],
        };
        Self::at(vec![path])
    }
}

impl fmt::Display for Holder {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut paths: Vec<String> = self.paths.iter().map(|path| words(path)).collect();
        paths.sort();
        formatter.write_str(&paths.join(" and "))
    }
}

fn words(path: &[Step]) -> String {
    let before = path.iter().rev().filter_map(Step::words_before);
    before.map(str::to_owned).chain(path.iter().map(Step::words_after)).collect()
}

impl Step {
    fn words_before(&self) -> Option<&'static str> {
        match self {
            Self::Closure { .. } => Some("the closure of "),
            Self::Address => Some("raw addresses in "),
            Self::Traceback => Some("the traceback of "),
            Self::Cache => Some("the cache of "),
            Self::AutogradGraph => Some("the autograd graph of "),
            _ => None,
        }
    }

    fn words_after(&self) -> String {
        match self {
            Self::Global { module: Some(module), name } => format!("{module}.{name}"),
            Self::Global { module: None, name } | Self::Words { name } => name.clone(),
            Self::Local { function, name } => format!("{function}(): {name}"),
            Self::Cycle { name: Some(name) } => format!("{CYCLE}, through {name}"),
            Self::Cycle { name: None } => CYCLE.to_owned(),
            Self::Garbage => "nothing that the search reached".to_owned(),
            Self::Stack { name } => format!("a local {name}"),
            Self::Attribute { name } => format!(".{name}"),
            Self::Item { name } => format!("[{}]", name.as_deref().unwrap_or("…")),
            Self::FrameLocal { function, name } => format!(", through {function}(): {name}"),
            Self::Closure { name } => format!(", through {name}"),
            Self::Address | Self::Traceback | Self::Cache | Self::AutogradGraph | Self::Bound { .. } => String::new(),
            Self::Elsewhere => "…".to_owned(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn steps_go_after_and_around_a_path_and_an_unknown_one_is_an_ellipsis() {
        let holder: Holder = serde_json::from_str(
            r#"{"paths": [
                [{"step": "global", "name": "errors"}, {"step": "item"}, {"step": "traceback"},
                 {"step": "frame_local", "function": "step", "name": "logits"}],
                [{"step": "local", "function": "main", "name": "jobs"}, {"step": "task_result", "name": "x"}]
            ]}"#,
        )
        .unwrap();
        assert_eq!(holder.to_string(), "main(): jobs… and the traceback of errors[…], through step(): logits");
    }

    #[test]
    fn a_sentence_of_format_1_keeps_its_words_and_its_keeper() {
        for (sentence, keeper) in [
            ("history[…]", None),
            ("the autograd graph of evaluate(): total", Some(Step::AutogradGraph)),
            ("the traceback of errors[…], through step(): x and y", Some(Step::Traceback)),
            ("a cycle that awaits the collector, through Node.payload", Some(Step::Cycle { name: None })),
        ] {
            let holder = Holder::from_sentence(sentence);
            assert_eq!((holder.to_string().as_str(), holder.keeper()), (sentence, keeper.as_ref()));
        }
    }
}
