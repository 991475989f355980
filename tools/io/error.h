// How the tools refuse bad input.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

namespace lanewise::io {

// Returns text that is safe on a terminal: control characters, direction overrides and bytes that are not UTF-8
// become \xNN. Everything else is kept.
std::string printable(std::string_view text);

// One printable line that names the cause.
class Error : public std::runtime_error {
 public:
  explicit Error(std::string_view message) : std::runtime_error(printable(message)) {}
};

// Puts a file's own words in quotes for a message, cut short if they are long.
std::string in_quotes(std::string_view text);

// Returns action(). An Error that it throws gets "subject: " in front.
template <typename Action>
auto about(const std::string& subject, const Action& action) {
  try {
    return action();
  } catch (const Error& error) {
    throw Error(subject + ": " + error.what());
  }
}

}  // namespace lanewise::io
