"""The baseline that keeps its earlier episodes in the prompt."""
