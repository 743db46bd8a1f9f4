"""What the text of one cell stands for."""

MISSING = ["", "na", "n/a", "#n/a", "null", "none"]


def is_missing(text: str) -> bool:
    return text.strip().lower() in MISSING


def is_number(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return "_" not in text  # Python alone reads 1_0 as ten.
