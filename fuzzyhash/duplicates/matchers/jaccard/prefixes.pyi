# Only the check kernel uses this module, through its .pxd.
