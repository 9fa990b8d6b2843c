"""The nine language models that the TATGM paper compares with."""
