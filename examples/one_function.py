"""A board-game agent that is one function. It asks the run's model for each move.

pokegym run --agent examples/one_function.py:act --model openai:gpt-4o --env FourInARow-v0 --out runs/function
"""


def act(observation, info, context):
    names = context.action_names
    legal = [name for name, allowed in zip(names, info["action_mask"], strict=True) if allowed]
    prompt = f"{context.describe(observation)}\nReply with one of these, and nothing else: {', '.join(legal)}"
    move = context.model.ask(prompt, system=context.rules).answer
    if move not in legal:
        context.note_invalid_reply(move, "It is not a legal move.")
        context.note_fallback()
        move = context.rng.choice(legal)
    return names.index(move)
