"""Models that write text: TATGM, and the sentence VAE inside it."""
