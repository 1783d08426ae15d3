"""Token counts are estimates at four characters each, so that a budget means the same for every model."""

CHARS_PER_TOKEN = 4


def estimate_tokens(characters: int) -> int:
    return -(-characters // CHARS_PER_TOKEN)
