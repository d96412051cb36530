// Parses, checks, tidies and compiles LLVM IR, turning each of LLVM's failures into an exception.
#include "backends/cpu/compiler.hpp"

#include <llvm-c/Analysis.h>
#include <llvm-c/ErrorHandling.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/Support.h>
#include <llvm-c/Target.h>
#include <llvm-c/Transforms/PassBuilder.h>

#include <array>
#include <cstdio>
#include <tuple>
#include <utility>

#include "backends/cpu/llvm.hpp"
#include "core/format.hpp"

namespace kiln::cpu {
namespace {

/// The text comes vectorised, unrolled and hoisted, so more passes would only add to the wait.
constexpr const char* passes = "function(early-cse,instcombine<no-verify-fixpoint>,simplifycfg)";
constexpr LLVMCodeGenOptLevel code_level = LLVMCodeGenLevelDefault;
/// Raise this with any other change here that alters the objects.
constexpr int revision = 2;

using Context = Owned<LLVMContextRef, LLVMContextDispose>;
using Module = Owned<LLVMModuleRef, LLVMDisposeModule>;

struct FatalError {
  std::string reason;
};

constinit thread_local bool compiling = false;

/// LLVM ends the process if this returns, as it does for other users of the same library.
void on_fatal_error(const char* reason) {
  if (compiling) throw FatalError{reason};
  std::fprintf(stderr, "LLVM ERROR: %s\n", reason);
}

class CompilingScope {
 public:
  CompilingScope() { compiling = true; }
  CompilingScope(const CompilingScope&) = delete;
  CompilingScope& operator=(const CompilingScope&) = delete;
  ~CompilingScope() { compiling = false; }
};

void collect_errors(LLVMDiagnosticInfoRef diagnostic, void* errors) {
  if (LLVMGetDiagInfoSeverity(diagnostic) != LLVMDSError) return;
  *static_cast<std::string*>(errors) += take_message(LLVMGetDiagInfoDescription(diagnostic));
}

[[noreturn]] void reject(std::string_view stage, std::string_view reason) {
  fail<DeviceError>("compile: LLVM cannot {} a kernel: {}", stage, reason);
}

Module parse(LLVMContextRef context, const std::string& text) {
  LLVMMemoryBufferRef buffer =
      LLVMCreateMemoryBufferWithMemoryRange(text.c_str(), text.size(), "kernel", 1);
  LLVMModuleRef parsed = nullptr;
  char* message = nullptr;
  if (LLVMParseIRInContext(context, buffer, &parsed, &message) != 0) {  // Frees the buffer.
    reject("parse", take_message(message));
  }
  Module module(parsed);
  const bool broken = LLVMVerifyModule(parsed, LLVMReturnStatusAction, &message) != 0;
  const std::string reason = take_message(message);
  if (broken) reject("verify", reason);
  return module;
}

void add_attribute(LLVMValueRef function, std::string_view key, std::string_view value) {
  LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(function));
  LLVMAddAttributeAtIndex(
      function, LLVMAttributeFunctionIndex,
      LLVMCreateStringAttribute(context, key.data(), key.size(), value.data(), value.size()));
}

void retarget(LLVMModuleRef module, LLVMTargetMachineRef machine, const Processor& processor) {
  const Owned<LLVMTargetDataRef, LLVMDisposeTargetData> layout(LLVMCreateTargetDataLayout(machine));
  LLVMSetModuleDataLayout(module, layout.get());
  LLVMSetTarget(module, processor.triple.c_str());

  constexpr std::string_view nounwind = "nounwind";
  LLVMAttributeRef no_unwind_tables =
      LLVMCreateEnumAttribute(LLVMGetModuleContext(module),
                              LLVMGetEnumAttributeKindForName(nounwind.data(), nounwind.size()), 0);
  // Most processors with 512-bit registers are tuned to split such vectors in two.
  const std::string width = std::to_string(processor.vector_bytes() * 8);
  for (LLVMValueRef function = LLVMGetFirstFunction(module); function != nullptr;
       function = LLVMGetNextFunction(function)) {
    if (LLVMIsDeclaration(function) != 0) continue;
    LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex, no_unwind_tables);
    add_attribute(function, "prefer-vector-width", width);
    add_attribute(function, "min-legal-vector-width", width);
  }
}

void optimise(LLVMModuleRef module, LLVMTargetMachineRef machine) {
  const Owned<LLVMPassBuilderOptionsRef, LLVMDisposePassBuilderOptions> options(
      LLVMCreatePassBuilderOptions());
  if (LLVMErrorRef error = LLVMRunPasses(module, passes, machine, options.get())) {
    reject("optimise", take_message(error));
  }
}

std::string emit_object(LLVMModuleRef module, LLVMTargetMachineRef machine) {
  LLVMMemoryBufferRef emitted = nullptr;
  char* message = nullptr;
  if (LLVMTargetMachineEmitToMemoryBuffer(machine, module, LLVMObjectFile, &message, &emitted) !=
      0) {
    reject("generate code for", take_message(message));
  }
  const Owned<LLVMMemoryBufferRef, LLVMDisposeMemoryBuffer> object(emitted);
  return {LLVMGetBufferStart(emitted), LLVMGetBufferSize(emitted)};
}

}  // namespace

Processor Processor::host() {
  return {take_message(LLVMGetDefaultTargetTriple()), take_message(LLVMGetHostCPUName()),
          take_message(LLVMGetHostCPUFeatures())};
}

bool Processor::has(std::string_view feature) const {
  return (features + ',').find(fmt::format("+{},", feature)) != std::string::npos;
}

int Processor::vector_bytes() const {
  if (has("avx512f") && has("avx512dq") && has("avx512bw") && has("avx512vl")) return 64;
  return has("avx2") && has("fma") && has("f16c") ? 32 : 16;
}

bool Processor::has_fma() const { return has("fma") || triple.starts_with("aarch64"); }

std::string llvm_version() {
  unsigned major = 0;
  unsigned minor = 0;
  unsigned patch = 0;
  LLVMGetVersion(&major, &minor, &patch);
  return fmt::format("LLVM {}.{}.{}", major, minor, patch);
}

Compiler::Compiler(Processor processor) : processor_(std::move(processor)) {
  static const bool initialised = [] {
    LLVMInstallFatalErrorHandler(on_fatal_error);
    // To save registers, LLVM would run a wide value's vectors one after another, and each would
    // then wait for its own results. Only the whole process can be told not to.
    const std::array options{"kiln", "-misched-regpressure=false"};
    LLVMParseCommandLineOptions(options.size(), options.data(), nullptr);
    return LLVMInitializeNativeTarget() == 0 && LLVMInitializeNativeAsmPrinter() == 0 &&
           LLVMInitializeNativeAsmParser() == 0;
  }();
  char* message = nullptr;
  if (!initialised || LLVMGetTargetFromTriple(processor_.triple.c_str(), &target_, &message) != 0) {
    fail<DeviceError>("LLVM cannot compile for {}: {}", processor_.triple, take_message(message));
  }
}

std::string Compiler::identity() const {
  return fmt::format("{} {} {} {} {} O{} r{}", llvm_version(), processor_.triple, processor_.model,
                     processor_.features, passes, static_cast<int>(code_level), revision);
}

Compiler::Machine Compiler::take_machine() {
  const std::scoped_lock lock(mutex_);
  if (idle_machines_.empty()) {
    return Machine(LLVMCreateTargetMachine(target_, processor_.triple.c_str(),
                                           processor_.model.c_str(), processor_.features.c_str(),
                                           code_level, LLVMRelocPIC, LLVMCodeModelSmall));
  }
  Machine machine = std::move(idle_machines_.back());
  idle_machines_.pop_back();
  return machine;
}

std::string Compiler::compile(const std::string& text) {
  Machine machine = take_machine();
  std::string errors;
  Context context(LLVMContextCreate());
  LLVMContextSetDiagnosticHandler(context.get(), collect_errors, &errors);
  Module module;
  std::string object;
  try {
    const CompilingScope scope;
    module = parse(context.get(), text);
    retarget(module.get(), machine.get(), processor_);
    optimise(module.get(), machine.get());
    object = emit_object(module.get(), machine.get());
  } catch (const FatalError& error) {
    // LLVM's frames were unwound without cleaning up, so what they worked on is unsafe to free.
    std::ignore = module.release();
    std::ignore = context.release();
    std::ignore = machine.release();
    reject("compile", error.reason);
  }
  if (!errors.empty()) reject("generate code for", errors);
  const std::scoped_lock lock(mutex_);
  idle_machines_.push_back(std::move(machine));
  return object;
}

}  // namespace kiln::cpu
