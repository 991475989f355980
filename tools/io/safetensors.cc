#include "tools/io/safetensors.h"

#include <algorithm>
#include <cstdint>
#include <nlohmann/json.hpp>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "tools/io/error.h"
#include "tools/io/foreign.h"

namespace lanewise::io {
namespace {

using Json = nlohmann::json;

constexpr std::pair<std::string_view, lw_datatype> kTypes[] = {
    {"F32", lw_f32}, {"F16", lw_f16},   {"BF16", lw_bf16},        {"F64", lw_f64},
    {"C64", lw_c64}, {"BOOL", lw_bool}, {"F8_E4M3", lw_f8e4m3fn}, {"F8_E5M2", lw_f8e5m2},
    {"I8", lw_s8},   {"U8", lw_u8},     {"I16", lw_s16},          {"U16", lw_u16},
    {"I32", lw_s32}, {"U32", lw_u32},   {"I64", lw_s64},          {"U64", lw_u64},
};

// The format's other types, with their sizes in bits.
constexpr std::pair<std::string_view, size_t> kOpaqueTypes[] = {
    {"F8_E8M0", 8}, {"F8_E4M3FNUZ", 8}, {"F8_E5M2FNUZ", 8}, {"F6_E2M3", 6}, {"F6_E3M2", 6}, {"F4", 4},
};

// Whether the tensor's bytes are exactly its elements. Of a type that is not the format's, nothing is known.
bool fills_its_bytes(const StoredTensor& tensor) {
  if (tensor.datatype != lw_datatype_undefined) return byte_size(tensor.datatype, tensor.dims) == tensor.bytes.size;
  if (tensor.opaque_bits == 0) return true;
  const uint64_t bits = uint64_t{tensor.bytes.size} * 8;
  return bits % tensor.opaque_bits == 0 && bits / tensor.opaque_bits == element_count(tensor.dims);
}

Shape sizes_in(const Json& entry, const std::string& key) {
  const auto list = entry.find(key);
  if (list == entry.end() || !list->is_array()) throw Error("no " + key + " list");
  if (list->size() > kMaxFileRank) throw Error(key + " has more than " + std::to_string(kMaxFileRank) + " numbers");
  Shape sizes;
  for (const Json& item : *list) {
    if (!item.is_number_unsigned() || item.get<uint64_t>() > PTRDIFF_MAX) {
      throw Error(key + " holds a value that is negative, is not an integer or overflows");
    }
    sizes.push_back(item.get<size_t>());
  }
  return sizes;
}

StoredTensor parse_entry(const std::string& name, const Json& entry, const Bytes& data) {
  const auto dtype = entry.find("dtype");
  if (dtype == entry.end() || !dtype->is_string()) throw Error("no dtype string");
  StoredTensor tensor;
  tensor.name = name;
  tensor.type_in_file = dtype->get<std::string>();
  for (const auto& [type_name, datatype] : kTypes) {
    if (type_name == tensor.type_in_file) tensor.datatype = datatype;
  }
  for (const auto& [type_name, bits] : kOpaqueTypes) {
    if (type_name == tensor.type_in_file) tensor.opaque_bits = bits;
  }
  tensor.dims = sizes_in(entry, "shape");

  const Shape offsets = sizes_in(entry, "data_offsets");
  if (offsets.size() != 2 || offsets[0] > offsets[1]) throw Error("data_offsets is not a [begin, end] pair");
  if (offsets[1] > data.size) {
    throw Error("data_offsets " + shape_text(offsets) + " lie outside the file's " + std::to_string(data.size) +
                " bytes of data; is it truncated?");
  }
  tensor.bytes = data.slice(offsets[0], offsets[1] - offsets[0]);
  if (!fills_its_bytes(tensor)) {
    throw Error(tensor.type_in_file + " " + shape_text(tensor.dims) + " does not take the " +
                std::to_string(tensor.bytes.size) + " bytes of its data_offsets");
  }
  return tensor;
}

std::string order_in(const Json& metadata) {
  const auto order = metadata.find("order");
  if (order == metadata.end()) return "";
  if (!order->is_string()) throw Error("the order in __metadata__ must be a string, with one name a line");
  return order->get<std::string>();
}

void require_exact_cover(const std::vector<StoredTensor>& tensors, const Bytes& data) {
  const auto span_of = [&](const StoredTensor* tensor) {
    const auto begin = static_cast<size_t>(tensor->bytes.data.get() - data.data.get());
    return std::pair(begin, begin + tensor->bytes.size);
  };
  std::vector<const StoredTensor*> by_offset;
  by_offset.reserve(tensors.size());
  for (const StoredTensor& tensor : tensors) by_offset.push_back(&tensor);
  std::sort(by_offset.begin(), by_offset.end(),
            [&](auto* a, auto* b) { return std::pair(span_of(a), a) < std::pair(span_of(b), b); });

  size_t covered = 0;
  for (size_t i = 0; i < by_offset.size(); ++i) {
    const auto [begin, end] = span_of(by_offset[i]);
    const std::string& name = by_offset[i]->name;
    if (begin < covered)
      throw Error("tensors " + in_quotes(by_offset[i - 1]->name) + " and " + in_quotes(name) + " overlap");
    if (begin > covered) {
      throw Error("a hole: the " + std::to_string(begin - covered) + " bytes before " + in_quotes(name) +
                  " belong to no tensor");
    }
    covered = end;
  }
  if (covered < data.size) {
    throw Error("trailing data: the last " + std::to_string(data.size - covered) + " bytes belong to no tensor");
  }
}

// Takes each entry from the JSON parser as soon as it is complete, so that the header never becomes a tree in memory
// and a limit stops the parser at once.
class HeaderReader {
 public:
  explicit HeaderReader(Bytes data) : data_(std::move(data)) {}

  // Returns whether the parser should keep `value`.
  bool on_token(int depth, Json::parse_event_t event, const Json& value) {
    using Event = Json::parse_event_t;
    const bool opens = event == Event::object_start || event == Event::array_start;
    if (opens && depth >= kMaxSafetensorsDepth) {
      throw Error("the header nests more than " + std::to_string(kMaxSafetensorsDepth) + " levels deep");
    }
    if (++entry_tokens_ > kMaxSafetensorsEntryTokens) {
      throw Error("header entry " + in_quotes(name_) + " has more than " + std::to_string(kMaxSafetensorsEntryTokens) +
                  " tokens");
    }
    if (depth != 1 || opens) return true;
    if (event == Event::key) {
      name_ = value.get<std::string>();
      entry_tokens_ = 0;
      if (!names_.insert(name_).second) throw Error("the header repeats " + in_quotes(name_));
      return true;
    }
    if (name_ == "__metadata__") {
      file_.order = order_in(value);
    } else {
      file_.tensors.push_back(about("tensor " + in_quotes(name_), [&] { return parse_entry(name_, value, data_); }));
    }
    return false;
  }

  Safetensors finish() && {
    require_exact_cover(file_.tensors, data_);
    return std::move(file_);
  }

 private:
  Bytes data_;
  std::string name_;
  size_t entry_tokens_ = 0;
  std::set<std::string> names_;
  Safetensors file_;
};

}  // namespace

Safetensors parse_safetensors(const Bytes& file) {
  constexpr size_t kHeaderStart = 8;
  if (file.size <= kHeaderStart) throw Error("truncated: the file ends before its header");
  const std::string_view start = file.text().substr(kHeaderStart, kMaxSafetensorsHeaderSize);
  if (const size_t first = start.find_first_not_of(" \t\r\n"); first == std::string_view::npos || start[first] != '{') {
    const auto foreign = foreign_content(file);
    throw Error("is not a .safetensors file: " + (foreign ? "it is " + *foreign : "no JSON object follows byte 8"));
  }
  const uint64_t claimed_size = file.little_endian(0, kHeaderStart);
  if (claimed_size > kMaxSafetensorsHeaderSize) {
    throw Error("the header claims " + std::to_string(claimed_size) + " bytes; the limit is " +
                std::to_string(kMaxSafetensorsHeaderSize));
  }
  const size_t data_start = kHeaderStart + static_cast<size_t>(claimed_size);
  if (data_start > file.size) throw Error("truncated: the file ends inside its header");

  HeaderReader reader(file.slice(data_start, file.size - data_start));
  const auto on_token = [&](int depth, Json::parse_event_t event, Json& value) {
    return reader.on_token(depth, event, value);
  };
  try {
    [[maybe_unused]] const Json emptied =
        Json::parse(file.text().substr(kHeaderStart, data_start - kHeaderStart), on_token);
  } catch (const Json::exception& error) {
    throw Error("the header is not valid JSON: " + in_quotes(error.what()));
  }
  return std::move(reader).finish();
}

}  // namespace lanewise::io
