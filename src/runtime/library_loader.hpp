// Loads the modules of vendor libraries on first use.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "kiln/libraries.hpp"
#include "runtime/library.hpp"

namespace kiln::runtime {

/// One module, loaded or not. Safe from any thread.
class LibrarySlot {
 public:
  LibrarySlot(std::string_view name, std::uint64_t abi) : name_(name), abi_(abi) {}

  /// Null if the library is turned off, missing or unusable.
  library::Library* find();
  LibraryStatus status();
  void set_enabled(bool enabled);

 private:
  enum class Switch : std::uint8_t { unread, on, off_by_setting, off_by_call };

  Switch read_switch();
  void load();

  std::string name_;
  std::uint64_t abi_;
  std::atomic<Switch> switch_ = Switch::unread;
  std::once_flag loaded_;
  std::unique_ptr<library::Library> library_;
  std::string detail_;
};

/// Adds a slot to those that `kiln::libraries` lists. It lives until the process ends.
LibrarySlot& register_library(std::string_view name, std::uint64_t abi);

/// Defining one, at namespace scope, tells kiln of the module `<name>.so`.
template <class Interface>
class OptionalLibrary {
 public:
  explicit OptionalLibrary(std::string_view name)
      : slot_(&register_library(name, Interface::abi)) {}

  /// Null if the library is turned off, missing or unusable, and `status` then says why.
  Interface* find() const { return static_cast<Interface*>(slot_->find()); }
  LibraryStatus status() const { return slot_->status(); }

 private:
  LibrarySlot* slot_;
};

}  // namespace kiln::runtime
