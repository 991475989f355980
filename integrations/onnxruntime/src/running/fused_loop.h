// One pass over memory: a fused operator of Lanewise, and where its tensors are.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "lanewise.h"
#include "running/shapes.h"

namespace lanewise_ep {

// A dense tensor in one of the buffers of a run.
struct Place {
  size_t buffer = 0;
  size_t offset = 0;  // In bytes.
  lw_format format = {};
  Shape shape;

  size_t element_bytes() const { return lw_datatype_bits(format.datatype) / 8; }
};

class Pass {
 public:
  // A pass loops over the domain, which is not empty. The row may lie anywhere in it.
  Pass(Shape domain, std::optional<Row> row) : domain_(std::move(domain)), row_(row) {}

  // Each of these three adds to the graph, and the first two return a node's index. A tensor is broadcast to the
  // domain. Along the last axis it may be wider than that, and is then used from `first_column` on.
  uint32_t add(lw_node node, const std::vector<uint32_t>& operands = {});
  uint32_t load(const Place& place, size_t first_column = 0);
  void store(uint32_t node, const Place& place, size_t first_column = 0);

  // These two throw std::runtime_error with Lanewise's message, if that refuses a call.
  void finish();
  void run(std::byte* const* buffers, const lw_executor* executor);

 private:
  struct View {
    size_t buffer, offset;
    lw_format format;
    std::vector<size_t> dims;
    std::vector<ptrdiff_t> strides;  // Until finish(), one for each axis of the domain, counted from the last.
  };

  View view_of(const Place& place, size_t first_column) const;
  void arrange_axes();
  void run_from(size_t axis, void* const* data, const lw_executor* executor);

  Shape domain_;
  std::optional<Row> row_;
  std::vector<lw_node> nodes_;
  std::vector<uint32_t> stored_nodes_;
  std::vector<View> views_;  // The inputs, then the outputs.
  std::vector<size_t> dims_;
  size_t input_count_ = 0;
  std::unique_ptr<lw_operator, decltype(&lw_delete_operator)> operator_{nullptr, lw_delete_operator};
};

}  // namespace lanewise_ep
