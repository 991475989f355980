#include "test/golden/case_list.h"

#include <cctype>
#include <cstring>
#include <set>
#include <string_view>
#include <system_error>
#include <utility>

#include "tools/io/error.h"
#include "tools/io/file.h"
#include "tools/io/npy.h"
#include "tools/io/safetensors.h"
#include "tools/io/text.h"

namespace lanewise::test {
namespace {

namespace fs = std::filesystem;

// GoogleTest allows only ASCII letters, digits and underscores. Other scripts are kept apart by their bytes in hex.
std::string identifier(const std::string& text) {
  constexpr std::string_view kHexDigits = "0123456789ABCDEF";
  std::string result;
  for (const unsigned char c : text) {
    if (c >= 0x80) {
      result += {kHexDigits[c / 16], kHexDigits[c % 16]};
    } else {
      result += std::isalnum(c) != 0 ? static_cast<char>(c) : '_';
    }
  }
  return result;
}

// Different names can have one identifier, as "a.b" and "a b" do. The later ones get a number.
class TestNames {
 public:
  std::string unique(const std::string& text) {
    const std::string base = identifier(text);
    std::string name = base;
    while (!taken_.insert(name).second) name = base + "_" + std::to_string(++repeats_[base] + 1);
    return name;
  }

 private:
  std::set<std::string> taken_;
  std::map<std::string, size_t> repeats_;
};

// A name in the list's archive, or else a file beside the list. With a shape, anything but a .npy is raw bytes.
io::StoredTensor find_data(const CaseList& list, const std::string& name, lw_datatype type,
                           const std::optional<Dims>& shape) {
  if (const auto entry = list.archive.find(name); entry != list.archive.end()) {
    return shape ? io::parse_raw(entry->second.bytes, type, *shape) : entry->second;
  }
  const fs::path path = list.path.parent_path() / name;
  std::error_code ignored;
  if (!fs::exists(path, ignored)) throw io::Error("is neither a file beside the list nor a tensor in its archive");
  const io::Bytes file = io::map_file(path.string());
  if (io::starts_like_npy(file) || io::lowercase_extension(path) == ".npy") return io::parse_npy(file);
  if (!shape) throw io::Error("is not a .npy file, so it needs a type and a shape");
  return io::parse_raw(file, type, *shape);
}

Tensor read_tensor(const CaseList& list, const Field& field) {
  lw_format format{};
  std::optional<Dims> shape;
  if (!field.is_text()) {
    field.allow_only({"data", "type", "shape", "scale", "zero_point"});
    if (const auto type = field.find("type")) format.datatype = io::datatype_named(type->text());
    if (const auto dims = field.find("shape")) shape = dims->sizes(0);
    if (const auto zero = field.find("zero_point")) format.zero_point = static_cast<int32_t>(zero->integer(-128, 255));
    format.scale =
        static_cast<float>(is_quantized(format.datatype) ? field["scale"].number() : field.number_or("scale", 0));
    if (!is_quantized(format.datatype) && (format.scale != 0 || format.zero_point != 0)) {
      field.refuse("has a scale or a zero point, so its type must be qs8 or qu8");
    }
    if (shape && format.datatype == lw_datatype_undefined) field.refuse("has a shape, so it needs a type");
  }
  const std::string name = (field.is_text() ? field : field["data"]).text();
  const io::Tensor dense = io::about(io::in_quotes(name), [&] {
    const io::StoredTensor stored = find_data(list, name, format.datatype, shape);
    if (shape && stored.dims != *shape)
      throw io::Error("has shape " + describe(stored.dims) + ", not " + describe(*shape));
    return io::row_major(io::load(stored, format.datatype));
  });
  format.datatype = dense.datatype;
  Tensor tensor(format, dense.dims);
  if (tensor.size() != 0) std::memcpy(tensor.data(), dense.data(), dense.bytes.size);
  return tensor;
}

// Does the action, and notes why if it fails.
template <typename Action>
void attempt(const fs::path& list, CaseFolder& folder, const Action& action) {
  try {
    io::about(list.string(), action);
  } catch (const io::Error& error) {
    folder.errors.emplace_back(error.what());
  }
}

void add_list(const fs::path& path, TestNames& test_names, CaseFolder& folder) {
  const Field document = Field::parse(io::read_text(path.string(), kMaxJsonBytes));
  document.allow_only({"source", "archive", "cases"});
  const auto list = std::make_shared<CaseList>(CaseList{path, {}});
  if (const auto archive = document.find("archive")) {
    io::about(io::in_quotes(archive->text()), [&] {
      const io::Bytes file = io::map_file((path.parent_path() / archive->text()).string());
      for (const io::StoredTensor& tensor : io::parse_safetensors(file).tensors)
        list->archive.emplace(tensor.name, tensor);
    });
  }
  const std::vector<Field> cases = document["cases"].list();
  if (cases.empty()) throw io::Error("has no cases");
  std::set<std::string> names;
  for (const Field& fields : cases) {
    attempt(path, folder, [&] {
      const std::string name = fields["name"].text();
      if (!names.insert(name).second) fields["name"].refuse("repeats " + io::in_quotes(name));
      folder.cases.push_back({name, test_names.unique(path.stem().string() + "_" + name), list, fields});
    });
  }
}

}  // namespace

Tensor GoldenCase::tensor(const std::string& role) const { return read_tensor(*list, fields["tensors"][role]); }

std::optional<Tensor> GoldenCase::optional_tensor(const std::string& role) const {
  return fields["tensors"].find(role) ? std::optional(tensor(role)) : std::nullopt;
}

CaseFolder read_folder(const fs::path& folder) {
  std::error_code failure;
  std::set<fs::path> lists;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, failure)) {
    // Copies made on macOS bring a hidden "._name.json" beside each file.
    const bool is_from_macos = entry.path().filename().string().substr(0, 2) == "._";
    if (io::lowercase_extension(entry.path()) == ".json" && !is_from_macos) lists.insert(entry.path());
  }
  CaseFolder result;
  if (lists.empty()) {
    result.errors.push_back(
        io::printable(folder.string() + ": " + (failure ? failure.message() : "has no .json file")));
  }
  TestNames test_names;
  for (const fs::path& path : lists) attempt(path, result, [&] { add_list(path, test_names, result); });
  return result;
}

}  // namespace lanewise::test
