"""Who is who."""

from neat_core.settings.schema import DataSection


class SubjectSettings(DataSection):
    subject: str | None = None
