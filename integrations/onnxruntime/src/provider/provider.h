// The execution provider of one session. It claims groups of nodes, and makes a kernel of each.
#pragma once

#include "matching/partition.h"
#include "provider/host_limits.h"
#include "provider/runtime.h"

namespace lanewise_ep {

class Provider : public OrtEp {
 public:
  Provider(const std::string& runtime_version, const Ort::ConstSessionOptions& options, const OrtLogger* logger);

 private:
  void claim_groups(const Ort::ConstGraph& source, OrtEpGraphSupportInfo* claims);

  Claim claim_;
  uint32_t flags_;  // For every fused graph.
  HostLimits limits_;
  Ort::Logger logger_;
  Ort::KernelRegistry in_place_kernels_;
};

}  // namespace lanewise_ep
