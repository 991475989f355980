// ONNX Runtime's API. The plug-in does not link the runtime, but is handed its table of functions when it is loaded.
#pragma once

#define ORT_API_MANUAL_INIT
#include <onnxruntime_cxx_api.h>

#include <exception>
#include <string>

static_assert(ORT_API_VERSION >= 24, "The plug-in needs the headers of ONNX Runtime 1.24 or later");

namespace lanewise_ep {

// The version of the API that the plug-in asks for and implements, whatever headers it is built with.
constexpr uint32_t kApiVersion = 24;

constexpr const char* kProviderName = "LanewiseExecutionProvider";

// Runs the body of a callback. The runtime calls through C, so an exception must become a status.
template <typename Body>
OrtStatus* guarded(const Body& body) noexcept {
  try {
    body();
    return nullptr;
  } catch (const Ort::Exception& error) {
    return Ort::GetApi().CreateStatus(error.GetOrtErrorCode(), error.what());
  } catch (const std::exception& error) {
    return Ort::GetApi().CreateStatus(ORT_FAIL, (std::string("Lanewise: ") + error.what()).c_str());
  }
}

}  // namespace lanewise_ep
