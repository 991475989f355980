#include "tools/cli/listing.h"

#include <algorithm>
#include <filesystem>
#include <system_error>
#include <utility>

#include "tools/cli/order.h"
#include "tools/io/error.h"
#include "tools/io/file.h"
#include "tools/io/foreign.h"
#include "tools/io/npy.h"
#include "tools/io/safetensors.h"

namespace lanewise::cli {
namespace {

namespace fs = std::filesystem;

FileKind kind_by_extension(const fs::path& path) {
  const std::string extension = io::lowercase_extension(path);
  if (extension == ".npy") return FileKind::kNpy;
  if (extension == ".safetensors") return FileKind::kSafetensors;
  return extension == ".bin" || extension == ".raw" ? FileKind::kRaw : FileKind::kUnreadable;
}

// Only an extension that stands for a format is dropped: that of layer0.output is a part of its name.
std::string tensor_name(const fs::path& path) {
  return kind_by_extension(path) == FileKind::kUnreadable ? path.filename() : path.stem();
}

// No bytes, if the file cannot be opened. Where that matters, opening it again will say why.
io::Bytes peek(const fs::path& path) {
  try {
    return io::map_file(path);
  } catch (const io::Error&) {
    return {};
  }
}

std::string why_unreadable(const fs::path& path, const io::Bytes& file) {
  std::optional<std::string> foreign = io::foreign_content(file);
  if (!foreign) foreign = io::foreign_extension(path);
  return "is not a .npy, .safetensors, .bin or .raw file" + (foreign ? ": it is " + *foreign : "");
}

// `prefixes` go in front of each tensor's name.
void add_safetensors(const fs::path& path, const Name& prefixes, Side& side) {
  io::Safetensors file = io::parse_safetensors(io::map_file(path));
  const auto prefixed = [&](const std::string& name) { return Name{prefixes.plain + name, prefixes.qualified + name}; };
  for (const std::string& name : lines_of(file.order)) side.run_order.push_back(prefixed(name));
  for (io::StoredTensor& tensor : file.tensors) {
    Name name = prefixed(tensor.name);
    side.tensors.push_back({std::move(name), {path, FileKind::kSafetensors, "", std::move(tensor)}});
  }
}

Side list_file(const fs::path& path) {
  const io::Bytes file = io::map_file(path);
  Source source = {path, kind_by_extension(path)};
  if (source.kind != FileKind::kRaw && io::starts_like_npy(file)) source.kind = FileKind::kNpy;
  if (source.kind == FileKind::kUnreadable) throw io::Error(why_unreadable(path, file));

  Side side;
  if (source.kind == FileKind::kSafetensors) {
    add_safetensors(path, {}, side);
  } else {
    if (source.kind == FileKind::kNpy) source.stored = io::parse_npy(file);
    side.tensors.push_back({{tensor_name(path), tensor_name(path)}, source});
  }
  if (side.tensors.size() == 1) side.tensors[0].source.is_whole_side = true;
  return side;
}

// Such as .git, or the ._name.npy that macOS leaves on other drives.
bool is_hidden(const fs::path& path) { return path.filename().string()[0] == '.'; }

class FolderLister {
 public:
  Side list(const fs::path& folder) && {
    add_folder(folder, "");
    return std::move(side_);
  }

 private:
  // In natural order, so that the run orders of step2 and step10 follow each other as they should.
  static std::vector<fs::path> contents_of(const fs::path& folder) {
    std::error_code problem;
    const fs::directory_iterator listing(folder, problem);
    if (problem) throw io::Error("cannot list " + io::in_quotes(folder.string()) + ": " + problem.message());
    std::vector<fs::path> paths(begin(listing), end(listing));
    std::sort(paths.begin(), paths.end(),
              [](const fs::path& a, const fs::path& b) { return natural_less(a.native(), b.native()); });
    return paths;
  }

  // Whether the folder is, or holds, one that is being listed. A link to it would be followed without end.
  bool leads_back(const fs::path& target) const {
    return std::any_of(open_folders_.begin(), open_folders_.end(), [&](const fs::path& open) {
      return std::mismatch(target.begin(), target.end(), open.begin(), open.end()).first == target.end();
    });
  }

  void add_folder(const fs::path& folder, const std::string& prefix) {
    const fs::path target = fs::canonical(folder);
    if (leads_back(target)) return;
    open_folders_.push_back(target);
    for (const fs::path& path : contents_of(folder)) {
      if (std::error_code ignored; !fs::is_directory(path, ignored)) {
        add_file(path, prefix);
      } else if (is_hidden(path)) {
        side_.passed_over.push_back(path);
      } else {
        add_folder(path, prefix + path.filename().string() + "/");
      }
    }
    open_folders_.pop_back();
  }

  void add_file(const fs::path& path, const std::string& prefix) {
    const std::string name = prefix + tensor_name(path);
    const auto add = [&](FileKind kind, std::string problem = "") {
      side_.tensors.push_back({{name, name}, {path, kind, std::move(problem)}});
    };
    const FileKind kind = kind_by_extension(path);
    if (!is_hidden(path) && (kind == FileKind::kNpy || kind == FileKind::kRaw)) return add(kind);

    const io::Bytes file = peek(path);
    if (io::starts_like_npy(file)) return add(FileKind::kNpy);
    // A file of tensors in another format is trouble: passing over it could call two different dumps the same.
    if (is_hidden(path) || (kind == FileKind::kUnreadable && !io::foreign_extension(path))) {
      return side_.passed_over.push_back(path);
    }
    if (kind == FileKind::kUnreadable) return add(kind, why_unreadable(path, file));
    try {
      add_safetensors(path, {prefix, name + "/"}, side_);
    } catch (const io::Error& error) {
      add(FileKind::kUnreadable, error.what());
    }
  }

  Side side_;
  std::vector<fs::path> open_folders_;
};

}  // namespace

Side list_side(const std::string& path) {
  return io::about(path, [&] {
    std::error_code ignored;  // Opening it as a file will say what is wrong.
    return fs::is_directory(path, ignored) ? FolderLister().list(path) : list_file(path);
  });
}

}  // namespace lanewise::cli
