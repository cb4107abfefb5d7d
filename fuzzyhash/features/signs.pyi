# Other kernels call this module through its .pxd; it has no Python names.
