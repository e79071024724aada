"""Model calls by batch: `deferring` gathers them, `sending` sends them, and `collecting` hands out the replies."""
