"""A language agent that keeps one page of notes, and rewrites it after each episode."""

from pokegym_agents import Actor, Agent, transcript


class NoteTaker(Agent):
    notes = ""

    def begin(self, context):
        self.actor = Actor(context, strategy=self.notes)

    def act(self, observation, info):
        return self.actor.act(observation, info)

    def learn(self, episode):
        story = transcript(episode, self.context)
        prompt = f"Your notes:\n{self.notes}\n\nYour last game:\n{story}\n\nRewrite the notes to play better."
        model = self.context.evolver_model or self.context.model
        self.notes = model.ask(prompt, system=self.context.rules, role="evolver").answer[:2000]
        self.context.note(self.notes)

    def save(self, folder):
        (folder / "notes.txt").write_bytes(self.notes.encode())

    def load(self, folder):
        self.notes = (folder / "notes.txt").read_bytes().decode()
