// A folder of golden cases and their tensors. docs/testing.md gives the format.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "test/golden/field.h"
#include "test/support/tensor.h"
#include "tools/io/error.h"
#include "tools/io/tensor.h"

namespace lanewise::test {

struct CaseList {
  std::filesystem::path path;
  std::map<std::string, io::StoredTensor> archive;
};

struct GoldenCase {
  std::string name;
  std::string test_name;  // The list's name and the case's, in the characters that GoogleTest allows.
  std::shared_ptr<const CaseList> list;
  Field fields;

  // Reads the tensor with this role into dense, guarded memory. Failures throw io::Error.
  Tensor tensor(const std::string& role) const;
  std::optional<Tensor> optional_tensor(const std::string& role) const;

  friend std::ostream& operator<<(std::ostream& out, const GoldenCase& golden) {
    return out << io::printable(golden.name);
  }
};

struct CaseFolder {
  std::vector<GoldenCase> cases;
  std::vector<std::string> errors;  // A list or a case that cannot be read does not keep the others from running.
};

// Reads each *.json in the folder, in the order of their names.
CaseFolder read_folder(const std::filesystem::path& folder);

}  // namespace lanewise::test
