# Each mistake in traced code must fail to compile, with a message that gives the remedy.

function(kiln_expect_traced_refusal case remedy)
  string(TOLOWER trace_refuse_${case} name)
  kiln_add_test(${name} programs ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only -D${case}
    -I${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/refused/cases.cpp)
  set_tests_properties(${name} PROPERTIES PASS_REGULAR_EXPRESSION "error.*${remedy}")
endfunction()

kiln_expect_traced_refusal(PLAIN_IF "use if_, while_, for_ and where")
kiln_expect_traced_refusal(PLAIN_WHILE "use if_, while_, for_ and where")
kiln_expect_traced_refusal(ASSIGNED_VALUE "A Value cannot be assigned to")
kiln_expect_traced_refusal(UPDATED_VALUE "cannot be assigned to")
kiln_expect_traced_refusal(WRITTEN_IN "An In cannot be written")
kiln_expect_traced_refusal(UPDATED_OUT "an Out cannot be read")
kiln_expect_traced_refusal(NAMED_ELEMENT "A named element is a Value")
kiln_expect_traced_refusal(VALUE_FROM_BRANCH "returns nothing")
kiln_expect_traced_refusal(EAGER_CONDITION "so it is a lambda")
kiln_expect_traced_refusal(DIVIDED_INDEX "use floor_divide")
kiln_expect_traced_refusal(PLAIN_PARAMETER "a kernel's parameters are In<T>")

# The tests compile this themselves; the target tells editors and clang-tidy its flags.
add_library(kiln_refused_tracing OBJECT EXCLUDE_FROM_ALL trace/refused/cases.cpp)
target_link_libraries(kiln_refused_tracing PRIVATE kiln::kiln)
