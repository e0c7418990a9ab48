"""What the kernels stand on."""
