from jobs.runs.printout import text_table


def test_very_small_and_very_large_errors_keep_three_digits():
    [line] = text_table([("error", 0.0, 0.5, 1.234e-6, 1.234e20)])
    assert line.split() == ["error", "0.000", "0.500", "1.23e-06", "1.23e+20"]
