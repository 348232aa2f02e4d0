"""Whether a model beats a baseline, in a sentence."""


def verdict(subject: str, baseline: str, lead: float, interval: tuple[float, float] | None) -> str:
    """`lead` is the subject's score less the baseline's, and `interval` that of the paired difference."""
    if interval is None:
        return f"Whether {subject} beats {baseline} is unclear: the difference is {lead:+.3f}, and it has no interval."
    low, high = interval
    figures = f"the difference is {lead:+.3f} (95% interval {low:+.3f} to {high:+.3f})"
    if low <= 0 <= high:
        return f"Whether {subject} beats {baseline} is unclear: {figures}."
    return f"{subject.capitalize()} {'beats' if low > 0 else 'loses to'} {baseline}: {figures}."
