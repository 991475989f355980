#include "tools/io/npy.h"

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <list>
#include <set>
#include <string_view>
#include <system_error>

#include "tools/io/error.h"
#include "tools/io/foreign.h"
#include "tools/io/signals.h"

namespace lanewise::io {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";

struct NpyType {
  lw_datatype datatype;
  std::string_view code;
  bool in_record = false;  // As the only field of a record, named after the type.
};

// Reading takes the first row with the code, and writing the first with the type.
constexpr NpyType kTypes[] = {
    {lw_f32, "f4"},
    {lw_f16, "f2"},
    {lw_f64, "f8"},
    {lw_c64, "c8"},
    {lw_c128, "c16"},
    {lw_bool, "b1"},
    {lw_s8, "i1"},
    {lw_u8, "u1"},
    {lw_s16, "i2"},
    {lw_u16, "u2"},
    {lw_s32, "i4"},
    {lw_u32, "u4"},
    {lw_s64, "i8"},
    {lw_u64, "u8"},
    {lw_qs8, "i1"},
    {lw_qu8, "u1"},
    {lw_bf16, "u2", true},
    {lw_f8e4m3fn, "u1", true},
    {lw_f8e5m2, "u1", true},
    // What ml_dtypes saves. All its other types of a byte or less are V1.
    {lw_bf16, "V2"},
    {lw_f8e5m2, "f1"},
    {lw_datatype_undefined, "V1"},
};

// Reads the Python literal in a header, such as {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }.
class HeaderParser {
 public:
  explicit HeaderParser(std::string_view text) : rest_(text) {}

  StoredTensor parse() {
    expect("{");
    std::set<std::string_view> keys;
    read_list("}", [&] {
      const std::string_view key = read_string();
      if (!keys.insert(key).second) throw Error("the header repeats " + in_quotes(key));
      expect(":");
      read_value_of(key);
    });
    if (keys.size() != 3) throw Error("the header lacks one of descr, fortran_order and shape");
    skip_spaces();
    if (!rest_.empty()) fail("its end");
    return tensor_;
  }

 private:
  void read_value_of(std::string_view key) {
    if (key == "descr") {
      read_type();
    } else if (key == "fortran_order") {
      tensor_.column_major = accept("True");
      if (!tensor_.column_major && !accept("False")) fail("True or False");
    } else if (key == "shape") {
      expect("(");
      read_list(")", [&] { read_dimension(); });
    } else {
      throw Error("the header has an unknown key " + in_quotes(key));
    }
  }

  void read_type() {
    const bool in_record = accept("[");
    std::string_view field;
    if (in_record) {
      expect("(");
      field = read_string();
      expect(",");
    }
    const std::string_view descr = read_string();
    const bool one_field = in_record && accept(")") && accept("]");
    tensor_.big_endian = descr.substr(0, 1) == ">";
    tensor_.type_in_file = descr.substr(descr.find_first_of("<>|=") == 0 ? 1 : 0);

    for (const NpyType& type : kTypes) {
      const bool same_form = type.in_record ? one_field && field == lw_datatype_name(type.datatype) : !in_record;
      if (same_form && type.code == tensor_.type_in_file) {
        tensor_.datatype = type.datatype;
        tensor_.is_untyped_bytes = type.datatype == lw_datatype_undefined;
        return;
      }
    }
    if (in_record) throw Error("holds a structured array; save one of its fields instead");
    if (tensor_.type_in_file == "O") throw Error("holds pickled Python objects, not numbers");
    throw Error("unsupported NumPy type " + in_quotes(descr));
  }

  void read_dimension() {
    if (tensor_.dims.size() == kMaxFileRank) throw Error("more than " + std::to_string(kMaxFileRank) + " dimensions");
    skip_spaces();
    size_t dim = 0;
    const auto [end, problem] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), dim);
    if (problem == std::errc::result_out_of_range) throw Error("a dimension of the shape overflows");
    if (problem != std::errc()) fail("a dimension of 0 or more");
    rest_.remove_prefix(static_cast<size_t>(end - rest_.data()));
    accept("L");  // Python 2 marked long integers.
    tensor_.dims.push_back(dim);
  }

  template <typename ReadItem>
  void read_list(std::string_view closer, const ReadItem& read_item) {
    while (!accept(closer)) {
      read_item();
      if (accept(closer)) return;
      expect(",");
    }
  }

  std::string_view read_string() {
    const char quote = accept("\"") ? '"' : '\'';
    if (quote == '\'' && !accept("'")) fail("a string");
    const size_t length = rest_.find(quote);
    if (length == std::string_view::npos) fail("a closing quote");
    const std::string_view text = rest_.substr(0, length);
    rest_.remove_prefix(length + 1);
    return text;
  }

  void skip_spaces() { rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size())); }

  bool accept(std::string_view token) {
    skip_spaces();
    if (rest_.substr(0, token.size()) != token) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) fail(in_quotes(token));
  }

  [[noreturn]] void fail(const std::string& expected) const {
    throw Error("malformed header: expected " + expected + " at " + in_quotes(rest_.substr(0, 16)));
  }

  std::string_view rest_;
  StoredTensor tensor_;
};

std::string descr_of(lw_datatype datatype) {
  for (const NpyType& type : kTypes) {
    if (type.datatype != datatype) continue;
    const std::string plain = (lw_datatype_bits(datatype) == 8 ? "'|" : "'<") + std::string(type.code) + "'";
    return type.in_record ? std::string("[('") + lw_datatype_name(datatype) + "', " + plain + ")]" : plain;
  }
  throw Error("no .npy type for datatype " + std::to_string(datatype));
}

// Format version 1, padded as NumPy pads it, so that the data starts at a multiple of 64 bytes.
std::string header_of(const Tensor& tensor) {
  std::string text = "{'descr': " + descr_of(tensor.datatype) + ", 'fortran_order': False, 'shape': (";
  for (const size_t dim : tensor.dims) text += std::to_string(dim) + ", ";
  text += "), }";
  const size_t unpadded = kMagic.size() + 4 + text.size() + 1;
  text += std::string((64 - (unpadded % 64)) % 64, ' ') + '\n';
  const std::string version_and_size = {1, 0, static_cast<char>(text.size() % 256),
                                        static_cast<char>(text.size() / 256)};
  return std::string(kMagic) + version_and_size + text;
}

}  // namespace

bool starts_like_npy(const Bytes& file) { return file.starts_with(kMagic); }

StoredTensor parse_npy(const Bytes& file) {
  if (file.size == 0) throw Error("the file is empty");
  if (const auto foreign = foreign_content(file)) throw Error("is not a .npy file: it is " + *foreign);
  if (!starts_like_npy(file)) throw Error("is not a .npy file: it does not start with \\x93NUMPY");
  const auto require_header_bytes = [&](uint64_t size) {
    if (file.size < size) throw Error("truncated: the file ends inside its header");
  };
  require_header_bytes(8);
  const uint64_t major = file.little_endian(6, 1);
  const uint64_t minor = file.little_endian(7, 1);
  if (major < 1 || major > 3 || minor != 0) {
    throw Error("unsupported .npy format version " + std::to_string(major) + "." + std::to_string(minor));
  }
  const size_t header_start = major == 1 ? 10 : 12;
  require_header_bytes(header_start);
  const auto header_size = static_cast<size_t>(file.little_endian(8, header_start - 8));
  if (header_size > kMaxNpyHeaderSize) {
    throw Error("the header claims " + std::to_string(header_size) + " bytes; the limit is " +
                std::to_string(kMaxNpyHeaderSize));
  }
  const size_t data_start = header_start + header_size;
  require_header_bytes(data_start);

  StoredTensor tensor = HeaderParser(file.text().substr(header_start, header_size)).parse();
  tensor.bytes = file.slice(data_start, file.size - data_start);
  const size_t size = byte_size(tensor.datatype == lw_datatype_undefined ? lw_u8 : tensor.datatype, tensor.dims);
  if (size != tensor.bytes.size) {
    throw Error((size > tensor.bytes.size ? "truncated: shape " : "trailing data: shape ") + shape_text(tensor.dims) +
                " takes " + std::to_string(size) + " bytes, but " + std::to_string(tensor.bytes.size) +
                " follow the header");
  }
  return tensor;
}

Tensor read_npy(const std::string& path, lw_datatype as) {
  return about(path, [&] { return row_major(load(parse_npy(map_file(path)), as)); });
}

void write_npy(const std::string& path, const Tensor& tensor) { write_npy({{path, tensor}}); }

void write_npy(const NamedTensors& outputs) {
  std::set<std::filesystem::path> targets;
  std::list<OutputFile> files;
  for (const auto& [path, tensor] : outputs) {
    OutputFile& file = files.emplace_back(path);
    std::error_code unresolved;  // As for /dev/stdout, which may lead to a pipe without a name.
    const auto target = std::filesystem::weakly_canonical(std::filesystem::absolute(path), unresolved);
    if (!unresolved && !targets.insert(target).second) throw Error(path + ": is named for two outputs");
    const Tensor plain = row_major(unpack_nibbles(tensor));
    file.write(header_of(plain));
    file.write(plain.bytes.text());
    file.sync();
  }
  const DeferredSignals until_all_are_replaced;
  for (OutputFile& file : files) file.commit();
}

}  // namespace lanewise::io
