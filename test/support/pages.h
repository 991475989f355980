// Whole pages of memory, between two that fault. WebAssembly has no such pages, so there the tests see stray writes
// only by their bytes, and stray reads not at all.
#pragma once

#include <cstddef>
#include <cstdint>

namespace lanewise::test {

size_t page_size();
// These pages fault too, until they are opened.
uint8_t* reserve_between_guards(size_t bytes);
void open_pages(uint8_t* pages, size_t bytes);
void unmap_with_guards(uint8_t* pages, size_t bytes);

inline uint8_t* map_between_guards(size_t bytes) {
  uint8_t* const pages = reserve_between_guards(bytes);
  open_pages(pages, bytes);
  return pages;
}

}  // namespace lanewise::test
