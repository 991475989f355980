// NumPy's .npy files: format versions 1 to 3, either byte order, C or Fortran order. Failures throw io::Error.
//
// Types that NumPy lacks:
//   BF16, FP8   Written as a record of one unsigned field named after the type, such as [('bf16', '<u2')], which
//               np.load opens and `a["bf16"]` turns into bits. Also read: what ml_dtypes saves, and plain integers of
//               the same size if the caller names the type.
//   S4, U4      int8 and uint8, one code a byte, so that the file has the tensor's shape. Packed in memory.
//               Also read: ml_dtypes' int4 and uint4, if the caller names the type.
//   QS8, QU8    int8 and uint8 codes. The scale and zero point are not stored.
#pragma once

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "lanewise.h"
#include "tools/io/file.h"
#include "tools/io/tensor.h"

namespace lanewise::io {

inline constexpr size_t kMaxNpyHeaderSize = 65535;

bool starts_like_npy(const Bytes& file);
StoredTensor parse_npy(const Bytes& file);

// A file's tensor in row-major order. For `as`, see `load`.
Tensor read_npy(const std::string& path, lw_datatype as = lw_datatype_undefined);

// Replaces the file at path with the whole tensor, or leaves it as it was.
void write_npy(const std::string& path, const Tensor& tensor);

// For tensors that are useless apart, such as codes and their scales: no file is replaced until all are written.
using NamedTensors = std::vector<std::pair<std::string, Tensor>>;
void write_npy(const NamedTensors& outputs);

}  // namespace lanewise::io
