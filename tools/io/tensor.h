// A tensor as a file holds it, and as an operator can read it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "lanewise.h"
#include "tools/io/file.h"

namespace lanewise::io {

using Shape = std::vector<size_t>;

// The most dimensions that a file may have, as in NumPy.
inline constexpr size_t kMaxFileRank = 64;

// Aligned elements in the host's byte order. Copies share them.
struct Tensor {
  lw_datatype datatype = lw_datatype_undefined;
  Shape dims;
  std::vector<ptrdiff_t> strides;  // Empty for row-major order.
  Bytes bytes;

  const void* data() const { return bytes.data.get(); }
  lw_layout layout() const { return {dims.size(), dims.data(), strides.empty() ? nullptr : strides.data()}; }
};

// What a header says of a tensor, checked against its file. No element has been read.
struct StoredTensor {
  std::string name;                              // Empty in formats that hold one tensor.
  lw_datatype datatype = lw_datatype_undefined;  // Undefined if Lanewise has no such type.
  std::string type_in_file;
  Shape dims;
  bool column_major = false;
  bool big_endian = false;
  Bytes bytes;
  bool is_untyped_bytes = false;  // NumPy's V1, which any type of 8 or 4 bits may stand for.
  size_t opaque_bits = 0;         // The size of an element, if its type is one of the format's that Lanewise lacks.
};

// The type that lw_datatype_name calls `name`.
lw_datatype datatype_named(std::string_view name);

// These refuse a shape whose size in bytes, leaving out zero dimensions, overflows.
size_t element_count(const Shape& dims);
size_t byte_size(lw_datatype datatype, const Shape& dims);

// "[2, 3]"
std::string shape_text(const Shape& dims);

// The strides of a tensor, also of a row-major one.
std::vector<ptrdiff_t> strides_of(const Tensor& tensor);

// A row-major tensor over memory that the caller keeps alive.
Tensor view(lw_datatype datatype, Shape dims, const void* data);

// Whether `as` is a way to read stored elements: the same type; QS8, QU8, S4 or U4 for one code a byte; BF16 or FP8
// for integers of their size; any type of 8 or 4 bits for untyped bytes; or U8 for an opaque type of 8 bits.
bool can_load_as(const StoredTensor& stored, lw_datatype as);

// Reads stored elements as `as`, or as their own type if that is undefined. Copies them only to swap bytes, to align
// them or to pack 4-bit codes.
Tensor load(const StoredTensor& stored, lw_datatype as = lw_datatype_undefined);

// The bits of an opaque type's elements, as U8 or U4. Others, whose packing is not specified, give a vector of bytes.
Tensor load_opaque(const StoredTensor& stored);

// The same values in row-major order.
Tensor row_major(const Tensor& tensor);

// S4 as S8 and U4 as U8. Other tensors are returned as they are.
Tensor unpack_nibbles(const Tensor& tensor);

// A headerless, little-endian, row-major dump, which must have exactly the size of the tensor.
StoredTensor parse_raw(const Bytes& file, lw_datatype datatype, const Shape& dims);

}  // namespace lanewise::io
