#include "tools/io/text.h"

#include <filesystem>
#include <string_view>

#include "tools/io/error.h"
#include "tools/io/file.h"

namespace lanewise::io {
namespace {

std::string from_utf16(const Bytes& file, bool big_endian) {
  std::u16string units;
  for (size_t i = 2; i + 1 < file.size; i += 2) {
    const auto unit = static_cast<uint16_t>(file.little_endian(i, 2));
    units += static_cast<char16_t>(big_endian ? __builtin_bswap16(unit) : unit);
  }
  try {
    return std::filesystem::path(units).string();  // The one converter of C++17 that is not deprecated.
  } catch (const std::exception&) {
    throw Error("is not valid UTF-16; save it as UTF-8");
  }
}

}  // namespace

std::string read_text(const std::string& path, size_t max_size) {
  constexpr std::string_view kUtf8Mark = "\xEF\xBB\xBF";
  const Bytes file = read_file(path, max_size);
  const bool big_endian = file.starts_with("\xFE\xFF");
  std::string text = big_endian || file.starts_with("\xFF\xFE")
                         ? from_utf16(file, big_endian)
                         : std::string(file.text().substr(file.starts_with(kUtf8Mark) ? kUtf8Mark.size() : 0));
  if (text.find('\0') != std::string::npos) throw Error("has zero bytes, so it is not text; save it as UTF-8");
  return text;
}

}  // namespace lanewise::io
