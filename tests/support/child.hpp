// Runs a function in a forked process, so that a crash or a hang can be reported.
#pragma once

#include <functional>
#include <string>

namespace kiln::test {

/// What the function returns; or else what it throws, or how the child ended. The child is killed
/// after that many seconds, which it may renew with `alarm`. With `exits`, it ends as a program
/// does, running the destructors of static objects.
std::string in_child(const std::function<std::string()>& function, bool exits = false,
                     int seconds = 120);

}  // namespace kiln::test
