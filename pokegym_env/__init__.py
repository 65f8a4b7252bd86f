"""PokeGym's 3D benchmark. Importing this package registers its ids with Gymnasium and does nothing else."""

from gymnasium import register

__all__: list[str] = []

for _name, _category in (("", None), ("-Nav", "nav"), ("-Interact", "interact"), ("-Locate", "locate")):
    register(f"PokeGym{_name}-v0", entry_point="pokegym_env.env:PokeGymEnv", kwargs={"category": _category})
register("PokeGym-Latent-v0", entry_point="pokegym_env.latent_env:LatentEnv")
register("Alfred-v0", entry_point="pokegym_env.alfred.env:AlfredEnv", nondeterministic=True)
