// Written by tools/coefficients/generate.py; do not edit. Lowest power first.
#pragma once

#include "src/core/base/precision.h"

namespace lanewise {

template <Precision>
struct Coefficients;
// clang-format off

template <>
struct Coefficients<Precision::kSingle> {
  // 2 e^r, for |r| <= ln(2) / 2.
  static constexpr float kExp[] = {
      0x1p+1f, 0x1.ffffeep+0f, 0x1.fffdc2p-1f, 0x1.555d3cp-2f, 0x1.573b9ap-4f, 0x1.0ec01p-6f};
  // 2 e^r, for |r| <= ln(2) / 2.
  static constexpr float kExpTight[] = {
      0x1p+1f, 0x1p+1f, 0x1.fffffap-1f, 0x1.555492p-2f, 0x1.555a02p-4f, 0x1.123992p-6f,
      0x1.6977f6p-9f};
  // (e^r - 1 - r) / r^2, for |r| <= ln(2) / 2.
  static constexpr float kExpm1[] = {
      0x1.fffffep-2f, 0x1.5554bep-3f, 0x1.55576p-5f, 0x1.121ec2p-7f, 0x1.6b49f6p-10f};
  // Q(r^2) such that 2^r = (Q + r) / (Q - r), for |r| <= 1/2.
  static constexpr float kLogistic[] = {
      0x1.715476p+1f, 0x1.d93082p-4f, -0x1.e3e654p-11f};
  // Q(r^2) such that tanh(r) = r / Q, for |r| <= ln(2) / 4.
  static constexpr float kTanh[] = {
      0x1p+0f, 0x1.55551ep-2f, -0x1.6aa37ap-6f};
  // tanh(a) / a in a^2, for a up to where the result rounds to about 1.
  static constexpr float kTanhRatioAbove[] = {
      0x1p+0f, 0x1.12a88ep-3f, 0x1.cee02cp-9f, 0x1.63d96ep-16f, 0x1.e86ea6p-27f};
  static constexpr float kTanhRatioBelow[] = {
      0x1p+0f, 0x1.dea994p-2f, 0x1.aa31fcp-6f, 0x1.5eb87ap-12f, 0x1.b412f4p-21f};
  // (log(1 + r) - r) / r^2, for r in [-1/4, 1/2].
  static constexpr float kLog[] = {
      -0x1.00001p-1f, 0x1.5555e4p-2f, -0x1.ffe074p-3f, 0x1.9924c6p-3f, -0x1.5865dcp-3f, 0x1.3298a2p-3f,
      -0x1.ee9902p-4f, 0x1.bd4ea2p-5f};
  // (log(1 + t) - t) / t^2, for t in [0, 1].
  static constexpr float kSoftplus[] = {
      -0x1.ffff38p-2f, 0x1.553928p-2f, -0x1.fd49cap-3f, 0x1.891d8ep-3f, -0x1.1b7ee2p-3f, 0x1.48b81p-4f,
      -0x1.f7260ap-6f, 0x1.6a174cp-8f};
  // (sin(r) - r) / r^3 in r^2, for |r| up to just past pi / 2.
  static constexpr float kSin[] = {
      -0x1.55554cp-3f, 0x1.110ebap-7f, -0x1.9f6a9p-13f, 0x1.5d6e34p-19f};
  // 8 (1 - erfc(a)^(1/8)) / a - 1, for a in [0, 4].
  static constexpr float kErf[] = {
      0x1.06eba6p-3f, 0x1.1d34cep-1f, 0x1.11b85ep-6f, -0x1.afa9bcp-5f, -0x1.8fd72cp-10f, 0x1.0e904ep-8f,
      -0x1.79b822p-11f, 0x1.4d2d2p-15f};
  // Phi(-a)^(1/8), for a in [0, 5.75].
  static constexpr float kGelu[] = {
      0x1.d58194p-1f, -0x1.76a2cap-4f, -0x1.0543ap-5f, -0x1.8afcf6p-11f, 0x1.a35fb4p-10f, -0x1.c880c2p-16f,
      -0x1.419b34p-15f, 0x1.cf8ba4p-19f};
  // ((1 - e)^(-1/2) - 1) / e, for e in [-0.07, 0.068].
  static constexpr float kRsqrt[] = {
      0x1.ffff8cp-2f, 0x1.800008p-2f, 0x1.417f8cp-2f, 0x1.18ae0ap-2f};
};

template <>
struct Coefficients<Precision::kHalf> {
  // 2 e^r, for |r| <= ln(2) / 2.
  static constexpr float kExp[] = {
      0x1p+1f, 0x1.0012e6p+1f, 0x1.022148p+0f, 0x1.50c48ap-2f};
  // 2 e^r, for |r| <= ln(2) / 2.
  static constexpr float kExpTight[] = {
      0x1p+1f, 0x1p+1f, 0x1.01f8cep+0f, 0x1.5512a8p-2f};
  // (e^r - 1 - r) / r^2, for |r| <= ln(2) / 2.
  static constexpr float kExpm1[] = {
      0x1.fffe48p-2f, 0x1.56f7ccp-3f, 0x1.572696p-5f};
  // Q(r^2) such that 2^r = (Q + r) / (Q - r), for |r| <= 1/2.
  static constexpr float kLogistic[] = {
      0x1.71550ep+1f, 0x1.d80184p-4f};
  // tanh(a) / a in a^2, for a up to where the result rounds to about 1.
  static constexpr float kTanhRatioAbove[] = {
      0x1.fff98ep-1f, 0x1.a2dbc4p-4f, 0x1.5d84a8p-11f};
  static constexpr float kTanhRatioBelow[] = {
      0x1p+0f, 0x1.bdb192p-2f, 0x1.a2a7e2p-7f};
  // (log(1 + r) - r) / r^2, for r in [-1/4, 1/2].
  static constexpr float kLog[] = {
      -0x1.0001fcp-1f, 0x1.5972ccp-2f, -0x1.064604p-2f, 0x1.1be5d2p-3f};
  // (log(1 + t) - t) / t^2, for t in [0, 1].
  static constexpr float kSoftplus[] = {
      -0x1.fde95p-2f, 0x1.3df152p-2f, -0x1.4f6488p-3f, 0x1.6c1082p-5f};
  // (sin(r) - r) / r^3 in r^2, for |r| up to just past pi / 2.
  static constexpr float kSin[] = {
      -0x1.541ea6p-3f, 0x1.f41206p-8f};
  // 8 (1 - erfc(a)^(1/8)) / a - 1, for a in [0, 4].
  static constexpr float kErf[] = {
      0x1.06a408p-3f, 0x1.1e6a04p-1f, 0x1.a4b39cp-7f, -0x1.d25dcep-5f, 0x1.dceba6p-8f};
  // Phi(-a)^(1/8), for a in [0, 5.75].
  static constexpr float kGelu[] = {
      0x1.d582b8p-1f, -0x1.7783fap-4f, -0x1.fd086ep-6f, -0x1.f8adbep-10f, 0x1.3a5c14p-9f, -0x1.43eb88p-12f,
      0x1.7afe92p-17f};
  // The same for the tanh form of Phi, for a in [0, 5.25].
  static constexpr float kGeluTanh[] = {
      0x1.d57e58p-1f, -0x1.74af3ap-4f, -0x1.10b25cp-5f, 0x1.3a74acp-11f, 0x1.6c5b1cp-10f, -0x1.b6eb1ap-13f,
      0x1.bb66a2p-17f};
  // ((1 - e)^(-1/2) - 1) / e, for e in [-0.07, 0.068].
  static constexpr float kRsqrt[] = {
      0x1.009214p-1f, 0x1.809d12p-2f};
};

struct WideCoefficients {
  // log2((1 + s) / (1 - s)) / s in s^2, for |s| <= 1/5.
  static constexpr double kLog2[] = {
      0x1.71547652ep+1, 0x1.ec709aep-1, 0x1.2778eap-1, 0x1.a4fb14p-2, 0x1.66118cp-2};
  // 2^r, for |r| <= 1/2.
  static constexpr double kExp2[] = {
      0x1p+0, 0x1.62e430bp-1, 0x1.ebfbdcp-3, 0x1.c6aee6p-5, 0x1.3b2d8p-7, 0x1.5f3feap-10,
      0x1.41d54cp-13};
};

struct HalfLaneCoefficients {
  // (e^r - 1 - r) / r^2, for r in [0, ln 2].
  static constexpr float kExp[] = {
      0x1.f2p-2f, 0x1.c08p-3f};
  // The same, for |r| <= ln(2) / 2.
  static constexpr float kExpm1[] = {
      0x1.02p-1f, 0x1.57p-3f};
  // 2 (e^-r - 1 + r) / r^2, for |r| <= ln(2) / 2.
  static constexpr float kDecay[] = {
      0x1.02p+0f, -0x1.55p-2f};
  // (log(1 + r) - r) / r^2, for r in [-1/4, 1/2].
  static constexpr float kLog[] = {
      -0x1.01cp-1f, 0x1.5f8p-2f, -0x1.814p-3f};
  // log(1 + t / 2) / t, for t in [0, 2].
  static constexpr float kSoftplus[] = {
      0x1.ffcp-2f, -0x1.fp-4f, 0x1.fbp-6f, -0x1.1c4p-8f};
  // (sin(r) - r) / r^3 in r^2, for |r| up to just past pi / 2.
  static constexpr float kSin[] = {
      -0x1.544p-3f, 0x1.f64p-8f};
  // 8 (1 - erfc(a)^(1/8)) / a - 1, for a in [0, 2.75].
  static constexpr float kErf[] = {
      0x1.064p-3f, 0x1.214p-1f, -0x1.114p-7f, -0x1.13p-5f};
  // 4 (1 - (1 - tanh(a))^(1/4)) / a - 1, for a in [0, 4].
  static constexpr float kTanh[] = {
      -0x1.3dcp-10f, 0x1.ap-2f, -0x1.d9cp-3f, 0x1.f5p-6f};
  // Phi(-a)^(1/4), for a in [0, 4].
  static constexpr float kGelu[] = {
      0x1.aecp-1f, -0x1.5a8p-3f, -0x1.b8p-5f, 0x1.9bp-7f};
  // The same for the tanh form of Phi.
  static constexpr float kGeluTanh[] = {
      0x1.aecp-1f, -0x1.5cp-3f, -0x1.aacp-5f, 0x1.854p-7f};
};
// clang-format on

}  // namespace lanewise
