// Configures kiln's private copy of OpenBLAS.
//
// It reads the environment as it loads. The linker sends those reads here, which leaves the real
// environment, and any other copy of OpenBLAS, as they are.
#include <cblas.h>

#include <cstdlib>
#include <string_view>

#include "libraries/openblas/openblas.hpp"

// Only a build for several processors has these.
extern "C" [[gnu::weak]] void gotoblas_dynamic_init();
extern "C" [[gnu::weak]] void gotoblas_dynamic_quit();

namespace kiln::openblas {
namespace {

const char* chosen_kernels = nullptr;

/// Idle threads spin for two to this power of cycles. The default, a tenth of a second, would take
/// processors from the kernels that follow a product.
constexpr const char* spin_exponent = "19";

const char* read_setting(const char* name) {
  const std::string_view key = name;
  const char* threads = secure_getenv("KILN_THREADS");
  if (key == "OPENBLAS_NUM_THREADS" && threads != nullptr && *threads != '\0') return threads;
  if (const char* value = secure_getenv(name)) return value;
  if (key == "OPENBLAS_THREAD_TIMEOUT") return spin_exponent;
  return key == "OPENBLAS_CORETYPE" ? chosen_kernels : nullptr;
}

const char* kernels_for_features() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") &&
      __builtin_cpu_supports("avx512dq")) {
    return "SkylakeX";
  }
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return "Haswell";
#endif
  return nullptr;
}

}  // namespace

void choose_kernels() {
  // It takes any model that is newer than itself for a Pentium 4.
  const bool is_unknown = std::string_view(openblas_get_corename()) == "Prescott";
  if (!is_unknown || gotoblas_dynamic_init == nullptr || gotoblas_dynamic_quit == nullptr) return;
  chosen_kernels = kernels_for_features();
  gotoblas_dynamic_quit();
  gotoblas_dynamic_init();
}

}  // namespace kiln::openblas

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming): the linker's name.
extern "C" const char* __wrap_getenv(const char* name) {
  return kiln::openblas::read_setting(name);
}
