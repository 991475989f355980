// Seeded random numbers that are the same on every platform: <random>'s distributions and libm's functions are not,
// and the committed digests need them to be. Draw one number a statement; argument order is unspecified too.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <utility>

#include "test/reference/fma.h"

namespace lanewise::test {

class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed) {}

  // Steele, Lea and Flood's SplitMix64.
  uint64_t bits() {
    uint64_t z = state_ += 0x9E3779B97F4A7C15;
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9;
    z = (z ^ (z >> 27)) * 0x94D049BB133111EB;
    return z ^ (z >> 31);
  }

  // In [0, count).
  size_t below(size_t count) { return static_cast<size_t>(bits() % count); }
  // In [min, max].
  int between(int min, int max) {
    return static_cast<int>(min + static_cast<int64_t>(bits() % static_cast<uint64_t>(int64_t{max} - min + 1)));
  }
  bool one_in(size_t count) { return below(count) == 0; }

  // In [min, max). The fraction has 32 bits, and the fused step keeps the result from depending on the compiler.
  double uniform(double min, double max) { return exact_fma(static_cast<uint32_t>(bits()) * 0x1p-32, max - min, min); }

  // Bell-shaped with mean 0 and deviation 1, within +-3.5: a sum of four uniform numbers.
  double normal() {
    const uint64_t word = bits();
    int sum = -2 * 0xFFFF;
    for (int shift = 0; shift < 64; shift += 16) sum += static_cast<int>((word >> shift) & 0xFFFF);
    return sum / 37837.0;
  }

  template <typename Container>
  auto pick(const Container& choices) {
    return std::begin(choices)[below(std::size(choices))];
  }
  template <typename T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }

  template <typename Container>
  void shuffle(Container& items) {
    for (size_t i = std::size(items); i > 1; i--) std::swap(items[i - 1], items[below(i)]);
  }

 private:
  uint64_t state_;
};

}  // namespace lanewise::test
