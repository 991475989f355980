// .safetensors files: an 8-byte length, a JSON header of that length, and the tensors' bytes.
#pragma once

#include <cstddef>
#include <vector>

#include "tools/io/file.h"
#include "tools/io/tensor.h"

namespace lanewise::io {

inline constexpr size_t kMaxSafetensorsHeaderSize = size_t{16} << 20U;
inline constexpr int kMaxSafetensorsDepth = 3;
inline constexpr size_t kMaxSafetensorsEntryTokens = 65536;

// The file's tensors, in the header's order. A type that Lanewise lacks is refused by `load`, not here, so that the
// other tensors stay readable. Failures throw io::Error.
std::vector<StoredTensor> parse_safetensors(const Bytes& file);

}  // namespace lanewise::io
