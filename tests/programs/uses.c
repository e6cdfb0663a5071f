// A loop makes many objects, and later loops come back to each in the way that the argument names, or in none.
#include <cuda_libraries.h>
#include <host.h>

enum { OBJECTS = 100, BYTES = 8 * MiB };

static CUfunction kernel;
static CUdeviceptr buffers[OBJECTS], table;
static CUgraphExec graphs[OBJECTS];
static int plans[OBJECTS];
static void *communicators[OBJECTS];

typedef struct { int dimensions, padding; CUdeviceptr data; } Operand;

static void launch(Operand operand) { MUST(cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, NULL, (void *[]){&operand}, NULL)); }

static CUgraphExec graph_for(int index) {
  static Operand operands[OBJECTS];
  static void *arguments[OBJECTS];
  operands[index].data = buffers[index], arguments[index] = &operands[index];
  CUgraph graph;
  CUgraphExec executable;
  void *node;
  MUST(cuGraphCreate(&graph, 0));
  MUST(cuGraphAddKernelNode_v2(&node, graph, NULL, 0, &(CUDA_KERNEL_NODE_PARAMS){.func = kernel, .kernelParams = &arguments[index]}));
  MUST(cuGraphInstantiateWithFlags(&executable, graph, 0));
  MUST(cuGraphDestroy(graph));
  return executable;
}

static void make(int argc, char **argv, int index) {
  if (MODE("plans")) MUST(cufftPlan1d(&plans[index], 1 << 20, 0x29, 1));  // @plan
  else if (MODE("communicators")) MUST(ncclCommInitRank(&communicators[index], 1, (ncclUniqueId){}, 0));  // @communicator
  else MUST(cuMemAlloc_v2(&buffers[index], BYTES));  // @buffer
  if (MODE("graphs")) graphs[index] = graph_for(index);
  if (MODE("table")) MUST(cuMemcpyHtoD_v2(table + 8 * index, &buffers[index], 8));
}

static void use(int argc, char **argv, int index) {
  static char host[64];
  if (MODE("views")) launch((Operand){.data = buffers[index] + BYTES - 4});
  if (MODE("copies")) MUST(cuMemcpyDtoH_v2(host, buffers[index] + MiB, sizeof host));
  if (MODE("rectangles")) MUST(cuMemcpy2D_v2(&(CUDA_MEMCPY2D){.srcDevice = buffers[index] + MiB}));
  if (MODE("graphs")) MUST(cuGraphLaunch(graphs[index], NULL));
  if (MODE("table")) launch((Operand){.data = table});
  if (MODE("plans")) MUST(cufftExecC2C(plans[index], NULL, NULL, -1));
  if (MODE("communicators")) MUST(ncclAllReduce(NULL, NULL, 0, 0, 0, communicators[index], NULL));
}

int main(int argc, char **argv) {
  open_device(0);
  CUmodule module;
  MUST(cuModuleLoadData(&module, ".entry work(.param .b8 operand[16]) {}"));
  MUST(cuModuleGetFunction(&kernel, module, "work"));
  MUST(cuMemAlloc_v2(&table, KiB));
  for (int index = 0; index < OBJECTS; index++) {
    make(argc, argv, index);
    for (int work = 0; work < 20; work++) launch((Operand){});
  }
  for (int round = 0; round < 5 * OBJECTS; round++) {
    launch((Operand){});
    if (argc == 2) use(argc, argv, round % OBJECTS);
  }
  _exit(0);
}
