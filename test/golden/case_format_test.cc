// A user's own folder: what it may hold, that a wrong golden fails, and that each mistake is named.
#include <gtest/gtest.h>
#include <lanewise.h>

#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include "test/golden/case_list.h"
#include "test/golden/judge.h"
#include "test/support/operator.h"
#include "tools/io/npy.h"

namespace lanewise::test {
namespace {

constexpr const char* kNegate = R"("operator": "negate", "tensors": {"input": "x.npy", "output": "minus_x.npy"})";

class CaseFormat : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_NE(mkdtemp(folder_.data()), nullptr);
    save("x.npy", lw_f32, {2, 3}, {1, 2, 3, 4, 5, 6});
    save("minus_x.npy", lw_f32, {2, 3}, {-1, -2, -3, -4, -5, -6});
    save("codes.npy", lw_s8, {2, 3}, {1, 2, 3, 2, 2, 3});
    save("scales.npy", lw_f32, {2, 1}, {1, 2});
  }
  void TearDown() override { std::filesystem::remove_all(folder_); }

  void save(const std::string& name, lw_datatype type, const Dims& dims, const std::vector<double>& values) const {
    io::write_npy(folder_ + "/" + name, io::view(type, dims, encode_all(plain(type), values).data()));
  }
  void write(const std::string& name, const std::string& bytes) const {
    std::ofstream(folder_ + "/" + name, std::ios::binary) << bytes;
  }

  // Every failure of the folder, or nothing.
  std::string failures() const {
    const CaseFolder folder = read_folder(folder_);
    std::string text;
    for (const std::string& error : folder.errors) text += error + "\n";
    for (const GoldenCase& golden : folder.cases) {
      if (const auto result = passes(golden); !result) text += std::string(result.message()) + "\n";
    }
    return text;
  }
  std::string failures_of_list(const std::string& json) const {
    write("list.json", json);
    return failures();
  }
  std::string failures_of_case(const std::string& fields) const {
    return failures_of_list(R"({"cases": [{"name": "mine", )" + fields + "}]}");
  }
  std::string failures_with_input(const std::string& tensor) const {
    return failures_of_case(R"("operator": "negate", "tensors": {"output": "minus_x.npy", "input": )" + tensor + "}");
  }
  std::string failures_of_quantizer(const std::string& name, const std::string& fields) const {
    return failures_of_case(R"("operator": ")" + name + R"(", )" + fields +
                            R"(, "tensors": {"input": "x.npy", "scales": "scales.npy", "output": "codes.npy"})");
  }

  std::string folder_ = testing::TempDir() + "lanewise_golden_XXXXXX";
};

testing::AssertionResult mentions(const std::string& text, Words words) {
  for (const std::string_view word : words) {
    if (text.find(word) == std::string::npos) return testing::AssertionFailure() << '"' << text << "\" lacks " << word;
  }
  return testing::AssertionSuccess();
}

TEST_F(CaseFormat, TakesNpyFilesRawDumpsAndTiles) {
  EXPECT_EQ(failures_of_case(kNegate), "");
  write("x.bin", "\2\4\6\10\12\14");
  EXPECT_EQ(failures_with_input(R"({"data": "x.bin", "type": "qs8", "shape": [2, 3], "scale": 0.5})"), "");
  EXPECT_EQ(failures_of_quantizer("quantize", R"("tile": [1, 2],
      "parameters": {"policy": "per_token", "axis": -1, "convention": "onnx"})"),
            "");
}

TEST_F(CaseFormat, TakesFilesAsEditorsAndCopiesLeaveThem) {
  write("._list.json", "not JSON");
  write("notes.txt", "not JSON");
  EXPECT_EQ(failures_of_list("\xEF\xBB\xBF{\"cases\": [\r\n{\"name\": \"layer 1/gelu\", \"tile\": null, " +
                             std::string(kNegate) + "}]}\r\n"),
            "");
  EXPECT_EQ(read_folder(folder_).cases.at(0).test_name, "list_layer_1_gelu");
}

TEST_F(CaseFormat, RunsEveryCaseWhateverItsName) {
  std::string cases;
  for (const char* name : {"输入", "激活", "a.b", "a b", "a_b_2"}) {
    cases += std::string(cases.empty() ? "" : ", ") + R"({"name": ")" + name + R"(", )" + kNegate + "}";
  }
  EXPECT_EQ(failures_of_list(R"({"cases": [)" + cases + "]}"), "");
  std::vector<std::string> names;
  for (const GoldenCase& golden : read_folder(folder_).cases) names.push_back(golden.test_name);
  EXPECT_EQ(names, (std::vector<std::string>{"list_E8BE93E585A5", "list_E6BF80E6B4BB", "list_a_b", "list_a_b_2",
                                             "list_a_b_2_2"}));
}

TEST_F(CaseFormat, RunsEveryListWhateverItsName) {
  const std::string wrong =
      R"({"cases": [{"name": "x", "operator": "negate", "tensors": {"input": "x.npy", "output": "x.npy"}}]})";
  for (const char* name : {"more.JSON", "more.json", ".more.Json"}) {
    write(name, wrong);
    EXPECT_TRUE(mentions(failures(), {"6 of 6"})) << name;
    std::filesystem::remove(folder_ + "/" + name);
  }
}

TEST_F(CaseFormat, AWrongGoldenFailsUnlessTolerated) {
  save("minus_x.npy", lw_f32, {2, 3}, {-1, -2, -3, -4, -5.25, -6});
  const std::string negate = kNegate;
  EXPECT_TRUE(mentions(failures_of_case(negate), {"output", "1 of 6", "Element 4", "-5.25"}));
  EXPECT_TRUE(mentions(failures_of_case(negate + R"(, "tolerance": {"absolute": 0.2})"), {"1 of 6"}));
  EXPECT_EQ(failures_of_case(negate + R"(, "tolerance": {"relative": 0.05})"), "");
  EXPECT_TRUE(mentions(failures_of_case(negate + R"(, "tolerance": {"ulps": -1})"), {"ulps"}));
}

TEST_F(CaseFormat, NamesABadFolderOrList) {
  EXPECT_TRUE(mentions(read_folder(folder_ + "/absent").errors.at(0), {"absent", "No such file"}));
  EXPECT_TRUE(mentions(failures(), {"no .json file"}));
  EXPECT_TRUE(mentions(failures_of_list(""), {"list.json", "not valid JSON"}));
  EXPECT_TRUE(mentions(failures_of_list("{\"cases\": [\n{},]}"), {"list.json", "line 2"}));
  EXPECT_TRUE(mentions(failures_of_list("[]"), {"must be an object"}));
  EXPECT_TRUE(mentions(failures_of_list(R"({"cases": []})"), {"no cases"}));
  EXPECT_TRUE(mentions(failures_of_list(R"({"cases": [{}]})"), {"cases[0].name is missing"}));
  EXPECT_TRUE(mentions(failures_of_list(R"({"cases": [{"name": "a b"}, {"name": "a b"}]})"), {"cases[1]", "repeats"}));
  EXPECT_TRUE(mentions(failures_of_list(R"({"cases": [], "cases": []})"), {"cases", "twice"}));
  EXPECT_TRUE(mentions(failures_of_list(R"({"archive": "x.npy", "cases": []})"), {"x.npy"}));
  EXPECT_TRUE(mentions(failures_of_list(std::string(100000, '[')), {"nested deeper"}));
  EXPECT_TRUE(mentions(failures_of_list(std::string(kMaxJsonBytes + 1, ' ')), {"larger than"}));
}

TEST_F(CaseFormat, ABadListLeavesTheOthersToRun) {
  write("broken.json", "{");
  EXPECT_TRUE(mentions(failures_of_case(kNegate), {"broken.json"}));
  EXPECT_EQ(read_folder(folder_).cases.size(), 1U);
}

TEST_F(CaseFormat, ABadNameLeavesTheOtherCasesToRun) {
  write("list.json", R"({"cases": [{"name": "a"}, {"name": "a"}, {"name": 1}, {"name": "b"}]})");
  const CaseFolder folder = read_folder(folder_);
  EXPECT_EQ(folder.errors.size(), 2U);
  EXPECT_EQ(folder.cases.size(), 2U);
}

TEST_F(CaseFormat, NamesABadField) {
  const std::string negate = kNegate;
  EXPECT_TRUE(mentions(failures_of_case(R"("operator": "gel\u001bu")"), {"operator", "gel\\x1", "gelu_tanh"}));
  EXPECT_TRUE(mentions(failures_of_case(negate + R"(, "tolerence": {})"), {"list.json", "tolerence", "tolerance"}));
  EXPECT_TRUE(mentions(failures_of_case(negate + R"(, "parameters": {"alpha": 1})"), {"parameters", "alpha"}));
  EXPECT_TRUE(mentions(failures_of_case(negate + R"(, "tile": [2])"), {"tile", "[2, 3]"}));
  EXPECT_TRUE(mentions(failures_of_case(negate + R"(, "tile": [1, 0])"), {"tile[1]", "from 1"}));
  EXPECT_TRUE(mentions(failures_of_case(R"("operator": "elu", "tensors": {})"), {"parameters.alpha is missing"}));
  EXPECT_TRUE(mentions(failures_of_quantizer("quantize", R"("parameters": {})"), {"convention is missing"}));
}

TEST_F(CaseFormat, NamesABadTensor) {
  write("x.bin", "12345");
  write("short.npy", "\x93NUMPY");
  EXPECT_TRUE(mentions(failures_with_input(R"("absent.npy")"), {"absent.npy", "neither"}));
  EXPECT_TRUE(mentions(failures_with_input(R"("short.npy")"), {"short.npy"}));
  EXPECT_TRUE(mentions(failures_with_input(R"("x.bin")"), {"x.bin", "a type and a shape"}));
  EXPECT_TRUE(mentions(failures_with_input(R"({"data": "x.bin", "type": "f32", "shape": [2, 3]})"), {"5 bytes", "24"}));
  EXPECT_TRUE(mentions(failures_with_input(R"({"data": "x.npy", "type": "f32", "shape": [6]})"), {"[2, 3]", "[6]"}));
  EXPECT_TRUE(mentions(failures_with_input(R"({"data": "x.npy", "type": "float"})"), {"float", "f32"}));
  EXPECT_TRUE(mentions(failures_with_input(R"({"data": "codes.npy", "scale": 2})"), {"input", "qs8"}));
  EXPECT_TRUE(mentions(failures_with_input(R"("scales.npy")"), {"output has shape [2, 3], not [2, 1]"}));
  EXPECT_TRUE(mentions(failures_with_input(R"("codes.npy")"), {"lw_create_unary_nc", "s8"}));
}

TEST_F(CaseFormat, AReductionsOutputMayKeepItsAxes) {
  const std::string sum = R"("operator": "sum", "tensors": {"input": "x.npy", "output": "sums.npy"}, "parameters": )";
  for (const Dims& dims : {Dims{2}, Dims{2, 1}}) {
    save("sums.npy", lw_f32, dims, {6, 15});
    EXPECT_EQ(failures_of_case(sum + R"({"axes": [-1]}, "tile": [1, 3])"), "");
  }
  EXPECT_TRUE(mentions(failures_of_case(sum + R"({"axes": [0]})"), {"output has shape [2, 1], not [1, 3]"}));
  EXPECT_TRUE(mentions(failures_of_case(sum + R"({"axes": [2]})"), {"axes[0]", "from -2 to 1"}));
  EXPECT_TRUE(mentions(failures_of_case(sum + R"({"axes": [1, -1]})"), {"axes[1]", "repeats"}));
  EXPECT_TRUE(mentions(failures_of_case(sum + R"({"axes": [1]}, "tile": [1, 2])"), {"whole rows"}));
}

TEST_F(CaseFormat, JudgesANormsStatistics) {
  const double inverse = 1 / std::sqrt(2.0 / 3);
  save("y.npy", lw_f32, {2, 3}, {-inverse, 0, inverse, -inverse, 0, inverse});
  const std::string norm = R"("operator": "layer_norm", "parameters": {"axis": -1, "epsilon": 0},
      "tolerance": {"absolute": 1e-5},
      "tensors": {"input": "x.npy", "output": "y.npy", "mean": "mean.npy", "inverse_deviation": "inverse.npy"})";
  save("mean.npy", lw_f32, {2, 1}, {2, 5});
  save("inverse.npy", lw_f32, {2}, {inverse, inverse});
  EXPECT_EQ(failures_of_case(norm), "");
  EXPECT_TRUE(mentions(failures_of_case(norm + R"(, "tile": [1, 3])"), {"cannot cut mean"}));
  save("inverse.npy", lw_f32, {2}, {inverse, 1});
  EXPECT_TRUE(mentions(failures_of_case(norm), {"inverse_deviation: 1 of 2"}));
  save("mean.npy", lw_f16, {2, 1}, {2, 5});
  EXPECT_TRUE(mentions(failures_of_case(norm), {"mean must be f32"}));
}

TEST_F(CaseFormat, NamesABadCopyOrSelect) {
  const std::string to_scales = R"(, "tensors": {"input": "x.npy", "output": "scales.npy"})";
  const std::string transpose = R"("operator": "transpose")" + to_scales + R"(, "parameters": {"permutation": )";
  EXPECT_TRUE(mentions(failures_of_case(transpose + "[1, 1]}"), {"each axis of [2, 3] once"}));
  EXPECT_TRUE(mentions(failures_of_case(transpose + "[1, 0]}"), {"output has shape [2, 1], not [3, 2]"}));
  EXPECT_TRUE(mentions(failures_of_case(R"("operator": "expand")" + to_scales), {"not [2, 3]"}));
  save("mask.npy", lw_bool, {3}, {1, 0, 1});
  const std::string select = R"("operator": "select", "tensors": {"a": "x.npy", "output": "x.npy", )";
  EXPECT_TRUE(mentions(failures_of_case(select + R"("condition": "x.npy", "b": "x.npy"})"), {"must be bool"}));
  EXPECT_TRUE(mentions(failures_of_case(select + R"("condition": "mask.npy", "b": "codes.npy"})"), {"one type"}));
}

TEST_F(CaseFormat, RefusesShapesThatWouldReadPastATensor) {
  EXPECT_TRUE(mentions(failures_of_quantizer("quantize", R"(
      "parameters": {"policy": "per_channel", "axis": 1, "convention": "onnx"})"),
                       {"scales has shape [2, 1], not [3]"}));
  EXPECT_TRUE(mentions(failures_of_quantizer("quantize", R"("tile": [1, 2],
      "parameters": {"policy": "per_group", "axis": 1, "group_size": 3, "convention": "onnx"})"),
                       {"whole groups"}));
  EXPECT_TRUE(mentions(failures_of_quantizer("dynamic_quantize", R"("tile": [1, 2],
      "parameters": {"policy": "per_token", "axis": 1, "convention": "onnx"})"),
                       {"share a dynamic scale"}));
  EXPECT_TRUE(mentions(failures_of_case(R"("operator": "rms_norm", "parameters": {"epsilon": 0},
      "tensors": {"input": "x.npy", "weight": "scales.npy", "output": "x.npy"})"),
                       {"weight has shape"}));
  EXPECT_TRUE(mentions(failures_of_case(R"("operator": "add", "tile": [1, 1],
      "tensors": {"a": "scales.npy", "b": "scales.npy", "output": "x.npy"})"),
                       {"output has shape"}));
}

TEST_F(CaseFormat, AttentionsArraysMustFitItsTensors) {
  save("query.npy", lw_f32, {1, 1, 1, 1}, {0});
  save("cache.npy", lw_f32, {1, 1, 3, 1}, {1, -1, 9});
  save("two.npy", lw_s32, {1}, {2});
  const auto failures_with = [&](const std::string& tensor) {
    return failures_of_case(R"("operator": "attention", "parameters": {"scale": 1}, "tensors": {"query": "query.npy",
        "key": "cache.npy", "value": "cache.npy", "output": "query.npy", )" +
                            tensor + "}");
  };
  EXPECT_EQ(failures_with(R"("key_counts": "two.npy")"), "");
  EXPECT_TRUE(mentions(failures_with(R"("key_counts": null)"), {"output", "differ"}));
  EXPECT_TRUE(mentions(failures_with(R"("sinks": "two.npy")"), {"sinks must be f32"}));
  EXPECT_TRUE(mentions(failures_with(R"("log_sums": "x.npy")"), {"log_sums has shape [2, 3], not [1, 1, 1]"}));
  EXPECT_TRUE(mentions(failures_with(R"("mask": "scales.npy")"), {"mask has shape [2, 1]"}));
}

}  // namespace
}  // namespace lanewise::test
