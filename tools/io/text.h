// Text files that people write.
#pragma once

#include <cstddef>
#include <string>

namespace lanewise::io {

// The file as UTF-8, without a byte order mark. It is UTF-8, or UTF-16 with that mark, as PowerShell's > writes.
// Failures throw io::Error, which does not repeat the path.
std::string read_text(const std::string& path, size_t max_size);

}  // namespace lanewise::io
