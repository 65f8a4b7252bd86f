"""Everything the city looks like, drawn and modelled in code. Each model is built once and then shared."""
