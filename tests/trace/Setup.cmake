# Each mistake in traced code must fail to compile, with a message that gives the remedy.

kiln_expect_refusal(trace PLAIN_IF "use if_, while_, for_ and where")
kiln_expect_refusal(trace PLAIN_WHILE "use if_, while_, for_ and where")
kiln_expect_refusal(trace ASSIGNED_VALUE "A Value cannot be assigned to")
kiln_expect_refusal(trace UPDATED_VALUE "cannot be assigned to")
kiln_expect_refusal(trace WRITTEN_IN "An In cannot be written")
kiln_expect_refusal(trace UPDATED_OUT "an Out cannot be read")
kiln_expect_refusal(trace NAMED_ELEMENT "A named element is a Value")
kiln_expect_refusal(trace VALUE_FROM_BRANCH "returns nothing")
kiln_expect_refusal(trace EAGER_CONDITION "so it is a lambda")
kiln_expect_refusal(trace DIVIDED_INDEX "use floor_divide")
kiln_expect_refusal(trace PLAIN_PARAMETER "a kernel's parameters are In<T>")

# The tests compile this themselves; the target tells editors and clang-tidy its flags.
add_library(kiln_refused_tracing OBJECT EXCLUDE_FROM_ALL trace/refused/cases.cpp)
target_link_libraries(kiln_refused_tracing PRIVATE kiln::kiln)
