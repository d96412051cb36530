# Each misuse of an element type must fail to compile, with a message that says why.

function(kiln_expect_refusal case reason)
  string(TOLOWER records_refuse_${case} name)
  kiln_add_test(${name} programs ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only -D${case}
    -I${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/refused/cases.cpp)
  set_tests_properties(${name} PROPERTIES PASS_REGULAR_EXPRESSION "error.*${reason}")
endfunction()

kiln_expect_refusal(NOT_TRIVIALLY_COPYABLE "copied as bytes, so they must be trivially copyable")
kiln_expect_refusal(HOST_STRINGS "copied as bytes, so they must be trivially copyable")
kiln_expect_refusal(POINTER "an element is bool, a fixed-width number, a struct or a union")
kiln_expect_refusal(SUM_OF_STRUCTS "structs and unions are not numbers")
kiln_expect_refusal(FOREIGN_ALTERNATIVE "exactly one of the variant's alternatives")
kiln_expect_refusal(MISPLACED_DESCRIPTION "KILN_STRUCT belongs in the struct's namespace")

# The tests compile this themselves; the target tells editors and clang-tidy its flags.
add_library(kiln_refused_records OBJECT EXCLUDE_FROM_ALL records/refused/cases.cpp)
target_link_libraries(kiln_refused_records PRIVATE kiln::kiln)
