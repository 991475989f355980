#include "tools/cli/pairing.h"

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <map>
#include <set>
#include <system_error>
#include <utility>

#include "tools/io/error.h"
#include "tools/io/file.h"
#include "tools/io/npy.h"
#include "tools/io/safetensors.h"

namespace lanewise::cli {
namespace {

namespace fs = std::filesystem;

// kForeign holds tensors in a format that is not read. Passing over it could call two different folders the same.
enum class FileKind { kOther, kForeign, kNpy, kSafetensors, kRaw };

constexpr const char* kUnreadable = "is not a .npy, .safetensors, .bin or .raw file";

FileKind kind_of(const fs::path& path) {
  std::string extension = path.extension();
  for (char& c : extension) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  if (extension == ".npy") return FileKind::kNpy;
  if (extension == ".safetensors") return FileKind::kSafetensors;
  for (const char* foreign : {".npz", ".pt", ".pth", ".pkl", ".pb"}) {
    if (extension == foreign) return FileKind::kForeign;
  }
  return extension == ".bin" || extension == ".raw" ? FileKind::kRaw : FileKind::kOther;
}

struct Entry {
  std::string name;
  std::string qualified_name;  // With the name of its .safetensors file in front, if that is in a folder.
  Source source;
};
using Side = std::vector<Entry>;

void add_safetensors(const std::string& path, const std::string& prefix, const std::string& long_prefix, Side& side) {
  for (io::StoredTensor& tensor : io::parse_safetensors(io::map_file(path))) {
    const std::string name = tensor.name;
    side.push_back({prefix + name, long_prefix + name, {path, false, false, std::move(tensor), ""}});
  }
}

Side list_file(const std::string& path) {
  Side side;
  if (const FileKind kind = kind_of(path); kind == FileKind::kSafetensors) {
    add_safetensors(path, "", "", side);
  } else {
    const io::Bytes file = io::map_file(path);
    Source source = {path, kind == FileKind::kRaw, false, std::nullopt, ""};
    if (kind != FileKind::kNpy && !source.is_raw && !io::starts_like_npy(file)) throw io::Error(kUnreadable);
    if (!source.is_raw) source.stored = io::parse_npy(file);
    const std::string name = fs::path(path).stem();
    side.push_back({name, name, source});
  }
  if (side.size() == 1) side[0].source.is_whole_side = true;
  return side;
}

// Whether `link` leads back to the folder that it is in, or to one around that.
bool leads_back(const fs::path& link) {
  const fs::path target = fs::canonical(link), here = fs::canonical(link.parent_path());
  return std::mismatch(target.begin(), target.end(), here.begin(), here.end()).first == target.end();
}

void add_folder(const fs::path& folder, const std::string& prefix, Side& side) {
  std::error_code problem;
  const fs::directory_iterator listing(folder, problem);
  if (problem) throw io::Error("cannot list " + io::in_quotes(folder.string()) + ": " + problem.message());
  for (const fs::directory_entry& file : listing) {
    const fs::path& path = file.path();
    if (path.filename().string()[0] == '.') continue;  // Such as the ._name.npy that macOS leaves on other drives.
    const std::string name = prefix + path.stem().string();
    const FileKind kind = kind_of(path);
    if (file.is_directory(problem)) {
      if (!file.is_symlink(problem) || !leads_back(path))
        add_folder(path, prefix + path.filename().string() + "/", side);
    } else if (kind == FileKind::kForeign) {
      const std::string file_name = prefix + path.filename().string();
      side.push_back({file_name, file_name, {path, false, false, std::nullopt, kUnreadable}});
    } else if (kind == FileKind::kSafetensors) {
      try {
        add_safetensors(path, prefix, name + "/", side);
      } catch (const io::Error& error) {
        side.push_back({name, name, {path, false, false, std::nullopt, error.what()}});
      }
    } else if (kind != FileKind::kOther) {
      side.push_back({name, name, {path, kind == FileKind::kRaw, false, std::nullopt, ""}});
    }
  }
}

Side list_side(const std::string& path) {
  return io::about(path, [&] {
    std::error_code ignored;  // Opening it as a file will say what is wrong.
    if (!fs::is_directory(path, ignored)) return list_file(path);
    Side side;
    add_folder(path, "", side);
    return side;
  });
}

bool repeats_a_name(const Side& side) {
  std::set<std::string_view> names;
  return std::any_of(side.begin(), side.end(), [&](const Entry& entry) {
    return entry.name != entry.qualified_name && !names.insert(entry.name).second;
  });
}

// Two files of one tensor each are meant as a pair, unless both name their tensors.
bool pair_whatever_their_names(const Side& golden, const Side& actual) {
  const auto is_lone = [](const Side& side) { return side.size() == 1 && side[0].source.is_whole_side; };
  const auto is_named = [](const Side& side) { return kind_of(side[0].source.path) == FileKind::kSafetensors; };
  return is_lone(golden) && is_lone(actual) && !(is_named(golden) && is_named(actual));
}

// Removes a leading run of digits from text, and returns it without its leading zeros.
std::string_view take_number(std::string_view& text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  return digits.substr(std::min(digits.find_first_not_of('0'), digits.size()));
}

}  // namespace

bool natural_less(std::string_view a, std::string_view b) {
  const bool tie_break = a < b;  // Keeps layer01 and layer1 apart.
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  while (!a.empty() && !b.empty()) {
    if (is_digit(a[0]) && is_digit(b[0])) {
      const std::string_view x = take_number(a);
      const std::string_view y = take_number(b);
      if (x != y) return std::pair(x.size(), x) < std::pair(y.size(), y);
    } else if (a[0] == b[0]) {
      a.remove_prefix(1);
      b.remove_prefix(1);
    } else {
      return a < b;
    }
  }
  return a.empty() && b.empty() ? tie_break : a.empty();
}

std::vector<Pair> pair_tensors(const std::string& golden_path, const std::string& actual_path) {
  Side golden = list_side(golden_path);
  Side actual = list_side(actual_path);
  if (golden.empty() && actual.empty()) throw io::Error("no tensors in " + golden_path + " or " + actual_path);
  if (pair_whatever_their_names(golden, actual)) return {{golden[0].name, golden[0].source, actual[0].source}};

  // Shards of one model have distinct names and may be cut differently on each side. Dumps of several steps repeat
  // their names, and need their files' names to tell them apart.
  const bool qualify = repeats_a_name(golden) || repeats_a_name(actual);
  std::map<std::string, Pair, decltype(&natural_less)> by_name(natural_less);
  for (const auto& [side, member] : {std::pair(&golden, &Pair::golden), std::pair(&actual, &Pair::actual)}) {
    for (Entry& entry : *side) {
      std::optional<Source>& slot = by_name[qualify ? entry.qualified_name : entry.name].*member;
      if (slot) entry.source.problem = "has a tensor of the same name as " + slot->path;
      slot = std::move(entry.source);
    }
    *side = Side();
  }
  std::vector<Pair> pairs;
  pairs.reserve(by_name.size());
  for (auto& [name, pair] : by_name) pairs.push_back({name, std::move(pair.golden), std::move(pair.actual)});
  return pairs;
}

}  // namespace lanewise::cli
