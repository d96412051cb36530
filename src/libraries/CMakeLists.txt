# Vendor libraries: optional modules that kiln loads at run time.
