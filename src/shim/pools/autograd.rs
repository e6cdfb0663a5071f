//! Gives a line of the user's to the tensors of PyTorch's backward pass, whose thread has no Python frames.
//!
//! That is the line that called `backward()`. With `--holders` it is the forward line that made the node, which costs a stack
//! for each differentiable operation:
//!
//! ```text
//!  forward     set_gradient_edge(output, node)    this stack made the node
//!  backward    evaluate_function(node)            what is allocated meanwhile is for that stack
//! ```

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use culeak_record::Kind;
use linkme::distributed_slice;

use crate::guest::{contain, keep_errno};
use crate::intercept::{Any, Call, Missing, Ptr, hooks};
use crate::ledger::{Account, Node};
use crate::loader::unhooked::{EXPECTED, Expected, Loss};
use crate::loader::{HOOK_PREFIXES, modules};
use crate::recorder::{Engine, InHook, Thread};
use crate::session;

#[distributed_slice(HOOK_PREFIXES)]
static ENGINE: &str = "_ZN5torch8autograd6Engine";
#[distributed_slice(HOOK_PREFIXES)]
static EDGE: &str = "_ZN5torch8autograd4impl17set_gradient_edge";

#[distributed_slice(EXPECTED)]
static EXPORTS: &[Expected] = &[
    Expected {
        gpu_library: "libc10_cuda.",
        library: "libtorch_cpu.",
        hook: "Engine7execute",
        loss: Loss { framework: "PyTorch", consequence: "gradients have no line of yours" },
    },
    Expected {
        gpu_library: "libc10_cuda.",
        library: "libtorch_cpu.",
        hook: "Engine17evaluate_function",
        loss: Loss { framework: "PyTorch", consequence: "gradients have no line of yours" },
    },
    Expected {
        gpu_library: "libc10_cuda.",
        library: "libtorch_cpu.",
        hook: "set_gradient_edge",
        loss: Loss { framework: "PyTorch", consequence: "--holders cannot give a gradient its forward line" },
    },
];

/// A `std::vector`.
#[repr(C)]
pub struct Tensors([usize; 3]);

impl Missing for Tensors {
    const RESULT: Self = Self([0; 3]);
}

hooks! {
    fn _ZN5torch8autograd6Engine7executeERKSt6vectorINS0_4EdgeESaIS3_EERKS2_IN2at6TensorESaIS9_EEbbbS7_(
        engine: Any, roots: Any, inputs: Any, keeps_graph: Any, makes_graph: Any, accumulates: Any, outputs: Any,
    ) -> Tensors = |call| run_pass(call);
    // From PyTorch 2.16.
    fn _ZN5torch8autograd6Engine7executeERKSt6vectorINS0_4EdgeESaIS3_EERKS2_IN2at6TensorESaIS9_EEbbbS7_b(
        engine: Any, roots: Any, inputs: Any, keeps_graph: Any, makes_graph: Any, accumulates: Any, outputs: Any, option: Any,
    ) -> Tensors = |call| run_pass(call);
    fn _ZN5torch8autograd6Engine17evaluate_functionERSt10shared_ptrINS0_9GraphTaskEEPNS0_4NodeERNS0_11InputBufferERKS2_INS0_10ReadyQueueEE(
        engine: Any, task: Any, node: Ptr<usize>, inputs: Any, queue: Any,
    ) -> (), unless (engine_state() == Engine::InPass) = |call| evaluate(call, node);
    // An `Edge` is passed by its address, and begins with its node's.
    fn _ZN5torch8autograd4impl17set_gradient_edgeERKN2at6TensorENS0_4EdgeE(tensor: Any, edge: Ptr<Ptr<usize>>) -> (),
        unless (!notes_nodes()) = |call| {
        node_of(edge).map(note_forward_line);
        (call.forward)()
    };
}

#[inline(always)]
fn notes_nodes() -> bool {
    session::current().is_some_and(|session| session.settings.holders)
}

#[inline(always)]
fn engine_state() -> Engine {
    Thread::known().map_or(Engine::Outside, |thread| thread.engine.get())
}

/// The engine is about to call one of the node's virtual functions.
fn node_at(node: Ptr<usize>) -> Option<Node> {
    Some(Node { address: node.address(), class: node.touched()? })
}

/// The function's name does not give an edge's layout. So edges are read with care until one has led to a vtable.
fn node_of(edge: Ptr<Ptr<usize>>) -> Option<Node> {
    static IS_LAYOUT_PROVEN: AtomicBool = AtomicBool::new(false);
    if !IS_LAYOUT_PROVEN.load(Relaxed) {
        let class = edge.get()?.get()?;
        keep_errno(|| contain(|| modules::current().at(class).map(drop)))??;
        IS_LAYOUT_PROVEN.store(true, Relaxed);
    }
    node_at(edge.touched()?)
}

#[inline(never)]
fn note_forward_line(node: Node) -> Option<()> {
    InHook::enter()?.record_free(|recorder| {
        let forward = recorder.site(Kind::Free, "forward", None)?;
        recorder.ledger.backward.note_node(node, forward);
        Ok(())
    })
}

fn run_pass(call: Call<Tensors>) -> Tensors {
    struct UnderWay(InHook, &'static Account);
    impl Drop for UnderWay {
        fn drop(&mut self) {
            self.0.thread.engine.take();
            self.0.record_free(|recorder| recorder.ledger.backward.end_pass(self.1.site));
        }
    }
    let begin = |in_hook: InHook| {
        in_hook.record_free(|recorder| {
            // A checkpoint may run a pass of its own inside a node.
            if engine_state() != Engine::Outside && recorder.ledger.backward.is_under_way() {
                return Ok(None);
            }
            let caller = recorder.site(Kind::Free, "backward", None)?;
            recorder.ledger.backward.begin_pass(caller);
            Ok(Some(UnderWay(in_hook, caller)))
        })
    };
    let _under_way = session::current().and_then(|_| InHook::enter()).and_then(begin);
    (call.forward)()
}

fn evaluate(call: Call<()>, node: Ptr<usize>) {
    struct Evaluating(&'static Thread, Engine);
    impl Drop for Evaluating {
        fn drop(&mut self) {
            self.0.engine.set(if self.1 == Engine::Outside { Engine::AfterNode } else { self.1 });
        }
    }
    let known = session::current().and_then(|_| Thread::current().zip(node_at(node)));
    let Some((thread, node)) = known else { return (call.forward)() };
    if !notes_nodes() {
        thread.engine.set(Engine::InPass);
        return (call.forward)();
    }
    let _evaluating = Evaluating(thread, thread.engine.replace(Engine::Evaluating(node)));
    (call.forward)()
}
