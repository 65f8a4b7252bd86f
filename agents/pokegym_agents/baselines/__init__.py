"""The baselines that other agents are compared with. Each has a module, and its templates in `prompts/NAME`.

These modules are not baselines, but parts that several of them share:

- `method`: the base class of the language baselines, with its settings and saved state.
- `templates`: prompt files, and a user's replacements for them.
- `fitness`: scoring and selecting candidates.
- `programs`: code that a model writes, and playing it.

To add a baseline, subclass `Method` as `reflexion.py` does, and list it in `registry.BUILT_IN`.
"""
