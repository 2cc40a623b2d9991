"""Where to compute: devices, and the engines that run a network on them."""
