// A copy of all the memory that a call's tensors lie in, gaps included.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <vector>

#include "test/support/nd_call.h"

namespace lanewise::test {

class MemoryImage {
 public:
  explicit MemoryImage(const NdCall& call) {
    for (const std::vector<Tensor>* side : {&call.inputs, &call.outputs}) {
      for (const Tensor& tensor : *side) {
        const GuardedBuffer& memory = tensor.memory();
        copies_.try_emplace(memory.data(), memory.data(), memory.data() + memory.size());
      }
    }
  }

  void restore() const {
    for (const auto& [start, bytes] : copies_) std::copy(bytes.begin(), bytes.end(), start);
  }

  bool is_current() const {
    return std::all_of(copies_.begin(), copies_.end(),
                       [](const auto& copy) { return std::equal(copy.second.begin(), copy.second.end(), copy.first); });
  }

 private:
  std::map<uint8_t*, std::vector<uint8_t>> copies_;
};

}  // namespace lanewise::test
