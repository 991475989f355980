#include "tools/io/tensor.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "tools/io/error.h"

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "The readers and the writer assume a little-endian host");

namespace lanewise::io {
namespace {

bool is_4bit(lw_datatype datatype) { return lw_datatype_bits(datatype) == 4; }

size_t checked_product(const Shape& dims, size_t factor) {
  size_t product = factor;
  bool empty = false;
  for (const size_t dim : dims) {
    empty |= dim == 0;
    if (__builtin_mul_overflow(product, std::max<size_t>(dim, 1), &product) || product > PTRDIFF_MAX) {
      throw Error("the size of shape " + shape_text(dims) + " overflows");
    }
  }
  return empty ? 0 : product;
}

// The unit of alignment and of byte order: an element, or half of a complex one.
size_t scalar_size(lw_datatype datatype) {
  const size_t parts = datatype == lw_c64 || datatype == lw_c128 ? 2 : 1;
  return std::max<size_t>(lw_datatype_bits(datatype) / 8 / parts, 1);
}

Bytes native_bytes(const StoredTensor& stored, size_t unit) {
  const uint8_t* source = stored.bytes.data.get();
  const size_t size = stored.bytes.size;
  const bool swap = stored.big_endian && unit > 1;
  if (!swap && reinterpret_cast<uintptr_t>(source) % unit == 0) return stored.bytes;

  const auto copy = allocate_scratch(size);
  std::copy_n(source, size, copy.get());
  for (size_t i = 0; swap && i < size; i += unit) std::reverse(copy.get() + i, copy.get() + i + unit);
  return {copy, size};
}

// The strides of a dense tensor whose first dimension varies fastest.
std::vector<ptrdiff_t> column_major_strides(const Shape& dims) {
  std::vector<ptrdiff_t> strides;
  size_t step = 1;
  for (const size_t dim : dims) {
    strides.push_back(static_cast<ptrdiff_t>(step));
    step *= dim;
  }
  return strides;
}

// int8 fills a negative code's high nibble with its sign. ml_dtypes, whose files are `untyped`, leaves it zero.
Tensor pack_nibbles(const Tensor& codes, lw_datatype packed_type, bool untyped) {
  const Tensor dense = row_major(codes);
  const size_t size = byte_size(packed_type, dense.dims);
  const auto packed = allocate_scratch(size);
  const int lowest = packed_type == lw_s4 ? -8 : 0;
  const int highest = untyped ? 15 : lowest + 15;
  for (size_t i = 0; i < dense.bytes.size; ++i) {
    const uint8_t byte = dense.bytes.data.get()[i];
    const int code = packed_type == lw_s4 && byte >= 128 ? byte - 256 : byte;
    if (code < lowest || code > highest) {
      throw Error("element " + std::to_string(i) + " is " + std::to_string(code) + ", which does not fit " +
                  lw_datatype_name(packed_type) + " (4-bit codes are stored one to a byte)");
    }
    packed.get()[i / 2] |= static_cast<uint8_t>((byte & 0xFU) << (i % 2 * 4));
  }
  return {packed_type, dense.dims, {}, {packed, size}};
}

}  // namespace

lw_datatype datatype_named(std::string_view name) {
  std::string known;
  for (int i = lw_f32; lw_datatype_name(static_cast<lw_datatype>(i)) != nullptr; ++i) {
    const auto datatype = static_cast<lw_datatype>(i);
    if (name == lw_datatype_name(datatype)) return datatype;
    known += std::string(" ") + lw_datatype_name(datatype);
  }
  throw Error("unknown type " + in_quotes(name) + "; the types are" + known);
}

size_t element_count(const Shape& dims) { return checked_product(dims, 1); }

size_t byte_size(lw_datatype datatype, const Shape& dims) {
  return is_4bit(datatype) ? (element_count(dims) + 1) / 2 : checked_product(dims, lw_datatype_bits(datatype) / 8);
}

std::string shape_text(const Shape& dims) {
  std::string text;
  for (const size_t dim : dims) text += (text.empty() ? "" : ", ") + std::to_string(dim);
  return "[" + text + "]";
}

std::vector<ptrdiff_t> strides_of(const Tensor& tensor) {
  if (!tensor.strides.empty()) return tensor.strides;
  const std::vector<ptrdiff_t> reversed = column_major_strides({tensor.dims.rbegin(), tensor.dims.rend()});
  return {reversed.rbegin(), reversed.rend()};
}

Tensor view(lw_datatype datatype, Shape dims, const void* data) {
  const Bytes bytes = {{std::shared_ptr<void>(), static_cast<const uint8_t*>(data)}, byte_size(datatype, dims)};
  return {datatype, std::move(dims), {}, bytes};
}

bool can_load_as(const StoredTensor& stored, lw_datatype as) {
  const lw_datatype own = stored.datatype;
  if (own == lw_datatype_undefined) {
    return stored.is_untyped_bytes ? lw_datatype_bits(as) == 8 || is_4bit(as) : stored.opaque_bits == 8 && as == lw_u8;
  }
  switch (as) {
    case lw_qs8:
    case lw_s4:
      return own == as || own == lw_s8;
    case lw_qu8:
    case lw_u4:
      return own == as || own == lw_u8;
    case lw_bf16:
      return own == as || own == lw_u16 || own == lw_s16;
    case lw_f8e4m3fn:
    case lw_f8e5m2:
      return own == as || own == lw_u8 || own == lw_s8;
    default:
      return own == as;
  }
}

Tensor load(const StoredTensor& stored, lw_datatype as) {
  const lw_datatype datatype = as == lw_datatype_undefined ? stored.datatype : as;
  if (!can_load_as(stored, datatype)) {
    if (stored.datatype != lw_datatype_undefined) {
      throw Error(std::string("holds ") + lw_datatype_name(stored.datatype) + ", which cannot be read as " +
                  lw_datatype_name(datatype));
    }
    if (stored.is_untyped_bytes) {
      throw Error(
          "holds untyped bytes (V1): name their type with an option: f8e4m3fn, s4 or u4 for ml_dtypes' float8_e4m3fn, "
          "int4 or uint4");
    }
    throw Error("unsupported type " + in_quotes(stored.type_in_file));
  }
  const bool needs_packing = is_4bit(datatype) && !is_4bit(stored.datatype);
  Tensor tensor = {needs_packing ? lw_u8 : datatype, stored.dims, {}, {}};
  tensor.bytes = native_bytes(stored, scalar_size(datatype));
  if (stored.column_major && stored.dims.size() > 1 && stored.bytes.size > 0) {
    tensor.strides = column_major_strides(stored.dims);
  }
  return needs_packing ? pack_nibbles(tensor, datatype, stored.is_untyped_bytes) : tensor;
}

Tensor load_opaque(const StoredTensor& stored) {
  if (stored.opaque_bits == 8) return load(stored, lw_u8);
  if (stored.opaque_bits == 4) return {lw_u4, stored.dims, {}, stored.bytes};
  return {lw_u8, {stored.bytes.size}, {}, stored.bytes};
}

Tensor row_major(const Tensor& tensor) {
  if (tensor.strides.empty()) return tensor;
  const size_t size = byte_size(tensor.datatype, tensor.dims);
  const size_t element_size = lw_datatype_bits(tensor.datatype) / 8;
  const auto copy = allocate_scratch(size);
  Shape index(tensor.dims.size());
  ptrdiff_t source = 0;
  for (size_t done = 0; done < size; done += element_size) {
    std::memcpy(copy.get() + done, tensor.bytes.data.get() + (source * static_cast<ptrdiff_t>(element_size)),
                element_size);
    for (size_t axis = index.size(); axis-- > 0;) {
      source += tensor.strides[axis];
      if (++index[axis] < tensor.dims[axis]) break;
      source -= tensor.strides[axis] * static_cast<ptrdiff_t>(std::exchange(index[axis], 0));
    }
  }
  return {tensor.datatype, tensor.dims, {}, {copy, size}};
}

Tensor unpack_nibbles(const Tensor& tensor) {
  if (!is_4bit(tensor.datatype)) return tensor;
  const bool is_signed = tensor.datatype == lw_s4;
  const size_t count = element_count(tensor.dims);
  const auto codes = allocate_scratch(count);
  for (size_t i = 0; i < count; ++i) {
    const unsigned nibble = (unsigned{tensor.bytes.data.get()[i / 2]} >> (i % 2 * 4)) & 0xFU;
    codes.get()[i] = static_cast<uint8_t>(is_signed && nibble >= 8 ? nibble | 0xF0U : nibble);
  }
  return {is_signed ? lw_s8 : lw_u8, tensor.dims, {}, {codes, count}};
}

StoredTensor parse_raw(const Bytes& file, lw_datatype datatype, const Shape& dims) {
  const std::string type = lw_datatype_name(datatype);
  if (const size_t size = byte_size(datatype, dims); size != file.size) {
    throw Error("has " + std::to_string(file.size) + " bytes, but " + type + " " + shape_text(dims) + " takes " +
                std::to_string(size));
  }
  return {"", datatype, type, dims, false, false, file};
}

}  // namespace lanewise::io
