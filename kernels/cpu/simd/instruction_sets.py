"""Chooses among the instruction sets for which csrc/simd is compiled."""

from __future__ import annotations

from typing import TYPE_CHECKING

from opgraph.kernels.cpu.extension import native

if TYPE_CHECKING:
    from opgraph.kernels.cpu._simd import InstructionSet

USABLE = native.simd.instruction_sets()  # the widest first; ONEDNN_MAX_CPU_ISA caps them


def instruction_set() -> InstructionSet:
    """Return the one for which kernels are prepared."""
    return USABLE[0]
