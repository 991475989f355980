// A list in storage that its owner provides, as nothing in the engine may allocate.
#pragma once

#include <cstddef>

namespace lanewise {

template <class T>
class List {
 public:
  template <size_t kCapacity>
  explicit List(T (&storage)[kCapacity]) : items_(storage), capacity_(kCapacity) {}

  // Owners size their storage for the worst case. If a list is full all the same, this returns its last item again and
  // records the overflow, so that planning fails and nothing is written past the storage.
  T& add() {
    has_overflowed_ |= size_ == capacity_;
    size_ += size_ == capacity_ ? 0 : 1;
    return items_[size_ - 1];
  }
  void erase(size_t index) {
    for (--size_; index < size_; ++index) items_[index] = items_[index + 1];
  }
  void clear() {
    size_ = 0;
    has_overflowed_ = false;
  }

  bool has_overflowed() const { return has_overflowed_; }
  size_t size() const { return size_; }
  T& operator[](size_t index) const { return items_[index]; }
  T* begin() const { return items_; }
  T* end() const { return items_ + size_; }

 private:
  T* items_;
  size_t capacity_, size_ = 0;
  bool has_overflowed_ = false;
};

}  // namespace lanewise
