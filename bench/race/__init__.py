"""Races kiln against NumPy, jax.jit, torch.compile and numexpr."""
