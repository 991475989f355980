#pragma once

#include <array>
#include <initializer_list>

#include "running/runner.h"

namespace lanewise_ep {

// A list with an entry for each axis of a tensor. Each run makes hundreds of these, so it allocates nothing.
template <typename T>
class Few {
 public:
  Few() = default;
  Few(std::initializer_list<T> items) {
    for (const T& item : items) push_back(item);
  }

  void push_back(const T& item) {
    require(size_ < items_.size(), "a tensor has too many axes");
    items_[size_++] = item;
  }
  void pop_back() { size_--; }

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* begin() { return items_.data(); }
  T* end() { return begin() + size_; }
  const T* begin() const { return items_.data(); }
  const T* end() const { return begin() + size_; }
  T& operator[](size_t index) { return items_[index]; }
  const T& operator[](size_t index) const { return items_[index]; }
  T& back() { return items_[size_ - 1]; }
  const T& back() const { return items_[size_ - 1]; }

  bool operator==(const Few& other) const { return std::equal(begin(), end(), other.begin(), other.end()); }

 private:
  std::array<T, LW_MAX_RANK> items_{};
  size_t size_ = 0;
};

}  // namespace lanewise_ep
