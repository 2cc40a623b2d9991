"""DDS textures: block compression, mipmaps, cube maps and arrays."""
