"""The building blocks of language agents: the actor, structured replies, transcripts and retrieval."""
