#include "test/support/pages.h"

#include <new>

#if defined(_WIN32)
#define WIN32_LEAN_AND_MEAN
#include <memoryapi.h>
#elif !defined(__wasm__)
#include <sys/mman.h>
#include <unistd.h>
#endif

namespace lanewise::test {

#if defined(_WIN32)

size_t page_size() { return 4096; }

uint8_t* reserve_between_guards(size_t bytes) {
  auto* region = static_cast<uint8_t*>(VirtualAlloc(nullptr, bytes + 2 * page_size(), MEM_RESERVE, PAGE_NOACCESS));
  if (region == nullptr) throw std::bad_alloc();
  return region + page_size();
}

void open_pages(uint8_t* pages, size_t bytes) {
  if (VirtualAlloc(pages, bytes, MEM_COMMIT, PAGE_READWRITE) == nullptr) throw std::bad_alloc();
}

void unmap_with_guards(uint8_t* pages, size_t /*bytes*/) { VirtualFree(pages - page_size(), 0, MEM_RELEASE); }

#elif defined(__wasm__)

size_t page_size() { return 4096; }
uint8_t* reserve_between_guards(size_t bytes) { return new (std::align_val_t{page_size()}) uint8_t[bytes]; }
void open_pages(uint8_t* /*pages*/, size_t /*bytes*/) {}
void unmap_with_guards(uint8_t* pages, size_t /*bytes*/) { operator delete[](pages, std::align_val_t{page_size()}); }

#else

size_t page_size() {
  static const auto size = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  return size;
}

uint8_t* reserve_between_guards(size_t bytes) {
  void* region = mmap(nullptr, bytes + 2 * page_size(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (region == MAP_FAILED) throw std::bad_alloc();
  return static_cast<uint8_t*>(region) + page_size();
}

void open_pages(uint8_t* pages, size_t bytes) {
  if (mprotect(pages, bytes, PROT_READ | PROT_WRITE) != 0) throw std::bad_alloc();
}

void unmap_with_guards(uint8_t* pages, size_t bytes) { munmap(pages - page_size(), bytes + 2 * page_size()); }

#endif

}  // namespace lanewise::test
