// One loop over memory: a fused operator of Lanewise, and where its tensors are.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "lanewise.h"
#include "running/resizing.h"
#include "running/shapes.h"

namespace lanewise_ep {

// A dense tensor that starts one of the buffers of a run.
struct Place {
  size_t buffer = 0;
  lw_format format = {};
  Shape shape;
};

class FusedLoop {
 public:
  // The domain is the shape that the loop covers, and is not empty. The row is those of its axes along which
  // reductions, softmax and norms work. They need not be the last.
  FusedLoop(Shape domain, std::optional<Row> row) : domain_(std::move(domain)), row_(row) {}

  // These three build the fused graph, and the first two return the index of the new node. A tensor is broadcast to the
  // domain. Along the last axis it may be wider than that, and is then used from `first_column` on.
  uint32_t add(lw_node node, const std::vector<uint32_t>& operands = {});
  uint32_t load(const Place& place, size_t first_column = 0);
  void store(uint32_t node, const Place& place, size_t first_column = 0);

  // finish() creates the operator, and resize() reshapes it, which a run needs. All shapes above are the original ones
  // of that resizing. If Lanewise refuses a call, these three throw std::runtime_error with its message.
  void finish(uint32_t flags);
  void resize(const Resizing& resizing);
  void run(std::byte* const* buffers, const lw_executor* executor);

  // Whether it is safe for an output to lie exactly on an input: only if the loop writes each element where it has just
  // read one. The arguments are their buffers.
  bool can_overwrite(size_t input, size_t output) const;

 private:
  // How the loop reads or writes one tensor.
  struct Access {
    Place place;
    size_t offset;                   // In bytes.
    std::vector<size_t> dims;        // One for each merged axis.
    std::vector<ptrdiff_t> strides;  // The same.
  };

  // Neighbouring axes of the domain, counted from the last, across which each tensor's elements are evenly spaced.
  struct MergedAxis {
    size_t innermost;
    Shape sizes;  // None if the axis only stands for a row of one element.
  };

  static Access access_to(const Place& place, size_t first_column);
  void merge_axes();
  void run_from(size_t axis, void* const* data, const lw_executor* executor);

  Shape domain_;
  std::optional<Row> row_;
  std::vector<lw_node> nodes_;
  std::vector<uint32_t> stored_nodes_;
  std::vector<Access> accesses_;  // The inputs, then the outputs.
  std::vector<MergedAxis> axes_;  // From the outermost.
  std::vector<size_t> dims_;      // Their current sizes.
  std::vector<void*> bound_;      // The pointers of the operator's present setup, if it has one.
  size_t input_count_ = 0;
  std::unique_ptr<lw_operator, decltype(&lw_delete_operator)> operator_{nullptr, lw_delete_operator};
};

}  // namespace lanewise_ep
