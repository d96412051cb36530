// Links objects with ORC, against the libraries that this module depends on.
#include "backends/cpu/linker.hpp"

#include <dlfcn.h>

#include <cstdint>

#include "backends/cpu/llvm.hpp"
#include "core/format.hpp"

namespace kiln::cpu {
namespace {

/// The module is loaded with local symbols, so only its own handle reaches its dependencies.
void* find_symbol(const char* name) {
  static void* const self = [] {
    static const char anchor = 0;
    Dl_info info{};
    return dladdr(&anchor, &info) == 0 ? nullptr : dlopen(info.dli_fname, RTLD_NOW | RTLD_NOLOAD);
  }();
  return dlsym(self, name);
}

LLVMErrorRef define_externals(LLVMOrcDefinitionGeneratorRef /*generator*/, void* /*context*/,
                              LLVMOrcLookupStateRef* /*state*/, LLVMOrcLookupKind /*kind*/,
                              LLVMOrcJITDylibRef library, LLVMOrcJITDylibLookupFlags /*flags*/,
                              LLVMOrcCLookupSet wanted, std::size_t count) {
  std::vector<LLVMOrcCSymbolMapPair> found;
  for (std::size_t i = 0; i < count; ++i) {
    const void* address = find_symbol(LLVMOrcSymbolStringPoolEntryStr(wanted[i].Name));
    if (address == nullptr) continue;
    LLVMOrcRetainSymbolStringPoolEntry(wanted[i].Name);
    found.push_back(
        {wanted[i].Name,
         {reinterpret_cast<std::uintptr_t>(address), {LLVMJITSymbolGenericFlagsExported, 0}}});
  }
  if (found.empty()) return nullptr;
  LLVMOrcMaterializationUnitRef unit = LLVMOrcAbsoluteSymbols(found.data(), found.size());
  LLVMErrorRef error = LLVMOrcJITDylibDefine(library, unit);
  if (error != nullptr) LLVMOrcDisposeMaterializationUnit(unit);
  return error;
}

void collect_error(void* errors, LLVMErrorRef error) {
  *static_cast<std::string*>(errors) += take_message(error) + "; ";
}

void check(LLVMErrorRef error, std::string_view causes = {}) {
  if (error == nullptr) return;
  fail<DeviceError>("compile: LLVM cannot load a kernel: {}{}", causes, take_message(error));
}

}  // namespace

void Linker::dispose(LLVMOrcLLJITRef jit) { LLVMConsumeError(LLVMOrcDisposeLLJIT(jit)); }

void Linker::start() {
  LLVMOrcLLJITRef jit = nullptr;
  check(LLVMOrcCreateLLJIT(&jit, nullptr));
  jit_.reset(jit);
  LLVMOrcExecutionSessionSetErrorReporter(LLVMOrcLLJITGetExecutionSession(jit), collect_error,
                                          &errors_);
}

LLVMOrcJITDylibRef Linker::take_library() {
  if (!empty_libraries_.empty()) {
    LLVMOrcJITDylibRef library = empty_libraries_.back();
    empty_libraries_.pop_back();
    return library;
  }
  const std::string name = fmt::format("kernel{}", library_count_++);
  // Unloading must not allocate.
  if (empty_libraries_.capacity() < library_count_) empty_libraries_.reserve(2 * library_count_);
  LLVMOrcJITDylibRef library = LLVMOrcExecutionSessionCreateBareJITDylib(
      LLVMOrcLLJITGetExecutionSession(jit_.get()), name.c_str());
  LLVMOrcJITDylibAddGenerator(
      library, LLVMOrcCreateCustomCAPIDefinitionGenerator(define_externals, nullptr, nullptr));
  return library;
}

LLVMOrcExecutorAddress Linker::look_up(LLVMOrcJITDylibRef library, const char* symbol) {
  struct Result {
    LLVMErrorRef error = nullptr;
    LLVMOrcExecutorAddress address = 0;
  } result;
  const auto receive = [](LLVMErrorRef error, LLVMOrcCSymbolMapPairs symbols, std::size_t count,
                          void* destination) {
    *static_cast<Result*>(destination) = {error, count == 0 ? 0 : symbols[0].Sym.Address};
  };
  const Owned<LLVMOrcSymbolStringPoolEntryRef, LLVMOrcReleaseSymbolStringPoolEntry> name(
      LLVMOrcLLJITMangleAndIntern(jit_.get(), symbol));
  LLVMOrcCJITDylibSearchOrderElement scope{library, LLVMOrcJITDylibLookupFlagsMatchAllSymbols};
  LLVMOrcCLookupSetElement wanted{name.get(), LLVMOrcSymbolLookupFlagsRequiredSymbol};
  // The session has no threads, so it has linked the object and answered when this returns.
  LLVMOrcExecutionSessionLookup(LLVMOrcLLJITGetExecutionSession(jit_.get()),
                                LLVMOrcLookupKindStatic, &scope, 1, &wanted, 1, receive, &result);
  check(result.error, errors_);
  return result.address;
}

Linker::Code Linker::load(std::string_view object, const char* symbol) {
  const std::scoped_lock lock(mutex_);
  if (!jit_) start();
  errors_.clear();
  LLVMOrcJITDylibRef library = take_library();
  try {
    check(LLVMOrcLLJITAddObjectFile(
        jit_.get(), library,
        LLVMCreateMemoryBufferWithMemoryRangeCopy(object.data(), object.size(), "kernel")));
    const LLVMOrcExecutorAddress entry_point = look_up(library, symbol);
    return {{library, Unload{this}}, entry_point};
  } catch (...) {
    recycle(library);
    throw;
  }
}

void Linker::unload(LLVMOrcJITDylibRef library) noexcept {
  const std::scoped_lock lock(mutex_);
  recycle(library);
}

void Linker::recycle(LLVMOrcJITDylibRef library) noexcept {
  if (LLVMErrorRef error = LLVMOrcJITDylibClear(library)) {
    LLVMConsumeError(error);
  } else {
    empty_libraries_.push_back(library);
  }
}

}  // namespace kiln::cpu
