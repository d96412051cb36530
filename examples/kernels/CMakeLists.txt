# Custom kernels, one program per file.

# kiln rounds each product, and the examples compare its results with their own exactly.
add_compile_options(-ffp-contract=off)
kiln_add_examples()
