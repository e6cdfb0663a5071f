// Twelve everyday leaks that each leave a stale copy of the pointer behind. The first argument picks one. With a second
// argument, the program is its healthy twin, which keeps the buffer to the end.
#include <host.h>

#include <condition_variable>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <unordered_map>
#include <vector>

#include "scan_start.h"

static NOINLINE CUdeviceptr take() {
  CUdeviceptr buffer;
  MUST(cuMemAlloc_v2(&buffer, MiB));  // @buffer
  return buffer;
}

template <size_t Bytes>
struct Owner {
  volatile char header[Bytes];
  volatile CUdeviceptr buffer;
};

bool keeps;
void *volatile owner, *volatile neighbour;
std::vector<CUdeviceptr> buffers;
std::vector<Owner<24> *> layers;
std::deque<CUdeviceptr> pending;
std::map<int, CUdeviceptr> ordered;
std::unordered_map<int, std::shared_ptr<Owner<24>>> sessions;
std::weak_ptr<Owner<24>> latest;
volatile CUdeviceptr kept;
std::thread worker;

template <size_t Bytes>
static NOINLINE void free_the_owner() {
  auto *made = new Owner<Bytes>;
  neighbour = new Owner<Bytes>();
  made->buffer = take();
  owner = made;
  if (!keeps) delete made;
}

// The thread's cache is full by then, so the owner goes to a fast bin.
static NOINLINE void free_many_owners() {
  Owner<24> *all[40];
  for (auto &one : all) one = new Owner<24>();
  all[30]->buffer = take();
  owner = all[30];
  for (auto *one : all)
    if (!keeps || one != owner) delete one;
}

static NOINLINE void wait_for_ever(void (*work)()) {
  static auto &lock = *new std::mutex;
  static auto &changed = *new std::condition_variable;
  static bool is_done;
  std::thread([work] {
    work();
    std::unique_lock<std::mutex> held(lock);
    is_done = true;
    changed.notify_all();
    for (;;) changed.wait(held);
  }).detach();
  std::unique_lock<std::mutex> held(lock);
  changed.wait(held, [] { return is_done; });
}

static NOINLINE void forget_a_local() {
  volatile CUdeviceptr copies[64];
  CUdeviceptr buffer = take();
  for (auto &copy : copies) copy = buffer;
  if (keeps) kept = buffer;
}

// Its array lies where the last call's did.
static NOINLINE void fail_with_a_message() {
  char message[1024];
  snprintf(message, sizeof message, "%s", "done");
  exit(puts(message) < 0);
}

static const std::map<std::string, void (*)()> cases = {
    {"small_owner", free_the_owner<24>},
    {"large_owner", free_the_owner<4000>},
    {"one_of_many_owners", free_many_owners},
    {"owner_in_a_waiting_thread", [] { wait_for_ever([] { start(), free_the_owner<24>(); }); }},
    {"ended_thread", [] { (worker = std::thread([] { start(), forget_a_local(); })).join(); }},
    {"cleared_vector",
     [] {
       buffers.push_back(take());
       if (!keeps) buffers.clear();
     }},
    {"popped_layer",
     [] {
       for (int count = 0; count < 3; count++) layers.push_back(new Owner<24>());
       layers.back()->buffer = take();
       if (!keeps) layers.pop_back();
     }},
    {"popped_queue",
     [] {
       pending.push_back(take());
       pending.push_back(0);
       if (!keeps) pending.pop_front();
     }},
    {"erased_entry",
     [] {
       ordered[1] = take();
       ordered[2] = 0;
       if (!keeps) ordered.erase(1);
     }},
    {"closed_session",
     [] {
       sessions[1].reset(new Owner<24>());
       sessions[1]->buffer = take();
       latest = sessions[1];
       if (!keeps) sessions.erase(1);
     }},
    {"returned_function", forget_a_local},
    {"dead_local_at_exit", [] { forget_a_local(), fail_with_a_message(); }},
};

int main(int argc, char **argv) {
  start();
  keeps = argc > 2;
  cases.at(argv[1])();
}
