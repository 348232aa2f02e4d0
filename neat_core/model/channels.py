"""What a model of windows takes at each sample."""

from neat_core.data.dataset import Column
from neat_core.data.recipes import source_columns
from neat_core.model.model import Model


def window_channels(model: Model) -> list[Column]:
    """What an export takes at each sample: the numeric channels, needed or not, and then the text columns."""
    columns, evolved = model.encoding.columns, model.recipe.features
    if evolved is None:
        return source_columns(columns, model.recipe)
    text = [column for column in columns if column.categories is not None]
    return [Column(channel.name) for channel in evolved.channels] + text
