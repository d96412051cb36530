// Backends open on demand, fail alone and say why; the default device is never a silent fallback.
#include "runtime/registry.hpp"

#include <dlfcn.h>
#include <gmock/gmock.h>

#include <filesystem>
#include <string>
#include <vector>

#include "kiln/error.hpp"
#include "runtime/mock_driver.hpp"
#include "runtime/module_loader.hpp"
#include "support/files.hpp"

namespace kiln::runtime {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

class Registries : public testing::Test {
 protected:
  backend::Backend open(std::string_view name) {
    opened_.emplace_back(name);
    if (name == "cuda" && !has_cuda_) throw DeviceError("no card");
    if (name == broken_) throw DeviceError("its driver is missing");
    backend::Backend backend{.detail = "a mock"};
    const auto add = [&](bool is_gpu) {
      backend.devices.push_back(
          std::make_unique<MockDriver>(state_, backend::Description{.is_gpu = is_gpu}));
    };
    if (name == "opencl" && has_gpu_) add(true);
    add(name == "cuda");
    return backend;
  }

  bool has_cuda_ = false;
  bool has_gpu_ = false;
  std::string broken_;
  std::vector<std::string> opened_;
  MockDriver::State state_;
  Registry registry_{
      {"cuda", "opencl"}, [this](std::string_view name) { return open(name); }, DiskCache("")};
};

TEST_F(Registries, NamingADeviceOpensItsBackendAloneAndOnce) {
  EXPECT_TRUE(registry_.opened_devices().empty());
  EXPECT_EQ(&registry_.find("cpu"), &registry_.find("cpu"));
  EXPECT_THAT(opened_, ElementsAre("cpu"));
}

TEST_F(Registries, AGpuIsBestAndNeedsNoOtherBackend) {
  has_gpu_ = true;
  EXPECT_EQ(registry_.best().id(), "opencl:0");
  EXPECT_THAT(opened_, ElementsAre("cuda", "opencl"));
  std::vector<std::string> ids;
  for (const Device* device : registry_.devices()) ids.push_back(device->id());
  EXPECT_THAT(ids, ElementsAre("opencl:0", "cpu", "opencl:1"));
}

TEST_F(Registries, CudaIsPreferredToOpenCl) {
  has_cuda_ = has_gpu_ = true;
  EXPECT_EQ(registry_.best().id(), "cuda:0");
  EXPECT_THAT(opened_, ElementsAre("cuda"));
}

TEST_F(Registries, WithoutAGpuTheCpuIsBest) { EXPECT_EQ(registry_.best().id(), "cpu"); }

TEST_F(Registries, AnOpenClCpuIsUsedOnlyByName) {
  broken_ = "cpu";
  EXPECT_THAT([&] { registry_.best(); },
              ThrowsMessage<DeviceError>(
                  HasSubstr("choose from opencl:0; the cuda backend is off: no card; "
                            "the cpu backend is off: its driver is missing")));
  EXPECT_EQ(registry_.find("opencl:0").id(), "opencl:0");
}

TEST_F(Registries, ABrokenBackendDisablesItselfAlone) {
  broken_ = "opencl";
  EXPECT_EQ(registry_.best().id(), "cpu");
  EXPECT_THAT(registry_.statuses(),
              ElementsAre(testing::FieldsAre("cuda", false, "no card"),
                          testing::FieldsAre("opencl", false, "its driver is missing"),
                          testing::FieldsAre("cpu", true, "a mock")));
  EXPECT_THAT(opened_, ElementsAre("cuda", "opencl", "cpu"));
}

TEST_F(Registries, AnAbsentDeviceListsThoseThatExist) {
  for (const std::string id : {"cuda:0", "opencl:1", "opencl", "opencl:-1", "cpu:0", "CPU", ""}) {
    EXPECT_THAT([&] { registry_.find(id); },
                ThrowsMessage<DeviceError>("device: there is no device \"" + id +
                                           "\"; choose from cpu, opencl:0; "
                                           "the cuda backend is off: no card"));
  }
}

class Modules : public testing::Test {
 protected:
  std::string failure() const {
    try {
      open_backend("cpu", {&directory_.path().native(), 1});
    } catch (const DeviceError& error) {
      return error.what();
    }
    return "no failure";
  }

  static std::string real_module() { return module_directories().back() + "/cpu.so"; }

  test::ScratchFolder directory_;
  std::string path_ = directory_ / "cpu.so";
};

TEST_F(Modules, AMissingOneNamesWhereItWasSought) {
  EXPECT_THAT(failure(), HasSubstr("there is no cpu.so in " + directory_.path().string()));
}

TEST_F(Modules, ADamagedOneGivesTheLoadersReason) {
  test::write_file(path_, "not a library");
  EXPECT_THAT(failure(), AllOf(HasSubstr("does not load"), HasSubstr(path_)));
}

TEST_F(Modules, AnotherLibraryIsNotMistakenForOne) {
  Dl_info library{};
  ASSERT_NE(dladdr(dlsym(RTLD_DEFAULT, "gnu_get_libc_version"), &library), 0);
  std::filesystem::create_symlink(library.dli_fname, path_);
  EXPECT_THAT(failure(), HasSubstr("is not a kiln backend"));
}

TEST_F(Modules, OneFromAnotherBuildIsRefused) {
  std::string contents = test::read_file(real_module());
  const std::string version(reinterpret_cast<const char*>(&backend::abi), sizeof(backend::abi));
  for (auto at = contents.find(version); at != std::string::npos; at = contents.find(version, at)) {
    contents[at] ^= 1;
  }
  test::write_file(path_, contents);
  EXPECT_THAT(failure(), HasSubstr("from another build of kiln"));
}

TEST_F(Modules, TheirSymbolsAndTheirDependenciesStayLocal) {
  EXPECT_EQ(open_backend("cpu", module_directories()).devices.size(), 1);
  for (const char* symbol : {backend::module_symbol, "LLVMContextCreate", "Sleef_expf_u10"}) {
    EXPECT_EQ(dlsym(RTLD_DEFAULT, symbol), nullptr) << symbol;
  }
}

}  // namespace
}  // namespace kiln::runtime
