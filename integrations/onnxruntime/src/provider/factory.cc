// The library's two entry points, and the factory through which the runtime finds and makes the provider.
#include <memory>
#include <string>

#include "lanewise.h"
#include "provider/provider.h"
#include "provider/runtime.h"

namespace lanewise_ep {
namespace {

// Offers the provider on the first CPU. Its kernels use the session's threads, wherever those run.
void offer_device(OrtEpFactory* factory, const OrtHardwareDevice* const* devices, size_t device_count,
                  OrtEpDevice** offers, size_t most_offers, size_t* offer_count) {
  *offer_count = 0;
  for (size_t i = 0; i < device_count && most_offers > 0; i++) {
    if (Ort::GetApi().HardwareDevice_Type(devices[i]) != OrtHardwareDeviceType_CPU) continue;
    Ort::KeyValuePairs metadata;
    metadata.Add("isa", lw_isa_name());
    Ort::ThrowOnError(Ort::GetEpApi().CreateEpDevice(factory, devices[i], metadata, nullptr, offers));
    *offer_count = 1;
    return;
  }
}

struct Factory : OrtEpFactory {
  std::string runtime_version;
};

Factory make_factory(const char* runtime_version) {
  Factory factory = {{}, runtime_version};
  factory.ort_version_supported = kApiVersion;
  factory.GetName = [](const OrtEpFactory*) noexcept { return kProviderName; };
  factory.GetVendor = [](const OrtEpFactory*) noexcept { return "Lanewise"; };
  factory.GetVendorId = [](const OrtEpFactory*) noexcept { return uint32_t{0}; };
  factory.GetVersion = [](const OrtEpFactory*) noexcept { return lw_version(); };
  factory.GetSupportedDevices = [](OrtEpFactory* self, const OrtHardwareDevice* const* devices, size_t device_count,
                                   OrtEpDevice** offers, size_t most_offers, size_t* offer_count) noexcept {
    return guarded([&] { offer_device(self, devices, device_count, offers, most_offers, offer_count); });
  };
  factory.CreateEp = [](OrtEpFactory* self, const OrtHardwareDevice* const*, const OrtKeyValuePairs* const*, size_t,
                        const OrtSessionOptions* options, const OrtLogger* logger, OrtEp** provider) noexcept {
    const std::string& version = static_cast<Factory*>(self)->runtime_version;
    return guarded(
        [&] { *provider = std::make_unique<Provider>(version, Ort::ConstSessionOptions(options), logger).release(); });
  };
  factory.ReleaseEp = [](OrtEpFactory*, OrtEp* provider) noexcept { delete static_cast<Provider*>(provider); };

  // Tensors stay in the runtime's own memory, so there is nothing to allocate, transfer or wait for.
  factory.CreateAllocator = [](OrtEpFactory*, const OrtMemoryInfo*, const OrtKeyValuePairs*,
                               OrtAllocator** allocator) noexcept { return guarded([&] { *allocator = nullptr; }); };
  factory.ReleaseAllocator = [](OrtEpFactory*, OrtAllocator*) noexcept {};
  factory.CreateDataTransfer = [](OrtEpFactory*, OrtDataTransferImpl** transfer) noexcept {
    return guarded([&] { *transfer = nullptr; });
  };
  factory.IsStreamAware = [](const OrtEpFactory*) noexcept { return false; };
  return factory;
}

}  // namespace
}  // namespace lanewise_ep

extern "C" {

__attribute__((visibility("default"))) OrtStatus* CreateEpFactories(const char* /*registration_name*/,
                                                                    const OrtApiBase* base, const OrtLogger*,
                                                                    OrtEpFactory** factories, size_t most_factories,
                                                                    size_t* factory_count) {
  const OrtApi* api = base->GetApi(lanewise_ep::kApiVersion);
  if (!api) {
    const std::string message =
        std::string("Lanewise needs ONNX Runtime 1.24 or later, but this is ") + base->GetVersionString();
    return base->GetApi(1)->CreateStatus(ORT_FAIL, message.c_str());
  }
  Ort::InitApi(api);
  return lanewise_ep::guarded([&] {
    *factory_count = 0;
    if (most_factories == 0) return;
    factories[0] = new lanewise_ep::Factory(lanewise_ep::make_factory(base->GetVersionString()));
    *factory_count = 1;
  });
}

__attribute__((visibility("default"))) OrtStatus* ReleaseEpFactory(OrtEpFactory* factory) {
  delete static_cast<lanewise_ep::Factory*>(factory);
  return nullptr;
}

}  // extern "C"
