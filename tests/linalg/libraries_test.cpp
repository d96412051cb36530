// Loading the vendor libraries, turning them off, and keeping them to themselves.
#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>

#include "linalg/reference.hpp"
#include "runtime/library_loader.hpp"
#include "runtime/linear_algebra.hpp"
#include "runtime/module_loader.hpp"

namespace kiln::test {
namespace {

using ::testing::HasSubstr;

constexpr std::uint64_t abi = library::LinearAlgebra::abi;

TEST(Libraries, SayWhatTheyAre) {
  const LibraryStatus status = runtime::LibrarySlot("openblas", abi).status();
  EXPECT_TRUE(status.available) << status.detail;
  EXPECT_THAT(status.detail, HasSubstr("OpenBLAS 0."));
}

TEST(Libraries, SayWhyTheyAreOff) {
  EXPECT_THAT(runtime::LibrarySlot("absent", abi).status().detail, HasSubstr("has no absent.so"));
  for (const char* module : {"openblas", "cpu"}) {
    runtime::LibrarySlot foreign(module, abi + 1);
    EXPECT_EQ(foreign.find(), nullptr);
    EXPECT_THAT(foreign.status().detail, HasSubstr("is not from this build"));
  }
}

TEST(Libraries, ObeyTheSettingUnlessTheProgramOverridesIt) {
  const auto is_found_with = [](const char* setting) {
    setenv("KILN_DISABLE_LIBRARIES", setting, 1);
    runtime::LibrarySlot slot("openblas", abi);
    const bool found = slot.find() != nullptr;
    if (!found) {
      EXPECT_THAT(slot.status().detail, HasSubstr("KILN_DISABLE_LIBRARIES"));
    }
    slot.set_enabled(true);
    EXPECT_NE(slot.find(), nullptr);
    unsetenv("KILN_DISABLE_LIBRARIES");
    return found;
  };
  EXPECT_FALSE(is_found_with("clblast, openblas"));
  EXPECT_FALSE(is_found_with("all"));
  EXPECT_TRUE(is_found_with("clblast,blas"));
}

TEST(Libraries, CanBeTurnedOffByName) {
  const WithoutLibrary off("openblas");
  const std::vector<LibraryStatus> all = libraries();
  const auto status = std::ranges::find(all, "openblas", &LibraryStatus::name);
  ASSERT_NE(status, all.end());
  EXPECT_FALSE(status->available);
  KILN_EXPECT_ERROR(set_library_enabled("mkl", false), ValueError, "there is no library \"mkl\"");
}

TEST(Libraries, OpenBlasExportsNoSymbol) {
  const std::string path = runtime::module_directories().back() + "/openblas.so";
  void* module = dlopen(path.c_str(), RTLD_NOW | RTLD_NODELETE);
  ASSERT_NE(module, nullptr) << dlerror();
  EXPECT_EQ(dlsym(module, "dgemm_"), nullptr);
  EXPECT_EQ(dlsym(module, "cblas_dgemm"), nullptr);
  dlclose(module);
}

}  // namespace
}  // namespace kiln::test
