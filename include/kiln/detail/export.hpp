// Marks the symbols that the shared library exports.
#pragma once

#define KILN_API __attribute__((visibility("default")))
