//! PyTorch, and the libraries that are built on it.

use culeak_record::Language;
use strum::{Display, EnumIter, EnumString};

use crate::Location;
use crate::symbols::installed::BACKWARD_FILE;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumIter, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Purpose {
    Weights,
    Gradients,
    Optimizer,
    Activations,
    /// Keys and values.
    Cache,
    Workspace,
}

/// What a frame says of the tensors that are made under it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sign {
    For(Purpose),
    /// cuBLAS keeps one for each stream. It is taken from the pool, as if it were a tensor.
    BlasWorkspace,
    /// What lasts is its state, and the rest is temporary.
    OptimizerStep,
    Backward,
    /// They are none of the purposes that frames further out suggest.
    Other,
}

const BLAS_WORKSPACE_MAKERS: [&str; 3] = ["getCurrentCUDABlas", "CUDABlasLtWorkspace", "at::cuda::getNewWorkspace"];

/// A part of the file's path, a part of the function's name, and the sign. The first that fits holds.
const PYTHON_SIGNS: [(&str, &str, Sign); 17] = [
    (BACKWARD_FILE, "", Sign::Backward),
    ("/torch/nn/modules/module.py", "_call_impl", Sign::For(Purpose::Activations)),
    ("/torch/nn/modules/module.py", "_apply", Sign::For(Purpose::Weights)),
    ("/torch/nn/modules/", "__init__", Sign::For(Purpose::Weights)),
    ("/torch/nn/parameter.py", "", Sign::For(Purpose::Weights)),
    ("/torch/nn/parallel/distributed.py", "", Sign::Other),
    ("/torch/optim/", "_init_group", Sign::For(Purpose::Optimizer)),
    ("/torch/optim/optimizer.py", "load_state_dict", Sign::For(Purpose::Optimizer)),
    ("/torch/optim/", "", Sign::OptimizerStep),
    ("/torch/distributed/fsdp/", "all_gather", Sign::For(Purpose::Weights)),
    ("/torch/distributed/fsdp/", "sharded_", Sign::For(Purpose::Weights)),
    ("/torch/distributed/fsdp/", "_get_shard", Sign::For(Purpose::Weights)),
    ("/torch/distributed/fsdp/", "", Sign::Other),
    ("/transformers/cache_utils.py", "", Sign::For(Purpose::Cache)),
    ("/transformers/modeling_utils.py", "caching_allocator_warmup", Sign::Other),
    ("/transformers/modeling_utils.py", "_load_", Sign::For(Purpose::Weights)),
    ("/transformers/core_model_loading.py", "", Sign::For(Purpose::Weights)),
];

pub fn sign_of(frame: &Location) -> Option<Sign> {
    let (file, function) = (frame.file(), frame.function());
    match frame.language {
        Language::Native if BLAS_WORKSPACE_MAKERS.iter().any(|maker| function.contains(maker)) => {
            Some(Sign::BlasWorkspace)
        }
        Language::Native => function.contains("at::native::run_conv_plan").then_some(Sign::For(Purpose::Workspace)),
        _ => PYTHON_SIGNS.iter().find(|sign| file.contains(sign.0) && function.contains(sign.1)).map(|sign| sign.2),
    }
}

pub fn growth_advice(stack: &[&Location]) -> Option<&'static str> {
    let records_graphs = stack.iter().any(|frame| frame.file().contains("/torch/_inductor/cudagraph_trees.py"));
    records_graphs.then_some(
        "mode=\"reduce-overhead\" records a CUDA graph for each new shape: pad the inputs to a few fixed lengths",
    )
}
