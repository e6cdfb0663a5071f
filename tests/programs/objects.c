// Makes fifty objects of every kind that is not memory. With "destroy", each goes at once.
#include <host.h>

static const char IMAGE[] = ".global .align 4 .b8 table[4194304]; .entry work() {}";

#define THEN(destroy) if (MODE("destroy")) MUST(destroy)

int main(int argc, char **argv) {
  CUmemPoolProps where = {CU_MEM_ALLOCATION_TYPE_PINNED, 0, {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
  uint64_t description[32] = {0};
  CUtexObject texture, surface;
  void *object;
  open_device(0);
  LAUNCH(load_kernel("small"), NULL);
  for (int round = 0; round < 50; round++) {
    MUST(cuStreamCreate(&object, 0));  // @stream
    THEN(cuStreamDestroy_v2(object));
    MUST(cuStreamCreateWithPriority(&object, 0, -1));  // @priority
    THEN(cuStreamDestroy(object));
    MUST(cuEventCreate(&object, 0));  // @event
    THEN(cuEventDestroy_v2(object));
    MUST(cuModuleLoadData(&object, IMAGE));  // @module
    THEN(cuModuleUnload(object));
    MUST(cuModuleLoadDataEx(&object, IMAGE, 0, NULL, NULL));  // @module_ex
    THEN(cuModuleUnload(object));
    MUST(cuLibraryLoadData(&object, IMAGE, NULL, NULL, 0, NULL, NULL, 0));  // @library
    THEN(cuLibraryUnload(object));
    MUST(cuGraphCreate(&object, 0));  // @graph
    THEN(cuGraphDestroy(object));
    MUST(cuMemPoolCreate(&object, &where));  // @pool
    THEN(cuMemPoolDestroy(object));
    // A texture and a surface can have the same number.
    MUST(cuTexObjectCreate(&texture, description, description, NULL));  // @texture
    MUST(cuSurfObjectCreate(&surface, description));  // @surface
    THEN(cuTexObjectDestroy(texture));
    THEN(cuSurfObjectDestroy(surface));
  }
}
