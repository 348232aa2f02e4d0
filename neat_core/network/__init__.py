"""A genome at work on 64 rows at a time: forward pass, loss, backward pass and Adam."""
