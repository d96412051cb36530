# The program answers some of the backends' calls itself.
target_link_options(kiln_failures_tests PRIVATE
  LINKER:--export-dynamic-symbol=cl*,--export-dynamic-symbol=LLVM*)
