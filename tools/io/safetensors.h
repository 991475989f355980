// .safetensors files: an 8-byte length, a JSON header of that length, and the tensors' bytes.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "tools/io/file.h"
#include "tools/io/tensor.h"

namespace lanewise::io {

inline constexpr size_t kMaxSafetensorsHeaderSize = size_t{16} << 20U;
inline constexpr int kMaxSafetensorsDepth = 3;
inline constexpr size_t kMaxSafetensorsEntryTokens = 65536;

struct Safetensors {
  std::vector<StoredTensor> tensors;  // In the header's order.
  std::string order;                  // The text under that key in __metadata__: names of tensors, one a line.
};

// A type that Lanewise lacks is refused by `load`, not here, so that the other tensors stay readable. As the format
// requires, the tensors must cover the bytes after the header exactly once. Failures throw io::Error.
Safetensors parse_safetensors(const Bytes& file);

}  // namespace lanewise::io
