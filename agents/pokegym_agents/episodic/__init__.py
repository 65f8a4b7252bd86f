"""The `episodic` agent, which steers the frozen pilot by a memory of its earlier episodes."""
