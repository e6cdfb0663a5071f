// Cuts blocks from segments, best fit first, and joins them again. The stand-in pools share it.
#pragma once
#include <cstddef>
#include <cstdint>
#include <map>

inline size_t round_up(size_t bytes, size_t step) { return (bytes + step - 1) / step * step; }

class BlockList {
 public:
  // Pieces with the same `segment` can join.
  void add(uintptr_t address, size_t bytes, uintptr_t segment) {
    blocks_[address] = {bytes, segment, true};
    give_back(address);
  }

  // 0 if no free block is large enough.
  uintptr_t take(size_t bytes) {
    auto best = blocks_.end();
    for (auto at = blocks_.begin(); at != blocks_.end(); ++at) {
      bool fits = !at->second.used && at->second.bytes >= bytes;
      if (fits && (best == blocks_.end() || at->second.bytes < best->second.bytes)) best = at;
    }
    if (best == blocks_.end()) return 0;
    auto &[address, block] = *best;
    if (block.bytes > bytes) blocks_[address + bytes] = {block.bytes - bytes, block.segment, false};
    block = {bytes, block.segment, true};
    return address;
  }

  // The block's size, or 0 if it is not one of ours.
  size_t give_back(uintptr_t address) {
    auto at = blocks_.find(address);
    if (at == blocks_.end() || !at->second.used) return 0;
    size_t bytes = at->second.bytes;
    at->second.used = false;
    join_next(at);
    if (at != blocks_.begin()) join_next(std::prev(at));
    return bytes;
  }

  // Calls `release(address, bytes)` for each segment with no block in use, and forgets it.
  template <class Release>
  void drop_idle_segments(Release release) {
    for (auto at = blocks_.begin(); at != blocks_.end();) {
      bool idle = !at->second.used && at->first == at->second.segment && !next_in_segment(at);
      if (idle) release(at->first, at->second.bytes);
      at = idle ? blocks_.erase(at) : std::next(at);
    }
  }

 private:
  struct Block {
    size_t bytes;
    uintptr_t segment;
    bool used;
  };
  using Iterator = std::map<uintptr_t, Block>::iterator;

  Block *next_in_segment(Iterator at) {
    auto next = std::next(at);
    return next != blocks_.end() && next->second.segment == at->second.segment ? &next->second : nullptr;
  }

  void join_next(Iterator at) {
    Block *next = next_in_segment(at);
    if (!next || next->used || at->second.used) return;
    at->second.bytes += next->bytes;
    blocks_.erase(std::next(at));
  }

  std::map<uintptr_t, Block> blocks_;
};
