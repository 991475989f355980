// Strict reading of a case list's JSON. Failures throw io::Error, with the path of the field.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace lanewise::test {

inline constexpr size_t kMaxJsonBytes = size_t{16} << 20;
inline constexpr size_t kMaxJsonObjects = 50000;
inline constexpr int kMaxJsonDepth = 8;

// A value in a JSON document, which it keeps alive.
class Field {
 public:
  static Field parse(std::string_view text);

  // Objects. Reading a missing member throws; `find` does not.
  Field operator[](const std::string& key) const;
  std::optional<Field> find(const std::string& key) const;
  // A member that may be left out, as an empty object if it is.
  Field section(const std::string& key) const;
  // Refuses any other key, so that a misspelt one does not pass in silence.
  void allow_only(const std::vector<std::string>& keys) const;

  bool is_text() const;
  bool is_list() const;
  bool is_integer() const;

  std::string text() const;
  bool boolean() const;
  double number() const;
  int64_t integer(int64_t min = INT64_MIN, int64_t max = INT64_MAX) const;
  std::vector<Field> list() const;
  std::vector<size_t> sizes(size_t min) const;
  // The position of this text among the choices.
  size_t choice(const std::vector<std::string>& choices) const;

  double number_or(const std::string& key, double fallback) const;

  [[noreturn]] void refuse(const std::string& why) const;

 private:
  Field(std::shared_ptr<const nlohmann::json> value, std::string path);
  void require(bool condition, const std::string& what) const;
  std::string path_of(const std::string& key) const;

  std::shared_ptr<const nlohmann::json> value_;
  std::string path_;
};

}  // namespace lanewise::test
