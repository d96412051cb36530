# Each misuse of an element type must fail to compile, with a message that says why.

kiln_expect_refusal(records NOT_TRIVIALLY_COPYABLE "copied as bytes, so they must be trivially copyable")
kiln_expect_refusal(records HOST_STRINGS "copied as bytes, so they must be trivially copyable")
kiln_expect_refusal(records POINTER "an element is bool, a fixed-width number, a struct or a union")
kiln_expect_refusal(records SUM_OF_STRUCTS "structs and unions are not numbers")
kiln_expect_refusal(records FOREIGN_ALTERNATIVE "exactly one of the variant's alternatives")
kiln_expect_refusal(records MISPLACED_DESCRIPTION "KILN_STRUCT belongs in the struct's namespace")

# The tests compile this themselves; the target tells editors and clang-tidy its flags.
add_library(kiln_refused_records OBJECT EXCLUDE_FROM_ALL records/refused/cases.cpp)
target_link_libraries(kiln_refused_records PRIVATE kiln::kiln)
