// Keeps each thread's open scopes, which generators and coroutines may leave in any order.
#include "scopes.hpp"

#include <algorithm>
#include <deque>
#include <ranges>

namespace kiln::python {
namespace {

class OpenScope {
 public:
  explicit OpenScope(Setting setting) : setting_(std::move(setting)) {
    if (const auto* device = std::get_if<Device>(&setting_)) scope_.emplace<DeviceScope>(*device);
    if (const auto* stream = std::get_if<Stream>(&setting_)) scope_.emplace<StreamScope>(*stream);
    if (const auto* memory = std::get_if<Memory>(&setting_)) scope_.emplace<MemoryScope>(*memory);
    if (const auto* math = std::get_if<FastMath>(&setting_))
      scope_.emplace<FastMathScope>(math->enabled);
  }

  const Setting& setting() const { return setting_; }

 private:
  Setting setting_;
  std::variant<std::monostate, DeviceScope, StreamScope, MemoryScope, FastMathScope> scope_;
};

/// The library's scopes must end innermost first.
class OpenScopes {
 public:
  OpenScopes() = default;
  OpenScopes(const OpenScopes&) = delete;
  OpenScopes& operator=(const OpenScopes&) = delete;
  ~OpenScopes() {
    while (!scopes_.empty()) scopes_.pop_back();
  }

  void enter(const Setting& setting) { scopes_.emplace_back(setting); }

  void leave(const Setting& setting) {
    if (std::ranges::count(scopes_, setting, &OpenScope::setting) == 0)
      throw Error("with: this thread is not in that scope; leave it on the thread that entered it");
    std::vector<Setting> inner;
    for (; scopes_.back().setting() != setting; scopes_.pop_back())
      inner.push_back(scopes_.back().setting());
    scopes_.pop_back();
    for (const Setting& kept : std::views::reverse(inner)) enter(kept);
  }

 private:
  std::deque<OpenScope> scopes_;
};

OpenScopes& open_scopes() {
  thread_local OpenScopes scopes;
  return scopes;
}

}  // namespace

void enter(const Setting& setting) { open_scopes().enter(setting); }
void leave(const Setting& setting) { open_scopes().leave(setting); }

}  // namespace kiln::python
