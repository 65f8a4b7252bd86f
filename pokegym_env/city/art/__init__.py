"""Everything the city looks like, drawn and modelled in code. Each mesh is built once and then shared."""
