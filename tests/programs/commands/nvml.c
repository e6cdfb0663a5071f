// An NVML for one device, whose figures are in the file `gpu`: its UUID, the MiB in use, and those of another process.
// If a fourth number follows, so many more MiB are in use from the second look on.
// If a fifth does, it is the other process's pid, and those MiB are that one's.
// The file `asked` gains a line at each start.
#include <stdint.h>
#include <stdio.h>

struct process {
  unsigned pid;
  uint64_t bytes;
  unsigned instances[2];
};

static char uuid[64];
static unsigned long used, listed, more, looks, pid = 5000000;

int nvmlInit_v2(void) {
  FILE *log = fopen("asked", "a");
  if (log) fputs("start\n", log), fclose(log);
  FILE *file = fopen("gpu", "r");
  if (!file) return 9;
  int found = fscanf(file, "%63s %lu %lu %lu %lu", uuid, &used, &listed, &more, &pid);
  fclose(file);
  if (found >= 4 && looks++ > 0) used += more, listed += found == 5 ? more : 0;
  return found >= 3 ? 0 : 9;
}

int nvmlInitWithFlags(unsigned flags) { return nvmlInit_v2(); }
int nvmlShutdown(void) { return 0; }
int nvmlDeviceGetCount_v2(unsigned *count) { return *count = 1, 0; }
int nvmlDeviceGetHandleByIndex_v2(unsigned index, void **device) { return *device = uuid, 0; }
int nvmlDeviceGetUUID(void *device, char *text, unsigned room) { return snprintf(text, room, "%s", uuid), 0; }

// After the version come the total, reserved, free and used bytes.
int nvmlDeviceGetMemoryInfo_v2(void *device, uint64_t *memory) { return memory[4] = used << 20, 0; }

int nvmlDeviceGetComputeRunningProcesses_v3(void *device, unsigned *count, struct process *processes) {
  unsigned room = *count;
  *count = listed > 0;
  if (room < *count) return 7;
  if (listed) *processes = (struct process){.pid = pid, .bytes = listed << 20};
  return 0;
}
