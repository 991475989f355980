// Finds the tensors in one side of a comparison: a file, or a folder of them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/io/tensor.h"

namespace lanewise::cli {

enum class FileKind { kNpy, kSafetensors, kRaw, kUnreadable };

// Where a tensor is. A folder's .npy and raw files stay mapped only while their turn lasts: there may be more of them
// than a process can map.
struct Source {
  std::string path;
  FileKind kind = FileKind::kUnreadable;
  std::string problem = {};                     // Why it cannot be read, if that is known already.
  std::optional<io::StoredTensor> stored = {};  // Present once its file is parsed.
  bool is_whole_side = false;                   // The only tensor of a file that the user named.
};

struct Name {
  std::string plain;
  std::string qualified;  // With the name of its .safetensors file in front, if that is in a folder.
};

struct Side {
  struct Entry {
    Name name;
    Source source;
  };
  std::vector<Entry> tensors;
  std::vector<Name> run_order;           // From the metadata of its .safetensors files.
  std::vector<std::string> passed_over;  // The paths of files that were not taken for tensors.
};

Side list_side(const std::string& path);

}  // namespace lanewise::cli
