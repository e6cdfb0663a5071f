// For each of twelve queries, gathers matches in a Thrust vector that doubles as it fills, then sums them.
// expect: quiet
#include <thrust/copy.h>
#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include <thrust/sequence.h>
#include "../../gpu/must.h"

struct Matches {
  unsigned divisor;
  __host__ __device__ bool operator()(unsigned key) const { return (key * 2654435761u >> 8) % divisor == 0; }
};

int main() {
  const unsigned rows = 1 << 20;
  thrust::device_vector<unsigned> page(rows);
  for (unsigned query = 0; query < 12; query++) {
    thrust::device_vector<unsigned> found(rows);
    size_t used = 0;
    for (unsigned p = 0; p < 30; p++) {
      thrust::sequence(page.begin(), page.end(), p * rows);
      if (used + rows > found.size()) found.resize(2 * found.size());
      used = thrust::copy_if(page.begin(), page.end(), found.begin() + used, Matches{2 + query % 5}) - found.begin();
    }
    printf("%zu rows, sum %llu\n", used, thrust::reduce(found.begin(), found.begin() + used, 0ull));
  }
}
