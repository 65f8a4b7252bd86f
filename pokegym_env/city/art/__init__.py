"""The city's textures and meshes, all made in code. Each mesh is built once and then shared."""
