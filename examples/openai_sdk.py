"""A city agent on the plain `openai` SDK. The endpoint meters its client, which needs no other change.

pokegym run --agent examples/openai_sdk.py:Walker --model openai:gpt-4o --suite smoke --out runs/sdk
"""

from typing import Literal

import openai
import pydantic

from pokegym_agents import Agent, image_url


class Choice(pydantic.BaseModel):
    command: Literal["MoveForward", "RotateLeft", "RotateRight", "PressA"]


class Walker(Agent):
    def __init__(self, context):
        self.client = openai.OpenAI(base_url=context.endpoint.base_url, api_key=context.endpoint.api_key)

    def act(self, observation, info):
        turn = [
            {"type": "image_url", "image_url": {"url": image_url(observation["front"])}},
            {"type": "text", "text": f"Your task: {info['instruction']}\nChoose the next command."},
        ]
        completion = self.client.chat.completions.parse(
            model="any",  # The run's --model answers, whatever is named here.
            messages=[{"role": "system", "content": self.context.rules}, {"role": "user", "content": turn}],
            response_format=Choice,
        )
        command = completion.choices[0].message.parsed.command
        return [self.context.action_names.index(command), 0, 0]
