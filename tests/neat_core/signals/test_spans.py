import numpy as np

from neat_core.signals.spans import Span, channel_span, span_of


def test_a_span_knows_whether_its_numbers_can_be_given_as_they_are():
    assert span_of(np.float32([3, -32768, 32767])) == Span(-32768, 32767, is_int16=True)
    assert span_of(np.float32([3, 32768])) == Span(3, 32768)
    assert span_of(np.float32([0.1, 3])) == Span(0.1, 3)


def test_a_wild_sample_does_not_widen_a_channels_span_but_a_rare_class_does():
    signal = np.tile(np.float32([-1, 2, np.nan, 0]), 200)
    signal[[4, 797]] = -1e6, 50
    starts, labels = np.arange(0, 800, 4), np.arange(200) // 199
    assert channel_span(signal, starts, 4, labels) == Span(-1, 50)
