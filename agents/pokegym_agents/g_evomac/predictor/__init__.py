"""Rating a configuration without playing it, from a graph of its embeddings."""
