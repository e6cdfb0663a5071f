//! Modules and libraries. An image is PTX, of which only this is read: each `.entry`, its `.param`s, the byte arrays
//! that it declares `.local`, and those that the module declares `.global`.

use crate::api::{Error, Handle, Out, Result, Text, api};
use crate::budget::Charge;
use crate::context::Context;
use crate::state::{State, state};

pub struct Module {
    global_bytes: u64,
    globals: Option<Charge>,
    kernels: Vec<(String, Handle)>,
    /// A library's kernels that have been asked for as functions, and those functions.
    functions: Vec<(Handle, Handle)>,
}

impl Module {
    fn load_globals(&mut self) -> Result {
        if self.globals.is_none() {
            self.globals = Some(Context::current()?.device.charge(self.global_bytes)?);
        }
        Ok(())
    }
}

#[derive(Clone)]
pub struct Kernel {
    pub local_bytes: u64,
    /// The size of each: a word, unless it is an array of bytes.
    arguments: Vec<usize>,
    /// A `CUfunction`, and not a library's `CUkernel`. A launch takes either, and any other call only one of them.
    is_function: bool,
}

fn kernel(handle: Handle, is_function: bool) -> Result<Kernel> {
    Some(state().kernels.get(handle)?.clone())
        .filter(|kernel| kernel.is_function == is_function)
        .ok_or(Error::InvalidHandle)
}

impl Kernel {
    fn argument(self, index: usize, offset: Out<usize>, bytes: Out<usize>) -> Result {
        bytes.set(*self.arguments.get(index).ok_or(Error::InvalidValue)?)?;
        offset.set(self.arguments[..index].iter().map(|bytes| bytes.next_multiple_of(8)).sum())
    }

    fn attribute(self, attribute: u32) -> i32 {
        const LOCAL_SIZE_BYTES: u32 = 3;
        if attribute == LOCAL_SIZE_BYTES { self.local_bytes as i32 } else { 0 }
    }
}

/// The total length of the arrays that `ptx` declares in this state space.
fn declared_bytes(ptx: &str, space: &str) -> u64 {
    let length = |declaration: &str| declaration.split(';').next()?.split(['[', ']']).nth(1)?.parse::<u64>().ok();
    ptx.split(space).skip(1).filter_map(length).sum()
}

fn argument_bytes(declaration: &str) -> usize {
    let length = || declaration.split([',', ')']).next()?.split(['[', ']']).nth(1)?.parse().ok();
    length().unwrap_or(8)
}

/// A library belongs to no context, and takes its memory only when a variable or a kernel's function is asked for.
fn load(ptx: &str, owner: Option<Context>) -> Result<Handle> {
    let global_bytes = declared_bytes(ptx, ".global .align");
    let globals = owner.map(|context| context.device.charge(global_bytes)).transpose()?;
    let mut state = state();
    let kernels = ptx.split(".entry ").skip(1).map(|entry| {
        let name = entry.split(['(', ' ', '\n']).next().unwrap_or_default();
        let local_bytes = declared_bytes(entry, ".local .align");
        let arguments = entry.split(".param ").skip(1).map(argument_bytes).collect();
        (name.to_owned(), state.kernels.insert(owner, Kernel { local_bytes, arguments, is_function: owner.is_some() }))
    });
    let module = Module { global_bytes, globals, kernels: kernels.collect(), functions: Vec::new() };
    Ok(state.modules.insert(owner, module))
}

fn read(path: &Text) -> Result<String> {
    std::fs::read_to_string(path.get()?).map_err(|_| Error::FileNotFound)
}

api! {
    fn cuModuleLoadData @ 2000 | cuModuleLoadDataEx @ 2010 | cuModuleLoadFatBinary @ 2000
        (module: Out<Handle>, image: Text)
    {
        module.fill(|| load(image.get()?, Some(Context::current()?)))
    }

    fn cuModuleLoad @ 2000 (module: Out<Handle>, path: Text) {
        module.fill(|| load(&read(&path)?, Some(Context::current()?)))
    }

    fn cuLibraryLoadData @ 12000 (library: Out<Handle>, image: Text) {
        library.fill(|| load(image.get()?, None))
    }

    fn cuLibraryLoadFromFile @ 12000 (library: Out<Handle>, path: Text) {
        library.fill(|| load(&read(&path)?, None))
    }

    fn cuModuleUnload @ 2000 | cuLibraryUnload @ 12000 (module: Handle) {
        let mut state = state();
        for (_, kernel) in std::mem::take(&mut state.modules.get(module)?.kernels) {
            state.kernels.remove(kernel)?;
        }
        for (_, function) in std::mem::take(&mut state.modules.get(module)?.functions) {
            state.kernels.remove(function)?;
        }
        state.modules.remove(module)
    }

    fn cuModuleGetFunction @ 2000 | cuLibraryGetKernel @ 12000 (kernel: Out<Handle>, module: Handle, name: Text) {
        let (name, mut state) = (name.get()?, state());
        kernel.set(state.modules.get(module)?.kernels.iter().find(|(known, _)| known == name).ok_or(Error::NotFound)?.1)
    }

    fn cuKernelGetFunction @ 12000 (function: Out<Handle>, handle: Handle) {
        let as_function = Kernel { is_function: true, ..kernel(handle, false)? };
        let State { modules, kernels, .. } = &mut *state();
        let library = modules.objects().find(|library| library.kernels.iter().any(|(_, known)| *known == handle));
        let library = library.ok_or(Error::InvalidHandle)?;
        library.load_globals()?;
        if library.functions.iter().all(|(known, _)| *known != handle) {
            library.functions.push((handle, kernels.insert(None, as_function)));
        }
        function.set(library.functions.iter().find(|(known, _)| *known == handle).ok_or(Error::NotFound)?.1)
    }

    fn cuLibraryGetGlobal @ 12000 (_address: usize, _bytes: usize, library: Handle) {
        state().modules.get(library)?.load_globals()
    }

    fn cuFuncGetParamInfo @ 12040 (function: Handle, index: usize, offset: Out<usize>, bytes: Out<usize>) {
        kernel(function, true)?.argument(index, offset, bytes)
    }

    fn cuKernelGetParamInfo @ 12040 (handle: Handle, index: usize, offset: Out<usize>, bytes: Out<usize>) {
        kernel(handle, false)?.argument(index, offset, bytes)
    }

    fn cuFuncGetAttribute @ 2020 (value: Out<i32>, attribute: u32, function: Handle) {
        value.set(kernel(function, true)?.attribute(attribute))
    }

    fn cuKernelGetAttribute @ 12000 (value: Out<i32>, attribute: u32, handle: Handle) {
        value.set(kernel(handle, false)?.attribute(attribute))
    }
}
