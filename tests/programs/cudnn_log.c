// Listens to as many convolutions as its argument says, and prints how many messages and bytes it heard.
#include <host.h>

static long messages, bytes;
static int token;

static void keep(int severity, void *user_data, const void *debug, const char *message) {
  CHECK(severity == 3 && user_data == &token && debug);
  const char *end = message;
  while (*end) end += strlen(end) + 1;
  bytes += end - message;
  if (messages++ > 0) return;
  CUdeviceptr memory;
  MUST(cuMemAlloc_v2(&memory, 3 * MiB));  // @in_callback
}

static void expect_listener(unsigned mask, void *user_data, cudnnCallback_t callback) {
  unsigned found_mask;
  void *found_data;
  cudnnCallback_t found;
  MUST(cudnnGetCallback(&found_mask, &found_data, &found));
  CHECK(found_mask == mask && found_data == user_data && found == callback);
}

int main(int argc, char **argv) {
  void *handle;
  open_device(0);
  expect_listener(0, NULL, NULL);
  MUST(cudnnSetCallback(1 << 1, &token, keep));  // Errors only.
  MUST(cudnnCreate(&handle));
  MUST(cudnnDestroy(handle));
  EXPECT(messages, 0);

  MUST(cudnnSetCallback(0xf, &token, keep));  // @register
  expect_listener(0xf, &token, keep);
  MUST(cudnnCreate(&handle));  // @create
  for (int left = atoi(argv[argc - 1]); left > 0; left--) MUST(cudnnBackendExecute(handle, NULL, NULL));
  MUST(cudnnSetCallback(0, NULL, NULL));
  expect_listener(0, NULL, NULL);
  MUST(cudnnDestroy(handle));
  printf("%ld %ld\n", messages, bytes);
}
