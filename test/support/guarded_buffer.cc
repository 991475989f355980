#include "test/support/guarded_buffer.h"

#include <algorithm>
#include <cstring>
#include <utility>
#include <vector>

#include "test/support/pages.h"

namespace lanewise::test {
namespace {

// Shape sweeps make many thousands of small buffers, and mapping is slow under emulation, so small mappings are reused.
class Mappings {
 public:
  Mappings() = default;
  Mappings(const Mappings&) = delete;
  Mappings& operator=(const Mappings&) = delete;
  ~Mappings() {
    for (const Mapping& mapping : spare_) unmap(mapping);
  }

  uint8_t* take(size_t capacity) {
    for (Mapping& mapping : spare_) {
      if (mapping.capacity != capacity) continue;
      uint8_t* pages = mapping.pages;
      mapping = spare_.back();
      spare_.pop_back();
      return pages;
    }
    return map_between_guards(capacity);
  }

  void give_back(uint8_t* pages, size_t capacity) {
    if (capacity <= kLargestSpare && spare_.size() < kMostSpares) {
      spare_.push_back({pages, capacity});
    } else {
      unmap({pages, capacity});
    }
  }

 private:
  static constexpr size_t kLargestSpare = size_t{1} << 20;
  static constexpr size_t kMostSpares = 64;
  struct Mapping {
    uint8_t* pages;
    size_t capacity;
  };

  static void unmap(Mapping mapping) { unmap_with_guards(mapping.pages, mapping.capacity); }

  std::vector<Mapping> spare_;
};

Mappings& mappings() {
  thread_local Mappings instance;
  return instance;
}

}  // namespace

GuardedBuffer::GuardedBuffer(size_t bytes, Guard guard)
    : capacity_((std::max<size_t>(bytes, 1) + page_size() - 1) / page_size() * page_size()), size_(bytes) {
  pages_ = mappings().take(capacity_);
  data_ = guard == Guard::kBefore ? pages_ : pages_ + capacity_ - bytes;
  std::memset(data_, kFill, bytes);
}

GuardedBuffer::GuardedBuffer(GuardedBuffer&& other) noexcept { *this = std::move(other); }

GuardedBuffer& GuardedBuffer::operator=(GuardedBuffer&& other) noexcept {
  std::swap(pages_, other.pages_);
  std::swap(capacity_, other.capacity_);
  std::swap(data_, other.data_);
  std::swap(size_, other.size_);
  return *this;
}

GuardedBuffer::~GuardedBuffer() {
  if (pages_ != nullptr) mappings().give_back(pages_, capacity_);
}

bool GuardedBuffer::untouched(size_t begin, size_t end) const {
  return std::all_of(data_ + begin, data_ + end, [](uint8_t byte) { return byte == kFill; });
}

}  // namespace lanewise::test
