#include "src/core/runtime/overlap.h"

#include <cstdint>

#include "src/core/base/datatype.h"
#include "src/core/base/inline.h"

namespace lanewise {
namespace {

size_t bytes_in(const Tensor& tensor, size_t elements) {
  return info(tensor.type).bits < 8 ? divide_round_up(elements, 2) : elements * element_size(tensor.type);
}

// The distances that can be covered by going up to `most` strides along each of some axes.
class Distances {
 public:
  // From a tensor's first byte, these reach each of its bytes; and likewise backward from its last.
  void add_axes_of(const Tensor& tensor) {
    if (tensor.is_dense) return add({1, bytes_in(tensor, tensor.span) - 1});
    const size_t size = element_size(tensor.type);
    add({1, size - 1});
    for (size_t i = 0; i < tensor.shape.rank; ++i) add({magnitude(tensor.strides[i]) * size, tensor.shape.dims[i] - 1});
  }

  bool has(size_t distance) {
    merge_axes();
    return search(count_, distance);
  }

 private:
  struct Axis {
    size_t stride, most;
  };

  // Keeps the axes in the order of their strides.
  void add(Axis axis) {
    if (axis.stride == 0 || axis.most == 0) return;
    size_t place = count_++;
    for (; place != 0 && axes_[place - 1].stride > axis.stride; --place) axes_[place] = axes_[place - 1];
    axes_[place] = axis;
  }

  // Where an axis fills the gaps of the next, the two are one longer axis.
  void merge_axes() {
    size_t kept = 0;
    for (size_t i = 0; i < count_; ++i) {
      const Axis next = axes_[i];
      const size_t ratio = kept != 0 ? next.stride / axes_[kept - 1].stride : 0;
      if (ratio != 0 && ratio * axes_[kept - 1].stride == next.stride && ratio <= axes_[kept - 1].most + 1) {
        axes_[kept - 1].most += ratio * next.most;
      } else {
        axes_[kept++] = next;
      }
    }
    count_ = kept;
  }

  // Among the first `count` axes. Along the last of them, it tries each number of strides that leaves a distance within
  // reach of the others.
  bool search(size_t count, size_t distance) {
    if (count == 0) return distance == 0;
    const Axis axis = axes_[count - 1];
    size_t reach_of_others = 0;
    for (size_t i = 0; i + 1 < count; ++i) reach_of_others += axes_[i].stride * axes_[i].most;
    for (size_t n = smaller(axis.most, distance / axis.stride) + 1; n-- != 0 && steps_left_ != 0;) {
      --steps_left_;
      const size_t rest = distance - n * axis.stride;
      if (rest > reach_of_others) break;
      if (search(count - 1, rest)) return true;
    }
    return false;
  }

  Axis axes_[2 * (LW_MAX_RANK + 1)];
  size_t count_ = 0, steps_left_ = 4096;
};

}  // namespace

bool share_a_byte(const Tensor& a, const void* a_data, const Tensor& b, const void* b_data) {
  const uintptr_t a_first = reinterpret_cast<uintptr_t>(a_data) - bytes_in(a, a.below);
  const uintptr_t b_first = reinterpret_cast<uintptr_t>(b_data) - bytes_in(b, b.below);
  const size_t b_bytes = bytes_in(b, b.span);
  if (a_first >= b_first ? a_first - b_first >= b_bytes : b_first - a_first >= bytes_in(a, a.span)) return false;
  if (a.is_dense && b.is_dense) return true;

  // A shared byte lies some way after a's first, and the rest of the way before b's last.
  Distances distances;
  distances.add_axes_of(a);
  distances.add_axes_of(b);
  return distances.has(b_first + (b_bytes - 1) - a_first);
}

}  // namespace lanewise
