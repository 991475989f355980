#include "test/support/guarded_buffer.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <new>
#include <utility>
#include <vector>

namespace lanewise::test {
namespace {

size_t page_size() {
  static const auto size = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  return size;
}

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
    void* region = mmap(nullptr, capacity + 2 * page_size(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (region == MAP_FAILED) throw std::bad_alloc();
    uint8_t* pages = static_cast<uint8_t*>(region) + page_size();
    if (mprotect(pages, capacity, PROT_READ | PROT_WRITE) != 0) throw std::bad_alloc();
    return pages;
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

  static void unmap(Mapping mapping) { munmap(mapping.pages - page_size(), mapping.capacity + 2 * page_size()); }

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
