// The calls that came after CUDA 13.0 and NCCL 2.28.
#include <host.h>

enum { LOCALITY_DOMAIN = 6 };

static void bind(void) {
  CUmemAllocationProp properties = {CU_MEM_ALLOCATION_TYPE_PINNED, 0, {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
  CUmemGenericAllocationHandle memory, multicast;
  CUdeviceptr range;
  MUST(cuMulticastCreate(&multicast, NULL) || cuMemAddressReserve(&range, GiB, 0, 0, 0));
  MUST(cuMemCreate(&memory, 32 * MiB, &properties, 0));  // @by_handle
  MUST(cuMulticastBindMem_v2(multicast, 0, 0, memory, 0, 32 * MiB, 0) || cuMemRelease(memory));
  MUST(cuMemCreate(&memory, 32 * MiB, &properties, 0));  // @by_address
  MUST(cuMemMap(range, 32 * MiB, 0, memory, 0) || cuMulticastBindAddr_v2(multicast, 0, 32 * MiB, range, 32 * MiB, 0));
  MUST(cuMemUnmap(range, 32 * MiB) || cuMemRelease(memory));
  for (unsigned endpoint = 1; endpoint <= 2; endpoint++) {
    MUST(cuMemCreate(&memory, 32 * MiB, &properties, 0));  // @to_endpoint
    MUST(cuLogicalEndpointBindMem(endpoint, 0, 0, memory, 0, 32 * MiB, 0) || cuMemRelease(memory));
  }
  MUST(cuLogicalEndpointDestroy(2));
}

static void build_graphs(void) {
  CUgraph graph, again;
  CUgraphExec executable;
  CUstream stream;
  CUdeviceptr buffer;
  void *node;
  CUgraphNodeParams general = {CU_GRAPH_NODE_TYPE_MEM_ALLOC, .alloc = {{1, 0, {CU_MEM_LOCATION_TYPE_DEVICE, 0}}, .bytesize = 64 * MiB}};
  MUST(cuStreamCreate(&stream, 0) || cuGraphCreate(&graph, 0));
  MUST(cuGraphAddNode_v3(&node, graph, NULL, NULL, 0, &general));  // @node
  MUST(cuGraphInstantiateWithFlags(&executable, graph, 0) || cuGraphLaunch(executable, stream));
  MUST(cuStreamBeginRecaptureToGraph(stream, 0, graph, NULL, NULL));
  MUST(cuMemAllocAsync(&buffer, GiB, stream));  // @recaptured
  MUST(cuStreamEndCapture(stream, &again));
}

static void in_a_domain(void) {
  CUmemLocation second_domain = {LOCALITY_DOMAIN, 1 << 8};
  CUmemGenericAllocationHandle memory;
  CUmemoryPool pool;
  CUdeviceptr buffer;
  MUST(cuMemCreate(&memory, 32 * MiB, &(CUmemAllocationProp){CU_MEM_ALLOCATION_TYPE_PINNED, 0, second_domain}, 0));  // @created
  MUST(cuMemPoolCreate(&pool, &(CUmemPoolProps){CU_MEM_ALLOCATION_TYPE_PINNED, 0, second_domain}));
  MUST(cuMemAllocFromPoolAsync(&buffer, 32 * MiB, pool, NULL));  // @pooled
}

static void suspend(void) {
  void *world;
  MUST(ncclCommInitRank(&world, 8, (ncclUniqueId){0}, 6));  // @world
  MUST(ncclCommSuspend(world, 1) || ncclCommResume(world));
}

int main(int argc, char **argv) {
  open_device(0);
  if (MODE("bind")) bind();
  if (MODE("graphs")) build_graphs();
  if (MODE("domain")) in_a_domain();
  if (MODE("suspend")) suspend();
}
