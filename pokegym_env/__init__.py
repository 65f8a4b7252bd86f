"""PokeGym's 3D benchmark. Importing this package registers its ids with Gymnasium and does nothing else."""

from gymnasium import register

from pokegym_env.registration import register_city

__all__: list[str] = []

for _name, _category in (("", None), ("-Nav", "nav"), ("-Interact", "interact"), ("-Locate", "locate")):
    register_city(f"PokeGym{_name}-v0", "env:PokeGymEnv", "vector:PokeGymVectorEnv", category=_category)
register_city("PokeGym-Latent-v0", "latent_env:LatentEnv", "vector:LatentVectorEnv")
register("Alfred-v0", entry_point="pokegym_env.alfred.env:AlfredEnv", nondeterministic=True)
