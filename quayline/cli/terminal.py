"""Text that is safe to print."""


def printable(text: str) -> str:
    """An address must not be able to send the terminal a command."""
    return "".join(letter if letter.isprintable() else " " for letter in text)
