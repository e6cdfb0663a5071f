//! Which definition of a name the loader would choose, were we not there.

use std::sync::Arc;

use super::module::{Definition, Module};
use super::modules::Modules;
use super::names::Name;

#[derive(Clone, Copy)]
pub struct Wanted<'a> {
    pub name: &'static Name,
    pub version: Option<&'a [u8]>,
}

impl Wanted<'_> {
    pub fn first_in<'m>(self, modules: impl IntoIterator<Item = &'m Arc<Module>>) -> Option<&'m Definition> {
        modules.into_iter().flat_map(|module| &module.definitions).find(|definition| {
            std::ptr::eq(definition.name, self.name)
                && self.version.zip(definition.version.as_deref()).is_none_or(|(wanted, defined)| wanted == defined)
        })
    }
}

impl Modules {
    /// The executable and the libraries preloaded before us.
    pub fn ahead(&self) -> impl Iterator<Item = &Arc<Module>> {
        self.list.iter().take_while(|module| !module.is_ours())
    }

    pub fn behind(&self) -> impl Iterator<Item = &Arc<Module>> {
        self.list.iter().skip_while(|module| !module.is_ours()).skip(1)
    }

    /// The part of the global scope after us that is known without asking the loader.
    pub fn initial_behind(&self) -> impl Iterator<Item = &Arc<Module>> {
        self.behind().take_while(|module| module.is_initial)
    }

    /// What is searched after the global scope: the library that was opened to load this module, and all that it needs.
    pub fn local_scope(&self, module: &Module) -> Vec<&Arc<Module>> {
        let mut root = self.list.iter().position(|other| other.serial == module.serial).filter(|_| !module.is_initial);
        let needs = |user: &Module, index: usize| user.needed.iter().any(|name| self.list[index].answers_to(name));
        while let Some(user) = root.and_then(|index| self.list[..index].iter().position(|user| needs(user, index))) {
            root = Some(user);
        }
        let mut scope: Vec<_> = root.map(|index| &self.list[index]).into_iter().collect();
        let mut visited = 0;
        while let Some(&user) = scope.get(visited) {
            for needed in user.needed.iter().filter_map(|name| self.list.iter().find(|other| other.answers_to(name))) {
                if scope.iter().all(|known| known.serial != needed.serial) {
                    scope.push(needed);
                }
            }
            visited += 1;
        }
        scope
    }

    /// What `RTLD_NEXT` finds from a module behind us, leaving out what was opened with `RTLD_GLOBAL`.
    pub fn next_after(&self, module: &Module, wanted: Wanted) -> Option<&Definition> {
        let scope = if module.is_initial { self.initial_behind().collect() } else { self.local_scope(module) };
        wanted.first_in(scope.into_iter().skip_while(|other| other.serial != module.serial).skip(1))
    }
}
