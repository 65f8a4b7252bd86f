"""From stored runs and studies to numbers: loading, pooling, statistics and learning curves."""
