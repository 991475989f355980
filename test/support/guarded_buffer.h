// Memory that touches an unmapped page, so that a read or write past a tensor's end is a fault and not luck.
#pragma once

#include <cstddef>
#include <cstdint>

namespace lanewise::test {

// Which end of the buffer lies right against its guard page. Only a whole number of pages can touch both.
enum class Guard : uint8_t { kAfter, kBefore };
inline constexpr Guard kGuards[] = {Guard::kAfter, Guard::kBefore};

class GuardedBuffer {
 public:
  // Every byte starts with this value, so a test can tell what was never written.
  static constexpr uint8_t kFill = 0xA5;

  explicit GuardedBuffer(size_t bytes, Guard guard = Guard::kAfter);
  GuardedBuffer(GuardedBuffer&& other) noexcept;
  GuardedBuffer& operator=(GuardedBuffer&& other) noexcept;
  GuardedBuffer(const GuardedBuffer&) = delete;
  GuardedBuffer& operator=(const GuardedBuffer&) = delete;
  ~GuardedBuffer();

  uint8_t* data() const { return data_; }
  size_t size() const { return size_; }
  template <typename T>
  T* as() const {
    return reinterpret_cast<T*>(data_);
  }

  // Whether the bytes [begin, end) still hold kFill.
  bool untouched(size_t begin, size_t end) const;
  bool untouched() const { return untouched(0, size_); }

 private:
  uint8_t* pages_ = nullptr;  // The accessible pages, between the two guards.
  size_t capacity_ = 0;
  uint8_t* data_ = nullptr;
  size_t size_ = 0;
};

}  // namespace lanewise::test
