// Digests of outputs, committed in test/digests.txt, hold every ISA, compiler and architecture to the same bits.
// They say nothing of accuracy. After a deliberate change of bits, run the tests with LANEWISE_UPDATE_DIGESTS=1.
#pragma once

#include <gtest/gtest.h>
#include <lanewise.h>

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>

namespace lanewise::test {

class Digest {
 public:
  // All NaNs count as one value.
  Digest& add(lw_datatype type, const void* data, size_t count);
  uint64_t value() const { return state_; }

 private:
  uint64_t state_ = 0;
};

// Hexadecimal digests by name. Empty if the file cannot be read.
using Digests = std::map<std::string, std::string>;
Digests read_digests(const char* path);
bool write_digests(const char* path, const Digests& digests);

// Whether the digest is the one committed under a name without spaces. When updating, the first digest that a process
// gives a name is written, and later ones must still match it.
testing::AssertionResult matches_committed(const std::string& name, const Digest& digest);

}  // namespace lanewise::test
