// Lanewise for C++17: owners of the operators in lanewise.h, and its one-shots. That header is the reference manual.
//
//   lw::Binary add(lw_binary_add, lw_f32, lw_f16, lw_f32);
//   if (add.reshape({128, 768}, {768}) || add.setup(x, bias, y) || add.run(threadpool)) puts(lw_last_error());
//
// Nothing here throws or allocates. Success is zero, so steps chain with ||. An owner whose create failed returns that
// status from every step and leaves lw_last_error alone, so one check covers them all.
#ifndef LANEWISE_HPP_
#define LANEWISE_HPP_

#include "lanewise/expressions.hpp"
#include "lanewise/fused.hpp"
#include "lanewise/one_shots.hpp"
#include "lanewise/operators.hpp"

#endif  // LANEWISE_HPP_
