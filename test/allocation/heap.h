// Watches malloc and free, which are all that the library allocates with. This replaces them for the whole program,
// which is why these tests have an executable of their own.
#pragma once

#include <gtest/gtest.h>

#include <cstddef>
#include <cstdint>
#include <functional>

namespace lanewise::test {

struct HeapUse {
  size_t attempts, allocations, frees;
};

// Whether malloc can be replaced on this platform.
bool can_watch_heap();

// Counts the calls on all threads while `steps` runs. Once `budget` allocations have succeeded, the rest fail.
// Assertions allocate, so make them afterwards.
HeapUse watch_heap(const std::function<void()>& steps, size_t budget = SIZE_MAX);

// The steps all succeed, with no call of malloc.
testing::AssertionResult need_no_memory(const std::function<bool()>& steps);

}  // namespace lanewise::test
