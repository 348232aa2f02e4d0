"""Running an integer header on this machine, on an emulated Cortex-M0 and on a simulated ATmega328P.

Each gives a row for every answer: the answer, and then the scores.
"""

import re
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

import numpy as np

RIGS = Path(__file__).parent / "rigs" / "chips"
WAITING = -1


class OnCortex(NamedTuple):
    answers: np.ndarray
    flash: int
    ram: int
    instructions: np.ndarray  # of each call
    symbols: set


def on_host(header, values, folder, language="c"):
    """With the probabilities after the scores."""
    from tests.exported import compile_and_run

    _lay_out(header, folder)
    printed = compile_and_run(folder, (RIGS / "host.c").read_text(), np.int16(values).tobytes(), language)
    return np.array([line.split() for line in printed.decode().splitlines()], np.int64)


def on_cortex(header, values, folder, flags=()):
    _lay_out(header, folder)
    (folder / "given").write_bytes(np.int16(values).tobytes())
    _run(
        folder, "arm-none-eabi-gcc", "-mcpu=cortex-m0", "-mthumb", "-Os", "-std=c99", "-Wall", "-I.", "-nostartfiles",
        "-ffunction-sections", "-fdata-sections", "--specs=nano.specs", RIGS / "cortex.c", *flags, "-lm",
        "-T", RIGS / "cortex.ld", "-Wl,--gc-sections", "-o", "chip.elf",
    )  # fmt: skip
    instructions = _instructions(folder)
    written = np.fromfile(folder / "answers", np.int16)
    answers, stack = written[:-1].reshape(len(values), -1), int(written[-1])
    text, data, bss = _sizes(folder, "arm-none-eabi-size")
    symbols = {line.split()[-1] for line in _run(folder, "arm-none-eabi-nm", "chip.elf").splitlines()}
    return OnCortex(answers[answers[:, 0] != WAITING], text + data, data + bss + stack, instructions, symbols)


def on_avr(header, values, folder):
    """And the bytes of constants that are copied to RAM."""
    _lay_out(header, folder)
    (folder / "given.h").write_text(",\n".join("{" + ",".join(map(str, row)) + "}" for row in np.int16(values)))
    warnings = "-Wall", "-Wextra", "-Werror"
    _run(folder, "avr-gcc", "-mmcu=atmega328p", "-Os", "-std=c99", *warnings, "-I.", RIGS / "avr.c", "-o", "chip.elf")
    printed = _run(folder, "simavr", "-m", "atmega328p", "-f", "16000000", "chip.elf", stderr=subprocess.STDOUT)
    lines = re.findall(r"(-?\d+(?: -?\d+)+)\.", printed)  # it shows the end of a line as a full stop
    return np.array([line.split() for line in lines], np.int64), _sizes(folder, "avr-size")[1]


def _lay_out(header, folder):
    (folder / "model.h").write_bytes(header)
    shutil.copy(RIGS / "driver.h", folder)


def _run(folder, *command, **options):
    return subprocess.run(
        command, cwd=folder, check=True, stdout=subprocess.PIPE, text=True, timeout=300, **options
    ).stdout


def _sizes(folder, program):
    return list(map(int, _run(folder, program, "chip.elf").splitlines()[1].split()[:3]))


def _instructions(folder):
    """The trace has a line for each, which ends with the name of its function."""
    has_old_option = "-singlestep" in _run(folder, "qemu-system-arm", "--help")
    command = [
        "timeout", "300", "qemu-system-arm", "-M", "microbit", "-nic", "none", "-display", "none", "-serial", "none",
        "-monitor", "none", "-semihosting-config", "enable=on,target=native", "-kernel", "chip.elf",
        *(["-singlestep"] if has_old_option else ["-accel", "tcg,one-insn-per-tb=on"]),
        "-d", "exec,nochain", "-D", "/dev/stdout",
    ]  # fmt: skip
    counts, count = [], 0
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE) as qemu:
        for line in qemu.stdout:
            if count and line.endswith(b" serve\n"):
                counts.append(count)
                count = 0
            elif count or line.endswith(b" measured\n"):
                count += 1
    assert qemu.returncode == 0
    return np.array(counts)
