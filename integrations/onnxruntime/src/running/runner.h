// What runs a group of nodes, and what it asks of the runtime meanwhile.
#pragma once

#include <algorithm>
#include <cstddef>
#include <stdexcept>
#include <vector>

#include "lanewise.h"
#include "running/recipe.h"

namespace lanewise_ep {

// A dense tensor, with its shape, in the runtime's own memory.
struct Input {
  const int64_t* sizes;
  size_t rank;
  const void* data;

  Shape shape() const { return Shape(sizes, sizes + rank); }
  bool has_shape(const Shape& shape) const { return std::equal(sizes, sizes + rank, shape.begin(), shape.end()); }
};

// The runtime, for the length of one run.
class Host {
 public:
  // A user may have bound an output so that it overlaps any other tensor.
  virtual std::byte* output(size_t index, const Shape& shape) = 0;
  virtual std::byte* scratch(size_t bytes) = 0;  // At most once in a run.
  virtual const lw_executor* executor() = 0;

 protected:
  ~Host() = default;
};

class Runner {
 public:
  virtual ~Runner() = default;

  // Many threads may be in here at once, with different shapes. Throws std::invalid_argument, before it asks anything
  // of the host, if it cannot be sure to give what the CPU provider would.
  virtual void run(const std::vector<Input>& inputs, Host& host) = 0;
};

inline void require(bool condition, const char* failure) {
  if (!condition) throw std::invalid_argument(failure);
}

inline void check(lw_status status) {
  if (status != lw_status_success) throw std::runtime_error(lw_last_error());
}

inline size_t bytes_of(lw_datatype type) { return lw_datatype_bits(type) / 8; }

// Each tensor in scratch memory starts a cache line.
inline size_t padded(size_t bytes) { return (bytes + 63) / 64 * 64; }

}  // namespace lanewise_ep
