"""Tests and measures kiln on a machine with an NVIDIA GPU, from a bundle built elsewhere."""
