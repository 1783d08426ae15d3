"""Small pretrained models that score a pair of texts on the CPU. They write no text."""
