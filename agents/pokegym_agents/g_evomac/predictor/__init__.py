"""The learned predictor, which forecasts a configuration's score from a graph of its embeddings."""
