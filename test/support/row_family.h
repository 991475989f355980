// A fixture for softmax and the norms: a row's results depend on its values and the parameters, and on nothing else.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "test/support/isa.h"
#include "test/support/rows.h"

namespace lanewise::test {

class RowFamily : public IsaTest {
 protected:
  using Operations = std::vector<std::unique_ptr<NcOperation>>;

  // The family's operators, for rows of this length.
  virtual Operations operations_for(size_t channels) const = 0;

  void expect_the_committed_digests(const std::string& family) const;
  void expect_each_row_as_alone_on_scalar() const;
  void expect_the_f32_result_rounded_once() const;
  void expect_the_same_strided_or_in_place() const;
  void expect_the_same_in_place_on_long_rows() const;
  void expect_the_same_on_any_threads() const;
  void expect_the_same_in_every_float_mode() const;

 private:
  Operations row_operations(size_t channels, lw_format input = kF32, lw_format output = kF32) const;
};

}  // namespace lanewise::test
