"""CircleCat: wall in a cat on a hexagonal grid."""
