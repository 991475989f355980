#include "running/resizing.h"

#include <algorithm>
#include <utility>

namespace lanewise_ep {

Resizing::Resizing(std::vector<Shape> originals) : originals_(std::move(originals)) {
  for (size_t input = 0; input < originals_.size(); input++) {
    for (size_t axis = 0; axis < originals_[input].size(); axis++) {
      const int64_t size = originals_[input][axis];
      if (size > 1 && !find(size)) free_.push_back({size, size, input, axis});
    }
  }
}

const Resizing::FreeSize* Resizing::find(int64_t original) const {
  for (const FreeSize& size : free_) {
    if (size.original == original) return &size;
  }
  return nullptr;
}

void Resizing::pin(int64_t original) {
  if (const FreeSize* size = find(original)) free_.erase(free_.begin() + (size - free_.data()));
}

bool Resizing::admits(const std::vector<Input>& inputs) const {
  for (size_t input = 0; input < inputs.size(); input++) {
    if (inputs[input].rank != originals_[input].size()) return false;
    for (size_t axis = 0; axis < inputs[input].rank; axis++) {
      const int64_t original = originals_[input][axis], size = inputs[input].sizes[axis];
      const FreeSize* const free = find(original);
      if (free ? size <= 1 || size != inputs[free->input].sizes[free->axis] : size != original) return false;
    }
  }
  return true;
}

bool Resizing::is_current(const std::vector<Input>& inputs) const {
  return std::all_of(free_.begin(), free_.end(),
                     [&](const FreeSize& size) { return size.current == inputs[size.input].sizes[size.axis]; });
}

void Resizing::update(const std::vector<Input>& inputs) {
  for (FreeSize& size : free_) size.current = inputs[size.input].sizes[size.axis];
}

int64_t Resizing::operator()(int64_t original) const {
  const FreeSize* const size = find(original);
  return size ? size->current : original;
}

void Resizing::apply(const Shape& original, Shape& current) const {
  current.resize(original.size());
  std::transform(original.begin(), original.end(), current.begin(), [this](int64_t size) { return (*this)(size); });
}

}  // namespace lanewise_ep
