// Which formulas share a loop, and which axes merge, depends only on which sizes are 0, 1 or equal to each other. So
// loops that were made for some shapes serve all others that follow the same pattern, once each size is replaced.
#pragma once

#include <vector>

#include "running/runner.h"

namespace lanewise_ep {

// Maps the sizes of the original shapes to those of the current ones.
class Resizing {
 public:
  explicit Resizing(std::vector<Shape> originals);

  const std::vector<Shape>& originals() const { return originals_; }

  // For a size that loops have been built around.
  void pin(int64_t original);

  bool admits(const std::vector<Input>& inputs) const;

  // For these two, the inputs must be admitted.
  bool is_current(const std::vector<Input>& inputs) const;
  void update(const std::vector<Input>& inputs);

  int64_t operator()(int64_t original) const;
  void apply(const Shape& original, Shape& current) const;

 private:
  struct FreeSize {
    int64_t original, current;
    size_t input, axis;  // Where it first occurs.
  };

  const FreeSize* find(int64_t original) const;

  std::vector<Shape> originals_;
  std::vector<FreeSize> free_;
};

}  // namespace lanewise_ep
