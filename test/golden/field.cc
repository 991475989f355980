#include "test/golden/field.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>
#include <utility>

#include "tools/io/error.h"

namespace lanewise::test {
namespace {

using nlohmann::json;

std::string joined(const std::vector<std::string>& words) {
  std::string text;
  for (const std::string& word : words) text += (text.empty() ? "" : ", ") + word;
  return text.empty() ? "none" : text;
}

}  // namespace

Field::Field(std::shared_ptr<const json> value, std::string path) : value_(std::move(value)), path_(std::move(path)) {}

Field Field::parse(std::string_view text) {
  size_t objects = 0;
  std::vector<std::set<std::string>> open_objects;
  const auto check = [&](int depth, json::parse_event_t event, const json& parsed) {
    if (depth > kMaxJsonDepth) throw io::Error("is nested deeper than " + std::to_string(kMaxJsonDepth) + " levels");
    if (event == json::parse_event_t::object_start) {
      if (++objects > kMaxJsonObjects) throw io::Error("has more than " + std::to_string(kMaxJsonObjects) + " objects");
      open_objects.emplace_back();
    } else if (event == json::parse_event_t::object_end) {
      open_objects.pop_back();
    } else if (event == json::parse_event_t::key && !open_objects.back().insert(parsed.get<std::string>()).second) {
      throw io::Error("has the key " + io::in_quotes(parsed.get<std::string>()) + " twice in one object");
    }
    return true;
  };
  try {
    return {std::make_shared<const json>(json::parse(text, check)), ""};
  } catch (const json::exception& error) {
    constexpr size_t kLongestMessage = 250;
    throw io::Error("is not valid JSON: " + std::string(error.what()).substr(0, kLongestMessage));
  }
}

void Field::refuse(const std::string& why) const { throw io::Error(path_.empty() ? why : path_ + " " + why); }

void Field::require(bool condition, const std::string& what) const {
  if (!condition) refuse("is " + io::in_quotes(is_text() ? text() : value_->dump()) + ": must be " + what);
}

std::string Field::path_of(const std::string& key) const { return path_.empty() ? key : path_ + "." + key; }

std::optional<Field> Field::find(const std::string& key) const {
  require(value_->is_object(), "an object");
  const auto member = value_->find(key);
  if (member == value_->end() || member->is_null()) return std::nullopt;
  return Field({value_, &*member}, path_of(key));
}

Field Field::operator[](const std::string& key) const {
  const std::optional<Field> member = find(key);
  if (!member) throw io::Error(path_of(key) + " is missing");
  return *member;
}

Field Field::section(const std::string& key) const {
  return find(key).value_or(Field(std::make_shared<const json>(json::object()), path_of(key)));
}

void Field::allow_only(const std::vector<std::string>& keys) const {
  require(value_->is_object(), "an object");
  for (const auto& member : value_->items()) {
    if (std::count(keys.begin(), keys.end(), member.key()) != 0) continue;
    refuse("has the unknown key " + io::in_quotes(member.key()) + "; the keys here are: " + joined(keys));
  }
}

bool Field::is_text() const { return value_->is_string(); }
bool Field::is_list() const { return value_->is_array(); }
bool Field::is_integer() const { return value_->is_number_integer(); }

std::string Field::text() const {
  require(is_text(), "a string");
  return value_->get<std::string>();
}

bool Field::boolean() const {
  require(value_->is_boolean(), "true or false");
  return value_->get<bool>();
}

double Field::number() const {
  require(value_->is_number(), "a number");
  return value_->get<double>();
}

int64_t Field::integer(int64_t min, int64_t max) const {
  const bool fits = is_integer() && !(value_->is_number_unsigned() && value_->get<uint64_t>() > INT64_MAX);
  const int64_t value = fits ? value_->get<int64_t>() : 0;
  require(fits && value >= min && value <= max,
          "an integer from " + std::to_string(min) + " to " + std::to_string(max));
  return value;
}

std::vector<Field> Field::list() const {
  require(is_list(), "a list");
  std::vector<Field> items;
  for (const json& item : *value_) items.push_back({{value_, &item}, path_ + "[" + std::to_string(items.size()) + "]"});
  return items;
}

std::vector<size_t> Field::sizes(size_t min) const {
  std::vector<size_t> values;
  for (const Field& item : list())
    values.push_back(static_cast<size_t>(item.integer(static_cast<int64_t>(min), PTRDIFF_MAX)));
  return values;
}

size_t Field::choice(const std::vector<std::string>& choices) const {
  const auto chosen = std::find(choices.begin(), choices.end(), text());
  require(chosen != choices.end(), "one of " + joined(choices));
  return static_cast<size_t>(chosen - choices.begin());
}

double Field::number_or(const std::string& key, double fallback) const {
  const std::optional<Field> member = find(key);
  return member ? member->number() : fallback;
}

}  // namespace lanewise::test
