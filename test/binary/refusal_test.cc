// Each bad call gets its status, and a message that names the call and the cause.
#include <gtest/gtest.h>
#include <lanewise.h>

#include <cmath>
#include <cstdint>

#include "test/binary/checker.h"

namespace lanewise::test {
namespace {

constexpr const char* kCreate = "lw_create_binary_nd";
constexpr const char* kReshape = "lw_reshape_binary_nd";
constexpr const char* kSetup = "lw_setup_binary_nd";

class BinaryRefusal : public testing::Test {
 protected:
  void SetUp() override { ASSERT_TRUE(succeeds(create({lw_binary_rsub}, kF32, kF32, kF32, op_))); }

  static lw_status try_create(const Binary& binary, lw_format a, lw_format b, lw_format output) {
    Operator op;
    return create(binary, a, b, output, op);
  }
  static lw_status try_create(const Binary& binary, lw_format all) { return try_create(binary, all, all, all); }
  lw_status reshape(const Layout& a, const Layout& b, const Layout& output) {
    return lw_reshape_binary_nd(op_, a.get(), b.get(), output.get());
  }

  Operator op_;
  const Layout four_{Dims{4}};
  float data_[16] = {};
};

TEST_F(BinaryRefusal, UnknownKindOrFlags) {
  EXPECT_TRUE(invalid(try_create({static_cast<lw_binary_kind>(binary_kinds().size())}, kF32), {kCreate, "kind"}));
  EXPECT_TRUE(invalid(try_create({static_cast<lw_binary_kind>(-1)}, kF32), {kCreate, "kind"}));
  for (const uint32_t flags : {LW_FLAG_SATURATE, LW_FLAG_FAST_MATH, 1U << 31}) {
    lw_operator_t op = op_;
    EXPECT_TRUE(invalid(lw_create_binary_nd(lw_binary_add, nullptr, kF32, kF32, kF32, nullptr, flags, &op), {"flags"}));
    EXPECT_EQ(op, nullptr);
  }
}

TEST_F(BinaryRefusal, TypesThatAreNotOperands) {
  for (const lw_datatype type : {lw_datatype_undefined, lw_u16, lw_u32, lw_u64, lw_s4, lw_u4, lw_f8e4m3fn, lw_f8e5m2,
                                 static_cast<lw_datatype>(99)}) {
    const char* name = type == 99 ? "99" : lw_datatype_name(type);
    EXPECT_TRUE(invalid(try_create({lw_binary_rsub}, plain(type), kF32, kF32), {kCreate, "a.datatype", name}));
    EXPECT_TRUE(invalid(try_create({lw_binary_rsub}, kF32, plain(type), kF32), {kCreate, "b.datatype", name}));
    EXPECT_TRUE(invalid(try_create({lw_binary_rsub}, kS32, kS32, plain(type)), {kCreate, "output", name}));
    lw_datatype promoted = lw_f16;
    EXPECT_TRUE(invalid(lw_promote_types(type, lw_f32, &promoted), {"lw_promote_types", name}));
    EXPECT_TRUE(invalid(lw_promote_types(lw_f32, type, &promoted), {"lw_promote_types", name}));
    EXPECT_EQ(promoted, lw_f16);
  }
}

TEST_F(BinaryRefusal, CastsThatLoseTheKindOfNumber) {
  EXPECT_TRUE(invalid(try_create({lw_binary_rsub}, kF32, kF32, kS32), {kCreate, "output", "s32", "f32"}));
  EXPECT_TRUE(invalid(try_create({lw_binary_rsub}, plain(lw_c64), kF32, kF32), {kCreate, "output", "c64"}));
  EXPECT_TRUE(invalid(try_create({lw_binary_rsub, real_alpha(1)}, kS32), {kCreate, "alpha", "s32"}));
  EXPECT_TRUE(invalid(try_create({lw_binary_rsub, real_alpha(1)}, kS32, kS32, kF32), {kCreate, "alpha"}));
  EXPECT_TRUE(invalid(try_create({lw_binary_rsub, complex_alpha(1, 0)}, kF32), {kCreate, "alpha"}));
}

TEST_F(BinaryRefusal, KindsThatThePromotedTypeLacks) {
  EXPECT_TRUE(invalid(try_create({lw_binary_minimum}, plain(lw_c64)), {kCreate, "minimum"}));
  EXPECT_TRUE(invalid(try_create({lw_binary_copysign}, kS32), {kCreate, "copysign"}));
  EXPECT_TRUE(invalid(try_create({lw_binary_swiglu}, plain(lw_f64)), {kCreate, "f64"}));
}

// BinaryKind.TakesExactlyTheAllowedTypes tries all other mixes.
TEST_F(BinaryRefusal, BoolOnTheWrongSide) {
  const lw_format boolean = plain(lw_bool);
  EXPECT_TRUE(invalid(try_create({lw_binary_add}, kF32, kF32, boolean), {kCreate, "output"}));
  EXPECT_TRUE(invalid(try_create({lw_binary_add}, boolean, boolean, kS32), {kCreate, "bool"}));
  for (const lw_binary_kind kind : binary_kinds()) {
    if (!gives_bool(kind)) continue;
    EXPECT_TRUE(invalid(try_create({kind}, kF32, kF32, plain(lw_u8)), {kCreate, "output"}));
    EXPECT_TRUE(invalid(try_create({kind, {}, lw_range{0, 1}}, kF32, kF32, boolean), {kCreate, "output_range"}));
  }
}

TEST_F(BinaryRefusal, AlphaThatDoesNotApply) {
  for (const lw_binary_kind kind : binary_kinds()) {
    if (takes_alpha(kind)) continue;
    EXPECT_TRUE(invalid(try_create({kind, integer_alpha(1)}, kF32, kF32, plain(usual_output(kind, lw_f32))),
                        {kCreate, "alpha"}));
  }
  for (const lw_scalar alpha : {lw_scalar{lw_f32, 1, 0, 0}, lw_scalar{}, lw_scalar{lw_s64, 2, 0, 0},
                                lw_scalar{lw_s64, 0, 2, 0}, lw_scalar{lw_f64, 0, 0, 2}, lw_scalar{lw_f64, 1, 1, 0},
                                lw_scalar{lw_c128, 1, 1, 1}, lw_scalar{lw_s64, NAN, 0, 1}}) {
    EXPECT_TRUE(invalid(try_create({lw_binary_add, alpha}, plain(lw_c128)), {kCreate, "alpha"}));
  }
}

TEST_F(BinaryRefusal, BadFormats) {
  for (const lw_format format : {lw_format{lw_qs8, 0, 0}, lw_format{lw_qs8, -1, 0}, lw_format{lw_qs8, NAN, 0},
                                 lw_format{lw_qs8, 0x1p127F, 0}, lw_format{lw_u8, 1 / 255.0F, 0}}) {
    EXPECT_TRUE(invalid(try_create({lw_binary_add}, format, kF32, kF32), {kCreate, "a.scale"}));
    EXPECT_TRUE(invalid(try_create({lw_binary_add}, kF32, format, kF32), {kCreate, "b.scale"}));
    EXPECT_TRUE(invalid(try_create({lw_binary_add}, kS32, kS32, format), {kCreate, "output.scale"}));
  }
  for (const lw_format format : {lw_format{lw_qs8, 1, 128}, lw_format{lw_qu8, 1, -1}, lw_format{lw_f32, 0, 1}}) {
    EXPECT_TRUE(invalid(try_create({lw_binary_add}, kF32, format, kF32), {kCreate, "zero_point"}));
  }
}

TEST_F(BinaryRefusal, BadRanges) {
  const auto with_range = [](lw_datatype type, double min, double max) {
    return invalid(try_create({lw_binary_add, {}, lw_range{min, max}}, plain(type)), {kCreate, "output_range"});
  };
  EXPECT_TRUE(with_range(lw_f32, 1, 0));
  EXPECT_TRUE(with_range(lw_f32, NAN, 1));
  EXPECT_TRUE(with_range(lw_f64, 0, NAN));
  EXPECT_TRUE(with_range(lw_f32, 0.1, 0.1));
  EXPECT_TRUE(with_range(lw_f16, 70000, 80000));
  EXPECT_TRUE(with_range(lw_s32, 0.25, 0.75));
  EXPECT_TRUE(with_range(lw_u8, -5, -1));
  EXPECT_TRUE(with_range(lw_s64, 0x1p63, INFINITY));
  EXPECT_TRUE(with_range(lw_c64, 0, 1));
}

TEST_F(BinaryRefusal, NullPointers) {
  const lw_layout* four = four_.get();
  const lw_layout no_dims{1, nullptr, nullptr};
  EXPECT_TRUE(missing(lw_create_binary_nd(lw_binary_add, nullptr, kF32, kF32, kF32, nullptr, 0, nullptr), {"op_out"}));
  EXPECT_TRUE(missing(lw_reshape_binary_nd(nullptr, four, four, four), {kReshape, "op"}));
  EXPECT_TRUE(missing(lw_reshape_binary_nd(op_, nullptr, four, four), {kReshape, " a "}));
  EXPECT_TRUE(missing(lw_reshape_binary_nd(op_, four, nullptr, four), {kReshape, " b "}));
  EXPECT_TRUE(missing(lw_reshape_binary_nd(op_, four, four, nullptr), {kReshape, "output"}));
  EXPECT_TRUE(missing(lw_reshape_binary_nd(op_, four, &no_dims, four), {kReshape, "dims"}));

  ASSERT_TRUE(succeeds(reshape(four_, four_, four_)));
  EXPECT_TRUE(missing(lw_setup_binary_nd(nullptr, data_, data_, data_), {kSetup, "op"}));
  EXPECT_TRUE(missing(lw_setup_binary_nd(op_, nullptr, data_, data_), {kSetup, " a "}));
  EXPECT_TRUE(missing(lw_setup_binary_nd(op_, data_, nullptr, data_), {kSetup, " b "}));
  EXPECT_TRUE(missing(lw_setup_binary_nd(op_, data_, data_, nullptr), {kSetup, "output"}));

  // An operand that has elements needs its data, also when the output has none.
  ASSERT_TRUE(succeeds(reshape(Dims{2, 1, 0}, Dims{2, 1, 1}, Dims{2, 1, 0})));
  EXPECT_TRUE(missing(lw_setup_binary_nd(op_, nullptr, nullptr, nullptr), {kSetup, " b "}));

  size_t rank = 0;
  size_t dims[LW_MAX_RANK];
  EXPECT_TRUE(missing(lw_promote_types(lw_f32, lw_f32, nullptr), {"lw_promote_types", "promoted_out"}));
  EXPECT_TRUE(missing(lw_broadcast_shapes(nullptr, four, &rank, dims), {"lw_broadcast_shapes"}));
  EXPECT_TRUE(missing(lw_broadcast_shapes(four, nullptr, &rank, dims), {"lw_broadcast_shapes"}));
  EXPECT_TRUE(missing(lw_broadcast_shapes(four, four, nullptr, dims), {"lw_broadcast_shapes", "rank_out"}));
  EXPECT_TRUE(missing(lw_broadcast_shapes(four, four, &rank, nullptr), {"lw_broadcast_shapes", "dims_out"}));
}

TEST_F(BinaryRefusal, RankNine) {
  const Layout nine(Dims(9, 1));
  EXPECT_TRUE(invalid(reshape(nine, four_, four_), {kReshape, "a.rank", "9"}));
  EXPECT_TRUE(invalid(reshape(four_, nine, four_), {kReshape, "b.rank", "9"}));
  EXPECT_TRUE(invalid(reshape(four_, four_, nine), {kReshape, "output.rank", "9"}));
}

TEST_F(BinaryRefusal, ShapesThatDoNotBroadcast) {
  for (const Dims& dims : {Dims{3}, Dims{0}, Dims{4, 2}}) {
    EXPECT_TRUE(invalid(reshape(dims, four_, four_), {kReshape, "broadcast"}));
    size_t rank = 77;
    size_t shape[LW_MAX_RANK] = {77};
    EXPECT_TRUE(invalid(lw_broadcast_shapes(Layout(dims).get(), four_.get(), &rank, shape), {"lw_broadcast_shapes"}));
    EXPECT_EQ(rank, 77U);
    EXPECT_EQ(shape[0], 77U);
  }
}

TEST_F(BinaryRefusal, AnOutputThatIsNotTheBroadcastShape) {
  for (const Dims& dims : {Dims{}, Dims{1}, Dims{5}, Dims{0}, Dims{1, 4}, Dims{2, 4}}) {
    EXPECT_TRUE(invalid(reshape(four_, Dims{1}, dims), {kReshape, "output", "broadcast"}));
  }
  EXPECT_TRUE(invalid(reshape(Dims{0, 2}, Dims{1, 2}, Dims{0, 3}), {kReshape, "output"}));
}

TEST_F(BinaryRefusal, SizesThatOverflow) {
  const size_t root = size_t{1} << (4 * sizeof(size_t));
  EXPECT_TRUE(invalid(reshape(Dims{root, 1}, Dims{1, root}, Dims{root, root}), {kReshape, "overflow"}));
  EXPECT_TRUE(invalid(reshape(Dims{SIZE_MAX / 3}, Dims{}, Dims{SIZE_MAX / 3}), {kReshape, "overflow"}));
  for (const ptrdiff_t stride : {PTRDIFF_MAX / 2, PTRDIFF_MAX / 8, PTRDIFF_MIN}) {
    EXPECT_TRUE(invalid(reshape({{4}, {stride}}, four_, four_), {kReshape, "overflow"}));
  }
}

TEST_F(BinaryRefusal, OutputStridesThatShareElements) {
  const Dims dims{3, 4};
  for (const Strides& strides : {Strides{0, 1}, Strides{4, 0}, Strides{3, 1}, Strides{-3, 1}, Strides{1, 1}, {2, 3}}) {
    EXPECT_TRUE(invalid(reshape(dims, dims, {dims, strides}), {kReshape, "output", "stride"}));
  }
  EXPECT_TRUE(succeeds(reshape(dims, dims, {dims, {7, 2}})));
}

TEST_F(BinaryRefusal, AnOutputThatPartlyOverlapsAnInput) {
  ASSERT_TRUE(succeeds(reshape(four_, four_, four_)));
  EXPECT_TRUE(invalid(lw_setup_binary_nd(op_, data_, data_ + 8, data_ + 3), {kSetup, "overlap"}));
  EXPECT_TRUE(invalid(lw_setup_binary_nd(op_, data_, data_ + 8, data_ + 5), {kSetup, "overlap"}));
  EXPECT_TRUE(succeeds(lw_setup_binary_nd(op_, data_, data_ + 8, data_ + 4)));

  // The same pointer is not enough: the layout and the element size must be the same too.
  ASSERT_TRUE(succeeds(reshape(four_, Dims{1}, four_)));
  EXPECT_TRUE(invalid(lw_setup_binary_nd(op_, data_ + 8, data_, data_), {kSetup, "overlap"}));
  ASSERT_TRUE(succeeds(create({lw_binary_add}, plain(lw_f16), kF32, kF32, op_)));
  ASSERT_TRUE(succeeds(reshape(four_, four_, four_)));
  EXPECT_TRUE(invalid(lw_setup_binary_nd(op_, data_, data_ + 8, data_), {kSetup, "overlap"}));
}

TEST_F(BinaryRefusal, StepsOutOfOrder) {
  EXPECT_TRUE(out_of_order(lw_setup_binary_nd(op_, data_, data_, data_), {kSetup, "reshape"}));
  EXPECT_TRUE(out_of_order(run_here(op_), {"lw_run_operator"}));
  ASSERT_TRUE(succeeds(reshape(four_, four_, four_)));
  ASSERT_TRUE(succeeds(lw_setup_binary_nd(op_, data_, data_, data_)));

  ASSERT_NE(lw_setup_binary_nd(op_, nullptr, data_, data_), lw_status_success);
  EXPECT_TRUE(out_of_order(run_here(op_), {"lw_run_operator"}));
  ASSERT_TRUE(succeeds(lw_setup_binary_nd(op_, data_, data_, data_)));
  EXPECT_TRUE(succeeds(run_here(op_)));

  ASSERT_NE(reshape(four_, four_, Dims{5}), lw_status_success);
  EXPECT_TRUE(out_of_order(run_here(op_), {"lw_run_operator"}));
  EXPECT_TRUE(out_of_order(lw_setup_binary_nd(op_, data_, data_, data_), {kSetup}));
}

TEST_F(BinaryRefusal, AnOperatorOfAnotherFamily) {
  ASSERT_TRUE(succeeds(lw_create_unary_nc(lw_unary_abs, nullptr, kF32, kF32, nullptr, 0, op_.out())));
  EXPECT_TRUE(invalid(reshape(four_, four_, four_), {kReshape, "unary"}));
  EXPECT_TRUE(invalid(lw_setup_binary_nd(op_, data_, data_, data_), {kSetup, "unary"}));
}

}  // namespace
}  // namespace lanewise::test
