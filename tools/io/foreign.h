// Files that users may take for ones that can be read here, and what to tell them.
#pragma once

#include <optional>
#include <string>

#include "tools/io/file.h"

namespace lanewise::io {

// What the file is and how to convert it, worded to follow "is", if its first bytes tell.
std::optional<std::string> foreign_content(const Bytes& file);

// Likewise, if the extension is that of a format which holds little but tensors.
std::optional<std::string> foreign_extension(const std::string& path);

}  // namespace lanewise::io
