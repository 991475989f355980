#include "tools/io/error.h"

#include <cstddef>
#include <cstdint>

namespace lanewise::io {
namespace {

bool steers_terminal(uint32_t code) {
  const bool control = code < 0x20 || (code >= 0x7F && code < 0xA0);
  const bool break_or_direction = (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
  return control || break_or_direction;
}

// The length of the harmless UTF-8 character that starts text, or 0 if there is none.
size_t printable_prefix(std::string_view text) {
  const auto lead = static_cast<uint8_t>(text[0]);
  if (lead < 0x80) return steers_terminal(lead) ? 0 : 1;
  size_t length = 0;
  while ((lead & (0x80U >> length)) != 0) ++length;
  if (length < 2 || length > 4 || length > text.size()) return 0;

  uint32_t code = lead & (0x7FU >> length);
  for (const char next : text.substr(1, length - 1)) {
    const auto byte = static_cast<uint8_t>(next);
    if ((byte & 0xC0U) != 0x80) return 0;
    code = (code << 6U) | (byte & 0x3FU);
  }
  constexpr uint32_t kFirstCodeOfLength[] = {0, 0, 0x80, 0x800, 0x10000};
  const bool surrogate = code >= 0xD800 && code < 0xE000;
  const bool valid = code >= kFirstCodeOfLength[length] && code <= 0x10FFFF && !surrogate;
  return valid && !steers_terminal(code) ? length : 0;
}

}  // namespace

std::string printable(std::string_view text) {
  constexpr std::string_view kHexDigits = "0123456789abcdef";
  std::string result;
  while (!text.empty()) {
    if (const size_t length = printable_prefix(text); length > 0) {
      result += text.substr(0, length);
      text.remove_prefix(length);
    } else {
      const auto byte = static_cast<uint8_t>(text[0]);
      result += {'\\', 'x', kHexDigits[byte / 16], kHexDigits[byte % 16]};
      text.remove_prefix(1);
    }
  }
  return result;
}

std::string in_quotes(std::string_view text) {
  constexpr size_t kLongest = 200;
  return "'" + std::string(text.substr(0, kLongest)) + (text.size() > kLongest ? "...'" : "'");
}

}  // namespace lanewise::io
