#include "tools/io/foreign.h"

#include <string_view>
#include <utility>

namespace lanewise::io {
namespace {

constexpr const char* kNpz = "a .npz archive, a zip of .npy files; unpack it with `unzip FILE -d FOLDER`";
constexpr const char* kPyTorch =
    "a PyTorch pickle; if it holds tensors, convert it with `safetensors.torch.save_file(torch.load(FILE), NEW)`, "
    "and otherwise move it away";
constexpr const char* kZip =
    "a zip archive; unpack a .npz with `unzip FILE -d FOLDER`, and convert what torch.save wrote with "
    "`safetensors.torch.save_file(torch.load(FILE), NEW)`";

constexpr std::string_view kZipMagic = "PK\3\4";

constexpr std::pair<std::string_view, const char*> kByMagic[] = {
    {kZipMagic, kZip},
    {"\x80\x02\x8a\x0a\x6c\xfc\x9c\x46", kPyTorch},  // As torch.save wrote before it used zip archives.
    {"GGUF", "a GGUF model; save its tensors with gguf.GGUFReader and np.save"},
    {"\x89HDF\r\n", "an HDF5 file; save its datasets with h5py and np.save"},
    {"version https://git-lfs", "a Git LFS pointer; fetch the data with `git lfs pull`"},
};

constexpr std::pair<std::string_view, const char*> kByExtension[] = {
    {".npz", kNpz},
    {".pt", kPyTorch},
    {".pth", kPyTorch},
    {".pkl", "a Python pickle; load it, and save its arrays with np.save"},
    {".pb",
     "a protocol buffer; convert an ONNX tensor with `np.save(NEW, "
     "onnx.numpy_helper.to_array(onnx.load_tensor(FILE)))`"},
};

// The name of a zip archive's first member, or nothing if the file ends before it.
std::string_view first_member(const Bytes& zip) {
  constexpr size_t kNameLengthOffset = 26, kNameOffset = 30;
  if (zip.size < kNameOffset) return {};
  return zip.text().substr(kNameOffset, static_cast<size_t>(zip.little_endian(kNameLengthOffset, 2)));
}

}  // namespace

std::optional<std::string> foreign_content(const Bytes& file) {
  if (file.starts_with(kZipMagic)) {
    const std::string member = lowercase_extension(std::string(first_member(file)));
    if (member == ".npy") return kNpz;
    if (member == ".pkl") return std::string("a zip archive with ") + kPyTorch;
  }
  for (const auto& [magic, description] : kByMagic) {
    if (file.starts_with(magic)) return description;
  }
  return std::nullopt;
}

std::optional<std::string> foreign_extension(const std::string& path) {
  const std::string own = lowercase_extension(path);
  for (const auto& [extension, description] : kByExtension) {
    if (own == extension) return description;
  }
  return std::nullopt;
}

}  // namespace lanewise::io
